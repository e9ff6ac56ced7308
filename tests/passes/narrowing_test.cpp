// Numbers round once on their way to a narrow float: on the host, folded, lowered and native.
#include <bit>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <cmath>

#include "passes/shader.hpp"
#include "spvdsl/passes/lower/numeric/narrowing.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"
#include "support/float_tables.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

template <class Number>
struct NearTies {
  std::vector<Number> inputs;
  std::vector<float> nearest;
};

/// For neighbouring values of a format, their midpoint and the numbers next to it. No rounding makes the answers.
template <class Number>
NearTies<Number> near_ties(FloatFormat format) {
  constexpr bool is_integer = std::is_integral_v<Number>;
  const uint64_t largest = detail::layout_of(format).largest;
  NearTies<Number> made;
  for (uint64_t code = 0; code < largest; code += code < 200 ? 1 : 7) {
    const double below = decode_float(format, code), above = decode_float(format, code + 1);
    if (is_integer && (above - below < 4 || above >= static_cast<double>(std::numeric_limits<Number>::max()))) continue;
    const auto tie = static_cast<Number>((below + above) / 2);
    const std::pair<Number, double> cases[] = {
        {is_integer ? tie - 1 : static_cast<Number>(std::nextafter(tie, 0.0)), below},
        {tie, code % 2 == 0 ? below : above},
        {is_integer ? tie + 1 : static_cast<Number>(std::nextafter(tie, HUGE_VAL)), above}};
    for (const auto& [input, answer] : cases) {
      made.inputs.insert(made.inputs.end(), {input, std::is_signed_v<Number> ? Number{0} - input : input});
      made.nearest.push_back(static_cast<float>(answer));
      made.nearest.push_back(static_cast<float>(std::is_signed_v<Number> ? -answer : answer));
    }
  }
  return made;
}

/// Applies `expression`, of `x`, to each input.
Module widened_again(const char* from, const std::string& expression) {
  const bool is_half = expression.starts_with("f16") || expression.starts_with("float16") ||
                       expression.find("<float16") != std::string::npos;
  return Shader(R"(
    layout(local_size_x = 8) in;
    layout(binding = 0) buffer In { FROM inputs[]; };
    layout(binding = 1) buffer Out { float results[]; };
    floate4m3_t saturated(FROM x) { floate4m3_t r; saturatedConvertEXT(r, x); return r; }
    // GLSL lets a driver drop a conversion to half that is undone at once.
    float hidden(float16_t x) { return float(uint16BitsToFloat16(float16BitsToUint16(x) ^ uint16_t(gl_WorkGroupID.y))); }
    void main() {
      if (gl_GlobalInvocationID.x >= inputs.length()) return;
      FROM x = inputs[gl_GlobalInvocationID.x];
      results[gl_GlobalInvocationID.x] = float(EXPRESSION);
    })")
      .define("FROM", from)
      .define("EXPRESSION", is_half ? "hidden(" + expression + ")" : expression)
      .compile();
}

template <class Number>
std::vector<float> results_of(const Module& module, const std::vector<Number>& inputs) {
  Buffer<float> results(device(), inputs.size());
  device().run(module, Threads(inputs.size()), {{0, Buffer(device(), inputs)}, {1, results}});
  return results.download();
}

/// Shows what a native conversion to a small float is given, by leaving it out along with the conversion back.
class WithoutConversions final : public detail::passes::Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  detail::ir::Value rewrite(detail::ir::Value old) override {
    if (op_of(old) != spv::OpFConvert || in.type_id(old) != detail::ir::float_type) return copy(old);
    const detail::ir::Value narrow = input(in, old, detail::ir::Role::x);
    return in[narrow].op() == spv::OpFConvert ? operand(narrow, detail::ir::Role::x).id() : copy(old);
  }
};

Module given_to_native_conversion(const Module& module) {
  const detail::ir::Module rounded = detail::passes::round_before_narrowing(*module.ir());
  return Module(WithoutConversions(rounded).run());
}

template <class Number, class Small>
void check_near_ties(const char* from, const std::string& to) {
  const auto [inputs, nearest] = near_ties<Number>(Small::format);
  CAPTURE(from, to);
  REQUIRE(!inputs.empty());
  std::vector<float> on_host;
  for (const Number input : inputs) on_host.push_back(Small(input));
  CHECK(std::ranges::equal(on_host, nearest));
  const Module module = widened_again(from, to + "(x)");
  CHECK(std::ranges::equal(results_of(module, inputs), nearest));
  require_valid(module.spirv(Target::vulkan(1, 3)));
  if (Small::format != FloatFormat::float16)
    CHECK(std::ranges::equal(results_of(given_to_native_conversion(module), inputs), nearest));
}

}  // namespace

TEST_CASE("a double or an integer next to a tie rounds once") {
  check_near_ties<double, half>("double", "float16_t");
  check_near_ties<double, bfloat16>("double", "bfloat16_t");
  check_near_ties<double, e4m3>("double", "floate4m3_t");
  check_near_ties<double, e5m2>("double", "floate5m2_t");
  check_near_ties<int32_t, bfloat16>("int", "bfloat16_t");
  check_near_ties<uint32_t, bfloat16>("uint", "bfloat16_t");
  check_near_ties<int64_t, bfloat16>("int64_t", "bfloat16_t");
  check_near_ties<uint64_t, bfloat16>("uint64_t", "bfloat16_t");
  check_near_ties<int64_t, half>("int64_t", "float16_t");
  check_near_ties<int32_t, e5m2>("int", "floate5m2_t");
}

TEST_CASE("doubles round once in vectors of every kind, and when they saturate") {
  const auto [format, expression] = GENERATE(table<FloatFormat, std::string>({
      {FloatFormat::float16, "f16vec3(dvec3(0, x, 1)).y"},
      {FloatFormat::float16, "vector<float16_t, 20>(vector<double, 20>(x))[19]"},
      {FloatFormat::float16, "coopvecNV<float16_t, 6>(coopvecNV<double, 6>(x))[5]"},
      {FloatFormat::float16, "f16mat2(dmat2(x))[1][1]"},
      {FloatFormat::bfloat16, "vector<bfloat16_t, 20>(vector<double, 20>(x))[19]"},
      {FloatFormat::e4m3, "saturated(x)"},
  }));
  CAPTURE(expression);
  const auto [inputs, nearest] = near_ties<double>(format);
  const Module module = widened_again("double", expression);
  CHECK(std::ranges::equal(results_of(module, inputs), nearest));
  require_valid(module.spirv(Target::vulkan(1, 3)));
}

TEST_CASE("doubles beyond a float's range keep their kind when narrowed") {
  const std::string to = GENERATE("float16_t", "bfloat16_t", "floate5m2_t");
  const std::vector inputs{1e300, -HUGE_VAL, -1e-300, 0.0, 5e-324, std::bit_cast<double>(0x7ff0000000000001)};
  const std::vector<float> results = results_of(widened_again("double", to + "(x)"), inputs);
  CHECK(std::vector(results.begin(), results.end() - 1) == std::vector<float>{HUGE_VALF, -HUGE_VALF, 0, 0, 0});
  CHECK((std::signbit(results[2]) && !std::signbit(results[3]) && std::isnan(results[5])));
}

TEST_CASE("a native conversion is given what the tables say, and has nothing to round") {
  const Scalar type = GENERATE(scalars::bf16, scalars::e4m3, scalars::e5m2);
  const std::vector<EncodeRow> rows = encode_table(type.format, false);
  std::vector<float> inputs;
  for (const EncodeRow& row : rows) inputs.push_back(row.value);
  const auto given =
      results_of(given_to_native_conversion(widened_again("float", type.glsl + std::string("(x)"))), inputs);
  for (size_t i = 0; i < rows.size(); ++i) {
    CAPTURE(type.glsl, inputs[i], given[i]);
    const double wanted = rows[i].code ? decode_float(type.format, *rows[i].code) : NAN;
    if (std::isnan(wanted)) {
      REQUIRE((std::isnan(inputs[i]) ? std::isnan(given[i]) : std::isinf(given[i])));
    } else {
      REQUIRE(std::bit_cast<uint32_t>(given[i]) == std::bit_cast<uint32_t>(static_cast<float>(wanted)));
    }
  }
}

TEST_CASE("a 64-bit integer rounds once as a literal, a specialisation constant and an argument") {
  constexpr int64_t past_a_tie = (int64_t{1} << 60) + (int64_t{1} << 36) + 1;
  const Module module = Shader(R"(
    layout(constant_id = 0) const float constant = 0;
    layout(push_constant) uniform Push { float pushed; };
    layout(binding = 0) buffer Out { float results[]; };
    void main() { results[0] = constant; results[1] = pushed; results[2] = float(LITERAL); })")
                            .define("LITERAL", std::to_string(past_a_tie) + "l")
                            .compile();
  Buffer<float> results(device(), 3);
  device().run(module, {.specialize = {{0, past_a_tie}}}, Groups(1), {{"pushed", past_a_tie}, {0, results}});
  CHECK(results.download() == std::vector(3, 0x1p60F + 0x1p37F));
  CHECK(half(1 + 0x1p-11L + std::numeric_limits<long double>::epsilon()).bits() == 0x3c01);
}

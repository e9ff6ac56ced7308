// Arithmetic on halves and on 8-, 16- and 64-bit integers: native and lowered, against the host.
#include <algorithm>
#include <bit>
#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>

#include "passes/shader.hpp"
#include "spvdsl/spirv/reflect.hpp"
#include "spvdsl/spvdsl.hpp"
#include "support/device.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using namespace spvdsl::test;
using Catch::Matchers::ContainsSubstring;

namespace {

/// An expression of `a`, `b` and `c`, and the bits that it must give for theirs.
struct Formula {
  const char* glsl;
  uint64_t (*host)(uint64_t a, uint64_t b, uint64_t c);
};

using Triple = std::array<uint64_t, 3>;

struct Trial {
  /// GLSL's names for the scalar and for a vector of two.
  std::string scalar, pair;
  int bytes;
  std::vector<Formula> formulas;
  std::vector<Triple> inputs;
  bool of_halves = false;
};

bool is_half_nan(uint64_t bits) { return (bits & 0x7fff) > 0x7c00; }

/// Describes the first few wrong results. In the formulas, T is the type and B its kind of bool.
std::string wrong_results(Trial trial, bool in_pairs, Features masked) {
  trial.inputs.resize(round_up(static_cast<int>(trial.inputs.size()), 128), trial.inputs[0]);
  const int count = static_cast<int>(trial.inputs.size());
  const int formulas = static_cast<int>(trial.formulas.size());
  std::string body;
  for (int i = 0; i < formulas; ++i) {
    body += "{ precise T r = T(" + std::string(trial.formulas[i].glsl) + "); results[" + std::to_string(i) +
            " * COUNT + i] = r; } ";
  }
  Memory given(3 * count * trial.bytes);
  for (int i = 0; i < 3 * count; ++i) given.set_bits(trial.bytes, i * trial.bytes, trial.inputs[i % count][i / count]);
  const int invocations = in_pairs ? count / 2 : count;
  const Memory results = Shader(R"(
    layout(local_size_x = 64) in;
    layout(binding = 0) readonly buffer In { T inputs[]; };
    layout(binding = 1) writeonly buffer Out { T results[]; };
    void main() {
      uint i = gl_GlobalInvocationID.x;
      T a = inputs[i], b = inputs[COUNT + i], c = inputs[2 * COUNT + i];
      BODY
    })")
                             .define("T", in_pairs ? trial.pair : trial.scalar)
                             .define("S", trial.scalar)
                             .define("AS(scalar, pair)", in_pairs ? "pair" : "scalar")
                             .define("LESS(x, y)", in_pairs ? "lessThan(x, y)" : "(x < y)")
                             .define("AT_LEAST(x, y)", in_pairs ? "greaterThanEqual(x, y)" : "(x >= y)")
                             .define("SAME(x, y)", in_pairs ? "equal(x, y)" : "(x == y)")
                             .define("BITS", 8 * trial.bytes)
                             .define("COUNT", invocations)
                             .define("BODY", body)
                             .run(Route::device_choice, {given, Memory(formulas * count * trial.bytes)},
                                  invocations / 64, {.masked = masked})[1];
  std::ostringstream wrong;
  for (int i = 0; i < formulas * count && wrong.tellp() < 1000; ++i) {
    const auto [a, b, c] = trial.inputs[i % count];
    const uint64_t wanted = trial.formulas[i / count].host(a, b, c) & (~uint64_t{0} >> (64 - (8 * trial.bytes)));
    const uint64_t found = results.bits(trial.bytes, i * trial.bytes);
    if (found == wanted || (trial.of_halves && is_half_nan(found) && is_half_nan(wanted))) continue;
    wrong << trial.formulas[i / count].glsl << std::hex << " of " << a << ", " << b << ", " << c << " is " << found
          << ", not " << wanted << '\n';
  }
  return wrong.str();
}

/// Each pair of the edges, and then random numbers of every size.
std::vector<Triple> inputs_from(const std::vector<uint64_t>& edges, int bits, unsigned random) {
  Dice dice(static_cast<unsigned>(bits));
  const auto any = [&] {
    const uint64_t high = dice.word();
    const uint64_t all = ((high << 32U) | dice.word()) >> (64 - bits);
    const uint64_t some = all >> (dice.toss() ? 0 : dice.between(0, bits - 1));
    return dice.toss() ? some : ~some;
  };
  std::vector<Triple> inputs;
  for (const uint64_t a : edges) {
    for (const uint64_t b : edges) inputs.push_back({a, b, edges[dice.word() % edges.size()]});
  }
  for (unsigned i = 0; i < random; ++i) inputs.push_back({any(), any(), any()});
  return inputs;
}

// The host computes in the type T, with the unsigned type U where a signed one would overflow.
#define FORMULA(glsl, ...)                                                        \
  Formula {                                                                       \
    glsl, [](uint64_t x, uint64_t y, uint64_t z) {                                \
      [[maybe_unused]] const T a = value_of(x), b = value_of(y), c = value_of(z); \
      return bits_for(__VA_ARGS__);                                               \
    }                                                                             \
  }

template <class T>
struct Integers {
  using U = uint64_t;
  static constexpr int bits = 8 * sizeof(T);
  static constexpr bool is_signed = std::is_signed_v<T>;

  static T value_of(uint64_t x) { return static_cast<T>(x); }
  static uint64_t bits_for(auto x) { return static_cast<uint64_t>(x); }
  /// Neither 0 nor -1, which may overflow.
  static T divisor(T b) { return b == 0 || b == static_cast<T>(-1) ? T{3} : b; }
  static T modulo(T a, T b) {
    const auto rest = static_cast<T>(a % b);
    return rest != 0 && (rest < 0) != (b < 0) ? static_cast<T>(rest + b) : rest;
  }

  static std::vector<Formula> formulas() {
#define DIVISOR "mix(mix(b, T(3), SAME(b, T(0))), T(3), SAME(b, T(-1)))"
    std::vector<Formula> all = {
        FORMULA("a + b", U(a) + U(b)),
        FORMULA("a - b", U(a) - U(b)),
        FORMULA("a * b", U(a) * U(b)),
        FORMULA("(a + b) / T(3)", T(U(a) + U(b)) / 3),
        FORMULA("(a * b - c) >> 1", T((U(a) * U(b)) - U(c)) >> 1),
        FORMULA("-a / T(8)", T(0 - U(a)) / 8),
        FORMULA("~a >> 2", T(~a) >> 2),
        FORMULA("a / " DIVISOR, a / divisor(b)),
        FORMULA("(a >> 1 & T(~(1ul << BITS - 1))) % (" DIVISOR " & T(~(1ul << BITS - 1)) | T(1))",
                modulo((a >> 1) & T(~(U{1} << (bits - 1))), (divisor(b) & T(~(U{1} << (bits - 1)))) | 1)),
        FORMULA("a & b | a ^ c", (a & b) | (a ^ c)),
        FORMULA("a << (b & T(BITS - 1))", U(a) << (b & (bits - 1))),
        FORMULA("a >> (b & T(BITS - 1))", a >> (b & (bits - 1))),
        FORMULA("(a << BITS / 2) >> BITS - 1", T(U(a) << (bits / 2)) >> (bits - 1)),
        FORMULA("LESS(a + b, c)", T(U(a) + U(b)) < c),
        FORMULA("AT_LEAST(a, b)", a >= b),
        FORMULA("SAME(a * b, c)", T(U(a) * U(b)) == c),
        FORMULA("min(a, b)", std::min(a, b)),
        FORMULA("clamp(a, min(b, c), max(b, c))", std::clamp(a, std::min(b, c), std::max(b, c))),
        FORMULA("bitCount(a)", std::popcount(std::make_unsigned_t<T>(a))),
        FORMULA("findLSB(a)", a == 0 ? -1 : std::countr_zero(U(a))),
        FORMULA("AS(int8_t, i8vec2)(a)", int8_t(a)),
        FORMULA("AS(uint16_t, u16vec2)(a)", uint16_t(a)),
        FORMULA("AS(int, ivec2)(a)", int32_t(a)),
        FORMULA("AS(uint64_t, u64vec2)(a) >> 57", U(a) >> 57),
        FORMULA("floatBitsToUint(AS(float, vec2)(a)) >> (BITS == 64 ? 0 : 12)",
                std::bit_cast<uint32_t>(float(a)) >> (bits == 64 ? 0 : 12)),
        FORMULA("float16BitsToUint16(AS(float16_t, f16vec2)(a >> BITS - 8))",
                encode_float(FloatFormat::float16, double(a >> (bits - 8)))),
        FORMULA("AS(float, vec2)(a >> 1) * 0.75", T(float(a >> 1) * 0.75F)),
    };
#undef DIVISOR
    if constexpr (is_signed) {
      all.push_back(FORMULA("abs(a) >> 1", T(a < 0 ? 0 - U(a) : U(a)) >> 1));
      all.push_back(FORMULA("sign(a)", (a > 0) - (a < 0)));
    }
    return all;
  }

  static Trial trial() {
    const U top = U{1} << (bits - 1), middle = U{1} << (bits / 2);
    std::vector<U> edges = {0,       1,       2,      7,          ~U{0},      ~U{1},     top,
                            top - 1, top + 1, middle, middle - 1, 0 - middle, middle / 2};
    // Beside a tie between two floats, by a bit that is far below it.
    if (bits == 64) edges.insert(edges.end(), {0x4000004000000000, 0x4000004000000001, 0x400000bfffffffff});
    const std::string width = std::to_string(bits);
    return {(is_signed ? "int" : "uint") + width + "_t", (is_signed ? "i" : "u") + width + "vec2", bits / 8, formulas(),
            inputs_from(edges, bits, seeds(1000))};
  }
};

struct Halves {
  // A double holds each sum and product exactly, and has digits enough for a quotient.
  using T = double;
  static double value_of(uint64_t x) { return decode_float(FloatFormat::float16, x & 0xffff); }
  static uint64_t bits_for(double x) { return encode_float(FloatFormat::float16, x); }
  static double rounded(double x) { return value_of(bits_for(x)); }

  static Trial trial(std::vector<Formula> formulas) {
    const std::vector<uint64_t> edges = {0,      0x8000, 1,      0x8001, 3,      0x3ff,  0x400,
                                         0x1000, 0x1001, 0x3800, 0x3c00, 0x3c01, 0xbc00, 0x3e00,
                                         0x4c00, 0x6800, 0x7bff, 0xfbff, 0x7c00, 0x7e00};
    return {"float16_t", "f16vec2", 2, std::move(formulas), inputs_from(edges, 16, seeds(8000)), true};
  }

  static std::vector<Formula> rounding_steps() {
    return {FORMULA("a + b", a + b),
            FORMULA("a - b", a - b),
            FORMULA("a * b", a * b),
            FORMULA("a + b + c", rounded(a + b) + c),
            FORMULA("a * b + c", rounded(a * b) + c),
            FORMULA("a * S(0.3)", a * rounded(0.3)),
            FORMULA("-abs(a)", -std::abs(a)),
            FORMULA("floor(a)", std::floor(a)),
            FORMULA("LESS(a + b, c)", rounded(a + b) < c ? 1 : 0)};
  }

  /// Vulkan lets native halves give other results for these.
  static std::vector<Formula> others() {
    return {
        FORMULA("a / b", a / b), FORMULA("sqrt(abs(a))", std::sqrt(std::abs(a))),
        FORMULA("fma(a, b, c)", std::fma(a, b, c)), FORMULA("AS(float, vec2)(a) * 1.0009765625", a * 1.0009765625),
        FORMULA("AS(int, ivec2)(float16BitsToUint16(a)) * 2 - 65000", (2.0 * static_cast<double>(x & 0xffff)) - 65000)};
  }
};

template <class Result, class Input>
std::vector<Result> mapped(const Shader& shader, const std::vector<Input>& inputs, Features masked) {
  Buffer<Result> results(device(), inputs.size());
  device().run(shader.compile(), {.masked = masked}, Threads(inputs.size()),
               {{0, Buffer(device(), inputs).template as<std::byte>()}, {1, results.template as<std::byte>()}});
  return results.download();
}

Shader mapping(const char* from, const char* to, const char* expression) {
  return Shader(R"(
    layout(local_size_x = 64) in;
    layout(binding = 0) readonly buffer In { FROM inputs[]; };
    layout(binding = 1) buffer Out { TO results[]; };
    void main() {
      if (gl_GlobalInvocationID.x >= inputs.length()) return;
      FROM x = inputs[gl_GlobalInvocationID.x];
      results[gl_GlobalInvocationID.x] = EXPRESSION;
    })")
      .define("FROM", from)
      .define("TO", to)
      .define("EXPRESSION", expression);
}

}  // namespace

TEMPLATE_TEST_CASE("integers of each width compute as the host's do", "", int8_t, uint8_t, int16_t, uint16_t, int64_t,
                   uint64_t) {
  const auto [in_pairs, masked] = GENERATE(table<bool, Features>(
      {{false, {}}, {false, features_of({"optional"})}, {true, features_of({"int8", "int16", "int64"})}}));
  CAPTURE(in_pairs, to_string(masked));
  CHECK(wrong_results(Integers<TestType>::trial(), in_pairs, masked) == "");
}

TEST_CASE("halves round after each operation, native and lowered") {
  const auto [in_pairs, masked] = GENERATE(
      table<bool, Features>({{false, {}}, {false, features_of({"optional"})}, {true, features_of({"float16"})}}));
  CAPTURE(in_pairs, to_string(masked));
  CHECK(wrong_results(Halves::trial(Halves::rounding_steps()), in_pairs, masked) == "");
}

TEST_CASE("lowered halves round once in a quotient, a root, a conversion and a fused multiply-add") {
  Trial trial = Halves::trial(Halves::others());
  // The product is a tie between two halves, and the addend is too small for a float to keep.
  trial.inputs.insert(trial.inputs.end(), {{0x6401, 0x3e00, 0x8001}, {0x6403, 0x3e00, 0x0001}});
  std::erase_if(trial.inputs, [](const Triple& each) { return is_half_nan(each[0]); });
  const bool in_pairs = GENERATE(false, true);
  CHECK(wrong_results(trial, in_pairs, features_of({"optional"})) == "");
}

TEST_CASE("every half keeps its bits in a lowered variable, and widens to its value") {
  std::vector<uint16_t> all(65536);
  for (size_t i = 0; i < all.size(); ++i) all[i] = static_cast<uint16_t>(i);
  const Features lowered = features_of({"optional"});
  CHECK(mapped<uint16_t>(mapping("float16_t", "float16_t", "x"), all, features_of({"float16"})) == all);
  CHECK(mapped<uint16_t>(mapping("float16_t", "float16_t", "float16_t[2](x, -x)[gl_WorkGroupID.y]"), all, lowered) ==
        all);
  const std::vector<float> widened = mapped<float>(mapping("float16_t", "float", "float(x)"), all, lowered);
  CHECK(std::ranges::equal(all, widened, [](uint16_t bits, float found) {
    return is_half_nan(bits) ? std::isnan(found)
                             : found == Halves::value_of(bits) && std::signbit(found) == (bits >> 15);
  }));
}

TEST_CASE("floats at and beside every tie narrow to the nearest lowered half") {
  std::vector<float> inputs = {std::bit_cast<float>(0x7f800001U), 1e30F, 1e-40F};
  std::vector<uint16_t> nearest = {0x7e00, 0x7c00, 0};
  for (uint16_t below = 0; below < 0x7c00; ++below) {
    const auto above = static_cast<uint16_t>(below + 1);
    const auto tie =
        static_cast<float>(above == 0x7c00 ? 65520 : (Halves::value_of(below) + Halves::value_of(above)) / 2);
    inputs.insert(inputs.end(), {std::nextafter(tie, 0.0F), tie, -std::nextafter(tie, HUGE_VALF)});
    nearest.insert(nearest.end(), {below, below % 2 == 0 ? below : above, static_cast<uint16_t>(above | 0x8000)});
  }
  const char* family = GENERATE("optional", "float16");
  std::vector<uint16_t> found =
      mapped<uint16_t>(mapping("float", "float16_t", "float16_t(x)"), inputs, features_of({family}));
  if (is_half_nan(found[0])) found[0] = nearest[0];
  CHECK(found == nearest);
}

TEST_CASE("bit casts between widths keep each byte, whichever types are lowered") {
  const Shader shader = mapping("uint64_t", "uint64_t", R"(( \
      pack64(u16vec4(pack16(unpack8(unpack32(x).x).yx), \
                     float16BitsToUint16(unpackFloat2x16(unpack32(x).x).y), \
                     uint16_t(packFloat2x16(int16BitsToFloat16(unpack16(int64_t(x)).wz))), \
                     pack32(i8vec4(unpack8(unpack16(int64_t(x)).z), 1, -1)) >> 8))))");
  const std::vector<uint64_t> inputs = {0x0123456789abcdef, 0xf1e2d3c4b5a69788};
  const Features masked = GENERATE(Features{}, features_of({"optional"}), features_of({"int8"}), features_of({"int16"}),
                                   features_of({"float16"}), features_of({"int64"}), features_of({"int8", "float16"}));
  CAPTURE(to_string(masked));
  CHECK(mapped<uint64_t>(shader, inputs, masked) == std::vector<uint64_t>{0x0145012389abefcd, 0x01d3f1e2b5a68897});
}

TEST_CASE("a switch chooses by all the bits of a lowered selector") {
  const Kernel kernel({.workgroup = {5}}, [](Span<const int64_t> inputs, Span<int32_t> results) {
    UInt i = local_id().x;
    Int64 x = inputs[i];
    switch_(x)
        .case_(1, [&] { results[i] = 10; })
        .case_({int64_t{0x100000001}, int64_t{-1}}, [&] { results[i] = 20; })
        .default_([&] { results[i] = 1; });
    switch_(Int8(Int8(x) + int8_t{127})).case_(-128, [&] { results[i] += 100; });
  });
  Buffer<int32_t> results(device(), 5);
  device().run(kernel, {.masked = features_of({"optional"})}, Groups(1),
               Buffer(device(), std::vector<int64_t>{1, 0x100000001, -1, 0xffffffff, 0}), results);
  CHECK(results.download() == std::vector{110, 120, 20, 1, 1});
}

TEST_CASE("only what the target lacks is lowered") {
  const Module module = mapping("float16_t", "uint8_t", "uint8_t(x * x) + uint8_t(1)").compile();
  const auto listing = [&](const char* family) {
    const std::vector<uint32_t> words = module.spirv(Target::vulkan(1, 3).lowering(family), {.optimize = true});
    require_valid(words);
    return disassemble(words);
  };
  CHECK_THAT(listing("float16"), !ContainsSubstring("OpCapability Float16") && ContainsSubstring("OpCapability Int8") &&
                                     ContainsSubstring("OpCapability StorageBuffer16BitAccess") &&
                                     !ContainsSubstring("OpAtomic"));
  CHECK_THAT(listing("narrow-storage"), ContainsSubstring("OpCapability Float16") && !ContainsSubstring("BitAccess"));
  CHECK(listing("all") == listing("tensors"));
  CHECK(reflect(module.spirv(Target::vulkan(1, 0).lowering("optional"))).capabilities ==
        std::vector{spv::CapabilityShader});
  CHECK(device().prepare(module, {.masked = {Feature::float16}}).lowered.has(Feature::float16));
  CHECK_THROWS_WITH(device().prepare(module, {.lowering = Lowering::never, .masked = {Feature::int8}}),
                    ContainsSubstring("int8"));
}

TEST_CASE("a constant that is stored needs no narrow arithmetic, even after the optimiser has found it") {
  const Shader shader = mapping("uint", "f16vec2", "f16vec2(vec2(1.5, 2)[int[1](0)[0]], 3)");
  CHECK(mapped<uint32_t>(shader, std::vector{0U}, features_of({"float16"})) == std::vector{0x42003e00U});
}

TEST_CASE("a narrow integer can still be specialised after lowering, and other widths ask for a value") {
  const auto lowered = [](const char* type) {
    return Shader(R"(
      layout(constant_id = 3) const T given = T(1);
      layout(binding = 0) buffer Out { int result; };
      void main() { result = int(given + given); })")
        .define("T", type)
        .compile()
        .spirv(Target::vulkan(1, 1).lowering("optional"));
  };
  Buffer<int32_t> result(device(), 1);
  device().run(Precompiled(lowered("int8_t")), {.specialize = {{3, 100}}}, Groups(1), {{0, result}});
  CHECK(result.download()[0] == -56);
  for (const char* type : {"float16_t", "int64_t"}) {
    CHECK_THROWS_WITH(lowered(type), ContainsSubstring("give a value to specialisation constant 3 ('given')"));
  }
}

// Lowered conversions on the device, against the reference tables and on every bit pattern.
#include <bit>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <cmath>

#include "passes/shader.hpp"
#include "support/float_tables.hpp"

using namespace spvdsl::test;
using spvdsl::FloatFormat;

namespace {

/// Applies statements to `x`, a uint, for each input.
std::vector<uint32_t> mapped(const std::string& statements, const std::vector<uint32_t>& inputs) {
  Shader shader(R"(
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Words { uint words[]; };
    void main() {
      if (gl_GlobalInvocationID.x >= words.length()) return;
      uint x = words[gl_GlobalInvocationID.x];
      STATEMENTS;
      words[gl_GlobalInvocationID.x] = x;
    })");
  const Memory words(scalars::u32, {inputs.begin(), inputs.end()});
  const auto after = shader.define("STATEMENTS", statements).run(Route::lowered, {words}, (inputs.size() + 63) / 64);
  const auto results = after[0].numbers(scalars::u32, inputs.size());
  return {results.begin(), results.end()};
}

bool is_same_float(uint32_t bits, float expected) {
  return std::isnan(expected) ? std::isnan(std::bit_cast<float>(bits)) : bits == std::bit_cast<uint32_t>(expected);
}

}  // namespace

TEST_CASE("every code of every small float widens as the tables say") {
  const auto [format, value] = GENERATE(table<FloatFormat, std::string>({
      {FloatFormat::e4m3, "uintBitsToFloate4m3EXT(uint8_t(x))"},
      {FloatFormat::e5m2, "uintBitsToFloate5m2EXT(uint8_t(x))"},
      {FloatFormat::e2m1, "bitcastExtractfe2m1EXT(uint8_t(x << 3), 3)"},
      {FloatFormat::e2m3, "bitcastExtractfe2m3EXT(uint8_t(x << 1), 1)"},
      {FloatFormat::e3m2, "bitcastExtractfe3m2EXT(uint8_t(x), 0)"},
      {FloatFormat::e8m0, "uintBitsToFloatue8m0EXT(uint8_t(x))"},
      {FloatFormat::mxint8, "intBitsToFloatmxint8EXT(int8_t(x))"},
  }));
  const std::vector<DecodeRow> rows = decode_table(format);
  std::vector<uint32_t> codes;
  codes.reserve(rows.size());
  for (const DecodeRow& row : rows) codes.push_back(row.code);
  const auto widened = mapped("x = floatBitsToUint(float(" + value + "))", codes);
  for (size_t i = 0; i < rows.size(); ++i) {
    CAPTURE(value, rows[i].code, widened[i]);
    REQUIRE(is_same_float(widened[i], rows[i].value));
  }
  if (format == FloatFormat::e8m0) return;
  // Halves hold all the rest exactly.
  const auto halves = mapped("x = uint(float16BitsToUint16(float16_t(" + value + ")))", codes);
  for (size_t i = 0; i < rows.size(); ++i) {
    CAPTURE(value, rows[i].code, halves[i]);
    const auto half = static_cast<float>(decode_float(FloatFormat::float16, halves[i]));
    REQUIRE(is_same_float(std::bit_cast<uint32_t>(half), rows[i].value));
  }
}

TEST_CASE("every bfloat16 widens to the float that it is the top of") {
  std::vector<uint32_t> codes(1 << 16);
  std::iota(codes.begin(), codes.end(), 0);
  const auto widened = mapped("x = floatBitsToUint(float(uintBitsToBFloat16EXT(uint16_t(x))))", codes);
  CHECK(std::ranges::all_of(
      codes, [&](uint32_t code) { return is_same_float(widened[code], std::bit_cast<float>(code << 16)); }));
}

TEST_CASE("narrowing rounds ties to even, overflows and saturates as the tables say") {
  const auto [type, bits_of, saturates] = GENERATE(table<Scalar, std::string, bool>({
      {scalars::bf16, "bfloat16BitsToUintEXT", false},
      {scalars::e4m3, "floate4m3BitsToUintEXT", false},
      {scalars::e4m3, "floate4m3BitsToUintEXT", true},
      {scalars::e5m2, "floate5m2BitsToUintEXT", false},
      {scalars::e5m2, "floate5m2BitsToUintEXT", true},
  }));
  const std::string name = type.glsl;
  const std::string convert =
      saturates ? "saturatedConvertEXT(r, uintBitsToFloat(x))" : "r = " + name + "(uintBitsToFloat(x))";
  const std::vector<EncodeRow> rows = encode_table(type.format, saturates);
  std::vector<uint32_t> inputs;
  inputs.reserve(rows.size());
  for (const EncodeRow& row : rows) inputs.push_back(std::bit_cast<uint32_t>(row.value));
  const auto codes = mapped(name + " r; " + convert + "; x = uint(" + bits_of + "(r))", inputs);
  for (size_t i = 0; i < rows.size(); ++i) {
    CAPTURE(name, saturates, rows[i].value, codes[i]);
    REQUIRE((rows[i].code ? codes[i] == rows[i].code : std::isnan(type.decode(codes[i]))));
  }
}

#include "spvdsl/numeric/small_float.hpp"

#include <bit>
#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <limits>
#include <random>

#include "spvdsl/numeric/packing.hpp"
#include "support/float_tables.hpp"

using namespace spvdsl;

namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

bool same(float a, float b) {
  return (std::isnan(a) && std::isnan(b)) || std::bit_cast<uint32_t>(a) == std::bit_cast<uint32_t>(b);
}

static_assert(half(1.5).bits() == 0x3e00 && e2m1::from_bits(7) == 6.0F);
static_assert(sizeof(half) == 2 && sizeof(e4m3) == 1 && std::is_trivially_copyable_v<bfloat16>);
static_assert(!std::is_convertible_v<float, half>);

}  // namespace

TEMPLATE_TEST_CASE("every code decodes as in the tables", "", e4m3, e5m2, e2m1, e2m3, e3m2, e8m0, mxint8) {
  const auto table = test::decode_table(TestType::format);
  REQUIRE(table.size() >= (1U << TestType::width) - 1);
  for (const test::DecodeRow& row : table) {
    CAPTURE(row.code, row.value);
    CHECK(same(TestType::from_bits(row.code), row.value));
  }
}

TEMPLATE_TEST_CASE("floats encode as in the tables", "", bfloat16, e4m3, e5m2, e2m1, e2m3, e3m2, e8m0, mxint8) {
  size_t checked = 0;
  for (const bool saturate : {false, true}) {
    for (const test::EncodeRow& row : test::encode_table(TestType::format, saturate)) {
      CAPTURE(row.value, saturate);
      const auto encoded = saturate ? saturate_cast<TestType>(row.value) : TestType(row.value);
      CHECK((row.code ? encoded.bits() == *row.code : std::isnan(float{encoded})));
      ++checked;
    }
  }
  CHECK(checked > 100);
}

TEST_CASE("every 16-bit code decodes to its definition") {
  for (uint32_t code = 0; code <= 0xffff; ++code) {
    REQUIRE(same(bfloat16::from_bits(code), std::bit_cast<float>(code << 16)));
    const int exponent = static_cast<int>(code >> 10) & 31;
    const float fraction = static_cast<float>(code & 1023) / 1024;
    float expected = exponent == 0 ? std::ldexp(fraction, -14) : std::ldexp(1 + fraction, exponent - 15);
    if (exponent == 31) expected = fraction == 0 ? INFINITY : NAN;
    REQUIRE(same(half::from_bits(code), code >= 0x8000 ? -expected : expected));
  }
}

TEST_CASE("a double is rounded once, with ties going to the even code") {
  using enum FloatFormat;
  const FloatFormat format = GENERATE(float16, bfloat16, e4m3, e5m2, e2m1, e2m3, e3m2, mxint8);
  CAPTURE(format);
  for (uint64_t code = 0; code < detail::layout_of(format).largest; ++code) {
    const double tie = (decode_float(format, code) + decode_float(format, code + 1)) / 2;
    REQUIRE(encode_float(format, decode_float(format, code)) == code);
    REQUIRE(encode_float(format, std::nextafter(tie, 0)) == code);
    REQUIRE(encode_float(format, tie) == code + code % 2);
    REQUIRE(encode_float(format, std::nextafter(tie, infinity)) == code + 1);
  }
}

TEST_CASE("float and double agree with the host's conversions") {
  std::mt19937_64 random(1);
  for (int i = 0; i < 20000; ++i) {
    const double value = std::ldexp(static_cast<double>(static_cast<int64_t>(random())), i % 290 - 225);
    const auto narrowed = static_cast<float>(value);
    REQUIRE(encode_float(FloatFormat::float32, value) == std::bit_cast<uint32_t>(narrowed));
    REQUIRE(decode_float(FloatFormat::float32, std::bit_cast<uint32_t>(narrowed)) == narrowed);
    REQUIRE(decode_float(FloatFormat::float64, encode_float(FloatFormat::float64, value)) == value);
  }
}

TEST_CASE("values out of range go where the documentation says") {
  CHECK(half(65519.9).bits() == 0x7bff);
  CHECK(half(65520).bits() == 0x7c00);
  CHECK(half(-1e300).bits() == 0xfc00);
  CHECK(half(-5e-324).bits() == 0x8000);
  CHECK(saturate_cast<half>(-infinity) == -65504.0F);
  CHECK(e2m1(-100) == -6.0F);
  CHECK(mxint8(-2).bits() == 0x81);
  CHECK(e2m3(NAN).bits() == 0);
  CHECK(e8m0(1.49) == 1.0F);
  CHECK(e8m0(1.5) == 2.0F);
  CHECK(e8m0(1e-300).bits() == 0);
  for (const double outside : {0.0, -1.0, 1e300}) CHECK(e8m0(outside).bits() == 0xff);
  CHECK(saturate_cast<e8m0>(0).bits() == 0);
  CHECK(saturate_cast<e8m0>(infinity).bits() == e8m0::largest().bits());
}

TEST_CASE("packing puts the first value in the lowest bits, and straddles words") {
  CHECK(pack_words(std::vector{e2m1(0.5), e2m1(6), e2m1(-1)}) == std::vector<uint32_t>{0xa71});

  std::vector<e3m2> values(6);
  values[5] = e3m2::from_bits(0b101101);
  const std::vector<uint32_t> words = pack_words(values);
  CHECK(words == std::vector<uint32_t>{0x40000000, 0b1011});
  CHECK(unpack_words<e3m2>(words, 6) == values);
  CHECK_THROWS_AS(unpack_words<e3m2>(words, 11), Error);
}

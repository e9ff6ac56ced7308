// Conversions to the microscaling types on the device, against the host's.
#include <limits>
#include <random>

#include "dsl/helpers.hpp"
#include "spvdsl/runtime.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

/// Each value of each format, each tie between two, and the nearest numbers on both sides of all those.
template <class From>
std::vector<From> hard_cases() {
  using Limits = std::numeric_limits<From>;
  std::vector<From> cases{0, Limits::min(), Limits::max()};
  if constexpr (std::is_floating_point_v<From>)
    cases.insert(cases.end(), {-From{0}, Limits::denorm_min(), Limits::infinity(), -Limits::infinity(),
                               Limits::quiet_NaN(), -Limits::quiet_NaN()});
  for (const FloatFormat format :
       {FloatFormat::e2m1, FloatFormat::e2m3, FloatFormat::e3m2, FloatFormat::e8m0, FloatFormat::mxint8}) {
    for (uint32_t code = 0; code < 1U << bits_of(format); ++code) {
      const double value = decode_float(format, code);
      for (const double each : {value, (value + decode_float(format, code + 1)) / 2, value * 1.5, -value, value / 2}) {
        if (!(std::abs(each) < static_cast<double>(Limits::max()))) continue;
        const auto x = static_cast<From>(each);
        if constexpr (std::is_floating_point_v<From>) {
          cases.insert(cases.end(), {x, std::nextafter(x, Limits::max()), std::nextafter(x, Limits::lowest())});
        } else {
          cases.insert(cases.end(), {x, x + 1, x - 1});
        }
      }
    }
  }
  cases.resize((cases.size() + 31) / 32 * 32);
  return cases;
}

/// Converts runs of N, plainly and with saturation, and stores them packed.
template <class To, uint32_t N, class From>
void store_codes(Span<const From> in, Span<uint32_t> words) {
  const UInt run = global_id().x;
  Vec<From, N> values;
  for (uint32_t i = 0; i < N; ++i) values[i] = in[(run * N) + i];
  constexpr uint32_t per_run = N * To::width / 32;
  const auto plain = pack(cast<To>(values)), saturated = pack(saturate_cast<To>(values));
  for (uint32_t i = 0; i < per_run; ++i) {
    if constexpr (per_run == 1) {
      words[run] = plain;
      words[run + (words.size() / 2)] = saturated;
    } else {
      words[(run * per_run) + i] = plain[i];
      words[(run * per_run) + i + (words.size() / 2)] = saturated[i];
    }
  }
}

template <class To, uint32_t N, class From>
void check_codes() {
  const std::vector<From> cases = hard_cases<From>();
  std::vector<To> expected;
  for (const From x : cases) expected.emplace_back(x);
  for (const From x : cases) expected.push_back(saturate_cast<To>(x));
  const Kernel kernel({}, store_codes<To, N, From>);
  native(kernel);
  Buffer<uint32_t> words(device(), expected.size() * To::width / 32);
  device().run(kernel, Groups(cases.size() / N), Buffer(device(), cases), words);
  const std::vector<To> got = unpack_words<To>(words.download(), expected.size());
  for (size_t i = 0; i < got.size(); ++i) {
    if (got[i].bits() == expected[i].bits()) continue;
    FAIL(short_name_of(To::format) << " of " << cases[i % cases.size()] << " is " << +got[i].bits() << " and should be "
                                   << +expected[i].bits() << (i < cases.size() ? "" : ", saturated"));
  }
}

}  // namespace

TEST_CASE("floats convert to each microscaling type as on the host") {
  check_codes<e2m1, 8, float>();
  check_codes<e2m3, 16, float>();
  check_codes<e3m2, 32, float>();
  check_codes<e8m0, 4, float>();
  check_codes<mxint8, 4, float>();
}

TEST_CASE("integers and doubles round once on their way to a microscaling type") {
  check_codes<e8m0, 4, int32_t>();
  check_codes<e8m0, 4, double>();
  check_codes<e2m1, 8, double>();
}

TEST_CASE("a kernel quantises activations to MXFP4") {
  constexpr uint32_t blocks = 16;
  const Kernel quantise({}, [](Span<const vec<float, 32>> in, Span<uvec4> codes, Span<e8m0> scales) {
    const UInt i = global_id().x;
    const Vec<float, 32> block = in[i];
    Float largest = 0x1p-124;
    for (int k = 0; k < 32; ++k) largest = max(largest, abs(block[k]));
    const Int exponent = frexp(largest).exponent - 3;
    scales[i] = cast<e8m0>(ldexp(Float(1), exponent));
    codes[i] = pack(cast<e2m1>(ldexp(block, -exponent)));
  });
  std::mt19937 random(4);
  std::vector<vec<float, 32>> activations(blocks);
  std::vector<e2m1> codes;
  std::vector<uint8_t> scales;
  for (uint32_t i = 0; i < blocks; ++i) {
    float largest = 0;
    for (uint32_t k = 0; k < 32; ++k) {
      activations[i][k] =
          i == 0 ? 0 : std::ldexp(static_cast<float>(random() % 2001) - 1000, (9 * static_cast<int>(i)) - 80);
      largest = std::max(largest, std::abs(activations[i][k]));
    }
    const e8m0 scale(i == 0 ? 0x1p-126 : std::exp2(std::floor(std::log2(largest)) - 2));
    scales.push_back(scale.bits());
    for (uint32_t k = 0; k < 32; ++k) codes.emplace_back(activations[i][k] / scale);
  }
  Buffer<uvec4> got_codes(device(), blocks);
  Buffer<e8m0> got_scales(device(), blocks);
  device().run(quantise, Groups(blocks), Buffer(device(), activations), got_codes, got_scales);
  CHECK(got_codes.as<uint32_t>().download() == pack_words(codes));
  CHECK(got_scales.as<uint8_t>().download() == scales);
}

TEST_CASE("constants, halves and other small floats convert to a microscaling type too") {
  const Floats got = transform<float>({2.5F, -7, 0, 0}, [](Span<float> v) {
    v[2] = Float(Var<e2m1>(Var<e3m2>(v[1])));
    v[3] = Float(saturate_cast<e2m3>(Float(100))) + Float(cast<e2m1>(Float(1.75)));
    v[1] = Float(Vec<e2m3, 2>(v[1])[1]);
    v[0] = Float(Var<e2m1>(Half(v[0])));
  });
  CHECK(got == Floats{2, -7, -6, 9.5F});
}

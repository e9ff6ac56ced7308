// What the library's tests share.
#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <random>
#include <vector>

#include "spvdsl/runtime.hpp"
#include "support/device.hpp"

namespace spvdsl::test {

/// Runs the test once with a CPU's kernels and once with a GPU's, whatever the device is.
inline Device each_kind_of_device() {
  const DeviceKind kind = GENERATE(DeviceKind::cpu, DeviceKind::discrete);
  UNSCOPED_INFO((kind == DeviceKind::cpu ? "as a CPU" : "as a GPU"));
  return make_device({.as_kind = kind});
}

template <class Record>
void run_now(const Device& gpu, const Record& record) {
  Stream stream(gpu);
  record(stream);
  stream.submit().wait();
}

inline std::vector<uint32_t> random_words(size_t count, uint32_t mask = ~0U) {
  std::mt19937 random(count);
  std::vector<uint32_t> words(count);
  for (uint32_t& word : words) word = random() & mask;
  return words;
}

template <class T = float>
std::vector<T> random_reals(size_t count, uint32_t seed, float largest = 1) {
  std::mt19937 random(seed);
  std::vector<T> values(count);
  for (T& value : values) value = T(largest * (static_cast<float>(random() >> 8) * 0x1p-23F - 1));
  return values;
}

/// The first index at which they differ, or -1. It keeps a failure's report short.
template <class T>
long first_difference(const std::vector<T>& got, const std::vector<T>& expected) {
  const auto [at, other] = std::ranges::mismatch(got, expected);
  return at == got.end() && other == expected.end() ? -1 : at - got.begin();
}

/// NaN if any difference is.
template <class T>
double largest_difference(const std::vector<T>& got, const std::vector<double>& expected) {
  double largest = got.size() == expected.size() ? 0 : NAN;
  for (size_t i = 0; i < got.size() && !std::isnan(largest); ++i) {
    const double difference = std::abs(static_cast<double>(got[i]) - expected[i]);
    if (!(difference <= largest)) largest = difference;
  }
  return largest;
}

/// x becomes scale * x + shift. Composing these is associative and does not commute, so it shows any slip of order.
struct Affine {
  uint32_t scale, shift;
  friend bool operator==(const Affine&, const Affine&) = default;
};
SPVDSL_STRUCT(Affine, scale, shift);

struct Compose {
  template <class T>
  T operator()(const T& first, const T& second) const {
    T both = second;
    both.scale *= first.scale;
    both.shift += second.scale * first.shift;
    return both;
  }
};

inline std::vector<Affine> random_affines(size_t count) {
  std::vector<Affine> maps;
  for (const uint32_t word : random_words(count)) maps.push_back({word | 1, word >> 7});
  return maps;
}

}  // namespace spvdsl::test

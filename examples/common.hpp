// What the examples share: inputs, checks, pictures and main().
#pragma once

#include <png.h>

#include <cmath>
#include <cstdio>
#include <random>
#include <spvdsl/runtime.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace example {

/// The same on every run.
inline std::vector<float> random_floats(size_t count, unsigned seed, float low = -1, float high = 1) {
  std::mt19937 random(seed);
  std::vector<float> values(count);
  for (float& value : values) value = low + (high - low) * static_cast<float>(random() >> 8) / (1 << 24);
  return values;
}

/// Each value as a T.
template <class T, class From>
std::vector<T> converted(const std::vector<From>& values) {
  std::vector<T> result;
  result.reserve(values.size());
  for (const From& value : values) result.push_back(static_cast<T>(value));
  return result;
}

/// `a` (m by k) times `b` (k by n), both row-major.
template <class A, class B>
std::vector<double> host_product(const std::vector<A>& a, const std::vector<B>& b, size_t m, size_t n, size_t k) {
  std::vector<double> c(m * n);
  for (size_t row = 0; row < m; ++row) {
    for (size_t i = 0; i < k; ++i) {
      for (size_t column = 0; column < n; ++column) {
        c[row * n + column] += static_cast<double>(a[row * k + i]) * static_cast<double>(b[i * n + column]);
      }
    }
  }
  return c;
}

/// 2 once a result was wrong. An error gives 1 instead.
inline int exit_status = 0;

/// The program goes on, so that a driver which only compiles still sees all of its kernels.
inline void report_wrong(const std::string& what) {
  std::fprintf(stderr, "wrong: %s\n", what.c_str());
  exit_status = 2;
}

/// Reports the first result that is not within `tolerance` of the expected one.
template <class Got, class Expected>
void expect_close(const char* what, const std::vector<Got>& got, const std::vector<Expected>& expected,
                  double tolerance) {
  if (got.size() != expected.size()) throw std::runtime_error(std::string(what) + ": the number of results is wrong");
  double largest = 0;
  for (size_t i = 0; i < got.size(); ++i) {
    const double difference = std::abs(static_cast<double>(got[i]) - static_cast<double>(expected[i]));
    if (!(difference <= tolerance)) {
      return report_wrong(std::string(what) + ": result " + std::to_string(i) + " is " + std::to_string(got[i]) +
                          ", not " + std::to_string(expected[i]));
    }
    largest = std::max(largest, difference);
  }
  std::printf("%s: %zu results are right (largest difference %.2g)\n", what, got.size(), largest);
}

/// What was lowered, and what the driver's compiler says of the result.
inline void print_report(const spvdsl::KernelReport& report) {
  std::printf("lowered: %s\n", report.lowered.empty() ? "nothing" : to_string(report.lowered).c_str());
  for (const auto& each : report.statistics) std::printf("  %s: %s\n", each.name.c_str(), each.text.c_str());
}

/// Each pixel has red in its lowest byte, then green, blue and alpha.
inline void write_png(const std::string& path, uint32_t width, uint32_t height, const std::vector<uint32_t>& pixels) {
  png_image image{.version = PNG_IMAGE_VERSION, .width = width, .height = height, .format = PNG_FORMAT_RGBA};
  if (png_image_write_to_file(&image, path.c_str(), 0, pixels.data(), 0, nullptr) == 0) {
    throw std::runtime_error("cannot write " + path + ": " + image.message);
  }
  std::printf("wrote %s\n", path.c_str());
}

/// Calls `body` with the default device, and gives the program's exit status.
template <class Body>
int run(const Body& body) {
  try {
    const spvdsl::Device gpu;
    std::printf("on %s\n", gpu.info().name.c_str());
    body(gpu);
    return exit_status;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}

}  // namespace example

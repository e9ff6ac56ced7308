// The host's side of the lowering tests: seeded choices, and memory that holds numbers of any type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

#include "spvdsl/numeric/float_format.hpp"

namespace spvdsl::test {

/// Gives the same numbers with every standard library.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  /// Both ends included.
  int between(int low, int high) { return low + static_cast<int>(engine_() % static_cast<unsigned>(high - low + 1)); }
  bool toss() { return between(0, 1) == 1; }
  uint32_t word() { return static_cast<uint32_t>(engine_()); }
  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<int>(choices.size()) - 1)];
  }
  std::vector<double> numbers(int count, int low, int high) {
    std::vector<double> drawn(count);
    for (double& each : drawn) each = between(low, high);
    return drawn;
  }

 private:
  std::mt19937 engine_;
};

/// How many seeds a property test tries: `usually`, times $SPVDSL_TEST_EFFORT.
unsigned seeds(unsigned usually);

struct Scalar {
  enum Kind : uint8_t { real, signed_whole, unsigned_whole };

  const char* glsl;
  int bytes;
  Kind kind;
  FloatFormat format = FloatFormat::float32;

  int lowest(int magnitude) const { return kind == unsigned_whole ? 0 : -magnitude; }
  uint64_t encode(double value) const;
  double decode(uint64_t bits) const;
};

namespace scalars {
inline constexpr Scalar f16{"float16_t", 2, Scalar::real, FloatFormat::float16};
inline constexpr Scalar f32{"float", 4, Scalar::real};
inline constexpr Scalar f64{"double", 8, Scalar::real, FloatFormat::float64};
inline constexpr Scalar bf16{"bfloat16_t", 2, Scalar::real, FloatFormat::bfloat16};
inline constexpr Scalar e4m3{"floate4m3_t", 1, Scalar::real, FloatFormat::e4m3};
inline constexpr Scalar e5m2{"floate5m2_t", 1, Scalar::real, FloatFormat::e5m2};
inline constexpr Scalar i8{"int8_t", 1, Scalar::signed_whole}, u8{"uint8_t", 1, Scalar::unsigned_whole};
inline constexpr Scalar i16{"int16_t", 2, Scalar::signed_whole}, u16{"uint16_t", 2, Scalar::unsigned_whole};
inline constexpr Scalar i32{"int", 4, Scalar::signed_whole}, u32{"uint", 4, Scalar::unsigned_whole};
inline constexpr Scalar i64{"int64_t", 8, Scalar::signed_whole};
}  // namespace scalars

constexpr int round_up(int number, int step) { return (number + step - 1) / step * step; }

/// A buffer's contents. Bytes that are not set hold a pattern, so that a stray store shows.
class Memory {
 public:
  explicit Memory(int size) : bytes(round_up(size + 1, 16), std::byte{0x2a}) {}
  Memory(const Scalar& type, const std::vector<double>& values);

  void set_bits(int size, int offset, uint64_t bits);
  uint64_t bits(int size, int offset) const;
  void set(const Scalar& type, int offset, double value) { set_bits(type.bytes, offset, type.encode(value)); }
  double get(const Scalar& type, int offset) const { return type.decode(bits(type.bytes, offset)); }
  /// The first `count` numbers, or all.
  std::vector<double> numbers(const Scalar& type, size_t count = SIZE_MAX) const;

  std::vector<std::byte> bytes;
};

/// Where a matrix lies in memory. Its start and stride suit an array of any type.
struct StoredMatrix {
  StoredMatrix(Dice& dice, const Scalar& of_type, int height, int width, int alignment = 16);

  int offset(int row, int column) const {
    return start + (by_columns ? (column * stride) + (row * type.bytes) : (row * stride) + (column * type.bytes));
  }
  int size() const { return start + (stride * (by_columns ? columns : rows)); }
  /// `values` go row after row.
  Memory holding(const std::vector<double>& values) const;

  Scalar type;
  int rows, columns;
  bool by_columns;
  int start, stride;
};

}  // namespace spvdsl::test

#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "spvdsl/numeric/float_format.hpp"

namespace spvdsl {

/// A value for the specialisation constant with this id. It is converted to the constant's type, and must fit.
class SpecValue {
 public:
  template <class Number>
    requires std::is_arithmetic_v<Number>
  SpecValue(uint32_t id, Number value)
      : id_(id), real_(static_cast<double>(value)), narrowable_(detail::double_for(FloatFormat::float32, value)) {
    if constexpr (std::is_integral_v<Number>) {
      whole_ = static_cast<uint64_t>(value);
      is_whole_ = true;
    }
  }

  uint32_t id() const { return id_; }
  /// Whether it was given as an integer or a bool.
  bool is_whole() const { return is_whole_; }
  /// Such a value in two's complement. real() tells whether it is negative.
  uint64_t whole() const { return whole_; }
  /// The nearest double.
  double real() const { return real_; }
  /// A double that rounds to this format as the value given would.
  double real_for(FloatFormat format) const { return format == FloatFormat::float64 ? real_ : narrowable_; }

  /// By bits, so that the two zeros differ and a NaN equals itself.
  friend bool operator==(const SpecValue& a, const SpecValue& b) {
    return a.id_ == b.id_ && a.is_whole_ == b.is_whole_ && a.whole_ == b.whole_ &&
           std::bit_cast<uint64_t>(a.real_) == std::bit_cast<uint64_t>(b.real_) &&
           std::bit_cast<uint64_t>(a.narrowable_) == std::bit_cast<uint64_t>(b.narrowable_);
  }

 private:
  uint32_t id_;
  bool is_whole_ = false;
  uint64_t whole_ = 0;
  double real_, narrowable_;
};

/// How a Module becomes SPIR-V, besides its Target.
struct EmitOptions {
  /// Folds constants, and removes dead branches and dead code.
  bool optimize = false;
  /// Records each instruction's file and line.
  bool debug_info = false;
  /// Specialisation constants to fix: each becomes a plain constant.
  std::vector<SpecValue> specialize{};
};

}  // namespace spvdsl

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "spvdsl/config.hpp"
#include "spvdsl/target.hpp"

namespace spvdsl {

namespace detail::ir {
class Module;
}

/// A value for the specialisation constant with this id. It is converted to the constant's type, and must fit.
class SpecValue {
 public:
  template <class Number>
    requires std::is_arithmetic_v<Number>
  SpecValue(uint32_t id, Number value) : id_(id), real_(static_cast<double>(value)) {
    if constexpr (std::is_integral_v<Number>) {
      whole_ = static_cast<uint64_t>(value);
      is_whole_ = true;
    }
  }

  uint32_t id() const { return id_; }
  bool is_whole() const { return is_whole_; }
  /// Two's complement; real() has the sign.
  uint64_t whole() const { return whole_; }
  double real() const { return real_; }

  friend bool operator==(const SpecValue&, const SpecValue&) = default;

 private:
  uint32_t id_;
  bool is_whole_ = false;
  uint64_t whole_ = 0;
  double real_;
};

struct EmitOptions {
  /// Folds constants, and removes dead branches and dead code.
  bool optimize = false;
  /// Records each instruction's file and line.
  bool debug_info = false;
  /// Specialisation constants to fix: each becomes a plain constant.
  std::vector<SpecValue> specialize{};
};

/// A traced or compiled shader, for no target yet. It cannot change, and copies share it.
class Module {
 public:
  explicit SPVDSL_INLINE Module(detail::ir::Module&& ir);

  SPVDSL_INLINE std::vector<uint32_t> spirv(const Target& target, const EmitOptions& options = {}) const;
  /// The IR as text, for reading. Its form is not stable.
  SPVDSL_INLINE std::string dump() const;

  /// Not part of the stable interface.
  const std::shared_ptr<const detail::ir::Module>& ir() const { return ir_; }

 private:
  std::shared_ptr<const detail::ir::Module> ir_;
};

}  // namespace spvdsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/module.ipp"
#endif

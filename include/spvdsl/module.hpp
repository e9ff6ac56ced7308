#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "spvdsl/config.hpp"
#include "spvdsl/emit_options.hpp"
#include "spvdsl/target.hpp"

namespace spvdsl {

namespace detail::ir {
class Module;
}

/// A traced or compiled shader, for no target yet. It cannot change, and copies share it.
class Module {
 public:
  /// For the library's own use.
  explicit SPVDSL_INLINE Module(detail::ir::Module&& ir);

  /// The SPIR-V for a target, with what it lacks lowered. Throws an Error for what it cannot express.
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
#include "spvdsl/compiler/module.ipp"
#endif

// Automatic differentiation, from IR to IR. It comes before checks and lowering, so it serves both languages and every
// device. What it cannot differentiate, it refuses at its place.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spvdsl/passes/differentiate/markers.hpp"

namespace spvdsl::detail::passes::gradients {

/// A resource or a push constant of a kernel, and where the buffer with its derivative is bound.
struct DualResource {
  /// The buffer is named after it, with `d_` in front.
  std::string name;
  uint32_t set = 0, binding = 0;
  /// For a push constant.
  std::optional<uint32_t> offset{};
  /// In the same set.
  uint32_t derivative_binding = 0;

  friend bool operator==(const DualResource&, const DualResource&) = default;
};

/// Replaces each scope that markers.hpp describes, the innermost first.
SPVDSL_INLINE void differentiate_scopes(ir::Module& module);

/// In forward mode, the kernel also computes the tangents of what it writes. In reverse mode it writes nothing of its
/// own, takes the adjoints of what it would write, and adds to those of what it reads.
SPVDSL_INLINE ir::Module differentiate_kernel(ir::Module module, Mode mode, const std::vector<DualResource>& duals);

}  // namespace spvdsl::detail::passes::gradients

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/differentiate/differentiate.ipp"
#endif

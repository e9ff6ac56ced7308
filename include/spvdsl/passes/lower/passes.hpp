// The lowering passes. Each rewrites one family into what a plainer target has; its file says how, and why that is
// exact. Specialisation constants that shape a lowered type must have been fixed.
#pragma once

#include <optional>

#include "spvdsl/ir/core/module.hpp"
#include "spvdsl/target.hpp"

namespace spvdsl::detail::passes {

class Compilation;

/// What a launch knows of its buffers.
struct LaunchBuffers {
  /// That of the module's KernelLog, which no argument can share.
  std::optional<uint32_t> log_binding{};
  /// All start on a multiple of this many bytes.
  uint32_t alignment = 16;
};

SPVDSL_INLINE ir::Module lower_tensors(const ir::Module& module);
/// For native tensors: splits accesses that are longer than the target allows.
SPVDSL_INLINE ir::Module split_tensor_accesses(const ir::Module& module, const Target& target);
SPVDSL_INLINE ir::Module spread_matrices(const ir::Module& module, const Target& target, const LaunchBuffers& buffers);
/// Keeps the products that the target has native, and lowers only what it lacks. Leaves the module as it is if that
/// would keep none, or would take more shared memory than the kernel leaves.
SPVDSL_INLINE void tile_matrices(Compilation& work);
/// Lowers the types and operations that the target lacks. Throws if that would give one optimal layout two meanings.
SPVDSL_INLINE void lower_cooperative_vectors(Compilation& work);
SPVDSL_INLINE ir::Module lower_integer_dots(const ir::Module& module);
/// Lowers the formats whose features are not among `native`.
SPVDSL_INLINE ir::Module lower_small_floats(const ir::Module& module, Features native);
SPVDSL_INLINE ir::Module lower_long_vectors(const ir::Module& module);
/// Lowers the atomics whose features are not among `native`.
SPVDSL_INLINE ir::Module lower_float_atomics(const ir::Module& module, Features native);
SPVDSL_INLINE ir::Module lower_scalar_layout(const ir::Module& module);
SPVDSL_INLINE ir::Module lower_wide_indices(const ir::Module& module);
SPVDSL_INLINE ir::Module lower_hints(const ir::Module& module);
SPVDSL_INLINE ir::Module lower_replication(const ir::Module& module);
SPVDSL_INLINE ir::Module lower_logical_copies(const ir::Module& module);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/matrix/cooperative_vectors.ipp"
#include "spvdsl/passes/lower/matrix/spread_matrices.ipp"
#include "spvdsl/passes/lower/matrix/tile_matrices.ipp"
#include "spvdsl/passes/lower/memory/float_atomics.ipp"
#include "spvdsl/passes/lower/memory/logical_copies.ipp"
#include "spvdsl/passes/lower/memory/scalar_layout.ipp"
#include "spvdsl/passes/lower/memory/tensor_splitting.ipp"
#include "spvdsl/passes/lower/memory/tensors.ipp"
#include "spvdsl/passes/lower/memory/wide_indices.ipp"
#include "spvdsl/passes/lower/numeric/hints.ipp"
#include "spvdsl/passes/lower/numeric/integer_dots.ipp"
#include "spvdsl/passes/lower/numeric/long_vectors.ipp"
#include "spvdsl/passes/lower/numeric/replication.ipp"
#include "spvdsl/passes/lower/numeric/small_floats.ipp"
#endif

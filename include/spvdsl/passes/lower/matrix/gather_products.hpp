// Brings products of cooperative vectors that share their weights side by side, where lowering merges them.
//   before:  for (s = 0; s < 2; ++s) { x = in[s]; out[s] = W * x; }
//   after:   x0 = in[0]; x1 = in[1]; y0 = W * x0; y1 = W * x1; out[0] = y0; out[1] = y1;
#pragma once

#include <optional>

#include "spvdsl/ir/core/module.hpp"
#include "spvdsl/target.hpp"

namespace spvdsl::detail::passes {

/// Gives nothing if no products can be merged. Unless `buffers_overlap`, different bindings are different memory.
SPVDSL_INLINE std::optional<ir::Module> gather_products(const ir::Module& module, const Target& target,
                                                        bool buffers_overlap);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/matrix/gather_products.ipp"
#endif

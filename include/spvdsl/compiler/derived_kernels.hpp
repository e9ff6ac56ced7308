// The derivatives of whole kernels, each made once for as long as its kernel lives.
#pragma once

#include <string>
#include <vector>

#include "spvdsl/module.hpp"
#include "spvdsl/passes/differentiate/differentiate.hpp"

namespace spvdsl::detail {

/// Gives each of `duals` the next free binding of its set, for its derivative.
SPVDSL_INLINE Module derived_kernel(const Module& kernel, passes::gradients::Mode mode,
                                    std::vector<passes::gradients::DualResource>& duals);

/// The resource or push constant that a launch by name knows by this name.
SPVDSL_INLINE passes::gradients::DualResource resource_named(const ir::Module& module, const std::string& name);

}  // namespace spvdsl::detail

#ifndef SPVDSL_COMPILED
#include "spvdsl/compiler/derived_kernels.ipp"
#endif

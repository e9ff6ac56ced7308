// The derivatives of whole modules, from C++ or GLSL. This header needs no Vulkan.
//
// `duals` names the buffers, tensors and push constants that have derivatives, as a launch by name would. Each gets a
// storage buffer named `d_` and that name, at the next free binding of its set. Everything else is a constant.
#pragma once

#include <string>
#include <vector>

#include "spvdsl/module.hpp"

namespace spvdsl {

/// Reverse mode. It takes the gradient of each element that the module would write, and leaves zero there. It adds to
/// the gradient of each that the module reads. It writes to no other resource.
SPVDSL_INLINE Module adjoint(const Module& module, const std::vector<std::string>& duals);

/// Forward mode. It does what the module does, and writes the tangent of each element beside the element.
SPVDSL_INLINE Module tangent(const Module& module, const std::vector<std::string>& duals);

}  // namespace spvdsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/compiler/adjoint.ipp"
#endif

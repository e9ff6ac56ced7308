// Constant folding. What is undefined on a device, such as division by zero, folds to some value of its type.
#pragma once

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::ir {

/// The constant that an instruction gives when all its values are constants; none if we do not compute that.
SPVDSL_INLINE Value fold(Module& module, spv::Op op, TypeId type, Operands operands);

/// A part of a composite that was built from its parts; none for any other value.
SPVDSL_INLINE Value known_part(Module& module, Value composite, uint32_t index);

/// `arguments` are scalar constants. None for an instruction that does not work by component.
SPVDSL_INLINE Value fold_scalars(Module& module, spv::Op op, TypeId type, Values arguments);
SPVDSL_INLINE Value fold_scalars(Module& module, GLSLstd450 op, TypeId type, Values arguments);

/// The components of a floating-point constant, column after column.
using Reals = SmallList<double, 16>;

/// Products, geometry and packing: the result's components, or none for any other instruction. `rows` is the height
/// of the first argument.
SPVDSL_INLINE Reals fold_linear(spv::Op op, List<Reals> arguments, size_t rows);
SPVDSL_INLINE Reals fold_linear(GLSLstd450 op, List<Reals> arguments, size_t rows);

}  // namespace spvdsl::detail::ir

#ifndef SPVDSL_COMPILED
#include "spvdsl/ir/fold/fold.ipp"
#include "spvdsl/ir/fold/fold_linear.ipp"
#include "spvdsl/ir/fold/fold_scalars.ipp"
#endif

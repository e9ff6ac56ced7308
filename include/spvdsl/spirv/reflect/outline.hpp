// As much of anyone's SPIR-V as decides whether a device can run it, read back into the IR so that the rules for our
// own modules judge it too. Capabilities alone do not tell: one stands for atomics in buffers and in shared memory
// alike, and layouts and matrix shapes have none.
#pragma once

#include "spvdsl/feature.hpp"
#include "spvdsl/ir/core/module.hpp"
#include "spvdsl/spirv/reflect.hpp"

namespace spvdsl::detail::spirv {

struct Outline {
  /// The types, and in no region the instructions whose needs depend on their operands. It cannot be emitted.
  ir::Module module;
  Features needs;
};

/// `reflected` is of the same words and values. Refuses values that break a rule which holds for literals.
SPVDSL_INLINE Outline outline(std::span<const uint32_t> words, std::span<const SpecBits> specialisation,
                              const Reflection& reflected);

}  // namespace spvdsl::detail::spirv

#ifndef SPVDSL_COMPILED
#include "spvdsl/spirv/reflect/outline.ipp"
#endif

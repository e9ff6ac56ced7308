// Reads back into the IR the parts of any SPIR-V module that decide whether a device can run it, so that the rules for
// our own modules apply to it too. Its capabilities are not enough: one capability covers atomics in both buffers and
// shared memory, and layouts and matrix shapes have none.
#pragma once

#include "spvdsl/feature.hpp"
#include "spvdsl/ir/core/module.hpp"
#include "spvdsl/spirv/reflect.hpp"

namespace spvdsl::detail::spirv {

struct Outline {
  /// It has the types, and the instructions whose needs depend on their operands. Those are in no region, so it cannot
  /// be emitted.
  ir::Module module;
  Features needs;
};

/// `reflected` must come from the same words and values. Refuses a specialised value that would be refused as a
/// literal.
SPVDSL_INLINE Outline outline(std::span<const uint32_t> words, std::span<const SpecBits> specialisation,
                              const Reflection& reflected);

}  // namespace spvdsl::detail::spirv

#ifndef SPVDSL_COMPILED
#include "spvdsl/spirv/reflect/outline.ipp"
#endif

// Keeps lengths exact in buffers that end inside a word. Lowered code reaches whole words, so such a buffer is bound
// with up to three bytes to spare, which the length of its last array must leave out.
//   before:  block.values.length()
//   after:   (4 * words.length() - spare - offset) / stride
#pragma once

#include <span>

#include "spvdsl/config.hpp"
#include "spvdsl/ir/core/module.hpp"
#include "spvdsl/passes/lower/memory/addressed_buffer.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE ir::Module measure_ragged_buffers(const ir::Module& module, std::span<const RaggedBuffer> buffers);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/memory/ragged_buffers.ipp"
#endif

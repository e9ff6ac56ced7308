// Reaches buffers that are too large to bind through their device addresses.
//   before:  block.values[i], and block.values.length()
//   after:   Block(table.address + i * stride).values[0], and (table.size - offset) / stride
// The table, two uint64_t, takes the buffer's binding. The index moves the address rather than staying in the access
// chain, where offsets must fit 32 bits.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "spvdsl/config.hpp"
#include "spvdsl/ir/module.hpp"

namespace spvdsl::detail::passes {

/// `bindings` are sets and bindings. Those that are no storage buffer are left alone.
SPVDSL_INLINE ir::Module reach_by_address(const ir::Module& module,
                                          std::span<const std::pair<uint32_t, uint32_t>> bindings);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/buffer_addresses.ipp"
#endif

// Reaches buffers that cannot be bound through their device addresses.
//   before:  block.values[i], and block.values.length()
//   after:   Block(table.address + i * stride).values[0], and (table.size - offset) / stride
// The table, two uint64_t, takes the buffer's binding. The index moves the address rather than staying in the access
// chain, where offsets must fit 32 bits. The table is read once, at the entry.
// The same bytes are reached either way. A buffer that is only misaligned for a descriptor is bound from an earlier,
// aligned byte instead, and the offsets in its block grow by as much.
#pragma once

#include <cstdint>
#include <span>

#include "spvdsl/config.hpp"
#include "spvdsl/ir/core/module.hpp"
#include "spvdsl/passes/lower/memory/addressed_buffer.hpp"

namespace spvdsl::detail::passes {

/// Bindings that are no storage buffer are left alone.
SPVDSL_INLINE ir::Module reach_by_address(const ir::Module& module, std::span<const AddressedBuffer> bindings);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/memory/buffer_addresses.ipp"
#endif

#pragma once

#include <cstdint>

namespace spvdsl::detail {

/// A storage buffer that is reached through its device address. Its binding holds two uint64_t instead: that address,
/// and the size in bytes.
struct AddressedBuffer {
  uint32_t set = 0;
  uint32_t binding = 0;
  /// The address is a multiple of this power of two.
  uint32_t alignment = 16;
  /// If not 0, it is bound after all, from this many bytes before its start, and its members move up by as many.
  uint32_t shift = 0;
  /// It gives up its binding. The last such buffer's holds the addresses and sizes of them all, in order.
  bool shares_table = false;

  friend bool operator==(const AddressedBuffer&, const AddressedBuffer&) = default;
};

/// A storage buffer whose binding has a few bytes more than it does.
struct RaggedBuffer {
  uint32_t set = 0;
  uint32_t binding = 0;
  /// In an array of buffers.
  uint32_t element = 0;
  uint32_t spare = 0;

  friend bool operator==(const RaggedBuffer&, const RaggedBuffer&) = default;
};

}  // namespace spvdsl::detail

// std140, std430 and scalar layout. An array sized by a specialisation constant counts with its default length.
#pragma once

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::ir {

/// The type with strides and offsets, and with stored bools. Each call on a struct declares a new laid struct.
SPVDSL_INLINE TypeId lay_out(Module& module, TypeId plain, Packing packing, bool row_major = false);

/// A laid matrix is an array of vectors: columns, or rows if it is row-major.
struct MatrixLines {
  uint32_t count, length;
};

inline MatrixLines lines_of(const Module& module, const Type& matrix, bool row_major) {
  const uint32_t rows = module[matrix.element].length;
  return row_major ? MatrixLines{rows, matrix.length} : MatrixLines{matrix.length, rows};
}

/// The bytes from a laid type's start to the end of its last scalar. A runtime array has none.
SPVDSL_INLINE uint64_t size_of(const Module& module, TypeId laid);
/// The member of a laid struct at the highest offset; null if there is none.
SPVDSL_INLINE const Member* last_member(const Module& module, TypeId laid);
SPVDSL_INLINE uint32_t alignment_of(const Module& module, TypeId laid, Packing packing);
/// The first offset that a member following this one may take, before its own alignment; also an array's stride
/// once rounded up to the element's alignment.
SPVDSL_INLINE uint64_t padded_size_of(const Module& module, TypeId laid, Packing packing);

/// Whether a laid type obeys Vulkan's rules for this packing, with vectors relaxed as Vulkan 1.1 allows.
SPVDSL_INLINE bool obeys(const Module& module, TypeId laid, Packing packing);

/// Refuses a laid struct or array whose parts have grown into one another. Offsets and strides are fixed with the
/// default lengths, and stay when a length is specialised.
SPVDSL_INLINE void require_room(const Module& module, TypeId laid, Place at);

/// The alignment that is left of an address's when it moves by a multiple of `step` bytes.
constexpr uint32_t alignment_after(uint32_t alignment, uint64_t step) {
  const uint32_t either = alignment | static_cast<uint32_t>(step);
  return alignment == 0 ? 0 : either & (0 - either);
}

constexpr uint64_t round_up(uint64_t size, uint64_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

}  // namespace spvdsl::detail::ir

#ifndef SPVDSL_COMPILED
#include "spvdsl/ir/core/layout.ipp"
#endif

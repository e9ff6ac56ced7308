// The lowerings of numbers that are not 32 bits wide, and the questions that say how far a target needs them.
// Arithmetic and each kind of memory are asked about apart: many devices can store a type that they cannot compute in.
#pragma once

#include "spvdsl/ir/core/module.hpp"
#include "spvdsl/ir/ops/families.hpp"
#include "spvdsl/target.hpp"

namespace spvdsl::detail::passes {

inline bool is_wide_integer(const ir::Type& type) { return type.of_integers() && type.bits == 64; }

/// The narrow types, as ir::Contents, that a target cannot compute in.
inline unsigned lacking_in_arithmetic(Features native) {
  return ir::bit_if(!native.has(Feature::int8), ir::holds_int8) |
         ir::bit_if(!native.has(Feature::int16), ir::holds_int16) |
         ir::bit_if(!native.has(Feature::float16), ir::holds_half);
}

/// The same for blocks of one storage class.
inline unsigned lacking_in_blocks(Features native, spv::StorageClass storage) {
  using enum Feature;
  const auto without = [&](Feature bytes, Feature halves) {
    return ir::bit_if(!native.has(bytes), ir::holds_int8) |
           ir::bit_if(!native.has(halves), ir::holds_int16 | ir::holds_half);
  };
  switch (storage) {
    case spv::StorageClassStorageBuffer:
    case spv::StorageClassPhysicalStorageBuffer: return without(storage_buffer_8bit, storage_buffer_16bit);
    case spv::StorageClassUniform: return without(uniform_buffer_8bit, uniform_buffer_16bit);
    case spv::StorageClassPushConstant: return without(push_constant_8bit, push_constant_16bit);
    case spv::StorageClassWorkgroup: return without(workgroup_explicit_layout_8bit, workgroup_explicit_layout_16bit);
    default: return 0;
  }
}

/// Whether values of a scalar, vector or cooperative type will be held in another width.
inline bool changes_width(const ir::Type& type, Features native) {
  return is_wide_integer(type) ? !native.has(Feature::int64) : (type.contents & lacking_in_arithmetic(native)) != 0;
}

/// The target's features, less those that are of no use once the types that they work on have been lowered.
inline Features with_their_widths(Features native) {
  using enum Feature;
  Features useless;
  if (!native.has(int64)) useless = {indexing_64bit, buffer_int64_atomics, shared_int64_atomics};
  if (!native.has(float16) || !native.has(storage_buffer_16bit)) {
    useless = useless | Features{buffer_float16_atomics, buffer_float16_atomic_add, buffer_float16_atomic_min_max,
                                 shared_float16_atomics, shared_float16_atomic_add, shared_float16_atomic_min_max};
  }
  if (!native.has(int8) || !native.has(int16))
    useless = useless | family::brain_float | family::fp8 | family::microscaling;
  return native - useless;
}

/// Whether the memory that a pointer leads into may be given another type by the passes below.
SPVDSL_INLINE bool may_lose_its_type(const ir::Module& module, ir::Value pointer, Features native);
/// Whether lower_to_words would change anything.
SPVDSL_INLINE bool has_memory_for_words(const ir::Module& module, const Target& target);

SPVDSL_INLINE ir::Module lower_to_words(const ir::Module& module, const Target& target);
/// These two come after lower_to_words, in this order.
SPVDSL_INLINE ir::Module lower_wide_integers(const ir::Module& module);
SPVDSL_INLINE ir::Module lower_narrow_values(const ir::Module& module, Features native);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/memory/words.ipp"
#include "spvdsl/passes/lower/numeric/narrow_values.ipp"
#include "spvdsl/passes/lower/numeric/wide_integers.ipp"
#endif

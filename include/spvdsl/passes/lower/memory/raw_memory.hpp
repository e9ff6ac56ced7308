// Memory as bytes, whatever type it was declared with. A buffer is seen through further variables on its binding, and a
// device address through a cast. Shared memory cannot be aliased portably, so there bits are shifted and masked.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "spvdsl/passes/rewrite/idioms.hpp"

namespace spvdsl::detail::passes {

/// The bytes that a scalar or vector takes.
inline uint32_t bytes_of(const ir::Type& type) { return type.bits / 8U * (type.is_scalar() ? 1 : type.length); }

/// Makes the further variables through which a pass reaches a buffer as other types.
class BufferAliases {
 public:
  explicit BufferAliases(ir::Builder& builder) : b_(builder), module_(builder.module) {}

  /// A pointer to an array of `element` that starts where `block` does. `block` points to a whole buffer.
  SPVDSL_INLINE Expr view(Value block, TypeId element, uint16_t access);
  /// A pass that makes aliases puts each type that it copies through this, since `restrict` would no longer be true.
  SPVDSL_INLINE TypeId without_restrict(TypeId copied);

 private:
  struct Alias {
    Value original;
    TypeId element;
    uint16_t access;
    Value variable;
  };

  SPVDSL_INLINE TypeId block_of(TypeId element, uint16_t access);
  SPVDSL_INLINE Value alias_of(Value original, TypeId element, uint16_t access);

  ir::Builder& b_;
  ir::Module& module_;
  ir::Pool<Alias> aliases_;
  std::vector<TypeId> blocks_;
};

/// The bytes from some place onwards. Offsets are uints, and multiples of the size of what is accessed.
class RawMemory {
 public:
  /// Starts where `pointer` points: anywhere in a buffer, or at a shared array or one of its elements.
  SPVDSL_INLINE RawMemory(BufferAliases& aliases, Expr pointer);

  /// Moves the start by an integer of 32 or 64 bits.
  SPVDSL_INLINE void advance(Expr bytes);
  /// Whether runs of 16 bytes can be read at once: true unless the start is known not to be aligned for it.
  bool reads_quads() const { return !unit_ && alignment() == 16; }
  /// Up to 16 bytes, as far as the start's constant terms allow. The kernel vouches for the others.
  SPVDSL_INLINE uint32_t alignment() const;
  /// For a buffer that may itself start on fewer bytes.
  void limit_alignment(uint32_t bytes) {
    most_alignment_ = unit_ ? most_alignment_ : (std::min)(most_alignment_, bytes);
  }
  /// Runs of 16 bytes in a buffer are then loaded and stored as two integers of 64 bits.
  void use_long_words() { has_long_words_ = true; }

  /// `type` is a number or, outside shared memory, a uvec4.
  SPVDSL_INLINE Expr load(TypeId type, Expr offset) const;
  SPVDSL_INLINE void store(Expr value, Expr offset) const;
  /// How many values of this type share the smallest unit that can be stored. Invocations must take turns at one unit.
  SPVDSL_INLINE uint32_t sharers(TypeId type) const;
  /// A pointer to a value of this type. Shared memory has none to give.
  SPVDSL_INLINE Expr pointer(TypeId type, Expr offset) const;
  /// The offset from the start of the buffer or array, modulo 2^32.
  SPVDSL_INLINE Expr position(Expr offset) const;

  // The whole buffer or array, as runs of some power of two of bytes. A run is made of pieces: uints in a buffer, and
  // in shared memory the array's own scalars.
  uint32_t piece_bytes() const { return unit_ ? bytes_of(start_.module()[unit_]) : 4; }
  /// The index of the run at the start.
  Expr runs_before(uint32_t bytes) const { return start_ >> std::countr_zero(bytes); }
  SPVDSL_INLINE ir::SmallList<Expr, 16> load_run(Expr run, uint32_t bytes) const;
  /// The pieces may be of any type of the right size.
  SPVDSL_INLINE void store_run(Expr run, ir::List<Expr> pieces) const;

 private:
  SPVDSL_INLINE Expr index(Expr offset, uint32_t size) const;
  SPVDSL_INLINE Expr shared_unit(Expr index) const;
  /// A pointer to a run of this many words in a buffer.
  SPVDSL_INLINE Expr words_at(Expr run, uint32_t count) const;

  BufferAliases* aliases_;
  /// The buffer, or the shared array.
  Expr whole_;
  Expr start_;
  uint16_t access_;
  /// In shared memory, the scalar that the array is made of.
  TypeId unit_;
  uint32_t most_alignment_ = 16;
  bool has_long_words_ = false;
};

/// How far a part of a laid type lies from its start. `index` is a uint of 32 or 64 bits.
SPVDSL_INLINE Expr offset_of_part(TypeId whole, Expr index);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/memory/raw_memory.ipp"
#endif

// Where the numbers of a kernel's type lie in memory, and how to convert between that and a packed Array.
#pragma once

#include <set>

#include "array.hpp"
#include "spvdsl/spirv/reflect.hpp"

namespace spvdsl::tool {

/// A type's numbers go in the order of its declaration, a matrix's column after column.
class Layout {
 public:
  /// The reflection must outlive it. Pass a whole block as a member that has only a type and a size.
  Layout(const Reflection& reflection, Reflection::Member member);

  /// Where a reference points. A block of a fixed size may be repeated, as an index on the reference reads it.
  static Layout of_pointee(const Reflection& reflection, uint32_t block);

  /// The type of its numbers; if they are of several, the 64-bit type that best holds them all. Null if it holds
  /// something that an Array cannot, such as a reference.
  const Scalar* scalar() const { return scalar_; }
  /// Whether it holds anything but numbers of one type.
  bool is_mixed() const { return leaves_.size() != 1 || scalar_ == nullptr; }
  bool holds_only_integers_of(uint32_t size) const;
  /// Whether it ends in an array of any length.
  bool is_open() const { return stride_ != 0; }

  /// Throws Error if `bytes` is too few to hold the type, with one element if it is open.
  void require_room(uint64_t bytes) const;
  /// The array's bytes with padding put in. The array is of scalar(), unless the layout is mixed. Throws Error if its
  /// shape or a number does not suit the type.
  std::vector<std::byte> to_memory(const Array& array) const;
  /// Fills an array of scalar(), in the shape that to_memory() was given.
  void from_memory(std::span<const std::byte> memory, Array& array) const;

 private:
  uint64_t count_numbers(uint32_t type);
  template <class Visit>
  void walk(uint32_t type, const Reflection::Member& owner, uint64_t offset, uint64_t open_length, Visit& visit) const;
  bool is_packed() const;
  uint64_t open_length(const Array& array) const;

  const Reflection* reflection_;
  Reflection::Member member_;
  const Scalar* scalar_ = nullptr;
  std::set<const Scalar*> leaves_;
  bool repeats_ = false;
  bool is_reordered_ = false;  // by row_major, or by explicit offsets
  uint64_t fixed_numbers_ = 0;
  uint64_t element_numbers_ = 0;  // these three are of the open array
  uint64_t element_size_ = 0;
  uint64_t stride_ = 0;
};

/// Null for a type that is no number, or one narrower than a byte.
const Scalar* scalar_of(const Reflection::Type& type);

}  // namespace spvdsl::tool

// Where the numbers of a kernel's type lie in memory, and the way between that and a packed Array.
#pragma once

#include "array.hpp"
#include "spvdsl/spirv/reflect.hpp"

namespace spvdsl::tool {

/// A type's numbers go in the order of its declaration, a matrix's column after column.
class Layout {
 public:
  /// The reflection must outlive it. A block goes as a member that has only a type and a size.
  Layout(const Reflection& reflection, Reflection::Member member);

  /// Null unless all of its numbers are of one type.
  const Scalar* scalar() const { return scalar_; }
  /// Whether it ends in an array of any length.
  bool is_open() const { return stride_ != 0; }

  /// Throws Error if `bytes` is too few to hold the type, with one element if it is open.
  void require_room(uint64_t bytes) const;
  /// With padding put in. The array is of scalar(). Throws Error if its shape does not suit the type.
  std::vector<std::byte> to_memory(const Array& array) const;
  /// Fills an array of the shape that to_memory() was given.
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
  bool is_mixed_ = false;
  bool has_row_major_ = false;
  uint64_t fixed_numbers_ = 0;
  uint64_t element_numbers_ = 0;  // these three are of the open array
  uint64_t element_size_ = 0;
  uint64_t stride_ = 0;
};

/// Null for a type that is no number, or one narrower than a byte.
const Scalar* scalar_of(const Reflection::Type& type);

}  // namespace spvdsl::tool

#include "layout.hpp"

#include <algorithm>
#include <cstring>

#include "spvdsl/error.hpp"

namespace spvdsl::tool {

using TypeKind = Reflection::TypeKind;

const Scalar* scalar_of(const Reflection::Type& type) {
  if (type.kind == TypeKind::boolean) return scalar_named("bool");
  const auto found = std::ranges::find_if(scalars(), [&](const Scalar& scalar) {
    if (type.kind == TypeKind::floating) return scalar.kind == Scalar::floating && scalar.format == type.format;
    const bool same_sign = type.kind == TypeKind::sint ? scalar.kind == Scalar::sint
                                                       : type.kind == TypeKind::uint && scalar.kind == Scalar::uint;
    return same_sign && 8 * scalar.size == type.width;
  });
  return found == scalars().end() ? nullptr : &*found;
}

Layout::Layout(const Reflection& reflection, Reflection::Member member)
    : reflection_(&reflection), member_(std::move(member)), has_row_major_(member_.row_major) {
  fixed_numbers_ = count_numbers(member_.type);
  if (is_mixed_) scalar_ = nullptr;
}

/// Leaves out an open array's, and notes on the way all else that the members hold.
uint64_t Layout::count_numbers(uint32_t index) {
  const Reflection::Type& type = reflection_->types[index];
  switch (type.kind) {
    case TypeKind::vector:
    case TypeKind::matrix:
    case TypeKind::array: return type.count * count_numbers(type.element);
    case TypeKind::runtime_array:
      element_numbers_ = count_numbers(type.element);
      element_size_ = reflection_->types[type.element].size;
      stride_ = type.stride;
      return 0;
    case TypeKind::structure: {
      uint64_t sum = 0;
      for (const Reflection::Member& member : type.members) {
        has_row_major_ |= member.row_major;
        sum += count_numbers(member.type);
      }
      return sum;
    }
    default: {
      const Scalar* const scalar = scalar_of(type);
      is_mixed_ |= scalar == nullptr || (scalar_ != nullptr && scalar != scalar_);
      scalar_ = scalar;
      return 1;
    }
  }
}

/// Visits the offset of each number.
template <class Visit>
void Layout::walk(uint32_t index, const Reflection::Member& owner, uint64_t offset, uint64_t open_length,
                  Visit& visit) const {
  const Reflection::Type& type = reflection_->types[index];
  const uint64_t size = scalar_->size;
  if (type.kind == TypeKind::structure) {
    for (const auto& member : type.members) walk(member.type, member, offset + member.offset, open_length, visit);
  } else if (type.kind == TypeKind::array || type.kind == TypeKind::runtime_array) {
    const uint64_t length = type.kind == TypeKind::array ? type.count : open_length;
    for (uint64_t i = 0; i < length; ++i) walk(type.element, owner, offset + i * type.stride, open_length, visit);
  } else if (type.kind == TypeKind::matrix) {
    const uint64_t stride = owner.matrix_stride;
    for (uint64_t column = 0; column < type.count; ++column) {
      for (uint64_t row = 0; row < reflection_->types[type.element].count; ++row)
        visit(offset + (owner.row_major ? row * stride + column * size : column * stride + row * size));
    }
  } else {
    for (uint64_t i = 0; i < (type.kind == TypeKind::vector ? type.count : 1); ++i) visit(offset + i * size);
  }
}

bool Layout::is_packed() const {
  return !has_row_major_ && fixed_numbers_ * scalar_->size == member_.size &&
         element_numbers_ * scalar_->size == stride_;
}

void Layout::require_room(uint64_t bytes) const {
  if (const uint64_t least = member_.size + element_size_; bytes < least) {
    throw Error("it is too small: it has " + std::to_string(bytes) + " bytes, and the kernel declares " +
                (is_open() ? "at least " : "") + std::to_string(least));
  }
}

uint64_t Layout::open_length(const Array& array) const {
  const uint64_t count = array.count(), least = fixed_numbers_ + element_numbers_;
  const std::string has = "it has " + std::to_string(count) + (count == 1 ? " number" : " numbers");
  if (count < least || (count > least && !is_open())) {
    throw Error(std::string(count < least ? "it is too small: " : "it is too large: ") + has +
                ", and the kernel declares " + (is_open() ? "at least " : "") + std::to_string(least));
  }
  if (element_numbers_ == 0) return 0;
  const std::string each = std::to_string(element_numbers_);
  if ((count - fixed_numbers_) % element_numbers_ != 0)
    throw Error(has + ", which leave an element of " + each + " unfinished");

  // Rows of four for a vec3 were padded by their maker, and would be read out of step.
  if (!is_packed() && fixed_numbers_ == 0 && element_numbers_ > 1 && array.shape.size() > 1) {
    uint64_t row = 1;
    for (auto length = array.shape.rbegin(); row < element_numbers_; ++length) row *= *length;
    if (row != element_numbers_) {
      throw Error("it is " + type_text(array) + ", and each of the kernel's elements is " + each +
                  " numbers: leave the padding out, or use --raw");
    }
  }
  return (count - fixed_numbers_) / element_numbers_;
}

std::vector<std::byte> Layout::to_memory(const Array& array) const {
  const uint64_t length = open_length(array);
  if (is_packed()) return array.bytes;
  std::vector<std::byte> memory(member_.size + length * stride_);
  auto visit = [&, next = size_t{0}](uint64_t offset) mutable {
    if (offset + scalar_->size > memory.size()) throw Error("the kernel's offsets and strides do not agree");
    std::memcpy(&memory[offset], array.at(next++), scalar_->size);
  };
  walk(member_.type, member_, 0, length, visit);
  return memory;
}

void Layout::from_memory(std::span<const std::byte> memory, Array& array) const {
  if (is_packed()) return array.bytes.assign(memory.begin(), memory.end());
  auto visit = [&, next = size_t{0}](uint64_t offset) mutable {
    std::memcpy(array.at(next++), &memory[offset], scalar_->size);
  };
  walk(member_.type, member_, 0, open_length(array), visit);
}

}  // namespace spvdsl::tool

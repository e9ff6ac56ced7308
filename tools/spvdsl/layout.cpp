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
    : reflection_(&reflection), member_(std::move(member)), is_reordered_(member_.row_major) {
  fixed_numbers_ = count_numbers(member_.type);
  if (leaves_.empty() || leaves_.contains(nullptr)) return;
  const auto has = [&](Scalar::Kind kind) { return std::ranges::count(leaves_, kind, &Scalar::kind) != 0; };
  scalar_ = leaves_.size() == 1 ? *leaves_.begin()
                                : scalar_named(has(Scalar::floating) ? "f64"
                                               : has(Scalar::sint)   ? "i64"
                                                                     : "u64");
}

Layout Layout::of_pointee(const Reflection& reflection, uint32_t block) {
  Layout layout(reflection, {.type = block, .size = reflection.types[block].size});
  layout.repeats_ = !layout.is_open() && layout.is_packed();
  return layout;
}

bool Layout::holds_only_integers_of(uint32_t size) const {
  return std::ranges::all_of(leaves_, [&](const Scalar* leaf) {
    return leaf != nullptr && leaf->kind != Scalar::floating && leaf->size == size;
  });
}

/// Counts the numbers in a type, except those of an open array. On the way it records what else the members hold.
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
      is_reordered_ |= !std::ranges::is_sorted(type.members, {}, &Reflection::Member::offset);
      for (const Reflection::Member& member : type.members) {
        is_reordered_ |= member.row_major;
        sum += count_numbers(member.type);
      }
      return sum;
    }
    default: leaves_.insert(scalar_of(type)); return 1;
  }
}

/// Visits the offset and the type of each number.
template <class Visit>
void Layout::walk(uint32_t index, const Reflection::Member& owner, uint64_t offset, uint64_t open_length,
                  Visit& visit) const {
  const Reflection::Type& type = reflection_->types[index];
  if (type.kind == TypeKind::structure) {
    for (const auto& member : type.members) walk(member.type, member, offset + member.offset, open_length, visit);
  } else if (type.kind == TypeKind::array || type.kind == TypeKind::runtime_array) {
    const uint64_t length = type.kind == TypeKind::array ? type.count : open_length;
    for (uint64_t i = 0; i < length; ++i) walk(type.element, owner, offset + i * type.stride, open_length, visit);
  } else if (type.kind == TypeKind::matrix) {
    const Reflection::Type& column_type = reflection_->types[type.element];
    const Scalar& scalar = *scalar_of(reflection_->types[column_type.element]);
    const uint64_t stride = owner.matrix_stride, size = scalar.size;
    for (uint64_t column = 0; column < type.count; ++column) {
      for (uint64_t row = 0; row < column_type.count; ++row)
        visit(offset + (owner.row_major ? row * stride + column * size : column * stride + row * size), scalar);
    }
  } else if (type.kind == TypeKind::vector) {
    const Scalar& scalar = *scalar_of(reflection_->types[type.element]);
    for (uint64_t i = 0; i < type.count; ++i) visit(offset + i * scalar.size, scalar);
  } else {
    visit(offset, *scalar_of(type));
  }
}

bool Layout::is_packed() const {
  return !is_mixed() && !is_reordered_ && fixed_numbers_ * scalar_->size == member_.size &&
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
  if (count < least || (count > least && !is_open() && !repeats_)) {
    throw Error(std::string(count < least ? "it is too small: " : "it is too large: ") + has +
                ", and the kernel declares " + (is_open() ? "at least " : "") + std::to_string(least));
  }
  if (element_numbers_ == 0) return 0;
  const std::string each = std::to_string(element_numbers_);
  if ((count - fixed_numbers_) % element_numbers_ != 0)
    throw Error(has + ", which leave an element of " + each + " unfinished");

  // If the array's rows are not the length of one element, such as four numbers for a vec3, the user has padded them.
  // They would be read out of step.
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
  auto visit = [&, next = size_t{0}](uint64_t offset, const Scalar& type) mutable {
    if (offset + type.size > memory.size()) throw Error("the kernel's offsets and strides do not agree");
    if (&type == array.type) {
      std::memcpy(&memory[offset], array.at(next++), type.size);
    } else {
      store_number(type, load_number(*array.type, array.at(next++)), &memory[offset]);
    }
  };
  walk(member_.type, member_, 0, length, visit);
  return memory;
}

void Layout::from_memory(std::span<const std::byte> memory, Array& array) const {
  if (is_packed()) return array.bytes.assign(memory.begin(), memory.end());
  auto visit = [&, next = size_t{0}](uint64_t offset, const Scalar& type) mutable {
    if (&type == array.type) {
      std::memcpy(array.at(next++), &memory[offset], type.size);
    } else {
      store_exactly(*array.type, load_number(type, &memory[offset]), array.at(next++));
    }
  };
  walk(member_.type, member_, 0, open_length(array), visit);
}

}  // namespace spvdsl::tool

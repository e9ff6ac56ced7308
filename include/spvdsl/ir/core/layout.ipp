#include "spvdsl/ir/core/layout.hpp"

#include <algorithm>
#include <utility>

namespace spvdsl::detail::ir {

inline uint64_t default_length(const Module& module, const Type& type) {
  if (!type.extent) return type.length;
  return static_cast<uint32_t>(module.known(module.default_of(type.extent)).value_or(0));
}

inline uint32_t vector_alignment(uint32_t scalar_bytes, uint64_t length, Packing packing) {
  if (packing == Packing::scalar || length == 1) return scalar_bytes;
  return scalar_bytes * (length == 2 ? 2 : 4);
}

inline uint32_t aggregate_alignment(uint32_t alignment, Packing packing) {
  return packing == Packing::std140 ? (std::max)(alignment, 16U) : alignment;
}

SPVDSL_INLINE uint32_t alignment_of(const Module& module, TypeId laid, Packing packing) {
  const Type type = module[laid];
  const uint32_t scalar_bytes = (std::max)(type.bits / 8U, 1U);
  if (type.kind == Kind::pointer) return 8;
  if (type.is_vector()) return vector_alignment(scalar_bytes, default_length(module, type), packing);
  if (type.kind == Kind::matrix) {
    const uint32_t length = lines_of(module, type, type.row_major).length;
    return aggregate_alignment(vector_alignment(scalar_bytes, length, packing), packing);
  }
  if (type.is_array()) return aggregate_alignment(alignment_of(module, type.element, packing), packing);
  if (type.kind != Kind::structure) return scalar_bytes;
  uint32_t largest = 1;
  for (const Member& member : module.declaration(laid).members) {
    largest = (std::max)(largest, alignment_of(module, member.type, packing));
  }
  return aggregate_alignment(largest, packing);
}

SPVDSL_INLINE const Member* last_member(const Module& module, TypeId laid) {
  const std::vector<Member>& members = module.declaration(laid).members;
  const auto last = std::max_element(members.begin(), members.end(),
                                     [](const Member& a, const Member& b) { return a.offset < b.offset; });
  return last == members.end() ? nullptr : &*last;
}

SPVDSL_INLINE uint64_t size_of(const Module& module, TypeId laid) {
  const Type type = module[laid];
  const uint64_t scalar_bytes = type.bits / 8U;
  if (type.kind == Kind::pointer) return 8;
  if (type.is_vector()) return scalar_bytes * default_length(module, type);
  if (type.kind == Kind::matrix) {
    const MatrixLines lines = lines_of(module, type, type.row_major);
    return (uint64_t{type.stride} * (lines.count - 1)) + (scalar_bytes * lines.length);
  }
  if (type.is_array()) {
    const uint64_t length = default_length(module, type);
    return length == 0 ? 0 : (type.stride * (length - 1)) + size_of(module, type.element);
  }
  if (type.kind != Kind::structure) return scalar_bytes;
  const Member* last = last_member(module, laid);
  return last == nullptr ? 0 : last->offset + size_of(module, last->type);
}

SPVDSL_INLINE uint64_t padded_size_of(const Module& module, TypeId laid, Packing packing) {
  const Type type = module[laid];
  const bool padded = packing != Packing::scalar && type.kind >= Kind::matrix && type.kind <= Kind::structure;
  return round_up(size_of(module, laid), padded ? alignment_of(module, laid, packing) : 1);
}

inline uint32_t fitting_offset(const Module& module, uint64_t bytes) {
  if (bytes >= no_offset) module.refuse("offsets and strides in a block must stay below 4 GiB");
  return static_cast<uint32_t>(bytes);
}

inline TypeId lay_out_struct(Module& module, TypeId plain, Packing packing, bool row_major) {
  Struct laid = module.declaration(plain);
  laid.plain = plain;
  uint64_t end = 0;
  for (Member& member : laid.members) {
    member.type = lay_out(module, member.type, packing, row_major);
    member.offset = fitting_offset(module, round_up(end, alignment_of(module, member.type, packing)));
    end = member.offset + padded_size_of(module, member.type, packing);
  }
  return module.structure(std::move(laid));
}

SPVDSL_INLINE TypeId lay_out(Module& module, TypeId plain, Packing packing, bool row_major) {
  Type type = module[plain];
  if ((type.contents & (holds_opaque | holds_cooperative | holds_sub_byte)) != 0 || (type.is_vector() && type.extent)) {
    module.refuse({plain, " cannot be in a block"});
  }
  // Each use of a struct is laid anew, so structs that double at each level would never end.
  constexpr uint32_t most_types = 1U << 18U;
  if (module.type_count() > most_types) module.refuse("a module can have at most 262144 types");
  if (type.of_bools()) return module.with_scalar(plain, module.stored_bool());
  if (type.kind == Kind::structure) return lay_out_struct(module, plain, packing, row_major);
  if (type.kind == Kind::matrix) {
    const uint32_t length = lines_of(module, type, row_major).length;
    const uint32_t alignment = aggregate_alignment(vector_alignment(type.bits / 8U, length, packing), packing);
    const uint64_t stride = round_up(uint64_t{length} * (type.bits / 8U), alignment);
    return module.matrix(type.element, type.length, static_cast<uint32_t>(stride), row_major);
  }
  if (!type.is_array()) return plain;
  type.element = lay_out(module, type.element, packing, row_major);
  const uint32_t alignment = aggregate_alignment(alignment_of(module, type.element, packing), packing);
  type.stride = fitting_offset(module, round_up(size_of(module, type.element), alignment));
  return module.intern(type);
}

/// A vector needs only its scalar's alignment, so long as it crosses no 16-byte boundary that it could avoid.
inline bool is_well_placed(const Module& module, TypeId laid, uint64_t offset, Packing packing) {
  if (!module[laid].is_vector() || packing == Packing::scalar) return offset % alignment_of(module, laid, packing) == 0;
  const uint64_t size = size_of(module, laid);
  if (offset % alignment_of(module, laid, Packing::scalar) != 0) return false;
  return size <= 16 ? offset / 16 == (offset + size - 1) / 16 : offset % 16 == 0;
}

inline bool obeys_at(const Module& module, TypeId laid, uint64_t offset, Packing packing);

inline bool members_obey(const Module& module, TypeId laid, uint64_t offset, Packing packing) {
  const std::vector<Member>& declared = module.declaration(laid).members;
  SmallList<Member> members;
  members.append(declared);
  std::sort(members.begin(), members.end(), [](const Member& a, const Member& b) { return a.offset < b.offset; });
  uint64_t end = 0;
  for (const Member& member : members) {
    if (member.offset < end || !is_well_placed(module, member.type, offset + member.offset, packing) ||
        !obeys_at(module, member.type, offset + member.offset, packing)) {
      return false;
    }
    end = member.offset + padded_size_of(module, member.type, packing);
  }
  return true;
}

inline bool obeys_at(const Module& module, TypeId laid, uint64_t offset, Packing packing) {
  const Type type = module[laid];
  if (type.kind == Kind::structure) return members_obey(module, laid, offset, packing);
  if (type.kind != Kind::matrix && !type.is_array()) return true;
  if (type.stride % alignment_of(module, laid, packing) != 0) return false;
  if (module[type.element].kind != Kind::structure && !module[type.element].is_array()) {
    return obeys_at(module, type.element, offset, packing);
  }
  // Elements differ only in where they start within 16 bytes, and that repeats.
  const uint64_t length = type.length == 0 ? 16 : type.length;
  for (uint64_t i = 0; i < length && (i == 0 || (i * type.stride) % 16 != 0); ++i) {
    if (!obeys_at(module, type.element, offset + (i * type.stride), packing)) return false;
  }
  return true;
}

SPVDSL_INLINE void require_room(const Module& module, TypeId laid, Place at) {
  const auto refuse = [&](const std::string& what) {
    module.refuse("as specialised, " + what +
                      ". A block keeps the layout that the default lengths give it: make the "
                      "default the largest length, or put the array last in the block",
                  at);
  };
  const Type type = module[laid];
  if (type.is_array() && type.stride != 0 && size_of(module, type.element) > type.stride) {
    refuse("each element of " + module.name_of(laid) + " takes " + std::to_string(size_of(module, type.element)) +
           " bytes, but their stride is " + std::to_string(type.stride));
  }
  if (type.kind != Kind::structure) return;
  std::vector<Member> members = module.declaration(laid).members;
  std::erase_if(members, [](const Member& member) { return member.offset == no_offset; });
  std::sort(members.begin(), members.end(), [](const Member& a, const Member& b) { return a.offset < b.offset; });
  for (size_t i = 0; i < members.size(); ++i) {
    const uint64_t end = members[i].offset + size_of(module, members[i].type);
    const auto name = [&](size_t which) {
      const std::string text(module[members[which].name]);
      return text.empty() ? "the member at offset " + std::to_string(members[which].offset) : "'" + text + "'";
    };
    if (i + 1 < members.size() && end > members[i + 1].offset) refuse(name(i) + " overlaps " + name(i + 1));
    if (end > no_offset) module.refuse(name(i) + " ends beyond the 4 GiB that a block can span", at);
  }
}

SPVDSL_INLINE bool obeys(const Module& module, TypeId laid, Packing packing) {
  return obeys_at(module, laid, 0, packing);
}

}  // namespace spvdsl::detail::ir

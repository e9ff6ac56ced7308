#include "spvdsl/runtime/internal/host_layout.hpp"

#include <algorithm>
#include <numeric>
#include <span>

namespace spvdsl::detail::runtime {

class LayoutComparison {
  using TypeKind = dsl::TypeKind;
  using Kind = Reflection::TypeKind;
  using Member = Reflection::Member;
  using Mismatch = std::optional<std::string>;

 public:
  LayoutComparison(const Reflection& module, const HostType& host) : module_(module), host_(host) {}

  Mismatch compare(const Member& member, uint32_t type, uint64_t at) const {
    const Reflection::Type& declared = module_.types[type];
    switch (declared.kind) {
      case Kind::structure: return compare_struct(declared, at);
      case Kind::array:
      case Kind::runtime_array: return compare_array(member, declared, at);
      case Kind::matrix: return compare_matrix(member, declared, at);
      case Kind::vector: return compare_vector(member, declared.element, declared.count, at);
      default: return compare_number(member, type, at, false);
    }
  }

  /// Whether the host passes a block of mixed number types as raw words. No single type matches such a block, so
  /// programs hold it as unsigned integers, or as its first type.
  bool is_raw_words_for(uint32_t type) const {
    const Element& ours = host_.element;
    if (ours.kind == Element::Kind::uint && ours.width == 8) return true;
    const Reflection::Type* first = nullptr;
    if (host_.parts == nullptr || host_.parts->kind != TypeKind::scalar || !mixes_numbers(type, first)) return false;
    return ours.kind == Element::Kind::uint || agrees(*first, 0, false);
  }

 private:
  /// A host value that holds some byte, and how far into it that byte is.
  struct Part {
    const dsl::TypeInfo* type = nullptr;
    uint64_t offset = 0;
  };

  static std::span<const dsl::MemberInfo> members_of(const dsl::TypeInfo& type) {
    return {type.members, type.kind == TypeKind::structure ? type.count : 0};
  }

  /// The element or member of `outer` that holds the byte. It has no type if the byte is padding, or if `outer` is a
  /// number.
  static Part inside(Part outer) {
    if (const dsl::TypeInfo* element = outer.type->element) {
      return outer.offset / element->size < outer.type->count ? Part{element, outer.offset % element->size} : Part{};
    }
    for (const dsl::MemberInfo& each : members_of(*outer.type)) {
      if (outer.offset - each.offset < each.type->size) return {each.type, outer.offset - each.offset};
    }
    return {};
  }

  Part outermost(uint64_t at) const { return {host_.parts, at % host_.element.size}; }

  Part find(uint64_t at, TypeKind kind) const {
    Part part = outermost(at);
    while (part.type != nullptr && part.type->kind != kind) part = inside(part);
    return part;
  }

  static std::string subject(const Member& member) {
    return member.name.empty() ? "a member" : '\'' + member.name + '\'';
  }

  bool mixes_numbers(uint32_t type, const Reflection::Type*& first) const {
    const Reflection::Type& each = module_.types[type];
    if (each.element != 0) return mixes_numbers(each.element, first);
    if (each.kind == Kind::structure) {
      return std::ranges::any_of(each.members, [&](const Member& member) { return mixes_numbers(member.type, first); });
    }
    if (first == nullptr) first = &each;
    return each.kind != first->kind || each.width != first->width || each.format != first->format;
  }

  static bool has_shape(const dsl::TypeInfo& host, const Reflection::Type& declared) {
    switch (host.kind) {
      case TypeKind::structure: return declared.kind == Kind::structure && host.count == declared.members.size();
      case TypeKind::array: return declared.kind == Kind::array && host.count == declared.count;
      case TypeKind::matrix: return declared.kind == Kind::matrix && host.count == declared.count;
      case TypeKind::vector: return declared.kind == Kind::vector && host.count == declared.count;
      default: return declared.element == 0 && declared.members.empty();
    }
  }

  /// The host's member for one of the kernel's, if the two structs are meant to be the same: by their members' names,
  /// or else by their shapes.
  const dsl::MemberInfo* twin(const dsl::TypeInfo& host, const Reflection::Type& declared, size_t index) const {
    const std::span<const dsl::MemberInfo> members = members_of(host);
    const auto named = [&](const Member& wanted) {
      return std::ranges::find_if(members, [&](const dsl::MemberInfo& each) { return wanted.name == each.name; });
    };
    const auto is_named = [&](const Member& each) { return named(each) != members.end(); };
    const auto is_alike = [&](const dsl::MemberInfo& ours, const Member& theirs) {
      return has_shape(*ours.type, module_.types[theirs.type]);
    };
    // A block of one member is only a wrapper, whose name may be anything.
    if (declared.members.size() < 2) return nullptr;
    if (std::ranges::all_of(declared.members, is_named)) return &*named(declared.members[index]);
    if (!std::ranges::equal(members, declared.members, is_alike)) return nullptr;
    return is_named(declared.members[index]) ? &*named(declared.members[index]) : &members[index];
  }

  Mismatch compare_struct(const Reflection::Type& declared, uint64_t at) const {
    for (size_t i = 0; i < declared.members.size(); ++i) {
      const Member& member = declared.members[i];
      for (Part part = outermost(at); part.type != nullptr; part = inside(part)) {
        const dsl::MemberInfo* ours = part.offset == 0 ? twin(*part.type, declared, i) : nullptr;
        if (ours == nullptr) continue;
        if (ours->offset == member.offset) break;
        return subject(member) + " is at byte " + std::to_string(member.offset) + " in the kernel, and " +
               part.type->name + "::" + ours->name + " at byte " + std::to_string(ours->offset);
      }
      if (Mismatch why = compare(member, member.type, at + member.offset)) return why;
    }
    return {};
  }

  /// Whether each host value of this type must be one element, and not a part of one or several.
  bool is_one_element(const dsl::TypeInfo* host, const Reflection::Type& element) const {
    if (element.kind != Kind::structure) return false;
    const auto holds_struct = [&](const Member& each) {
      const Reflection::Type* inner = &module_.types[each.type];
      while (inner->element != 0) inner = &module_.types[inner->element];
      return inner->kind == Kind::structure;
    };
    const bool theirs_nests = std::ranges::any_of(element.members, holds_struct);
    if (host == nullptr) return true;
    if (host->kind != TypeKind::structure) return false;
    const bool ours_nests = dsl::any_part(
        *host, [&](const dsl::TypeInfo& part) { return &part != host && part.kind == TypeKind::structure; });
    return twin(*host, element, 0) != nullptr || (!ours_nests && !theirs_nests);
  }

  Mismatch compare_array(const Member& member, const Reflection::Type& declared, uint64_t at) const {
    const Reflection::Type& element = module_.types[declared.element];
    const auto apart = [&](uint64_t ours) {
      return "the stride of " + subject(member) + " is " + std::to_string(declared.stride) +
             " bytes in the kernel, and " + std::to_string(ours) + " on the host";
    };
    const uint64_t size = host_.element.size;
    const bool outgrows_one = declared.kind == Kind::runtime_array || at % size + declared.size > size;
    if (outgrows_one && declared.stride != size && is_one_element(host_.parts, element)) return apart(size);
    for (Part part = outermost(at); part.type != nullptr; part = inside(part)) {
      const bool is_same = part.offset == 0 && has_shape(*part.type, declared) && declared.count > 1;
      if (!is_same) continue;
      if (part.type->element->size != declared.stride) return apart(part.type->element->size);
      break;
    }
    // After this many elements, the two layouts line up as they did at the start. Eight are enough to show that the
    // strides differ.
    uint64_t count = std::min<uint64_t>(size / std::gcd(size, uint64_t{declared.stride}), 8);
    if (declared.kind == Kind::array) count = std::min<uint64_t>(count, declared.count);
    for (uint64_t i = 0; i < count; ++i) {
      if (Mismatch why = compare(member, declared.element, at + i * declared.stride)) return why;
    }
    return {};
  }

  Mismatch compare_matrix(const Member& member, const Reflection::Type& declared, uint64_t at) const {
    const Reflection::Type& column = module_.types[declared.element];
    if (const dsl::TypeInfo* ours = find(at, TypeKind::matrix).type) {
      if (member.row_major) return subject(member) + " is row-major, and the host's matrices are column-major";
      if (ours->element->size != member.matrix_stride) {
        return "the columns of " + subject(member) + " are " + std::to_string(member.matrix_stride) +
               " bytes apart in the kernel, and " + std::to_string(ours->element->size) + " on the host";
      }
    }
    const uint32_t lines = member.row_major ? column.count : declared.count;
    const uint32_t length = member.row_major ? declared.count : column.count;
    for (uint64_t i = 0; i < lines; ++i) {
      if (Mismatch why = compare_vector(member, column.element, length, at + i * member.matrix_stride)) return why;
    }
    return {};
  }

  Mismatch compare_vector(const Member& member, uint32_t component, uint32_t count, uint64_t at) const {
    const uint64_t step = module_.types[component].size;
    // If the host's type has only one kind of number, checking the first component is enough.
    if (host_.element.width == 8 * host_.element.size) return compare_number(member, component, at, true);
    if (const Part ours = find(at, TypeKind::vector);
        ours.offset != 0 && ours.type != nullptr && ours.offset + count * step > ours.type->size) {
      return "at byte " + std::to_string(at) + ", " + subject(member) +
             " starts inside one of the host's vectors and ends outside it";
    }
    for (uint64_t i = 0; i < count; ++i) {
      if (Mismatch why = compare_number(member, component, at + i * step, true)) return why;
    }
    return {};
  }

  /// A number or an address; none in padding.
  Part number_at(uint64_t at) const {
    const Part scalar = find(at, TypeKind::scalar);
    return scalar.type != nullptr ? scalar : find(at, TypeKind::pointer);
  }

  static bool is_whole(const dsl::TypeInfo& number) { return number.scalar < ir::Scalar::f16; }

  /// Kernels often declare a uint and unpack smaller numbers from it, so the host may hold those numbers there.
  bool is_packed(uint64_t at, uint64_t size) const {
    for (uint64_t byte = at; byte < at + size; ++byte) {
      const dsl::TypeInfo* ours = number_at(byte).type;
      if (ours == nullptr || ours->size >= size || ours->scalar == ir::Scalar::boolean) return false;
      if (!is_whole(*ours) && ours->size > 2) return false;
    }
    return true;
  }

  bool agrees(const Reflection::Type& declared, uint64_t at, bool is_component) const {
    const Part ours = number_at(at);
    if (ours.type == nullptr) return false;
    if (declared.kind == Kind::floating) {
      return ours.offset == 0 && ours.type->scalar == ir::scalar_of(declared.format);
    }
    if (is_whole(*ours.type) && ours.offset == 0 && ours.type->size == declared.size) return true;
    // A uvec2 often stands for an address.
    if (is_whole(*ours.type) && is_component && declared.size == 4 && ours.type->size == 8) {
      return host_.parts->kind != TypeKind::scalar;
    }
    // A kernel may read a small float's bits as an unsigned integer.
    if (declared.kind == Kind::uint && ours.offset == 0 && ours.type->size == declared.size) return declared.size < 4;
    return (declared.kind == Kind::uint || declared.kind == Kind::pointer) && is_packed(at, declared.size);
  }

  Mismatch compare_number(const Member& member, uint32_t type, uint64_t at, bool is_component) const {
    if (host_.parts == nullptr || agrees(module_.types[type], at, is_component)) return {};
    const dsl::TypeInfo* ours = number_at(at).type;
    const std::string found = ours == nullptr ? "padding"
                                              : (is_whole(*ours) ? "an integer of " : "a float of ") +
                                                    std::to_string(8 * ours->size) + " bits";
    return "at byte " + std::to_string(at) + ", " + subject(member) + " has a " + module_.type_name(type) + " of " +
           std::to_string(8 * module_.types[type].size) + " bits in the kernel, and the host has " + found;
  }

  const Reflection& module_;
  const HostType& host_;
};

std::optional<std::string> layout_mismatch(const Reflection& module, const Reflection::Member& declared,
                                           const HostType& host) {
  const LayoutComparison comparison(module, host);
  if (host.element.kind == Element::Kind::bytes || comparison.is_raw_words_for(declared.type)) return {};
  return comparison.compare(declared, declared.type, 0);
}

}  // namespace spvdsl::detail::runtime

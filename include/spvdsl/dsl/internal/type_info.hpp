// A constant description of each C++ type, so that the code behind the templates need not be a template.
#pragma once

#include "spvdsl/dsl/internal/adapter_checks.hpp"
#include "spvdsl/dsl/internal/traits.hpp"
#include "spvdsl/ir/ops/builtin_row.hpp"

/// Finds the description of a T. It is global so that the description may be too, as for another library's struct.
template <class T>
struct SpvdslStructTag {};

namespace spvdsl::detail {
namespace dsl {

struct TypeInfo;

struct MemberInfo {
  const char* name;
  uint32_t offset;
  const TypeInfo* type;
};

struct TypeInfo {
  TypeKind kind;
  ir::Scalar scalar = ir::Scalar::none;
  /// Bytes on the host, with any padding.
  uint32_t size = 0;
  /// Components, columns, elements or members; may be `dynamic`.
  uint32_t count = 0;
  /// The component, column or element.
  const TypeInfo* element = nullptr;
  const MemberInfo* members = nullptr;
  const char* name = nullptr;
  /// Of a cooperative matrix; `use` and `scope` are SPIR-V's numbers.
  uint32_t rows = 0, use = 0, scope = 0;
  /// Its integers stand for fractions.
  bool is_normalized = false;
};

template <class... Each>
struct TypeList {};

/// SPVDSL_STRUCT declares the overload that this finds.
template <class T>
concept Described = requires { spvdsl_fields(SpvdslStructTag<T>{}); };
template <class T>
using FieldsOf = std::remove_pointer_t<decltype(spvdsl_fields(SpvdslStructTag<T>{}))>;

template <class T>
constexpr ir::Scalar scalar_code() {
  using enum ir::Scalar;
  if constexpr (std::is_same_v<T, bool>) {
    return boolean;
  } else if constexpr (std::is_integral_v<T>) {
    constexpr bool is_signed = std::is_signed_v<T>;
    if (sizeof(T) == 1) return is_signed ? i8 : u8;
    if (sizeof(T) == 2) return is_signed ? i16 : u16;
    if (sizeof(T) == 4) return is_signed ? i32 : u32;
    return is_signed ? i64 : u64;
  } else if constexpr (is_one_of<T, float, double>) {
    return sizeof(T) == 4 ? f32 : f64;
  } else if constexpr (is_normalized<T>) {
    return scalar_code<decltype(T::bits)>();
  } else if constexpr (is_scalar<T>) {
    return ir::scalar_of(T::format);
  } else {
    return none;
  }
}

template <class T>
struct Describe {
  static_assert(is_scalar<T>,
                "spvdsl: this type cannot be traced; describe a struct with SPVDSL_STRUCT, or a vector with an Adapter "
                "such as those of <spvdsl/glm.hpp>");
  static constexpr TypeInfo info{
      .kind = TypeKind::scalar, .scalar = scalar_code<T>(), .size = sizeof(T), .is_normalized = is_normalized<T>};
};

template <class T>
inline constexpr const TypeInfo& type_info = Describe<T>::info;

template <Described T>
struct Describe<T> {
  static constexpr auto members = FieldsOf<T>::spvdsl_members();
  static constexpr TypeInfo info{TypeKind::structure, ir::Scalar::none,          sizeof(T), members.size(), nullptr,
                                 members.data(),      FieldsOf<T>::spvdsl_name()};
};
template <class T, uint32_t N>
struct Describe<vec<T, N>> {
  static_assert(is_scalar<T>, "spvdsl: a vector holds scalars");
  static constexpr TypeInfo info{TypeKind::vector, scalar_code<T>(), sizeof(vec<T, N>), N, &type_info<T>};
};
template <class T, uint32_t C, uint32_t R>
struct Describe<mat<T, C, R>> {
  static constexpr TypeInfo info{TypeKind::matrix, scalar_code<T>(), sizeof(mat<T, C, R>), C, &type_info<vec<T, R>>};
};
template <class T, size_t N>
struct Describe<std::array<T, N>> {
  static constexpr TypeInfo info{TypeKind::array, ir::Scalar::none, sizeof(T) * N, N, &type_info<T>};
};
template <class T>
struct Describe<device_ptr<T>> {
  static constexpr TypeInfo info{TypeKind::pointer, ir::Scalar::u64, sizeof(uint64_t)};
};

constexpr TypeInfo resized(TypeInfo type, uint32_t size, const TypeInfo* element) {
  type.size = size;
  type.element = element;
  return type;
}

/// It is the native type but for its size, and that of its columns.
template <Adapted T>
struct Describe<T> {
  static_assert(is_soundly_adapted<T>);
  static constexpr const TypeInfo& own = type_info<Native<T>>;
  static constexpr bool is_matrix = kind_of<T> == TypeKind::matrix;
  static constexpr TypeInfo column =
      is_matrix ? resized(*own.element, sizeof(T) / own.count, own.element->element) : own;
  static constexpr TypeInfo info = resized(own, sizeof(T), is_matrix ? &column : own.element);
};

constexpr bool holds_normalized(const TypeInfo& type) {
  return type.is_normalized || (type.kind == TypeKind::vector && type.element->is_normalized);
}

/// Whether `test` holds for the type or for any part of it.
template <class Test>
constexpr bool any_part(const TypeInfo& type, Test test) {
  if (test(type)) return true;
  if (type.kind == TypeKind::array) return any_part(*type.element, test);
  for (uint32_t i = 0; type.kind == TypeKind::structure && i < type.count; ++i) {
    if (any_part(*type.members[i].type, test)) return true;
  }
  return false;
}

template <class T>
constexpr bool is_shareable() {
  static_assert(!any_part(type_info<T>,
                          [](const TypeInfo& part) {
                            return ir::is_floating(part.scalar) && bits_of(ir::format_of(part.scalar)) < 8;
                          }),
                "spvdsl: types under 8 bits live in memory packed; store integers and unpack() them");
  static_assert(
      !any_part(type_info<T>,
                [](const TypeInfo& part) { return part.kind >= TypeKind::coop_vector || part.count == dynamic; }),
      "spvdsl: cooperative types and dynamic extents have no form in memory; use load() and store()");
  return true;
}

}  // namespace dsl

/// False for a type that kernels cannot use at all.
template <class T>
inline constexpr bool holds_bool = [] {
  if constexpr (dsl::kind_of<T> == dsl::TypeKind::structure && !dsl::Described<T>) {
    return false;
  } else {
    return dsl::any_part(dsl::type_info<T>,
                         [](const dsl::TypeInfo& part) { return part.scalar == ir::Scalar::boolean; });
  }
}();

namespace dsl {

template <class T>
constexpr bool is_storable() {
  static_assert(!holds_bool<T>, "spvdsl: bool has no form in a buffer; use uint32_t");
  return is_shareable<T>();
}

}  // namespace dsl
}  // namespace spvdsl::detail

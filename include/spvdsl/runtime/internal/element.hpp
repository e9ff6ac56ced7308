// What the runtime keeps of a host type once templates have checked it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "spvdsl/dsl/host_types.hpp"
#include "spvdsl/dsl/internal/type_info.hpp"
#include "spvdsl/numeric/small_float.hpp"

namespace spvdsl::detail::runtime {

struct Element {
  /// Of the components. `bytes` is std::byte, which stands for anything; `other` is a struct, array or address.
  enum class Kind : uint8_t { other, bytes, boolean, sint, uint, floating };

  size_t size = 0;
  Kind kind = Kind::other;
  uint32_t width = 0;
  FloatFormat format = FloatFormat::float32;
};

/// All that a launch by name knows of a host type.
struct HostType {
  Element element{};
  /// Null for a struct without SPVDSL_STRUCT, and for whatever else kernels cannot use.
  const dsl::TypeInfo* parts = nullptr;
};

template <class T>
inline constexpr bool has_known_parts = dsl::kind_of<T> != dsl::TypeKind::structure || dsl::Described<T>;
template <>
inline constexpr bool has_known_parts<std::byte> = false;
template <class T, size_t N>
inline constexpr bool has_known_parts<std::array<T, N>> = N != 0 && has_known_parts<T>;
template <class T, uint32_t N>
inline constexpr bool has_known_parts<vec<T, N>> = dsl::is_scalar<T>;

template <class T>
struct ComponentOf : std::type_identity<T> {};
template <class T, uint32_t N>
struct ComponentOf<vec<T, N>> : std::type_identity<T> {};
template <class T, uint32_t Columns, uint32_t Rows>
struct ComponentOf<mat<T, Columns, Rows>> : std::type_identity<T> {};

template <class T>
constexpr Element element_of() {
  using Scalar = typename ComponentOf<std::conditional_t<std::is_same_v<T, std::byte>, T, dsl::Native<T>>>::type;
  using Kind = Element::Kind;
  constexpr uint32_t width = 8 * sizeof(Scalar);
  if constexpr (is_small_float<Scalar>) {
    return {sizeof(T), Kind::floating, Scalar::width, Scalar::format};
  } else if constexpr (std::is_floating_point_v<Scalar>) {
    return {sizeof(T), Kind::floating, width, width == 32 ? FloatFormat::float32 : FloatFormat::float64};
  } else if constexpr (std::is_same_v<Scalar, bool>) {
    return {sizeof(T), Kind::boolean, width};
  } else if constexpr (std::is_integral_v<Scalar>) {
    return {sizeof(T), std::is_signed_v<Scalar> ? Kind::sint : Kind::uint, width};
  } else {
    return {sizeof(T), std::is_same_v<T, std::byte> ? Kind::bytes : Kind::other};
  }
}

template <class T>
constexpr HostType host_type_of() {
  if constexpr (has_known_parts<T>) {
    return {element_of<T>(), &dsl::type_info<T>};
  } else {
    return {element_of<T>()};
  }
}

}  // namespace spvdsl::detail::runtime

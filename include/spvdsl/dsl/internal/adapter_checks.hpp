// Refuses an Adapter that would misread its type, as far as the type's size and public members show.
#pragma once

#include <cstddef>

#include "spvdsl/dsl/internal/traits.hpp"

namespace spvdsl::detail::dsl {

template <class Own>
inline constexpr bool may_be_padded = false;
template <class T>
inline constexpr bool may_be_padded<vec<T, 3>> = true;
template <class T, uint32_t Columns>
inline constexpr bool may_be_padded<mat<T, Columns, 3>> = true;

/// True unless `Number` is a number, and not the one that the adapter names.
template <class Number, class T, class Plain = std::remove_cvref_t<Number>>
inline constexpr bool may_be_scalar_of = !std::is_arithmetic_v<Plain> || std::is_same_v<Plain, ScalarOf<T>>;

template <class T>
constexpr bool has_adapted_numbers() {
  if constexpr (requires(const T& m) { m[0][0]; }) {
    return may_be_scalar_of<decltype(std::declval<const T&>()[0][0]), T>;
  } else if constexpr (requires(const T& v) { v[0]; }) {
    return may_be_scalar_of<decltype(std::declval<const T&>()[0]), T>;
  } else if constexpr (requires { typename std::type_identity<decltype(T::x)>; }) {
    return may_be_scalar_of<decltype(T::x), T>;
  } else {
    return true;
  }
}

template <class T>
constexpr bool has_adapted_order() {
  bool is_in_order = true;
#define SPVDSL_COMPONENT_AT(name, index)                                        \
  if constexpr (requires { requires std::is_arithmetic_v<decltype(T::name)>; }) \
    is_in_order = is_in_order && offsetof(T, name) == index * sizeof(ScalarOf<T>);
  if constexpr (kind_of<T> == TypeKind::vector && std::is_standard_layout_v<T>) {
    SPVDSL_COMPONENT_AT(x, 0)
    SPVDSL_COMPONENT_AT(y, 1)
    SPVDSL_COMPONENT_AT(z, 2)
    SPVDSL_COMPONENT_AT(w, 3)
  }
#undef SPVDSL_COMPONENT_AT
  return is_in_order;
}

/// Gives true, or does not compile.
template <class T>
constexpr bool fits_its_adapter() {
  using Own = Native<T>;
  constexpr bool has_size = sizeof(T) == sizeof(Own) || (may_be_padded<Own> && sizeof(T) == sizeof(Own) / 3 * 4);
  static_assert(kind_of<Own> <= TypeKind::matrix && !Adapted<Own>, "spvdsl: LaidOutAs takes a vec, a mat or a scalar");
  static_assert(has_size, "spvdsl: an adapted type must have the size of the type that it is laid out as");
  static_assert(!has_size || has_adapted_numbers<T>(), "spvdsl: this adapted type holds another type of number");
  static_assert(!has_size || !has_adapted_numbers<T>() || has_adapted_order<T>(),
                "spvdsl: an adapted vector must hold x, y, z and w in that order");
  return true;
}

template <class T>
inline constexpr bool is_soundly_adapted = true;
template <Adapted T>
inline constexpr bool is_soundly_adapted<T> = fits_its_adapter<T>();

}  // namespace spvdsl::detail::dsl

// What the C++ type system knows about the types that a Var can hold.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "spvdsl/dsl/adapter.hpp"
#include "spvdsl/numeric/normalized.hpp"
#include "spvdsl/numeric/small_float.hpp"

namespace spvdsl {

template <class T>
class Var;

namespace detail::dsl {

enum class TypeKind : uint8_t { scalar, vector, matrix, array, structure, pointer, coop_vector, coop_matrix, opaque };

template <class T, class... Candidates>
inline constexpr bool is_one_of = (std::is_same_v<T, Candidates> || ...);

template <class T>
concept Adapted = requires { typename Adapter<T>::type; };

template <class T>
struct NativeOf : std::type_identity<T> {};
template <Adapted T>
struct NativeOf<T> : Adapter<T> {};
/// The type that a kernel sees a T as.
template <class T>
using Native = typename NativeOf<T>::type;

/// Whether a kernel sees the two as one type.
template <class U, class T>
concept StandsFor = std::is_same_v<Native<U>, Native<T>>;
/// Whether an array of one is an array of the other.
template <class U, class T>
concept SameLayout = std::is_same_v<U, T> || (StandsFor<U, T> && sizeof(U) == sizeof(T));

template <class T>
inline constexpr bool is_integer = std::is_integral_v<T> && !std::is_same_v<T, bool>;
template <class T>
inline constexpr bool is_float = is_one_of<T, half, float, double>;
template <class T>
inline constexpr bool is_microscaling = false;
template <FloatFormat Format>
inline constexpr bool is_microscaling<SmallFloat<Format>> = row_of(Format).kind == FloatKind::microscaling;
template <class T>
inline constexpr bool is_fp8 = false;
template <FloatFormat Format>
inline constexpr bool is_fp8<SmallFloat<Format>> = row_of(Format).kind == FloatKind::fp8;

template <class T>
inline constexpr bool is_normalized = false;
template <class Bits>
inline constexpr bool is_normalized<normalized_integer<Bits>> = true;

template <class T>
inline constexpr bool lacks_arithmetic = is_normalized<T>;
template <FloatFormat Format>
inline constexpr bool lacks_arithmetic<SmallFloat<Format>> = row_of(Format).kind != FloatKind::ieee;
template <class T>
inline constexpr bool is_scalar = std::is_integral_v<T> || is_float<T> || lacks_arithmetic<T>;

template <class T>
inline constexpr uint32_t bit_width_of = 8 * sizeof(T);
template <FloatFormat Format>
inline constexpr uint32_t bit_width_of<SmallFloat<Format>> = bits_of(Format);

/// `With<U>` is the same shape made of U. A type that is not made of one scalar type is its own `Scalar`.
template <class T, TypeKind F>
struct WholeTraits {
  static constexpr TypeKind kind = F;
  static constexpr uint32_t length = 1;
  static constexpr bool is_dynamic = false;
  using Scalar = T;
  template <class U>
  using With = U;
};

template <class T>
struct Traits : WholeTraits<T, is_scalar<T> ? TypeKind::scalar : TypeKind::structure> {};

template <Adapted T>
struct Traits<T> : Traits<Native<T>> {};

template <class T, size_t N>
struct Traits<std::array<T, N>> : WholeTraits<std::array<T, N>, TypeKind::array> {};

template <class T>
struct Traits<device_ptr<T>> : WholeTraits<device_ptr<T>, TypeKind::pointer> {};

template <class T, uint32_t N>
struct Traits<vec<T, N>> {
  static constexpr TypeKind kind = TypeKind::vector;
  static constexpr uint32_t length = N;
  static constexpr bool is_dynamic = N == dynamic;
  using Scalar = T;
  template <class U>
  using With = vec<U, N>;
};

template <class T, uint32_t Columns, uint32_t Rows>
struct Traits<mat<T, Columns, Rows>> {
  static constexpr TypeKind kind = TypeKind::matrix;
  static constexpr uint32_t length = Columns * Rows;
  static constexpr bool is_dynamic = false;
  using Scalar = T;
  template <class U>
  using With = mat<U, Columns, Rows>;
};

template <class T>
inline constexpr TypeKind kind_of = Traits<T>::kind;
template <class T>
using ScalarOf = typename Traits<T>::Scalar;
template <class T, class U>
using WithScalar = typename Traits<T>::template With<U>;

constexpr bool extents_agree(uint32_t a, uint32_t b) { return a == b || a == dynamic || b == dynamic; }

template <class T>
T* held_type(const Var<T>*);

/// A Var, or a class derived from one.
template <class U>
concept Traced = requires(const U* value) { dsl::held_type(value); };

template <class U>
concept HostNumber = std::is_arithmetic_v<U> || is_scalar<U> || (std::is_enum_v<U> && std::is_convertible_v<U, int>);

template <class U>
struct Held {
  using Type = U;
};
template <Traced U>
struct Held<U> {
  using Type = std::remove_pointer_t<decltype(dsl::held_type(static_cast<const U*>(nullptr)))>;
};
/// The native T, of a Var<T> or of a host T.
template <class U>
using HeldBy = Native<typename Held<std::remove_cvref_t<U>>::Type>;

template <class Source, class T>
class Promoted;

template <class U>
inline constexpr bool is_promoted = false;
template <class Source, class T>
inline constexpr bool is_promoted<Promoted<Source, T>> = true;

/// Ranks the operands of one operation. The one with the highest rank gives the type, and the others are broadcast to
/// it.
template <class U>
inline constexpr int breadth = (HostNumber<U> || kind_of<HeldBy<U>> == TypeKind::scalar ? 0 : 2) + (Traced<U> ? 1 : 0);

template <class A, class... Rest>
struct Broadest {
  using Type = A;
};
template <class A, class B, class... Rest>
struct Broadest<A, B, Rest...> : Broadest<std::conditional_t<(breadth<B> > breadth<A>), B, A>, Rest...> {};

template <class... Operands>
using CommonType = HeldBy<typename Broadest<Operands...>::Type>;

template <class... Operands>
concept AnyTraced = (Traced<Operands> || ...);

template <class T>
inline constexpr bool is_scalar_or_vector = kind_of<T> == TypeKind::scalar || kind_of<T> == TypeKind::vector;
template <class T>
inline constexpr bool has_floats = is_float<ScalarOf<T>>;
template <class T>
inline constexpr bool has_integers = is_integer<ScalarOf<T>>;
template <class T>
inline constexpr bool has_numbers = has_floats<T> || has_integers<T>;
template <class T>
inline constexpr bool has_bools = std::is_same_v<ScalarOf<T>, bool>;

/// Stands for the parameters of a generic lambda, so that it is refused with one message.
struct AutoParameter {};

/// The parameters and the result of a lambda that is not generic.
template <class F>
struct CallSignature : CallSignature<decltype(&F::operator())> {};
template <class R, class... P>
struct CallSignature<R (*)(P...)> {
  using Type = R(P...);
  using Decayed = R(std::remove_cvref_t<P>...);
};
template <class R, class... P>
struct CallSignature<R (*)(P...) noexcept> : CallSignature<R (*)(P...)> {};
template <class C, class R, bool NoExcept, class... P>
struct CallSignature<R (C::*)(P...) noexcept(NoExcept)> : CallSignature<R (*)(P...)> {};
template <class C, class R, bool NoExcept, class... P>
struct CallSignature<R (C::*)(P...) const noexcept(NoExcept)> : CallSignature<R (*)(P...)> {};

}  // namespace detail::dsl
}  // namespace spvdsl

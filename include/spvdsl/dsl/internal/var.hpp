// What the constructors and assignments of Var<T> accept, and how they check it.
#pragma once

#include <iterator>

#include "spvdsl/dsl/internal/parts.hpp"
#include "spvdsl/dsl/shape.hpp"

namespace spvdsl::detail::dsl {

/// Whether Var<To>(Var<From>) exists. Cooperative types add their own rules.
template <class To, class From>
inline constexpr bool has_conversion =
    kind_of<From> == TypeKind::scalar ? is_scalar<ScalarOf<To>>
                                      : is_scalar<ScalarOf<From>> && same_type<To, WithScalar<From, ScalarOf<To>>>;
template <class T>
inline constexpr bool has_conversion<device_ptr<T>, uint64_t> = true;
template <class T, class U>
inline constexpr bool has_conversion<device_ptr<T>, device_ptr<U>> = std::is_const_v<T> || !std::is_const_v<U>;

template <class To, class From>
constexpr void require_conversion() {
  using Target = ScalarOf<To>;
  using Source = ScalarOf<From>;
  static_assert(has_conversion<To, From>, "spvdsl: a conversion cannot change the shape; use a swizzle or components");
  if constexpr (!std::is_same_v<Target, Source>) {
    static_assert(!is_microscaling<Source> || !std::is_integral_v<Target>,
                  "spvdsl: microscaling types convert only to floating-point types");
    static_assert(!(lacks_arithmetic<Source> && has_bools<To>) && !(lacks_arithmetic<Target> && has_bools<From>),
                  "spvdsl: small floats, unorm and snorm do not convert to or from bool");
    static_assert(has_bools<To> || has_bools<From> ||
                      ((!is_normalized<Source> || is_float<Target>) && (!is_normalized<Target> || is_float<Source>)),
                  "spvdsl: unorm and snorm convert only to and from half, float and double; bitcast gives their bits");
  }
}

template <class To, class From>
Handle conversion(const Arg& value) {
  if constexpr (is_normalized<ScalarOf<From>> && !is_normalized<ScalarOf<To>>) {
    return convert(type_info<To>, Arg::traced(decode_normalized(value), value.at));
  } else if constexpr (is_normalized<ScalarOf<To>> && !is_normalized<ScalarOf<From>>) {
    return convert(type_info<To>, Arg::traced(encode_normalized(type_info<ScalarOf<To>>, value), value.at));
  } else {
    return convert(type_info<To>, value);
  }
}

template <class T>
struct ElementOf {
  using Type = ScalarOf<T>;
};
template <class T, size_t N>
struct ElementOf<std::array<T, N>> {
  using Type = T;
  static constexpr size_t count = N;
};

/// One argument of a constructor from components: a vector contributes all of its own.
template <class T, class U>
Arg component(const U& value, CallSite at) {
  if constexpr (kind_of<T> != TypeKind::array && kind_of<HeldBy<U>> == TypeKind::vector) {
    return operand<WithScalar<HeldBy<U>, ScalarOf<T>>>(value, at);
  } else {
    return operand<typename ElementOf<T>::Type>(value, at);
  }
}

template <class T, class... Members, class... Values>
Handle from_members(TypeList<Members...>, CallSite at, const Values&... values) {
  static_assert(sizeof...(Members) == sizeof...(Values), "spvdsl: give one value for each member of the struct");
  if constexpr (sizeof...(Members) == sizeof...(Values)) {
    const Arg args[] = {operand<Members>(values, at)...};
    return construct(type_info<T>, {args, std::size(args)}, at);
  } else {
    return {};
  }
}

template <class T, class... Components>
Handle from_components(CallSite at, const Components&... components) {
  if constexpr (kind_of<T> == TypeKind::structure) {
    return from_members<T>(typename Parts<T>::SpvdslMemberTypes{}, at, components...);
  } else {
    if constexpr (kind_of<T> == TypeKind::array) {
      static_assert(sizeof...(Components) == ElementOf<T>::count, "spvdsl: give one value for each element");
    } else {
      static_assert(
          kind_of<T> != TypeKind::coop_matrix && (Traits<HeldBy<Components>>::length + ...) == Traits<T>::length,
          "spvdsl: the number of components does not match the type");
    }
    const Arg args[] = {component<T>(components, at)...};
    return construct(type_info<T>, {args, std::size(args)}, at);
  }
}

template <class U>
concept Constituent = !is_one_of<U, CallSite, Shape>;

template <class T>
concept Composite = kind_of<T> != TypeKind::scalar && kind_of<T> != TypeKind::pointer && kind_of<T> != TypeKind::opaque;

template <class To, class From>
inline constexpr bool adds_const = false;
template <class T>
inline constexpr bool adds_const<device_ptr<const T>, device_ptr<T>> = true;

// A Var's own operators take a host vector or matrix only if it has the Var's type. These concepts describe the other
// pairs that have a meaning.
template <class Host>
concept HostVectorOrMatrix = kind_of<Host> == TypeKind::vector || kind_of<Host> == TypeKind::matrix;
template <class Host, class T>
concept Broadens = HostVectorOrMatrix<Host> && kind_of<T> == TypeKind::scalar;
template <class Host, class T>
concept Multiplies = HostVectorOrMatrix<Host> && is_matrix_product<Host, T>;

template <class T>
concept Dynamic = Traits<T>::is_dynamic;

/// A host value that makes a whole T without a Shape.
template <class U, class T>
concept Fills = !Dynamic<T> && (StandsFor<U, T> || (HostNumber<U> && is_scalar<ScalarOf<T>>));

/// A number becomes a matrix only explicitly, since it fills just the diagonal.
template <class U, class T>
inline constexpr bool makes_diagonal = kind_of<T> == TypeKind::matrix && !StandsFor<U, T>;

template <class Wide, class T>
concept SameShape = std::is_same_v<T, WithScalar<Wide, ScalarOf<T>>>;

/// A traced value that no implicit constructor turns into a Var<T>.
template <class U, class T>
concept TracedOther = Traced<U> && !std::is_same_v<HeldBy<U>, T> && !adds_const<T, HeldBy<U>>;

template <class U, class T>
concept ConvertedTo = !StandsFor<U, T> && kind_of<T> != TypeKind::structure;

/// What a struct is made from, if it is given one value that is not the whole.
template <class U, class T>
concept SoleMember =
    kind_of<T> == TypeKind::structure && Constituent<U> && !std::is_same_v<U, Handle> && !std::is_same_v<HeldBy<U>, T>;

template <class T, class... Given>
concept MadeOf = Composite<T> && (Constituent<Given> && ...);

}  // namespace spvdsl::detail::dsl

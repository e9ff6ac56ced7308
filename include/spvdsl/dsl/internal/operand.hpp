// Parameter types that accept a traced or a host value, check its type, and note the caller's place. An operator
// cannot have a default argument, but the constructor of its parameter can.
#pragma once

#include "spvdsl/dsl/internal/record.hpp"

namespace spvdsl::detail::dsl {

template <class U>
concept ValueLike = Traced<U> || HostNumber<U>;

/// Whether a U may stand where a T is wanted. Extents that are `dynamic` are compared while tracing.
template <class T, class U>
inline constexpr bool same_type = std::is_same_v<T, U>;
template <class T, uint32_t N, uint32_t M>
inline constexpr bool same_type<vec<T, N>, vec<T, M>> = extents_agree(N, M);

template <class Scalar, class U>
Arg host_number(const U& value, CallSite at) {
  static_assert(is_scalar<Scalar>, "spvdsl: a number cannot stand for a struct, an array or a pointer");
  static_assert(!is_scalar<Scalar> || std::is_same_v<Scalar, bool> == std::is_same_v<U, bool>,
                "spvdsl: numbers and bools do not mix; compare, or convert explicitly");
  static_assert(!is_integer<Scalar> || std::is_integral_v<U> || std::is_enum_v<U>,
                "spvdsl: a floating-point host number cannot take an integer type; convert one side explicitly");
  static_assert(!is_normalized<Scalar> || std::is_same_v<Scalar, U> || std::is_floating_point_v<U>,
                "spvdsl: give a unorm or snorm a fraction, as 1.0, or its bits, as unorm8{255}");
  static_assert(!is_normalized<U> || std::is_same_v<Scalar, U> || is_integer<Scalar> || is_float<Scalar>,
                "spvdsl: unorm and snorm convert only to and from half, float and double");
  if constexpr (std::is_same_v<Scalar, U> && std::is_class_v<U>) {
    return Arg::host(type_info<Scalar>, &value, at);
  } else if constexpr (is_normalized<U>) {
    return Arg::number(type_info<Scalar>, static_cast<double>(value), at);
  } else if constexpr (is_normalized<Scalar>) {
    return Arg::number(type_info<Scalar>, int64_t{Scalar::nearest(static_cast<float>(value)).bits}, at);
  } else if constexpr (std::is_enum_v<U> || (std::is_integral_v<U> && std::is_signed_v<U>)) {
    return Arg::number(type_info<Scalar>, static_cast<int64_t>(value), at);
  } else if constexpr (std::is_integral_v<U>) {
    return Arg::number(type_info<Scalar>, static_cast<uint64_t>(value), at);
  } else {
    constexpr FloatFormat format = std::is_same_v<Scalar, double> ? FloatFormat::float64 : FloatFormat::float32;
    return Arg::number(type_info<Scalar>, double_for(format, value), at);
  }
}

/// Whether U is a Promoted that converts back to the scalar type of T.
template <class U, class T>
concept ConvertsBackTo = is_promoted<U> && std::is_same_v<typename U::SpvdslSource, ScalarOf<T>>;

/// A value of type T, or a scalar to broadcast to it.
template <class T, class U>
Arg operand(const U& value, CallSite at) {
  if constexpr (Adapted<T>) {
    return operand<Native<T>>(value, at);
  } else if constexpr (ConvertsBackTo<U, T>) {
    using Converted = Var<WithScalar<HeldBy<U>, ScalarOf<T>>>;
    return operand<T>(Converted(convert(type_info<HeldBy<Converted>>, Arg::traced(handle_of(value), at))), at);
  } else if constexpr (Traced<U>) {
    constexpr bool same_scalar = std::is_same_v<ScalarOf<T>, ScalarOf<HeldBy<U>>>;
    static_assert(same_scalar, "spvdsl: traced types never convert implicitly; write Float(x) or cast<T>(x)");
    static_assert(!same_scalar || same_type<T, HeldBy<U>> || kind_of<HeldBy<U>> == TypeKind::scalar,
                  "spvdsl: the operands' shapes disagree");
    return Arg::traced(handle_of(value), at);
  } else if constexpr (HostNumber<U>) {
    return host_number<ScalarOf<T>>(value, at);
  } else {
    static_assert(StandsFor<U, T>, "spvdsl: this host value does not have the traced operand's type");
    return Arg::host(type_info<U>, &value, at);
  }
}

template <class T>
struct Operand : Arg {
  template <class U>
    requires ValueLike<U> || StandsFor<U, T>
  Operand(const U& value, CallSite at = CallSite::current()) : Arg(operand<T>(value, at)) {}
};

/// An operand whose value is copied as soon as it is evaluated. C++ fixes the order of the items in braces, and of the
/// two sides of an assignment or a shift, so a later item must not be able to change an earlier one.
template <class Wrapper>
struct Taken : Arg {
  template <class U>
    requires std::is_constructible_v<Wrapper, const U&, CallSite>
  Taken(const U& value, CallSite at = CallSite::current()) : Arg(Wrapper(value, at)) {
    if (source <= Source::bytes) static_cast<Arg&>(*this) = Arg::traced(copy(*this), at);
  }
};

/// Any integer, which keeps its own type. `Signed` allows a negative host number.
template <bool Signed>
struct AnyInteger : Arg {
  template <ValueLike U>
  AnyInteger(const U& value, CallSite at = CallSite::current()) : Arg(make(value, at)) {}

 private:
  template <class U>
  static Arg make(const U& value, CallSite at) {
    static_assert(is_integer<HeldBy<U>> || std::is_enum_v<U>, "spvdsl: an index, offset or size must be an integer");
    if constexpr (Traced<U>) {
      return Arg::traced(handle_of(value), at);
    } else if constexpr (std::is_unsigned_v<U>) {
      return Arg::integer(static_cast<uint64_t>(value), at);
    } else {
      const auto number = static_cast<int64_t>(value);
      if (number >= 0) return Arg::integer(static_cast<uint64_t>(number), at);
      return Arg::number(Signed ? type_info<int64_t> : type_info<uint32_t>, number, at);
    }
  }
};
using Index = AnyInteger<false>;
using Offset = AnyInteger<true>;

/// N integers in braces, the outermost dimension first.
template <uint32_t N, class Integer = Index>
struct Coordinates {
  template <ValueLike... Rest>
  Coordinates(Taken<Integer> first, Rest... rest) : Coordinates(Checked<1 + sizeof...(Rest)>{}, first, rest...) {}
  template <ValueLike U>
    requires(N == 1)
  Coordinates(const U& only, CallSite at = CallSite::current()) : values{Integer(only, at)} {}

  Args args() const { return {values, N}; }
  CallSite at() const { return values[0].at; }
  Arg values[N];

 private:
  template <size_t Count>
  struct Checked {
    static_assert(Count == N, "spvdsl: give one integer for each dimension");
  };
  template <size_t Count, class... Rest>
  Coordinates(Checked<Count>, const Arg& first, const Rest&... rest) {
    if constexpr (Count == N) {
      uint32_t i = 0;
      values[0] = first;
      ((values[++i] = Integer(rest, first.at)), ...);
    }
  }
};

/// Takes exactly a Var<T>, with no conversion, and notes the caller's line.
template <class T>
struct Located : Arg {
  template <Traced U>
    requires std::is_same_v<HeldBy<U>, T>
  Located(const U& value, CallSite at = CallSite::current()) : Arg(Arg::traced(handle_of(value), at)) {}
};

}  // namespace spvdsl::detail::dsl

// Integers that C++ would widen or convert: an 8- or 16-bit one with a host integer, and a host integer that is shifted
// by a traced count. The result has the type and the value that C++ gives, and so has all that is computed from it.
#pragma once

#include "spvdsl/dsl/var.hpp"

namespace spvdsl::detail::dsl {

/// A Var<T> that was computed from integers of type Source. As in C++ it converts back to Source implicitly, so `byte =
/// byte + 1` and `UInt mask = 1 << n` compile, though other traced types never convert.
template <class Source, class T>
class Promoted : public Var<T> {
 public:
  using SpvdslSource = Source;

  explicit Promoted(const Handle& place) : Var<T>(place) {}
  Promoted(const Promoted& other, CallSite at = CallSite::current()) : Var<T>(other, at) {}

  /// Takes any integer, as the host type that it stands for does.
  template <ValueLike U>
  Promoted& operator=(U other) &;
  Promoted& operator=(Promoted other) & {
    Var<T>::operator=(static_cast<Var<T>&&>(other));
    return *this;
  }
};

template <class U>
concept HostInteger = is_integer<U> || (std::is_enum_v<U> && HostNumber<U>);

template <class U>
concept TracedIntegers = Traced<U> && has_integers<HeldBy<U>> && kind_of<HeldBy<U>> != TypeKind::coop_matrix;

template <class U>
concept Integral = TracedIntegers<U> || HostInteger<U> || (kind_of<U> == TypeKind::vector && has_integers<U>);

/// Whether combining these two promotes the narrow one. A host integer of its own type does not, just as a traced one
/// does not.
template <class Narrow, class Host>
concept WidenedBy = HostInteger<Host> && TracedIntegers<Narrow> && sizeof(ScalarOf<HeldBy<Narrow>>) < 4 &&
                    !std::is_same_v<Host, ScalarOf<HeldBy<Narrow>>>;

template <class... Operands>
concept AnyPromoted = (is_promoted<Operands> || ...) && (Integral<Operands> && ...);

template <class A, class B>
concept Promotes = AnyPromoted<A, B> || WidenedBy<A, B> || WidenedBy<B, A>;

/// The scalar type of an operand as C++ would compute with it. `long` and `long long` become one type.
template <class U>
struct HostScalar {
  using Type = ScalarOf<HeldBy<U>>;
};
template <class U>
  requires std::is_enum_v<U>
struct HostScalar<U> {
  using Type = decltype(+U{});
};

template <class... Operands>
struct UsualConversions {
  using Sum = decltype((0 + ... + typename HostScalar<Operands>::Type{}));
  using Type = std::conditional_t<std::is_signed_v<Sum>, std::conditional_t<sizeof(Sum) == 8, int64_t, int32_t>,
                                  std::conditional_t<sizeof(Sum) == 8, uint64_t, uint32_t>>;
};
template <class... Operands>
using WideScalar = typename UsualConversions<Operands...>::Type;

/// What an operand's results convert back to; void for a host value.
template <class U>
struct SourceOf {
  using Type = std::conditional_t<Traced<U>, ScalarOf<HeldBy<U>>, void>;
};
template <class Source, class T>
struct SourceOf<Promoted<Source, T>> {
  using Type = Source;
};

template <class... Operands>
struct FirstSource {
  using Type = void;
};
template <class U, class... Rest>
struct FirstSource<U, Rest...> : std::conditional_t<Traced<U>, SourceOf<U>, FirstSource<Rest...>> {};

/// The result of type T. It is a plain Var if a traced operand had that type from the start.
template <class T, class... Operands>
using PromotedFrom = std::conditional_t<(std::is_same_v<typename SourceOf<Operands>::Type, ScalarOf<T>> || ...), Var<T>,
                                        Promoted<typename FirstSource<Operands...>::Type, T>>;

/// An operand with its integers converted to the scalar type of T.
template <class T, class U>
Arg converted(const U& value, CallSite at) {
  using Own = HeldBy<U>;
  using Wanted = WithScalar<Own, ScalarOf<T>>;
  if constexpr (HostNumber<U>) {
    return host_number<ScalarOf<T>>(static_cast<ScalarOf<T>>(value), at);
  } else if constexpr (std::is_same_v<Own, Wanted>) {
    return operand<T>(value, at);
  } else {
    return operand<T>(Var<Wanted>(convert(type_info<Wanted>, operand<Own>(value, at))), at);
  }
}

/// The type in which a function such as min() or select() takes its operands, and its result.
template <class... Operands>
struct Common {
  using Type = CommonType<Operands...>;
  template <class R>
  using Result = Var<R>;
  template <class T = Type, class U>
  static Arg take(const U& value, CallSite at) {
    return operand<T>(value, at);
  }
};
template <class... Operands>
  requires AnyPromoted<Operands...>
struct Common<Operands...> {
  using Type = WithScalar<CommonType<Operands...>, WideScalar<Operands...>>;
  template <class R>
  using Result = std::conditional_t<has_integers<R>, PromotedFrom<R, Operands...>, Var<R>>;
  template <class T = Type, class U>
  static Arg take(const U& value, CallSite at) {
    return converted<T>(value, at);
  }
};

template <class A, class B>
using Widened = WithScalar<CommonType<A, B>, WideScalar<A, B>>;

template <class A, class B>
Handle widened_binary(ir::Binary op, const A& a, const B& b) {
  using T = Widened<A, B>;
  const CallSite at = last_call_site();
  const Arg left = converted<T>(a, at);
  const Arg right = converted<T>(b, at);
  const bool is_whole = op == ir::Binary::equal || op == ir::Binary::not_equal;
  return is_whole ? compare_whole(left, right, op == ir::Binary::equal) : binary(op, left, right);
}

template <class Shifted, class Count>
Handle widened_shift(ir::Binary op, const Shifted& shifted, const Count& count) {
  using T = WithScalar<CommonType<Shifted, Count>, WideScalar<Shifted>>;
  const CallSite at = last_call_site();
  Arg left = converted<T>(shifted, at);
  if constexpr (breadth<Shifted> < breadth<T> && kind_of<T> != TypeKind::scalar) {
    left = Arg::traced(broadcast_like(operand<HeldBy<Count>>(count, at), left), at);
  }
  return binary(op, left, ShiftCount<T>(count, at));
}

template <class Source, class T>
template <ValueLike U>
Promoted<Source, T>& Promoted<Source, T>::operator=(U other) & {
  static_assert(Integral<U>, "spvdsl: traced types never convert implicitly; write Int(x) or cast<T>(x)");
  assign(handle_of(*this), converted<T>(other, last_call_site()));
  return *this;
}

/// The target of `+=` and its kin, which converts the result back to its own type.
template <class A, class B>
concept UpdatesWidely = TracedIntegers<A> && (HostNumber<B> || kind_of<HeldBy<B>> == TypeKind::scalar ||
                                              kind_of<HeldBy<A>> != TypeKind::scalar);

#define SPVDSL_WIDENED_ASSIGN(symbol, Constraint)                             \
  template <class A, class B>                                                 \
    requires(Constraint<A, B> && !std::is_const_v<A> && UpdatesWidely<A, B>)  \
  void operator symbol##=(A& a, B b) {                                        \
    assign(handle_of(a), converted<HeldBy<A>>(a symbol b, last_call_site())); \
  }

#define SPVDSL_WIDENED_ARITHMETIC(symbol, op)                                       \
  template <class A, class B>                                                       \
    requires Promotes<A, B>                                                         \
  auto operator symbol(const A& a, const B& b) {                                    \
    return PromotedFrom<Widened<A, B>, A, B>(widened_binary(ir::Binary::op, a, b)); \
  }                                                                                 \
  SPVDSL_WIDENED_ASSIGN(symbol, Promotes)
SPVDSL_WIDENED_ARITHMETIC(+, add)
SPVDSL_WIDENED_ARITHMETIC(-, subtract)
SPVDSL_WIDENED_ARITHMETIC(*, multiply)
SPVDSL_WIDENED_ARITHMETIC(/, divide)
SPVDSL_WIDENED_ARITHMETIC(%, remainder)
SPVDSL_WIDENED_ARITHMETIC(&, bit_and)
SPVDSL_WIDENED_ARITHMETIC(|, bit_or)
SPVDSL_WIDENED_ARITHMETIC(^, bit_xor)
#undef SPVDSL_WIDENED_ARITHMETIC

#define SPVDSL_WIDENED_COMPARISON(symbol, op, ...)                 \
  template <class A, class B>                                      \
    requires Promotes<A, B>                                        \
  auto operator symbol(const A& a, const B& b) {                   \
    return Var<__VA_ARGS__>(widened_binary(ir::Binary::op, a, b)); \
  }
SPVDSL_WIDENED_COMPARISON(<, less, WithScalar<Widened<A, B>, bool>)
SPVDSL_WIDENED_COMPARISON(<=, less_equal, WithScalar<Widened<A, B>, bool>)
SPVDSL_WIDENED_COMPARISON(>, greater, WithScalar<Widened<A, B>, bool>)
SPVDSL_WIDENED_COMPARISON(>=, greater_equal, WithScalar<Widened<A, B>, bool>)
SPVDSL_WIDENED_COMPARISON(==, equal, bool)
SPVDSL_WIDENED_COMPARISON(!=, not_equal, bool)
#undef SPVDSL_WIDENED_COMPARISON

/// A shift has the promoted type of its left operand, whatever the type of the count.
template <class Shifted, class Count>
concept ShiftPromotes = (is_promoted<Shifted> && Integral<Count>) || WidenedBy<Shifted, Count> ||
                        (HostInteger<Shifted> && TracedIntegers<Count>);

/// `1 << n` converts implicitly to the type of `n`, unless that type is wider: the shift would already have lost the
/// high bits.
template <class Shifted, class Count, class T = WithScalar<CommonType<Shifted, Count>, WideScalar<Shifted>>>
using ShiftResult =
    std::conditional_t<Traced<Shifted>, PromotedFrom<T, Shifted>,
                       std::conditional_t<(sizeof(typename HostScalar<Count>::Type) > sizeof(ScalarOf<T>)), Var<T>,
                                          PromotedFrom<T, Count>>>;

#define SPVDSL_WIDENED_SHIFT(symbol, op)                           \
  template <class A, class B>                                      \
    requires ShiftPromotes<A, B>                                   \
  auto operator symbol(A a, const B& b) {                          \
    return ShiftResult<A, B>(widened_shift(ir::Binary::op, a, b)); \
  }                                                                \
  SPVDSL_WIDENED_ASSIGN(symbol, ShiftPromotes)
SPVDSL_WIDENED_SHIFT(<<, shift_left)
SPVDSL_WIDENED_SHIFT(>>, shift_right)
#undef SPVDSL_WIDENED_SHIFT
#undef SPVDSL_WIDENED_ASSIGN

template <class Source, class T>
Promoted<Source, T> operator+(const Promoted<Source, T>& x) {
  return x;
}
template <class Source, class T>
Promoted<Source, T> operator-(const Promoted<Source, T>& x) {
  return Promoted<Source, T>(unary(ir::Unary::negate, Arg::traced(handle_of(x), last_call_site())));
}
template <class Source, class T>
Promoted<Source, T> operator~(const Promoted<Source, T>& x) {
  return Promoted<Source, T>(unary(ir::Unary::complement, Arg::traced(handle_of(x), last_call_site())));
}

/// Whether T is what C++ promotes Source to, as opposed to a type that the program chose, as in `uint64_t{1} << n`.
template <class Source, class T>
concept WidenedFrom = sizeof(Source) < 4 && sizeof(ScalarOf<T>) == 4;

/// Converts a promoted integer back, for functions that read its bits. So pack() sees `bytes & 15` as bytes.
template <class Source, class T>
Var<WithScalar<T, Source>> unpromoted(const Promoted<Source, T>& x, CallSite at) {
  return {x, at};
}

}  // namespace spvdsl::detail::dsl

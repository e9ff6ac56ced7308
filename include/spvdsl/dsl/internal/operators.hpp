// The operators of Var<T>, as hidden friends. Each exists twice: with the Var on the left and a wrapper on the right,
// and with a wrapper for a narrower or host value on the left. promotion.hpp has those that widen integers.
#pragma once

#include "spvdsl/dsl/internal/operand.hpp"

namespace spvdsl::detail::dsl {

/// Whether `T * U` is a matrix product, which has an overload of its own.
template <class T, class U>
inline constexpr bool is_matrix_product = (kind_of<T> == TypeKind::matrix && kind_of<U> != TypeKind::scalar) ||
                                          (kind_of<T> == TypeKind::vector && kind_of<U> == TypeKind::matrix);

/// What may stand to the right of a Var<T>. `scalar + vector` is left out, since the vector's operator handles it.
template <class U, class T>
concept RightOf = HostNumber<U> || StandsFor<U, T> ||
                  (Traced<U> && (kind_of<T> != TypeKind::scalar || kind_of<HeldBy<U>> == TypeKind::scalar));

template <class U, class T>
concept LeftOf = HostNumber<U> || StandsFor<U, T> ||
                 (Traced<U> && kind_of<T> != TypeKind::scalar && kind_of<HeldBy<U>> == TypeKind::scalar);

template <class T>
struct Right : Arg {
  template <RightOf<T> U>
  Right(const U& value, CallSite at = CallSite::current()) : Arg(operand<T>(value, at)) {}
};

template <class T>
struct Left : Arg {
  template <LeftOf<T> U>
  Left(const U& value, CallSite at = CallSite::current()) : Arg(operand<T>(value, at)) {}
};

template <class T>
struct RightFactor : Arg {
  template <RightOf<T> U>
    requires(!is_matrix_product<T, HeldBy<U>>)
  RightFactor(const U& value, CallSite at = CallSite::current()) : Arg(operand<T>(value, at)) {}
};

template <class T>
struct LeftFactor : Arg {
  template <LeftOf<T> U>
    requires(!is_matrix_product<T, HeldBy<U>>)
  LeftFactor(const U& value, CallSite at = CallSite::current()) : Arg(operand<T>(value, at)) {}
};

template <class T>
struct HostVector : Arg {
  template <class U>
    requires(StandsFor<U, T> && !HostNumber<U>)
  HostVector(const U& value, CallSite at = CallSite::current()) : Arg(operand<T>(value, at)) {}
};

/// A shift count has any integer type.
template <class T>
struct ShiftCount : Arg {
  template <RightOf<T> U>
  ShiftCount(const U& value, CallSite at = CallSite::current()) : Arg(make(value, at)) {}

 private:
  template <class U>
  static Arg make(const U& value, CallSite at) {
    if constexpr (kind_of<HeldBy<U>> == TypeKind::scalar || HostNumber<U>) {
      return Index(value, at);
    } else {
      static_assert(has_integers<HeldBy<U>>, "spvdsl: a shift count must be an integer");
      return operand<WithScalar<T, ScalarOf<HeldBy<U>>>>(value, at);
    }
  }
};

/// An operand of == or !=. Both sides use this wrapper, or the reversed candidate that C++20 adds would be ambiguous.
/// Other traced types must therefore be rejected by the constraint, and not by a static_assert.
template <class T>
struct Comparand : Arg {
  template <class U>
    requires HostNumber<U> || std::is_same_v<HeldBy<U>, T> || (Traced<U> && std::is_same_v<HeldBy<U>, ScalarOf<T>>)
  Comparand(const U& value, CallSite at = CallSite::current()) : Arg(operand<T>(value, at)) {}
};

/// The left operand of && or ||. C++17 initialises it before it evaluates the right one, so that whatever the right
/// one records lands in the branch that the constructor opens.
template <bool GoOnIf>
struct ShortCircuit : OpenBranch {
  template <ValueLike U>
  ShortCircuit(const U& value, CallSite at = CallSite::current()) : OpenBranch(operand<bool>(value, at), GoOnIf) {}
};

template <class T>
constexpr void require_arithmetic() {
  static_assert(!lacks_arithmetic<ScalarOf<T>>,
                "spvdsl: small floats, unorm and snorm have no arithmetic; convert to Float or Half first");
  static_assert(lacks_arithmetic<ScalarOf<T>> || has_numbers<T>, "spvdsl: this operation needs numbers");
}

template <class T>
constexpr void require_ordered() {
  require_arithmetic<T>();
  static_assert(is_scalar_or_vector<T> || kind_of<T> == TypeKind::coop_vector,
                "spvdsl: only scalars and vectors can be ordered; for a cooperative matrix, use per_element");
}

template <class T>
constexpr void require_integers() {
  static_assert(has_integers<T>, "spvdsl: this operation needs integers; for floats, % is mod()");
  static_assert(kind_of<T> != TypeKind::coop_matrix, "spvdsl: cooperative matrices have only + - * and /");
}

template <class T>
constexpr void require_bits() {
  if constexpr (!has_bools<T>) require_integers<T>();
}

template <class T>
constexpr void require_comparable() {
  static_assert(!lacks_arithmetic<ScalarOf<T>>,
                "spvdsl: small floats, unorm and snorm cannot be compared; convert them first");
  static_assert(kind_of<T> != TypeKind::coop_matrix && kind_of<T> != TypeKind::opaque,
                "spvdsl: cooperative matrices, layouts and views cannot be compared");
}

#define SPVDSL_BINARY(symbol, op, Result, LeftSide, RightSide, check)          \
  friend Var<Result> operator symbol(const Var<T>& a, const RightSide<T>& b) { \
    check<T>();                                                                \
    return binary(ir::Binary::op, Arg::traced(handle_of(a), b.at), b);         \
  }                                                                            \
  friend Var<Result> operator symbol(const LeftSide<T>& a, const Var<T>& b) {  \
    check<T>();                                                                \
    return binary(ir::Binary::op, a, Arg::traced(handle_of(b), a.at));         \
  }

#define SPVDSL_ASSIGN(symbol, op, RightSide, check)                         \
  friend void operator symbol##=(Var<T>& a, const Taken<RightSide<T>>& b) { \
    check<T>();                                                             \
    update(handle_of(a), ir::Binary::op, b);                                \
  }

#define SPVDSL_BINARY_AND_ASSIGN(symbol, op, LeftSide, RightSide, check) \
  SPVDSL_BINARY(symbol, op, T, LeftSide, RightSide, check)               \
  SPVDSL_ASSIGN(symbol, op, RightSide, check)

// The left operand is a copy, since C++ takes its value before it evaluates the count.
#define SPVDSL_SHIFT(symbol, op)                                           \
  friend Var<T> operator symbol(Var<T> a, const ShiftCount<T>& b) {        \
    require_integers<T>();                                                 \
    return binary(ir::Binary::op, Arg::traced(handle_of(a), b.at), b);     \
  }                                                                        \
  friend Var<T> operator symbol(const HostVector<T>& a, const Var<T>& b) { \
    require_integers<T>();                                                 \
    return binary(ir::Binary::op, a, Arg::traced(handle_of(b), a.at));     \
  }                                                                        \
  SPVDSL_ASSIGN(symbol, op, ShiftCount, require_integers)

template <class T>
class Operators {
  using Mask = WithScalar<T, bool>;
  /// This is bool. Spelling it in terms of T delays the use of Var<bool>, which is not complete here.
  using Truth = std::conditional_t<sizeof(T*) != 0, bool, T>;

  SPVDSL_BINARY_AND_ASSIGN(+, add, Left, Right, require_arithmetic)
  SPVDSL_BINARY_AND_ASSIGN(-, subtract, Left, Right, require_arithmetic)
  SPVDSL_BINARY_AND_ASSIGN(*, multiply, LeftFactor, RightFactor, require_arithmetic)
  SPVDSL_BINARY_AND_ASSIGN(/, divide, Left, Right, require_arithmetic)
  SPVDSL_BINARY_AND_ASSIGN(%, remainder, Left, Right, require_integers)
  SPVDSL_BINARY_AND_ASSIGN(&, bit_and, Left, Right, require_bits)
  SPVDSL_BINARY_AND_ASSIGN(|, bit_or, Left, Right, require_bits)
  SPVDSL_BINARY_AND_ASSIGN(^, bit_xor, Left, Right, require_bits)
  SPVDSL_SHIFT(<<, shift_left)
  SPVDSL_SHIFT(>>, shift_right)
  SPVDSL_BINARY(<, less, Mask, Left, Right, require_ordered)
  SPVDSL_BINARY(<=, less_equal, Mask, Left, Right, require_ordered)
  SPVDSL_BINARY(>, greater, Mask, Left, Right, require_ordered)
  SPVDSL_BINARY(>=, greater_equal, Mask, Left, Right, require_ordered)

  friend Var<Truth> operator==(const Comparand<T>& a, const Comparand<T>& b) {
    require_comparable<T>();
    return compare_whole(a, b, true);
  }
  friend Var<Truth> operator!=(const Comparand<T>& a, const Comparand<T>& b) {
    require_comparable<T>();
    return compare_whole(a, b, false);
  }

  friend Var<T> operator+(const Located<T>& a) {
    require_arithmetic<T>();
    return copy(a);
  }
  friend Var<T> operator-(const Located<T>& a) {
    require_arithmetic<T>();
    return unary(ir::Unary::negate, a);
  }
  friend Var<T> operator~(const Located<T>& a) {
    require_integers<T>();
    return unary(ir::Unary::complement, a);
  }
  friend Var<T> operator!(const Located<T>& a) {
    static_assert(has_bools<T>, "spvdsl: ! needs a Bool; write x == 0");
    return unary(ir::Unary::complement, a);
  }

  friend void operator++(Var<T>& a) { a += Taken<Right<T>>(1, last_call_site()); }
  friend void operator--(Var<T>& a) { a -= Taken<Right<T>>(1, last_call_site()); }
  friend void operator++(Var<T>& a, int) { ++a; }
  friend void operator--(Var<T>& a, int) { --a; }
};

#undef SPVDSL_SHIFT
#undef SPVDSL_BINARY_AND_ASSIGN
#undef SPVDSL_ASSIGN
#undef SPVDSL_BINARY

}  // namespace spvdsl::detail::dsl

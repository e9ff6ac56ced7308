// The members of Var<T> that depend on what T is: components, elements, fields.
#pragma once

#include <new>

#include "spvdsl/dsl/internal/operators.hpp"

namespace spvdsl::detail::dsl {

/// A Var for a place, which lives as long as the trace. It is what lets `buf[i]` be a true reference.
template <class Object>
Object& lasting(const Handle& place) {
  static_assert(std::is_trivially_destructible_v<Object> && alignof(Object) <= alignof(Handle));
  return *new (allocate(sizeof(Object))) Object(place);
}

template <class T>
Var<Native<std::remove_const_t<T>>>& reference_to(const Handle& place) {
  return lasting<Var<Native<std::remove_const_t<T>>>>(place);
}

template <class T, class Object = Var<Native<std::remove_const_t<T>>>>
using ReferenceTo = std::conditional_t<std::is_const_v<T>, const Object, Object>&;

/// Visits an array's elements while tracing, so a loop over them unrolls.
template <class T>
class ElementIterator {
 public:
  using value_type = Var<Native<std::remove_const_t<T>>>;
  using difference_type = std::ptrdiff_t;

  ElementIterator() = default;
  ElementIterator(const Handle& array, uint64_t index, CallSite at) : array_(array), index_(index), at_(at) {}

  ReferenceTo<T> operator*() const { return reference_to<T>(element(array_, Arg::integer(index_, at_))); }
  ElementIterator& operator++() {
    ++index_;
    return *this;
  }
  ElementIterator operator++(int) { return {array_, index_++, at_}; }
  bool operator==(const ElementIterator& other) const { return index_ == other.index_; }

 private:
  Handle array_;
  uint64_t index_ = 0;
  CallSite at_{};
};

template <class T>
class Parts : public Cell {
  static_assert(is_scalar<T>,
                "spvdsl: this type cannot be traced; describe a struct with SPVDSL_STRUCT, or a vector with an Adapter "
                "such as those of <spvdsl/glm.hpp>");

 public:
  explicit Parts(const Handle& place) : Cell(place) {}
};

template <Described T>
class Parts<T> : public FieldsOf<T> {
 public:
  explicit Parts(const Handle& place) : FieldsOf<T>(place) {}
};

template <class Truth>
  requires std::is_same_v<Truth, bool>
class Parts<Truth> : public Cell {
 public:
  explicit Parts(const Handle& place) : Cell(place) {}

  friend Var<Truth> operator&&(ShortCircuit<true>&& left, const Operand<bool>& right) { return left.close(right); }
  friend Var<Truth> operator||(ShortCircuit<false>&& left, const Operand<bool>& right) { return left.close(right); }
};

/// Gives a type `[]`. On a temporary that gives a value and not a reference, so assigning to it does not compile.
template <class Element>
class Indexable : public Cell {
 public:
  explicit Indexable(const Handle& place) : Cell(place) {}

  Var<Element>& operator[](const Index& i) & { return reference_to<Element>(element(handle_of(*this), i)); }
  const Var<Element>& operator[](const Index& i) const& { return reference_to<Element>(element(handle_of(*this), i)); }
  Var<Element> operator[](const Index& i) && { return element(handle_of(*this), i); }
};

template <class Element, size_t N>
class Parts<std::array<Element, N>> : public Indexable<Native<Element>> {
  static_assert(N > 0, "spvdsl: an array needs at least one element");

 public:
  using Indexable<Native<Element>>::Indexable;
  static constexpr uint32_t size() { return N; }

  ElementIterator<Element> begin(SPVDSL_AT) { return {handle_of(*this), 0, at}; }
  ElementIterator<Element> end(SPVDSL_AT) { return {handle_of(*this), N, at}; }
  ElementIterator<const Element> begin(SPVDSL_AT) const { return {handle_of(*this), 0, at}; }
  ElementIterator<const Element> end(SPVDSL_AT) const { return {handle_of(*this), N, at}; }
};

/// Not constexpr, so that the compiler's message about a bad swizzle shows this name.
inline void spvdsl_swizzle_names_a_component_that_the_vector_lacks() {}

template <uint32_t Length, uint32_t Count>
struct Swizzle {
  consteval Swizzle(const char (&names)[Count + 1], const char* file = __builtin_FILE(),
                    uint32_t line = __builtin_LINE())
      : at{file, line} {
    for (uint32_t i = 0; i < Count; ++i) {
      uint8_t c = 0;
      while (c < Length && names[i] != "xyzw"[c] && names[i] != "rgba"[c]) ++c;
      if (c == Length) spvdsl_swizzle_names_a_component_that_the_vector_lacks();
      components[i] = c;
    }
  }

  Handle of(const Cell& vector) const { return swizzle(handle_of(vector), components, Count, at); }
  uint8_t components[Count] = {};
  CallSite at;
};

#define SPVDSL_SWIZZLE(Count, Result)                                                                     \
  Var<Result>& operator[](Swizzle<N, Count> s)& { return reference_to<Result>(s.of(*this)); }             \
  const Var<Result>& operator[](Swizzle<N, Count> s) const& { return reference_to<Result>(s.of(*this)); } \
  Var<Result> operator[](Swizzle<N, Count> s)&& { return s.of(*this); }

template <class T, uint32_t N>
class ShortVector : public Indexable<T> {
  using Two = vec<T, 2>;
  using Three = vec<T, 3>;
  using Four = vec<T, 4>;

 public:
  explicit ShortVector(const Handle& place) : Indexable<T>(place), x(member(place, 0)), y(member(place, 1)) {}

  using Indexable<T>::operator[];
  SPVDSL_SWIZZLE(1, T)
  SPVDSL_SWIZZLE(2, Two)
  SPVDSL_SWIZZLE(3, Three)
  SPVDSL_SWIZZLE(4, Four)
  static constexpr uint32_t size() { return N; }

  Var<T> x, y;
};

#undef SPVDSL_SWIZZLE

template <class T>
class Parts<vec<T, 2>> : public ShortVector<T, 2> {
 public:
  using ShortVector<T, 2>::ShortVector;
};

template <class T>
class Parts<vec<T, 3>> : public ShortVector<T, 3> {
 public:
  explicit Parts(const Handle& place) : ShortVector<T, 3>(place), z(member(place, 2)) {}
  Var<T> z;
};

template <class T>
class Parts<vec<T, 4>> : public ShortVector<T, 4> {
 public:
  explicit Parts(const Handle& place) : ShortVector<T, 4>(place), z(member(place, 2)), w(member(place, 3)) {}
  Var<T> z, w;
};

/// A vector without named components. With a `dynamic` length, its size is a traced constant.
template <class T, uint32_t N>
class LongVector : public Indexable<T> {
 public:
  using Indexable<T>::Indexable;

  static constexpr uint32_t size()
    requires(N != dynamic)
  {
    return N;
  }
  auto size(CallSite at = CallSite::current()) const
    requires(N == dynamic)
  {
    return Var<std::conditional_t<N == dynamic, uint32_t, T>>(length_of(handle_of(*this), false, at));
  }
};

template <class T, uint32_t N>
class Parts<vec<T, N>> : public LongVector<T, N> {
 public:
  using LongVector<T, N>::LongVector;
};

template <class T, uint32_t Columns, uint32_t Rows>
class Parts<mat<T, Columns, Rows>> : public Indexable<vec<T, Rows>> {
  static_assert(is_float<T>, "spvdsl: a matrix holds half, float or double");
  using Self = mat<T, Columns, Rows>;

  template <class U, uint32_t Inner, uint32_t OtherInner>
  static constexpr void require_product() {
    static_assert(std::is_same_v<T, U>, "spvdsl: traced types never convert implicitly; write cast<T>(x)");
    static_assert(Inner == OtherInner, "spvdsl: the shapes of a matrix product disagree");
  }

 public:
  using Indexable<vec<T, Rows>>::Indexable;

  template <class U, uint32_t N>
  friend Var<vec<T, Rows>> operator*(const Located<Self>& m, const Var<vec<U, N>>& v) {
    require_product<U, Columns, N>();
    return binary(ir::Binary::multiply, m, Arg::traced(handle_of(v), m.at));
  }
  template <class U, uint32_t N>
  friend Var<vec<T, Columns>> operator*(const Var<vec<U, N>>& v, const Located<Self>& m) {
    require_product<U, Rows, N>();
    return binary(ir::Binary::multiply, Arg::traced(handle_of(v), m.at), m);
  }
  template <class U, uint32_t C, uint32_t R>
  friend Var<mat<T, C, Rows>> operator*(const Located<Self>& a, const Var<mat<U, C, R>>& b) {
    require_product<U, Columns, R>();
    return binary(ir::Binary::multiply, a, Arg::traced(handle_of(b), a.at));
  }
  template <class U>
    requires(kind_of<U> == TypeKind::vector || kind_of<U> == TypeKind::matrix)
  friend void operator*=(Var<U>& a, const Taken<Located<Self>>& m) {
    static_assert(
        is_one_of<Native<U>, vec<T, Rows>, mat<T, Rows, 2>, mat<T, Rows, 3>, mat<T, Rows, 4>> && Rows == Columns,
        "spvdsl: the shapes of a matrix product disagree");
    update(handle_of(a), ir::Binary::multiply, m);
  }
};

template <class T>
class Parts<device_ptr<T>> : public Cell {
  using Element = std::remove_const_t<T>;
  using Address = std::conditional_t<sizeof(T*) != 0, uint64_t, T>;

 public:
  explicit Parts(const Handle& place) : Cell(place) {}

  ReferenceTo<T> operator[](const Offset& i) const {
    static_assert(is_storable<Element>());
    return reference_to<T>(pointee(handle_of(*this), type_info<Element>, std::is_const_v<T>, i));
  }
  friend ReferenceTo<T> operator*(const Located<device_ptr<T>>& p) {
    static_assert(is_storable<Element>());
    return reference_to<T>(pointee(p.handle, type_info<Element>, std::is_const_v<T>, Offset(0, p.at)));
  }
  auto* operator->() const { return &(*this)[Offset(0, last_call_site())]; }

  Var<Address> address(CallSite at = CallSite::current()) const { return copy(Arg::traced(handle_of(*this), at)); }

  friend Var<device_ptr<T>> operator+(const Var<device_ptr<T>>& p, const Offset& n) {
    return advance(handle_of(p), ir::Binary::add, n, sizeof(T));
  }
  friend Var<device_ptr<T>> operator-(const Var<device_ptr<T>>& p, const Offset& n) {
    return advance(handle_of(p), ir::Binary::subtract, n, sizeof(T));
  }
  friend void operator+=(Var<device_ptr<T>>& p, const Taken<Offset>& n) {
    p = advance(handle_of(p), ir::Binary::add, n, sizeof(T));
  }
  friend void operator-=(Var<device_ptr<T>>& p, const Taken<Offset>& n) {
    p = advance(handle_of(p), ir::Binary::subtract, n, sizeof(T));
  }
  friend void operator++(Var<device_ptr<T>>& p) { p += Taken<Offset>(1, last_call_site()); }
  friend void operator--(Var<device_ptr<T>>& p) { p -= Taken<Offset>(1, last_call_site()); }
  friend void operator++(Var<device_ptr<T>>& p, int) { ++p; }
  friend void operator--(Var<device_ptr<T>>& p, int) { --p; }
};

template <class T>
class PointerOperators {
  using Truth = std::conditional_t<sizeof(T*) != 0, bool, T>;

  friend Var<Truth> operator==(const Comparand<T>& a, const Comparand<T>& b) { return compare_whole(a, b, true); }
  friend Var<Truth> operator!=(const Comparand<T>& a, const Comparand<T>& b) { return compare_whole(a, b, false); }
};

template <class T>
using OperatorsOf = std::conditional_t<kind_of<T> == TypeKind::pointer, PointerOperators<T>, Operators<T>>;

}  // namespace spvdsl::detail::dsl

// Traced values. In these headers SPVDSL_AT is a last parameter that notes the caller's line: never pass it.
#pragma once

#include "spvdsl/dsl/internal/var.hpp"

namespace spvdsl {

/// A traced T, which behaves as a T does: a copy is a new variable, and `=` stores. It is a handle to a variable of the
/// kernel being traced, and may be used only there.
///
/// It has C++'s operators, which work by component and broadcast scalars. Traced types never convert implicitly, and a
/// host number takes the type of the traced operand. `++`, `--` and `+=` give nothing. Its members depend on T:
///   a vector of 2 to 4   x, y, z, w; v["zyx"]; v[i]; size()
///   a longer vector      v[i]; size()
///   a std::array         a[i]; size(); range-for
///   a matrix             m[column]
///   a struct             those that SPVDSL_STRUCT names
///   a device_ptr         p[i]; *p; p->member; p + n; address()
/// For an enum, or another type with an Adapter, it derives from the Var of the type that T is laid out as.
template <class T>
class Var : public detail::dsl::Parts<T>, detail::dsl::OperatorsOf<T> {
  using Base = detail::dsl::Parts<T>;

 public:
  /// Zero.
  Var(SPVDSL_AT);
  /// Zero, for a type with `dynamic` extents.
  explicit Var(const Shape& shape)
    requires detail::dsl::Dynamic<T>;
  /// `fill` in every component, for a type with `dynamic` extents.
  Var(const Shape& shape, const detail::dsl::Operand<detail::dsl::ScalarOf<T>>& fill)
    requires detail::dsl::Dynamic<T>;

  /// A new variable with the value that `other` has now.
  Var(const Var& other, SPVDSL_AT);

  /// A host T, or a host number in every component. As in GLSL, a number gives a matrix its diagonal.
  template <detail::dsl::Fills<T> U>
  explicit(detail::dsl::makes_diagonal<U, T>) Var(const U& value, SPVDSL_AT);

  /// Converts each component, or broadcasts a scalar. Only Ptr<U> to Ptr<const U> is implicit.
  template <detail::dsl::ConvertedTo<T> U>
  explicit(!detail::dsl::adds_const<T, U>) Var(const Var<U>& other, SPVDSL_AT);

  /// Converts a promoted integer back, as C++ converts `byte + 1` back to a byte.
  template <detail::dsl::SameShape<T> Wide>
  Var(const detail::dsl::Promoted<detail::dsl::ScalarOf<T>, Wide>& other, SPVDSL_AT);

  /// From components, columns, elements or members, in order. They are copies, so in braces each has the value that it
  /// had before the next was evaluated.
  template <detail::dsl::SoleMember<T> A>
  explicit Var(A a, SPVDSL_AT);
  template <class A, class B>
    requires detail::dsl::MadeOf<T, A, B>
  Var(A a, B b, SPVDSL_AT);
  template <class A, class B, class C>
    requires detail::dsl::MadeOf<T, A, B, C>
  Var(A a, B b, C c, SPVDSL_AT);
  template <class A, class B, class C, class D>
    requires detail::dsl::MadeOf<T, A, B, C, D>
  Var(A a, B b, C c, D d, SPVDSL_AT);
  template <class... Many>
    requires(sizeof...(Many) > 4 && detail::dsl::MadeOf<T, Many...>)
  Var(Many... many);

  /// Stores. The right side is a copy, since C++ takes its value before it evaluates the left.
  Var& operator=(Var other) &;
  /// Stores a traced scalar in every component, or a value whose `dynamic` extents turn out the same.
  template <detail::dsl::TracedOther<T> U>
  Var& operator=(U other) &;
  /// Stores a host number in every component of a type with `dynamic` extents.
  template <detail::dsl::HostNumber U>
    requires detail::dsl::Dynamic<T>
  Var& operator=(U value) &;

  /// For the library's own use.
  Var(const detail::dsl::Handle& place) : Base(place) {}
};

/// N traced values of T. More than 4, or a `dynamic` number of them, make a long vector.
template <class T, uint32_t N = dynamic>
using Vec = Var<vec<T, N>>;
/// A traced column-major matrix. `*` is the matrix product.
template <class T, uint32_t Columns, uint32_t Rows>
using Mat = Var<mat<T, Columns, Rows>>;
/// A device address. It indexes, dereferences and adds as a T* does.
template <class T>
using Ptr = Var<device_ptr<T>>;

// X11 defines Bool as a macro.
#ifndef Bool
using Bool = Var<bool>;
#endif
/// Traced scalars.
using Int = Var<int32_t>;
using UInt = Var<uint32_t>;
using Int8 = Var<int8_t>;
using UInt8 = Var<uint8_t>;
using Int16 = Var<int16_t>;
using UInt16 = Var<uint16_t>;
using Int64 = Var<int64_t>;
using UInt64 = Var<uint64_t>;
using Half = Var<half>;
using Float = Var<float>;
using Double = Var<double>;

/// GLSL's vectors and matrices, traced.
using Vec2 = Var<vec2>;
using Vec3 = Var<vec3>;
using Vec4 = Var<vec4>;
using IVec2 = Var<ivec2>;
using IVec3 = Var<ivec3>;
using IVec4 = Var<ivec4>;
using UVec2 = Var<uvec2>;
using UVec3 = Var<uvec3>;
using UVec4 = Var<uvec4>;
using BVec2 = Vec<bool, 2>;
using BVec3 = Vec<bool, 3>;
using BVec4 = Vec<bool, 4>;
using Mat2 = Var<mat2>;
using Mat3 = Var<mat3>;
using Mat4 = Var<mat4>;

}  // namespace spvdsl

#include "spvdsl/dsl/internal/var_definitions.hpp"

#pragma once

#include <iterator>

#include "spvdsl/dsl/internal/parts.hpp"

namespace spvdsl {
namespace detail::dsl {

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
    static_assert(!is_microscaling<Target>, "spvdsl: microscaling types are decode only; make them with unpack()");
    static_assert(!is_microscaling<Source> || !std::is_integral_v<Target>,
                  "spvdsl: microscaling types convert only to floating-point types");
    static_assert(!(lacks_arithmetic<Source> && has_bools<To>) && !(lacks_arithmetic<Target> && has_bools<From>),
                  "spvdsl: small floats do not convert to or from bool");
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

}  // namespace detail::dsl

/// A traced T, which behaves as a T does: a copy is a new variable, and `=` stores. It is a handle to a place in the
/// kernel being traced, and may be used only there.
template <class T>
class Var : public detail::dsl::Parts<T>, detail::dsl::OperatorsOf<T> {
  using Base = detail::dsl::Parts<T>;
  using CallSite = detail::dsl::CallSite;
  static constexpr bool spvdsl_is_dynamic = detail::dsl::Traits<T>::is_dynamic;
  static constexpr bool spvdsl_is_matrix = detail::dsl::kind_of<T> == detail::dsl::TypeKind::matrix;

 public:
  Var(const detail::dsl::Handle& place) : Base(place) {}

  /// Zero.
  Var(CallSite at = CallSite::current()) : Base(detail::dsl::zero(detail::dsl::type_info<T>, {}, at)) {
    static_assert(!spvdsl_is_dynamic, "spvdsl: a type with dynamic extents needs a Shape");
  }
  explicit Var(const Shape& shape)
    requires spvdsl_is_dynamic
      : Base(detail::dsl::zero(detail::dsl::type_info<T>, shape.args(), shape.extents[0].at)) {}
  Var(const Shape& shape, const detail::dsl::Operand<detail::dsl::ScalarOf<T>>& fill)
    requires spvdsl_is_dynamic
      : Base(detail::dsl::fill(detail::dsl::type_info<T>, shape.args(), fill)) {}

  Var(const Var& other, CallSite at = CallSite::current())
      : Base(detail::dsl::copy(detail::dsl::Arg::traced(handle_of(other), at))) {}

  /// A host T, or a host number in every component. As in GLSL, a number gives a matrix its diagonal.
  template <class U>
    requires(!spvdsl_is_dynamic &&
             (std::is_same_v<U, T> || (detail::dsl::HostNumber<U> && detail::dsl::is_scalar<detail::dsl::ScalarOf<T>>)))
  explicit(spvdsl_is_matrix && !std::is_same_v<U, T>) Var(const U& value, CallSite at = CallSite::current())
      : Base(detail::dsl::fill(detail::dsl::type_info<T>, {}, detail::dsl::operand<T>(value, at))) {}

  /// Converts each component, or broadcasts a scalar.
  template <class U>
    requires(!std::is_same_v<U, T>)
  explicit(!detail::dsl::adds_const<T, U>) Var(const Var<U>& other, CallSite at = CallSite::current())
      : Base(detail::dsl::convert(detail::dsl::type_info<T>, detail::dsl::Arg::traced(handle_of(other), at))) {
    detail::dsl::require_conversion<T, U>();
    static_assert(!spvdsl_is_dynamic || detail::dsl::kind_of<U> != detail::dsl::TypeKind::scalar,
                  "spvdsl: a type with dynamic extents needs a Shape");
  }

  /// As C++ converts `byte + 1` back to a byte.
  template <class Wide>
    requires std::is_same_v<T, detail::dsl::WithScalar<Wide, detail::dsl::ScalarOf<T>>>
  Var(const detail::dsl::Promoted<detail::dsl::ScalarOf<T>, Wide>& other, CallSite at = CallSite::current())
      : Base(detail::dsl::operand<T>(other, at).handle) {}

  /// From components, columns, elements or members, in order. They are copies, so in braces each has the value that it
  /// had before the next was evaluated.
  template <detail::dsl::Constituent A, detail::dsl::Constituent B>
    requires detail::dsl::Composite<T>
  Var(A a, B b, CallSite at = CallSite::current()) : Base(detail::dsl::from_components<T>(at, a, b)) {}
  template <detail::dsl::Constituent A, detail::dsl::Constituent B, detail::dsl::Constituent C>
    requires detail::dsl::Composite<T>
  Var(A a, B b, C c, CallSite at = CallSite::current()) : Base(detail::dsl::from_components<T>(at, a, b, c)) {}
  template <detail::dsl::Constituent A, detail::dsl::Constituent B, detail::dsl::Constituent C,
            detail::dsl::Constituent D>
    requires detail::dsl::Composite<T>
  Var(A a, B b, C c, D d, CallSite at = CallSite::current()) : Base(detail::dsl::from_components<T>(at, a, b, c, d)) {}
  template <detail::dsl::Constituent... Many>
    requires(detail::dsl::Composite<T> && sizeof...(Many) > 4)
  Var(Many... many) : Base(detail::dsl::from_components<T>(detail::dsl::last_call_site(), many...)) {}

  /// The right side is a copy, since C++ takes its value before it evaluates the left.
  Var& operator=(Var other) & {
    detail::dsl::assign(handle_of(*this), detail::dsl::Arg::traced(handle_of(other), detail::dsl::last_call_site()));
    return *this;
  }
  template <detail::dsl::Traced U>
    requires(!std::is_same_v<detail::dsl::HeldBy<U>, T> && !detail::dsl::adds_const<T, detail::dsl::HeldBy<U>>)
  Var& operator=(U other) & {
    static_assert(!spvdsl_is_matrix || detail::dsl::kind_of<detail::dsl::HeldBy<U>> != detail::dsl::TypeKind::scalar,
                  "spvdsl: a scalar cannot be assigned to a matrix; Mat4(s) is a diagonal one");
    detail::dsl::assign(handle_of(*this), detail::dsl::operand<T>(other, detail::dsl::last_call_site()));
    return *this;
  }
  template <detail::dsl::HostNumber U>
    requires spvdsl_is_dynamic
  Var& operator=(U value) & {
    detail::dsl::assign(handle_of(*this), detail::dsl::operand<T>(value, detail::dsl::last_call_site()));
    return *this;
  }
};

namespace detail::dsl {
// A Var's own operators take a host value only of its own type. These are the other pairs that have a meaning.
template <class Host>
concept HostVectorOrMatrix = kind_of<Host> == TypeKind::vector || kind_of<Host> == TypeKind::matrix;
template <class Host, class T>
concept Broadens = HostVectorOrMatrix<Host> && kind_of<T> == TypeKind::scalar;
template <class Host, class T>
concept Multiplies = HostVectorOrMatrix<Host> && is_matrix_product<Host, T>;
}  // namespace detail::dsl

#define SPVDSL_WITH_HOST_OPERAND(symbol, Constraint)             \
  template <class Host, class T>                                 \
    requires Constraint                                          \
  auto operator symbol(const Host& a, const Var<T>& b) {         \
    return Var<Host>(a, detail::dsl::last_call_site()) symbol b; \
  }                                                              \
  template <class Host, class T>                                 \
    requires Constraint                                          \
  auto operator symbol(const Var<T>& a, const Host& b) {         \
    return a symbol Var<Host>(b, detail::dsl::last_call_site()); \
  }
SPVDSL_WITH_HOST_OPERAND(+, (detail::dsl::Broadens<Host, T>))
SPVDSL_WITH_HOST_OPERAND(-, (detail::dsl::Broadens<Host, T>))
SPVDSL_WITH_HOST_OPERAND(*, (detail::dsl::Broadens<Host, T> || detail::dsl::Multiplies<Host, T>))
SPVDSL_WITH_HOST_OPERAND(/, (detail::dsl::Broadens<Host, T>))
#undef SPVDSL_WITH_HOST_OPERAND

template <class T, uint32_t N = dynamic>
using Vec = Var<vec<T, N>>;
template <class T, uint32_t Columns, uint32_t Rows>
using Mat = Var<mat<T, Columns, Rows>>;
/// A device address. It indexes, dereferences and adds as a T* does.
template <class T>
using Ptr = Var<device_ptr<T>>;

// X11 defines Bool as a macro.
#ifndef Bool
using Bool = Var<bool>;
#endif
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

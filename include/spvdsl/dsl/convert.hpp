// Conversions by value and by bits.
#pragma once

#include "spvdsl/dsl/internal/packed_types.hpp"

namespace spvdsl {

/// Converts each component to U, and keeps the shape.
template <class U, class T>
Var<detail::dsl::WithScalar<T, U>> cast(const Var<T>& x, SPVDSL_AT) {
  static_assert(detail::dsl::is_scalar<U>, "spvdsl: cast<T> names the host type of one component, such as float");
  return Var<detail::dsl::WithScalar<T, U>>(x, at);
}

/// Converts to a float of 8 bits or fewer, as the host's saturate_cast does. What is too large becomes the largest
/// value of its sign.
template <class U, class T>
Var<detail::dsl::WithScalar<T, U>> saturate_cast(const Var<T>& x, SPVDSL_AT) {
  using namespace detail::dsl;
  static_assert(is_fp8<U> || is_microscaling<U>,
                "spvdsl: on the device, only conversions to floats of 8 bits or fewer saturate");
  static_assert(!is_microscaling<ScalarOf<T>>, "spvdsl: widen a microscaling type before saturate_cast");
  require_conversion<WithScalar<T, U>, T>();
  return convert_saturating(type_info<WithScalar<T, U>>, operand<T>(x, at));
}

/// The same bits. A scalar U as wide as x's components keeps x's shape; any other U is the whole result.
template <class U, class T>
auto bitcast(const Var<T>& x, SPVDSL_AT) {
  using namespace detail::dsl;
  constexpr bool by_component = kind_of<U> == TypeKind::scalar && bit_width_of<U> == bit_width_of<ScalarOf<T>>;
  using Result = std::conditional_t<by_component, WithScalar<T, U>, U>;
  static_assert(kind_of<T> != TypeKind::matrix && is_scalar<ScalarOf<T>> && !has_bools<T> && !has_bools<U>,
                "spvdsl: bitcast takes scalars and vectors of numbers");
  static_assert(by_component || (is_scalar_or_vector<T> && is_scalar_or_vector<U> && total_bits<U> == total_bits<T>),
                "spvdsl: bitcast cannot change the number of bits");
  return Var<Result>(reinterpret_bits(type_info<Result>, operand<T>(x, at)));
}

/// A vector's bits in unsigned integers, the first component lowest.
template <class T, uint32_t N>
auto pack(const Vec<T, N>& v, SPVDSL_AT) {
  return bitcast<detail::dsl::Packed<vec<T, N>>>(v, at);
}

/// As many T as the integers hold, the first from the lowest bits.
template <class T, class Bits>
auto unpack(const Var<Bits>& bits, SPVDSL_AT) {
  using namespace detail::dsl;
  return bitcast<vec<T, total_bits<Bits> / bit_width_of<T>>>(bits, at);
}

/// These three read a promoted integer in the 8- or 16-bit type that it came from, so `pack(bytes & 15)` is one word.
/// But `bitcast<float>(shorts << 16)` gives a float for each component.
template <class U, class Source, class T>
  requires(detail::dsl::WidenedFrom<Source, T> && !std::is_same_v<U, float> &&
           (detail::dsl::total_bits<U> == 8 * sizeof(Source) ||
            detail::dsl::total_bits<U> == detail::dsl::total_bits<detail::dsl::WithScalar<T, Source>>))
auto bitcast(const detail::dsl::Promoted<Source, T>& x, SPVDSL_AT) {
  return bitcast<U>(unpromoted(x, at), at);
}
template <class Source, class T, uint32_t N>
  requires detail::dsl::WidenedFrom<Source, T>
auto pack(const detail::dsl::Promoted<Source, vec<T, N>>& v, SPVDSL_AT) {
  return pack(unpromoted(v, at), at);
}
template <class T, class Source, class Bits>
  requires detail::dsl::WidenedFrom<Source, Bits>
auto unpack(const detail::dsl::Promoted<Source, Bits>& bits, SPVDSL_AT) {
  return unpack<T>(unpromoted(bits, at), at);
}

/// The fp4 or fp6 value that starts at bit `offset` of each component.
template <class T, class Bits>
Var<detail::dsl::WithScalar<Bits, T>> bitcast_extract(const Var<Bits>& bits, const detail::dsl::Index& offset) {
  using namespace detail::dsl;
  static_assert(bit_width_of<T> < 8, "spvdsl: bitcast_extract gives e2m1, e2m3 or e3m2");
  static_assert(has_integers<Bits> && is_scalar_or_vector<Bits>, "spvdsl: bitcast_extract reads integers");
  return extract_bits(type_info<T>, operand<Bits>(bits, offset.at), offset);
}

}  // namespace spvdsl

// The result types and the checks of integer dot products.
#pragma once

#include "spvdsl/dsl/internal/builtin_call.hpp"

namespace spvdsl::detail::dsl {

/// `accumulator` may be null.
SPVDSL_INLINE Handle dot_integers(const Handle& a, const Handle& b, const Arg* accumulator, CallSite at);
/// Records one saturating dot product if `may_fuse` is set and `x` still holds the result of dot_integers. Otherwise it
/// records a saturating addition. The result has the addend's type.
SPVDSL_INLINE Handle add_saturating(const Arg& x, const Arg& addend, bool may_fuse);

template <class A, class B>
using DotResult =
    std::conditional_t<std::is_signed_v<A> || std::is_signed_v<B>, std::conditional_t<sizeof(A) == 8, int64_t, int32_t>,
                       std::conditional_t<sizeof(A) == 8, uint64_t, uint32_t>>;

template <class A, uint32_t N, class B, uint32_t M>
constexpr void require_dot() {
  static_assert(is_integer<B> && sizeof(A) == sizeof(B),
                "spvdsl: the operands of an integer dot product have one width");
  static_assert(extents_agree(N, M), "spvdsl: the operands' shapes disagree");
}

template <class A, class B>
constexpr void require_packed() {
  static_assert(is_one_of<A, int32_t, uint32_t> && is_one_of<B, int32_t, uint32_t>,
                "spvdsl: packed operands are Int or UInt, which gives the signedness of their bytes");
}

/// The result of `dot(a, b)`. It can be used as any variable can. add_sat on it while it is a temporary records one
/// instruction.
template <class T>
class DotProduct : public Var<T> {
 public:
  explicit DotProduct(const Handle& place) : Var<T>(place) {}
  using Var<T>::operator=;
};

}  // namespace spvdsl::detail::dsl

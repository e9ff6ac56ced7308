// Operations across the active invocations of a subgroup. Each is GLSL's function of the same name in camelCase.
#pragma once

#include "spvdsl/dsl/internal/builtin_call.hpp"

namespace spvdsl {

/// True in the active invocation with the lowest index, and in no other.
inline Var<bool> subgroup_elect(SPVDSL_AT) {
  return call_builtin(detail::ir::builtin("subgroupElect"), 0, {}, at).value;
}

/// Votes and ballots. A ballot has one bit for each invocation.
SPVDSL_BUILTIN_FIXED(subgroup_all, "subgroupAll", bool, bool)
SPVDSL_BUILTIN_FIXED(subgroup_any, "subgroupAny", bool, bool)
SPVDSL_BUILTIN_FIXED(subgroup_ballot, "subgroupBallot", uvec4, bool)
SPVDSL_BUILTIN_FIXED(subgroup_inverse_ballot, "subgroupInverseBallot", bool, uvec4)
SPVDSL_BUILTIN_FIXED(subgroup_ballot_bit_count, "subgroupBallotBitCount", uint32_t, uvec4)
SPVDSL_BUILTIN_FIXED(subgroup_ballot_inclusive_bit_count, "subgroupBallotInclusiveBitCount", uint32_t, uvec4)
SPVDSL_BUILTIN_FIXED(subgroup_ballot_exclusive_bit_count, "subgroupBallotExclusiveBitCount", uint32_t, uvec4)
SPVDSL_BUILTIN_FIXED(subgroup_ballot_find_lsb, "subgroupBallotFindLSB", uint32_t, uvec4)
SPVDSL_BUILTIN_FIXED(subgroup_ballot_find_msb, "subgroupBallotFindMSB", uint32_t, uvec4)

/// Whether the predicate holds in all, or in any, of the active invocations in this one's group of four.
inline Var<bool> subgroup_quad_all(const detail::dsl::Operand<bool>& predicate) {
  return vote_in_quad(predicate, true);
}
inline Var<bool> subgroup_quad_any(const detail::dsl::Operand<bool>& predicate) {
  return vote_in_quad(predicate, false);
}

/// The bit of one invocation in a ballot.
template <uint32_t N>
Var<bool> subgroup_ballot_bit_extract(const Vec<uint32_t, N>& ballot, const detail::dsl::IntegerAs<uint32_t>& lane) {
  using namespace detail::dsl;
  return call_builtin(detail::ir::builtin("subgroupBallotBitExtract"), 0, {operand<uvec4>(ballot, lane.at), lane},
                      lane.at)
      .value;
}

/// Whether all invocations have the same value.
SPVDSL_BUILTIN_1(subgroup_all_equal, "subgroupAllEqual", bool)
/// Reductions, which give every invocation the result.
SPVDSL_BUILTIN_1(subgroup_add, "subgroupAdd", T)
SPVDSL_BUILTIN_1(subgroup_mul, "subgroupMul", T)
SPVDSL_BUILTIN_1(subgroup_min, "subgroupMin", T)
SPVDSL_BUILTIN_1(subgroup_max, "subgroupMax", T)
SPVDSL_BUILTIN_1(subgroup_and, "subgroupAnd", T)
SPVDSL_BUILTIN_1(subgroup_or, "subgroupOr", T)
SPVDSL_BUILTIN_1(subgroup_xor, "subgroupXor", T)
/// Scans up to and including each invocation's own value.
SPVDSL_BUILTIN_1(subgroup_inclusive_add, "subgroupInclusiveAdd", T)
SPVDSL_BUILTIN_1(subgroup_inclusive_mul, "subgroupInclusiveMul", T)
SPVDSL_BUILTIN_1(subgroup_inclusive_min, "subgroupInclusiveMin", T)
SPVDSL_BUILTIN_1(subgroup_inclusive_max, "subgroupInclusiveMax", T)
SPVDSL_BUILTIN_1(subgroup_inclusive_and, "subgroupInclusiveAnd", T)
SPVDSL_BUILTIN_1(subgroup_inclusive_or, "subgroupInclusiveOr", T)
SPVDSL_BUILTIN_1(subgroup_inclusive_xor, "subgroupInclusiveXor", T)
/// Scans of the values before each invocation's own.
SPVDSL_BUILTIN_1(subgroup_exclusive_add, "subgroupExclusiveAdd", T)
SPVDSL_BUILTIN_1(subgroup_exclusive_mul, "subgroupExclusiveMul", T)
SPVDSL_BUILTIN_1(subgroup_exclusive_min, "subgroupExclusiveMin", T)
SPVDSL_BUILTIN_1(subgroup_exclusive_max, "subgroupExclusiveMax", T)
SPVDSL_BUILTIN_1(subgroup_exclusive_and, "subgroupExclusiveAnd", T)
SPVDSL_BUILTIN_1(subgroup_exclusive_or, "subgroupExclusiveOr", T)
SPVDSL_BUILTIN_1(subgroup_exclusive_xor, "subgroupExclusiveXor", T)

/// Reductions within clusters, whose size is constant.
#define SPVDSL_CLUSTERED(name, glsl)                                                     \
  template <detail::dsl::Traced Given>                                                   \
  auto name(const Given& x, const detail::dsl::IntegerAs<uint32_t>& size) {              \
    using T = detail::dsl::HeldBy<Given>;                                                \
    SPVDSL_ROWS(name, glsl, 2);                                                          \
    using Result = typename Common<Given>::template Result<T>;                           \
    return Result(call_builtin(rows, 1, {operand<T>(x, size.at), size}, size.at).value); \
  }
SPVDSL_CLUSTERED(subgroup_clustered_add, "subgroupClusteredAdd")
SPVDSL_CLUSTERED(subgroup_clustered_mul, "subgroupClusteredMul")
SPVDSL_CLUSTERED(subgroup_clustered_min, "subgroupClusteredMin")
SPVDSL_CLUSTERED(subgroup_clustered_max, "subgroupClusteredMax")
SPVDSL_CLUSTERED(subgroup_clustered_and, "subgroupClusteredAnd")
SPVDSL_CLUSTERED(subgroup_clustered_or, "subgroupClusteredOr")
SPVDSL_CLUSTERED(subgroup_clustered_xor, "subgroupClusteredXor")
#undef SPVDSL_CLUSTERED

#define SPVDSL_SHUFFLE_BODY(name, glsl, at, ...)                                               \
  using namespace detail::dsl;                                                                 \
  using T = HeldBy<Given>;                                                                     \
  static_assert(can_be_shuffled(type_info<T>), "spvdsl: " #name "() does not take this type"); \
  static constexpr detail::ir::Overloads rows = rows_named<T>(glsl);                           \
  return typename Common<Given>::template Result<T>(call_shuffle(rows, {__VA_ARGS__}, at))

/// The value of the first active invocation, or of a neighbour in a group of four. These and the shuffles below take
/// structs, arrays and matrices too, and move them a part at a time.
#define SPVDSL_SHUFFLE(name, glsl)                          \
  template <detail::dsl::Traced Given>                      \
  auto name(const Given& x, SPVDSL_AT) {                    \
    SPVDSL_SHUFFLE_BODY(name, glsl, at, operand<T>(x, at)); \
  }
SPVDSL_SHUFFLE(subgroup_broadcast_first, "subgroupBroadcastFirst")
SPVDSL_SHUFFLE(subgroup_quad_swap_horizontal, "subgroupQuadSwapHorizontal")
SPVDSL_SHUFFLE(subgroup_quad_swap_vertical, "subgroupQuadSwapVertical")
SPVDSL_SHUFFLE(subgroup_quad_swap_diagonal, "subgroupQuadSwapDiagonal")
#undef SPVDSL_SHUFFLE

/// The second argument is an invocation's index, a distance or a mask.
#define SPVDSL_SHUFFLE(name, glsl)                                          \
  template <detail::dsl::Traced Given>                                      \
  auto name(const Given& x, const detail::dsl::IntegerAs<uint32_t>& lane) { \
    SPVDSL_SHUFFLE_BODY(name, glsl, lane.at, operand<T>(x, lane.at), lane); \
  }
SPVDSL_SHUFFLE(subgroup_broadcast, "subgroupBroadcast")
SPVDSL_SHUFFLE(subgroup_shuffle, "subgroupShuffle")
SPVDSL_SHUFFLE(subgroup_shuffle_xor, "subgroupShuffleXor")
SPVDSL_SHUFFLE(subgroup_shuffle_up, "subgroupShuffleUp")
SPVDSL_SHUFFLE(subgroup_shuffle_down, "subgroupShuffleDown")
SPVDSL_SHUFFLE(subgroup_rotate, "subgroupRotate")
SPVDSL_SHUFFLE(subgroup_quad_broadcast, "subgroupQuadBroadcast")
#undef SPVDSL_SHUFFLE

/// subgroup_rotate() within clusters, whose size is constant.
template <detail::dsl::Traced Given>
auto subgroup_clustered_rotate(const Given& x, const detail::dsl::IntegerAs<uint32_t>& distance,
                               const detail::dsl::IntegerAs<uint32_t>& cluster_size) {
  SPVDSL_SHUFFLE_BODY(subgroup_clustered_rotate, "subgroupClusteredRotate", distance.at, operand<T>(x, distance.at),
                      distance, cluster_size);
}
#undef SPVDSL_SHUFFLE_BODY

}  // namespace spvdsl

// Functions across invocations that lie outside the KHR subgroup extensions.
#include "builtins/custom_builtins.hpp"
#include "spvdsl/ir/build/synchronization.hpp"

namespace spvdsl::glsl::detail {

namespace groups {
namespace {

Expr vote(Checker& c, const Call& call) {
  expect_arguments(c, call, 1);
  const ir::Value predicate = value_as(c, call[0], ir::bool_type, "the predicate");
  return value_expr(c, c.b.emit(static_cast<spv::Op>(call.variant), ir::bool_type, {predicate}), call.at);
}

Expr ballot(Checker& c, const Call& call) {
  expect_arguments(c, call, 1);
  const ir::Value predicate = value_as(c, call[0], ir::bool_type, "the predicate");
  const ir::Value words = c.b.emit(spv::OpSubgroupBallotKHR, c.module.vector(ir::uint_type, 4), {predicate});
  return value_expr(c, c.b.bitcast(c.b.swizzle(words, {0, 1}), c.module.integer(64, false)), call.at);
}

Expr read_invocation(Checker& c, const Call& call) {
  const auto op = static_cast<spv::Op>(call.variant);
  expect_arguments(c, call, op == spv::OpSubgroupReadInvocationKHR ? 2 : 1);
  const ir::Type type = c.module[call[0].type];
  const bool is_short = type.is_scalar() || (type.is_vector() && !type.is_long_vector());
  if (!is_short || type.of_bools() || type.bits != 32) fail_no_overload(c, call);
  ir::SmallList<ir::Operand> operands{value_of(c, call[0])};
  if (call.size() == 2) operands.push_back(value_as(c, call[1], ir::uint_type, "the invocation"));
  return value_expr(c, c.b.emit(op, call[0].type, operands), call.at);
}

// Without arguments, the two halves of barrier(): arriving releases shared memory, and waiting acquires it.
Expr split_barrier(Checker& c, const Call& call) {
  const auto op = static_cast<spv::Op>(call.variant);
  const uint32_t order =
      op == spv::OpControlBarrierArriveINTEL ? spv::MemorySemanticsReleaseMask : spv::MemorySemanticsAcquireMask;
  if (call.size() == 0) {
    const ir::Value workgroup = c.module.u32(spv::ScopeWorkgroup);
    c.b.emit(op, {}, {workgroup, workgroup, c.module.u32(order | spv::MemorySemanticsWorkgroupMemoryMask)});
    return value_expr(c, {}, call.at);
  }
  expect_arguments(c, call, 4);
  c.require(since::memory_scopes, call.at, "a barrier's scope");
  const auto word = [&](size_t i, std::string_view role) {
    return c.module.u32(static_cast<uint32_t>(constant_integer(c, call[i], role)));
  };
  const ir::Value execution = word(0, "the execution scope"), memory = word(1, "the memory scope");
  const ir::Value storage = word(2, "the storage semantics"), semantics = word(3, "the semantics");
  check_scope(c, call, execution, true);
  check_scope(c, call, memory);
  check_semantics(c, call, op, {storage, semantics});
  ir::barrier_with(c.b, op, {execution, memory, storage, semantics});
  return value_expr(c, {}, call.at);
}

constexpr Since votes = with({"GL_ARB_shader_group_vote"});
constexpr Since ballots = with({"GL_ARB_shader_ballot"});
constexpr Since quad_votes = with({"GL_EXT_shader_quad_control", "GL_KHR_shader_subgroup_vote"});
constexpr Since split_barriers = with({"GL_EXT_split_barrier"});

constexpr CustomBuiltin rows[] = {
    {"anyInvocation", {460}, vote, spv::OpSubgroupAnyKHR},
    {"allInvocations", {460}, vote, spv::OpSubgroupAllKHR},
    {"allInvocationsEqual", {460}, vote, spv::OpSubgroupAllEqualKHR},
    {"anyInvocationARB", votes, vote, spv::OpSubgroupAnyKHR},
    {"allInvocationsARB", votes, vote, spv::OpSubgroupAllKHR},
    {"allInvocationsEqualARB", votes, vote, spv::OpSubgroupAllEqualKHR},
    {"ballotARB", ballots, ballot},
    {"readInvocationARB", ballots, read_invocation, spv::OpSubgroupReadInvocationKHR},
    {"readFirstInvocationARB", ballots, read_invocation, spv::OpSubgroupFirstInvocationKHR},
    {"subgroupQuadAll", quad_votes, vote, spv::OpGroupNonUniformQuadAllKHR},
    {"subgroupQuadAny", quad_votes, vote, spv::OpGroupNonUniformQuadAnyKHR},
    {"controlBarrierArrive", split_barriers, split_barrier, spv::OpControlBarrierArriveINTEL, in_workgroups},
    {"controlBarrierWait", split_barriers, split_barrier, spv::OpControlBarrierWaitINTEL, in_workgroups},
};

}  // namespace
}  // namespace groups

constinit const CustomBuiltinTable group_functions = table_of<groups::rows>();

}  // namespace spvdsl::glsl::detail

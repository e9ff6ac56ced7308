// Adds up a vector over a subgroup, and deals its elements out among the invocations. All the subgroup operations come
// before the first branch, so they see the same invocations whether or not the driver reconverges.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "spvdsl/passes/rewrite/idioms.hpp"

namespace spvdsl::detail::passes {

/// At each step an invocation keeps half of its values and trades the others, so the whole takes about one shuffle for
/// each. It ends with the total of the value that its `lane` numbers.
inline Expr traded_total(std::vector<Expr> values, Expr lane, uint32_t width) {
  for (uint32_t bit = 1; bit < width; bit *= 2) {
    const Expr is_even = equal(lane & bit, 0);
    std::vector<Expr> halved;
    for (size_t i = 0; i < values.size(); i += 2) {
      const bool is_pair = i + 1 < values.size();
      const Expr kept = is_pair ? choose(is_even, values[i], values[i + 1]) : values[i];
      const Expr traded = is_pair ? choose(is_even, values[i + 1], values[i]) : values[i];
      const Value received =
          lane.builder().emit(spv::OpGroupNonUniformShuffleXor, traded.type_id(),
                              {lane.like(uint32_t{spv::ScopeSubgroup}).id(), traded.id(), lane.like(bit).id()});
      halved.push_back(kept + kept.with(received));
    }
    values = std::move(halved);
  }
  return values[0];
}

/// Calls `take(index, total)` in one invocation for each value. Unless all `width` invocations are active, it calls
/// `alone()` instead. `width` is a power of two under 32.
template <class Take, class Alone>
void sum_over_subgroup(std::span<const Expr> values, uint32_t width, Take&& take, Alone&& alone) {
  ir::Builder& b = values[0].builder();
  const Expr lane = Expr(b, b.builtin_input(spv::BuiltInSubgroupLocalInvocationId, ir::uint_type)).load();
  const Expr own = lane.to(ir::uint_type);
  const Expr ballot = own.with(b.emit(spv::OpGroupNonUniformBallot, b.module.vector(ir::uint_type, 4),
                                      {b.module.u32(spv::ScopeSubgroup), b.module.boolean(true)}));
  std::vector<Expr> totals;
  for (size_t first = 0; first < values.size(); first += width) {
    const auto part = values.subspan(first, (std::min)(size_t{width}, values.size() - first));
    totals.push_back(traded_total({part.begin(), part.end()}, own, width));
  }
  // The real subgroup is wider where matrices emulate theirs.
  const ir::Branch arms = b.branch(equal(ballot[0U], (1U << width) - 1) & (own < width));
  b.inside(arms.then, [&] {
    for (size_t i = 0; i < totals.size(); ++i) {
      const Expr index = own + (i * width);
      const bool is_whole = (i + 1) * width <= values.size();
      when(is_whole ? own.with(b.module.boolean(true)) : index < values.size(), [&] { take(index, totals[i]); });
    }
  });
  b.inside(arms.otherwise, alone);
}

}  // namespace spvdsl::detail::passes

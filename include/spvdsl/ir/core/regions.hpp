// The values that regions receive and give, and counted loops. The head of instruction.hpp has the rules.
#pragma once

#include <optional>

#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::detail::ir {

inline bool is_phi(const Module& module, Value id) {
  return module[id].op() == spv::OpPhi && (module[id].marks & mark_opaque) == 0;
}

/// An if, a loop or a switch.
inline bool is_construct(const Module& module, Value id) {
  const spv::Op op = module[id].op();
  return op == spv::OpSelectionMerge || op == spv::OpLoopMerge || op == spv::OpSwitch;
}

// These three give none where there is no such phi.
inline Value next_phi(const Module& module, Value id) {
  return is_phi(module, module[id].next) ? module[id].next : Value{};
}
inline Value first_result(const Module& module, Value construct) { return next_phi(module, construct); }
inline Value first_parameter(const Module& module, RegionId region) {
  return is_phi(module, module[region].first) ? module[region].first : Value{};
}

/// The last result of a construct; the construct itself if it has none.
inline Value last_of_construct(const Module& module, Value construct) {
  Value last = construct;
  while (const Value phi = next_phi(module, last)) last = phi;
  return last;
}

inline SmallList<Value> phis_from(const Module& module, Value first) {
  SmallList<Value> phis;
  for (Value phi = first; phi; phi = next_phi(module, phi)) phis.push_back(phi);
  return phis;
}
inline SmallList<Value> results_of(const Module& module, Value construct) {
  return phis_from(module, first_result(module, construct));
}
/// Those of a loop's body are its carried values.
inline SmallList<Value> parameters_of(const Module& module, RegionId region) {
  return phis_from(module, first_parameter(module, region));
}

/// The region that an exit or a test names.
inline RegionId target_of(const Module& module, Value exit) { return operand(module, exit, Role::target).region(); }
/// A test counts as a break.
inline Exit kind_of_exit(const Module& module, Value exit) {
  return module[exit].op() == spv::OpBranch ? static_cast<Exit>(operand(module, exit, Role::exit).word) : exit_break;
}
inline bool is_exit_or_test(const Module& module, Value id) {
  return module[id].op() == spv::OpBranch || module[id].op() == spv::OpBranchConditional;
}
inline bool is_yield(const Module& module, Value id) {
  return module[id].op() == spv::OpBranch && kind_of_exit(module, id) == exit_yield;
}
/// The yield that ends a region; none if it has none.
inline Value yield_of(const Module& module, RegionId region) {
  return is_yield(module, module[region].last) ? module[region].last : Value{};
}

/// Whether control passes from the end of a region to what follows, by a yield or by running off it.
inline bool flows_on(const Module& module, RegionId region) {
  const Value last = module[region].last;
  return !last || is_yield(module, last) || !operation_of(module, last).has(ends_region);
}

/// Where a loop, a switch, an exit or a test lists the values that it passes: after all its other operands.
inline uint32_t first_passed(const Module& module, Value source) {
  const OperandView with = module.operands(source);
  uint32_t first = with.size();
  while (with[first - 1].is_value()) --first;
  return first;
}
inline OperandView passed_by(const Module& module, Value source) {
  return module.operands(source).from(first_passed(module, source));
}

inline bool is_default_case(const Module& module, Value label) {
  return operand(module, label, Role::is_default).word != 0;
}

/// A way for control to reach a run of phis. They take the operands of `source` from `position` on.
struct Edge {
  Value source;
  uint32_t position = 0;
  Value first_phi;
};

/// For a loop, an exit or a test, which passes all its values one way. `source` may be none.
inline Edge edge_from(const Module& module, Value source, Value first_phi) {
  return {source, source ? first_passed(module, source) : 0, first_phi};
}

/// Calls visit(edge) for each run of phis that a loop or a switch itself passes values to.
template <class Visit>
void for_each_entry(const Module& module, Value construct, Visit&& visit) {
  if (module[construct].op() == spv::OpSelectionMerge) return;
  uint32_t position = first_passed(module, construct);
  const RegionId inner = module.regions_of(construct)[0];
  if (module[construct].op() == spv::OpLoopMerge) {
    if (const Value carried = first_parameter(module, inner)) visit(Edge{construct, position, carried});
    return;
  }
  bool has_default = false;
  module.for_each(inner, [&](Value label) {
    has_default = has_default || is_default_case(module, label);
    const Value first = first_parameter(module, module.regions_of(label)[0]);
    if (first) visit(Edge{construct, position, first});
    for (Value phi = first; phi; phi = next_phi(module, phi)) ++position;
  });
  if (const Value result = first_result(module, construct); result && !has_default)
    visit(Edge{construct, position, result});
}

/// Calls visit(region, phi) for each region of code in a construct, with the first phi that its end leads to, if any.
template <class Visit>
void for_each_region_end(const Module& module, Value construct, Visit&& visit) {
  const auto [first, second] = module.regions_of(construct);
  const Value result = first_result(module, construct);
  if (module[construct].op() == spv::OpSwitch) {
    module.for_each(first, [&](Value label) {
      const Value next = module[label].next;
      visit(module.regions_of(label)[0], next ? first_parameter(module, module.regions_of(next)[0]) : result);
    });
  } else {
    const bool is_loop = module[construct].op() == spv::OpLoopMerge;
    visit(first, is_loop ? first_parameter(module, second) : result);
    visit(second, is_loop ? first_parameter(module, first) : result);
  }
}

/// Calls visit(phi, incoming, source) for each value that an edge passes.
template <class Visit>
void for_each_passed(const Module& module, Edge edge, Visit&& visit) {
  for (Value phi = edge.first_phi; phi; phi = next_phi(module, phi))
    visit(phi, module.operands(edge.source).value(edge.position++), edge.source);
}

/// Finds the edges of a whole function in one walk, where for_each_incoming would walk each construct anew.
class EdgeFinder {
 public:
  explicit EdgeFinder(const Module& module) : module_(module), targets_(module.region_count()) {}

  /// Calls visit(edge) for each edge that starts at an instruction. A construct must be shown before what is in it.
  template <class Visit>
  void each_edge(Value id, Visit&& visit) {
    if (is_construct(module_, id)) {
      targets_[module_.regions_of(id)[0].index].result = first_result(module_, id);
      for_each_region_end(module_, id, [&](RegionId region, Value phi) { targets_[region.index].onward = phi; });
      for_each_entry(module_, id, visit);
    } else if (is_exit_or_test(module_, id)) {
      if (const Value phi = destination(id)) visit(edge_from(module_, id, phi));
    }
  }

  /// The first phi that an exit or a test leads to; none if there is none.
  Value destination(Value exit) const {
    const Target target = targets_[target_of(module_, exit).index];
    return kind_of_exit(module_, exit) == exit_break ? target.result : target.onward;
  }

 private:
  struct Target {
    Value result, onward;
  };

  const Module& module_;
  Pool<Target> targets_;
};

/// Calls visit(phi, incoming, source) for each value that can reach one of this construct's phis: its results, carried
/// values and parameters. `source` is the instruction that passes it: the construct itself, an exit or a test.
template <class Visit>
void for_each_incoming(const Module& module, Value construct, Visit&& visit) {
  const auto follow = [&](Value exit, Value phi) {
    if (exit) for_each_passed(module, edge_from(module, exit, phi), visit);
  };
  for_each_entry(module, construct, [&](Edge edge) { for_each_passed(module, edge, visit); });
  const RegionId named = module.regions_of(construct)[0];
  const Value result = first_result(module, construct);
  for_each_region_end(module, construct, [&](RegionId region, Value onward) {
    if (module[construct].op() != spv::OpSelectionMerge && (result || onward)) {
      module.walk(region, [&](Value id) {
        if (!is_exit_or_test(module, id) || target_of(module, id) != named || is_yield(module, id)) return;
        follow(id, kind_of_exit(module, id) == exit_break ? result : onward);
      });
    }
    follow(yield_of(module, region), onward);
  });
}

/// The body runs for value = start, start + step, ... while `compare`(value, end) holds. `end` and `step` have one
/// value in all passes, though they may be computed inside the loop, as from a push constant.
struct Counter {
  /// `value` is a carried value. `end` has its width, and may differ in sign: `compare` says how both are read.
  Value value, start, end, step;
  /// One of the eight ordered comparisons of integers. OpNop stands for OpSGreaterThan if the step is negative, and for
  /// OpSLessThan if not.
  spv::Op compare = spv::OpNop;
  /// A step may carry the value past an end of its type, with the loop going on from there.
  bool may_wrap = true;
  /// The step is subtracted, not added.
  bool subtracts = false;
  /// The test that makes the comparison: what precedes it in the body also runs for the value that fails. None if the
  /// comparison holds throughout the loop.
  Value test;
};

/// Nothing for a loop that does not count, or whose counter is still a variable.
SPVDSL_INLINE std::optional<Counter> counter_of(const Module& module, Value loop);

/// How often a counted loop's comparison holds, if its bounds and step are constants and it does not wrap. Other exits
/// may end it sooner.
SPVDSL_INLINE std::optional<uint64_t> trip_count(const Module& module, Value loop);

/// Whether an invocation gets the same result wherever it runs this instruction on the same operands: the operation is
/// pure, or loads from memory that nothing changes.
inline bool is_repeatable(const Module& module, Value id) {
  const Operation& row = operation_of(module, id);
  if (row.op() != spv::OpLoad) return row.is_pure();
  const Type pointer = module.type_of(input(module, id, Role::pointer));
  return (pointer.storage == spv::StorageClassPushConstant || pointer.storage == spv::StorageClassUniform ||
          pointer.storage == spv::StorageClassInput) &&
         (pointer.access & access_volatile) == 0;
}

}  // namespace spvdsl::detail::ir

#ifndef SPVDSL_COMPILED
#include "spvdsl/ir/core/counted_loops.ipp"
#endif

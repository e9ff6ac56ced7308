// The values that each integer and bool can take, in scalars and in vectors of up to four components.
//
// It knows the built-in inputs, arithmetic, comparisons, and the conditions under which code runs, and follows values
// through loops and calls. It does not follow them through memory, so it says most after promote_variables and
// number_values.
// A range holds where the value's instruction stands now: a pass that moves an instruction must ask again.
#pragma once

#include <vector>

#include "spvdsl/analysis/conditions.hpp"
#include "spvdsl/analysis/sources.hpp"

namespace spvdsl::detail::analysis {

/// What a component of a built-in input can be in any launch.
SPVDSL_INLINE Interval built_in_range(const ir::Module& module, uint32_t built_in, uint32_t component);

class Ranges {
 public:
  SPVDSL_INLINE explicit Ranges(const ir::Module& module);

  /// The value must be of integers or bools.
  SPVDSL_INLINE Interval of(ir::Value value, uint32_t component = 0) const;
  /// The same, narrowed by the conditions that hold at an instruction.
  Interval at(ir::Value instruction, ir::Value value, uint32_t component = 0) const {
    return given(conditions_.before(instruction), value, component);
  }
  /// Whether a relation of two scalars is sure to hold at an instruction. This also works where nothing is known of
  /// either number: within `if (i < n)`, it proves that i < n.
  bool proves(ir::Value instruction, const Relation& relation) const {
    return follows(conditions_.before(instruction), relation, 0);
  }

  const Conditions& conditions() const { return conditions_; }
  const Sources& sources() const { return sources_; }

 private:
  enum class Step : uint8_t { join, widen, give_up, narrow };

  SPVDSL_INLINE bool sweep(Step step);
  SPVDSL_INLINE bool update(ir::Value value, Step step);
  SPVDSL_INLINE Interval given(Facts facts, ir::Value value, uint32_t component, unsigned depth = 0) const;
  SPVDSL_INLINE bool follows(Facts facts, const Relation& relation, unsigned depth) const;
  SPVDSL_INLINE bool follows_from_definition(Facts facts, const Relation& relation, unsigned depth) const;

  // The rules, in range_rules.ipp. Each gives one component of an instruction's result from what is known so far.
  SPVDSL_INLINE Interval evaluate(ir::Value id, uint32_t component) const;
  SPVDSL_INLINE Interval merged(ir::Value id, uint32_t component) const;
  SPVDSL_INLINE Interval loaded(ir::Value id, uint32_t component) const;
  SPVDSL_INLINE Interval part_of(ir::Value id, uint32_t component) const;
  SPVDSL_INLINE Interval compared(ir::Value id, const Relation& relation, uint32_t component) const;
  SPVDSL_INLINE Interval selected(ir::Value id, uint32_t component) const;
  SPVDSL_INLINE Interval computed(ir::Value id, uint32_t component) const;
  SPVDSL_INLINE Interval extended(ir::Value id, uint32_t component) const;

  const ir::Module& module_;
  Conditions conditions_;
  Sources sources_;
  /// Callers first.
  std::vector<ir::FunctionId> functions_;
  /// Where each value's components start in `intervals_`, and so where those of the one before it end.
  std::vector<uint32_t> starts_;
  std::vector<Interval> intervals_;
};

}  // namespace spvdsl::detail::analysis

#ifndef SPVDSL_COMPILED
#include "spvdsl/analysis/range_rules.ipp"
#include "spvdsl/analysis/ranges.ipp"
#endif

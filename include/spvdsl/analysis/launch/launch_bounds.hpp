// Turns a condition in a kernel into a Formula that says whether it is sure to hold in a given launch.
//
// Ranges knows only what holds in every launch. This follows a value's definition under the conditions of the place
// that asks, down to the launch's own numbers, and falls back on Ranges for the rest. It does not follow calls or
// variables, so it says most after inlining and promotion.
#pragma once

#include <map>

#include "spvdsl/analysis/launch/fixed_memory.hpp"
#include "spvdsl/analysis/launch/premises.hpp"
#include "spvdsl/analysis/loops.hpp"
#include "spvdsl/analysis/ranges.hpp"

namespace spvdsl::detail::analysis {

class LaunchBounds {
 public:
  using Node = Formula::Node;

  LaunchBounds(const ir::Module& module, Formula& formula) : module_(module), formula_(formula) {}

  /// The values that a bool can have at an instruction.
  SPVDSL_INLINE Node truth_at(ir::Value instruction, ir::Value condition);
  /// A bool that is true if no invocation gets to the instruction.
  SPVDSL_INLINE Node is_unreached(ir::Value instruction);

 private:
  using Op = Formula::Op;
  using Given = Premises::Id;

  /// A sum whose bounds are tighter than those of its terms tell.
  struct Shortcut {
    Sum sum;
    Premise from;
    /// The sum is `from.left` with the bits of `from.right` cleared. Otherwise it is the gap between the two.
    bool is_masked = false;
  };

  SPVDSL_INLINE Node of(Term term, Given given);
  SPVDSL_INLINE Node narrowed(Term term, Node node, Given given);
  SPVDSL_INLINE Node defined(Term term, Given given);
  SPVDSL_INLINE Node built_in(Term term);
  SPVDSL_INLINE Node extended(Term term, Given given);
  /// For an arm of a select, or a source of a phi.
  SPVDSL_INLINE Node on_one_way(Term term, Given given);
  /// Each fork would double the lists of premises. After a few, a way starts afresh with its own.
  Given kept_on_a_way(Given given) const { return forks_ < 3 ? given : 0; }
  SPVDSL_INLINE Node merged(Term phi, Given given);
  SPVDSL_INLINE Node carried(Term phi, Given given);
  SPVDSL_INLINE std::optional<Node> counting(const Loop& loop, Op op, Given given);
  SPVDSL_INLINE bool keeps_doubling(Term term) const;

  // In launch_sums.ipp.
  /// Like of(), and also tries the other ways of grouping the term's sum.
  SPVDSL_INLINE Node regrouped(Term term, Given given);
  SPVDSL_INLINE Node total(const Sum& sum, unsigned bits, Given given);
  SPVDSL_INLINE std::vector<Shortcut> shortcuts_for(const Sum& sum, Given given);
  SPVDSL_INLINE Shortcut gap_of(Premise premise) const;
  SPVDSL_INLINE Node bounds_of(const Shortcut& shortcut, Given given);
  SPVDSL_INLINE std::optional<Node> by_shortcuts(const Sum& sum, unsigned bits, Given given, unsigned taken);

  Node number(unsigned bits, uint64_t value) { return formula_.constant(Interval::exactly(bits, value)); }
  Node in_any_launch(Term term) {
    return formula_.constant(module_.type_of(term.value).kind == ir::Kind::pointer
                                 ? built_in_range(module_, built_in_of(term), term.component)
                                 : ranges_.of(term.value, term.component));
  }
  uint32_t built_in_of(Term term) const {
    return module_.find_decoration(module_.details(term.value).decorations, spv::DecorationBuiltIn)
        .value_or(spv::BuiltInMax);
  }

  const ir::Module& module_;
  Formula& formula_;
  Ranges ranges_{module_};
  Loops loops_{module_};
  Terms terms_{module_, &ranges_.sources()};
  Premises premises_{module_, ranges_.conditions(), ranges_.sources()};
  FixedMemory memory_{module_};
  std::map<std::array<uint32_t, 3>, Node> nodes_, regrouped_;
  std::map<Given, std::vector<Shortcut>> gaps_;
  unsigned forks_ = 0;
  /// These bound the stack and the time. Past either, a term has the range that it has in any launch.
  unsigned depth_ = 0;
  unsigned steps_left_ = 100'000;
};

}  // namespace spvdsl::detail::analysis

#ifndef SPVDSL_COMPILED
#include "spvdsl/analysis/launch/launch_bounds.ipp"
#include "spvdsl/analysis/launch/launch_sums.ipp"
#endif

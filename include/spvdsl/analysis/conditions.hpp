// What the branches, loop tests and early exits before an instruction say about integers and bools.
//
//   if (i >= n) return;       // From here on, i < n.
//   if (a < 4 && b != 0) {}   // Within, both hold.
#pragma once

#include <optional>
#include <vector>

#include "spvdsl/analysis/interval.hpp"
#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::analysis {

/// `left` stands in this order to `right`. Without a `right`, the bool `left` is compared with false.
struct Relation {
  ir::Value left, right;
  Order order = Order::equal;
  bool is_signed = false;
};

/// What a comparison of integers tests; nothing for any other instruction.
SPVDSL_INLINE std::optional<Relation> relation_of(const ir::Module& module, ir::Value comparison);

/// Names a list of relations that all hold. None is the empty list.
using Facts = ir::Handle<struct FactsTag>;

class Conditions {
 public:
  SPVDSL_INLINE explicit Conditions(const ir::Module& module);

  Facts before(ir::Value instruction) const { return before_[instruction.index]; }
  /// What an OpSelect may assume of the operand that it picks when its condition is `truth`.
  Facts within(ir::Value selection, bool truth) const { return (truth ? if_true_ : if_false_)[selection.index]; }
  /// What holds of the values that an exit, a test, a construct or a call passes on.
  Facts passing(ir::Value source) const { return if_false_[source.index] ? if_false_[source.index] : before(source); }

  /// Calls `visit` on each relation that names the value, turned so that the value is on its left. Only the newest
  /// facts are looked at, which keeps a kernel with thousands of early exits from taking quadratic time.
  template <class Visit>
  void for_each_about(ir::Value value, Facts facts, Visit&& visit) const {
    if (is_named_[value.index] == 0) return;
    for_each(facts, [&](const Relation& each) {
      if (each.left == value) visit(each);
      if (each.right == value) visit(Relation{value, each.left, mirrored(each.order), each.is_signed});
    });
  }

  /// Likewise on each relation as it is.
  template <class Visit>
  void for_each(Facts facts, Visit&& visit) const {
    for (unsigned seen = 0; facts && seen < most_facts; facts = links_[facts.index].earlier, ++seen)
      visit(links_[facts.index].relation);
  }

 private:
  static constexpr unsigned most_facts = 128;

  struct Link {
    Relation relation;
    Facts earlier;
  };
  /// What holds on some way through the code; nothing if there is no such way.
  using Way = std::optional<Facts>;

  SPVDSL_INLINE Facts with(Facts facts, Relation relation);
  SPVDSL_INLINE Facts assuming(Facts facts, ir::Value condition, bool truth, unsigned depth = 0);
  SPVDSL_INLINE Facts counting(Facts facts, ir::Value loop);
  SPVDSL_INLINE Way either(Way a, Way b) const;
  SPVDSL_INLINE Way visit(ir::RegionId region, Facts facts);
  SPVDSL_INLINE Way visit(ir::Value instruction, Facts facts);

  const ir::Module& module_;
  std::vector<Link> links_{1};
  std::vector<Facts> before_, if_true_, if_false_;
  std::vector<uint8_t> is_named_;
  /// For each loop's body: what holds at all of its `continue`s.
  std::vector<Way> continued_;
};

}  // namespace spvdsl::detail::analysis

#ifndef SPVDSL_COMPILED
#include "spvdsl/analysis/conditions.ipp"
#endif

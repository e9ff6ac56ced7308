// What is known of terms where an instruction runs. Beyond Conditions, it takes apart all() and any(), and the bools
// that a short-circuiting && or || leaves in a phi.
#pragma once

#include <map>
#include <vector>

#include "spvdsl/analysis/conditions.hpp"
#include "spvdsl/analysis/launch/terms.hpp"

namespace spvdsl::detail::analysis {

/// As Relation, on terms.
struct Premise {
  Term left, right;
  Order order = Order::equal;
  bool is_signed = false;

  friend bool operator==(const Premise&, const Premise&) = default;
};

/// Numbers lists of premises, from 0 for the empty one.
class Premises {
  using Role = ir::Role;

 public:
  using Id = uint32_t;

  Premises(const ir::Module& module, const Conditions& conditions, const Sources& sources)
      : module_(module), conditions_(conditions), sources_(sources), terms_(module, &sources) {}

  /// The reference lasts as long as this does.
  const std::vector<Premise>& operator[](Id id) const { return lists_.at(id); }

  Id with(Id known, Facts facts) {
    return extended({known, facts.index, 0, 0}, [&](std::vector<Premise>& list) { add(list, facts, 0); });
  }
  Id with(Id known, Term condition, bool truth) {
    return extended({known, condition.value.index, condition.component, truth ? 1U : 2U},
                    [&](std::vector<Premise>& list) { add(list, condition, truth, 0); });
  }

 private:
  static constexpr size_t longest_list = 48;
  static constexpr unsigned deepest = 8;

  template <class Extend>
  Id extended(const std::array<uint32_t, 4>& key, Extend&& extend) {
    if (const auto found = ids_.find(key); found != ids_.end()) return found->second;
    std::vector<Premise> list = lists_.at(key[0]);
    extend(list);
    if (list.size() == lists_.at(key[0]).size()) return ids_[key] = key[0];
    const auto id = static_cast<Id>(lists_.size());
    lists_.emplace(id, std::move(list));
    return ids_[key] = id;
  }

  /// False if the list does not gain it.
  bool add(std::vector<Premise>& list, const Premise& premise) const {
    // Each use of an undefined value may see another number.
    if (terms_.op_of(premise.left) == spv::OpUndef || terms_.op_of(premise.right) == spv::OpUndef) return false;
    if (list.size() >= longest_list || std::ranges::count(list, premise) != 0) return false;
    list.push_back(premise);
    return true;
  }

  void add(std::vector<Premise>& list, Facts facts, unsigned depth) const {
    conditions_.for_each(facts, [&](const Relation& each) {
      if (each.right) {
        add(list, {terms_.of(each.left), terms_.of(each.right), each.order, each.is_signed});
      } else {
        add(list, terms_.of(each.left), each.order == Order::not_equal, depth);
      }
    });
  }

  void add(std::vector<Premise>& list, Term condition, bool truth, unsigned depth) const {
    if (depth > deepest || !add(list, {condition, {}, truth ? Order::not_equal : Order::equal})) return;
    if (const std::optional<Relation> relation = relation_of(module_, condition.value)) {
      add(list, {terms_.of(relation->left, condition.component), terms_.of(relation->right, condition.component),
                 truth ? relation->order : negated(relation->order), relation->is_signed});
      return;
    }
    const spv::Op op = terms_.op_of(condition);
    if (op == spv::OpLogicalNot) return add(list, terms_.operand(condition, Role::x), !truth, depth + 1);
    if (op == (truth ? spv::OpLogicalAnd : spv::OpLogicalOr)) {
      for (const Role role : {Role::x, Role::y}) add(list, terms_.operand(condition, role), truth, depth + 1);
    } else if (op == (truth ? spv::OpAll : spv::OpAny)) {
      const ir::Value each = ir::input(module_, condition.value, Role::x);
      for (uint32_t i = 0; i < (std::min)(module_.type_of(each).length, 4U); ++i)
        add(list, terms_.of(each, i), truth, depth + 1);
    } else if (op == spv::OpPhi && !terms_.is_carried(condition.value)) {
      add_only_way(list, condition, truth, depth + 1);
    }
  }

  /// If only one source can give the phi this value, then control came that way.
  void add_only_way(std::vector<Premise>& list, Term phi, bool truth, unsigned depth) const {
    const Source* only = nullptr;
    for (const Source& source : sources_.of(phi.value)) {
      const Term passed = terms_.of(source.value, phi.component);
      bool is_ruled_out = terms_.known(passed).has_value() && (*terms_.known(passed) != 0) != truth;
      conditions_.for_each(conditions_.passing(source.passed_by), [&](const Relation& each) {
        is_ruled_out |= !each.right && terms_.of(each.left) == passed && (each.order == Order::not_equal) != truth;
      });
      if (is_ruled_out) continue;
      if (only != nullptr) return;
      only = &source;
    }
    if (only == nullptr) return;
    add(list, terms_.of(only->value, phi.component), truth, depth);
    add(list, conditions_.passing(only->passed_by), depth);
  }

  const ir::Module& module_;
  const Conditions& conditions_;
  const Sources& sources_;
  Terms terms_;
  std::map<Id, std::vector<Premise>> lists_{{0, {}}};
  std::map<std::array<uint32_t, 4>, Id> ids_;
};

}  // namespace spvdsl::detail::analysis

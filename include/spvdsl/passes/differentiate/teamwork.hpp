// What the invocations of a workgroup do together for a derivative: wait, agree, and clear or copy shared variables.
#pragma once

#include "spvdsl/analysis/shared/barriers.hpp"
#include "spvdsl/analysis/uniformity.hpp"
#include "spvdsl/ir/build/synchronization.hpp"
#include "spvdsl/passes/differentiate/numbers.hpp"
#include "spvdsl/passes/differentiate/outline.hpp"

namespace spvdsl::detail::passes::gradients {

using analysis::Across;

inline bool is_shared(const ir::Module& module, Value root) {
  return root && module.type_of(root).storage == spv::StorageClassWorkgroup;
}

/// Whether only one invocation sees this root.
inline bool is_private(const ir::Module& module, Value root) {
  const spv::StorageClass storage = module.type_of(root).storage;
  return module[root].op() == spv::OpVariable &&
         (storage == spv::StorageClassFunction || storage == spv::StorageClassPrivate);
}

inline Expr built_in(ir::Builder& b, spv::BuiltIn which, TypeId type = ir::uint_type) {
  return {b, b.load(b.builtin_input(which, type))};
}

/// An operation of the subgroup, whose scope is put before these operands.
inline Expr in_subgroup(ir::Builder& b, spv::Op op, TypeId type, ir::Operands operands) {
  ir::SmallList<ir::Operand> all{b.module.u32(spv::ScopeSubgroup)};
  all.append(operands);
  return {b, b.emit(op, type, all)};
}

class Teamwork {
 public:
  Teamwork(ir::Builder& builder, const Outline& outline)
      : b_(builder), module_(builder.module), outline_(outline), uniformity_(module_), barriers_(module_) {}

  const analysis::Uniformity& uniformity() const { return uniformity_; }

  /// Whether the whole workgroup is sure to run this statement together.
  bool all_reach(Value statement) const {
    return uniformity_.of_control(statement) >= Across::workgroup || barriers_.is_beside_barrier(statement);
  }

  /// Which invocations must run this instruction together.
  Across joins(Value id) const {
    const ir::Operation& row = ir::operation_of(module_, id);
    if (row.group == ir::Group::control || !row.has(ir::convergent)) return Across::nothing;
    bool is_of_workgroup = false;
    const auto note = [&](Value scope) { is_of_workgroup |= module_.known(scope) != spv::ScopeSubgroup; };
    if (row.group == ir::Group::barrier) note(ir::input(module_, id, Role::execution_scope));
    for (const ir::Operand each : module_.operands(id)) {
      if (each.is_value() && module_.type_of(each.value()).kind == ir::Kind::coop_matrix)
        note(module_.shape_of(module_.type_id(each.value())).scope);
    }
    if (module_.type_of(id).kind == ir::Kind::coop_matrix) note(module_.shape_of(module_.type_id(id)).scope);
    return is_of_workgroup ? Across::workgroup : Across::subgroup;
  }

  Across joins_within(Value construct) const {
    Across widest = Across::nothing;
    for (const Value id : outline_.inside(construct)) widest = (std::max)(widest, joins(id));
    return widest;
  }

  void wait(Across who = Across::workgroup, bool for_buffers = false) {
    ir::plain_barrier(
        b_, spv::OpControlBarrier, who == Across::subgroup ? spv::ScopeSubgroup : spv::ScopeWorkgroup,
        spv::MemorySemanticsWorkgroupMemoryMask | ir::bit_if(for_buffers, spv::MemorySemanticsUniformMemoryMask));
  }

  /// The largest of the invocations' uints.
  Expr largest(Expr own, Across among) {
    if (among == Across::subgroup) {
      return in_subgroup(b_, spv::OpGroupNonUniformUMax, ir::uint_type,
                         {ir::literal(spv::GroupOperationReduce), own.id()});
    }
    if (!meeting_) meeting_ = b_.global(ir::uint_type, spv::StorageClassWorkgroup, {});
    const Expr meeting = own.with(meeting_);
    wait();
    when(equal(built_in(b_, spv::BuiltInLocalInvocationIndex), 0), [&] { meeting.store(own.like(0)); });
    wait();
    ir::atomic(b_, spv::OpAtomicUMax, {meeting_, own});
    wait();
    return meeting.load();
  }

  /// An array with room for one invocation's share of a shared variable.
  TypeId share_type(Value variable) {
    const TypeId whole = module_.type_of(variable).element;
    return module_.array(module_.plain(ir::innermost(module_, whole)), share_length(whole));
  }

  /// Calls `visit` with the position in the share, and a pointer, for each element of this invocation's share.
  void each_of_share(Value variable, const std::function<void(Expr, Expr)>& visit) {
    const TypeId whole = module_.type_of(variable).element;
    const Expr count = elements_in(whole);
    const Expr own = built_in(b_, spv::BuiltInLocalInvocationIndex);
    const uint32_t subgroups = module_.header.subgroups;
    const Expr stride = subgroups != 0 ? built_in(b_, spv::BuiltInSubgroupSize) * subgroups : fewest_invocations();
    repeat(share_length(whole), false, [&](Expr position) {
      const Expr flat = (position * stride) + own;
      when(flat < count, [&] {
        Expr pointer = flat.with(variable), rest = flat;
        while (module_[pointer.type().element].is_array()) {
          const Expr inner = elements_in(module_[pointer.type().element].element);
          pointer = vouched(pointer[rest / inner]);
          rest = rest % inner;
        }
        visit(position, pointer);
      });
    });
  }

  /// The caller waits before and after.
  void clear(Value variable) {
    each_of_share(variable, [&](Expr, Expr element) { element.store(b_.zero(module_.plain(element.type().element))); });
  }

  /// A copy reads all of a shared variable, even where the program has written nothing.
  void clear_at_entry(const std::vector<Value>& roots) {
    const ir::RegionId start = module_.add_region();
    b_.inside(start, [&] {
      for (const Value root : roots) {
        if (is_shared(module_, root) && module_.operands(root).empty()) clear(root);
      }
      if (module_[start].first) wait();
    });
    module_.insert_all(module_[module_.header.entry].body, {}, start);
  }

  /// Spares an access that is sure to be in range its check.
  static Expr vouched(Expr pointer) {
    pointer.module().edit(pointer).marks |= ir::mark_in_range;
    return pointer;
  }

 private:
  Expr u32(uint32_t number) { return {b_, module_.u32(number)}; }

  Expr elements_in(TypeId type) {
    if (!module_[type].is_array()) return u32(1);
    const Expr inner = elements_in(module_[type].element);
    return inner * inner.with(module_.length_of(type)).to(ir::uint_type);
  }

  Expr fewest_invocations() {
    constexpr uint32_t smallest_subgroup = 4;
    if (module_.header.subgroups != 0) return u32(module_.header.subgroups * smallest_subgroup);
    Expr count = u32(1);
    for (const Value side : module_.header.workgroup_size) count = side ? count * count.with(side) : count;
    return count;
  }

  Expr share_length(TypeId whole) {
    const Expr count = elements_in(whole);
    return divide_up(count, fewest_invocations());
  }

  ir::Builder& b_;
  ir::Module& module_;
  const Outline& outline_;
  const analysis::Uniformity uniformity_;
  const analysis::SharedBarriers barriers_;
  Value meeting_;
};

}  // namespace spvdsl::detail::passes::gradients

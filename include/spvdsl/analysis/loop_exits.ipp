// Follows each exit back through its operands and the branches around it, until something that a pass may change.
#include "spvdsl/analysis/loop_exits.hpp"

#include "spvdsl/ir/core/regions.hpp"

namespace spvdsl::detail::analysis {

SPVDSL_INLINE void LoopExits::look_at(ir::Value loop) {
  loop_ = loop;
  footprint_ = effects_.of(loop);
  exits_.clear();
  writers_.clear();
  has_continue_ = false;
  for (const ir::RegionId region : module_.regions_of(loop)) visit(region, {});
}

SPVDSL_INLINE void LoopExits::visit(ir::RegionId region, ir::Value around) {
  module_.for_each(region, [&](ir::Value id) {
    states_[id.index] = {loop_, around};
    const ir::Operation& row = ir::operation_of(module_, id);
    if (!ir::is_exit_or_test(module_, id)) {
      if (row.has(ir::ends_region | ir::ends_invocation)) exits_.push_back(id);
    } else if (ir::target_of(module_, id) == module_.regions_of(loop_)[0]) {
      if (ir::kind_of_exit(module_, id) == ir::exit_break) exits_.push_back(id);
      has_continue_ |= ir::kind_of_exit(module_, id) == ir::exit_continue;
    }
    if (row.has(ir::writes_memory)) writers_.push_back(id);
    for (const ir::RegionId inner : module_.regions_of(id)) {
      if (inner) visit(inner, id);
    }
  });
}

SPVDSL_INLINE void LoopExits::follow(ir::Value id) {
  if (is_inside(id) && !std::exchange(states_[id.index].is_followed, true)) waiting_.push_back(id);
}

SPVDSL_INLINE bool LoopExits::memory_may_change(ir::Value pointer) {
  const ir::Value origin = origin_of(module_, pointer);
  if (is_inside(origin)) {
    // Each pass has a new variable, which holds what that pass writes.
    follow(origin);
    for (const ir::Value writer : writers_) {
      for (const ir::Operand each : module_.operand_list(writer)) {
        if (each.is_value() && origin_of(module_, each.value()) == origin) follow(writer);
      }
    }
    return false;
  }
  const ir::Type type = module_.type_of(origin ? origin : pointer);
  const unsigned access = type.access | module_.type_of(pointer).access;
  if (!pointer || (access & (ir::access_any_coherent | ir::access_non_private | ir::access_volatile)) != 0) return true;
  switch (type.storage) {
    case spv::StorageClassWorkgroup: return true;
    case spv::StorageClassInput:
    case spv::StorageClassPushConstant: return false;
    case spv::StorageClassFunction:
    case spv::StorageClassPrivate: return effects_.may_write(footprint_, pointer);
    default: return (footprint_.traits & ir::orders_memory) != 0 || effects_.may_write(footprint_, pointer);
  }
}

SPVDSL_INLINE bool LoopExits::changes_by_itself(ir::Value id) {
  const ir::Operation& row = ir::operation_of(module_, id);
  if (row.op() == spv::OpPhi || row.op() == spv::OpLoopMerge || row.op() == spv::OpLabel) return true;
  const Footprint own = row.op() == spv::OpFunctionCall ? effects_.of(id) : Footprint{.traits = row.traits};
  if (own.is_opaque || row.group == ir::Group::unknown || (own.traits & (ir::varies | ir::convergent)) != 0)
    return true;
  for (const ir::Value origin : own.reads) {
    if (memory_may_change(origin)) return true;
  }
  if (row.op() == spv::OpFunctionCall) return false;
  const ir::Operands operands = module_.operand_list(id);
  for (uint32_t i = 0; i < operands.size(); ++i) {
    if (operands[i].is_value() && (row.rule_at(i).use & ir::use_read) != 0 && memory_may_change(operands[i].value()))
      return true;
  }
  return false;
}

SPVDSL_INLINE bool LoopExits::may_change(ir::Value fixed) {
  // Which exits a pass reaches depends on the `continue`s before them.
  if (has_continue_ && exits_.size() > 1) return true;
  waiting_.clear();
  for (const ir::Value exit : exits_) follow(exit);
  while (!waiting_.empty()) {
    const ir::Value id = waiting_.back();
    waiting_.pop_back();
    if (id == fixed) continue;
    if (changes_by_itself(id)) return true;
    follow(around(id));
    if (module_[id].op() == spv::OpBranchConditional) {
      follow(ir::input(module_, id, ir::Role::condition));
    } else if (!ir::operation_of(module_, id).has(ir::ends_region)) {
      for (const ir::Operand each : module_.operand_list(id)) {
        if (each.is_value()) follow(each.value());
      }
    }
  }
  return false;
}

}  // namespace spvdsl::detail::analysis

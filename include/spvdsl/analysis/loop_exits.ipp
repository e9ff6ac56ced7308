// Follows each exit back through its operands and the branches around it, until something that a pass may change.
#include "spvdsl/analysis/loop_exits.hpp"

#include <optional>
#include <utility>

#include "spvdsl/analysis/shared/concurrent_code.hpp"
#include "spvdsl/ir/core/regions.hpp"

namespace spvdsl::detail::analysis {

SPVDSL_INLINE void LoopExits::look_at(ir::Value loop) {
  loop_ = loop;
  footprint_ = effects_.of(loop);
  exits_.clear();
  writers_.clear();
  jumps_.clear();
  deciding_jumps_ = 0;
  has_continue_ = false;
  visit(module_.regions_of(loop)[0], {});
  // A `continue` matters only if it can go round an exit.
  jumps_.resize(deciding_jumps_);
  visit(module_.regions_of(loop)[1], {});
}

SPVDSL_INLINE void LoopExits::visit(ir::RegionId region, ir::Value around) {
  const auto add_exit = [&](ir::Value id) {
    exits_.push_back(id);
    jumps_.push_back(id);
    deciding_jumps_ = jumps_.size();
  };
  ir::Value choice;
  module_.for_each(region, [&](ir::Value id) {
    const ir::Operation& row = ir::operation_of(module_, id);
    states_[id.index] = {loop_, around, row.op() == spv::OpPhi ? choice : ir::Value{}};
    if (row.op() != spv::OpPhi) choice = row.op() == spv::OpSelectionMerge ? id : ir::Value{};
    if (!ir::is_exit_or_test(module_, id)) {
      if (row.has(ir::ends_region | ir::ends_invocation)) add_exit(id);
    } else if (ir::target_of(module_, id) == module_.regions_of(loop_)[0]) {
      if (ir::kind_of_exit(module_, id) == ir::exit_break) add_exit(id);
      if (ir::kind_of_exit(module_, id) == ir::exit_continue) {
        has_continue_ = true;
        jumps_.push_back(id);
      }
    }
    if (row.has(ir::writes_memory)) writers_.push_back(id);
    for (const ir::RegionId inner : module_.regions_of(id)) {
      if (inner) visit(inner, id);
    }
  });
}

SPVDSL_INLINE ir::Value LoopExits::sole_source(ir::Value id) const {
  if (module_[id].op() != spv::OpPhi) return id;
  bool is_parameter = false;
  for (const ir::Value each : ir::parameters_of(module_, module_.regions_of(loop_)[1])) is_parameter |= each == id;
  if (!is_parameter) return id;
  ir::Value sole;
  ir::for_each_incoming(module_, loop_, [&](ir::Value phi, ir::Value incoming, ir::Value) {
    if (phi == id) sole = !sole || sole == incoming ? incoming : id;
  });
  return sole ? sole : id;
}

SPVDSL_INLINE void LoopExits::follow(ir::Value id) {
  if (!is_inside(id)) return;
  id = sole_source(id);
  if (is_inside(id) && std::exchange(states_[id.index].followed_in, search_) != search_) waiting_.push_back(id);
}

/// Whether two pointers into one variable part ways at constant indices, as `p.x` and `p.y` do.
inline bool are_separate_parts(const ir::Module& module, ir::Value first, ir::Value second) {
  const auto path_to = [&](ir::Value pointer) {
    std::vector<std::optional<int64_t>> path;
    for (; module[pointer].op() == spv::OpAccessChain; pointer = ir::input(module, pointer, ir::Role::pointer))
      path.insert(path.begin(), module.known(ir::input(module, pointer, ir::Role::index)));
    return path;
  };
  const auto one = path_to(first), other = path_to(second);
  for (size_t i = 0; i < one.size() && i < other.size(); ++i) {
    if (one[i] && other[i] && one[i] != other[i]) return true;
  }
  return false;
}

SPVDSL_INLINE bool LoopExits::local_may_change(ir::Value pointer) const {
  if (!effects_.may_write(footprint_, pointer)) return false;
  const ir::Value origin = origin_of(module_, pointer);
  if (footprint_.is_opaque || module_[origin].op() != spv::OpVariable) return true;
  for (const ir::Value writer : writers_) {
    for (const ir::Operand each : module_.operand_list(writer)) {
      if (!each.is_value() || module_.type_of(each.value()).kind != ir::Kind::pointer) continue;
      if (origin_of(module_, each.value()) != origin) continue;
      if (module_[writer].op() != spv::OpStore || !are_separate_parts(module_, pointer, each.value())) return true;
    }
  }
  return false;
}

SPVDSL_INLINE bool LoopExits::shared_may_change(ir::Value pointer) {
  if (effects_.may_write(footprint_, pointer)) return true;
  if (!barriers_) barriers_.emplace(module_);
  const std::vector<ir::Value> others = ConcurrentCode(module_, *barriers_, loop_).statements();
  for (const ir::Value each : others) {
    if (effects_.may_write(effects_.of(each), pointer)) return true;
  }
  return others.empty();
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
    case spv::StorageClassWorkgroup: return (footprint_.traits & ir::orders_memory) != 0 || shared_may_change(pointer);
    case spv::StorageClassInput:
    case spv::StorageClassPushConstant: return false;
    case spv::StorageClassFunction: return local_may_change(pointer);
    case spv::StorageClassPrivate: return effects_.may_write(footprint_, pointer);
    default: return (footprint_.traits & ir::orders_memory) != 0 || effects_.may_write(footprint_, pointer);
  }
}

SPVDSL_INLINE bool LoopExits::changes_by_itself(ir::Value id) {
  const ir::Operation& row = ir::operation_of(module_, id);
  if (const ir::Value choice = states_[id.index].choice) {
    follow(choice);
    ir::for_each_incoming(module_, choice, [&](ir::Value phi, ir::Value incoming, ir::Value) {
      if (phi == id) follow(incoming);
    });
    return false;
  }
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

SPVDSL_INLINE bool LoopExits::may_change(ir::Value fixed) { return search(fixed, nullptr); }

SPVDSL_INLINE std::optional<std::vector<ir::Value>> LoopExits::deciding_values() {
  std::vector<ir::Value> own_phis, deciding;
  if (search({}, &own_phis)) return std::nullopt;
  for (const ir::Value carried : ir::parameters_of(module_, module_.regions_of(loop_)[0])) {
    if (std::ranges::count(own_phis, carried) != 0) deciding.push_back(carried);
  }
  return deciding;
}

SPVDSL_INLINE bool LoopExits::follow_own_phi(ir::Value id) {
  bool is_own = false;
  ir::for_each_incoming(module_, loop_, [&](ir::Value phi, ir::Value incoming, ir::Value source) {
    if (phi != id) return;
    is_own = true;
    follow(incoming);
    follow(source);
  });
  return is_own;
}

SPVDSL_INLINE bool LoopExits::search(ir::Value fixed, std::vector<ir::Value>* own_phis) {
  ++search_;
  waiting_.clear();
  for (const ir::Value jump : jumps_) follow(jump);
  while (!waiting_.empty()) {
    const ir::Value id = waiting_.back();
    waiting_.pop_back();
    if (id == fixed) continue;
    if (own_phis != nullptr && ir::is_phi(module_, id) && !states_[id.index].choice && follow_own_phi(id)) {
      own_phis->push_back(id);
      continue;
    }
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

#include "spvdsl/passes/lower/matrix/memory_events.hpp"

#include <algorithm>

#include "spvdsl/ir/core/regions.hpp"

namespace spvdsl::detail::passes {

/// Storage of an origin. Device addresses, images and tensors count as buffers.
inline spv::StorageClass storage_of_origin(const ir::Module& module, ir::Value origin) {
  if (!origin || module.type_of(origin).kind != ir::Kind::pointer) return spv::StorageClassStorageBuffer;
  switch (const spv::StorageClass storage = module.type_of(origin).storage) {
    case spv::StorageClassFunction:
    case spv::StorageClassPrivate:
    case spv::StorageClassOutput: return spv::StorageClassPrivate;
    case spv::StorageClassWorkgroup: return storage;
    default: return spv::StorageClassStorageBuffer;
  }
}

inline bool may_be_one_memory(const ir::Module& module, ir::Value origin, ir::Value other) {
  const spv::StorageClass storage = storage_of_origin(module, origin);
  return storage == storage_of_origin(module, other) &&
         (storage == spv::StorageClassStorageBuffer || analysis::may_overlap(module, origin, other));
}

SPVDSL_INLINE bool may_jump(const ir::Module& module, ir::Value id) {
  return !ir::is_yield(module, id) &&
         (ir::is_exit_or_test(module, id) || ir::operation_of(module, id).has(ir::ends_region));
}

SPVDSL_INLINE MemoryEvents::MemoryEvents(const ir::Module& module, std::optional<uint32_t> log_binding)
    : module_(module), effects_(module), log_binding_(log_binding), places_(module.value_count()) {
  for (const ir::FunctionId function : module.reachable_functions()) survey(module[function].body, {});
}

SPVDSL_INLINE void MemoryEvents::survey(ir::RegionId region, ir::Value parent) {
  module_.for_each(region, [&](ir::Value id) {
    places_[id.index] = {.number = ++count_, .parent = parent};
    const auto [first, second] = module_.regions_of(id);
    if (first) survey(first, id);
    if (second) survey(second, id);
    if (!first) note_event(id);
    places_[id.index].end = count_;
  });
}

SPVDSL_INLINE void MemoryEvents::note_event(ir::Value id) {
  const ir::Operation& operation = ir::operation_of(module_, id);
  if (operation.is_pure()) return;
  analysis::Footprint footprint = effects_.of(id);
  // An operation on matrices that takes a function has every trait. What counts is what the function does.
  unsigned traits = operation.is_in(ir::Group::matrix, ir::Group::matrix_access) ? 0 : footprint.traits;
  for (const ir::Operand each : module_.operands(id)) {
    if (each.kind == ir::Operand::Kind::function) traits |= effects_.of(each.function()).traits;
  }
  std::erase_if(footprint.writes,
                [&](ir::Value origin) { return storage_of_origin(module_, origin) == spv::StorageClassPrivate; });
  const auto is_log = [&](ir::Value origin) {
    const ir::Decorations decorations = module_.details(origin).decorations;
    return log_binding_ && module_.find_decoration(decorations, spv::DecorationBinding) == log_binding_ &&
           module_.find_decoration(decorations, spv::DecorationDescriptorSet).value_or(0) == 0;
  };
  const bool logs = std::erase_if(footprint.writes, is_log) != 0;
  const bool only_logs =
      logs && (traits & ir::convergent) == 0 && std::ranges::all_of(footprint.reads, [&](ir::Value each) {
        return is_log(each) || (each && module_.type_of(each).storage == spv::StorageClassInput) ||
               storage_of_origin(module_, each) == spv::StorageClassPrivate;
      });
  const bool orders = footprint.is_opaque || ((traits & ir::orders_memory) != 0 && !only_logs);
  if (!orders && footprint.writes.empty()) return;
  places_[id.index].is_event = true;
  events_.push_back({id, orders, std::move(footprint.writes)});
}

SPVDSL_INLINE bool MemoryEvents::is_workgroup_barrier(ir::Value id) const {
  return ir::operation_of(module_, id).op() == spv::OpControlBarrier &&
         module_.known(ir::input(module_, id, ir::Role::execution_scope)) == spv::ScopeWorkgroup;
}

SPVDSL_INLINE bool MemoryEvents::may_share_memory(ir::Value pointer, ir::Value other) const {
  return may_be_one_memory(module_, analysis::origin_of(module_, pointer), analysis::origin_of(module_, other));
}

SPVDSL_INLINE bool MemoryEvents::contains(ir::Value construct, ir::Value id) const {
  const uint32_t number = places_[id.index].number;
  return number > places_[construct.index].number && number <= places_[construct.index].end;
}

SPVDSL_INLINE std::vector<MemoryEvents::Event>::const_iterator MemoryEvents::first_event_after(uint32_t number) const {
  return std::ranges::partition_point(events_,
                                      [&](const Event& each) { return places_[each.id.index].number <= number; });
}

SPVDSL_INLINE bool MemoryEvents::may_change(ir::Value pointer, ir::Value earlier, ir::Value later) const {
  if ((module_.type_of(pointer).access & ir::access_volatile) != 0) return true;
  // All of a loop can run between the two, unless it runs `earlier` again.
  uint32_t last = places_[later.index].number;
  for (ir::Value outer = places_[later.index].parent; outer && !contains(outer, earlier);
       outer = places_[outer.index].parent) {
    if (module_[outer].op() == spv::OpLoopMerge) last = places_[outer.index].end;
  }
  const ir::Value origin = analysis::origin_of(module_, pointer);
  const auto is_same = [&](ir::Value written) { return may_be_one_memory(module_, origin, written); };
  return std::any_of(first_event_after(places_[earlier.index].number), first_event_after(last),
                     [&](const Event& each) { return each.orders || std::ranges::any_of(each.writes, is_same); });
}

SPVDSL_INLINE bool MemoryEvents::is_ever_written(ir::Value pointer, bool by_matrices) const {
  const ir::Value origin = analysis::origin_of(module_, pointer);
  const auto is_same = [&](ir::Value written) { return analysis::may_overlap(module_, origin, written); };
  return std::ranges::any_of(events_, [&](const Event& each) {
    // The writes of a call are events of the function that it calls.
    const ir::Operation& operation = ir::operation_of(module_, each.id);
    return operation.op() != spv::OpFunctionCall && (operation.group == ir::Group::matrix_access) == by_matrices &&
           std::ranges::any_of(each.writes, is_same);
  });
}

SPVDSL_INLINE bool MemoryEvents::is_followed_by_barrier(ir::Value id) const {
  for (ir::Value at = id; at; at = places_[at.index].parent) {
    bool is_quiet = true;
    const auto check = [&](ir::Value each) {
      // A test leaves only its own loop, which lies within the construct.
      is_quiet =
          is_quiet && !is_event(each) && (module_[each].op() == spv::OpBranchConditional || !may_jump(module_, each));
    };
    const auto check_within = [&](ir::Value construct) {
      for (const ir::RegionId inner : module_.regions_of(construct)) {
        if (inner) module_.walk(inner, check);
      }
    };
    if (at != id) check_within(at);
    for (ir::Value next = module_[at].next; next && is_quiet; next = module_[next].next) {
      if (is_workgroup_barrier(next)) return true;
      is_quiet = !is_event(next) && !may_jump(module_, next);
      check_within(next);
    }
    if (!is_quiet) return false;
  }
  return false;
}

}  // namespace spvdsl::detail::passes

// Everything starts as uniform across the dispatch, and sweeps over the program narrow that until nothing changes.
//
// A sweep keeps a stack of the constructs that are open. Each entry says how uniformly control reaches the present
// instruction, among the invocations that entered that construct. A condition narrows its own entry. An exit narrows
// the entry of the construct that it leaves, since only those invocations that did not take it run the rest.
#include "spvdsl/analysis/uniformity.hpp"

#include <algorithm>
#include <optional>

#include "spvdsl/analysis/effects.hpp"
#include "spvdsl/analysis/sources.hpp"
#include "spvdsl/ir/core/regions.hpp"
#include "spvdsl/ir/ops/operation.hpp"
#include "spvdsl/ir/ops/queries.hpp"

namespace spvdsl::detail::analysis {

inline Across scope_of_input(const ir::Module& module, ir::Value variable) {
  const auto built_in = module.find_decoration(module.details(variable).decorations, spv::DecorationBuiltIn);
  switch (built_in.value_or(spv::BuiltInMax)) {
    case spv::BuiltInNumWorkgroups: return Across::dispatch;
    case spv::BuiltInWorkgroupId:
    case spv::BuiltInNumSubgroups: return Across::workgroup;
    case spv::BuiltInSubgroupSize: return module.header.has_workgroups() ? Across::workgroup : Across::subgroup;
    case spv::BuiltInSubgroupId: return Across::subgroup;
    default: return Across::nothing;
  }
}

/// Unless a module asks for more, Vulkan promises that a subgroup runs together only where its whole workgroup does.
inline Across scope_that_reconverges(const ir::Module& module) {
  const bool asks =
      std::any_of(module.header.modes.begin(), module.header.modes.end(), [](const ir::ExecutionMode& each) {
        return each.mode == spv::ExecutionModeMaximallyReconvergesKHR ||
               each.mode == spv::ExecutionModeSubgroupUniformControlFlowKHR;
      });
  return asks ? Across::subgroup : Across::workgroup;
}

class UniformitySolver {
 public:
  UniformitySolver(const ir::Module& module, ir::Pool<Across>& values, ir::Pool<Across>& control)
      : module_(module),
        effects_(module),
        sources_(module),
        values_(values),
        control_(control),
        contents_(module.value_count(), Across::dispatch),
        repeats_(module.region_count(), Across::dispatch),
        functions_(module.function_count()) {}

  void run() {
    for (ir::Value id{1}; id.index < module_.value_count(); ++id.index) {
      if (module_[id].op() == spv::OpUndef) values_[id.index] = Across::nothing;
    }
    const std::vector<ir::FunctionId> callees_first = module_.reachable_functions();
    while (std::exchange(changed_, false))
      std::for_each(callees_first.rbegin(), callees_first.rend(), [&](ir::FunctionId each) { sweep(each); });
  }

 private:
  struct FunctionScopes {
    /// How uniformly it is called, and how uniformly its callers agree on which return they take or whether they end.
    Across entered = Across::dispatch, returned = Across::dispatch, ended = Across::dispatch;
  };

  struct OpenConstruct {
    enum Kind : uint8_t { function, branch, cases, loop, iteration } kind;
    ir::RegionId region;
    Across scope;
  };

  void narrow(Across& scope, Across to) {
    changed_ = changed_ || to < scope;
    scope = (std::min)(scope, to);
  }

  void narrow(ir::Values values, Across to) {
    for (const ir::Value each : values) narrow(values_[each.index], to);
  }

  Across scope_of(ir::Value id, ir::Role role) const { return values_[ir::input(module_, id, role).index]; }

  /// Among the invocations that entered the open construct at this depth.
  Across control_within(size_t depth) const {
    Across scope = Across::dispatch;
    for (size_t i = depth; i < open_.size(); ++i) scope = (std::min)(scope, open_[i].scope);
    return scope;
  }

  /// Some invocations leave the construct at this depth, as uniformly as `taken` and the control flow allow.
  Across leave(size_t depth, Across taken = Across::dispatch) {
    taken = open_[depth].scope = (std::min)(taken, control_within(depth));
    // They miss the later iterations of each loop that they leave, from the very start of its body.
    for (size_t i = depth; i < open_.size(); ++i) {
      if (open_[i].kind == OpenConstruct::loop) narrow(repeats_[open_[i].region.index], taken);
    }
    return taken;
  }

  void leave_target(ir::Value exit, Across taken) {
    const ir::Exit kind = ir::kind_of_exit(module_, exit);
    if (kind == ir::exit_yield) return;
    const auto is_left = [&](const OpenConstruct& each) {
      return each.region == ir::target_of(module_, exit) &&
             (each.kind == OpenConstruct::iteration) == (kind == ir::exit_continue);
    };
    size_t depth = open_.size() - 1;
    while (!is_left(open_[depth])) --depth;
    leave(depth, taken);
  }

  void end_invocation(Across taken) { narrow(functions_[function_.index].ended, leave(0, taken)); }

  void sweep(ir::FunctionId id) {
    function_ = id;
    for (uint32_t i = 0; i < module_[id].parameter_count; ++i) compute(module_[id].parameter(i));
    sweep_within({OpenConstruct::function, {}, Across::dispatch}, module_[id].body);
  }

  /// Gives the construct's scope at the end of the region.
  Across sweep_within(OpenConstruct construct, ir::RegionId region) {
    open_.push_back(construct);
    module_.for_each(region, [&](ir::Value id) { sweep(id); });
    const Across at_end = open_.back().scope;
    open_.pop_back();
    return at_end;
  }

  void sweep_loop(ir::Value id) {
    const auto [body, continuing] = module_.regions_of(id);
    open_.push_back({OpenConstruct::loop, body, repeats_[body.index]});
    narrow(ir::parameters_of(module_, continuing),
           sweep_within({OpenConstruct::iteration, body, Across::dispatch}, body));
    sweep_within({OpenConstruct::branch, {}, Across::dispatch}, continuing);
    open_.pop_back();
    narrow(ir::results_of(module_, id), repeats_[body.index]);
  }

  void sweep(ir::Value id) {
    control_[id.index] = (std::min)(functions_[function_.index].entered, control_within(0));
    const auto [first, second] = module_.regions_of(id);
    switch (ir::operation_of(module_, id).op()) {
      case spv::OpSelectionMerge:
        for (const ir::RegionId arm : {first, second})
          sweep_within({OpenConstruct::branch, {}, scope_of(id, ir::Role::condition)}, arm);
        return narrow(ir::results_of(module_, id), scope_of(id, ir::Role::condition));
      case spv::OpLoopMerge: return sweep_loop(id);
      case spv::OpSwitch:
        return narrow(ir::results_of(module_, id),
                      sweep_within({OpenConstruct::cases, first, scope_of(id, ir::Role::selector)}, first));
      case spv::OpLabel:
        narrow(ir::parameters_of(module_, first), open_.back().scope);
        sweep_within({OpenConstruct::branch, {}, Across::dispatch}, first);
        return;
      case spv::OpBranch: return leave_target(id, Across::dispatch);
      case spv::OpBranchConditional: return leave_target(id, scope_of(id, ir::Role::condition));
      case spv::OpReturn:
      case spv::OpReturnValue: return narrow(functions_[function_.index].returned, leave(0));
      default:
        if (ir::operation_of(module_, id).has(ir::ends_invocation)) return end_invocation(Across::dispatch);
        compute(id);
        follow_calls(id);
        follow_writes(id);
    }
  }

  void follow_calls(ir::Value id) {
    for (const ir::Operand operand : module_.operands(id)) {
      if (operand.kind != ir::Operand::Kind::function) continue;
      FunctionScopes& callee = functions_[operand.word];
      const bool is_direct = ir::operation_of(module_, id).op() == spv::OpFunctionCall;
      narrow(callee.entered, is_direct ? control_[id.index] : Across::nothing);
      narrow(values_[id.index], callee.returned);
      if ((effects_.of(operand.function()).traits & ir::ends_invocation) != 0)
        end_invocation(is_direct ? callee.ended : Across::nothing);
    }
  }

  /// Invocations' own variables hold the same if they all make the same stores.
  void follow_writes(ir::Value id) {
    const ir::Operation& operation = ir::operation_of(module_, id);
    const ir::OperandView operands = module_.operands(id);
    const bool is_plain = operation.op() == spv::OpStore || operation.op() == spv::OpVariable;
    const auto write = [&](ir::Value origin) {
      const bool is_local = origin && module_[origin].phase == ir::Phase::run_time;
      const Across control = is_local ? control_within(0) : control_[id.index];
      narrow(contents_[origin.index], is_plain ? (std::min)(control, scope_of_operands(id)) : Across::nothing);
    };
    if (operation.op() == spv::OpVariable && !operands.empty()) write(id);
    for (uint32_t i = 0; i < operands.size(); ++i) {
      const bool is_pointer = operands[i].is_value() && module_.type_of(operands.value(i)).kind == ir::Kind::pointer;
      if (is_pointer && (operation.rule_at(i).use & ir::use_write) != 0) write(origin_of(module_, operands.value(i)));
    }
  }

  Across scope_of_operands(ir::Value id) const {
    Across scope = Across::dispatch;
    for (const ir::Operand operand : module_.operands(id)) {
      if (operand.is_value()) scope = (std::min)(scope, values_[operand.word]);
    }
    return scope;
  }

  /// Of what invocations read through one and the same pointer, image or tensor.
  Across scope_of_memory(ir::Value pointer) const {
    const ir::Type type = module_.type_of(pointer);
    const ir::Value origin = origin_of(module_, pointer);
    if (type.kind == ir::Kind::pointer) {
      if (type.storage == spv::StorageClassInput) return scope_of_input(module_, origin);
      if (type.storage == spv::StorageClassFunction || type.storage == spv::StorageClassPrivate)
        return module_[origin].op() == spv::OpVariable ? contents_[origin.index] : Across::nothing;
      if (type.storage == spv::StorageClassUniformConstant) return Across::dispatch;
      if (type.storage == spv::StorageClassWorkgroup || ir::passes_between_stages(type.storage)) return Across::nothing;
    } else if (module_.header.stage != spv::ExecutionModelGLCompute) {
      return Across::nothing;  // An input attachment gives each fragment a texel of its own.
    }
    const unsigned access = type.access | (origin ? module_.type_of(origin).access : 0);
    const bool may_change = (access & (ir::access_any_coherent | ir::access_non_private | ir::access_volatile)) != 0 ||
                            effects_.may_write(effects_.of(module_.header.entry), pointer);
    return may_change ? Across::nothing : Across::dispatch;
  }

  bool agrees_across_subgroup(ir::Value id, const ir::Operation& operation) const {
    const bool reduces = ir::has_operand(module_, id, ir::Role::group_operation) &&
                         ir::operand(module_, id, ir::Role::group_operation).word == spv::GroupOperationReduce;
    return (operation.has(ir::subgroup_uniform) || (reduces && operation.group == ir::Group::subgroup_arithmetic)) &&
           control_[id.index] >= reconverges_;
  }

  void compute(ir::Value id) {
    Across& scope = values_[id.index];
    const ir::Operation& operation = ir::operation_of(module_, id);
    if (sources_.has_sources(id)) {
      for (const Source& source : sources_.of(id))
        narrow(scope, source.value ? values_[source.value.index] : Across::nothing);
    } else if (agrees_across_subgroup(id, operation)) {
      narrow(scope, Across::subgroup);
    } else if (operation.has(ir::varies | ir::convergent)) {
      narrow(scope, Across::nothing);
    } else if (operation.op() != spv::OpVariable) {
      narrow(scope, scope_of_operands(id));
      const ir::OperandView operands = module_.operands(id);
      for (uint32_t i = 0; i < operands.size(); ++i) {
        if ((operation.rule_at(i).use & ir::use_read) != 0) narrow(scope, scope_of_memory(operands.value(i)));
      }
    }
  }

  const ir::Module& module_;
  const Effects effects_;
  const Sources sources_;
  const Across reconverges_ = scope_that_reconverges(module_);
  ir::Pool<Across>& values_;
  ir::Pool<Across>& control_;
  /// Of each local or private variable: what it holds.
  ir::Pool<Across> contents_;
  /// Of each loop's body: how many iterations run.
  ir::Pool<Across> repeats_;
  ir::Pool<FunctionScopes> functions_;
  ir::Pool<OpenConstruct> open_;
  ir::FunctionId function_;
  bool changed_ = true;
};

SPVDSL_INLINE Uniformity::Uniformity(const ir::Module& module)
    : values_(module.value_count(), Across::dispatch), control_(module.value_count(), Across::dispatch) {
  UniformitySolver(module, values_, control_).run();
}

}  // namespace spvdsl::detail::analysis

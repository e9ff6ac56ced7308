// Brings a module into the form that the two modes expect: no calls but of our own functions, and values in place of
// variables.
#pragma once

#include "spvdsl/passes/differentiate/activity.hpp"
#include "spvdsl/passes/differentiate/matrix_elements.hpp"
#include "spvdsl/passes/optimize/expand.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"

namespace spvdsl::detail::passes::gradients {

template <class Test>
std::vector<Value> instructions_where(const ir::Module& module, const Test& test) {
  std::vector<Value> found;
  for (const ir::FunctionId function : module.reachable_functions()) {
    module.walk(module[function].body, [&](Value id) {
      if (test(id)) found.push_back(id);
    });
  }
  return found;
}

/// Puts in front of each of these instructions what `replacement` records, and makes it a copy of the result.
inline void replace(ir::Module& module, const std::vector<Value>& chosen,
                    const std::function<Value(ir::Builder&, Value)>& replacement) {
  std::vector<bool> is_chosen(module.value_count());
  for (const Value id : chosen) is_chosen[id.index] = true;
  ir::Builder b(module);
  const std::function<void(ir::RegionId)> visit = [&](ir::RegionId region) {
    for (Value after; const Value id = module.following(region, after); after = id) {
      for (const ir::RegionId inner : module.regions_of(id)) {
        if (inner) visit(inner);
      }
      if (!is_chosen[id.index]) continue;
      module.place = module.details(id).place;
      b.cursor = {region, after};
      module.change(id, spv::OpCopyObject, {replacement(b, id)});
      module.details(id).name = {};
    }
  };
  for (const ir::FunctionId function : module.reachable_functions()) visit(module[function].body);
}

inline void simplify(ir::Module& module) {
  promote_variables(module);
  number_values(module);
  remove_dead_code(module);
}

/// The instruction that a defined built-in was built around, which its selections lead to.
inline Value built_in_within(const ir::Module& module, Value id, unsigned depth = 0) {
  constexpr unsigned deepest = 8;
  const GLSLstd450 op = extended_op(module, id);
  if (op == GLSLstd450Pow || op == GLSLstd450Atan2) return id;
  if (depth == deepest) return {};
  if (op == GLSLstd450FAbs) return built_in_within(module, ir::input(module, id, Role::arguments), depth + 1);
  if (module[id].op() != spv::OpSelect) return {};
  return built_in_within(module, ir::input(module, id, Role::if_false), depth + 1);
}

/// pow() and atan() pick constants at some points, such as pow(1, y), where their derivatives are not zero.
inline void restore_defined_built_ins(ir::Module& module) {
  const auto is_defined = [&](Value id) {
    return module[id].op() == spv::OpSelect && module[module.details(id).name] == ir::defined_built_in &&
           built_in_within(module, id);
  };
  replace(module, instructions_where(module, is_defined), [&](ir::Builder& b, Value id) {
    const TypeId type = module.type_id(id);
    Value smooth = built_in_within(module, id);
    ir::SmallList<ir::Operand> operands = module.operands(smooth).copy();
    // pow() was given the magnitude of its base.
    if (extended_op(module, smooth) == GLSLstd450Pow && extended_op(module, operands[2].value()) == GLSLstd450FAbs) {
      operands[2] = ir::input(module, operands[2].value(), Role::arguments);
      smooth = b.emit(spv::OpExtInst, type, operands);
    }
    const Value defined = b.emit(spv::OpSelect, type, module.operands(id).copy());
    return call_identity(b, surrogate_name, {defined, smooth});
  });
}

inline void flatten(ir::Module& module) {
  restore_defined_built_ins(module);
  inline_calls(module, instructions_where(module, [&](Value id) {
                 return ir::operation_of(module, id).op() == spv::OpFunctionCall &&
                        !callee_name(module, id).starts_with("spvdsl_");
               }));
  simplify(module);
}

/// A short loop is quicker written out than checkpointed, and a per-element function may hold anything.
inline void prepare(ir::Module& module, const Scope& scope) {
  constexpr uint32_t most_unrolled = 256;
  const Outline outline(module, scope);
  const Activity activity(module, scope, outline);
  std::vector<Value> loops, by_element;
  for (const Value id : outline.inside()) {
    const spv::Op op = ir::operation_of(module, id).op();
    if (op == spv::OpCooperativeMatrixPerElementOpNV && activity.takes_part(id)) by_element.push_back(id);
    if (op == spv::OpLoopMerge && (ir::operand(module, id, Role::control).word & spv::LoopControlDontUnrollMask) == 0)
      loops.push_back(id);
  }
  replace(module, by_element, as_loop_over_elements);
  if (unroll_loops(module, loops, most_unrolled) != 0 || !by_element.empty()) flatten(module);
}

}  // namespace spvdsl::detail::passes::gradients

#include "spvdsl/ir/build/builder.hpp"

namespace spvdsl::detail::ir {

inline void emit_passing(Builder& b, spv::Op op, Operands operands, Values passed) {
  if (passed.empty()) {
    b.emit(op, {}, operands);
    return;
  }
  SmallList<Operand> all;
  all.append(operands);
  for (const Value each : passed) all.push_back(each);
  b.emit(op, {}, all);
}

SPVDSL_INLINE Branch Builder::branch(Value condition, uint32_t control) {
  expect(condition, bool_type, "a condition");
  const Branch made{module.add_region(), module.add_region()};
  emit(spv::OpSelectionMerge, {}, {condition, made.then, made.otherwise, literal(control)});
  return made;
}

SPVDSL_INLINE Loop Builder::loop(List<uint32_t> control, Values passed) {
  const Loop made{module.add_region(), module.add_region()};
  SmallList<Operand> operands{made.body, made.continuing};
  for (const uint32_t word : control) operands.push_back(literal(word));
  if (control.empty()) operands.push_back(literal(spv::LoopControlMaskNone));
  emit_passing(*this, spv::OpLoopMerge, operands, passed);
  return made;
}

SPVDSL_INLINE RegionId Builder::switch_on(Value selector, uint32_t control, Values passed) {
  if (module.type_of(selector).kind != Kind::integer) refuse_type(selector, "an integer", "a switch's selector");
  const RegionId cases = module.add_region();
  emit_passing(*this, spv::OpSwitch, {selector, cases, literal(control)}, passed);
  return cases;
}

SPVDSL_INLINE RegionId Builder::add_case(RegionId cases, Values labels, bool is_default) {
  const RegionId body = module.add_region();
  SmallList<Operand> operands{body, literal(is_default ? 1 : 0)};
  for (const Value label : labels) {
    if (!module.known(label)) module.refuse("a case label must be a constant integer");
    operands.push_back(label);
  }
  module.insert(cases, module[cases].last, module.add(spv::OpLabel, {}, operands));
  return body;
}

SPVDSL_INLINE void Builder::leave(RegionId construct, Values passed) {
  emit_passing(*this, spv::OpBranch, {construct, literal(exit_break)}, passed);
}

SPVDSL_INLINE void Builder::leave_unless(Value condition, RegionId loop_body, Values passed) {
  expect(condition, bool_type, "a condition");
  emit_passing(*this, spv::OpBranchConditional, {condition, loop_body}, passed);
}

SPVDSL_INLINE void Builder::repeat(RegionId loop_body, Values passed) {
  emit_passing(*this, spv::OpBranch, {loop_body, literal(exit_continue)}, passed);
}

SPVDSL_INLINE void Builder::yield(Values passed) {
  emit_passing(*this, spv::OpBranch, {cursor.region, literal(exit_yield)}, passed);
}

SPVDSL_INLINE void Builder::return_(Value result) {
  if (result) {
    emit(spv::OpReturnValue, {}, {result});
  } else {
    emit(spv::OpReturn, {}, {});
  }
}

/// Qualifiers are no part of a pointer's type in SPIR-V.
inline bool can_pass(const Module& module, TypeId argument, TypeId parameter) {
  const Type a = module[argument];
  const Type p = module[parameter];
  return argument == parameter ||
         (a.kind == Kind::pointer && p.kind == Kind::pointer && a.element == p.element && a.storage == p.storage);
}

SPVDSL_INLINE Value Builder::call(FunctionId function, Values arguments) {
  const Function callee = module[function];
  if (arguments.size() != callee.parameter_count) {
    module.refuse({"'", module[callee.name], "' takes ", callee.parameter_count, " arguments"});
  }
  SmallList<Operand> operands{function};
  for (uint32_t i = 0; i < callee.parameter_count; ++i) {
    const TypeId parameter = module.type_id(callee.parameter(i));
    if (!can_pass(module, module.type_id(arguments[i]), parameter)) expect(arguments[i], parameter, "the argument");
    operands.push_back(arguments[i]);
  }
  return emit(spv::OpFunctionCall, callee.result, operands);
}

}  // namespace spvdsl::detail::ir

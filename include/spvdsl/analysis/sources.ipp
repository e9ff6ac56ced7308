#include "spvdsl/analysis/sources.hpp"

#include "spvdsl/ir/core/regions.hpp"
#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::detail::analysis {

SPVDSL_INLINE Sources::Sources(const ir::Module& module)
    : module_(module), entries_(module.value_count()), returns_(module.function_count()) {
  ir::EdgeFinder edges(module);
  for (const ir::FunctionId function : module.reachable_functions()) {
    module.walk(module[function].body, [&](ir::Value id) {
      edges.each_edge(id, [&](ir::Edge edge) {
        ir::for_each_passed(module, edge, [&](ir::Value phi, ir::Value value, ir::Value by) { add(phi, {value, by}); });
      });
      const spv::Op op = ir::operation_of(module, id).op();
      if (op == spv::OpReturnValue) returns_[function.index].push_back({ir::input(module, id, ir::Role::value), id});
      for (const ir::Operand operand : module.operands(id)) {
        if (operand.kind == ir::Operand::Kind::function) add_arguments(id, operand.function());
      }
    });
  }
}

SPVDSL_INLINE void Sources::add(ir::Value to, Source source) {
  if (entries_[to.index] == 0) {
    entries_[to.index] = static_cast<uint32_t>(lists_.size());
    lists_.emplace_back();
  }
  lists_[entries_[to.index]].push_back(source);
}

SPVDSL_INLINE void Sources::add_arguments(ir::Value call, ir::FunctionId callee) {
  const bool is_direct = ir::operation_of(module_, call).op() == spv::OpFunctionCall;
  for (uint32_t i = 0; i < module_[callee].parameter_count; ++i) {
    const ir::Value argument = is_direct ? ir::operands_from(module_, call, ir::Role::arguments).value(i) : ir::Value{};
    add(module_[callee].parameter(i), {argument, call});
  }
}

SPVDSL_INLINE bool Sources::has_sources(ir::Value value) const {
  const spv::Op op = ir::operation_of(module_, value).op();
  return op == spv::OpPhi || op == spv::OpFunctionParameter || op == spv::OpFunctionCall;
}

SPVDSL_INLINE ir::List<Source> Sources::of(ir::Value value) const {
  if (ir::operation_of(module_, value).op() != spv::OpFunctionCall) return lists_[entries_[value.index]];
  return returns_[ir::operand(module_, value, ir::Role::callee).word];
}

}  // namespace spvdsl::detail::analysis

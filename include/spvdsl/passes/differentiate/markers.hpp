// How a module says what to differentiate.
//
// A scope is the code between a begin and an end in one region. These instructions are opaque to other passes, and none
// outlives its trace. What must last until a whole kernel is differentiated is a call of a function that gives its
// first argument back, which costs nothing where no derivative is taken.
#pragma once

#include <string_view>

#include "spvdsl/ir/build/builder.hpp"
#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::detail::passes::gradients {

enum class Mode : uint8_t {
  forward,
  reverse,
  /// Reverse mode whose inputs are the learned buffers.
  learn,
};

/// Takes the Mode, as a literal.
inline constexpr auto OpBegin = static_cast<spv::Op>(4030);
/// Gives its first operand, as an input of the scope. In forward mode the second is its tangent.
inline constexpr auto OpInput = static_cast<spv::Op>(4031);
/// Takes the scope's output, if it has one. In reverse mode the second operand is its adjoint.
inline constexpr auto OpEnd = static_cast<spv::Op>(4032);
/// Follows an end, and gives the adjoint of an input or the tangent of the output.
inline constexpr auto OpDerivative = static_cast<spv::Op>(4033);
/// Takes the variables of a learned buffer: its values, its gradient and its loss scale.
inline constexpr auto OpLearned = static_cast<spv::Op>(4034);

/// No derivative passes through it.
inline constexpr std::string_view detach_name = "spvdsl_detach";
/// Its derivative is that of its second argument.
inline constexpr std::string_view surrogate_name = "spvdsl_with_derivative_of";
/// A detached argument of a user's rule. A second derivative that would need it is refused.
inline constexpr std::string_view rule_input_name = "spvdsl_rule_input";
/// A surrogate that takes the value of a user's function, what its rule gave, and then its arguments.
inline constexpr std::string_view rule_result_name = "spvdsl_rule_result";

inline bool is_surrogate(std::string_view callee) { return callee == surrogate_name || callee == rule_result_name; }

inline ir::Value mark(ir::Builder& b, spv::Op op, ir::TypeId type, ir::Operands operands) {
  const ir::Value made = b.emit(op, type, operands);
  b.module.edit(made).marks = ir::mark_opaque;
  return made;
}

/// Empty for anything but a call.
inline std::string_view callee_name(const ir::Module& module, ir::Value id) {
  if (ir::operation_of(module, id).op() != spv::OpFunctionCall) return {};
  return module[module[ir::operand(module, id, ir::Role::callee).function()].name];
}

/// Calls the function of this name that takes such arguments, and gives the first.
inline ir::Value call_identity(ir::Builder& caller, std::string_view name, ir::Values arguments) {
  ir::Module& module = caller.module;
  ir::SmallList<ir::TypeId> types;
  for (const ir::Value each : arguments) types.push_back(module.type_id(each));
  for (ir::FunctionId id{1}; id.index < module.function_count(); ++id.index) {
    bool matches = module[module[id].name] == name && module[id].parameter_count == types.size();
    for (uint32_t i = 0; matches && i < types.size(); ++i)
      matches = module.type_id(module[id].parameter(i)) == types[i];
    if (matches) return caller.call(id, arguments);
  }
  const ir::FunctionId function = module.add_function(name, types[0], types);
  ir::Builder b(module);
  b.inside(module[function].body, [&] { b.return_(module[function].parameter(0)); });
  return caller.call(function, arguments);
}

}  // namespace spvdsl::detail::passes::gradients

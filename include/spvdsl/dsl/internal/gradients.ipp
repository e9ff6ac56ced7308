#include "spvdsl/dsl/gradients.hpp"

#include "spvdsl/dsl/internal/trace.hpp"
#include "spvdsl/passes/differentiate/differentiate.hpp"

namespace spvdsl::detail::dsl {

namespace gradients = passes::gradients;

inline Trace& differentiated_trace(CallSite at, const Handle& used = {}) {
  Trace& t = Trace::at(at, used);
  t.finish = gradients::differentiate_scopes;
  return t;
}

SPVDSL_INLINE DerivativeScope::DerivativeScope(Sweep sweep, CallSite at) : sweep_(sweep) {
  using gradients::Mode;
  Trace& t = differentiated_trace(at);
  at_ = t.place();
  const Mode mode = sweep == Sweep::forward ? Mode::forward : sweep == Sweep::reverse ? Mode::reverse : Mode::learn;
  gradients::mark(t.b, gradients::OpBegin, {}, {ir::literal(static_cast<uint32_t>(mode))});
}

SPVDSL_INLINE Handle DerivativeScope::input(const Handle& x, const Arg* tangent) {
  Trace& t = Trace::at(at_, x);
  const ir::Value value = t.read(x);
  const ir::TypeId type = t.module.type_id(value);
  const ir::Type held = t.module[type];
  if (held.scalar_kind != ir::Kind::none && !held.of_floats())
    t.module.refuse(t.module.name_of(type) + " has no derivative; let the function capture it instead");
  ir::SmallList<ir::Operand> operands{value};
  if (tangent != nullptr) operands.push_back(t.value(*tangent, type));
  const ir::Value marked = gradients::mark(t.b, gradients::OpInput, type, operands);
  inputs_.push_back(t.variable(marked));
  return t.variable(marked);
}

SPVDSL_INLINE ir::SmallList<Handle> DerivativeScope::end(const Handle& output, const Arg* adjoint) {
  Trace& t = Trace::at(at_, output);
  const ir::Value value = t.read(output);
  ir::SmallList<ir::Operand> operands{value};
  if (adjoint != nullptr) operands.push_back(t.value(*adjoint, t.module.type_id(value)));
  ir::SmallList<ir::Value> wanted;
  if (sweep_ == Sweep::forward) {
    wanted.push_back(value);
  } else {
    for (const Handle& each : inputs_) wanted.push_back(t.read(each));
  }
  gradients::mark(t.b, gradients::OpEnd, {}, operands);
  ir::SmallList<Handle> derivatives;
  for (const ir::Value of : wanted)
    derivatives.push_back(t.variable(gradients::mark(t.b, gradients::OpDerivative, t.module.type_id(of), {of})));
  return derivatives;
}

SPVDSL_INLINE void declare_learned(const Handle& values, const Handle& gradient, const Handle& loss_scale) {
  Trace& t = differentiated_trace(latest_line, values);
  const auto variable = [&](const Handle& span) { return t.lvalues[t.root(t.check(span))].pointer; };
  gradients::mark(t.b, gradients::OpLearned, {}, {variable(values), variable(gradient), variable(loss_scale)});
}

inline Handle call_identity(Trace& t, std::string_view name, ir::Values arguments) {
  const ir::TypeId type = t.module.type_id(arguments[0]);
  // Runs that only check are compared, and would differ in which call defines the function. They are never compiled.
  if (t.watch != nullptr)
    return t.variable(t.b.emit(spv::OpUndef, type, {arguments[0], arguments[arguments.size() - 1]}));
  return t.variable(gradients::call_identity(t.b, name, arguments));
}

SPVDSL_INLINE Handle detached(const Arg& x) {
  Trace& t = Trace::at(x);
  return call_identity(t, gradients::detach_name, {t.value(x)});
}

SPVDSL_INLINE Handle with_surrogate(const Arg& value, const Arg& surrogate) {
  Trace& t = Trace::at(value);
  const ir::Value first = t.value(value);
  return call_identity(t, gradients::surrogate_name, {first, t.value(surrogate, t.module.type_id(first))});
}

SPVDSL_INLINE Handle rule_input(const Handle& x) {
  Trace& t = Trace::at(latest_line, x);
  return call_identity(t, gradients::rule_input_name, {t.read(x)});
}

SPVDSL_INLINE Handle rule_tangent(const Handle& x) {
  Trace& t = Trace::at(latest_line, x);
  const ir::Value value = t.read(x);
  return call_identity(t, gradients::surrogate_name, {t.b.zero(t.module.type_id(value)), value});
}

SPVDSL_INLINE Handle rule_result(std::initializer_list<Handle> given) {
  Trace& t = Trace::at(latest_line, *given.begin());
  ir::SmallList<ir::Value> arguments;
  for (const Handle& each : given) arguments.push_back(t.read(each));
  return call_identity(t, gradients::rule_result_name, arguments);
}

}  // namespace spvdsl::detail::dsl

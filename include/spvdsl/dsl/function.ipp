#include "spvdsl/dsl/function.hpp"

#include "spvdsl/dsl/trace.hpp"

namespace spvdsl::detail::dsl {

/// A subspan's offset and count are arguments. What it is a part of is visible everywhere.
inline Handle bind_span(Trace& t, const Handle& span, Callback<ir::Value()> next_parameter) {
  Location window = t.locations[span.location];
  if (window.kind != Location::Kind::window) return span;
  window.value = next_parameter();
  if (window.count) window.count = next_parameter();
  return t.add(window);
}

inline void pass_span(Trace& t, const Handle& span, TracedFunction& wanted, ir::SmallList<ir::Value>& values) {
  const Location view = t.locations[t.check(span)];
  const bool is_window = view.kind == Location::Kind::window;
  const uint32_t whole = is_window ? view.parent : span.location;
  if (t.locations[whole].scope != 0) {
    t.module.refuse(
        "a Function cannot take a local Array or a span at an address; pass a Var<std::array<T, N>>& or the Ptr");
  }
  wanted.arguments.push_back(whole);
  for (const ir::Value bound : {view.value, view.count}) {
    const bool is_passed = is_window && bound;
    if (is_passed) values.push_back(bound);
    wanted.arguments.push_back(is_passed ? t.module.type_id(bound).index : 0);
  }
}

inline ir::SmallList<Handle> bind_parameters(Trace& t, ir::FunctionId function, ir::List<CallArgument> arguments) {
  ir::SmallList<Handle> handles;
  uint32_t next = 0;
  const auto next_parameter = [&] { return t.module[function].parameter(next++); };
  for (const CallArgument& argument : arguments) {
    if (argument.passing == Passing::span) {
      handles.push_back(bind_span(t, argument.value.handle, next_parameter));
      continue;
    }
    const ir::Value parameter = next_parameter();
    handles.push_back(argument.passing == Passing::value ? t.variable(parameter)
                                                         : t.add({.assigned = true, .pointer = parameter}));
  }
  return handles;
}

inline ir::FunctionId trace_function(Trace& t, FunctionBody body, const TypeInfo* result,
                                     ir::List<CallArgument> arguments, ir::Values values) {
  ir::SmallList<ir::TypeId> types;
  for (const ir::Value value : values) types.push_back(t.module.type_id(value));
  const ir::FunctionId function = t.module.add_function({}, ir::void_type, types);
  if (result != nullptr) {
    const bool is_open = result->form == Form::opaque || result->count == dynamic || result->rows == dynamic;
    t.module.edit(function).result = is_open ? ir::TypeId{} : t.host.plain(*result);
  }
  const auto run = [&] {
    const Handle returned = body(bind_parameters(t, function, arguments).data());
    if (result == nullptr) return;
    const Arg value = Arg::traced(returned, t.place());
    record_jump(Jump::leave_function, nullptr, &value, value.at);
  };
  t.inside(t.module[function].body, run, {}, function);
  return function;
}

inline ir::FunctionId find_or_trace(Trace& t, TracedFunction wanted, Callback<ir::FunctionId()> trace) {
  for (const TracedFunction& known : t.functions) {
    if (known.identity != wanted.identity) continue;
    if (!known.function) t.module.refuse("a Function cannot call itself");
    if (known.arguments == wanted.arguments) return known.function;
  }
  const size_t entry = t.functions.size();
  t.functions.push_back(std::move(wanted));
  const ir::FunctionId function = trace();
  return t.functions[entry].function = function;
}

/// What the call passes: the value, or a variable that holds it.
inline ir::Value pass(Trace& t, const CallArgument& argument) {
  const ir::TypeId given =
      argument.value.is_traced() ? t.module.plain(t.type_of(t.check(argument.value.handle))) : ir::void_type;
  const ir::Value value = t.value(argument.value, t.host.plain_like(*argument.type, given));
  return argument.passing == Passing::value ? value : t.b.variable(t.module.type_id(value), value);
}

SPVDSL_INLINE Handle record_call(const std::shared_ptr<const void>& identity, FunctionBody body, const TypeInfo* result,
                                 std::initializer_list<CallArgument> arguments, Place at) {
  Trace& t = Trace::at(at);
  TracedFunction wanted{identity, {}, {}};
  ir::SmallList<ir::Value> values;
  ir::SmallList<ir::Value> copies;
  for (const CallArgument& argument : arguments) {
    if (argument.passing == Passing::span) {
      pass_span(t, argument.value.handle, wanted, values);
      continue;
    }
    values.push_back(pass(t, argument));
    wanted.arguments.push_back(t.module.type_id(values.back()).index);
    if (argument.passing == Passing::in_out) copies.push_back(values.back());
  }
  const ir::FunctionId function =
      find_or_trace(t, std::move(wanted), [&] { return trace_function(t, body, result, arguments, values); });
  t.move_to(at);
  const ir::Value returned = t.b.call(function, values);
  ++t.writes;
  const ir::Value* copy = copies.begin();
  for (const CallArgument& argument : arguments) {
    if (argument.passing == Passing::in_out) t.write(argument.value.handle.location, t.b.load(*copy++));
  }
  return result != nullptr ? t.variable(returned) : Handle{};
}

}  // namespace spvdsl::detail::dsl

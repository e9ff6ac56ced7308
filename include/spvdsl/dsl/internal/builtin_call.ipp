#include "spvdsl/dsl/internal/builtin_call.hpp"

#include "spvdsl/dsl/internal/trace.hpp"
#include "spvdsl/ir/ops/type_rules.hpp"

namespace spvdsl::detail::dsl {

inline Handle first_traced(std::initializer_list<Arg> arguments) {
  for (const Arg& argument : arguments) {
    if (argument.is_traced()) return argument.handle;
  }
  return {};
}

SPVDSL_INLINE CallResults call_builtin(ir::Overloads rows, size_t alike, std::initializer_list<Arg> arguments,
                                       CallSite at) {
  Trace& t = Trace::at(at, first_traced(arguments));
  ir::SmallList<ir::Value> values;
  ir::TypeId broad;
  for (const Arg& argument : arguments) {
    values.push_back(t.value(argument));
    if (values.size() <= alike && !t.module.type_of(values.back()).is_scalar()) broad = t.module.type_id(values.back());
  }
  for (size_t i = 0; broad && i < alike; ++i) {
    if (t.module.type_of(values[i]).is_scalar()) values[i] = t.b.splat(broad, values[i]);
  }
  const ir::Results results = ir::call(t.b, rows, values);
  const auto variable = [&](ir::Value value) { return value ? t.variable(value) : Handle{}; };
  return {variable(results.value), {variable(results.out[0]), variable(results.out[1])}};
}

SPVDSL_INLINE Handle call_atomic(ir::Overloads rows, const Handle& target, std::initializer_list<Arg> arguments,
                                 ir::List<uint32_t> flags, CallSite at) {
  Trace& t = Trace::at(at, target);
  const uint32_t lvalue = t.check(target);
  const Lvalue whole = t.lvalues[t.root(lvalue)];
  if (whole.kind != Lvalue::Kind::memory || !ir::has_atomics(t.module.type_of(whole.pointer).storage)) {
    t.module.refuse(
        "an atomic needs a place in a buffer or in shared memory; `auto x = buf[i]` is a copy, so write auto&");
  }
  ir::SmallList<ir::Value> values{t.address(lvalue)};
  for (const Arg& argument : arguments) values.push_back(t.value(argument));
  for (const uint32_t flag : flags) values.push_back(t.module.constant(ir::int_type, flag));
  ++t.writes;
  const ir::Value result = ir::call(t.b, rows, values).value;
  return result ? t.variable(result) : Handle{};
}

SPVDSL_INLINE void call_barrier(ir::Overloads rows, ir::List<uint32_t> flags, CallSite at) {
  Trace& t = Trace::at(at);
  ir::SmallList<ir::Value> values;
  for (const uint32_t flag : flags) values.push_back(t.module.constant(ir::int_type, flag));
  ++t.writes;
  ir::call(t.b, rows, values);
}

SPVDSL_INLINE Handle read_builtin(spv::BuiltIn which, const TypeInfo& type, CallSite at) {
  Trace& t = Trace::at(at);
  return t.variable(t.b.load(t.b.builtin_input(which, t.host.plain(type))));
}

SPVDSL_INLINE Handle read_workgroup_size(CallSite at) {
  Trace& t = Trace::at(at);
  std::array<ir::Value, 3> size = t.module.header.workgroup_size;
  if (const uint32_t subgroups = t.module.header.subgroups; subgroups != 0) {
    const ir::Value lanes = t.b.load(t.b.builtin_input(spv::BuiltInSubgroupSize, ir::uint_type));
    size[0] = t.b.binary(ir::Binary::multiply, lanes, t.module.u32(subgroups));
  }
  return t.variable(t.b.construct(t.module.vector(ir::uint_type, 3), size));
}

}  // namespace spvdsl::detail::dsl

#include "spvdsl/dsl/internal/builtin_call.hpp"

#include "spvdsl/dsl/internal/by_component.hpp"
#include "spvdsl/dsl/internal/trace.hpp"
#include "spvdsl/ir/build/expr.hpp"
#include "spvdsl/ir/ops/type_rules.hpp"

namespace spvdsl::detail::dsl {

/// SPIR-V has only a few of the built-ins for cooperative vectors.
inline ir::Results call_on_cooperative_vectors(ir::Builder& b, ir::Overloads rows, ir::Values values) {
  for (const ir::Builtin& row : rows) {
    if (row.arity() == values.size() && (row.generic.shapes & ir::shape_coop_vector) != 0)
      return ir::call(b, rows, values);
  }
  ir::SmallList<ir::Value> plain;
  for (const ir::Value value : values) plain.push_back(as_plain(b, value));
  const ir::Results results = ir::call(b, rows, plain);
  return {as_cooperative(b, results.value), {as_cooperative(b, results.out[0]), as_cooperative(b, results.out[1])}};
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
  const ir::Kind kind = t.module[broad || values.empty() ? broad : t.module.type_id(values[0])].kind;
  if (kind == ir::Kind::coop_matrix) {
    const auto of_elements = [&](ir::Values elements) { return ir::call(t.b, rows, elements).value; };
    return {t.variable(map_components(t.b, values, of_elements)), {}};
  }
  for (size_t i = 0; broad && i < alike; ++i) {
    if (t.module.type_of(values[i]).is_scalar()) values[i] = t.b.splat(broad, values[i]);
  }
  const ir::Results results =
      kind == ir::Kind::coop_vector ? call_on_cooperative_vectors(t.b, rows, values) : ir::call(t.b, rows, values);
  const auto variable = [&](ir::Value value) { return value ? t.variable(value) : Handle{}; };
  return {variable(results.value), {variable(results.out[0]), variable(results.out[1])}};
}

inline ir::Value shuffled(Trace& t, ir::Overloads rows, ir::Value whole, ir::SmallList<ir::Value>& arguments) {
  const ir::TypeId id = t.module.type_id(whole);
  const ir::Type type = t.module[id];
  if (type.kind > ir::Kind::vector) {
    ir::SmallList<ir::Value> parts;
    for (uint32_t i = 0; i < type.length; ++i) parts.push_back(shuffled(t, rows, t.b.extract(whole, i), arguments));
    return t.b.construct(id, parts);
  }
  // Subgroups do not take small floats, so their bits travel.
  const ir::TypeId carrier = type.of_small_floats() ? t.module.with_scalar(id, t.module.integer(type.bits, false)) : id;
  arguments[0] = t.b.bitcast(whole, carrier);
  return t.b.bitcast(ir::call(t.b, rows, arguments).value, id);
}

SPVDSL_INLINE Handle call_shuffle(ir::Overloads rows, std::initializer_list<Arg> arguments, CallSite at) {
  Trace& t = Trace::at(at, first_traced(arguments));
  ir::SmallList<ir::Value> values;
  for (const Arg& argument : arguments) values.push_back(t.value(argument));
  return t.variable(shuffled(t, rows, values[0], values));
}

SPVDSL_INLINE Handle call_atomic(ir::Overloads rows, const Handle& target, std::initializer_list<Arg> arguments,
                                 ir::List<uint32_t> flags, CallSite at) {
  Trace& t = Trace::at(at, target);
  const uint32_t lvalue = t.check(target);
  if (t.lvalues[lvalue].kind == Lvalue::Kind::tensor_element) {
    t.module.refuse("tensors have no atomics; keep what must be atomic in a buffer");
  }
  const Lvalue whole = t.lvalues[t.root(lvalue)];
  if (whole.kind != Lvalue::Kind::memory || !ir::has_atomics(t.module.type_of(whole.pointer).storage)) {
    t.module.refuse(
        "an atomic needs a place in a buffer or in shared memory; `auto x = buf[i]` is a copy, so write auto&");
  }
  if (const ir::TypeId type = t.type_of(lvalue); t.module[type].is_vector()) {
    const ir::Value operand = t.value(*arguments.begin(), type);
    ir::SmallList<ir::Value> before;
    for (uint32_t i = 0; i < t.module[type].length; ++i) {
      const Handle part = t.variable(t.b.extract(operand, i));
      before.push_back(t.read(call_atomic(rows, member(target, i), {Arg::traced(part, at)}, flags, at)));
    }
    return t.variable(t.b.construct(type, before));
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

SPVDSL_INLINE uint32_t count_workgroup_invocations(CallSite at) {
  constexpr uint32_t largest_subgroup = 128;
  const ir::Module& module = Trace::at(at).module;
  if (module.header.subgroups != 0) return module.header.subgroups * largest_subgroup;
  uint32_t count = 1;
  for (const ir::Value extent : module.header.workgroup_size) count *= static_cast<uint32_t>(*module.known(extent));
  return count;
}

SPVDSL_INLINE Handle derivative(spv::Op op, const Arg& x) {
  Trace& t = Trace::at(x);
  bool has_groups = false;
  for (const ir::ExecutionMode& each : t.module.header.modes) {
    has_groups |= each.mode == spv::ExecutionModeDerivativeGroupQuadsKHR ||
                  each.mode == spv::ExecutionModeDerivativeGroupLinearKHR;
  }
  if (!has_groups) t.module.refuse("a derivative needs KernelOptions::derivatives, which says who the neighbours are");
  const ir::Value given = t.value(x);
  // The instructions take 32-bit floats only.
  const ir::Value floats = t.b.convert_scalars(given, ir::float_type);
  return t.variable(t.b.convert(t.b.emit(op, t.module.type_id(floats), {floats}), t.module.type_id(given)));
}

// Few devices have the quad votes, whereas a ballot is native or lowered on all. It leaves inactive invocations out
// too.
SPVDSL_INLINE Handle vote_in_quad(const Arg& predicate, bool all) {
  Trace& t = Trace::at(predicate);
  const ir::Expr given(t.b, t.value(predicate));
  const ir::Expr ballot = given.with(ir::call(t.b, ir::builtin("subgroupBallot"), {(all ? ~given : given).id()}).value);
  const ir::Expr lane = given.with(t.b.builtin_input(spv::BuiltInSubgroupLocalInvocationId, ir::uint_type)).load();
  const ir::Expr word = ballot[((lane >> 5) & 3).id()];
  const ir::Expr in_quad = (word >> (lane & 28)) & 15;
  return t.variable(all ? equal(in_quad, 0) : in_quad > 0);
}

}  // namespace spvdsl::detail::dsl

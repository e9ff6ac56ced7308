// Constructors: a type's name used as a function.
#include <algorithm>

#include "builtins/custom_builtins.hpp"
#include "check/declarations.hpp"
#include "check/expressions.hpp"
#include "check/unrounded.hpp"
#include "spvdsl/ir/ops/type_rules.hpp"

namespace spvdsl::glsl::detail {
namespace {

using Parts = ir::SmallList<ir::Value, 16>;

constexpr Since references_from_uvec2 = with({"GL_EXT_buffer_reference_uvec2"});

constexpr bool has_components(const ir::Type& type) { return is_basic(type) || type.kind == ir::Kind::coop_vector; }

[[noreturn]] void fail_argument(Checker& c, ir::TypeId type, const Expr& argument) {
  c.fail(argument.at, "a {} cannot be constructed from a value of type {}", type, argument.type);
}

/// Converts the components, within what the small floats' extensions allow.
ir::Value convert_components(Checker& c, ir::Value value, ir::TypeId scalar, Location at) {
  const ir::TypeId source = c.module.scalar_of(c.module.type_id(value));
  if (source == scalar) return value;
  const ir::Type from = c.module[source];
  const ir::Type to = c.module[scalar];
  const ir::ConversionFault fault = ir::fault_in_conversion(from, to, c.module.is_constant(value));
  if (fault == ir::ConversionFault::no_truth_value) c.fail(at, "{} does not convert to {}", source, scalar);
  if (fault == ir::ConversionFault::needs_constant) c.fail(at, "only a constant converts to {}", scalar);
  if (from.of_bools() && to.of_floats() && c.module[value].phase == ir::Phase::specialization) {
    value = as_run_time(c, value);
  }
  return c.b.convert_scalars(value, scalar);
}

/// Appends an argument's components, in scalars and short vectors, until there are `wanted`.
void take_components(Checker& c, ir::Value value, uint32_t wanted, uint32_t& taken, Parts& parts) {
  const ir::Type type = c.module.type_of(value);
  if (type.is_scalar() || (type.is_vector() && !type.is_long_vector() && taken + type.length <= wanted)) {
    parts.push_back(value);
    taken += type.is_scalar() ? 1 : type.length;
    return;
  }
  for (uint32_t i = 0; i < type.length && taken < wanted; ++i) {
    take_components(c, c.b.extract(value, i), wanted, taken, parts);
  }
}

Parts gather_components(Checker& c, ir::TypeId type, ir::TypeId scalar, uint32_t wanted, const Call& call) {
  Parts parts;
  uint32_t taken = 0;
  for (const Expr& argument : call.arguments) {
    const ir::Value value = value_of(c, argument);
    const ir::Type given = c.module[argument.type];
    if (!has_components(given) || given.extent) fail_argument(c, type, argument);
    if (taken == wanted) c.fail(argument.at, "too many arguments to construct a {}", type);
    // There are matrices of floats only, so one is taken apart before it is converted.
    const size_t first = parts.size();
    const bool whole = given.is_scalar() || given.is_vector();
    take_components(c, whole ? convert_components(c, value, scalar, argument.at) : value, wanted, taken, parts);
    for (size_t i = first; !whole && i < parts.size(); ++i)
      parts[i] = convert_components(c, parts[i], scalar, argument.at);
  }
  if (taken < wanted) c.fail(call.at, "a {} has {} components, but was given {}", type, wanted, taken);
  return parts;
}

Parts scalars_of(Checker& c, const Parts& parts) {
  Parts scalars;
  for (const ir::Value part : parts) {
    const ir::Type type = c.module.type_of(part);
    if (type.is_scalar()) scalars.push_back(part);
    for (uint32_t i = 0; !type.is_scalar() && i < type.length; ++i) scalars.push_back(c.b.extract(part, i));
  }
  return scalars;
}

ir::Value construct_vector(Checker& c, ir::TypeId type, const Call& call) {
  const ir::Type shape = c.module[type];
  const ir::Type first = c.module[call[0].type];
  const bool alone = call.size() == 1;
  if (alone && (first.is_vector() || first.kind == ir::Kind::coop_vector) && first.kind == shape.kind &&
      first.length == shape.length && first.extent == shape.extent) {
    return convert_components(c, value_of(c, call[0]), c.module.scalar_of(type), call[0].at);
  }
  const ir::TypeId scalar = c.module.scalar_of(type);
  if (alone && first.is_scalar())
    return c.b.splat(type, convert_components(c, value_of(c, call[0]), scalar, call[0].at));
  if (alone && shape.extent && first.extent == shape.extent && has_components(first)) {
    // A long and a cooperative vector of a specialized length are one type in SPIR-V.
    return c.b.emit(spv::OpCopyObject, type, {convert_components(c, value_of(c, call[0]), scalar, call[0].at)});
  }
  if (shape.extent) {
    // The components are listed for the default length.
    const auto length = static_cast<uint32_t>(c.module.integer_of(c.module.default_of(shape.extent)));
    ir::SmallList<ir::Operand> operands;
    for (const ir::Value part : scalars_of(c, gather_components(c, type, scalar, length, call)))
      operands.push_back(part);
    return c.b.compute(spv::OpCompositeConstruct, type, operands);
  }
  const Parts parts = gather_components(c, type, scalar, shape.length, call);
  if (parts.size() == 1 && c.module.type_id(parts[0]) == type) return parts[0];
  return c.b.construct(type, shape.is_vector() && !shape.is_long_vector() ? parts : scalars_of(c, parts));
}

ir::Value construct_numbers(Checker& c, ir::TypeId type, const Call& call) {
  return c.module[type].is_scalar() ? gather_components(c, type, type, 1, call)[0] : construct_vector(c, type, call);
}

/// Builds a narrow type that the shader may store but not compute with. It is put together in 32 bits and then
/// narrowed. That last step is never folded, as a narrow constant would need the device's narrow arithmetic.
ir::Value construct_for_storage(Checker& c, ir::TypeId type, const Call& call) {
  if (call.size() == 1 && call[0].type == type) return value_of(c, call[0]);
  const ir::Type shape = c.module[type];
  const ir::TypeId wide =
      c.module.with_scalar(type, shape.of_floats() ? ir::float_type : c.module.integer(32, shape.is_signed));
  const spv::Op narrowing = shape.of_floats() ? spv::OpFConvert : shape.is_signed ? spv::OpSConvert : spv::OpUConvert;
  const ir::Value result = c.b.emit(narrowing, type, {construct_numbers(c, wide, call)});
  c.module.edit(result).marks |= ir::mark_opaque;
  return result;
}

/// Each component comes from `source` if that has it, else from `diagonal` or is zero.
ir::Value fill_matrix(Checker& c, ir::TypeId type, ir::Value source, ir::Value diagonal) {
  const ir::Type shape = c.module[type];
  const ir::Type given = source ? c.module.type_of(source) : ir::Type{};
  const uint32_t given_rows = source ? c.module[given.element].length : 0;
  const ir::Value zero = c.module.zero(c.module.type_id(diagonal));
  Parts columns;
  for (uint32_t column = 0; column < shape.length; ++column) {
    const ir::Value from = column < given.length ? c.b.extract(source, column) : ir::Value{};
    Parts components;
    for (uint32_t row = 0; row < c.module[shape.element].length; ++row) {
      components.push_back(from && row < given_rows ? c.b.extract(from, row) : row == column ? diagonal : zero);
    }
    columns.push_back(c.b.construct(shape.element, components));
  }
  return c.b.construct(type, columns);
}

ir::Value construct_matrix(Checker& c, ir::TypeId type, const Call& call) {
  const ir::Type shape = c.module[type];
  const ir::TypeId scalar = c.module.scalar_of(type);
  const ir::Type first = c.module[call[0].type];
  if (call.size() == 1 && (first.is_scalar() || first.kind == ir::Kind::matrix)) {
    const ir::Value value = convert_components(c, value_of(c, call[0]), scalar, call[0].at);
    if (c.module.type_id(value) == type) return value;
    return first.is_scalar() ? fill_matrix(c, type, {}, value)
                             : fill_matrix(c, type, value, c.module.number(scalar, 1));
  }
  for (const Expr& argument : call.arguments) {
    if (c.module[argument.type].kind == ir::Kind::matrix) {
      c.fail(argument.at, "a matrix that constructs a matrix must be the only argument");
    }
  }
  const uint32_t rows = c.module[shape.element].length;
  const Parts parts = gather_components(c, type, scalar, shape.length * rows, call);
  if (std::ranges::all_of(parts, [&](ir::Value part) { return c.module.type_id(part) == shape.element; })) {
    return c.b.construct(type, parts);
  }
  const Parts scalars = scalars_of(c, parts);
  Parts columns;
  for (size_t first_row = 0; first_row < scalars.size(); first_row += rows) {
    columns.push_back(c.b.construct(shape.element, {scalars.data() + first_row, rows}));
  }
  return c.b.construct(type, columns);
}

ir::Value construct_coop_matrix(Checker& c, ir::TypeId type, const Call& call) {
  expect_arguments(c, call, 1);
  const ir::Value value = value_of(c, call[0]);
  const ir::Type given = c.module[call[0].type];
  if (given.is_scalar()) return c.b.splat(type, convert_components(c, value, c.module.scalar_of(type), call[0].at));
  if (given.kind != ir::Kind::coop_matrix) fail_argument(c, type, call[0]);
  if (!ir::differ_in_use_at_most(c.module, call[0].type, type)) fail_argument(c, type, call[0]);
  return ir::same_shape(c.module, call[0].type, type) ? c.b.convert(value, type) : change_use(c, value, type, call.at);
}

ir::Value construct_array(Checker& c, ir::TypeId type, const Call& call) {
  const ir::Type shape = c.module[type];
  if (shape.extent) c.fail(call.at, "an array whose size is a specialization constant has no constructor");
  if (shape.kind == ir::Kind::array && shape.length != call.size()) {
    c.fail(call.at, "a {} has {} elements, but was given {}", type, shape.length, call.size());
  }
  const ir::TypeId element = take_sizes(c, shape.element, call[0].type);
  Parts parts;
  for (const Expr& argument : call.arguments) parts.push_back(value_as(c, argument, element, "each element"));
  return c.b.construct(array_of(c, element, c.module.u32(static_cast<uint32_t>(call.size())), call.at), parts);
}

ir::Value construct_struct(Checker& c, ir::TypeId type, const Call& call) {
  expect_arguments(c, call, c.module[type].length);
  Parts parts;
  for (uint32_t i = 0; i < call.size(); ++i) {
    parts.push_back(value_as(c, call[i], c.module.part_type(type, i), "this member"));
  }
  return c.b.construct(type, parts);
}

/// To or from a buffer reference.
ir::Value convert_reference(Checker& c, ir::TypeId type, const Call& call) {
  expect_arguments(c, call, 1);
  const ir::Value value = value_of(c, call[0]);
  const ir::TypeId other = c.module[type].is_address() ? call[0].type : type;
  if (other == c.module.vector(ir::uint_type, 2U)) {
    c.require(references_from_uvec2, call.at, "converting between a buffer reference and a uvec2");
  } else if (!c.module[other].is_address() && other != c.module.integer(64, false)) {
    fail_argument(c, type, call[0]);
  }
  return c.b.bitcast(value, type);
}

ir::Value construct_value(Checker& c, ir::TypeId type, const Call& call) {
  const ir::Type shape = c.module[type];
  if (shape.is_address() || (is_basic(shape) && c.module[call[0].type].is_address())) {
    return convert_reference(c, type, call);
  }
  if (shape.is_scalar() || (shape.is_vector() && !shape.is_long_vector())) {
    // Shaders with cooperative types make their narrow constants this way, and those types imply narrow arithmetic.
    const bool only_stored = !has_arithmetic(c, type) && !c.has(since::coop_matrix) && !c.has(since::older_matrix) &&
                             !c.has(since::coop_vector);
    return only_stored ? construct_for_storage(c, type, call) : construct_numbers(c, type, call);
  }
  if (shape.is_vector() || shape.kind == ir::Kind::coop_vector) return construct_vector(c, type, call);
  if (shape.kind == ir::Kind::matrix) return construct_matrix(c, type, call);
  if (shape.kind == ir::Kind::coop_matrix) return construct_coop_matrix(c, type, call);
  if ((!shape.is_array() && shape.kind != ir::Kind::structure) || is_uncopyable(c.module, type)) {
    c.fail(call.at, "{} has no constructor", type);
  }
  require_arithmetic(c, type, call.at, "constructing a value");
  return shape.is_array() ? construct_array(c, type, call) : construct_struct(c, type, call);
}

}  // namespace

Expr construct(Checker& c, ir::TypeId type, const Call& call) {
  if (call.size() == 0) c.fail(call.at, "the constructor of {} needs arguments", type);
  if (c.module[type].kind == ir::Kind::opaque) return construct_opaque(c, type, call);
  ir::SmallList<Expr, 4> arguments;
  for (const Expr& argument : call.arguments) arguments.push_back(unrounded_for(c, argument, type));
  const Call unrounded{call.name, call.at, {arguments.data(), arguments.size()}};
  Expr result = value_expr(c, construct_value(c, type, unrounded), call.at);
  for (const Expr& argument : call.arguments) {
    result.precision = std::max(result.precision, argument.precision);
    result.non_uniform |= argument.non_uniform;
  }
  return result;
}

}  // namespace spvdsl::glsl::detail

// Derivatives, interpolation, and the other functions about a fragment's neighbours and order.
#include "families.hpp"

namespace spvdsl::glsl::detail {

namespace fragments {
namespace {

/// The same shape in 32-bit floats, the only ones that these instructions take. Fails for what no overload takes.
ir::TypeId as_floats(Checker& c, const Call& call) {
  const ir::Type type = c.module[call[0].type];
  if (!type.is_scalar() && !(type.is_vector() && !type.is_long_vector())) fail_no_overload(c, call);
  const ir::TypeId floats = c.module.with_scalar(call[0].type, ir::float_type);
  if (!converts(c, call[0].type, floats)) fail_no_overload(c, call);
  return floats;
}

Expr at_argument_precision(Checker& c, const Call& call, ir::Value value) {
  Expr result = value_expr(c, value, call.at);
  result.precision = call[0].precision;
  mark(c, result);
  return result;
}

Expr derivative(Checker& c, const Call& call) {
  expect_arguments(c, call, 1);
  require_derivatives(c, call);
  const ir::TypeId type = as_floats(c, call);
  const ir::Value slope =
      c.b.emit(static_cast<spv::Op>(call.variant), type, {value_as(c, call[0], type, "the argument")});
  const ir::Type given = c.module[call[0].type];
  const bool stays_half =
      given.of_floats() && given.format == spvdsl::detail::FloatFormat::f16 && has_arithmetic(c, call[0].type);
  return at_argument_precision(c, call, stays_half ? c.b.convert(slope, call[0].type) : slope);
}

Expr interpolate(Checker& c, const Call& call) {
  expect_arguments(c, call, call.variant == GLSLstd450InterpolateAtCentroid ? 1 : 2);
  const Expr& input = call[0];
  if (as_floats(c, call) != input.type) fail_no_overload(c, call);
  if (!input.is_place() || c.module.type_of(input.id).storage != spv::StorageClassInput) {
    c.fail(input.at, "the first argument of '{}' must be an input, or a part of one", call.name);
  }
  if (input.picked_count > 0 && c.version.es) c.error(input.at, "in ESSL, '{}' cannot take a swizzle", call.name);
  ir::SmallList<ir::Operand> operands{ir::glsl_std_450, ir::literal(call.variant), input.id};
  if (call.variant == GLSLstd450InterpolateAtSample)
    operands.push_back(value_as(c, call[1], ir::int_type, "the sample"));
  if (call.variant == GLSLstd450InterpolateAtOffset)
    operands.push_back(value_as(c, call[1], c.module.vector(ir::float_type, 2), "the offset"));
  const ir::Value whole = c.b.emit(spv::OpExtInst, c.module.type_of(input.id).element, operands);
  ir::SmallList<uint32_t> picked;
  for (uint32_t i = 0; i < input.picked_count; ++i) picked.push_back(input.picked[i]);
  return at_argument_precision(c, call, picked.empty() ? whole : c.b.swizzle(whole, picked));
}

Expr helper_invocation(Checker& c, const Call& call) {
  expect_arguments(c, call, 0);
  return value_expr(c, c.b.emit(spv::OpIsHelperInvocationEXT, ir::bool_type, {}), call.at);
}

bool main_has(const Checker& c, spv::Op op) {
  bool found = false;
  c.module.for_each(c.b.cursor.region, [&](ir::Value id) { found = found || c.module[id].op() == op; });
  return found;
}

Expr interlock(Checker& c, const Call& call) {
  expect_arguments(c, call, 0);
  const auto op = static_cast<spv::Op>(call.variant);
  if (c.text(c.functions[c.enclosing.function].name) != "main" || c.enclosing.constructs > 0 ||
      c.enclosing.has_returned) {
    c.fail(call.at, "'{}' must stand in main(), outside control flow and before any return", call.name);
  }
  if (main_has(c, op)) c.error(call.at, "'{}' can be called only once", call.name);
  if (op == spv::OpEndInvocationInterlockEXT && !main_has(c, spv::OpBeginInvocationInterlockEXT)) {
    c.error(call.at, "'{}' must come after beginInvocationInterlockARB()", call.name);
  }
  if (!c.has_mode(spv::ExecutionModePixelInterlockUnorderedEXT) &&
      !c.has_mode(spv::ExecutionModeSampleInterlockOrderedEXT) &&
      !c.has_mode(spv::ExecutionModeSampleInterlockUnorderedEXT)) {
    c.add_mode(spv::ExecutionModePixelInterlockOrderedEXT);
  }
  c.b.emit(op, {}, {});
  return value_expr(c, {}, call.at);
}

constexpr Since controlled{450, 0, {"GL_ARB_derivative_control"}};
constexpr Since interpolation{400, 320, {"GL_ARB_gpu_shader5", "GL_OES_shader_multisample_interpolation"}};
constexpr Since interlocks = with({"GL_ARB_fragment_shader_interlock"});

constexpr FamilyRow rows[] = {
    {"dFdx", since::always, derivative, spv::OpDPdx},
    {"dFdy", since::always, derivative, spv::OpDPdy},
    {"fwidth", since::always, derivative, spv::OpFwidth},
    {"dFdxFine", controlled, derivative, spv::OpDPdxFine},
    {"dFdyFine", controlled, derivative, spv::OpDPdyFine},
    {"fwidthFine", controlled, derivative, spv::OpFwidthFine},
    {"dFdxCoarse", controlled, derivative, spv::OpDPdxCoarse},
    {"dFdyCoarse", controlled, derivative, spv::OpDPdyCoarse},
    {"fwidthCoarse", controlled, derivative, spv::OpFwidthCoarse},
    {"interpolateAtCentroid", interpolation, interpolate, GLSLstd450InterpolateAtCentroid, in_fragment},
    {"interpolateAtSample", interpolation, interpolate, GLSLstd450InterpolateAtSample, in_fragment},
    {"interpolateAtOffset", interpolation, interpolate, GLSLstd450InterpolateAtOffset, in_fragment},
    {"helperInvocationEXT", with({"GL_EXT_demote_to_helper_invocation"}), helper_invocation, 0, in_fragment},
    {"beginInvocationInterlockARB", interlocks, interlock, spv::OpBeginInvocationInterlockEXT, in_fragment},
    {"endInvocationInterlockARB", interlocks, interlock, spv::OpEndInvocationInterlockEXT, in_fragment},
};

}  // namespace
}  // namespace fragments

constinit const FunctionFamily fragment_functions = family_of<fragments::rows>();

}  // namespace spvdsl::glsl::detail

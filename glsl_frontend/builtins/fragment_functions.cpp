// Derivatives, interpolation, and the other functions about a fragment's neighbours and order.
#include "builtins/custom_builtins.hpp"
#include "check/declarations.hpp"
#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::glsl::detail {

namespace fragments {
namespace {

/// The argument's own type if it is of floats, else what it converts to. Fails for what no overload takes.
ir::TypeId float_type_of(Checker& c, const Call& call) {
  const ir::Type type = c.module[call[0].type];
  if (!type.is_scalar() && !type.is_vector()) fail_no_overload(c, call);
  if (type.of_floats() && !type.of_small_floats() && has_arithmetic(c, call[0].type)) return call[0].type;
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
  // GL_NV_compute_shader_derivatives makes them zero unless a layout qualifier groups the invocations.
  static constexpr Since optional_groups = with({"GL_NV_compute_shader_derivatives"});
  if (c.stage.derivatives != Derivatives::in_groups || !c.has(optional_groups)) require_derivatives(c, call);
  const ir::TypeId type = float_type_of(c, call);
  const ir::Value value = value_as(c, call[0], type, "the argument");
  if (c.module.is_constant(value) || !has_derivatives(c)) return value_expr(c, c.module.zero(type), call.at);
  // The instructions take 32-bit floats only.
  const ir::Value floats = c.b.convert_scalars(value, ir::float_type);
  const ir::Value slope = c.b.emit(static_cast<spv::Op>(call.variant), c.module.type_id(floats), {floats});
  return at_argument_precision(c, call, c.b.convert(slope, type));
}

/// Whether a component of a vector, or a member of a struct that is no block, is selected.
bool is_part_of_value(Checker& c, const Expr& input) {
  for (ir::Value link = input.id; c.module[link].op() == spv::OpAccessChain;) {
    link = ir::input(c.module, link, ir::Role::pointer);
    const ir::TypeId whole = c.module.type_of(link).element;
    if (c.module[whole].is_vector() || (c.module[whole].kind == ir::Kind::structure && !c.record(whole).is_block))
      return true;
  }
  return input.picked_count > 0;
}

Expr interpolate(Checker& c, const Call& call) {
  expect_arguments(c, call, call.variant == GLSLstd450InterpolateAtCentroid ? 1 : 2);
  const Expr& input = call[0];
  if (float_type_of(c, call) != input.type) fail_no_overload(c, call);
  if (!input.is_lvalue() || c.module.type_of(input.id).storage != spv::StorageClassInput) {
    c.fail(input.at, "the first argument of '{}' must be an input, or a part of one", call.name);
  }
  if (c.version.es && is_part_of_value(c, input)) {
    c.error(input.at, "in ESSL, '{}' cannot take a part of a vector or of a struct", call.name);
  }
  // An input of doubles is always flat, so it has the same value at every position.
  if (c.module[input.type].bits == 64) return loaded(c, input);
  if (c.module[input.type].bits == 16) c.module.header.extensions.emplace_back("SPV_AMD_gpu_shader_half_float");
  ir::SmallList<ir::Operand> operands{ir::glsl_std_450, ir::literal(call.variant), input.id};
  if (call.variant == GLSLstd450InterpolateAtSample)
    operands.push_back(value_as(c, call[1], ir::int_type, "the sample"));
  if (call.variant == GLSLstd450InterpolateAtOffset)
    operands.push_back(value_as(c, call[1], c.module.vector(ir::float_type, 2), "the offset"));
  const ir::Value whole = c.b.emit(ir::own::OpInterpolate, c.module.type_of(input.id).element, operands);
  ir::SmallList<uint32_t> picked;
  for (uint32_t i = 0; i < input.picked_count; ++i) picked.push_back(input.picked[i]);
  return at_argument_precision(c, call, picked.empty() ? whole : c.b.swizzle(whole, picked));
}

Expr helper_invocation(Checker& c, const Call& call) {
  expect_arguments(c, call, 0);
  return value_expr(c, c.b.emit(spv::OpIsHelperInvocationEXT, ir::bool_type, {}), call.at);
}

// attachment? sample?
Expr read_attachment(Checker& c, const Call& call) {
  const auto op = static_cast<spv::Op>(call.variant);
  const size_t sample = op == spv::OpColorAttachmentReadEXT ? 1 : 0;
  expect_arguments(c, call, sample, sample + 1);
  ir::SmallList<ir::Operand> operands;
  ir::TypeId type = op == spv::OpDepthAttachmentReadEXT ? ir::float_type : ir::uint_type;
  if (op == spv::OpColorAttachmentReadEXT) {
    if (!is_tile_image(c, call[0].type) || c.module[call[0].type].is_array()) fail_no_overload(c, call);
    type = c.module.vector(ir::image_in(c.module, call[0].type)->scalar, 4U);
    operands.push_back(value_of(c, call[0]));
  }
  if (call.size() > sample) operands.push_back(value_as(c, call[sample], ir::int_type, "the sample"));
  const ir::Value value = c.b.emit(op, type, operands);
  if (op == spv::OpColorAttachmentReadEXT) return at_argument_precision(c, call, value);
  Expr result = value_expr(c, value, call.at);
  result.precision = op == spv::OpDepthAttachmentReadEXT ? Precision::high : Precision::low;
  return result;
}

bool main_has(const Checker& c, spv::Op op) {
  bool found = false;
  c.module.for_each(c.b.cursor.region, [&](ir::Value id) { found = found || c.module[id].op() == op; });
  return found;
}

Expr interlock(Checker& c, const Call& call) {
  expect_arguments(c, call, 0);
  const auto op = static_cast<spv::Op>(call.variant);
  if (!is_always_reached(c)) {
    c.fail(call.at, "'{}' must stand in main(), outside control flow and before any return", call.name);
  }
  if (main_has(c, op)) c.error(call.at, "'{}' can be called only once", call.name);
  if (op == spv::OpEndInvocationInterlockEXT && !main_has(c, spv::OpBeginInvocationInterlockEXT)) {
    c.error(call.at, "'{}' must come after beginInvocationInterlockARB()", call.name);
  }
  c.interface.has_interlock = true;
  c.b.emit(op, {}, {});
  return value_expr(c, {}, call.at);
}

constexpr Since controlled{
    450, 0, {"GL_ARB_derivative_control", "GL_KHR_compute_shader_derivatives", "GL_NV_compute_shader_derivatives"}};
constexpr Since interpolation{400, 320, {"GL_ARB_gpu_shader5", "GL_OES_shader_multisample_interpolation"}};
constexpr Since interlocks = with({"GL_ARB_fragment_shader_interlock"});

constexpr CustomBuiltin rows[] = {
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
    {"colorAttachmentReadEXT", since::tile_images, read_attachment, spv::OpColorAttachmentReadEXT, in_fragment},
    {"depthAttachmentReadEXT", since::tile_images, read_attachment, spv::OpDepthAttachmentReadEXT, in_fragment},
    {"stencilAttachmentReadEXT", since::tile_images, read_attachment, spv::OpStencilAttachmentReadEXT, in_fragment},
    {"helperInvocationEXT", with({"GL_EXT_demote_to_helper_invocation"}), helper_invocation, 0, in_fragment},
    {"beginInvocationInterlockARB", interlocks, interlock, spv::OpBeginInvocationInterlockEXT, in_fragment},
    {"endInvocationInterlockARB", interlocks, interlock, spv::OpEndInvocationInterlockEXT, in_fragment},
};

}  // namespace
}  // namespace fragments

constinit const CustomBuiltinTable fragment_functions = table_of<fragments::rows>();

}  // namespace spvdsl::glsl::detail

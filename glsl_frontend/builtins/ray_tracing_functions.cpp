// The functions of the ray tracing stages, with motion blur and hit objects. Each is one instruction.
#include <algorithm>

#include "builtins/custom_builtins.hpp"
#include "check/declarations.hpp"

namespace spvdsl::glsl::detail {

namespace ray_tracing {
namespace {

/// A letter stands for each parameter, and one for the result:
///
///   b i u f   bool, int, uint, float          s       an acceleration structure
///   v w m     vec3, uvec2, mat4x3             h q     a hit object, a ray query
///   t         an output of three vec3s        p c a   the location of a payload, callable data, or attributes
///   H         a uint of a reordering hint, which SPIR-V takes last
struct Signature {
  std::string_view name;
  spv::Op op;
  std::string_view parameters;
  char result = 0;
  const Since* since = &since::ray_tracing;
  Stages stages = in_tracers;
  bool has_time = false;
};

constexpr Signature of_hit(std::string_view name, spv::Op op, std::string_view parameters, char result = 0) {
  return {name, op, parameters, result, &since::reordering};
}
constexpr Signature reorders(std::string_view name, spv::Op op, std::string_view parameters) {
  return {name, op, parameters, 0, &since::reordering, in_ray_generation};
}
constexpr Signature timed(Signature signature) {
  signature.has_time = true;
  return signature;
}

// Overloads stand together, and differ in their number of parameters.
constexpr Signature signatures[] = {
    {"traceRayEXT", spv::OpTraceRayKHR, "suuuuuvfvfp"},
    {"traceRayMotionNV", spv::OpTraceRayMotionNV, "suuuuuvfvffp", 0, &since::motion_blur},
    {"executeCallableEXT", spv::OpExecuteCallableKHR, "uc", 0, &since::ray_tracing, in_tracers | in_callable},
    {"reportIntersectionEXT", spv::OpReportIntersectionKHR, "fu", 'b', &since::ray_tracing, in_intersection},
    of_hit("hitObjectTraceRayEXT", spv::OpHitObjectTraceRayEXT, "hsuuuuuvfvfp"),
    timed(of_hit("hitObjectTraceRayMotionEXT", spv::OpHitObjectTraceRayMotionEXT, "hsuuuuuvfvffp")),
    of_hit("hitObjectRecordMissEXT", spv::OpHitObjectRecordMissEXT, "huuvfvf"),
    timed(of_hit("hitObjectRecordMissMotionEXT", spv::OpHitObjectRecordMissMotionEXT, "huuvfvff")),
    of_hit("hitObjectRecordEmptyEXT", spv::OpHitObjectRecordEmptyEXT, "h"),
    of_hit("hitObjectRecordFromQueryEXT", spv::OpHitObjectRecordFromQueryEXT, "hqua"),
    of_hit("hitObjectRecordFromQueryEXT", spv::OpHitObjectRecordFromQueryEXT, "hquau"),
    of_hit("hitObjectExecuteShaderEXT", spv::OpHitObjectExecuteShaderEXT, "hp"),
    of_hit("hitObjectGetAttributesEXT", spv::OpHitObjectGetAttributesEXT, "ha"),
    of_hit("hitObjectSetShaderBindingTableRecordIndexEXT", spv::OpHitObjectSetShaderBindingTableRecordIndexEXT, "hu"),
    of_hit("hitObjectGetIntersectionTriangleVertexPositionsEXT",
           spv::OpHitObjectGetIntersectionTriangleVertexPositionsEXT, "ht", 't'),
    timed(of_hit("hitObjectGetCurrentTimeEXT", spv::OpHitObjectGetCurrentTimeEXT, "h", 'f')),
    of_hit("hitObjectIsEmptyEXT", spv::OpHitObjectIsEmptyEXT, "h", 'b'),
    of_hit("hitObjectIsMissEXT", spv::OpHitObjectIsMissEXT, "h", 'b'),
    of_hit("hitObjectIsHitEXT", spv::OpHitObjectIsHitEXT, "h", 'b'),
    of_hit("hitObjectGetRayTMinEXT", spv::OpHitObjectGetRayTMinEXT, "h", 'f'),
    of_hit("hitObjectGetRayTMaxEXT", spv::OpHitObjectGetRayTMaxEXT, "h", 'f'),
    of_hit("hitObjectGetRayFlagsEXT", spv::OpHitObjectGetRayFlagsEXT, "h", 'u'),
    of_hit("hitObjectGetWorldRayOriginEXT", spv::OpHitObjectGetWorldRayOriginEXT, "h", 'v'),
    of_hit("hitObjectGetWorldRayDirectionEXT", spv::OpHitObjectGetWorldRayDirectionEXT, "h", 'v'),
    of_hit("hitObjectGetObjectRayOriginEXT", spv::OpHitObjectGetObjectRayOriginEXT, "h", 'v'),
    of_hit("hitObjectGetObjectRayDirectionEXT", spv::OpHitObjectGetObjectRayDirectionEXT, "h", 'v'),
    of_hit("hitObjectGetWorldToObjectEXT", spv::OpHitObjectGetWorldToObjectEXT, "h", 'm'),
    of_hit("hitObjectGetObjectToWorldEXT", spv::OpHitObjectGetObjectToWorldEXT, "h", 'm'),
    of_hit("hitObjectGetInstanceCustomIndexEXT", spv::OpHitObjectGetInstanceCustomIndexEXT, "h", 'i'),
    of_hit("hitObjectGetInstanceIdEXT", spv::OpHitObjectGetInstanceIdEXT, "h", 'i'),
    of_hit("hitObjectGetGeometryIndexEXT", spv::OpHitObjectGetGeometryIndexEXT, "h", 'i'),
    of_hit("hitObjectGetPrimitiveIndexEXT", spv::OpHitObjectGetPrimitiveIndexEXT, "h", 'i'),
    of_hit("hitObjectGetHitKindEXT", spv::OpHitObjectGetHitKindEXT, "h", 'u'),
    of_hit("hitObjectGetShaderBindingTableRecordIndexEXT", spv::OpHitObjectGetShaderBindingTableRecordIndexEXT, "h",
           'u'),
    of_hit("hitObjectGetShaderRecordBufferHandleEXT", spv::OpHitObjectGetShaderRecordBufferHandleEXT, "h", 'w'),
    reorders("reorderThreadEXT", spv::OpReorderThreadWithHitObjectEXT, "h"),
    reorders("reorderThreadEXT", spv::OpReorderThreadWithHintEXT, "uu"),
    reorders("reorderThreadEXT", spv::OpReorderThreadWithHitObjectEXT, "huu"),
    reorders("hitObjectReorderExecuteEXT", spv::OpHitObjectReorderExecuteShaderEXT, "hp"),
    reorders("hitObjectReorderExecuteEXT", spv::OpHitObjectReorderExecuteShaderEXT, "hHHp"),
    reorders("hitObjectTraceReorderExecuteEXT", spv::OpHitObjectTraceReorderExecuteEXT, "hsuuuuuvfvfp"),
    reorders("hitObjectTraceReorderExecuteEXT", spv::OpHitObjectTraceReorderExecuteEXT, "hsuuuuuvfvfHHp"),
    timed(reorders("hitObjectTraceMotionReorderExecuteEXT", spv::OpHitObjectTraceMotionReorderExecuteEXT,
                   "hsuuuuuvfvffp")),
    timed(reorders("hitObjectTraceMotionReorderExecuteEXT", spv::OpHitObjectTraceMotionReorderExecuteEXT,
                   "hsuuuuuvfvffHHp")),
};

ir::TypeId type_of(ir::Module& module, char letter) {
  switch (letter) {
    case 'b': return ir::bool_type;
    case 'i': return ir::int_type;
    case 'H':
    case 'u': return ir::uint_type;
    case 'f': return ir::float_type;
    case 'v': return module.vector(ir::float_type, 3U);
    case 'w': return module.vector(ir::uint_type, 2U);
    case 'm': return module.matrix(type_of(module, 'v'), 4);
    case 't': return module.array(type_of(module, 'v'), 3U);
    case 's': return module.opaque(spv::OpTypeAccelerationStructureKHR, {});
    case 'h': return module.opaque(spv::OpTypeHitObjectEXT, {});
    case 'q': return module.opaque(spv::OpTypeRayQueryKHR, {});
    default: return {};
  }
}

ir::Value operand_of(Checker& c, const Call& call, size_t i, char letter) {
  const Expr& e = call[i];
  if (letter == 'p') return payload_at(c, e, Storage::ray_payload);
  if (letter == 'c') return payload_at(c, e, Storage::callable_data);
  if (letter == 'a') return payload_at(c, e, Storage::hit_object_attribute);
  const ir::TypeId type = type_of(c.module, letter);
  const bool by_reference = is_ray_object(c.module, type);
  if (!converts(c, e.type, type) || (by_reference && !e.is_lvalue())) {
    c.fail(e.at, "argument {} of '{}' must be of type {}, but is of type {}", i + 1, call.name, type, e.type);
  }
  return by_reference ? e.id : value_as(c, e, type, "the argument");
}

const Signature& overload_for(Checker& c, const Call& call) {
  const std::span rest = std::span(signatures).subspan(call.variant);
  const auto found = std::ranges::find_if(
      rest, [&](const Signature& each) { return each.name == call.name && each.parameters.size() == call.size(); });
  if (found != rest.end()) return *found;
  if (std::ranges::count(rest, call.name, &Signature::name) == 1) expect_arguments(c, call, rest[0].parameters.size());
  fail_no_overload(c, call);
}

Expr check_call(Checker& c, const Call& call) {
  const Signature& signature = overload_for(c, call);
  ir::SmallList<ir::Operand> operands, hint;
  for (size_t i = 0; i < call.size(); ++i) {
    const char letter = signature.parameters[i];
    if (letter != 't') (letter == 'H' ? hint : operands).push_back(operand_of(c, call, i, letter));
  }
  for (const ir::Operand each : hint) operands.push_back(each);
  const ir::TypeId type = type_of(c.module, signature.result);
  const ir::Value result = c.b.emit(signature.op, type, operands);
  if (signature.since == &since::reordering) {
    // No pass has anything to do with a hit object, so the IR takes these as it takes SPIR-V intrinsics.
    c.module.edit(result).marks |= ir::mark_opaque;
    c.module.header.capabilities.push_back(spv::CapabilityShaderInvocationReorderEXT);
    if (signature.has_time) c.module.header.capabilities.push_back(spv::CapabilityRayTracingMotionBlurNV);
    if (signature.result == 't') c.module.header.capabilities.push_back(spv::CapabilityRayTracingPositionFetchKHR);
  }
  if (signature.result == 't') return give_through(c, call, 1, result);
  return value_expr(c, type ? result : ir::Value{}, call.at);
}

constexpr auto rows = [] {
  std::array<CustomBuiltin, std::size(signatures)> all{};
  for (uint32_t i = 0; i < all.size(); ++i)
    all[i] = {signatures[i].name, *signatures[i].since, check_call, i, signatures[i].stages};
  return all;
}();

}  // namespace
}  // namespace ray_tracing

constinit const CustomBuiltinTable ray_tracing_functions = table_of<ray_tracing::rows>();

}  // namespace spvdsl::glsl::detail

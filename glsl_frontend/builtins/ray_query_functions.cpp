// GL_EXT_ray_query. A query is never loaded: its instructions take a pointer to it.
#include "builtins/custom_builtins.hpp"

namespace spvdsl::glsl::detail {

namespace ray_queries {
namespace {

enum Yield : uint32_t { nothing, a_bool, an_int, a_uint, a_float, a_vec2, a_vec3, a_mat4x3 };

constexpr uint32_t takes_committed = 1U << 24;

/// A row's variant.
constexpr uint32_t of_ray(spv::Op op, Yield yield) { return static_cast<uint32_t>(op) | yield << 16; }
constexpr uint32_t of_hit(spv::Op op, Yield yield) { return of_ray(op, yield) | takes_committed; }

ir::TypeId type_of(ir::Module& module, Yield yield) {
  constexpr ir::TypeId scalars[] = {{}, ir::bool_type, ir::int_type, ir::uint_type, ir::float_type};
  if (yield <= a_float) return scalars[yield];
  const ir::TypeId vector = module.vector(ir::float_type, yield == a_vec2 ? 2 : 3);
  return yield == a_mat4x3 ? module.matrix(vector, 4) : vector;
}

bool is_a(const Checker& c, const Expr& e, spv::Op type) {
  return c.module[e.type].kind == ir::Kind::opaque && c.module[e.type].op() == type;
}

ir::Value query_of(Checker& c, const Call& call, size_t argument_count) {
  expect_arguments(c, call, argument_count);
  if (!is_a(c, call[0], spv::OpTypeRayQueryKHR) || !call[0].is_lvalue()) fail_no_overload(c, call);
  return call[0].id;
}

ir::Value intersection_of(Checker& c, const Expr& committed) {
  const ir::Value flag = value_as(c, committed, ir::bool_type, "'committed'");
  if (!c.module.is_constant(flag)) c.fail(committed.at, "'committed' must be a constant");
  return c.module.i32(static_cast<int32_t>(c.module.bits_of(flag)));
}

Expr query(Checker& c, const Call& call) {
  const bool of_intersection = (call.variant & takes_committed) != 0;
  ir::SmallList<ir::Operand> operands{query_of(c, call, of_intersection ? 2 : 1)};
  if (of_intersection) operands.push_back(intersection_of(c, call[1]));
  const ir::TypeId type = type_of(c.module, static_cast<Yield>(call.variant >> 16 & 0xff));
  const ir::Value result = c.b.emit(static_cast<spv::Op>(call.variant & 0xffff), type, operands);
  return value_expr(c, type ? result : ir::Value{}, call.at);
}

Expr initialize(Checker& c, const Call& call) {
  const ir::Value ray = query_of(c, call, 8);
  if (!is_a(c, call[1], spv::OpTypeAccelerationStructureKHR)) fail_no_overload(c, call);
  const ir::TypeId vec3 = type_of(c.module, a_vec3);
  c.b.emit(spv::OpRayQueryInitializeKHR, {},
           {ray, value_of(c, call[1]), value_as(c, call[2], ir::uint_type, "the ray's flags"),
            value_as(c, call[3], ir::uint_type, "the cull mask"), value_as(c, call[4], vec3, "the origin"),
            value_as(c, call[5], ir::float_type, "tMin"), value_as(c, call[6], vec3, "the direction"),
            value_as(c, call[7], ir::float_type, "tMax")});
  return value_expr(c, {}, call.at);
}

Expr generate_intersection(Checker& c, const Call& call) {
  c.b.emit(spv::OpRayQueryGenerateIntersectionKHR, {},
           {query_of(c, call, 2), value_as(c, call[1], ir::float_type, "tHit")});
  return value_expr(c, {}, call.at);
}

Expr vertex_positions(Checker& c, const Call& call) {
  const ir::Value ray = query_of(c, call, 3);
  const ir::TypeId triangle = c.module.array(type_of(c.module, a_vec3), 3);
  assign(
      c, call[2],
      c.b.emit(spv::OpRayQueryGetIntersectionTriangleVertexPositionsKHR, triangle, {ray, intersection_of(c, call[1])}));
  return value_expr(c, {}, call.at);
}

constexpr Since rays = since::ray_query;

constexpr CustomBuiltin rows[] = {
    {"rayQueryInitializeEXT", rays, initialize},
    {"rayQueryGenerateIntersectionEXT", rays, generate_intersection},
    {"rayQueryProceedEXT", rays, query, of_ray(spv::OpRayQueryProceedKHR, a_bool)},
    {"rayQueryTerminateEXT", rays, query, of_ray(spv::OpRayQueryTerminateKHR, nothing)},
    {"rayQueryConfirmIntersectionEXT", rays, query, of_ray(spv::OpRayQueryConfirmIntersectionKHR, nothing)},
    {"rayQueryGetRayTMinEXT", rays, query, of_ray(spv::OpRayQueryGetRayTMinKHR, a_float)},
    {"rayQueryGetRayFlagsEXT", rays, query, of_ray(spv::OpRayQueryGetRayFlagsKHR, a_uint)},
    {"rayQueryGetWorldRayOriginEXT", rays, query, of_ray(spv::OpRayQueryGetWorldRayOriginKHR, a_vec3)},
    {"rayQueryGetWorldRayDirectionEXT", rays, query, of_ray(spv::OpRayQueryGetWorldRayDirectionKHR, a_vec3)},
    {"rayQueryGetIntersectionCandidateAABBOpaqueEXT", rays, query,
     of_ray(spv::OpRayQueryGetIntersectionCandidateAABBOpaqueKHR, a_bool)},
    {"rayQueryGetIntersectionTypeEXT", rays, query, of_hit(spv::OpRayQueryGetIntersectionTypeKHR, a_uint)},
    {"rayQueryGetIntersectionTEXT", rays, query, of_hit(spv::OpRayQueryGetIntersectionTKHR, a_float)},
    {"rayQueryGetIntersectionInstanceCustomIndexEXT", rays, query,
     of_hit(spv::OpRayQueryGetIntersectionInstanceCustomIndexKHR, an_int)},
    {"rayQueryGetIntersectionInstanceIdEXT", rays, query, of_hit(spv::OpRayQueryGetIntersectionInstanceIdKHR, an_int)},
    {"rayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetEXT", rays, query,
     of_hit(spv::OpRayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR, a_uint)},
    {"rayQueryGetIntersectionGeometryIndexEXT", rays, query,
     of_hit(spv::OpRayQueryGetIntersectionGeometryIndexKHR, an_int)},
    {"rayQueryGetIntersectionPrimitiveIndexEXT", rays, query,
     of_hit(spv::OpRayQueryGetIntersectionPrimitiveIndexKHR, an_int)},
    {"rayQueryGetIntersectionBarycentricsEXT", rays, query,
     of_hit(spv::OpRayQueryGetIntersectionBarycentricsKHR, a_vec2)},
    {"rayQueryGetIntersectionFrontFaceEXT", rays, query, of_hit(spv::OpRayQueryGetIntersectionFrontFaceKHR, a_bool)},
    {"rayQueryGetIntersectionObjectRayDirectionEXT", rays, query,
     of_hit(spv::OpRayQueryGetIntersectionObjectRayDirectionKHR, a_vec3)},
    {"rayQueryGetIntersectionObjectRayOriginEXT", rays, query,
     of_hit(spv::OpRayQueryGetIntersectionObjectRayOriginKHR, a_vec3)},
    {"rayQueryGetIntersectionObjectToWorldEXT", rays, query,
     of_hit(spv::OpRayQueryGetIntersectionObjectToWorldKHR, a_mat4x3)},
    {"rayQueryGetIntersectionWorldToObjectEXT", rays, query,
     of_hit(spv::OpRayQueryGetIntersectionWorldToObjectKHR, a_mat4x3)},
    {"rayQueryGetIntersectionTriangleVertexPositionsEXT", with({"GL_EXT_ray_tracing_position_fetch"}),
     vertex_positions},
};

}  // namespace
}  // namespace ray_queries

constinit const CustomBuiltinTable ray_query_functions = table_of<ray_queries::rows>();

}  // namespace spvdsl::glsl::detail

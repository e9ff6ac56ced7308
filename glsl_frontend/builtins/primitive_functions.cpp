// The functions with which geometry, task and mesh shaders give their results to the pipeline.
#include "builtins/custom_builtins.hpp"

namespace spvdsl::glsl::detail {

namespace primitives {
namespace {

Expr emit_vertex(Checker& c, const Call& call) {
  expect_arguments(c, call, 0);
  c.b.emit(static_cast<spv::Op>(call.variant), {}, {});
  return value_expr(c, {}, call.at);
}

Expr emit_to_stream(Checker& c, const Call& call) {
  expect_arguments(c, call, 1);
  const ir::Value stream = static_as(c, call[0], ir::int_type, "the stream");
  if (c.module.known(stream).value_or(0) < 0) c.fail(call[0].at, "the stream cannot be negative");
  c.primitives.has_streams = true;
  c.b.emit(static_cast<spv::Op>(call.variant), {}, {stream});
  return value_expr(c, {}, call.at);
}

ir::Value output_count(Checker& c, const Expr& e, std::optional<uint32_t> most, std::string_view limit) {
  const ir::Value count = value_as(c, e, ir::uint_type, "the count");
  const int64_t known = c.module.known(count).value_or(0);
  if (most && known > *most) c.error(e.at, "the count {} is more than {}, which is {}", known, limit, *most);
  return count;
}

Expr set_mesh_outputs(Checker& c, const Call& call) {
  expect_arguments(c, call, 2);
  c.b.emit(spv::OpSetMeshOutputsEXT, {},
           {output_count(c, call[0], c.primitives.output_vertices, "max_vertices"),
            output_count(c, call[1], c.primitives.output_primitives, "max_primitives")});
  return value_expr(c, {}, call.at);
}

// finish_payloads() adds the payload.
Expr emit_mesh_tasks(Checker& c, const Call& call) {
  expect_arguments(c, call, 3);
  const auto count = [&](size_t i) { return value_as(c, call[i], ir::uint_type, "the number of workgroups"); };
  c.b.emit(spv::OpEmitMeshTasksEXT, {}, {count(0), count(1), count(2)});
  return value_expr(c, {}, call.at);
}

constexpr Since streams{400, 0, {"GL_ARB_gpu_shader5"}};

constexpr CustomBuiltin rows[] = {
    {"EmitVertex", since::always, emit_vertex, spv::OpEmitVertex, in_geometry},
    {"EndPrimitive", since::always, emit_vertex, spv::OpEndPrimitive, in_geometry},
    {"EmitStreamVertex", streams, emit_to_stream, spv::OpEmitStreamVertex, in_geometry},
    {"EndStreamPrimitive", streams, emit_to_stream, spv::OpEndStreamPrimitive, in_geometry},
    {"SetMeshOutputsEXT", since::meshes, set_mesh_outputs, 0, in_mesh},
    {"EmitMeshTasksEXT", since::meshes, emit_mesh_tasks, 0, in_task},
};

}  // namespace
}  // namespace primitives

constinit const CustomBuiltinTable primitive_functions = table_of<primitives::rows>();

}  // namespace spvdsl::glsl::detail

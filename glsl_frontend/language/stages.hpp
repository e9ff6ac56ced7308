// The shader stages, one row of traits each. The rules of the language ask a stage's row what it has, and the tables
// of built-ins and qualifiers name sets of stages.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "language/availability.hpp"
#include "spvdsl/glsl/options.hpp"
#include "spvdsl/ir/core/spirv_enums.hpp"

namespace spvdsl::glsl::detail {

/// A set of stages, with one bit for each.
using Stages = uint16_t;

inline constexpr Stages in_compute = 1U << 0U;
inline constexpr Stages in_vertex = 1U << 1U;
inline constexpr Stages in_fragment = 1U << 2U;
inline constexpr Stages in_geometry = 1U << 3U;
inline constexpr Stages in_tess_control = 1U << 4U;
inline constexpr Stages in_tess_evaluation = 1U << 5U;
inline constexpr Stages in_task = 1U << 6U;
inline constexpr Stages in_mesh = 1U << 7U;
inline constexpr Stages in_ray_generation = 1U << 8U;
inline constexpr Stages in_intersection = 1U << 9U;
inline constexpr Stages in_any_hit = 1U << 10U;
inline constexpr Stages in_closest_hit = 1U << 11U;
inline constexpr Stages in_miss = 1U << 12U;
inline constexpr Stages in_callable = 1U << 13U;

/// What a stage's `in` or `out` variables are connected to.
enum class Peer : uint8_t { nothing, vertex_buffers, another_stage, attachments };

/// What an input or output has one array element for.
enum class Per : uint8_t {
  nothing,
  primitive_vertex,  ///< The input primitive gives their number.
  patch_vertex,      ///< There are gl_MaxPatchVertices elements, whatever the patch's size.
  output_vertex,     ///< `vertices` or `max_vertices` gives their number.
  output_primitive,  ///< `max_primitives` does.
};

enum class Derivatives : uint8_t {
  never,
  in_groups,  ///< If a derivative_group layout qualifier arranges the workgroup for them.
  always,
};

struct StageRow {
  Stages bit;
  std::string_view name;    ///< In `#pragma shader_stage`.
  std::string_view ending;  ///< Of a file's name.
  spv::ExecutionModel model;
  Stage stage;
  std::string_view phrase;  ///< In messages.
  std::string_view macro;
  /// What the stage needs of the version, if it is newer than the oldest that we take.
  const Since* since = nullptr;
  Peer inputs = Peer::nothing;
  Peer outputs = Peer::nothing;
  /// Unless they are `patch` or `perprimitiveEXT`.
  Per inputs_per = Per::nothing;
  Per outputs_per = Per::nothing;
  /// It has a workgroup size, and so shared memory and barriers.
  bool has_workgroup = false;
  bool interpolates_inputs = false;
  Derivatives derivatives = Derivatives::never;
  /// In ESSL, `int` and `float` are highp unless the shader says otherwise.
  bool is_highp_by_default = true;
  /// An execution mode that every shader of the stage has.
  std::optional<spv::ExecutionMode> mode = {};

  constexpr bool is(Stages set) const { return (set & bit) != 0; }
  constexpr Peer peer(bool of_outputs) const { return of_outputs ? outputs : inputs; }
};

// clang-format off
inline constexpr StageRow stage_rows[] = {
    {.bit = in_compute, .name = "compute", .ending = "comp", .model = spv::ExecutionModelGLCompute,
     .stage = Stage::compute, .phrase = "a compute shader", .macro = "GL_COMPUTE_SHADER", .since = &since::compute,
     .has_workgroup = true, .derivatives = Derivatives::in_groups},
    {.bit = in_vertex, .name = "vertex", .ending = "vert", .model = spv::ExecutionModelVertex,
     .stage = Stage::vertex, .phrase = "a vertex shader", .macro = "GL_VERTEX_SHADER",
     .inputs = Peer::vertex_buffers, .outputs = Peer::another_stage},
    {.bit = in_fragment, .name = "fragment", .ending = "frag", .model = spv::ExecutionModelFragment,
     .stage = Stage::fragment, .phrase = "a fragment shader", .macro = "GL_FRAGMENT_SHADER",
     .inputs = Peer::another_stage, .outputs = Peer::attachments, .interpolates_inputs = true,
     .derivatives = Derivatives::always, .is_highp_by_default = false, .mode = spv::ExecutionModeOriginUpperLeft},
    {.bit = in_geometry, .name = "geometry", .ending = "geom", .model = spv::ExecutionModelGeometry,
     .stage = Stage::geometry, .phrase = "a geometry shader", .macro = "GL_GEOMETRY_SHADER", .since = &since::geometry,
     .inputs = Peer::another_stage, .outputs = Peer::another_stage, .inputs_per = Per::primitive_vertex},
    {.bit = in_tess_control, .name = "tesscontrol", .ending = "tesc", .model = spv::ExecutionModelTessellationControl,
     .stage = Stage::tess_control, .phrase = "a tessellation control shader",
     .macro = "GL_TESSELLATION_CONTROL_SHADER", .since = &since::tessellation,
     .inputs = Peer::another_stage, .outputs = Peer::another_stage,
     .inputs_per = Per::patch_vertex, .outputs_per = Per::output_vertex},
    {.bit = in_tess_evaluation, .name = "tesseval", .ending = "tese", .model = spv::ExecutionModelTessellationEvaluation,
     .stage = Stage::tess_evaluation, .phrase = "a tessellation evaluation shader",
     .macro = "GL_TESSELLATION_EVALUATION_SHADER", .since = &since::tessellation,
     .inputs = Peer::another_stage, .outputs = Peer::another_stage, .inputs_per = Per::patch_vertex},
    {.bit = in_task, .name = "task", .ending = "task", .model = spv::ExecutionModelTaskEXT,
     .stage = Stage::task, .phrase = "a task shader", .macro = "GL_TASK_SHADER_EXT", .since = &since::meshes,
     .has_workgroup = true, .derivatives = Derivatives::in_groups},
    {.bit = in_mesh, .name = "mesh", .ending = "mesh", .model = spv::ExecutionModelMeshEXT,
     .stage = Stage::mesh, .phrase = "a mesh shader", .macro = "GL_MESH_SHADER_EXT", .since = &since::meshes,
     .outputs = Peer::another_stage, .outputs_per = Per::output_vertex,
     .has_workgroup = true, .derivatives = Derivatives::in_groups},
    {.bit = in_ray_generation, .name = "raygen", .ending = "rgen", .model = spv::ExecutionModelRayGenerationKHR,
     .stage = Stage::ray_generation, .phrase = "a ray generation shader",
     .macro = "GL_RAY_GENERATION_SHADER_EXT", .since = &since::ray_stages},
    {.bit = in_intersection, .name = "intersect", .ending = "rint", .model = spv::ExecutionModelIntersectionKHR,
     .stage = Stage::intersection, .phrase = "an intersection shader",
     .macro = "GL_INTERSECTION_SHADER_EXT", .since = &since::ray_stages},
    {.bit = in_any_hit, .name = "anyhit", .ending = "rahit", .model = spv::ExecutionModelAnyHitKHR,
     .stage = Stage::any_hit, .phrase = "an any-hit shader",
     .macro = "GL_ANY_HIT_SHADER_EXT", .since = &since::ray_stages},
    {.bit = in_closest_hit, .name = "closest", .ending = "rchit", .model = spv::ExecutionModelClosestHitKHR,
     .stage = Stage::closest_hit, .phrase = "a closest-hit shader",
     .macro = "GL_CLOSEST_HIT_SHADER_EXT", .since = &since::ray_stages},
    {.bit = in_miss, .name = "miss", .ending = "rmiss", .model = spv::ExecutionModelMissKHR,
     .stage = Stage::miss, .phrase = "a miss shader",
     .macro = "GL_MISS_SHADER_EXT", .since = &since::ray_stages},
    {.bit = in_callable, .name = "callable", .ending = "rcall", .model = spv::ExecutionModelCallableKHR,
     .stage = Stage::callable, .phrase = "a callable shader",
     .macro = "GL_CALLABLE_SHADER_EXT", .since = &since::ray_stages},
};
// clang-format on

template <class Test>
consteval Stages stages_where(Test test) {
  Stages set = 0;
  for (const StageRow& row : stage_rows) set |= test(row) ? row.bit : 0;
  return set;
}

inline constexpr Stages in_any_stage = stages_where([](const StageRow&) { return true; });
inline constexpr Stages in_workgroups = stages_where([](const StageRow& row) { return row.has_workgroup; });
/// The stages that have `in` or `out` variables.
inline constexpr Stages in_graphics = stages_where([](const StageRow& row) { return row.outputs != Peer::nothing; });
inline constexpr Stages in_tessellation = in_tess_control | in_tess_evaluation;
inline constexpr Stages in_meshes = in_task | in_mesh;
/// The stages whose gl_Position is a variable by itself.
inline constexpr Stages in_vertex_makers = in_vertex | in_tess_evaluation | in_geometry;
/// The stages that know an instance and a primitive, those that know a ray, and those that can trace one.
inline constexpr Stages in_hits = in_intersection | in_any_hit | in_closest_hit;
inline constexpr Stages in_rays = in_hits | in_miss;
inline constexpr Stages in_tracers = in_ray_generation | in_closest_hit | in_miss;
inline constexpr Stages in_ray_tracing = in_ray_generation | in_rays | in_callable;

/// By its name or its ending. Null if there is no such stage.
constexpr const StageRow* find_stage(std::string_view spelling) {
  for (const StageRow& row : stage_rows) {
    if (row.name == spelling || row.ending == spelling) return &row;
  }
  return nullptr;
}

}  // namespace spvdsl::glsl::detail

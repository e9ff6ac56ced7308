// Which versions and extensions have a piece of the language.
#pragma once

#include <cstdint>

#include "language/extensions.hpp"

namespace spvdsl::glsl::detail {

/// The first GLSL and ESSL versions that have something (0: none has), and the extensions of which any one brings it.
struct Since {
  uint16_t glsl = 0;
  uint16_t essl = 0;
  ExtensionSet extensions{};
};

consteval Since with(std::initializer_list<const char*> extensions) { return {0, 0, ExtensionSet(extensions)}; }

namespace since {

inline constexpr Since always{140, 310};
inline constexpr Since desktop{140, 0};
inline constexpr Since pack420{420, 0, {"GL_ARB_shading_language_420pack"}};
inline constexpr Since free_qualifier_order{420, 310, {"GL_ARB_shading_language_420pack"}};
inline constexpr Since enhanced_layouts{440, 0, {"GL_ARB_enhanced_layouts"}};
inline constexpr Since arrays_of_arrays{430, 310, {"GL_ARB_arrays_of_arrays"}};
inline constexpr Since compute{430, 310, {"GL_ARB_compute_shader"}};
inline constexpr Since geometry{150, 320, {"GL_EXT_geometry_shader", "GL_OES_geometry_shader"}};
inline constexpr Since geometry_instances{400, 310, {"GL_ARB_gpu_shader5"}};
inline constexpr Since tessellation{
    400, 320, {"GL_ARB_tessellation_shader", "GL_EXT_tessellation_shader", "GL_OES_tessellation_shader"}};
inline constexpr Since meshes = with({"GL_EXT_mesh_shader"});
inline constexpr Since ray_stages{460, 0};
inline constexpr Since ray_tracing = with({"GL_EXT_ray_tracing"});
inline constexpr Since motion_blur = with({"GL_NV_ray_tracing_motion_blur"});
inline constexpr Since reordering = with({"GL_EXT_shader_invocation_reorder"});
inline constexpr Since clip_distance{140, 0, {"GL_EXT_clip_cull_distance"}};
inline constexpr Since cull_distance{450, 0, {"GL_ARB_cull_distance", "GL_EXT_clip_cull_distance"}};
inline constexpr Since geometry_point_size{140, 0, {"GL_EXT_geometry_point_size", "GL_OES_geometry_point_size"}};
inline constexpr Since tessellation_point_size{
    140, 0, {"GL_EXT_tessellation_point_size", "GL_OES_tessellation_point_size"}};
inline constexpr Since buffers{430, 310, {"GL_ARB_shader_storage_buffer_object"}};
inline constexpr Since images{420, 310, {"GL_ARB_shader_image_load_store"}};
inline constexpr Since gpu_shader5{400, 320, {"GL_ARB_gpu_shader5", "GL_EXT_gpu_shader5", "GL_OES_gpu_shader5"}};
inline constexpr Since doubles{
    400,
    0,
    {"GL_ARB_gpu_shader_fp64", "GL_ARB_vertex_attrib_64bit", "GL_EXT_shader_explicit_arithmetic_types_float64"}};

inline constexpr Since int8_arithmetic = with({"GL_EXT_shader_explicit_arithmetic_types_int8"});
inline constexpr Since int16_arithmetic =
    with({"GL_EXT_shader_explicit_arithmetic_types_int16", "GL_AMD_gpu_shader_int16"});
inline constexpr Since half_arithmetic =
    with({"GL_EXT_shader_explicit_arithmetic_types_float16", "GL_AMD_gpu_shader_half_float"});
inline constexpr Since int8_storage{0, 0, int8_arithmetic.extensions | extension("GL_EXT_shader_8bit_storage")};
inline constexpr Since int16_storage{0, 0, int16_arithmetic.extensions | extension("GL_EXT_shader_16bit_storage")};
inline constexpr Since half_storage{0, 0, half_arithmetic.extensions | extension("GL_EXT_shader_16bit_storage")};
inline constexpr Since int64 = with({"GL_EXT_shader_explicit_arithmetic_types_int64", "GL_ARB_gpu_shader_int64"});
inline constexpr Since sized_int32 = with({"GL_EXT_shader_explicit_arithmetic_types_int32"});
inline constexpr Since sized_float32 = with({"GL_EXT_shader_explicit_arithmetic_types_float32"});
inline constexpr Since sized_float64 = with({"GL_EXT_shader_explicit_arithmetic_types_float64"});

/// What each float format needs, by FloatFormat.
struct OfFloat {
  Since
      values;  ///< For its literals, and for the type itself unless it is float16, which storage extensions bring too.
  Since tensors;  ///< For a tensor of it.
};
inline constexpr auto float_formats = []() consteval {
  std::array<OfFloat, float_format_count> all{{{half_arithmetic, always}, {always, always}, {doubles, always}}};
  for (const spvdsl::detail::FloatRow& row : spvdsl::detail::float_rows) {
    OfFloat& each = all[static_cast<size_t>(row.format)];
    if (row.glsl.extension[0] != 0) each.values = with({row.glsl.extension});
    if (row.glsl.tensor_extension[0] != 0) each.tensors = with({row.glsl.tensor_extension});
  }
  return all;
}();
constexpr const Since& values_of(FloatFormat format) { return float_formats[static_cast<size_t>(format)].values; }
constexpr const Since& tensors_of(FloatFormat format) { return float_formats[static_cast<size_t>(format)].tensors; }

inline constexpr Since memory_scopes = with({"GL_KHR_memory_scope_semantics"});
inline constexpr Since scalar_layout = with({"GL_EXT_scalar_block_layout"});
inline constexpr Since references = with({"GL_EXT_buffer_reference"});
inline constexpr Since non_uniform = with({"GL_EXT_nonuniform_qualifier"});
inline constexpr Since coop_matrix = with({"GL_KHR_cooperative_matrix"});
inline constexpr Since coop_matrix2 = with({"GL_NV_cooperative_matrix2"});
inline constexpr Since matrix_maintenance = with({"GL_EXT_cooperative_matrix_maintenance1"});
inline constexpr Since older_matrix = with({"GL_NV_cooperative_matrix"});
inline constexpr Since coop_vector = with({"GL_NV_cooperative_vector"});
inline constexpr Since heaps = with({"GL_EXT_descriptor_heap"});
inline constexpr Since structured_heaps = with({"GL_EXT_structured_descriptor_heap"});
inline constexpr Since tile_images = with({"GL_EXT_shader_tile_image"});
inline constexpr Since tensors = with({"GL_ARM_tensors"});
inline constexpr Since indexing_64bit = with({"GL_EXT_shader_64bit_indexing"});
inline constexpr Since ray_query = with({"GL_EXT_ray_query"});
inline constexpr Since rays = with({"GL_EXT_ray_query", "GL_EXT_ray_tracing"});
inline constexpr Since shading_rate = with({"GL_EXT_fragment_shading_rate"});
inline constexpr Since int64_images = with({"GL_EXT_shader_image_int64"});
inline constexpr Since primitive_culling = with({"GL_EXT_ray_flags_primitive_culling"});
inline constexpr Since intrinsics = with({"GL_EXT_spirv_intrinsics"});

}  // namespace since

}  // namespace spvdsl::glsl::detail

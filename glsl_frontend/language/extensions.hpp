// The extensions that #extension accepts. Each defines a macro of its own name.
// One that only brings built-in functions or a float type needs no row here: their own rows name it.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "source/names.hpp"
#include "spvdsl/ir/ops/builtin_table.hpp"
#include "spvdsl/numeric/float_format.hpp"

namespace spvdsl::glsl::detail {

struct ExtensionRow {
  std::string_view name;
  std::string_view implies = {};  ///< What is turned on with it; a final '*' matches any ending.
};

inline constexpr ExtensionRow listed_extensions[] = {
    {"GL_GOOGLE_cpp_style_line_directive"},
    {"GL_GOOGLE_include_directive", "GL_GOOGLE_cpp_style_line_directive"},
    {"GL_ARB_shading_language_include"},
    {"GL_KHR_vulkan_glsl"},
    {"GL_KHR_blend_equation_advanced"},
    {"GL_KHR_compute_shader_derivatives"},
    {"GL_KHR_cooperative_matrix"},
    {"GL_KHR_memory_scope_semantics"},
    {"GL_KHR_shader_subgroup_basic"},
    {"GL_KHR_shader_subgroup_arithmetic", "GL_KHR_shader_subgroup_basic"},
    {"GL_KHR_shader_subgroup_ballot", "GL_KHR_shader_subgroup_basic"},
    {"GL_KHR_shader_subgroup_clustered", "GL_KHR_shader_subgroup_basic"},
    {"GL_KHR_shader_subgroup_quad", "GL_KHR_shader_subgroup_basic"},
    {"GL_KHR_shader_subgroup_rotate", "GL_KHR_shader_subgroup_basic"},
    {"GL_KHR_shader_subgroup_shuffle", "GL_KHR_shader_subgroup_basic"},
    {"GL_KHR_shader_subgroup_shuffle_relative", "GL_KHR_shader_subgroup_basic"},
    {"GL_KHR_shader_subgroup_vote", "GL_KHR_shader_subgroup_basic"},
    {"GL_ARB_arrays_of_arrays"},
    {"GL_ARB_compute_shader"},
    {"GL_ARB_conservative_depth"},
    {"GL_ARB_cull_distance"},
    {"GL_ARB_derivative_control"},
    {"GL_ARB_draw_instanced"},
    {"GL_ARB_enhanced_layouts"},
    {"GL_ARB_explicit_attrib_location"},
    {"GL_ARB_explicit_uniform_location"},
    {"GL_ARB_fragment_coord_conventions"},
    {"GL_ARB_fragment_shader_interlock"},
    {"GL_ARB_gpu_shader5"},
    {"GL_ARB_gpu_shader_fp64"},
    {"GL_ARB_gpu_shader_int64"},
    {"GL_ARB_post_depth_coverage"},
    {"GL_ARB_sample_shading"},
    {"GL_ARB_separate_shader_objects"},
    {"GL_ARB_shader_atomic_counters"},
    {"GL_ARB_shader_atomic_counter_ops"},
    {"GL_ARB_shader_ballot"},
    {"GL_ARB_shader_bit_encoding"},
    {"GL_ARB_shader_draw_parameters"},
    {"GL_ARB_shader_group_vote"},
    {"GL_ARB_shader_image_load_store"},
    {"GL_ARB_shader_image_size"},
    {"GL_ARB_shader_stencil_export"},
    {"GL_ARB_shader_storage_buffer_object"},
    {"GL_ARB_shader_texture_image_samples"},
    {"GL_ARB_shader_texture_lod"},
    {"GL_ARB_shader_viewport_layer_array"},
    {"GL_ARB_shading_language_420pack"},
    {"GL_ARB_shading_language_packing"},
    {"GL_ARB_sparse_texture2"},
    {"GL_ARB_sparse_texture_clamp"},
    {"GL_ARB_tessellation_shader"},
    {"GL_ARB_texture_cube_map_array"},
    {"GL_ARB_texture_gather"},
    {"GL_ARB_texture_multisample"},
    {"GL_ARB_texture_query_levels"},
    {"GL_ARB_texture_query_lod"},
    {"GL_ARB_texture_rectangle"},
    {"GL_ARB_uniform_buffer_object"},
    {"GL_ARB_vertex_attrib_64bit"},
    {"GL_ARB_viewport_array"},
    {"GL_EXT_YUV_target"},  // Its sampler has no functions in Vulkan.
    {"GL_EXT_abort"},
    {"GL_EXT_blend_func_extended"},
    {"GL_EXT_buffer_reference"},
    {"GL_EXT_buffer_reference2", "GL_EXT_buffer_reference"},
    {"GL_EXT_buffer_reference_uvec2", "GL_EXT_buffer_reference"},
    {"GL_EXT_clip_cull_distance"},
    {"GL_EXT_conservative_depth"},
    {"GL_EXT_control_flow_attributes"},
    {"GL_EXT_control_flow_attributes2"},
    {"GL_EXT_cooperative_matrix_maintenance1", "GL_KHR_cooperative_matrix"},
    {"GL_EXT_debug_printf"},
    {"GL_EXT_demote_to_helper_invocation"},
    {"GL_EXT_descriptor_heap"},
    {"GL_EXT_device_group"},
    {"GL_EXT_draw_instanced"},
    {"GL_EXT_frag_depth"},
    {"GL_EXT_fragment_invocation_density"},
    {"GL_EXT_fragment_shader_barycentric"},
    {"GL_EXT_fragment_shading_rate"},
    {"GL_EXT_function_control_attributes"},
    {"GL_EXT_geometry_point_size"},
    {"GL_EXT_geometry_shader", "GL_EXT_shader_io_blocks"},
    {"GL_EXT_gpu_shader5"},
    {"GL_EXT_integer_dot_product"},
    {"GL_EXT_long_vector"},
    {"GL_EXT_maximal_reconvergence"},
    {"GL_EXT_mesh_shader"},
    {"GL_EXT_multiview"},
    {"GL_EXT_nontemporal_keyword"},
    {"GL_EXT_nonuniform_qualifier"},
    {"GL_EXT_null_initializer"},
    {"GL_EXT_opacity_micromap"},
    {"GL_EXT_opacity_micromap_ray_query_mode"},
    {"GL_EXT_optional_input_attachment_index"},
    {"GL_EXT_post_depth_coverage"},
    {"GL_EXT_primitive_bounding_box"},
    {"GL_EXT_ray_cull_mask"},
    {"GL_EXT_ray_flags_primitive_culling"},
    {"GL_EXT_ray_query"},
    {"GL_EXT_ray_tracing"},
    {"GL_EXT_ray_tracing_position_fetch"},
    {"GL_EXT_samplerless_texture_functions"},
    {"GL_EXT_scalar_block_layout"},
    {"GL_EXT_shader_16bit_storage"},
    {"GL_EXT_shader_64bit_indexing"},
    {"GL_EXT_shader_8bit_storage"},
    {"GL_EXT_shader_atomic_float"},
    {"GL_EXT_shader_atomic_float2"},
    {"GL_EXT_shader_atomic_int64"},
    {"GL_EXT_shader_explicit_arithmetic_types", "GL_EXT_shader_explicit_arithmetic_types_*"},
    {"GL_EXT_shader_explicit_arithmetic_types_float16"},
    {"GL_EXT_shader_explicit_arithmetic_types_float32"},
    {"GL_EXT_shader_explicit_arithmetic_types_float64"},
    {"GL_EXT_shader_explicit_arithmetic_types_int8"},
    {"GL_EXT_shader_explicit_arithmetic_types_int16"},
    {"GL_EXT_shader_explicit_arithmetic_types_int32"},
    {"GL_EXT_shader_explicit_arithmetic_types_int64"},
    {"GL_EXT_shader_image_int64"},
    {"GL_EXT_shader_image_load_formatted"},
    {"GL_EXT_shader_implicit_conversions"},
    {"GL_EXT_shader_integer_mix"},
    {"GL_EXT_shader_invocation_reorder"},
    {"GL_EXT_shader_io_blocks"},
    {"GL_EXT_shader_non_constant_global_initializers"},
    {"GL_EXT_shader_quad_control"},
    {"GL_EXT_shader_subgroup_extended_types_float16", "GL_EXT_shader_explicit_arithmetic_types_float16"},
    {"GL_EXT_shader_subgroup_extended_types_int8", "GL_EXT_shader_explicit_arithmetic_types_int8"},
    {"GL_EXT_shader_subgroup_extended_types_int16", "GL_EXT_shader_explicit_arithmetic_types_int16"},
    {"GL_EXT_shader_subgroup_extended_types_int64", "GL_EXT_shader_explicit_arithmetic_types_int64"},
    {"GL_EXT_shader_texture_image_samples"},
    {"GL_EXT_shader_texture_lod"},
    {"GL_EXT_shader_tile_image"},
    {"GL_EXT_shadow_samplers"},
    {"GL_EXT_shared_memory_block"},
    {"GL_EXT_spec_constant_composites"},
    {"GL_EXT_spirv_intrinsics"},
    {"GL_EXT_split_barrier"},
    {"GL_EXT_structured_descriptor_heap"},
    {"GL_EXT_subgroup_uniform_control_flow"},
    {"GL_EXT_terminate_invocation"},
    {"GL_EXT_tessellation_point_size"},
    {"GL_EXT_tessellation_shader", "GL_EXT_shader_io_blocks"},
    {"GL_EXT_texture_array"},
    {"GL_EXT_texture_buffer"},
    {"GL_EXT_texture_cube_map_array"},
    {"GL_EXT_texture_offset_non_const"},
    {"GL_EXT_texture_shadow_lod"},
    {"GL_EXT_uniform_buffer_unsized_array"},
    {"GL_OES_geometry_point_size"},
    {"GL_OES_geometry_shader", "GL_OES_shader_io_blocks"},
    {"GL_OES_gpu_shader5"},
    {"GL_OES_primitive_bounding_box"},
    {"GL_OES_sample_variables"},
    {"GL_OES_shader_image_atomic"},
    {"GL_OES_shader_io_blocks"},
    {"GL_OES_shader_multisample_interpolation"},
    {"GL_OES_standard_derivatives"},
    {"GL_OES_tessellation_point_size"},
    {"GL_OES_tessellation_shader", "GL_OES_shader_io_blocks"},
    {"GL_OES_texture_3D"},
    {"GL_OES_texture_buffer"},
    {"GL_OES_texture_cube_map_array"},
    {"GL_OES_texture_storage_multisample_2d_array"},
    {"GL_AMD_gpu_shader_half_float"},
    {"GL_AMD_gpu_shader_int16"},
    {"GL_ARM_cooperative_matrix_layouts"},
    {"GL_ARM_tensors"},
    {"GL_NV_compute_shader_derivatives"},
    {"GL_NV_cooperative_matrix"},
    {"GL_NV_cooperative_matrix2", "GL_KHR_cooperative_matrix"},
    {"GL_NV_cooperative_matrix_decode_vector"},
    {"GL_NV_integer_cooperative_matrix", "GL_NV_cooperative_matrix"},
    {"GL_NV_cooperative_vector"},
    {"GL_NV_fragment_shader_barycentric"},
    {"GL_NV_ray_tracing_motion_blur"},
    {"GL_NV_shader_noperspective_interpolation"},
    {"GL_NV_shader_sm_builtins"},
};

struct GatheredExtensions {
  /// As many as an Extension can number.
  std::array<ExtensionRow, 256> rows{};
  size_t count = 0;

  constexpr void add(std::string_view name) {
    for (size_t i = 0; i < count; ++i) {
      if (rows[i].name == name) return;
    }
    rows[count++] = {name};
  }
};

/// The extensions above, then those that the tables of float formats and of built-in functions name.
inline constexpr GatheredExtensions gathered_extensions = [] {
  GatheredExtensions all;
  for (const ExtensionRow& row : listed_extensions) all.rows[all.count++] = row;
  for (const spvdsl::detail::FloatRow& row : spvdsl::detail::float_rows) {
    if (row.glsl.extension[0] != 0) all.add(row.glsl.extension);
    if (row.glsl.tensor_extension[0] != 0) all.add(row.glsl.tensor_extension);
  }
  std::string_view previous;
  for (const spvdsl::detail::ir::Builtin& row : spvdsl::detail::ir::builtin_table) {
    // Neighbours mostly share theirs, and each search costs compile time.
    if (!row.extension.empty() && row.extension != previous) all.add(previous = row.extension);
  }
  return all;
}();

inline constexpr size_t extension_count = gathered_extensions.count;
inline constexpr auto extension_rows = [] {
  std::array<ExtensionRow, extension_count> rows{};
  for (size_t i = 0; i < extension_count; ++i) rows[i] = gathered_extensions.rows[i];
  return rows;
}();
inline constexpr NameIndex extension_index(extension_rows);

/// An index into extension_rows.
enum class Extension : uint8_t {};

/// A misspelt name does not compile.
consteval Extension extension(std::string_view name) {
  const size_t row = extension_index.position(name, hash_of(name));
  return extension_rows[row].name == name ? static_cast<Extension>(row) : Extension{};
}

constexpr std::string_view name_of(Extension extension) { return extension_rows[static_cast<size_t>(extension)].name; }

constexpr bool is_for_other_profile(std::string_view name, bool es) {
  return name.starts_with(es ? "GL_ARB_" : "GL_OES_");
}

class ExtensionSet {
 public:
  constexpr ExtensionSet() = default;
  constexpr ExtensionSet(Extension extension) { set(extension, true); }
  /// For tables: {"GL_EXT_gpu_shader5", "GL_OES_gpu_shader5"}.
  consteval ExtensionSet(std::initializer_list<const char*> names) {
    for (const char* name : names) set(extension(name), true);
  }

  constexpr void set(Extension extension, bool present) {
    const auto row = static_cast<size_t>(extension);
    const uint64_t bit = uint64_t{1} << row % 64;
    words_[row / 64] = present ? words_[row / 64] | bit : words_[row / 64] & ~bit;
  }
  constexpr bool has(Extension extension) const {
    const auto row = static_cast<size_t>(extension);
    return (words_[row / 64] >> row % 64 & 1) != 0;
  }
  constexpr bool empty() const { return *this == ExtensionSet(); }
  constexpr bool has_any(const ExtensionSet& other) const { return !(*this & other).empty(); }
  /// The member that comes first in the table. The set must not be empty.
  constexpr Extension first() const {
    size_t word = 0;
    while (words_[word] == 0) ++word;
    return static_cast<Extension>(64 * word + static_cast<size_t>(std::countr_zero(words_[word])));
  }

  friend constexpr ExtensionSet operator|(ExtensionSet a, const ExtensionSet& b) {
    for (size_t word = 0; word < word_count; ++word) a.words_[word] |= b.words_[word];
    return a;
  }
  friend constexpr ExtensionSet operator&(ExtensionSet a, const ExtensionSet& b) {
    for (size_t word = 0; word < word_count; ++word) a.words_[word] &= b.words_[word];
    return a;
  }
  friend constexpr bool operator==(const ExtensionSet&, const ExtensionSet&) = default;

 private:
  static constexpr size_t word_count = (extension_count + 63) / 64;
  uint64_t words_[word_count] = {};
};

struct ExtensionState {
  ExtensionSet enabled;  ///< By require, enable or warn, with all that those imply.
  ExtensionSet warned;   ///< Those of `enabled` whose use draws a warning.
};

}  // namespace spvdsl::glsl::detail

#include "spvdsl/feature.hpp"

namespace spvdsl {

SPVDSL_INLINE std::string_view name_of(Feature feature) {
  static constexpr std::string_view names[] = {"int8",
                                               "int16",
                                               "int64",
                                               "float16",
                                               "float64",
                                               "storage_buffer_8bit",
                                               "uniform_buffer_8bit",
                                               "push_constant_8bit",
                                               "storage_buffer_16bit",
                                               "uniform_buffer_16bit",
                                               "push_constant_16bit",
                                               "scalar_block_layout",
                                               "uniform_buffer_standard_layout",
                                               "workgroup_explicit_layout",
                                               "workgroup_explicit_layout_scalar",
                                               "workgroup_explicit_layout_8bit",
                                               "workgroup_explicit_layout_16bit",
                                               "zero_initialize_workgroup_memory",
                                               "local_size_id",
                                               "buffer_device_address",
                                               "memory_model",
                                               "memory_model_device_scope",
                                               "buffer_int64_atomics",
                                               "shared_int64_atomics",
                                               "buffer_float16_atomics",
                                               "buffer_float16_atomic_add",
                                               "buffer_float16_atomic_min_max",
                                               "buffer_float32_atomics",
                                               "buffer_float32_atomic_add",
                                               "buffer_float32_atomic_min_max",
                                               "buffer_float64_atomics",
                                               "buffer_float64_atomic_add",
                                               "buffer_float64_atomic_min_max",
                                               "shared_float16_atomics",
                                               "shared_float16_atomic_add",
                                               "shared_float16_atomic_min_max",
                                               "shared_float32_atomics",
                                               "shared_float32_atomic_add",
                                               "shared_float32_atomic_min_max",
                                               "shared_float64_atomics",
                                               "shared_float64_atomic_add",
                                               "shared_float64_atomic_min_max",
                                               "subgroup_basic",
                                               "subgroup_vote",
                                               "subgroup_arithmetic",
                                               "subgroup_ballot",
                                               "subgroup_shuffle",
                                               "subgroup_shuffle_relative",
                                               "subgroup_clustered",
                                               "subgroup_quad",
                                               "subgroup_rotate",
                                               "subgroup_extended_types",
                                               "subgroup_clock",
                                               "device_clock",
                                               "integer_dot_product",
                                               "expect_assume",
                                               "replicated_composites",
                                               "long_vector",
                                               "indexing_64bit",
                                               "bfloat16",
                                               "bfloat16_dot_product",
                                               "bfloat16_cooperative_matrix",
                                               "float8",
                                               "float8_cooperative_matrix",
                                               "float6",
                                               "float4",
                                               "float8_e8m0",
                                               "mxint8",
                                               "cooperative_matrix",
                                               "matrix_workgroup_scope",
                                               "matrix_flexible_dimensions",
                                               "matrix_reductions",
                                               "matrix_conversions",
                                               "matrix_per_element",
                                               "matrix_tensor_addressing",
                                               "matrix_block_loads",
                                               "matrix_decode_vector",
                                               "cooperative_vector",
                                               "cooperative_vector_training",
                                               "tensors",
                                               "tensor_array_dynamic_indexing",
                                               "tensor_array_non_uniform_indexing"};
  static_assert(std::size(names) == detail::feature_count);
  return names[static_cast<unsigned>(feature)];
}

SPVDSL_INLINE std::string to_string(Features features) {
  std::string text;
  for (unsigned i = 0; i < detail::feature_count; ++i) {
    const auto feature = static_cast<Feature>(i);
    if (features.has(feature)) text.append(text.empty() ? "" : ", ").append(name_of(feature));
  }
  return text;
}

}  // namespace spvdsl

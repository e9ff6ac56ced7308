#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>

#include "spvdsl/config.hpp"

namespace spvdsl {

// New ones go at the end: tuning files hold these numbers.
//
// A feature that is one SPIR-V capability and one bit in a Vulkan struct of its own is all here, in a row of the form
//   extension(name, (capability, SPIR-V extension, minor version that absorbed it, least minor version),
//                   (Vulkan structure type, struct, member, Vulkan extension, further fields of FeatureStruct))
// where all after either extension's name is optional. The others are only named here, and have their rows in
// analysis/features/capability_table.hpp and runtime/internal/feature_table.hpp.
// clang-format off
#define SPVDSL_FEATURES(each, extension) \
  each(int8) \
  each(int16) \
  each(int64) \
  each(float16) \
  each(float64) \
  each(storage_buffer_8bit) \
  each(uniform_buffer_8bit) \
  each(push_constant_8bit) \
  each(storage_buffer_16bit) \
  each(uniform_buffer_16bit) \
  each(push_constant_16bit) \
  each(scalar_block_layout) \
  each(uniform_buffer_standard_layout) \
  each(workgroup_explicit_layout) \
  each(workgroup_explicit_layout_scalar) \
  each(workgroup_explicit_layout_8bit) \
  each(workgroup_explicit_layout_16bit) \
  each(zero_initialize_workgroup_memory) \
  each(local_size_id) \
  each(buffer_device_address) \
  each(memory_model) \
  each(memory_model_device_scope) \
  each(buffer_int64_atomics) \
  each(shared_int64_atomics) \
  each(buffer_float16_atomics) \
  each(buffer_float16_atomic_add) \
  each(buffer_float16_atomic_min_max) \
  each(buffer_float32_atomics) \
  each(buffer_float32_atomic_add) \
  each(buffer_float32_atomic_min_max) \
  each(buffer_float64_atomics) \
  each(buffer_float64_atomic_add) \
  each(buffer_float64_atomic_min_max) \
  each(shared_float16_atomics) \
  each(shared_float16_atomic_add) \
  each(shared_float16_atomic_min_max) \
  each(shared_float32_atomics) \
  each(shared_float32_atomic_add) \
  each(shared_float32_atomic_min_max) \
  each(shared_float64_atomics) \
  each(shared_float64_atomic_add) \
  each(shared_float64_atomic_min_max) \
  each(subgroup_basic) \
  each(subgroup_vote) \
  each(subgroup_arithmetic) \
  each(subgroup_ballot) \
  each(subgroup_shuffle) \
  each(subgroup_shuffle_relative) \
  each(subgroup_clustered) \
  each(subgroup_quad) \
  each(subgroup_rotate) \
  each(subgroup_extended_types) \
  each(subgroup_clock) \
  each(device_clock) \
  extension(integer_dot_product, (CapabilityDotProduct, "SPV_KHR_integer_dot_product", 6), \
            (SHADER_INTEGER_DOT_PRODUCT_FEATURES, ShaderIntegerDotProductFeatures, \
             shaderIntegerDotProduct, "VK_KHR_shader_integer_dot_product", .core_from = 3)) \
  extension(expect_assume, (CapabilityExpectAssumeKHR, "SPV_KHR_expect_assume"), \
            (SHADER_EXPECT_ASSUME_FEATURES, ShaderExpectAssumeFeatures, \
             shaderExpectAssume, "VK_KHR_shader_expect_assume", .core_from = 4)) \
  extension(replicated_composites, (CapabilityReplicatedCompositesEXT, "SPV_EXT_replicated_composites"), \
            (SHADER_REPLICATED_COMPOSITES_FEATURES_EXT, ShaderReplicatedCompositesFeaturesEXT, \
             shaderReplicatedComposites, "VK_EXT_shader_replicated_composites")) \
  extension(long_vector, (CapabilityLongVectorEXT, "SPV_EXT_long_vector", never_core, 3), \
            (SHADER_LONG_VECTOR_FEATURES_EXT, ShaderLongVectorFeaturesEXT, \
             longVector, "VK_EXT_shader_long_vector", .from = 2)) \
  extension(indexing_64bit, (CapabilityShader64BitIndexingEXT, "SPV_EXT_shader_64bit_indexing"), \
            (SHADER_64_BIT_INDEXING_FEATURES_EXT, Shader64BitIndexingFeaturesEXT, \
             shader64BitIndexing, "VK_EXT_shader_64bit_indexing")) \
  each(bfloat16) \
  each(bfloat16_dot_product) \
  each(bfloat16_cooperative_matrix) \
  each(float8) \
  each(float8_cooperative_matrix) \
  each(float6) \
  each(float4) \
  each(float8_e8m0) \
  each(mxint8) \
  each(cooperative_matrix) \
  each(matrix_workgroup_scope) \
  each(matrix_flexible_dimensions) \
  each(matrix_reductions) \
  each(matrix_conversions) \
  each(matrix_per_element) \
  each(matrix_tensor_addressing) \
  each(matrix_block_loads) \
  each(matrix_decode_vector) \
  each(cooperative_vector) \
  each(cooperative_vector_training) \
  each(tensors) \
  each(tensor_array_dynamic_indexing) \
  each(tensor_array_non_uniform_indexing) \
  each(buffer_array_dynamic_indexing) \
  each(buffer_array_non_uniform_indexing) \
  each(image_float32_atomics) \
  each(image_float32_atomic_add) \
  each(image_float32_atomic_min_max) \
  each(subgroup_rotate_clustered) \
  each(subgroup_broadcast_dynamic_id) \
  each(matrix_maintenance1)
// clang-format on

/// Something that a kernel may need and a device may lack. Most are one Vulkan feature bit.
enum class Feature : uint8_t {
#define SPVDSL_ENUMERATOR(name, ...) name,
  SPVDSL_FEATURES(SPVDSL_ENUMERATOR, SPVDSL_ENUMERATOR)
#undef SPVDSL_ENUMERATOR
};

/// The features are numbered from 0 up to this.
#define SPVDSL_ONE_MORE(...) +1
inline constexpr unsigned feature_count = 0 SPVDSL_FEATURES(SPVDSL_ONE_MORE, SPVDSL_ONE_MORE);
#undef SPVDSL_ONE_MORE

/// A set of features. `|` is the union, `&` the intersection and `-` the difference.
class Features {
 public:
  constexpr Features() = default;
  constexpr Features(std::initializer_list<Feature> features) {
    for (const Feature feature : features) add(feature);
  }

  static constexpr Features all() {
    Features every;
    for (unsigned i = 0; i < feature_count; ++i) every.add(static_cast<Feature>(i));
    return every;
  }

  constexpr void add(Feature feature) { words_[word(feature)] |= bit(feature); }
  constexpr bool has(Feature feature) const { return (words_[word(feature)] & bit(feature)) != 0; }
  constexpr bool empty() const { return *this == Features{}; }

  friend constexpr Features operator|(Features a, Features b) {
    return from({a.words_[0] | b.words_[0], a.words_[1] | b.words_[1]});
  }
  friend constexpr Features operator&(Features a, Features b) { return a - (a - b); }
  friend constexpr Features operator-(Features a, Features b) {
    return from({a.words_[0] & ~b.words_[0], a.words_[1] & ~b.words_[1]});
  }
  friend constexpr bool operator==(const Features&, const Features&) = default;

 private:
  using Words = std::array<uint64_t, 2>;
  static_assert(feature_count <= 128);

  static constexpr unsigned word(Feature feature) { return static_cast<unsigned>(feature) / 64; }
  static constexpr uint64_t bit(Feature feature) { return uint64_t{1} << (static_cast<unsigned>(feature) % 64); }
  static constexpr Features from(Words words) {
    Features result;
    result.words_ = words;
    return result;
  }

  Words words_{};
};

/// The enumerator's own spelling.
SPVDSL_INLINE std::string to_string(Feature feature);
/// The names, separated by commas.
SPVDSL_INLINE std::string to_string(Features features);

}  // namespace spvdsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/ir/ops/feature.ipp"
#endif

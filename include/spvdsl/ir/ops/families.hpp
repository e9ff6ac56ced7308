// The features that can be lowered, grouped as users name them.
#pragma once

#include <string_view>

#include "spvdsl/feature.hpp"
#include "spvdsl/numeric/float_format.hpp"

namespace spvdsl::detail {

namespace family {
using enum Feature;
inline constexpr Features matrix2{matrix_workgroup_scope, matrix_flexible_dimensions, matrix_reductions,
                                  matrix_conversions,     matrix_per_element,         matrix_tensor_addressing,
                                  matrix_block_loads,     matrix_decode_vector,       matrix_maintenance1};
inline constexpr Features matrix =
    matrix2 | Features{cooperative_matrix, bfloat16_cooperative_matrix, float8_cooperative_matrix};
inline constexpr Features vector{cooperative_vector, cooperative_vector_training};
inline constexpr Features tensor{tensors, tensor_array_dynamic_indexing, tensor_array_non_uniform_indexing};

constexpr Features of_formats(FloatKind kind) {
  Features each;
  for (const FloatRow& row : float_rows) {
    if (row.kind == kind) each.add(row.feature);
  }
  return each;
}
inline constexpr Features brain_float =
    of_formats(FloatKind::bfloat) | Features{bfloat16_dot_product, bfloat16_cooperative_matrix};
inline constexpr Features fp8 = of_formats(FloatKind::fp8) | Features{float8_cooperative_matrix};
inline constexpr Features microscaling = of_formats(FloatKind::microscaling);
inline constexpr Features float_atomics = [] {
  Features each;
  for (auto i = static_cast<unsigned>(buffer_float16_atomics); i < static_cast<unsigned>(subgroup_basic); ++i) {
    each.add(static_cast<Feature>(i));
  }
  return each;
}();

inline constexpr Features integers_64bit{int64, buffer_int64_atomics, shared_int64_atomics};
inline constexpr Features narrow_storage{
    storage_buffer_8bit,  uniform_buffer_8bit,  push_constant_8bit,  workgroup_explicit_layout_8bit,
    storage_buffer_16bit, uniform_buffer_16bit, push_constant_16bit, workgroup_explicit_layout_16bit};
inline constexpr Features subgroup_operations{
    subgroup_vote,      subgroup_arithmetic, subgroup_ballot, subgroup_shuffle,          subgroup_shuffle_relative,
    subgroup_clustered, subgroup_quad,       subgroup_rotate, subgroup_rotate_clustered, subgroup_broadcast_dynamic_id};
}  // namespace family

struct Family {
  std::string_view name;
  Features features;
  /// Nearly every device has it, and lowering it only costs time, so "all" leaves it alone.
  bool is_common = false;
};

inline constexpr Family families[] = {
    {"cooperative-matrix", family::matrix},
    {"cooperative-matrix2", family::matrix2},
    {"cooperative-vector", family::vector},
    {"tensors", family::tensor},
    {"bfloat16", family::brain_float},
    {"float8", family::fp8},
    {"microscaling", family::microscaling},
    {"long-vector", {Feature::long_vector}},
    {"integer-dot", {Feature::integer_dot_product}},
    {"expect-assume", {Feature::expect_assume}},
    {"float-atomics", family::float_atomics},
    {"scalar-layout", {Feature::scalar_block_layout}},
    {"64bit-indexing", {Feature::indexing_64bit}},
    {"replicated-composites", {Feature::replicated_composites}},
    {"float16", {Feature::float16}, true},
    {"int8", {Feature::int8}, true},
    {"int16", {Feature::int16}, true},
    {"int64", family::integers_64bit, true},
    {"narrow-storage", family::narrow_storage, true},
    {"uniform-layout", {Feature::uniform_buffer_standard_layout}, true},
    {"subgroup-types", {Feature::subgroup_extended_types}, true},
    {"subgroup-operations", family::subgroup_operations, true},
};

}  // namespace spvdsl::detail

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
                                  matrix_block_loads,     matrix_decode_vector};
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
}  // namespace family

struct Family {
  std::string_view name;
  Features features;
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
};

}  // namespace spvdsl::detail

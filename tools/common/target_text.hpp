// A Target as a line of numbers, which is how `spvdsl target` tells spvdslc about a device. The two are built together,
// so the form is not stable.
#pragma once

#include <sstream>
#include <string>

#include "spvdsl/error.hpp"
#include "spvdsl/target.hpp"

namespace spvdsl::tool {

/// Passes every number of the target through `exchange`, which takes the old value and returns the new.
template <class Exchange>
void exchange_fields(Target& target, const Exchange& exchange) {
  const auto fields = [&]<class... T>(T&... each) {
    ((each = static_cast<T>(exchange(static_cast<uint32_t>(each)))), ...);
  };
  const auto resize = [&](auto& list) { list.resize(exchange(static_cast<uint32_t>(list.size()))); };

  Features features;
  for (unsigned i = 0; i < feature_count; ++i) {
    const auto feature = static_cast<Feature>(i);
    if (exchange(target.features.has(feature) ? 1 : 0) != 0) features.add(feature);
  }
  target.features = features;
  fields(target.spirv_minor, target.subgroup_size, target.max_flexible_dimension, target.max_cooperative_vector_length,
         target.trains_in_float16, target.trains_in_float32, target.max_long_vector_length, target.max_tensor_rank,
         target.max_tensor_access_length, target.max_tensor_access_bytes, target.subgroup_size_is_certain,
         target.reconvergence, target.full_subgroups, target.max_shared_bytes, target.unrolls_loops,
         target.accelerated_integer_dot, target.min_subgroup_size);
  resize(target.matrices);
  for (MatrixSupport& m : target.matrices) {
    fields(m.m, m.n, m.k, m.a, m.b, m.c, m.result, m.saturating, m.flexible, m.workgroup_invocations);
  }
  resize(target.vectors);
  for (VectorSupport& v : target.vectors)
    fields(v.input, v.input_interpretation, v.matrix, v.bias, v.result, v.transpose);
}

inline std::string target_to_text(Target target) {
  std::string text;
  exchange_fields(target, [&](uint32_t value) {
    text += std::to_string(value) + ' ';
    return value;
  });
  return text;
}

inline Target target_from_text(const std::string& text) {
  std::istringstream numbers(text);
  Target target;
  exchange_fields(target, [&](uint32_t value) {
    if (!(numbers >> value)) throw Error("cannot read the device's description: " + text);
    return value;
  });
  return target;
}

}  // namespace spvdsl::tool

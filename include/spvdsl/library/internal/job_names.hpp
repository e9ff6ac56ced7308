// The parts of the names by which the tuner remembers the library's jobs.
#pragma once

#include <string>

#include "spvdsl/library/matrix.hpp"

namespace spvdsl::detail::library {

template <class T>
std::string format_name() {
  constexpr std::pair<bool, const char*> names[] = {
      {std::is_same_v<T, float>, "float"},       {std::is_same_v<T, half>, "half"},
      {std::is_same_v<T, bfloat16>, "bfloat16"}, {std::is_same_v<T, e4m3>, "e4m3"},
      {std::is_same_v<T, e5m2>, "e5m2"},         {std::is_same_v<T, int8_t>, "int8"},
      {std::is_same_v<T, q4_0>, "q4_0"},         {std::is_same_v<T, q8_0>, "q8_0"},
      {std::is_same_v<T, q4_k>, "q4_k"},         {std::is_same_v<T, q6_k>, "q6_k"},
      {std::is_same_v<T, mxfp4>, "mxfp4"},       {std::is_same_v<T, int32_t>, "int32"}};
  for (const auto& [matches, name] : names) {
    if (matches) return name;
  }
  return std::to_string(sizeof(T)) + "-byte";
}

template <class T>
std::string describe(const Matrix<T>& matrix) {
  return to_string(matrix.size()) + ' ' + format_name<std::remove_const_t<T>>() +
         (matrix.stored().is_transposed ? " transposed" : "") + " at " + std::to_string(matrix.stored().stride);
}

}  // namespace spvdsl::detail::library

// What is known of a matrix in an optimal layout, on the host or in a buffer.
#pragma once

#include <cstdint>

#include "spvdsl/dsl/layout.hpp"

namespace spvdsl::detail::runtime {

inline bool is_optimal(Layout layout) { return layout > Layout::column_major; }

/// All that decides where its elements lie.
struct MatrixForm {
  uint32_t rows = 0, columns = 0;
  Layout layout = Layout::row_major;
  /// A Component.
  uint32_t element = 0;
  /// Stands for the driver whose layout it is; 0 for a plain layout, and for that of lowered kernels.
  uint64_t driver = 0;

  friend bool operator==(const MatrixForm&, const MatrixForm&) = default;
};

struct LaidMatrix {
  MatrixForm form;
  uint64_t offset = 0, bytes = 0;
  /// It was filled with one value, so it may as well be taken for any other matrix.
  bool is_uniform = false;
};

}  // namespace spvdsl::detail::runtime

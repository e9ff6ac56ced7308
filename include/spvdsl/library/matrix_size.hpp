#pragma once

#include <cstddef>
#include <string>

namespace spvdsl {

/// {rows, columns}, or {batches, rows, columns}.
struct MatrixSize {
  MatrixSize(size_t row_count, size_t column_count) : MatrixSize(1, row_count, column_count) {}
  MatrixSize(size_t batch_count, size_t row_count, size_t column_count)
      : batches(batch_count), rows(row_count), columns(column_count) {}

  size_t batches, rows, columns;

  friend bool operator==(const MatrixSize&, const MatrixSize&) = default;
};

inline std::string to_string(const MatrixSize& size) {
  const std::string each = std::to_string(size.rows) + " by " + std::to_string(size.columns);
  return size.batches == 1 ? each : std::to_string(size.batches) + " of " + each;
}

}  // namespace spvdsl

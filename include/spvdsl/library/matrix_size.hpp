#pragma once

#include <concepts>
#include <cstddef>
#include <string>

namespace spvdsl {

/// {rows, columns}, or {batches, rows, columns}.
struct MatrixSize {
  MatrixSize(std::integral auto row_count, std::integral auto column_count) : MatrixSize(1, row_count, column_count) {}
  MatrixSize(std::integral auto batch_count, std::integral auto row_count, std::integral auto column_count)
      : batches(static_cast<size_t>(batch_count)),
        rows(static_cast<size_t>(row_count)),
        columns(static_cast<size_t>(column_count)) {}

  size_t batches, rows, columns;

  friend bool operator==(const MatrixSize&, const MatrixSize&) = default;
};

inline std::string to_string(const MatrixSize& size) {
  const std::string each = std::to_string(size.rows) + " by " + std::to_string(size.columns);
  return size.batches == 1 ? each : std::to_string(size.batches) + " of " + each;
}

}  // namespace spvdsl

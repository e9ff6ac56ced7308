// How a Matrix lies in its buffer.
#pragma once

#include "spvdsl/library/internal/call.hpp"
#include "spvdsl/library/matrix_size.hpp"

namespace spvdsl::detail::library {

/// How a matrix lies in its buffer, in values.
struct Stored {
  uint32_t batches, rows, columns, stride;
  bool is_transposed = false;
};

/// `values` is what the buffer holds, in blocks of `block`.
inline Stored checked_storage(const MatrixSize& size, const size_t* given_stride, size_t values, uint32_t block) {
  const Call call("Matrix");
  const Stored stored{call.count(size.batches), call.count(size.rows), call.count(size.columns),
                      call.count(given_stride != nullptr ? *given_stride : size.columns)};
  if (stored.stride < stored.columns) call.refuse("the stride is less than a row of " + to_string(size));
  if (stored.columns % block != 0 || stored.stride % block != 0) {
    call.refuse("the rows of " + to_string(size) + " are not whole blocks of " + std::to_string(block));
  }
  const uint64_t lines = call.count(uint64_t{stored.batches} * stored.rows);
  const uint64_t needed = lines == 0 ? 0 : (lines - 1) * stored.stride + stored.columns;
  if (given_stride != nullptr ? call.count(values) < needed : call.count(values) != needed) {
    call.refuse(to_string(size) + " takes " + std::to_string(needed) + " values, and the buffer has " +
                std::to_string(values));
  }
  return stored;
}

}  // namespace spvdsl::detail::library

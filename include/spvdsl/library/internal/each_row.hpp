// Visits the rows of a table of traced values, such as the sums that an invocation stores at its end.
#pragma once

#include <vector>

#include "spvdsl/spvdsl.hpp"

namespace spvdsl::detail::library {

/// Calls `body(row, values)` with a pointer to each row's `width` values. Rows from `needed` on may be left out.
///
/// A CPU's driver writes out each store once for each lane, and so compiles a loop several times sooner than the rows
/// one by one. But the table is then indexed at run time, which on a GPU would spill it.
template <class T, class Body>
void each_row(const std::vector<Var<T>>& table, uint32_t width, bool in_loop, const UInt& needed, const Body& body) {
  const auto size = static_cast<uint32_t>(table.size()), rows = size / width;
  if (!in_loop || rows == 1) {
    for (uint32_t row = 0; row < rows; ++row) body(UInt(row), &table[row * width]);
    return;
  }
  const Array<T> kept(size);
  for (uint32_t i = 0; i < size; ++i) kept[i] = table[i];
  const auto visit = [&](const UInt& row) {
    std::vector<Var<T>> values(width);
    for (uint32_t i = 0; i < width; ++i) values[i] = kept[row * width + i];
    body(row, values.data());
  };
  for_(0U, (min)(needed, rows), visit, {.unroll = Unroll::never});
}

}  // namespace spvdsl::detail::library

// A stable radix sort, in place. Keys are integers or floats of 32 or 64 bits. -0 equals 0, and NaN comes last.
#pragma once

#include "spvdsl/library/internal/sort.hpp"
#include "spvdsl/library/sort_options.hpp"

namespace spvdsl {

/// Sorts a Buffer or a Counted.
template <detail::library::Input Keys>
void sort(Stream& stream, Keys&& keys, const SortOptions& options = {}) {
  detail::library::run_sort(stream, "sort", options, keys);
}

/// Sorts the keys, and moves each value with its key. Values of equal keys keep their order.
template <detail::library::Input Keys, detail::library::Output Values>
void sort_by_key(Stream& stream, Keys&& keys, Values&& values, const SortOptions& options = {}) {
  detail::library::run_sort(stream, "sort_by_key", options, keys, values);
}

}  // namespace spvdsl

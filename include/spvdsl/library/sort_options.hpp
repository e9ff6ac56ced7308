#pragma once

#include <cstdint>

namespace spvdsl {

/// The last argument of sort() and sort_by_key().
struct SortOptions {
  /// If not 0, unsigned keys are ordered by this many of their lowest bits alone, which takes fewer passes.
  uint32_t bits = 0;
  bool descending = false;
};

}  // namespace spvdsl

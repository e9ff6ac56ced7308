#pragma once

#include <cstddef>
#include <functional>

namespace spvdsl::bench {

struct Allocations {
  size_t count = 0;
  size_t peak_bytes = 0;
};

/// What `work` takes from operator new on this thread.
Allocations allocations_of(const std::function<void()>& work);

}  // namespace spvdsl::bench

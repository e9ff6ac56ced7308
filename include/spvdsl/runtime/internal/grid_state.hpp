// What a launch reads from a Grid.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "spvdsl/runtime/internal/raw_buffer.hpp"

namespace spvdsl::detail::runtime {

struct GridState {
  std::array<uint64_t, 3> counts{};
  bool counts_threads = false;
  std::shared_ptr<const RawBuffer> indirect{};
};

}  // namespace spvdsl::detail::runtime

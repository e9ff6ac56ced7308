// The workarounds of passes/drivers/ for SPIR-V that has no IR. They change no binding, constant or capability.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "spvdsl/passes/drivers/driver_faults.hpp"

namespace spvdsl::detail::runtime {

/// Words with the same meaning, which the driver gets right. Throws Error where it would not, and there are none.
std::vector<uint32_t> avoid_faults(std::span<const uint32_t> words, const DriverFaults& faults);

}  // namespace spvdsl::detail::runtime

// What becomes of a kernel that has more storage buffers than the device can bind, counting those that a launch adds.
#pragma once

#include <string>
#include <vector>

#include "spvdsl/runtime/internal/build.hpp"

namespace spvdsl::detail::runtime {

/// The buffers to reach by address. Empty if there is no need, or if too few of them have that way open.
std::vector<AddressedBuffer> surplus_of(const Interface& kernel, const BuildFacts& facts, const PhysicalDevice& device);

/// Throws an Error that names the limit, the buffers that the launch added, and how to do without them.
[[noreturn]] void refuse_surplus(const Interface& kernel, const BuildFacts& facts, const RunOptions& options,
                                 const PhysicalDevice& device);

}  // namespace spvdsl::detail::runtime

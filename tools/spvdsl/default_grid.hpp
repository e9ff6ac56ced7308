// Without --groups or --threads one workgroup is launched, but only where no more seem to be needed.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace spvdsl::tool {

/// Throws Error if the kernel picks its work by its place in the grid, and `count` items would outnumber the places
/// that one workgroup has.
void require_one_group_suffices(std::span<const uint32_t> words, const std::array<uint32_t, 3>& workgroup,
                                uint64_t count);

}  // namespace spvdsl::tool

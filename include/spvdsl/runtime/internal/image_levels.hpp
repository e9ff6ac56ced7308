#pragma once

#include "spvdsl/runtime/internal/recording.hpp"

namespace spvdsl::detail::runtime {

/// Records the making of each level after the image's first.
void record_levels(Recording& commands, const RawImage& image);

}  // namespace spvdsl::detail::runtime

// A count past the device's limit is undefined in Vulkan, and may hang a GPU. Only the device can see an indirect one.
#pragma once

#include "spvdsl/runtime/internal/code.hpp"

namespace spvdsl::detail::runtime {

/// A kernel for one invocation. It copies three counts from binding 0 to binding 1 if none exceeds its push constant.
/// Otherwise it writes zeros there, and fails.
const Code& indirect_guard();

}  // namespace spvdsl::detail::runtime

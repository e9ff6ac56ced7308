#pragma once

#include "spvdsl/target.hpp"

namespace spvdsl::tool {

/// The default device's target. The program `spvdsl` beside this one finds it out, so that this one needs no Vulkan.
Target device_target();

}  // namespace spvdsl::tool

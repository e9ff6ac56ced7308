#pragma once

#include <string>

#include "spvdsl/compiler/compile.hpp"

namespace spvdsl::fuzz {

/// What spirv-val's library says against a module: empty if it is valid. It judges for the oldest Vulkan that takes the
/// module, and allows only the layouts whose features the module says it needs.
std::string validation_errors(const detail::Compiled& module);

}  // namespace spvdsl::fuzz

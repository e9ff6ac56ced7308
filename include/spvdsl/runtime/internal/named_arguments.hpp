#pragma once

#include <vector>

#include "spvdsl/runtime/argument.hpp"
#include "spvdsl/spirv/reflect.hpp"

namespace spvdsl::detail::runtime {

/// Matches arguments to a module's resources and push constants, and checks their types. Its errors end with the
/// module's interface. The result refers to `arguments`.
std::vector<PlacedOperand> place_by_name(const Reflection& module, const std::vector<Argument>& arguments);

}  // namespace spvdsl::detail::runtime

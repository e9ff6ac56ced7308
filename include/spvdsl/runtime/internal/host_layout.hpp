// Whether a kernel would find its values where the host has put them.
#pragma once

#include <optional>
#include <string>

#include "spvdsl/runtime/internal/element.hpp"
#include "spvdsl/spirv/reflect.hpp"

namespace spvdsl::detail::runtime {

/// Compares an array of host values with `declared`, both from byte 0, and says where the two disagree, if they do. The
/// host may have members where the kernel has padding, and may group the same numbers differently.
std::optional<std::string> layout_mismatch(const Reflection& module, const Reflection::Member& declared,
                                           const HostType& host);

}  // namespace spvdsl::detail::runtime

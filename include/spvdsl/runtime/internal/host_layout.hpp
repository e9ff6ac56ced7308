// Whether a kernel would find its values where the host has put them.
#pragma once

#include <optional>
#include <string>

#include "spvdsl/runtime/internal/element.hpp"
#include "spvdsl/spirv/reflect.hpp"

namespace spvdsl::detail::runtime {

/// Lays host values end to end over `declared`, which starts at byte 0, and says where the two disagree, if they do.
/// The host may have members where the kernel has padding, and may group the same numbers otherwise.
std::optional<std::string> layout_mismatch(const Reflection& module, const Reflection::Member& declared,
                                           const HostType& host);

}  // namespace spvdsl::detail::runtime

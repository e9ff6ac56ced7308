// How a module states what it counts on of its subgroups: in OpSourceExtension, which drivers ignore.
#pragma once

#include <string_view>

namespace spvdsl::detail::spirv {

inline constexpr std::string_view full_subgroups_note = "spvdsl_full_subgroups";
/// The size follows, in decimal.
inline constexpr std::string_view subgroup_size_note = "spvdsl_subgroup_size_";

}  // namespace spvdsl::detail::spirv

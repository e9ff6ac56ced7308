#pragma once

#include <cstdint>
#include <span>

namespace spvdsl::detail::runtime {

/// How deep a module's ifs and switches nest once every call is inlined. Each `else if` is one level more.
uint32_t branch_depth(std::span<const uint32_t> words);

}  // namespace spvdsl::detail::runtime

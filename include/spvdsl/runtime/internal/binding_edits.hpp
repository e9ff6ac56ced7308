// Changes to a module's bindings. They edit SPIR-V words, and not IR, so that they serve precompiled kernels too.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "spvdsl/runtime/internal/aliases.hpp"
#include "spvdsl/runtime/internal/interface.hpp"

namespace spvdsl::detail::runtime {

/// Makes the length of these buffers 0, whatever is bound to them. Without null descriptors, something must be.
void declare_empty(std::vector<uint32_t>& words, std::span<const Aliases::Binding> bindings);

/// Moves each binding to where Interface::place_of has it.
std::vector<uint32_t> with_placed_bindings(std::vector<uint32_t> words, const Interface& kernel);

}  // namespace spvdsl::detail::runtime

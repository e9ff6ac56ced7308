// SPIRV-Tools, as an independent judge of what we emit.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spvdsl::test {

/// What spirv-val says against a module: empty if it is valid. It judges for the oldest Vulkan that takes the module's
/// SPIR-V version, and allows scalar layout unless told not to.
std::string validation_errors(std::span<const uint32_t> words, bool allow_scalar_layout = true);

/// Fails the running test, showing the disassembly, unless the module is valid.
void require_valid(std::span<const uint32_t> words, bool allow_scalar_layout = true);

/// spirv-dis's text, with friendly names.
std::string disassemble(std::span<const uint32_t> words);

/// spirv-as's words. Throws if it refuses the text.
std::vector<uint32_t> assemble(std::string_view text, std::string_view environment = "vulkan1.3");

}  // namespace spvdsl::test

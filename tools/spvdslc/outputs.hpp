// The forms that results take.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "command_line.hpp"

namespace spvdsl::tool {

/// `variable_name` applies to Format::hexadecimal.
std::string format_words(std::span<const uint32_t> words, Format format, std::string_view variable_name);

/// Text that spirv-as turns back into the same module.
std::string disassemble(std::span<const uint32_t> words);

std::string reflection_json(std::span<const uint32_t> words);

/// A path as make and Ninja read it in a rule.
std::string escape_for_make(std::string_view path);

}  // namespace spvdsl::tool

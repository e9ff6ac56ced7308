// glslangValidator's flags, which spvdslc takes when it is run under that name.
#pragma once

#include <string_view>

#include "command_line.hpp"

namespace spvdsl::tool {

/// Whether a program's path ends in glslangValidator or glslang, with or without .exe.
bool is_glslang(std::string_view program);

/// Throws Error, naming the flag at fault.
CommandLine read_glslang_command_line(std::span<const char* const> arguments);

std::string glslang_help_text();

}  // namespace spvdsl::tool

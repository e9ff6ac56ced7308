#pragma once

#include <string>
#include <string_view>

namespace spvdsl::tool {

/// Throws an Error, which leaves naming the file to the caller.
std::string read_input(const std::string& path);

/// "-" is standard output. Throws Error, and leaves no partial file.
void write_output(const std::string& path, std::string_view bytes);

}  // namespace spvdsl::tool

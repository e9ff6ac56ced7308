// libshaderc, with one compiler object reused.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace spvdsl::bench {

/// Compiles a compute shader for Vulkan 1.3. Includes are looked for beside `path`. Throws if the source has errors.
std::vector<uint32_t> peer_compile(const std::string& source, bool optimize,
                                   const std::filesystem::path& path = "kernel.comp");

}  // namespace spvdsl::bench

#pragma once

#include <filesystem>

namespace spvdsl::test {

/// The checkout's tests/ folder.
std::filesystem::path tests_dir();
/// The folder of the programs that this build made, spvdslc among them.
std::filesystem::path bin_dir();
/// The folder of spirv-val, spirv-as and spirv-dis.
std::filesystem::path spirv_tools_dir();

}  // namespace spvdsl::test

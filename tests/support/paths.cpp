#include "support/paths.hpp"

namespace spvdsl::test {

std::filesystem::path tests_dir() { return TESTS_DIR; }
std::filesystem::path bin_dir() { return BIN_DIR; }
std::filesystem::path spirv_tools_dir() { return SPIRV_TOOLS_DIR; }

}  // namespace spvdsl::test

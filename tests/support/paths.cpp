#include "support/paths.hpp"

#include <cstdlib>

namespace spvdsl::test {
namespace {

/// scripts/gpu-check takes the tests to other machines, where its pack has these folders.
std::filesystem::path located(const char* in_this_build, const char* in_a_pack) {
  const char* pack = std::getenv("SPVDSL_TEST_PACK");
  return pack == nullptr ? in_this_build : std::filesystem::path(pack) / in_a_pack;
}

}  // namespace

std::filesystem::path tests_dir() { return located(TESTS_DIR, "tests"); }
std::filesystem::path bin_dir() { return located(BIN_DIR, "bin"); }
std::filesystem::path spirv_tools_dir() { return located(SPIRV_TOOLS_DIR, "spirv-tools"); }

}  // namespace spvdsl::test

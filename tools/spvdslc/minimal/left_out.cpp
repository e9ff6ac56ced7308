// What spvdslc says in place of the parts that SPVDSL_TOOLS=OFF leaves out.
#include "tools/spvdslc/device_target.hpp"
#include "tools/spvdslc/outputs.hpp"

namespace spvdsl::tool {

namespace {
[[noreturn]] void left_out(const std::string& flag) {
  throw Error(flag + " needs a spvdslc built with -DSPVDSL_TOOLS=ON");
}
}  // namespace

std::string disassemble(std::span<const uint32_t>) { left_out("-S"); }
std::string reflection_json(std::span<const uint32_t>) { left_out("--reflect"); }
Target device_target() { left_out("--device"); }

}  // namespace spvdsl::tool

// A user's own include of spirv.hpp may come first.
#include <cstdio>
#include <spirv/unified1/spirv.hpp>
#include <spvdsl/spvdsl.hpp>

int main() {
  int major = 0, minor = 0, patch = 0;
  std::sscanf(SPVDSL_VERSION_STRING, "%d.%d.%d", &major, &minor, &patch);
  const bool versions_agree = major * 10000 + minor * 100 + patch == SPVDSL_VERSION;
  return versions_agree && spvdsl::Target::vulkan(1, 2).spirv_minor == 5 ? 0 : 1;
}

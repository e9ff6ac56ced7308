// spvdsl: tells what the Vulkan devices of this machine can do.
#include <array>
#include <iomanip>
#include <iostream>
#include <string_view>

#include "spvdsl/ir/families.hpp"
#include "spvdsl/runtime/device.hpp"
#include "tools/common/target_text.hpp"

namespace spvdsl::tool {
namespace {

void print_device(size_t index) {
  constexpr std::array kinds = {"discrete GPU", "integrated GPU", "virtual GPU", "CPU", "other"};
  const Device device({.name = std::to_string(index)});
  const DeviceInfo& info = device.info();
  const auto row = [](std::string_view label) -> std::ostream& {
    return std::cout << "  " << std::left << std::setw(24) << label;
  };

  std::cout << index << ": " << info.name << '\n';
  row("kind") << kinds.at(static_cast<size_t>(info.kind)) << ", " << info.vendor << '\n';
  row("driver") << info.driver << ", Vulkan 1." << info.vulkan_minor << '\n';
  row("subgroup size") << info.limits.min_subgroup_size << " to " << info.limits.max_subgroup_size << '\n';
  row("shared memory") << info.limits.shared_bytes << " bytes\n";
  row("accelerated integer dot") << (info.accelerated_integer_dot ? "yes" : "no") << '\n';
  for (const detail::Family& family : detail::families) {
    const Features native = family.features & device.target().features;
    row(family.name) << (native.empty()              ? "lowered"
                         : native == family.features ? "native"
                                                     : "native: " + to_string(native))
                     << '\n';
  }
}

int run_command(std::string_view command) {
  if (command == "devices") {
    const size_t count = Device::list().size();
    if (count == 0) throw Error("there is no device with Vulkan 1.1 or later");
    for (size_t index = 0; index < count; ++index) print_device(index);
  } else if (command == "target") {
    std::cout << target_to_text(Device().target()) << '\n';
  } else {
    (command == "--help" ? std::cout : std::cerr)
        << "Usage: spvdsl devices   List the devices, and which features each runs natively\n"
           "       spvdsl target    Describe the default device to spvdslc --device\n";
    return command == "--help" ? 0 : 1;
  }
  return 0;
}

}  // namespace
}  // namespace spvdsl::tool

int main(int argc, char** argv) {
  try {
    return spvdsl::tool::run_command(argc == 2 ? argv[1] : "");
  } catch (const std::exception& error) {
    std::cerr << "spvdsl: error: " << error.what() << '\n';
    return 1;
  }
}

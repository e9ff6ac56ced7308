#include <array>
#include <iomanip>
#include <iostream>
#include <string_view>

#include "commands.hpp"
#include "spvdsl/error.hpp"
#include "spvdsl/runtime/device.hpp"

namespace spvdsl::tool {

namespace {

Features features_of(std::string_view family) { return Features::all() - Target{}.lowering(family).features; }

/// Leaves out the features of any smaller family that lies within this one, since that family has a row of its own.
Features own_features(std::string_view family) {
  const Features whole = features_of(family);
  Features own = whole;
  for (const std::string_view other : Target::families()) {
    if (other != family && (features_of(other) - whole).empty()) own = own - features_of(other);
  }
  return own;
}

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
  for (const std::string_view family : Target::families()) {
    const Features features = own_features(family), native = features & device.target().features;
    row(family) << (native.empty()       ? "lowered"
                    : native == features ? "native"
                                         : "native in part: " + to_string(native))
                << '\n';
  }
}

}  // namespace

void print_devices() {
  const size_t count = Device::list().size();
  if (count == 0) throw Error("there is no device with Vulkan 1.1 or later");
  for (size_t index = 0; index < count; ++index) print_device(index);
}

}  // namespace spvdsl::tool

// The plain data that goes into a Device and comes out of it.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spvdsl/module.hpp"

namespace spvdsl {

enum class Lowering : uint8_t {
  where_needed,  ///< what the device lacks
  always,        ///< all that can be lowered
  never,         ///< nothing: a kernel that needs it is an error
};

struct DeviceOptions {
  /// A device's index or part of its name. If empty, SPVDSL_DEVICE gives it; else the best device is taken.
  std::string name{};
  /// For launches that do not say.
  Lowering lowering = Lowering::where_needed;
  /// Features to treat as absent. The families named in SPVDSL_LOWER are added.
  Features masked{};
  /// Uses nothing newer than Vulkan 1.`vulkan_minor`.
  uint32_t vulkan_minor = 4;
  /// Copies through staging buffers even where the host could reach the device's memory.
  bool always_stage = false;
  /// If set, the Khronos validation layer runs, and this gets its warnings and errors. It must not throw.
  std::function<void(std::string_view message)> on_validation_message{};
  /// If set, sees each module before the driver does. What it throws leaves the launch.
  std::function<void(std::span<const uint32_t> spirv)> on_module{};
};

enum class DeviceKind : uint8_t { discrete, integrated, virtualised, cpu, other };

struct DeviceLimits {
  std::array<uint32_t, 3> group_count{};
  std::array<uint32_t, 3> workgroup_size{};
  uint32_t workgroup_invocations = 0;
  uint32_t shared_bytes = 0;
  uint32_t push_constant_bytes = 0;
  /// A larger buffer is reached through its device address.
  uint32_t storage_binding_bytes = 0;
  uint64_t buffer_bytes = 0;
  /// The subgroup sizes that a launch may ask for.
  uint32_t min_subgroup_size = 0;
  uint32_t max_subgroup_size = 0;
};

struct DeviceInfo {
  std::string name;
  DeviceKind kind = DeviceKind::other;
  uint32_t vendor_id = 0;
  std::string vendor;
  std::string driver;  // its name and version
  uint32_t vulkan_minor = 0;
  /// Whether the driver says that dot products of packed signed bytes beat plain arithmetic.
  bool accelerated_integer_dot = false;
  DeviceLimits limits;
};

/// How a kernel is compiled for a launch. Each distinct set of options is compiled once.
struct RunOptions {
  /// Specialisation constants that are not given keep their defaults.
  std::vector<SpecValue> specialize{};
  std::optional<Lowering> lowering{};
  /// Features to treat as absent, besides those that the device masks.
  Features masked{};
  /// 0 for the device's usual size.
  uint32_t subgroup_size = 0;
  bool optimize = true;

  friend bool operator==(const RunOptions&, const RunOptions&) = default;
};

/// What became of a kernel on one device.
struct KernelReport {
  /// What it uses of the device.
  Features native;
  /// What its source uses and it does without.
  Features lowered;
  std::array<uint32_t, 3> workgroup_size{};
  uint64_t shared_bytes = 0;
  std::vector<uint32_t> spirv;
};

/// How much to launch. Make one as Groups or Threads.
class Grid {
 public:
  std::array<uint64_t, 3> groups(const std::array<uint32_t, 3>& workgroup_size) const {
    if (!counts_threads_) return counts_;
    const auto covering = [&](size_t i) { return counts_[i] == 0 ? 0 : (counts_[i] - 1) / workgroup_size[i] + 1; };
    return {covering(0), covering(1), covering(2)};
  }

 protected:
  Grid(std::array<uint64_t, 3> counts, bool counts_threads) : counts_(counts), counts_threads_(counts_threads) {}

 private:
  std::array<uint64_t, 3> counts_;
  bool counts_threads_;
};

/// This many workgroups.
struct Groups : Grid {
  explicit Groups(uint64_t x, uint64_t y = 1, uint64_t z = 1) : Grid({x, y, z}, false) {}
};

/// Whole workgroups, enough for this many invocations.
struct Threads : Grid {
  explicit Threads(uint64_t x, uint64_t y = 1, uint64_t z = 1) : Grid({x, y, z}, true) {}
};

}  // namespace spvdsl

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

/// Which features are replaced by plain SPIR-V.
enum class Lowering : uint8_t {
  where_needed,  ///< what the device lacks
  always,        ///< all that can be lowered
  never,         ///< nothing: a kernel that needs it is an error
};

/// Vulkan's kinds of physical device.
enum class DeviceKind : uint8_t { discrete, integrated, virtual_gpu, cpu, other };

/// How to open a Device. Any thread that uses the device may call the callbacks.
struct DeviceOptions {
  /// A device's index or part of its name. If empty, SPVDSL_DEVICE gives it; else the best device is taken.
  std::string name{};
  /// For launches whose RunOptions do not set it.
  Lowering lowering = Lowering::where_needed;
  /// Features to treat as absent. The families named in SPVDSL_LOWER are added.
  Features masked{};
  /// Uses nothing newer than Vulkan 1.`vulkan_minor`.
  uint32_t vulkan_minor = 4;
  /// Copies through staging buffers even where the host could reach the device's memory.
  bool always_stage = false;
  /// Where compiled pipelines are kept between runs; nowhere if empty. If not set, SPVDSL_CACHE gives it, else it is
  /// `spvdsl` in the platform's cache folder.
  std::optional<std::string> cache_folder{};
  /// Past this size, the pipelines there that were used longest ago are removed.
  uint64_t cache_bytes = uint64_t{256} << 20;
  /// Gets each line that a kernel prints, in place of the standard output. It must not use the device.
  std::function<void(std::string_view line)> on_print{};
  /// If set, the Khronos validation layer runs, and this gets its warnings and errors. It must not throw.
  std::function<void(std::string_view message)> on_validation_message{};
  /// If set, it sees each module before the driver does. If it throws, the launch throws the same.
  std::function<void(std::span<const uint32_t> spirv)> on_module{};
  /// For launches whose RunOptions do not set it. SPVDSL_CHECKED=0 turns it off, and =1 checks every launch.
  bool checked = true;
  /// Treats the device as one of this kind, so that a GPU's kernels from <spvdsl/library.hpp> can be tried on a CPU.
  std::optional<DeviceKind> as_kind{};
};

/// The largest launch, kernel and buffer that a device takes. Launches work round several of these.
struct DeviceLimits {
  std::array<uint32_t, 3> group_count{};
  std::array<uint32_t, 3> workgroup_size{};
  uint32_t workgroup_invocations = 0;
  uint32_t shared_bytes = 0;
  uint32_t push_constant_bytes = 0;
  /// A larger buffer is reached through its device address.
  uint32_t storage_binding_bytes = 0;
  /// A slice that starts at a multiple of this many bytes is bound as it is.
  uint32_t storage_binding_alignment = 0;
  uint64_t buffer_bytes = 0;
  /// The subgroup sizes that a launch may ask for.
  uint32_t min_subgroup_size = 0;
  uint32_t max_subgroup_size = 0;
};

/// What a device says of itself.
struct DeviceInfo {
  std::string name;
  DeviceKind kind = DeviceKind::other;
  uint32_t vendor_id = 0;
  std::string vendor;
  std::string driver;  // its name and version
  uint32_t vulkan_minor = 0;
  /// Whether the driver says that dot products of packed signed bytes beat plain arithmetic.
  bool accelerated_integer_dot = false;
  /// Whether Buffer::imported works.
  bool imports_host_memory = false;
  /// Whether RunOptions::robust works.
  bool robust_kernels = false;
  DeviceLimits limits;
  /// Whether Stream::profile works.
  bool timestamps = false;
};

/// Bytes of the device's own memory.
struct MemoryBudget {
  /// By the live buffers, tensors and images of this Device.
  uint64_t allocated = 0;
  /// By the whole process, and how much that may grow to. Estimates, if the driver does not say.
  uint64_t used = 0;
  uint64_t budget = 0;
};

/// Counts since a device was opened. One that keeps rising shows a kernel that is compiled again by accident.
struct DeviceStatistics {
  /// Times that a kernel was made ready for a new set of options.
  uint64_t kernels_compiled = 0;
  /// How many of those gave new SPIR-V for the driver to compile.
  uint64_t pipelines_created = 0;
  /// How many of those pipelines the disk cache had the driver's earlier work for.
  uint64_t disk_cache_hits = 0;
};

/// What happens to denormal floats. `any` leaves it to the device.
enum class Denormals : uint8_t { any, preserve, flush };
/// How floating-point results are rounded. `any` leaves it to the device.
enum class Rounding : uint8_t { any, nearest_even, toward_zero };

/// For every width of IEEE float in a kernel. What the device cannot promise is an error.
struct FloatControls {
  Denormals denormals = Denormals::any;
  Rounding rounding = Rounding::any;
  /// The driver may not assume that there are no NaNs, infinities or negative zeros.
  bool special_values = false;

  friend bool operator==(const FloatControls&, const FloatControls&) = default;
};

/// How a kernel is compiled for a launch. Each distinct set of options is compiled once.
struct RunOptions {
  /// Specialisation constants that are not given keep their defaults.
  std::vector<SpecValue> specialize{};
  /// If it is not set, DeviceOptions::lowering holds.
  std::optional<Lowering> lowering{};
  /// Features to treat as absent, besides those that the device masks.
  Features masked{};
  /// Features that must not be lowered. If one would be, the launch throws a SourceError that names the operation.
  Features native{};
  /// 0 for the device's usual size.
  uint32_t subgroup_size = 0;
  /// Every invocation of every subgroup is active.
  bool full_subgroups = false;
  /// Past the end of a buffer, reads give zero and writes are dropped.
  bool robust = false;
  /// An access out of range is not made, and the launch throws KernelFault. If it is not set, DeviceOptions::checked
  /// holds, except for robust launches and precompiled SPIR-V.
  std::optional<bool> checked{};
  /// Races, reads of unwritten shared memory, divergent barriers and stray addresses are reported, and indices are
  /// checked. It is slow. SPVDSL_SANITIZE=1 turns this on for every launch that is not of precompiled SPIR-V.
  bool sanitize = false;
  FloatControls floats{};
  /// As EmitOptions::optimize.
  bool optimize = true;
  /// What faults, profilers and debuggers call the dispatch. A new name compiles nothing.
  std::string name{};

  friend bool operator==(const RunOptions&, const RunOptions&) = default;
};

/// One figure that the driver's compiler gives for a kernel. Each driver has its own names.
struct PipelineStatistic {
  std::string name;
  std::string description;
  /// 1 or 0 for a truth.
  double value = 0;
  /// The same, with all the digits of a 64-bit integer.
  std::string text;
};

/// What became of a kernel on one device.
struct KernelReport {
  /// The features of the device that it uses.
  Features native;
  /// The features that its source uses and that were lowered.
  Features lowered;
  std::array<uint32_t, 3> workgroup_size{};
  uint64_t shared_bytes = 0;
  std::vector<uint32_t> spirv;
  /// Instructions, registers, spills and the like. Empty unless the device has VK_KHR_pipeline_executable_properties.
  std::vector<PipelineStatistic> statistics{};
  /// Its cooperative vectors are native, but its Layout::training_optimal is the lowered one. convert_layout reads
  /// this.
  bool lowers_training_layout = false;
};

}  // namespace spvdsl

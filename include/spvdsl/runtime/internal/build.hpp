// From a kernel and a launch's options to what the driver is given.
#pragma once

#include <memory>
#include <vector>

#include "spvdsl/passes/launch_needs.hpp"
#include "spvdsl/passes/lower/memory/constant_tables.hpp"
#include "spvdsl/passes/safety/checks/check_plan.hpp"
#include "spvdsl/passes/safety/kernel_log.hpp"
#include "spvdsl/passes/safety/sanitizer/shadow_plan.hpp"
#include "spvdsl/runtime/any_kernel.hpp"
#include "spvdsl/runtime/internal/aliases.hpp"
#include "spvdsl/runtime/internal/interface.hpp"
#include "spvdsl/runtime/internal/matrix_uses.hpp"

namespace spvdsl::detail::runtime {

/// What a device's options, and the environment, say of all its kernels.
struct BuildSettings {
  BuildSettings(const PhysicalDevice& physical, const DeviceOptions& options);

  const PhysicalDevice& device;
  Target target;  // without the masked features
  Features masked;
  Lowering lowering;
  /// For launches whose options do not say.
  bool checked;
  /// SPVDSL_CHECKED=1 overrules those that do.
  bool always_checked;
  bool sanitize;
};

/// What a launch's resources decide about its kernel.
struct ResourceNeeds {
  std::vector<AddressedBuffer> by_address{};
  std::vector<RaggedBuffer> ragged{};
  std::vector<ResourceCount> arrays{};
  /// The device has native tensors, but one of this launch's tensors is not native.
  bool lowered_tensors = false;
  Aliases aliases{};
  /// Empty buffers, on a device without null descriptors.
  std::vector<Aliases::Binding> empty{};
  bool splits_grid = false;
  /// Constant tables stay in the code.
  bool keeps_tables = false;
  /// As in LaunchNeeds.
  std::vector<uint32_t> unproven_checks{};
  /// The launch is sanitized, and two of its buffers share memory.
  bool sanitizes_overlaps = false;

  friend bool operator==(const ResourceNeeds&, const ResourceNeeds&) = default;
};

struct BuildFacts {
  Features lowered{};
  /// Whether it could be built again with buffers reached by address.
  bool can_address = false;
  /// The same with 64-bit integers lowered, which is slow enough to be a last resort.
  bool has_addresses = false;
  std::shared_ptr<const KernelLog> log{};
  std::shared_ptr<const ConstantTables> tables{};
  /// The bindings that can never be reached by address: coherent ones, on a device without the Vulkan memory model.
  std::vector<Aliases::Binding> must_bind{};
  std::shared_ptr<const passes::CheckPlan> checks{};
  std::shared_ptr<const ShadowPlan> shadow{};
  bool lowers_training_layout = false;
  std::vector<ArgumentUse> matrices{};
};

struct Built {
  PipelineSource source;
  BuildFacts facts;
};

Built build(const BuildSettings& settings, const Code& code, const RunOptions& options, const ResourceNeeds& resources);

/// The interface as the source declares it, before any lowering. Throws unless it can be launched.
Reflection reflect_source(const Code& code, const std::vector<SpecValue>& constants);

}  // namespace spvdsl::detail::runtime

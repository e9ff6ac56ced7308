#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "spvdsl/feature.hpp"
#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/ir/core/module.hpp"
#include "spvdsl/passes/drivers/driver_faults.hpp"
#include "spvdsl/passes/limits/launch_layout.hpp"
#include "spvdsl/passes/lower/memory/addressed_buffer.hpp"

namespace spvdsl::detail {

/// How many resources a launch passes for an array of them.
struct ResourceCount {
  uint32_t set, binding, count;

  friend bool operator==(const ResourceCount&, const ResourceCount&) = default;
};

/// What only the runtime asks for.
struct LaunchNeeds {
  /// Constants that EmitOptions leaves open take their defaults, and ids that the module lacks are errors either way.
  bool fix_all_constants = false;
  /// Buffers that cannot be bound: too large, or not aligned for a descriptor.
  std::vector<AddressedBuffer> by_address{};
  /// Buffers that are bound past their end, to the end of a word.
  std::vector<RaggedBuffer> ragged{};
  std::vector<ResourceCount> arrays{};
  /// Some arguments share memory, and the kernel writes it.
  bool buffers_overlap = false;
  /// Prints and assertions go to a log, and not to the validation layer.
  bool log = false;
  /// Indices are checked, and reported in the log.
  bool checked = false;
  /// The checks of CheckPlan::on_host that the device must make too.
  std::vector<uint32_t> unproven_checks{};
  /// The checks must add no shared memory.
  bool shared_is_full = false;
  /// False if even that check of barriers leaves the kernel too little shared memory.
  bool checks_barriers = true;
  /// Large constants go to a buffer. This needs `fix_all_constants`.
  bool move_tables = false;
  DriverFaults faults{};
  /// The sanitizer's pass, if it is to run. The runtime brings it, so that programs that only trace do not compile it.
  std::function<ir::Module(const ir::Module&)> sanitize{};
  /// The kernel is fitted within these, as far as it can be. This needs `fix_all_constants`.
  std::optional<LaunchLimits> limits{};
  /// Several dispatches will stand for one grid. This needs `limits`.
  bool splits_grid = false;
  /// To lower one of these is an error.
  Features native{};
};

/// The bytes, up to 16, on a multiple of which all of a launch's buffers start.
inline uint32_t buffer_alignment(const LaunchNeeds& launch) {
  uint32_t alignment = 16;
  for (const auto& each : launch.by_address)
    alignment = ir::alignment_after(alignment, each.shift != 0 ? each.shift : each.alignment);
  return alignment;
}

}  // namespace spvdsl::detail

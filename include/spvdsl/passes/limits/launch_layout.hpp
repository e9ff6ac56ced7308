// What a launch tells the passes of a device's small limits, and what they then ask of the launch.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace spvdsl::detail {

struct LaunchLimits {
  uint32_t push_bytes = 0;
  uint32_t uniform_bytes = 0;
  uint32_t uniform_blocks = 0;
  std::array<uint32_t, 3> workgroup_size{};
  uint32_t invocations = 0;
  uint32_t shared_bytes = 0;
  /// What the driver takes of those from a kernel with matrices of workgroup scope.
  uint32_t reserved_shared_bytes = 0;
};

/// The push constants that tell one dispatch of a split grid where it stands, in workgroups.
struct GridPiece {
  std::array<uint32_t, 3> first;
  std::array<uint32_t, 3> whole;
};

/// How the compiled kernel's interface differs from its source's.
struct LaunchLayout {
  /// If not 0, this many bytes of push constants are in a storage buffer instead, at `values_binding` of set 0.
  uint32_t values_bytes = 0;
  uint32_t values_binding = 0;
  /// The sets and bindings of the uniform blocks that have become storage buffers.
  std::vector<std::pair<uint32_t, uint32_t>> uniform_blocks{};
  /// Where the push constants hold a GridPiece.
  std::optional<uint32_t> piece_offset{};
  /// The source's workgroup, if a smaller one runs it in turns.
  std::optional<std::array<uint32_t, 3>> workgroup_size{};

  friend bool operator==(const LaunchLayout&, const LaunchLayout&) = default;
};

}  // namespace spvdsl::detail

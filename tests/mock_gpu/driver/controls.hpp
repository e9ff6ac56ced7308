// How tests steer the mock driver, and see what it was asked. It exports one of these, as mock_controls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace mock {

struct Controls {
  /// After this many more calls that can fail, all of them return `failure`. Negative for never.
  int calls_until_failure = -1;
  int failure = 0;
  /// Work never seems done to one who will not wait for it.
  bool is_busy = false;
  bool is_lost = false;
  bool is_lost_at_submit = false;
  /// Its limits on grids, workgroups, push constants and descriptors are near or below the least that Vulkan allows.
  bool has_tiny_limits = false;
  bool has_timestamps = true;
  /// Without this the size varies and cannot be required, as on Apple's GPUs.
  bool can_require_subgroup_size = true;
  /// If not 0, it offers VK_EXT_external_memory_host with this alignment.
  uint64_t import_alignment = 0;
  bool buffers_can_be_imported = true;
  /// VkShaderFloatControlsIndependence, for rounding: 0 sets only 32 bits apart, 1 all widths and 2 none.
  uint32_t rounding_independence = 1;
  /// If not 0, it offers statistics, and says that it makes this many programs of each pipeline.
  uint32_t programs_per_pipeline = 0;

  int live_objects = 0;
  /// Those that were recorded as commands.
  int matrix_conversions = 0;
  std::vector<std::string> labels;
  /// Of the last pipeline.
  uint32_t required_subgroup_size = 0;
  bool full_subgroups = false;
  bool keeps_statistics = false;
  /// What the last pipeline cache was made from. The driver's own data is a header and then "compiled".
  std::string cache_data;
};

}  // namespace mock

#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "spvdsl/runtime/internal/disk_cache.hpp"
#include "spvdsl/runtime/internal/interface.hpp"
#include "spvdsl/runtime/internal/resource.hpp"

namespace spvdsl::detail::runtime {

/// What all of a device's pipelines are made with.
struct PipelineWorks {
  DiskCache disk;
  std::function<void(std::span<const uint32_t>)> on_module;
  std::atomic<uint64_t> created = 0, disk_hits = 0;
};

/// SPIR-V that the device can run. The driver sees it only at create(), since a launch may find from its interface that
/// it needs another variant.
class Pipeline final : public Resource {
 public:
  struct Handles {
    std::vector<VkDescriptorSetLayout> set_layouts;
    VkPipelineLayout layout = VK_NULL_HANDLE;
    VkPipeline pipeline = VK_NULL_HANDLE;
    bool keeps_statistics = false;
    Cleanup cleanup;
  };

  Pipeline(std::shared_ptr<Context> context, PipelineSource source);

  const PipelineSource& source() const { return source_; }
  const Interface& interface() const { return interface_; }

  /// Does nothing once it has succeeded. Any thread may call it. Profilers get the name that it is first given.
  void create(PipelineWorks& works, const std::string& name) {
    if (!is_created_.load(std::memory_order_acquire)) create_once(works, name, false);
  }
  /// The same, and gives the driver's statistics. A launch does not ask for those, since that may slow the driver.
  std::vector<PipelineStatistic> create_and_describe(PipelineWorks& works, const std::string& name);
  const Handles& handles() const { return *handles_; }

 private:
  /// What the driver gets.
  const std::vector<uint32_t>& words() const { return interface_.has_joined_sets ? placed_words_ : source_.words; }
  void create_once(PipelineWorks& works, const std::string& name, bool keeps_statistics);
  void create_layout(Handles& made) const;
  void create_pipeline(Handles& made, VkPipelineCache cache) const;
  void create_with_disk(Handles& made, PipelineWorks& works) const;

  std::shared_ptr<Context> context_;
  const LogicalDevice& device_;
  PipelineSource source_;
  Interface interface_;
  std::vector<uint32_t> placed_words_;
  std::mutex mutex_;
  std::atomic<bool> is_created_ = false;
  std::unique_ptr<Handles> handles_;
  std::optional<std::vector<PipelineStatistic>> statistics_;
};

}  // namespace spvdsl::detail::runtime

#pragma once

#include <memory>
#include <vector>

#include "spvdsl/runtime/internal/context.hpp"

namespace spvdsl {
struct Reflection;
}

namespace spvdsl::detail::runtime {

/// All that decides what the driver compiles.
struct PipelineSource {
  std::vector<uint32_t> words;
  Features needs;
  /// The size that the words count on; 0 if any will do.
  uint32_t subgroup_size = 0;
  bool full_subgroups = false;

  friend bool operator==(const PipelineSource&, const PipelineSource&) = default;
};

/// A compute pipeline and its layout. Making one first checks the module against the device's limits.
class Pipeline {
 public:
  struct Descriptor {
    uint32_t set;
    uint32_t binding;
    VkDescriptorType type;
    uint64_t least_bytes;
  };

  Pipeline(std::shared_ptr<Context> context, PipelineSource source);

  const PipelineSource& source() const { return source_; }
  const std::array<uint32_t, 3>& workgroup_size() const { return workgroup_size_; }
  uint64_t shared_bytes() const { return shared_bytes_; }
  uint32_t push_bytes() const { return push_bytes_; }
  const std::vector<Descriptor>& descriptors() const { return descriptors_; }
  const std::vector<VkDescriptorSetLayout>& set_layouts() const { return set_layouts_; }
  VkPipelineLayout layout() const { return layout_; }
  VkPipeline handle() const { return handle_; }

 private:
  void read_interface(const Reflection& module);
  void check_limits() const;
  void check_subgroups() const;
  void create_layout();
  void create_pipeline(const char* entry_point);

  std::shared_ptr<Context> context_;
  const LogicalDevice& device_;
  PipelineSource source_;
  std::array<uint32_t, 3> workgroup_size_{};
  uint64_t shared_bytes_ = 0;
  uint32_t push_bytes_ = 0;
  std::vector<Descriptor> descriptors_;
  std::vector<VkDescriptorSetLayout> set_layouts_;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkPipeline handle_ = VK_NULL_HANDLE;
  Cleanup cleanup_;
};

/// Throws "the kernel needs N `what`, and the device allows LIMIT (`limit_name`)" if it is so.
void require_at_most(uint64_t needed, uint64_t limit, std::string_view what, std::string_view limit_name);

/// Throws unless the module is a compute shader whose resources are all of kinds that a launch can supply.
void require_launchable(const Reflection& module);

}  // namespace spvdsl::detail::runtime

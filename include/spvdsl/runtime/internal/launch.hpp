#pragma once

#include <memory>
#include <span>
#include <vector>

#include "spvdsl/runtime/argument.hpp"
#include "spvdsl/runtime/internal/pipeline_cache.hpp"

namespace spvdsl::detail::runtime {

/// Throws for a resource of another device.
ResourceNeeds resource_needs(const Context& context, std::span<const PlacedOperand> operands);

/// One launch, checked and ready to record. It keeps its pipeline and resources alive.
class Dispatch {
 public:
  Dispatch(std::shared_ptr<Context> context, const Variant& variant, const Grid& grid,
           std::span<const PlacedOperand> operands);

  bool empty() const { return groups_[0] == 0 || groups_[1] == 0 || groups_[2] == 0; }
  void record(Batch& batch) const;

 private:
  /// What one descriptor of the pipeline gets.
  struct Resource {
    std::shared_ptr<const void> owner;
    VkDescriptorBufferInfo buffer{};
    VkWriteDescriptorSetTensorARM tensor{};
  };

  void push(const PlacedOperand& placed, size_t index);
  Resource resource(const Pipeline::Descriptor& descriptor, const PlacedOperand& placed, size_t index,
                    bool by_address) const;
  void bind_descriptors(Batch& batch) const;

  std::shared_ptr<Context> context_;
  std::shared_ptr<const Pipeline> pipeline_;
  std::array<uint64_t, 3> groups_;
  std::vector<std::byte> push_constants_;
  std::vector<Resource> resources_;  // beside the pipeline's descriptors
};

}  // namespace spvdsl::detail::runtime

#include "spvdsl/runtime/internal/descriptor_sets.hpp"

#include <algorithm>
#include <string>

#include "spvdsl/runtime/errors.hpp"
#include "spvdsl/runtime/internal/image_storage.hpp"
#include "spvdsl/runtime/internal/pipeline.hpp"

namespace spvdsl::detail::runtime {

std::span<const VkDescriptorSet> DescriptorSets::find(const Pipeline& pipeline,
                                                      std::span<const DescriptorValue> values) {
  constexpr uint64_t odd = 0x9e3779b97f4a7c15;
  uint64_t hash = pipeline.id();
  for (const DescriptorValue& value : values)
    hash = ((hash * odd + value.owner) * odd + value.offset) * odd + value.range;
  ++finds_since_trim_;
  for (auto each = written_.find(hash); each != written_.end() && each->first == hash; ++each) {
    const Written& known = each->second;
    if (known.pipeline == pipeline.id() && std::ranges::equal(known.values, values)) return known.sets;
  }
  Written made{pipeline.id(), {values.begin(), values.end()}, allocate(pipeline)};
  write(pipeline, made);
  return written_.emplace(hash, std::move(made))->second.sets;
}

bool DescriptorSets::trim(size_t reuses) {
  constexpr size_t spare = 1024, most_kept = 8192;
  if (allocated_ <= (std::min)(spare + 2 * (std::exchange(finds_since_trim_, 0) + reuses), most_kept)) return false;
  allocated_ = 0;
  written_.clear();
  for (Pool& pool : pools_) {
    if (std::exchange(pool.used, 0) != 0) device_.vk().vkResetDescriptorPool(device_.handle(), pool.handle, 0);
  }
  current_ = 0;
  return true;
}

void DescriptorSets::add_pool(uint32_t capacity) {
  std::vector<VkDescriptorPoolSize> sizes;
  for (const VkDescriptorType type :
       {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
        VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
        VK_DESCRIPTOR_TYPE_SAMPLER, VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER}) {
    sizes.push_back({type, capacity});
  }
  if (device_.has(Feature::tensors)) sizes.push_back({VK_DESCRIPTOR_TYPE_TENSOR_ARM, capacity});
  const VkDescriptorPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                        .maxSets = capacity,
                                        .poolSizeCount = static_cast<uint32_t>(sizes.size()),
                                        .pPoolSizes = sizes.data()};
  VkDescriptorPool pool = VK_NULL_HANDLE;
  check(device_.vk().vkCreateDescriptorPool(device_.handle(), &info, nullptr, &pool), "create a descriptor pool");
  cleanup_.add([this, pool] { device_.vk().vkDestroyDescriptorPool(device_.handle(), pool, nullptr); });
  pools_.push_back({pool, capacity, 0});
}

std::vector<VkDescriptorSet> DescriptorSets::allocate(const Pipeline& pipeline) {
  constexpr uint32_t usual_capacity = 256;
  const std::vector<VkDescriptorSetLayout>& layouts = pipeline.handles().set_layouts;
  if (const size_t limit = device_.physical().max_descriptor_sets; allocated_ + layouts.size() > limit) {
    throw OutOfMemory(
        "this driver has room for " + std::to_string(limit) +
        " descriptor sets in a stream, one for each new list of resources: submit the stream and clear it");
  }
  const auto needed = static_cast<uint32_t>((std::max)(pipeline.interface().descriptors.size(), layouts.size()));
  while (current_ < pools_.size() && needed > pools_[current_].capacity - pools_[current_].used) ++current_;
  if (current_ == pools_.size()) add_pool((std::max)(needed, usual_capacity));

  Pool& pool = pools_[current_];
  pool.used += needed;
  allocated_ += layouts.size();
  std::vector<VkDescriptorSet> sets(layouts.size());
  const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool.handle,
                                         static_cast<uint32_t>(layouts.size()), layouts.data()};
  check(device_.vk().vkAllocateDescriptorSets(device_.handle(), &info, sets.data()), "allocate descriptors");
  return sets;
}

void DescriptorSets::write(const Pipeline& pipeline, const Written& written) const {
  const DescriptorValue* value = written.values.data();
  for (const Descriptor& descriptor : pipeline.interface().descriptors) {
    const VkDescriptorBufferInfo buffer{value->buffer, value->offset, value->range};
    const VkDescriptorImageInfo image{value->sampler, value->image, ImageStorage::layout};
    const VkWriteDescriptorSetTensorARM tensor{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_TENSOR_ARM, nullptr, 1,
                                               &value->tensor};
    const auto [set, binding] = pipeline.interface().place_of(descriptor);
    const VkWriteDescriptorSet info{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                    .pNext = descriptor.type == VK_DESCRIPTOR_TYPE_TENSOR_ARM ? &tensor : nullptr,
                                    .dstSet = written.sets[set],
                                    .dstBinding = binding,
                                    .dstArrayElement = descriptor.element,
                                    .descriptorCount = 1,
                                    .descriptorType = descriptor.vulkan_type(),
                                    .pImageInfo = &image,
                                    .pBufferInfo = &buffer,
                                    .pTexelBufferView = &value->texels};
    device_.vk().vkUpdateDescriptorSets(device_.handle(), 1, &info, 0, nullptr);
    ++value;
  }
}

}  // namespace spvdsl::detail::runtime

#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "spvdsl/runtime/internal/context.hpp"
#include "spvdsl/runtime/internal/resource.hpp"

namespace spvdsl::detail::runtime {

/// A VkBufferView, through which a kernel sees a buffer as texels.
class TexelView final : public Resource {
 public:
  TexelView(std::shared_ptr<Context> context, const VkBufferViewCreateInfo& info);
  ~TexelView();

  VkBufferView handle() const { return handle_; }
  bool is_for(const VkBufferViewCreateInfo& info) const {
    return info.format == info_.format && info.offset == info_.offset && info.range == info_.range;
  }

 private:
  std::shared_ptr<Context> context_;
  VkBufferViewCreateInfo info_;
  VkBufferView handle_ = VK_NULL_HANDLE;
};

/// The latest few views of one buffer. Reusing a view lets a launch reuse its descriptor set. Any thread may call it.
class TexelViews {
 public:
  std::shared_ptr<const TexelView> find(const std::shared_ptr<Context>& context, const VkBufferViewCreateInfo& info);

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<const TexelView>> views_;
};

}  // namespace spvdsl::detail::runtime

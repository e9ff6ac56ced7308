#include "spvdsl/runtime/internal/texel_views.hpp"

namespace spvdsl::detail::runtime {

TexelView::TexelView(std::shared_ptr<Context> context, const VkBufferViewCreateInfo& info)
    : context_(std::move(context)), info_(info) {
  const LogicalDevice& device = context_->device;
  check(device.vk().vkCreateBufferView(device.handle(), &info, nullptr, &handle_), "create a buffer view");
}

TexelView::~TexelView() { context_->device.vk().vkDestroyBufferView(context_->device.handle(), handle_, nullptr); }

std::shared_ptr<const TexelView> TexelViews::find(const std::shared_ptr<Context>& context,
                                                  const VkBufferViewCreateInfo& info) {
  constexpr size_t most_kept = 64;
  const std::scoped_lock lock(mutex_);
  for (const auto& known : views_) {
    if (known->is_for(info)) return known;
  }
  if (views_.size() == most_kept) views_.erase(views_.begin());
  return views_.emplace_back(std::make_shared<const TexelView>(context, info));
}

}  // namespace spvdsl::detail::runtime

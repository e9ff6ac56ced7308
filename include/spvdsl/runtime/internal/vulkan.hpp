// Vulkan and volk, for the runtime's own source files only.
#pragma once

#include "spvdsl/runtime/internal/private_volk.hpp"

#if VK_HEADER_VERSION < 341
#error "spvdsl's runtime needs Vulkan-Headers 1.4.341 or later"
#endif

#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

namespace spvdsl::detail::runtime {

/// Throws the Error that stands for a result. `action` completes "cannot ...".
[[noreturn]] void fail(VkResult result, std::string_view action);

inline void check(VkResult result, std::string_view action) {
  if (result < VK_SUCCESS) fail(result, action);
}

/// The items that a Vulkan function of the count-then-fill kind gives. Each starts as a copy of `blank`.
template <class Item, class Query>
std::vector<Item> enumerate(std::string_view action, const Query& query, const Item& blank = {}) {
  uint32_t count = 0;
  check(query(&count, nullptr), action);
  std::vector<Item> items(count, blank);
  if (count != 0) check(query(&count, items.data()), action);
  items.resize(count);
  return items;
}

/// Puts `link` into the chain of `head`.
template <class Head, class Link>
void chain(Head& head, Link& link) {
  link.pNext = const_cast<void*>(head.pNext);  // NOLINT(cppcoreguidelines-pro-type-const-cast): some chains are const
  head.pNext = &link;
}

/// Destroys what an object has made, last first, also when its constructor throws half way.
class Cleanup {
 public:
  Cleanup() = default;
  Cleanup(const Cleanup&) = delete;
  Cleanup& operator=(const Cleanup&) = delete;
  ~Cleanup() {
    for (; !steps_.empty(); steps_.pop_back()) steps_.back()();
  }

  void add(std::function<void()> step) { steps_.push_back(std::move(step)); }

 private:
  std::vector<std::function<void()>> steps_;
};

}  // namespace spvdsl::detail::runtime

// A Vulkan driver that dresses lavapipe as a GPU, so that the validation layer can judge the runtime's paths for
// hardware that CI lacks. It is a discrete portability device with memory that is not coherent, coarse alignments, a
// compute queue in its second family, a choice of subgroup sizes, every machine-learning extension, and none of
// lavapipe's conveniences. Kernels that use those extensions are accepted and do nothing. It serves one thread.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <initializer_list>
#include <vector>

#include "controls.hpp"

/// The function of lavapipe's that we replace, by name.
#define REAL(name) reinterpret_cast<PFN_##name>(mock::real_function(#name))

extern "C" mock::Controls mock_controls;

namespace mock {

PFN_vkVoidFunction real_function(const char* name);

struct Replacement {
  template <class Function>
  Replacement(const char* of, Function* by) : name(of), function(reinterpret_cast<PFN_vkVoidFunction>(by)) {}

  const char* name;
  PFN_vkVoidFunction function;
};

/// Making one puts its functions in the driver.
struct Replacements {
  explicit Replacements(std::initializer_list<Replacement> functions) noexcept;
};

/// Calls `visit` on the struct of this type in a chain, if it is there.
template <class Struct, class Visit>
void with(const void* chain, VkStructureType type, const Visit& visit) {
  for (auto* link = static_cast<VkBaseOutStructure*>(const_cast<void*>(chain)); link != nullptr; link = link->pNext) {
    if (link->sType == type) visit(*reinterpret_cast<Struct*>(link));
  }
}

template <class Item>
VkResult give(const std::vector<Item>& items, uint32_t* count, Item* out) {
  if (out != nullptr) std::copy_n(items.begin(), std::min<size_t>(*count, items.size()), out);
  *count = static_cast<uint32_t>(items.size());
  return VK_SUCCESS;
}

}  // namespace mock

// The driver's entry points, which put the replacements, and failures on demand, in front of lavapipe.
#include "driver.hpp"

#include <dlfcn.h>

#include <map>
#include <string>

mock::Controls mock_controls;

namespace mock {
namespace {

using Functions = std::map<std::string, PFN_vkVoidFunction>;

Functions real_functions;

Functions& replacements() {
  static Functions by_name;
  return by_name;
}

template <class Function>
Function from_lavapipe(const char* name) {
  static void* const library = dlopen(LAVAPIPE, RTLD_NOW | RTLD_LOCAL);
  return reinterpret_cast<Function>(dlsym(library, name));
}

template <class Pointer>
struct Watched;

/// Fails on demand, if it can fail, and counts the objects that it makes or destroys.
template <class Result, class... Arguments>
struct Watched<Result (*)(Arguments...)> {
  /// `Name` is a lambda that returns the name, and so gives each function a wrapper of its own.
  template <int Objects, class Name>
  static Result call(Arguments... arguments) {
    if constexpr (!std::is_void_v<Result>) {
      if (mock_controls.calls_until_failure == 0) return static_cast<VkResult>(mock_controls.failure);
      if (mock_controls.calls_until_failure > 0) --mock_controls.calls_until_failure;
    }
    mock_controls.live_objects += Objects;
    const auto ours = replacements().find(Name{}());
    const PFN_vkVoidFunction next = ours != replacements().end() ? ours->second : real_function(Name{}());
    return reinterpret_cast<Result (*)(Arguments...)>(next)(arguments...);
  }

  template <int Objects, class Name>
  static Functions::value_type entry(Name name) {
    return {name(), reinterpret_cast<PFN_vkVoidFunction>(&call<Objects, Name>)};
  }
};

#define WATCHED(name, objects) Watched<PFN_##name>::entry<objects>([] { return #name; })
#define COUNTED(object) WATCHED(vkCreate##object, 1), WATCHED(vkDestroy##object, -1)

PFN_vkVoidFunction replaced(const char* name, PFN_vkVoidFunction real) {
  static const Functions watched = {COUNTED(Buffer),
                                    COUNTED(Image),
                                    COUNTED(ImageView),
                                    COUNTED(Sampler),
                                    COUNTED(TensorARM),
                                    COUNTED(TensorViewARM),
                                    COUNTED(CommandPool),
                                    COUNTED(Fence),
                                    COUNTED(QueryPool),
                                    COUNTED(DescriptorPool),
                                    COUNTED(DescriptorSetLayout),
                                    COUNTED(PipelineLayout),
                                    COUNTED(ShaderModule),
                                    WATCHED(vkCreateComputePipelines, 1),
                                    WATCHED(vkDestroyPipeline, -1),
                                    WATCHED(vkAllocateMemory, 1),
                                    WATCHED(vkFreeMemory, -1),
                                    WATCHED(vkMapMemory, 0),
                                    WATCHED(vkBindBufferMemory2, 0),
                                    WATCHED(vkBindImageMemory2, 0),
                                    WATCHED(vkAllocateCommandBuffers, 0),
                                    WATCHED(vkBeginCommandBuffer, 0),
                                    WATCHED(vkEndCommandBuffer, 0),
                                    WATCHED(vkAllocateDescriptorSets, 0),
                                    WATCHED(vkQueueSubmit, 0)};
  if (real != nullptr) real_functions[name] = real;
  if (watched.contains(name)) return watched.at(name);
  return replacements().contains(name) ? replacements().at(name) : real;
}

PFN_vkVoidFunction find_for_device(VkDevice device, const char* name) {
  return replaced(name, REAL(vkGetDeviceProcAddr)(device, name));
}

const Replacements entry_points({{"vkGetDeviceProcAddr", find_for_device}});

}  // namespace

PFN_vkVoidFunction real_function(const char* name) { return real_functions.at(name); }

Replacements::Replacements(std::initializer_list<Replacement> functions) noexcept {
  for (const Replacement& each : functions) replacements().emplace(each.name, each.function);
}

}  // namespace mock

extern "C" VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t* version) {
  *version = std::min(*version, 5U);
  return mock::from_lavapipe<VkResult (*)(uint32_t*)>("vk_icdNegotiateLoaderICDInterfaceVersion")(version);
}

extern "C" PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char* name) {
  return mock::replaced(name,
                        mock::from_lavapipe<PFN_vkGetInstanceProcAddr>("vk_icdGetInstanceProcAddr")(instance, name));
}

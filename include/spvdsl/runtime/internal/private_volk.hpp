// volk's globals have the loader's own names (vkCreateInstance) and C linkage, so they would displace the functions of
// a loader that the application links, or collide with its own volk. With __cplusplus hidden, volk leaves out its
// extern "C" and the namespace takes effect. Its VOLK_NAMESPACE does the same, but older releases lack it.
#pragma once
#pragma GCC system_header

#if defined(VOLK_H_) || defined(VULKAN_CORE_H_)
#error "the file that defines SPVDSL_RUNTIME_IMPLEMENTATION must not include Vulkan or volk itself"
#endif

#ifndef VK_NO_PROTOTYPES
#define VK_NO_PROTOTYPES
#endif
#include <vulkan/vulkan.h>

#pragma push_macro("__cplusplus")
#undef __cplusplus
namespace spvdsl::detail::runtime {
#include <volk.h>
}
#pragma pop_macro("__cplusplus")

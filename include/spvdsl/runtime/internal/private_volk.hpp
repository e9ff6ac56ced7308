// volk's globals have the loader's own names (vkCreateInstance) and C linkage, so they would displace the functions of
// a loader that the application links, or collide with its own volk. With __cplusplus hidden, volk leaves out its
// extern "C" and the namespace takes effect. Its VOLK_NAMESPACE does the same, but older releases lack it.
// MSVC does not let __cplusplus be hidden, so there volk must be new enough.
#pragma once
#ifdef __GNUC__
#pragma GCC system_header
#endif

#if defined(VOLK_H_) || defined(VULKAN_CORE_H_)
#error "the file that defines SPVDSL_RUNTIME_IMPLEMENTATION must not include Vulkan or volk itself"
#endif

#ifndef VK_NO_PROTOTYPES
#define VK_NO_PROTOTYPES
#endif
// The runtime has no use for a window system, whose header would bring its macros.
#undef VK_USE_PLATFORM_WIN32_KHR
#undef VK_USE_PLATFORM_XLIB_KHR
#undef VK_USE_PLATFORM_XLIB_XRANDR_EXT
#include <vulkan/vulkan.h>

#if defined(_MSC_VER) && !defined(VOLK_NAMESPACE)
#define VOLK_NAMESPACE
#endif

#ifndef VOLK_NAMESPACE
#pragma push_macro("__cplusplus")
#undef __cplusplus
#endif
namespace spvdsl::detail::runtime {
#include <volk.h>
}
#ifndef VOLK_NAMESPACE
#pragma pop_macro("__cplusplus")
#elif VOLK_HEADER_VERSION < 328
#error "with MSVC, or with VOLK_NAMESPACE, spvdsl's runtime needs volk 1.4.328 or later"
#endif

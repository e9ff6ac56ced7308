// Vulkan Memory Allocator, with internal linkage and in our namespace, so that an application may have its own.
// One translation unit includes this.
#pragma once
#ifdef __GNUC__
#pragma GCC system_header
#endif

// What it includes must come first, to stay out of the namespace.
#include <algorithm>
#include <atomic>
#include <bit>
#include <cassert>
#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <shared_mutex>
#include <type_traits>
#include <utility>

#include "spvdsl/runtime/internal/private_volk.hpp"

#define VMA_IMPLEMENTATION
#define VMA_CALL_PRE [[maybe_unused]] static
#define VMA_STATIC_VULKAN_FUNCTIONS 0
#define VMA_DYNAMIC_VULKAN_FUNCTIONS 1
#define VMA_STATS_STRING_ENABLED 0
namespace spvdsl::detail::runtime {
#include <vk_mem_alloc.h>
}

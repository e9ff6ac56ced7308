// Runs kernels on Vulkan devices. No Vulkan header is needed to use it.
//
// Link spvdsl::runtime. Without CMake, give the runtime one source file of its own, with the Vulkan headers, volk and
// Vulkan Memory Allocator on the include path:
//
//   #define SPVDSL_RUNTIME_IMPLEMENTATION
//   #include <spvdsl/runtime.hpp>
#pragma once

// That file has the passes and the emitter too, so no other needs to compile them.
#ifndef SPVDSL_RUNTIME_IMPLEMENTATION
#define SPVDSL_BACK_END_IS_IN_RUNTIME
#endif

#include "spvdsl/runtime/buffer.hpp"
#include "spvdsl/runtime/device.hpp"
#include "spvdsl/runtime/image.hpp"
#include "spvdsl/runtime/scratch.hpp"
#include "spvdsl/runtime/stream.hpp"
#include "spvdsl/runtime/tensor.hpp"
#include "spvdsl/runtime/weights.hpp"
#include "spvdsl/spvdsl.hpp"

#ifdef SPVDSL_RUNTIME_IMPLEMENTATION
// <windows.h> makes this a macro.
#pragma push_macro("interface")
#undef interface

// First, since it decides how Vulkan is included.
#include "spvdsl/runtime/internal/vulkan.hpp"

#include "spvdsl/runtime/internal/address_origins.ipp"
#include "spvdsl/runtime/internal/adopt.ipp"
#include "spvdsl/runtime/internal/aliases.ipp"
#include "spvdsl/runtime/internal/allocator.ipp"
#include "spvdsl/runtime/internal/binding_edits.ipp"
#include "spvdsl/runtime/internal/branch_depth.ipp"
#include "spvdsl/runtime/internal/buffer.ipp"
#include "spvdsl/runtime/internal/build.ipp"
#include "spvdsl/runtime/internal/describe.ipp"
#include "spvdsl/runtime/internal/descriptor_sets.ipp"
#include "spvdsl/runtime/internal/device.ipp"
#include "spvdsl/runtime/internal/disk_cache.ipp"
#include "spvdsl/runtime/internal/execution_modes.ipp"
#include "spvdsl/runtime/internal/fault_slots.ipp"
#include "spvdsl/runtime/internal/faults.ipp"
#include "spvdsl/runtime/internal/feature_chain.ipp"
#include "spvdsl/runtime/internal/hazards.ipp"
#include "spvdsl/runtime/internal/held_layouts.ipp"
#include "spvdsl/runtime/internal/host_layout.ipp"
#include "spvdsl/runtime/internal/image_layouts.ipp"
#include "spvdsl/runtime/internal/image_levels.ipp"
#include "spvdsl/runtime/internal/image_storage.ipp"
#include "spvdsl/runtime/internal/indirect_guard.ipp"
#include "spvdsl/runtime/internal/instance.ipp"
#include "spvdsl/runtime/internal/interface.ipp"
#include "spvdsl/runtime/internal/journal.ipp"
#include "spvdsl/runtime/internal/kept_commands.ipp"
#include "spvdsl/runtime/internal/kernel_name.ipp"
#include "spvdsl/runtime/internal/known_launches.ipp"
#include "spvdsl/runtime/internal/launch.ipp"
#include "spvdsl/runtime/internal/launch_again.ipp"
#include "spvdsl/runtime/internal/launch_checks.ipp"
#include "spvdsl/runtime/internal/launch_images.ipp"
#include "spvdsl/runtime/internal/launch_limits.ipp"
#include "spvdsl/runtime/internal/launch_overlaps.ipp"
#include "spvdsl/runtime/internal/launch_resources.ipp"
#include "spvdsl/runtime/internal/launch_shadow.ipp"
#include "spvdsl/runtime/internal/launch_weights.ipp"
#include "spvdsl/runtime/internal/logical_device.ipp"
#include "spvdsl/runtime/internal/matrix_forms.ipp"
#include "spvdsl/runtime/internal/matrix_uses.ipp"
#include "spvdsl/runtime/internal/named_arguments.ipp"
#include "spvdsl/runtime/internal/pipeline.ipp"
#include "spvdsl/runtime/internal/pipeline_cache.ipp"
#include "spvdsl/runtime/internal/pipeline_statistics.ipp"
#include "spvdsl/runtime/internal/pools.ipp"
#include "spvdsl/runtime/internal/precompiled_faults.ipp"
#include "spvdsl/runtime/internal/profile.ipp"
#include "spvdsl/runtime/internal/proven_values.ipp"
#include "spvdsl/runtime/internal/queue.ipp"
#include "spvdsl/runtime/internal/raw_image.ipp"
#include "spvdsl/runtime/internal/recording.ipp"
#include "spvdsl/runtime/internal/rehearsal.ipp"
#include "spvdsl/runtime/internal/results.ipp"
#include "spvdsl/runtime/internal/scratch.ipp"
#include "spvdsl/runtime/internal/shadow_layout.ipp"
#include "spvdsl/runtime/internal/shared_file.ipp"
#include "spvdsl/runtime/internal/storage.ipp"
#include "spvdsl/runtime/internal/stream.ipp"
#include "spvdsl/runtime/internal/surplus_buffers.ipp"
#include "spvdsl/runtime/internal/tensor_storage.ipp"
#include "spvdsl/runtime/internal/texel_views.ipp"
#include "spvdsl/runtime/internal/timestamps.ipp"
#include "spvdsl/runtime/internal/tuning.ipp"
#include "spvdsl/runtime/internal/vulkan.ipp"
#include "spvdsl/runtime/internal/weight_commands.ipp"
#include "spvdsl/runtime/internal/weights.ipp"

// These need nlohmann/json. Without SPVDSL_COMPILED, tuner.hpp and profile_trace.hpp include them.
#if defined(SPVDSL_COMPILED) && __has_include(<nlohmann/json.hpp>)
#include "spvdsl/runtime/internal/profile_trace.ipp"
#include "spvdsl/runtime/internal/tuning_file.ipp"
#endif

#pragma pop_macro("interface")

#ifndef SPVDSL_COMPILED
#include "spvdsl/runtime/internal/back_end_instances.hpp"
#endif
#endif

// SPIRV-Headers, and the enumerants that are newer than the oldest release of it that we support.
#pragma once

#ifndef SPV_ENABLE_UTILITY_CODE
#define SPV_ENABLE_UTILITY_CODE
#endif
#include <spirv/unified1/GLSL.std.450.h>

#include <spirv/unified1/spirv.hpp>

namespace spvdsl::detail::newer {

inline constexpr auto OpBitcastExtract = static_cast<spv::Op>(4195);
inline constexpr auto OpCooperativeMatrixGetCoordinate = static_cast<spv::Op>(5363);

inline constexpr auto CapabilityBitcastExtract = static_cast<spv::Capability>(4232);
inline constexpr auto CapabilityMatrixConversions = static_cast<spv::Capability>(5429);
inline constexpr auto CapabilityMatrixGetCoordinate = static_cast<spv::Capability>(5438);
inline constexpr auto CapabilityDecodeVector = static_cast<spv::Capability>(5447);

inline constexpr auto CapabilityOpacityMicromapMode = static_cast<spv::Capability>(6032);
inline constexpr auto ExecutionModeOpacityMicromapId = static_cast<spv::ExecutionMode>(6031);

inline constexpr unsigned DecodeVectorFuncMask = 4;

inline constexpr auto DecorationMatrixTranspose = static_cast<spv::Decoration>(5440);

}  // namespace spvdsl::detail::newer

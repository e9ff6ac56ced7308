// SPIRV-Headers, and the enumerants that are newer than the oldest release of it that we support.
#pragma once

#ifndef SPV_ENABLE_UTILITY_CODE
#define SPV_ENABLE_UTILITY_CODE
#endif
#include <spirv/unified1/GLSL.std.450.h>

#include <spirv/unified1/spirv.hpp>

namespace spvdsl::detail::newer {

inline constexpr auto OpBitcastExtract = static_cast<spv::Op>(4195);

inline constexpr auto EncodingE2M3 = static_cast<spv::FPEncoding>(4223);
inline constexpr auto EncodingE3M2 = static_cast<spv::FPEncoding>(4224);
inline constexpr auto EncodingE2M1 = static_cast<spv::FPEncoding>(4225);
inline constexpr auto EncodingE8M0 = static_cast<spv::FPEncoding>(4226);
inline constexpr auto EncodingMXInt8 = static_cast<spv::FPEncoding>(4227);

inline constexpr auto CapabilityFloat6 = static_cast<spv::Capability>(4228);
inline constexpr auto CapabilityFloat4 = static_cast<spv::Capability>(4229);
inline constexpr auto CapabilityE8M0 = static_cast<spv::Capability>(4230);
inline constexpr auto CapabilityMXInt8 = static_cast<spv::Capability>(4231);
inline constexpr auto CapabilityBitcastExtract = static_cast<spv::Capability>(4232);
inline constexpr auto CapabilityDecodeVector = static_cast<spv::Capability>(5447);

inline constexpr unsigned DecodeVectorFuncMask = 4;

}  // namespace spvdsl::detail::newer

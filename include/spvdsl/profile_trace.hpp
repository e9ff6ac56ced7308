// Writes a Profile for Perfetto and chrome://tracing.
#pragma once

#include <string>

#include "spvdsl/config.hpp"
#include "spvdsl/runtime/profile.hpp"

namespace spvdsl {

/// The profile as JSON in the Trace Event Format. In a name, bytes that are not UTF-8 become U+FFFD.
SPVDSL_INLINE std::string trace_json(const Profile& profile);

}  // namespace spvdsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/runtime/internal/profile_trace.ipp"
#endif

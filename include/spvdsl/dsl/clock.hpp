// The device's clocks. Their units are the device's choice, so only differences of one clock's readings mean anything.
#pragma once

#include "spvdsl/dsl/internal/builtin_call.hpp"

namespace spvdsl {

#define SPVDSL_CLOCK(name, glsl, Result)                                    \
  template <class R = Result>                                               \
  Var<R> name(SPVDSL_AT) {                                                  \
    return call_builtin(detail::dsl::rows_named<R>(glsl), 0, {}, at).value; \
  }
/// A clock that never runs backwards within a subgroup. It needs Feature::subgroup_clock.
SPVDSL_CLOCK(shader_clock, "clockARB", uint64_t)
/// One clock for the whole device. It needs Feature::device_clock.
SPVDSL_CLOCK(clock_realtime, "clockRealtimeEXT", uint64_t)
/// The same two as words, the low one first.
SPVDSL_CLOCK(clock2x32, "clock2x32ARB", uvec2)
SPVDSL_CLOCK(clock_realtime2x32, "clockRealtime2x32EXT", uvec2)
#undef SPVDSL_CLOCK

}  // namespace spvdsl

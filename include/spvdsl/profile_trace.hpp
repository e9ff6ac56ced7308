// Writes a Profile for Perfetto and chrome://tracing.
#pragma once

#include <cmath>
#include <string>

#include "spvdsl/runtime/internal/json.hpp"
#include "spvdsl/runtime/profile.hpp"

namespace spvdsl {

/// The profile as JSON in the Trace Event Format. In a name, bytes that are not UTF-8 become U+FFFD.
inline std::string trace_json(const Profile& profile) {
  using detail::runtime::Json;
  std::string trace = R"({"displayTimeUnit": "ns", "traceEvents": [
{"ph": "M", "pid": 1, "tid": 1, "name": "thread_name", "args": {"name": "device"}})";
  // Perfetto counts nanoseconds, and drops an event that rounding has made overlap the one before.
  const auto nanoseconds = [](double seconds) { return std::round(seconds * 1e9); };
  for (const Profile::Command& command : profile.commands) {
    const double start = nanoseconds(command.start), end = nanoseconds(command.start + command.seconds);
    trace += ",\n";
    trace += R"({"ph": "X", "pid": 1, "tid": 1, "name": )" + Json::string(command.name).dump();
    trace += command.kind == Profile::Kind::dispatch ? R"(, "cat": "dispatch")" : R"(, "cat": "transfer")";
    trace += R"(, "ts": )" + Json::number(start / 1e3).dump();
    trace += R"(, "dur": )" + Json::number((end - start) / 1e3).dump() + '}';
  }
  return trace + "]}";
}

}  // namespace spvdsl

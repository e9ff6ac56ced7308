#include "spvdsl/profile_trace.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

namespace spvdsl {

SPVDSL_INLINE std::string trace_json(const Profile& profile) {
  using Json = nlohmann::json;
  const Json track = {{"ph", "M"}, {"name", "thread_name"}, {"pid", 1}, {"tid", 1}, {"args", {{"name", "device"}}}};
  Json events = Json::array({track});
  // Perfetto counts nanoseconds, and drops an event that rounding has made overlap the one before.
  const auto nanoseconds = [](double seconds) { return std::round(seconds * 1e9); };
  for (const Profile::Command& command : profile.commands) {
    const double start = nanoseconds(command.start), end = nanoseconds(command.start + command.seconds);
    events.push_back({{"ph", "X"},
                      {"name", command.name},
                      {"cat", command.kind == Profile::Kind::dispatch ? "dispatch" : "transfer"},
                      {"pid", 1},
                      {"tid", 1},
                      {"ts", start / 1e3},
                      {"dur", (end - start) / 1e3}});
  }
  const Json trace = {{"displayTimeUnit", "ns"}, {"traceEvents", std::move(events)}};
  return trace.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace spvdsl

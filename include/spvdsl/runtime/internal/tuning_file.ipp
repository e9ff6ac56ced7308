#include "spvdsl/runtime/internal/tuning_file.hpp"

#include <algorithm>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "spvdsl/error.hpp"

namespace spvdsl::detail::runtime {
namespace tuning_json {

using Json = nlohmann::json;

inline constexpr const char* tag = "spvdsl_tuning";
inline constexpr int version = 1;

/// JSON holds only UTF-8.
inline std::string as_stored(const std::string& text) {
  return Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace)).get<std::string>();
}

inline size_t keys_in(const Json& value) {
  if (!value.is_structured()) return 0;
  size_t keys = value.is_object() ? value.size() : 0;
  for (const Json& part : value) keys += keys_in(part);
  return keys;
}

inline Json understood(std::string_view text) {
  size_t keys = 0;
  const auto count = [&](int, Json::parse_event_t event, Json&) {
    keys += event == Json::parse_event_t::key ? 1 : 0;
    return true;
  };
  Json root;
  try {
    root = Json::parse(text, count);
  } catch (const Json::exception& error) {
    throw Error(std::string("is damaged, or not JSON (") + error.what() + ')');
  }
  if (!root.contains(tag)) throw Error("is not a tuning file");
  if (root[tag] != version) throw Error("is of version " + root[tag].dump() + ", which this release does not know");
  // The parser stops at a zero byte, and keeps only the last of two keys that are alike.
  if (text.find('\0') != std::string_view::npos) throw Error("is damaged: it holds a zero byte");
  if (keys != keys_in(root)) throw Error("is damaged: it has a key twice");
  return root;
}

inline const Json& member(const Json& object, const std::string& key) {
  static const Json missing;
  return object.contains(key) ? object[key] : missing;
}

inline Json& object_at(Json& object, const std::string& key) {
  if (!object.contains(key)) object[key] = Json::object();
  if (!object[key].is_object()) throw Error("is damaged: '" + key + "' is not an object");
  return object[key];
}

}  // namespace tuning_json

SPVDSL_INLINE TuningEntry::TuningEntry(const std::string& device, const std::string& job,
                                       const std::vector<std::string>& names)
    : device_(tuning_json::as_stored(device)), job_(tuning_json::as_stored(job)) {
  for (const std::string& name : names) names_.push_back(tuning_json::as_stored(name));
}

SPVDSL_INLINE std::optional<Winner> TuningEntry::winner_in(std::string_view text) const {
  using namespace tuning_json;
  const Json root = Json::parse(text, nullptr, false), names = names_;
  const Json& entry = member(member(member(root, "devices"), device_), job_);
  const auto found = std::find(names.begin(), names.end(), member(entry, "winner"));
  if (member(root, tag) != version || found == names.end() || member(entry, "candidates") != names ||
      !member(entry, "seconds").is_number()) {
    return std::nullopt;
  }
  const Json& fingerprint = member(member(entry, "kernels"), found->get<std::string>());
  return Winner{{static_cast<size_t>(found - names.begin()), entry["seconds"].get<double>()},
                fingerprint.is_string() ? fingerprint.get<std::string>() : ""};
}

SPVDSL_INLINE std::string TuningEntry::text_with(std::string_view text, const Winner& winner) const {
  using namespace tuning_json;
  Json root = text.find_first_not_of(" \t\r\n") == std::string_view::npos ? Json{{tag, version}} : understood(text);
  const std::string& name = names_[winner.tuned.index];
  object_at(object_at(object_at(root, "devices"), device_), job_)
      .update({{"candidates", names_},
               {"winner", name},
               {"seconds", winner.tuned.seconds},
               {"kernels", {{name, winner.fingerprint}}}});
  return root.dump(2) + '\n';
}

SPVDSL_INLINE Tuned tune_with_file(const Device& device, const std::string& job,
                                   const std::vector<Candidate>& candidates, const TuneOptions& options) {
  const TuningEntry entry(tuning_identity(device), job, names_of(candidates));
  const std::string file = tuning_file(device, options);
  const auto save = [&](const Winner& winner) -> std::string {
    try {
      if (!file.empty()) update_file(file, [&](std::string_view now) { return entry.text_with(now, winner); });
      return "";
    } catch (const Error& error) {
      return '\'' + file + "' " + error.what();
    }
  };

  if (const std::optional<Winner> known = entry.winner_in(contents_of_file(file))) {
    if (const std::optional<Winner> winner = confirm(device, candidates[known->tuned.index], options, *known)) {
      if (known->fingerprint.empty()) save(*winner);  // so that its next change is seen
      return winner->tuned;
    }
  }
  Winner winner = time_candidates(device, candidates, options);
  winner.tuned.why_not_saved = save(winner);
  if (options.progress && !winner.tuned.why_not_saved.empty()) {
    std::fprintf(stderr, "spvdsl: the winner is not saved, since %s\n", winner.tuned.why_not_saved.c_str());
  }
  return winner.tuned;
}

}  // namespace spvdsl::detail::runtime

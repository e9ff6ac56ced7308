#include "spvdsl/runtime/internal/tuning_file.hpp"

#include <algorithm>
#include <cstdio>

#include "spvdsl/error.hpp"
#include "spvdsl/runtime/internal/json.hpp"

namespace spvdsl::detail::runtime {

inline constexpr const char* tuning_tag = "spvdsl_tuning";
inline constexpr int tuning_version = 1;

inline Json understood_tuning(std::string_view text) {
  Json root = Json::object();
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    root.set(tuning_tag, Json::number(tuning_version));
    return root;
  }
  try {
    root = Json::parse(text);
  } catch (const Error& error) {
    throw Error(std::string("is damaged, or not JSON: ") + error.what());
  }
  const Json* version = root.find(tuning_tag);
  if (version == nullptr) throw Error("is not a tuning file");
  if (version->kind != Json::Kind::number || version->as_number() != tuning_version) {
    throw Error("is of version " + version->dump() + ", which this release does not know");
  }
  return root;
}

/// Null if `object` is, or if it has no such member of this kind.
inline const Json* json_member(const Json* object, std::string_view key, Json::Kind kind = Json::Kind::object) {
  const Json* found = object != nullptr ? object->find(key) : nullptr;
  return found != nullptr && found->kind == kind ? found : nullptr;
}

inline Json& json_object_at(Json& object, const std::string& key) {
  Json& found = object.member(key, Json::object());
  if (found.kind != Json::Kind::object) throw Error("is damaged: '" + key + "' is not an object");
  return found;
}

TuningEntry::TuningEntry(const std::string& device, const std::string& job, const std::vector<std::string>& names)
    : device_(Json::string(device).text), job_(Json::string(job).text) {
  for (const std::string& name : names) names_.push_back(Json::string(name).text);
}

std::optional<Winner> TuningEntry::winner_in(std::string_view text) const {
  Json root;
  try {
    root = understood_tuning(text);
  } catch (const Error&) {
    return std::nullopt;
  }
  const Json* entry = json_member(json_member(json_member(&root, "devices"), device_), job_);
  const Json* candidates = json_member(entry, "candidates", Json::Kind::array);
  const Json* winner = json_member(entry, "winner", Json::Kind::string);
  const Json* seconds = json_member(entry, "seconds", Json::Kind::number);
  if (candidates == nullptr || winner == nullptr || seconds == nullptr) return std::nullopt;
  const auto is_named = [](const Json& each, const std::string& name) {
    return each.kind == Json::Kind::string && each.text == name;
  };
  const auto found = std::ranges::find(names_, winner->text);
  if (found == names_.end() || !std::ranges::equal(candidates->parts, names_, is_named)) return std::nullopt;
  const Json* fingerprint = json_member(json_member(entry, "kernels"), winner->text, Json::Kind::string);
  return Winner{{static_cast<size_t>(found - names_.begin()), seconds->as_number()},
                fingerprint != nullptr ? fingerprint->text : ""};
}

std::string TuningEntry::text_with(std::string_view text, const Winner& winner) const {
  Json root = understood_tuning(text), candidates{Json::Kind::array}, kernels = Json::object();
  for (const std::string& each : names_) candidates.parts.push_back(Json::string(each));
  const std::string& name = names_[winner.tuned.index];
  kernels.set(name, Json::string(winner.fingerprint));
  Json& entry = json_object_at(json_object_at(json_object_at(root, "devices"), device_), job_);
  entry.set("candidates", candidates);
  entry.set("winner", Json::string(name));
  entry.set("seconds", Json::number(winner.tuned.seconds));
  entry.set("kernels", kernels);
  return root.dump() + '\n';
}

Tuned tune_with_file(const Device& device, const std::string& job, const std::vector<Candidate>& candidates,
                     const TuneOptions& options) {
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

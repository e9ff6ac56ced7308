// Finds the fastest of several ways to do a job, and remembers it for each device. It needs nlohmann/json.
#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spvdsl/runtime.hpp"
#include "spvdsl/runtime/tuning.hpp"

namespace spvdsl {
namespace detail {

/// {"spvdsl_tuning": 1, "devices": {DEVICE: {JOB: {"candidates": [NAME...], "winner": NAME, "seconds": NUMBER}}}}
/// Text of any other form, or version, holds no winners.
class TuningFile {
 public:
  explicit TuningFile(std::string_view text) : root_(nlohmann::json::parse(text, nullptr, false)) {
    if (member(root_, tag) != version) root_ = {{tag, version}};
  }

  /// Only one that was chosen from these same candidates.
  std::optional<Tuned> winner(const std::string& device, const std::string& job,
                              const std::vector<std::string>& names) const {
    const nlohmann::json& entry = member(member(member(root_, "devices"), device), job);
    const nlohmann::json listed = names;
    const auto found = std::find(listed.begin(), listed.end(), member(entry, "winner"));
    if (found == listed.end() || member(entry, "candidates") != listed || !member(entry, "seconds").is_number()) {
      return std::nullopt;
    }
    return Tuned{static_cast<size_t>(found - listed.begin()), entry["seconds"].get<double>()};
  }

  std::string text_with(const std::string& device, const std::string& job, const std::vector<std::string>& names,
                        const Tuned& tuned) {
    object_at(object_at(root_, "devices"), device)[job] = {
        {"candidates", names}, {"winner", names[tuned.index]}, {"seconds", tuned.seconds}};
    return root_.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
  }

 private:
  static constexpr const char* tag = "spvdsl_tuning";
  static constexpr int version = 1;

  static const nlohmann::json& member(const nlohmann::json& object, const std::string& key) {
    static const nlohmann::json missing;
    return object.contains(key) ? object[key] : missing;
  }

  static nlohmann::json& object_at(nlohmann::json& object, const std::string& key) {
    if (!object[key].is_object()) object[key] = nlohmann::json::object();
    return object[key];
  }

  nlohmann::json root_;
};

}  // namespace detail

/// The fastest candidate for a job on this device: the one remembered for these names, or else the winner of a timing
/// now. `job` should name all that may change the winner, such as sizes. Buffers, tensors and images are left as they
/// were. Throws, with each candidate's reason, if none can run and pass the check.
inline Tuned tune(const Device& device, const std::string& job, const std::vector<Candidate>& candidates,
                  const TuneOptions& options = {}) {
  using namespace detail::runtime;
  const std::vector<std::string> names = names_of(candidates);
  const std::string identity = tuning_identity(device), file = tuning_file(device, options);
  if (auto known = detail::TuningFile(contents_of_file(file)).winner(identity, job, names)) return *known;

  Tuned tuned = time_candidates(device, candidates, options);
  if (file.empty()) return tuned;
  update_file(file,
              [&](std::string_view now) { return detail::TuningFile(now).text_with(identity, job, names, tuned); });
  return tuned;
}

}  // namespace spvdsl

#include "spvdsl/runtime/internal/tuning.hpp"

#include <algorithm>
#include <cstdio>
#include <limits>

#include "spvdsl/runtime/internal/results.hpp"

namespace spvdsl {

void print_trial(const Trial& trial, size_t done, size_t count) {
  std::fprintf(stderr, "[%zu/%zu] %s: ", done, count, trial.name.c_str());
  if (trial.outcome == Trial::Outcome::timed) {
    std::fprintf(stderr, "%.4g ms\n", trial.seconds * 1e3);
  } else {
    std::fprintf(stderr, "%s (%s)\n", trial.outcome == Trial::Outcome::wrong ? "wrong" : "skipped",
                 trial.reason.c_str());
  }
}

namespace detail::runtime {

inline std::string fingerprint_of(const Rehearsal& rehearsal) {
  return std::to_string(rehearsal.journal().fingerprint);
}

/// Runs `step`, which records a candidate. Gives the reason if the candidate cannot run on this device.
template <class Step>
std::optional<std::string> reason_to_skip(const Step& step) {
  try {
    step();
    return std::nullopt;
  } catch (const DeviceLost&) {
    throw;
  } catch (const Error& error) {
    return error.what();
  }
}

inline bool passes_check(Rehearsal& rehearsal, const TuneOptions& options) {
  bool is_right = true;
  rehearsal.run({}, [&] { is_right = !options.check || options.check(); });
  return is_right;
}

struct Attempt {
  Trial trial;
  std::string fingerprint{};
  std::optional<Results> results{};
};

inline Attempt try_candidate(const Device& device, const Candidate& candidate, const TuneOptions& options, double best,
                             bool keeps_results) {
  constexpr double far_behind = 4;
  std::optional<Rehearsal> rehearsal;
  if (const auto reason = reason_to_skip([&] { rehearsal.emplace(device, candidate).prepare(); })) {
    return {{candidate.name, Trial::Outcome::skipped, 0, *reason}};
  }
  try {
    Attempt attempt{{candidate.name}, fingerprint_of(*rehearsal)};
    if (keeps_results) {
      attempt.results.emplace(*rehearsal);
    } else if (!passes_check(*rehearsal, options)) {
      return {{candidate.name, Trial::Outcome::wrong, 0, "its results fail the check"}};
    }
    double& seconds = attempt.trial.seconds;
    seconds = rehearsal->run();
    for (uint32_t run = 1; run < options.runs && seconds < far_behind * best; ++run) {
      seconds = (std::min)(seconds, rehearsal->run());
    }
    return attempt;
  } catch (const KernelFault& fault) {
    return {{candidate.name, Trial::Outcome::wrong, 0, fault.what()}};
  }
}

std::vector<std::string> names_of(const std::vector<Candidate>& candidates) {
  if (candidates.empty()) throw Error("there are no candidates to tune");
  std::vector<std::string> names;
  for (const Candidate& candidate : candidates) {
    if (std::ranges::count(names, candidate.name) != 0)
      throw Error("two candidates are called '" + candidate.name + '\'');
    if (!candidate.record) throw Error("the candidate '" + candidate.name + "' has nothing to record");
    names.push_back(candidate.name);
  }
  return names;
}

Winner time_candidates(const Device& device, const std::vector<Candidate>& candidates, const TuneOptions& options) {
  Winner winner{{.index = candidates.size(), .seconds = std::numeric_limits<double>::infinity()}};
  Tuned& tuned = winner.tuned;
  std::optional<Attempt> first;  // the first candidate that ran to its end
  std::string reasons;
  for (const Candidate& candidate : candidates) {
    Attempt attempt = try_candidate(device, candidate, options, tuned.seconds, !options.check && candidates.size() > 1);
    if (const auto difference =
            first && attempt.results ? first->results->difference_from(*attempt.results) : std::nullopt) {
      throw Error("the candidates '" + first->trial.name + "' and '" + candidate.name + "' disagree: " + *difference +
                  ". Give TuneOptions a check, which says whether results are right");
    }
    const Trial& trial = tuned.trials.emplace_back(attempt.trial);
    if (options.progress) options.progress(trial, tuned.trials.size(), candidates.size());
    reasons += "\n  " + trial.name + ": " + trial.reason;
    if (trial.outcome == Trial::Outcome::timed && trial.seconds < tuned.seconds) {
      tuned.index = tuned.trials.size() - 1;
      tuned.seconds = trial.seconds;
      winner.fingerprint = attempt.fingerprint;
    }
    if (!first && attempt.results) first.emplace(std::move(attempt));
  }
  if (tuned.index == candidates.size()) throw Error("no candidate can run and give right results:" + reasons);
  return winner;
}

std::optional<Winner> confirm(const Device& device, const Candidate& candidate, const TuneOptions& options,
                              const Winner& remembered) {
  std::optional<Rehearsal> rehearsal;
  if (reason_to_skip([&] { rehearsal.emplace(device, candidate); })) return std::nullopt;
  Winner winner{remembered.tuned, fingerprint_of(*rehearsal)};
  if (!remembered.fingerprint.empty() && remembered.fingerprint != winner.fingerprint) return std::nullopt;
  if (!options.check) return winner;
  rehearsal->prepare();
  try {
    return passes_check(*rehearsal, options) ? std::optional(winner) : std::nullopt;
  } catch (const KernelFault&) {
    return std::nullopt;
  }
}

std::string tuning_identity(const Device& device) {
  const BuildSettings& settings = Access::state(device)->cache.settings();
  constexpr const char* policies[] = {"", ", always lowered", ", never lowered"};
  // The key covers only the features that existed when the file's format was fixed, so that stored winners are still
  // found after a release adds more.
  constexpr unsigned features_in_format = 89;
  std::string features;
  for (unsigned i = 0; i < features_in_format; ++i)
    features += settings.target.features.has(static_cast<Feature>(i)) ? '1' : '0';
  return device.info().name + ", " + device.info().driver + ", features " + features +
         policies[static_cast<size_t>(settings.lowering)] + (settings.checked ? ", checked" : "");
}

std::string tuning_file(const Device& device, const TuneOptions& options) {
  const DiskCache& disk = Access::state(device)->cache.works().disk;
  return options.file.value_or(disk.is_on() ? (disk.folder() / "tuning.json").string() : "");
}

}  // namespace detail::runtime
}  // namespace spvdsl

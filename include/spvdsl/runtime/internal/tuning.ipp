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

inline bool passes_check(Rehearsal& rehearsal, const TuneOptions& options, const std::function<void()>& before = {}) {
  bool is_right = true;
  rehearsal.run(before, [&] { is_right = !options.check || options.check(); });
  return is_right;
}

/// What a passed check shows. A candidate that skips work passes too, if its outputs hold the right values already.
enum class Proof : uint8_t { none, from_spoiled_outputs, only_from_old_outputs };

struct Attempt {
  Trial trial;
  std::string fingerprint{};
  std::optional<Results> results{};
  Proof proof = Proof::none;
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
    const bool spoils = options.check && rehearsal->has_pure_outputs();
    if (keeps_results) {
      attempt.results.emplace(*rehearsal);
    } else if (spoils && passes_check(*rehearsal, options, [&] { rehearsal->spoil_pure_outputs(); })) {
      attempt.proof = Proof::from_spoiled_outputs;
    } else if (!passes_check(*rehearsal, options)) {
      return {{candidate.name, Trial::Outcome::wrong, 0, "its results fail the check"}};
    } else if (spoils || (rehearsal->journal().slices.empty() && rehearsal->journal().images.empty())) {
      attempt.proof = Proof::only_from_old_outputs;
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

/// A job may keep part of an output on purpose. So old contents count against a candidate only if another needs none.
inline void reject_those_that_need_old_outputs(std::vector<Attempt>& attempts) {
  if (std::ranges::count(attempts, Proof::from_spoiled_outputs, &Attempt::proof) == 0) return;
  for (Attempt& each : attempts) {
    if (each.proof != Proof::only_from_old_outputs) continue;
    each.trial = {each.trial.name, Trial::Outcome::wrong, 0,
                  "it passes the check only with what its outputs held before"};
  }
}

inline double seconds_of(const Attempt& attempt) {
  return attempt.trial.outcome == Trial::Outcome::timed ? attempt.trial.seconds
                                                        : std::numeric_limits<double>::infinity();
}

Winner time_candidates(const Device& device, const std::vector<Candidate>& candidates, const TuneOptions& options) {
  Winner winner{{.seconds = std::numeric_limits<double>::infinity()}};
  Tuned& tuned = winner.tuned;
  std::vector<Attempt> attempts;
  std::optional<size_t> first;  // the first candidate that ran to its end
  for (const Candidate& candidate : candidates) {
    Attempt& attempt = attempts.emplace_back(
        try_candidate(device, candidate, options, tuned.seconds, !options.check && candidates.size() > 1));
    if (first && attempt.results) {
      if (const auto difference = attempts[*first].results->difference_from(*attempt.results)) {
        throw Error("the candidates '" + candidates[*first].name + "' and '" + candidate.name +
                    "' disagree: " + *difference + ". Give TuneOptions a check, which says whether results are right");
      }
      attempt.results.reset();
    }
    if (attempt.results) first = attempts.size() - 1;
    reject_those_that_need_old_outputs(attempts);
    if (options.progress) options.progress(attempt.trial, attempts.size(), candidates.size());
    tuned.index = static_cast<size_t>(std::ranges::min_element(attempts, {}, seconds_of) - attempts.begin());
    tuned.seconds = seconds_of(attempts[tuned.index]);
  }
  std::string reasons;
  for (const Attempt& each : attempts) {
    tuned.trials.push_back(each.trial);
    reasons += "\n  " + each.trial.name + ": " + each.trial.reason;
  }
  if (tuned.trials[tuned.index].outcome != Trial::Outcome::timed)
    throw Error("no candidate can run and give right results:" + reasons);
  winner.fingerprint = attempts[tuned.index].fingerprint;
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
         policies[static_cast<size_t>(settings.lowering)] + (settings.always_checked ? ", checked" : "");
}

std::string tuning_file(const Device& device, const TuneOptions& options) {
  const DiskCache& disk = Access::state(device)->cache.works().disk;
  return options.file.value_or(disk.is_on() ? (disk.folder() / "tuning.json").string() : "");
}

}  // namespace detail::runtime
}  // namespace spvdsl

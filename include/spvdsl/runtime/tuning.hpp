// Timing candidates against one another. <spvdsl/tuner.hpp> also remembers the winner.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spvdsl/runtime/stream.hpp"

namespace spvdsl {

/// One way to do a job.
struct Candidate {
  /// Unique among the job's candidates.
  std::string name;
  /// Records the job. If this throws an Error, as for a limit or a missing feature, the candidate is skipped.
  std::function<void(Stream&)> record;
};

/// What became of a candidate.
struct Trial {
  enum class Outcome : uint8_t { timed, skipped, wrong };

  std::string name;
  Outcome outcome = Outcome::timed;
  /// On the device, in its fastest run.
  double seconds = 0;
  /// Why it was not timed.
  std::string reason{};
};

/// Writes a line to the standard error stream. `done` counts this trial too.
void print_trial(const Trial& trial, size_t done, size_t count);

struct TuneOptions {
  /// If set, it is called after each candidate's first run, and says whether the results in the buffers are right.
  /// A remembered winner must pass it too. Without it, all candidates must write the same results.
  std::function<bool()> check{};
  /// Timed runs, after one to warm up. A candidate that is far behind gets only one.
  uint32_t runs = 5;
  /// Empty for silence.
  std::function<void(const Trial& trial, size_t done, size_t count)> progress = print_trial;
  /// Where winners are remembered; nowhere if empty. If not set, it is `tuning.json` in the device's cache folder.
  std::optional<std::string> file{};
};

struct Tuned {
  /// The winner's index among the candidates, and its time.
  size_t index = 0;
  double seconds = 0;
  /// One for each candidate, or none if the winner was remembered.
  std::vector<Trial> trials{};
  /// If the winner of a timing could not be put in the file, why. The file is then as it was.
  std::string why_not_saved{};
};

namespace detail::runtime {

struct Winner {
  Tuned tuned;
  /// Of the kernels that it launched. Empty where an entry in the file has none.
  std::string fingerprint{};
};

/// Throws unless there are some, each with a name of its own.
std::vector<std::string> names_of(const std::vector<Candidate>& candidates);
Winner time_candidates(const Device& device, const std::vector<Candidate>& candidates, const TuneOptions& options);
/// A remembered winner with its fingerprint of today. Nothing if it has changed, cannot run or fails the check.
std::optional<Winner> confirm(const Device& device, const Candidate& candidate, const TuneOptions& options,
                              const Winner& remembered);

/// Differs wherever another candidate might win: by device, driver and what is lowered.
std::string tuning_identity(const Device& device);
std::string tuning_file(const Device& device, const TuneOptions& options);
/// Gives `change` the file's contents, and puts the result in their place at one stroke. Processes take turns. Throws
/// an Error whose text follows the file's name.
void update_file(const std::string& path, const std::function<std::string(std::string_view)>& change);
std::string contents_of_file(const std::string& path);

}  // namespace detail::runtime
}  // namespace spvdsl

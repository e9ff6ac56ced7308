// Timing candidates against one another. <spvdsl/tuner.hpp> also remembers the winner.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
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

/// The last argument of tune().
struct TuneOptions {
  /// If set, it is called after each candidate's first run, and says whether the results in the buffers are right.
  /// A remembered winner must pass it too. Without it, all candidates must write the same results.
  std::function<bool()> check{};
  /// Timed runs, after one to warm up. A candidate that is far behind gets only one.
  uint32_t runs = 5;
  /// Called after each trial. Make it empty to print nothing.
  std::function<void(const Trial& trial, size_t done, size_t count)> progress = print_trial;
  /// Where winners are remembered; nowhere if empty. If not set, it is `tuning.json` in the device's cache folder.
  std::optional<std::string> file{};
};

/// What tune() found.
struct Tuned {
  /// The winner's index among the candidates, and its time.
  size_t index = 0;
  double seconds = 0;
  /// One for each candidate, or none if the winner was remembered.
  std::vector<Trial> trials{};
  /// If the winner of a timing could not be put in the file, why. The file is then as it was.
  std::string why_not_saved{};
};

}  // namespace spvdsl

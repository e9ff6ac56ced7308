// The steps of tune().
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spvdsl/runtime/tuning.hpp"

namespace spvdsl::detail::runtime {

struct Winner {
  Tuned tuned;
  /// Of the kernels that it launched. Empty where an entry in the file has none.
  std::string fingerprint{};
};

/// Throws unless there are some, each with a name of its own.
std::vector<std::string> names_of(const std::vector<Candidate>& candidates);
Winner time_candidates(const Device& device, const std::vector<Candidate>& candidates, const TuneOptions& options);
/// The remembered winner, with the fingerprint that its kernels have now. Nothing if it has changed, cannot run or
/// fails the check.
std::optional<Winner> confirm(const Device& device, const Candidate& candidate, const TuneOptions& options,
                              const Winner& remembered);

/// Differs wherever another candidate might win: by device, driver and what is lowered.
std::string tuning_identity(const Device& device);
std::string tuning_file(const Device& device, const TuneOptions& options);
/// Gives `change` the file's contents, and puts the result in their place atomically. Processes take turns. Throws
/// an Error whose text is written to follow the file's name.
void update_file(const std::string& path, const std::function<std::string(std::string_view)>& change);
std::string contents_of_file(const std::string& path);

}  // namespace spvdsl::detail::runtime

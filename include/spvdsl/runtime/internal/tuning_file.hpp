// The file in which winners are remembered.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spvdsl/config.hpp"
#include "spvdsl/runtime/internal/tuning.hpp"

namespace spvdsl::detail::runtime {

/// One job's place in a file of this form:
/// {"spvdsl_tuning": 1, "devices": {DEVICE: {JOB: {"candidates": [NAME...], "winner": NAME, "seconds": NUMBER,
///                                                 "kernels": {NAME: FINGERPRINT}}}}}
class TuningEntry {
 public:
  SPVDSL_INLINE TuningEntry(const std::string& device, const std::string& job, const std::vector<std::string>& names);

  /// The winner, if it was chosen from these same candidates. Text of any other form or version has no winner.
  SPVDSL_INLINE std::optional<Winner> winner_in(std::string_view text) const;
  /// The text with this winner in it. Throws Error if anything else in the text would be lost.
  SPVDSL_INLINE std::string text_with(std::string_view text, const Winner& winner) const;

 private:
  std::string device_, job_;
  std::vector<std::string> names_;
};

SPVDSL_INLINE Tuned tune_with_file(const Device& device, const std::string& job,
                                   const std::vector<Candidate>& candidates, const TuneOptions& options);

}  // namespace spvdsl::detail::runtime

#ifndef SPVDSL_COMPILED
#include "spvdsl/runtime/internal/tuning_file.ipp"
#endif

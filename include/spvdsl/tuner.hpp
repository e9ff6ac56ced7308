// Finds the fastest of several ways to do a job, and remembers it for each device.
#pragma once

#include <string>
#include <vector>

#include "spvdsl/runtime.hpp"
#include "spvdsl/runtime/internal/tuning_file.hpp"
#include "spvdsl/runtime/tuning.hpp"

namespace spvdsl {

/// The fastest candidate for a job on this device: the one remembered for these names, if its kernels are the same and
/// it passes the check, or else the winner of a timing now. `job` should name all that may change the winner, such as
/// sizes. Buffers, tensors and images are left as they were. Throws, with each candidate's reason, if none can run and
/// pass the check; without a check, also if two disagree.
inline Tuned tune(const Device& device, const std::string& job, const std::vector<Candidate>& candidates,
                  const TuneOptions& options = {}) {
  return detail::runtime::tune_with_file(device, job, candidates, options);
}

}  // namespace spvdsl

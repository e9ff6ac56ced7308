#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "spvdsl/runtime/internal/stream_state.hpp"
#include "spvdsl/runtime/tuning.hpp"

namespace spvdsl::detail::runtime {

/// The contents of some memory, on the host.
std::vector<std::byte> bytes_of(DeviceState& device, const Slice& slice);
std::vector<std::byte> bytes_of(DeviceState& device, const std::shared_ptr<const ImageStorage>& image);

/// Fills memory with the complement of these bytes.
void write_complement(DeviceState& device, const Slice& slice, std::vector<std::byte> bytes);
void write_complement(DeviceState& device, const std::shared_ptr<const ImageStorage>& image,
                      std::vector<std::byte> bytes);

/// A candidate's commands, which can be run and then undone, so that memory is left as it was.
class Rehearsal {
 public:
  /// Throws Error if the candidate cannot be recorded.
  Rehearsal(const Device& device, const Candidate& candidate);

  DeviceState& device() const { return device_; }
  /// No byte or image is listed twice among what it writes.
  const Journal& journal() const { return journal_; }

  /// Saves all that the commands write. It must come before run().
  void prepare();
  /// Times one run between `before` and `after`, and puts back what was there, also if one of them throws.
  double run(const std::function<void()>& before = {}, const std::function<void()>& after = {});
  /// Whether the commands write some memory that they never read.
  bool has_pure_outputs() const;
  /// Complements every bit of that memory. As `before`, it keeps results that were already there from looking right.
  void spoil_pure_outputs() const;

 private:
  void undo() { device_.queue.wait(*device_.queue.submit({undo_})); }

  DeviceState& device_;
  Journal journal_;
  Stream stream_;
  std::shared_ptr<Recording> undo_;
};

}  // namespace spvdsl::detail::runtime

#pragma once

#include "spvdsl/runtime/internal/launch.hpp"
#include "spvdsl/runtime/stream.hpp"

namespace spvdsl::detail::runtime {

struct StreamState {
  explicit StreamState(std::shared_ptr<DeviceState> on) : device(std::move(on)) {}

  /// Throws if the stream was submitted and neither clear() nor extend() was called, since a new command would then
  /// silently repeat the earlier ones.
  void require_open() const;
  /// The recording that takes the next command.
  Recording& open();
  /// All that has been recorded, ready to submit.
  const Recordings& close();

  std::shared_ptr<DeviceState> device;
  /// A command buffer cannot grow once it is submitted, so each submission ends a recording.
  Recordings recordings;
  bool last_is_open = false;
  /// Its commands have been submitted, and neither clear() nor extend() has been called since.
  bool is_submitted = false;
  /// Ending a recording failed, so some commands are missing.
  bool has_gap = false;
  /// Its one recording is in an application's command buffer.
  bool is_borrowed = false;
  Journal* journal = nullptr;
  std::vector<Reached> declared;
  std::vector<Submission> awaited;
  Launcher launcher;
};

/// Runs the recordings, and gives the seconds that the device took.
double time_on_device(DeviceState& device, const Recordings& recordings);

}  // namespace spvdsl::detail::runtime

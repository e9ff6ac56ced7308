#pragma once

#include "spvdsl/runtime/internal/kept_commands.hpp"
#include "spvdsl/runtime/scratch.hpp"

namespace spvdsl::detail::runtime {

struct StreamState {
  StreamState(std::shared_ptr<DeviceState> on, const StreamOptions& options)
      : device(std::move(on)), is_profiled(options.profiled) {
    if (is_profiled) first_kept = 0;
  }

  /// Throws if the stream was submitted and neither clear() nor extend() was called, since a new command would then
  /// silently repeat the earlier ones.
  void require_open() const;
  void launch(const Code& code, const RunOptions& options, const GridState& grid,
              std::span<const PlacedOperand> operands);
  /// Records any other command. `record` may be called again later, so it must own what it uses.
  template <class Record>
  void transfer(const char* name, Record record) {
    record(open());
    if (first_kept) kept.add(name, std::move(record));
  }
  /// As Recording::note, for the command that was just recorded.
  void note(const LayoutNote& note) {
    transfer(nullptr, [note](Recording& commands) { commands.note(note); });
  }
  /// A copy of the bytes, for a transfer to read.
  Slice stage(std::span<const std::byte> bytes) { return open().stage(bytes); }
  /// All that has been recorded, ready to submit.
  const Recordings& close();
  void clear();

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
  struct Spare {
    RawBuffer memory;
    const Scratch* borrower = nullptr;
  };
  std::vector<Spare> scratch;
  bool is_profiled;
  /// Which recording is the first whose commands are kept. A profiled stream keeps all, and any other keeps those from
  /// its first launch with a Changing on.
  std::optional<size_t> first_kept;
  KeptCommands kept;

 private:
  /// The recording that takes the next command.
  Recording& open();
  void end_recording();
  void start_keeping();
};

/// Runs the recordings, and gives the seconds that the device took.
double time_on_device(DeviceState& device, const Recordings& recordings);

}  // namespace spvdsl::detail::runtime

#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace spvdsl {

/// The device's time for each command of a Stream. <spvdsl/profile_trace.hpp> writes it for Perfetto.
struct Profile {
  enum class Kind : uint8_t { dispatch, transfer };

  struct Command {
    /// For a dispatch, RunOptions::name or else the kernel's file and line. For a transfer, the call, such as "copy".
    std::string name;
    Kind kind = Kind::dispatch;
    /// In seconds from the start of the first command.
    double start = 0;
    double seconds = 0;
  };

  /// One for each call that recorded a command, in order.
  std::vector<Command> commands;

  /// Of all the commands together.
  double seconds() const;
  /// A line for each command, in order.
  std::string table() const;
  /// A line for each name, with the costliest first.
  std::string summary() const;
};

}  // namespace spvdsl

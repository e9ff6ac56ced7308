// A stream's commands, in a form that can be recorded again: with new values, or with timestamps between them.
//
// A launch with a new value is made afresh, into a new command buffer. So the host checks that value as it does any
// other, and work in flight is not touched.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "spvdsl/runtime/internal/launch.hpp"
#include "spvdsl/runtime/profile.hpp"

namespace spvdsl::detail::runtime {

/// Owns all that a Launch refers to.
class KeptLaunch {
 public:
  explicit KeptLaunch(const Launch& launch);

  /// With the values that each Changing has now.
  Launch present();
  const std::vector<ChangingHandle>& changing() const { return changing_; }

 private:
  template <class Kept>
  const Kept* own(Kept kept);
  void own_referents(PlacedOperand& placed);

  Code code_;
  RunOptions options_;
  GridState grid_;
  std::vector<PlacedOperand> operands_;
  std::vector<Reached> declared_;
  std::vector<ChangingHandle> changing_;
  std::vector<std::shared_ptr<const void>> owned_;
};

class KeptCommands {
 public:
  /// Each has just been recorded. A transfer owns what it uses. One without a name does no work on the device.
  void add(const Launch& launch);
  void add(const char* name, std::function<void(Recording&)> transfer);
  /// Keeps the memory that a recording of these commands reaches by address, which may have no other owner.
  void share_lease(const Recording& first);

  /// Whether a value differs from the one that was recorded.
  bool have_changed() const;
  /// All the commands, ended and ready to submit. They then count as unchanged.
  std::shared_ptr<Recording> record_again(DeviceState& device, Launcher& launcher);
  /// Runs them one at a time, and waits.
  Profile profile(DeviceState& device, Launcher& launcher);

 private:
  struct Command {
    std::unique_ptr<KeptLaunch> launch;
    const char* name = nullptr;
    std::function<void(Recording&)> transfer{};

    void record(DeviceState& device, Launcher& launcher, Recording& commands) const;
  };
  struct Seen {
    const ChangingValue* value;
    uint64_t version;
  };

  std::vector<Command> commands_;
  std::vector<Seen> seen_;
  std::vector<std::shared_ptr<AddressLeases::Lease>> leases_;
};

}  // namespace spvdsl::detail::runtime

#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "spvdsl/runtime/internal/recording.hpp"

namespace spvdsl::detail::runtime {

using Recordings = std::vector<std::shared_ptr<Recording>>;

/// One submission, which owns its recordings until it is known to be over.
class Pending {
 public:
  Pending(std::shared_ptr<Context> context, Recordings recordings);
  Pending(const Pending&) = delete;
  Pending& operator=(const Pending&) = delete;

 private:
  friend class Queue;

  /// Reads the logs and lets go of the recordings, the first time that it is called.
  void finish(const std::function<void(std::string_view)>& print, const std::exception_ptr& loss);

  std::shared_ptr<Context> context_;
  Spares<Fence>::Loan fence_;
  uint64_t serial_ = 0;
  std::mutex mutex_;
  Recordings recordings_;
  /// For addresses that were taken after the commands were recorded.
  std::optional<AddressLeases::Lease> lease_;
  std::exception_ptr loss_;
  std::vector<std::shared_ptr<Fault>> faults_;
  std::atomic<bool> is_finished_ = false;
};

/// The device's one queue. Threads record and wait at the same time, and only submitting is done in turns. Work ends in
/// the order of submission. What it used is released at the next submission or wait that finds it finished.
class Queue {
 public:
  Queue(std::shared_ptr<Context> context, std::function<void(std::string_view)> print);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  /// Each recording must have been ended.
  std::shared_ptr<Pending> submit(Recordings recordings);
  bool done(Pending& work);
  /// Waits, and throws if the work failed.
  void wait(Pending& work);
  /// Waits for all work that may use this.
  void wait_for(const Resource& resource);

  /// Runs what `record` records, and waits for it.
  template <class Record>
  void execute(const Record& record) {
    auto recording = std::make_shared<Recording>(context_, Recording::Runs::once);
    record(*recording);
    recording->end();
    wait(*submit({std::move(recording)}));
  }

  const std::function<void(std::string_view)>& print() const { return print_; }

 private:
  /// False if the time ran out. Otherwise the work, and all before it, is finished.
  bool await(Pending& work, uint64_t nanoseconds);
  /// The first work in flight with at least this serial number.
  std::shared_ptr<Pending> in_flight_from(uint64_t serial);

  std::shared_ptr<Context> context_;
  const LogicalDevice& device_;
  std::function<void(std::string_view)> print_;
  std::mutex mutex_;
  std::deque<std::shared_ptr<Pending>> in_flight_;
  uint64_t last_serial_ = 0;
  std::exception_ptr loss_;
  std::atomic<uint64_t> last_to_use_everything_ = 0, last_to_follow_addresses_ = 0;
};

}  // namespace spvdsl::detail::runtime

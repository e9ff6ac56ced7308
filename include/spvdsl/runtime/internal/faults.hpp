// Tracks the memory that failed launches wrote, so that the program cannot read it without getting the error.
#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "spvdsl/runtime/internal/hazards.hpp"

namespace spvdsl::detail::runtime {

/// The error of one dispatch that failed.
class Fault {
 public:
  explicit Fault(std::exception_ptr error) : error_(std::move(error)) {}
  Fault(const Fault&) = delete;
  Fault& operator=(const Fault&) = delete;
  /// Writes the error to the standard error stream if it was never reported.
  ~Fault();

  bool is_reported() const { return is_reported_; }
  /// Gives the error, for the caller to throw.
  std::exception_ptr report() {
    is_reported_ = true;
    return error_;
  }

 private:
  std::exception_ptr error_;
  std::atomic<bool> is_reported_ = false;
};

/// The bytes that depend on each fault that has not been reported. Any thread may call it.
class SpoiledMemory {
 public:
  void add(std::shared_ptr<Fault> fault, const ByteRange& range);
  /// Call it with commands that have run. One that reads spoiled bytes spoils all that it writes.
  void follow(std::span<const Touch> commands);
  /// The bytes have been overwritten, or freed.
  void forget(const ByteRange& range);
  /// Throws the first fault that the bytes depend on. All such faults then count as reported.
  void require_sound(const ByteRange& range);

 private:
  struct Entry {
    std::shared_ptr<Fault> fault;
    ByteSet bytes;
  };

  void prune();

  std::mutex mutex_;
  std::vector<Entry> entries_;
  std::atomic<bool> has_entries_ = false;
};

}  // namespace spvdsl::detail::runtime

#pragma once

#include <atomic>
#include <cstdint>

namespace spvdsl::detail::runtime {

/// Never the same twice, and never 0.
inline uint64_t unique_id() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

/// Something that recorded commands keep alive.
class Resource {
 public:
  Resource() = default;
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;

  uint64_t id() const { return id_; }
  /// Whether its device address was taken, so that a kernel may reach it without having it as an argument.
  bool is_address_taken() const { return address_taken_at_ != 0; }

 protected:
  ~Resource() = default;

 private:
  friend class AddressLeases;
  friend class Queue;
  friend class Recording;

  uint64_t id_ = unique_id();
  /// The last recording that took a reference to it. That recording need not take another.
  mutable std::atomic<uint64_t> held_by_ = 0;
  /// The last submission that uses it.
  mutable std::atomic<uint64_t> used_by_ = 0;
  /// Its place among the device's buffers whose addresses were taken, from 1.
  mutable std::atomic<uint64_t> address_taken_at_ = 0;
};

}  // namespace spvdsl::detail::runtime

// Keeps alive the memory that a kernel may reach through addresses which the launch cannot see.
//
// Any buffer whose address was taken before the launch may be among them. Holding each would cost every launch time,
// and streams that overlap would keep one another's buffers for ever. So a launch takes a lease instead, and a buffer
// that loses its last owner passes to the leases that cover it.
#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "spvdsl/runtime/internal/resource.hpp"

namespace spvdsl::detail::runtime {

class AddressLeases {
  struct Terms {
    std::atomic<uint64_t> until = 0;
    std::vector<std::shared_ptr<const Resource>> kept;
  };

 public:
  /// Covers the buffers whose addresses have been taken so far.
  class Lease {
   public:
    explicit Lease(AddressLeases& all) : all_(all) {
      const std::scoped_lock lock(all_.mutex_);
      terms_ = all_.leases_.emplace(all_.leases_.end());
      renew();
    }
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() {
      std::list<Terms> ended;  // frees its buffers once the lock is gone
      const std::scoped_lock lock(all_.mutex_);
      ended.splice(ended.end(), all_.leases_, terms_);
    }

    void renew() { terms_->until = all_.addresses_taken_.load(); }

   private:
    AddressLeases& all_;
    std::list<Terms>::iterator terms_;
  };

  void note_address_taken(const Resource& buffer) {
    if (buffer.address_taken_at_ != 0) return;
    uint64_t never = 0;
    buffer.address_taken_at_.compare_exchange_strong(never, ++addresses_taken_);
  }

  /// For a buffer whose address was taken, and that has no other owner.
  void inherit(const std::shared_ptr<const Resource>& buffer) {
    const std::scoped_lock lock(mutex_);
    for (Terms& each : leases_) {
      if (buffer->address_taken_at_ <= each.until) each.kept.push_back(buffer);
    }
  }

 private:
  std::atomic<uint64_t> addresses_taken_ = 0;
  std::mutex mutex_;
  std::list<Terms> leases_;
};

}  // namespace spvdsl::detail::runtime

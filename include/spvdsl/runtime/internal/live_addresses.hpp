// The buffers whose addresses have been taken and that still have an owner. The sanitizer holds kernels to these.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "spvdsl/runtime/internal/hazards.hpp"

namespace spvdsl::detail::runtime {

/// Any thread may call it.
class LiveAddresses {
 public:
  struct Entry {
    uint64_t address;
    ByteRange bytes;
  };

  void add(uint64_t id, const Entry& entry) {
    const std::scoped_lock lock(mutex_);
    entries_.emplace(id, entry);
  }

  void remove(uint64_t id) {
    const std::scoped_lock lock(mutex_);
    entries_.erase(id);
  }

  std::vector<Entry> list() const {
    const std::scoped_lock lock(mutex_);
    std::vector<Entry> all;
    for (const auto& [id, entry] : entries_) all.push_back(entry);
    return all;
  }

 private:
  mutable std::mutex mutex_;
  std::map<uint64_t, Entry> entries_;
};

}  // namespace spvdsl::detail::runtime

#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "spvdsl/ir/core/pool.hpp"

namespace spvdsl::detail::ir {

constexpr uint32_t mix_hash(uint32_t hash, uint32_t word) {
  hash = (hash ^ word) * 0x9e3779b1U;
  return hash ^ (hash >> 15U);
}

/// A hash set of non-zero indices into an array that its owner keeps.
class InternTable {
 public:
  /// The index for which `equal` holds, or 0.
  template <class Equal>
  SPVDSL_HOT uint32_t find(uint32_t hash, Equal equal) const {
    if (slots_.empty()) return 0;
    for (size_t i = hash & mask(); slots_[i].index != 0; i = (i + 1) & mask()) {
      if (slots_[i].hash == hash && equal(slots_[i].index)) return slots_[i].index;
    }
    return 0;
  }

  void insert(uint32_t hash, uint32_t index) {
    if (2 * ++count_ > slots_.size()) grow();
    place({hash, index});
  }

 private:
  struct Slot {
    uint32_t hash;
    uint32_t index;
  };

  size_t mask() const { return slots_.size() - 1; }
  void place(Slot slot) {
    size_t i = slot.hash & mask();
    while (slots_[i].index != 0) i = (i + 1) & mask();
    slots_[i] = slot;
  }
  SPVDSL_COLD void grow() {
    const Pool<Slot> old = std::exchange(slots_, Pool<Slot>(slots_.empty() ? 128 : 4 * slots_.size()));
    for (const Slot slot : old) {
      if (slot.index != 0) place(slot);
    }
  }

  Pool<Slot> slots_;
  size_t count_ = 0;
};

}  // namespace spvdsl::detail::ir

#include "spvdsl/runtime/internal/fault_slots.hpp"

#include <algorithm>

namespace spvdsl::detail::runtime {

Slice FaultBlocks::take(const std::shared_ptr<Context>& context) {
  std::unique_lock lock(mutex_);
  if (!idle_.empty()) {
    Slice block = std::move(idle_.back());
    idle_.pop_back();
    return block;
  }
  lock.unlock();
  Slice block = allocate(context, block_bytes, MemoryUse::coherent);
  block.storage->clear();
  return block;
}

void FaultBlocks::give_back(Slice zeroed) {
  constexpr size_t most_idle = 64;
  const std::scoped_lock lock(mutex_);
  if (idle_.size() < most_idle) idle_.push_back(std::move(zeroed));
}

uint64_t FaultBlocks::idle_device_bytes() {
  const std::scoped_lock lock(mutex_);
  return idle_.empty() ? 0 : idle_.size() * idle_.front().storage->device_bytes();
}

FaultSlots::~FaultSlots() {
  clear_failures();
  // The next recording then takes them in the same order, and finds its descriptor sets written.
  for (; !blocks_.empty(); blocks_.pop_back()) spare_->give_back(std::move(blocks_.back()));
}

void FaultSlots::change_format(const Context& context, const std::shared_ptr<const KernelLog>& format) {
  format_ = formats_.emplace_back(format).get();
  const uint64_t alignment = context.device.physical().limits.minStorageBufferOffsetAlignment;
  slot_bytes_ = static_cast<uint32_t>(round_up(format->bytes(), alignment));
}

void FaultSlots::add_block(const std::shared_ptr<Context>& context, const std::shared_ptr<FaultBlocks>& spare) {
  spare_ = spare;
  blocks_.push_back(spare->take(context));
  used_ = 0;
}

bool FaultSlots::has_failed() const { return std::ranges::any_of(slots_, &Slot::has_failed); }

void FaultSlots::clear_failures() const {
  for (const Slot& slot : slots_) {
    if (slot.has_failed()) std::ranges::fill(slot.words(), 0);
  }
}

}  // namespace spvdsl::detail::runtime

// Where dispatches that print nothing report their faults. Each gets a few words of a block that the host keeps zeroed,
// at a dynamic offset. So it needs no memory, descriptor set, command or barrier of its own.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "spvdsl/passes/safety/kernel_log.hpp"
#include "spvdsl/runtime/internal/storage.hpp"

namespace spvdsl::detail::runtime {

/// The blocks that no recording has. Any thread may call it.
class FaultBlocks {
 public:
  static constexpr uint32_t block_bytes = 16U << 10U;

  Slice take(const std::shared_ptr<Context>& context);
  void give_back(Slice zeroed);
  uint64_t idle_device_bytes();

 private:
  std::mutex mutex_;
  std::vector<Slice> idle_;
};

/// The slots of one recording.
class FaultSlots {
 public:
  struct Slot {
    const KernelLog* format;
    /// Where its dispatch's name lies among the names.
    size_t name_at, name_size;
    /// Which command of the recording that has a log or a slot it belongs to.
    size_t order;
    const Storage* block;
    uint32_t offset, bytes;

    std::span<uint32_t> words() const {
      return {reinterpret_cast<uint32_t*>(block->mapped() + offset), bytes / sizeof(uint32_t)};
    }
    bool has_failed() const { return words()[KernelLog::failures] != 0; }
    ByteRange range() const { return block->range(offset, bytes); }
  };

  FaultSlots() = default;
  FaultSlots(const FaultSlots&) = delete;
  FaultSlots& operator=(const FaultSlots&) = delete;
  ~FaultSlots();

  /// `logs_before` counts the recording's other logs.
  SPVDSL_HOT const Slot& open(const std::shared_ptr<Context>& context, const std::shared_ptr<FaultBlocks>& spare,
                              const std::shared_ptr<const KernelLog>& format, std::string_view name,
                              size_t logs_before) {
    if (format.get() != format_) change_format(*context, format);
    if (used_ + slot_bytes_ > FaultBlocks::block_bytes) add_block(context, spare);
    const size_t name_at = names_.size(), order = logs_before + slots_.size();
    if (!name.empty()) names_ += name;
    return slots_.emplace_back(Slot{format_, name_at, name.size(), order, blocks_.back().storage.get(),
                                    std::exchange(used_, used_ + slot_bytes_), slot_bytes_});
  }
  void reserve(size_t count) { slots_.reserve(count); }
  const std::vector<Slot>& all() const { return slots_; }
  std::string name_of(const Slot& slot) const { return names_.substr(slot.name_at, slot.name_size); }
  const Slice& last_block() const { return blocks_.back(); }

  bool has_failed() const;
  /// No run may be in flight.
  void clear_failures() const;

 private:
  void change_format(const Context& context, const std::shared_ptr<const KernelLog>& format);
  void add_block(const std::shared_ptr<Context>& context, const std::shared_ptr<FaultBlocks>& spare);

  /// Of the last slot.
  const KernelLog* format_ = nullptr;
  uint32_t slot_bytes_ = 0;
  std::shared_ptr<FaultBlocks> spare_;
  std::vector<Slice> blocks_;
  std::vector<Slot> slots_;
  /// A pipeline's variant may be dropped before the commands have run.
  std::vector<std::shared_ptr<const KernelLog>> formats_;
  std::string names_;
  uint32_t used_ = FaultBlocks::block_bytes;
};

}  // namespace spvdsl::detail::runtime

// Where dispatches that print nothing report their faults. Each gets a few words of a block that the host keeps zeroed,
// at a dynamic offset. So it needs no memory, descriptor set, command or barrier of its own.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <string>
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
    /// The pipeline's variant may be dropped before the commands have run.
    std::shared_ptr<const KernelLog> format;
    std::string name;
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

  const Slot& open(const std::shared_ptr<Context>& context, const std::shared_ptr<FaultBlocks>& spare,
                   const std::shared_ptr<const KernelLog>& format, const std::string& name, size_t order);
  const std::vector<Slot>& all() const { return slots_; }
  const Slice& last_block() const { return blocks_.back(); }

  bool has_failed() const;
  /// No run may be in flight.
  void clear_failures() const;

 private:
  std::shared_ptr<FaultBlocks> spare_;
  std::vector<Slice> blocks_;
  std::vector<Slot> slots_;
  uint32_t used_ = FaultBlocks::block_bytes;
};

}  // namespace spvdsl::detail::runtime

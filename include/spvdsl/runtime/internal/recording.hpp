#pragma once

#include <cstddef>
#include <exception>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "spvdsl/passes/safety/kernel_log.hpp"
#include "spvdsl/runtime/internal/fault_slots.hpp"
#include "spvdsl/runtime/internal/image_layouts.hpp"
#include "spvdsl/runtime/internal/journal.hpp"
#include "spvdsl/runtime/internal/storage.hpp"

namespace spvdsl::detail::runtime {

class Pipeline;

/// Commands, with the barriers that they need, and everything that they use. They see all earlier work on the queue,
/// and the host sees their results. One thread records at a time.
class Recording {
 public:
  enum class Runs : uint8_t { once, often };
  /// `replace` if a command overwrites every byte that it declares as written. `modify` if it may read or keep some of
  /// them.
  enum class Writes : uint8_t { replace, modify };

  struct Failure {
    std::exception_ptr error;
    /// The log in which the failure was recorded.
    ByteRange log{};
    size_t order = 0;
  };

  Recording(std::shared_ptr<Context> context, Runs runs);
  /// Into an application's command buffer.
  Recording(std::shared_ptr<Context> context, VkCommandBuffer commands);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  VkCommandBuffer commands() const { return commands_; }
  size_t barriers() const { return barriers_; }
  Journal* journal() const { return journal_; }
  void keep_journal(Journal* journal) { journal_ = journal; }
  void end();

  template <class Kept>
  void hold(const std::shared_ptr<Kept>& resource) {
    const Resource& kept = *resource;
    if (kept.held_by_.load(std::memory_order_relaxed) == id_) return;
    held_.push_back(resource);
    kept.held_by_.store(id_, std::memory_order_relaxed);
  }

  // Before each command, say what it uses, and then call synchronize().

  /// The command may touch the first `reach` bytes, which may be a few more than the slice has.
  void use(const Slice& slice, uint64_t reach, bool writes) {
    hold(slice.storage);
    touch(slice.storage->range(slice.offset, reach), writes);
    if (journal_ == nullptr || slice.storage == scratch_.storage) return;
    (writes ? journal_->slices : journal_->reads).push_back(slice);
  }
  void use(const Slice& slice, bool writes) { use(slice, slice.size, writes); }
  void use(const ImagePart& image, bool writes);
  void use_everything();
  /// The command may follow addresses into any buffer whose address has been taken. Those stay alive, and the host
  /// waits before it touches them. No barrier comes of this.
  void follow_addresses();
  void synchronize(Writes writes = Writes::replace);
  /// Lets no later command start until all earlier ones have ended.
  void separate();

  /// Null unless a command follows addresses.
  const std::shared_ptr<AddressLeases::Lease>& lease() const { return lease_; }
  /// For commands that were recorded before: keeps what they could reach then.
  void hold_leases(std::vector<std::shared_ptr<AddressLeases::Lease>> leases) { earlier_leases_ = std::move(leases); }

  // The commands below declare their uses and synchronise by themselves.

  /// `to` may be longer.
  void copy(const Slice& from, const Slice& to);
  void copy(const Slice& from, const ImagePart& to);
  void copy(const ImagePart& from, const Slice& to);
  /// The slice's size is a multiple of the element's.
  void fill(const Slice& slice, std::span<const std::byte> element);
  void zero(const Slice& slice);

  /// A copy of the bytes, which the device may read, aligned for any descriptor.
  Slice stage(std::span<const std::byte> bytes);
  /// Memory for the next dispatch alone, with undefined contents. Dispatches take turns at it.
  Slice scratch(uint64_t bytes);
  /// A log for the next dispatch to write to, emptied each time that the commands run.
  Slice open_log(const std::shared_ptr<const KernelLog>& log, const std::string& dispatch_name);
  /// The same for a small log. The next bind() gives the pipeline its place within the descriptor.
  DescriptorValue open_slot(const std::shared_ptr<FaultBlocks>& spare, const std::shared_ptr<const KernelLog>& log,
                            const std::string& dispatch_name);
  /// When the commands have run: prints what they printed, and gives their failures in order.
  std::vector<Failure> read_logs(const std::function<void(std::string_view)>& print) const;

  /// `values` has one entry for each of the pipeline's descriptors. It declares the use of a slot.
  /// `values_offset` is for the descriptor that stands for push constants, if there is one.
  void bind(const Pipeline& pipeline, std::span<const DescriptorValue> values, uint32_t values_offset);

 private:
  friend class Pending;
  friend class Queue;

  struct Log {
    std::shared_ptr<const KernelLog> format;
    Slice buffer;
    std::string name;
    size_t order;
    bool has_other_names = false;
  };

  void touch(const ByteRange& range, bool writes) {
    if (range.empty()) return;
    hazards_.note(range, writes);
    touches_.push_back({range, writes});
  }
  void barrier(VkPipelineStageFlags before, VkPipelineStageFlags after) const;
  void repeat(const Slice& slice, std::span<const std::byte> element);

  std::shared_ptr<Context> context_;
  const VolkDeviceTable& vk_;
  Spares<CommandSpace>::Loan space_;
  VkCommandBuffer commands_;
  bool is_borrowed_ = false;
  uint64_t id_ = unique_id();
  Hazards hazards_;
  ImageLayouts layouts_;
  std::vector<Touch>& touches_ = space_->touches();
  size_t barriers_ = 0;
  bool uses_everything_ = false;
  const Pipeline* bound_ = nullptr;
  Slice spare_staging_;
  Slice scratch_;
  std::vector<std::shared_ptr<const Resource>> held_;
  std::vector<Log> logs_;
  FaultSlots slots_;
  /// Replays overlap until a slot holds a fault. Then each waits for those before it, so that slots can be cleared.
  std::atomic<bool> runs_alone_ = false;
  std::atomic<uint32_t> runs_in_flight_ = 0;
  /// For an application's command buffer.
  mutable bool was_read_ = false;
  std::shared_ptr<AddressLeases::Lease> lease_;
  std::vector<std::shared_ptr<AddressLeases::Lease>> earlier_leases_;
  Journal* journal_ = nullptr;
};

}  // namespace spvdsl::detail::runtime

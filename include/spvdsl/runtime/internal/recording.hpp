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
#include "spvdsl/runtime/internal/pipeline.hpp"
#include "spvdsl/runtime/internal/storage.hpp"

namespace spvdsl::detail::runtime {

inline constexpr VkPipelineStageFlags our_stages =
    VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT | VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;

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
  KnownLaunches& known_launches() const { return space_->known_launches(); }
  void end();

  template <class Kept>
  void hold(const std::shared_ptr<Kept>& resource) {
    const Resource& kept = *resource;
    if (kept.held_by_.load(std::memory_order_relaxed) == id_) return;
    held_.push_back(resource);
    kept.held_by_.store(id_, std::memory_order_relaxed);
  }
  void hold(KnownLaunch& known) {
    if (known.held_by == id_) return;
    for (const KnownLaunch::Used& each : known.used) {
      if (each.resource->held_by_.load(std::memory_order_relaxed) != id_) hold(each.owner.lock());
    }
    known.held_by = id_;
  }

  // Before each command, say what it uses, and then call synchronize().

  /// The command may touch the first `reach` bytes, which may be a few more than the slice has.
  void use(const Slice& slice, uint64_t reach, bool writes) {
    hold(slice.storage);
    touch(slice.storage->range(slice.offset, reach), writes);
    if (journal_ == nullptr || slice.storage == scratch_.storage || slice.storage == texel_scratch_.storage) return;
    (writes ? journal_->slices : journal_->reads).push_back(slice);
  }
  void use(const Slice& slice, bool writes) { use(slice, slice.size, writes); }
  void use(const ImagePart& image, bool writes);
  void use_everything();
  /// The command may follow addresses into any buffer whose address has been taken. Those stay alive, and the host
  /// waits before it touches them. No barrier comes of this.
  void follow_addresses();
  SPVDSL_HOT void synchronize(Writes writes = Writes::replace) {
    if (!touches_.empty() && !touches_.back().ends_command) {
      touches_.back().ends_command = true;
      touches_.back().replaces = writes == Writes::replace;
    }
    if (!hazards_.advance(touches_)) return;
    barrier(our_stages, our_stages);
    ++barriers_;
  }
  /// The same for a dispatch that touches what an earlier one did. What it uses must be held.
  SPVDSL_HOT void synchronize(std::span<const Touch> as_before) {
    for (const Touch& each : as_before) touches_.push_back(each);
    synchronize(Writes::modify);
  }
  /// How many touches there have been, and those from one such count on.
  size_t touch_count() const { return touches_.size(); }
  std::span<const Touch> touches_from(size_t first) const { return std::span(touches_).subspan(first); }
  /// Lets no later command start until all earlier ones have ended.
  void separate();

  /// What a command demands of layouts, or does to them. The memory must be held.
  void note(LayoutNote note) { layout_notes_.push_back(std::move(note)); }
  /// For commands that are about to run. If a demand is not met, it throws and changes nothing.
  static void settle_layouts(std::span<const std::shared_ptr<Recording>> recordings);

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
  Slice scratch(uint64_t bytes) { return at_least(bytes, scratch_); }
  /// The same for texels on their way into an image. A dispatch may have both.
  Slice texel_scratch(uint64_t bytes) { return at_least(bytes, texel_scratch_); }
  /// A log for the next dispatch to write to, emptied each time that the commands run.
  Slice open_log(const std::shared_ptr<const KernelLog>& log, const std::string& dispatch_name);
  /// The same for a small log. The next bind() gives the pipeline its place within the descriptor.
  SPVDSL_HOT const FaultSlots::Slot& open_slot(const std::shared_ptr<FaultBlocks>& spare,
                                               const std::shared_ptr<const KernelLog>& log,
                                               std::string_view dispatch_name) {
    const FaultSlots::Slot& slot = slots_.open(context_, spare, log, dispatch_name, logs_.size());
    if (slot.offset == 0) start_block();
    return slot;
  }
  /// For the last slot.
  DescriptorValue slot_descriptor() const;
  /// When the commands have run: prints what they printed, and gives their failures in order.
  std::vector<Failure> read_logs(const std::function<void(std::string_view)>& print) const;

  /// `values` has one entry for each of the pipeline's descriptors.
  std::span<const VkDescriptorSet> find_sets(const Pipeline& pipeline, std::span<const DescriptorValue> values) {
    return values.empty() ? std::span<const VkDescriptorSet>() : space_->descriptor_sets().find(pipeline, values);
  }
  /// It declares the use of a slot. `values_offset` is for the descriptor that stands for push constants, if there is
  /// one.
  SPVDSL_HOT void bind(const Pipeline& pipeline, std::span<const VkDescriptorSet> sets, uint32_t values_offset) {
    constexpr VkPipelineBindPoint compute = VK_PIPELINE_BIND_POINT_COMPUTE;
    const Pipeline::Handles& handles = pipeline.handles();
    if (std::exchange(bound_, &pipeline) != &pipeline) vk_.vkCmdBindPipeline(commands_, compute, handles.pipeline);
    if (sets.empty()) return;
    // In the order of their bindings.
    std::array<uint32_t, 2> offsets{};
    uint32_t dynamic = 0;
    if (pipeline.source().slot_binding) offsets[dynamic++] = use_slot();
    if (pipeline.source().layout.values_bytes != 0) offsets[dynamic++] = values_offset;
    vk_.vkCmdBindDescriptorSets(commands_, compute, handles.layout, 0, static_cast<uint32_t>(sets.size()), sets.data(),
                                dynamic, offsets.data());
  }
  void push_constants(const Pipeline& pipeline, const std::byte* values) const {
    const uint32_t bytes = pipeline.interface().push_bytes;
    if (bytes == 0) return;
    vk_.vkCmdPushConstants(commands_, pipeline.handles().layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, bytes, values);
  }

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

  SPVDSL_HOT void touch(const ByteRange& range, bool writes) {
    if (range.empty()) return;
    // Written in place, since a copy of what was just stored in pieces stalls the processor.
    Touch& made = touches_.emplace_back();
    made.range = range;
    made.writes = writes;
  }
  Slice at_least(uint64_t bytes, Slice& reused);
  void start_block();
  /// Gives the offset of the last slot.
  SPVDSL_HOT uint32_t use_slot() {
    const FaultSlots::Slot& slot = slots_.all().back();
    touch(slot.range(), true);
    return slot.offset;
  }
  void barrier(VkPipelineStageFlags before, VkPipelineStageFlags after) const {
    static constexpr VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                                            VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vk_.vkCmdPipelineBarrier(commands_, before, after, 0, 1, &memory, 0, nullptr, 0, nullptr);
  }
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
  Slice scratch_, texel_scratch_;
  std::vector<std::shared_ptr<const Resource>> held_;
  std::vector<Log> logs_;
  std::vector<LayoutNote> layout_notes_;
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

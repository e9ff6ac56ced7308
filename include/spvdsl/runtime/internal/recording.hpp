#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "spvdsl/kernel_log.hpp"
#include "spvdsl/runtime/internal/storage.hpp"

namespace spvdsl::detail::runtime {

class ImageStorage;
class Pipeline;

/// All that some commands write.
struct Journal {
  std::vector<Slice> slices;
  std::vector<std::shared_ptr<const ImageStorage>> images;
  bool is_complete = true;
};

/// Commands, with the barriers that they need, and everything that they use. They see all earlier work on the queue,
/// and the host sees their results. One thread records at a time.
class Recording {
 public:
  enum class Runs : uint8_t { once, often };

  Recording(std::shared_ptr<Context> context, Runs runs);
  /// Into an application's command buffer.
  Recording(std::shared_ptr<Context> context, VkCommandBuffer commands);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording() { space_->descriptor_sets().trim(); }

  VkCommandBuffer commands() const { return commands_; }
  size_t barriers() const { return barriers_; }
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
    hazards_.note(slice.storage->range(slice.offset, reach), writes);
    if (writes && journal_ != nullptr) journal_->slices.push_back(slice);
  }
  void use(const Slice& slice, bool writes) { use(slice, slice.size, writes); }
  void use(const std::shared_ptr<const ImageStorage>& image, bool writes);
  void use_everything();
  void synchronize();

  // These do that for themselves.

  /// `to` may be longer.
  void copy(const Slice& from, const Slice& to);
  void copy(const Slice& from, const std::shared_ptr<const ImageStorage>& to);
  void copy(const std::shared_ptr<const ImageStorage>& from, const Slice& to);
  /// The slice's size is a multiple of the element's.
  void fill(const Slice& slice, std::span<const std::byte> element);
  void zero(const Slice& slice);

  /// A copy of the bytes, which the device may read, aligned for any descriptor.
  Slice stage(std::span<const std::byte> bytes);
  /// A log for the next dispatch to write to, emptied each time that the commands run.
  Slice open_log(const std::shared_ptr<const KernelLog>& log);
  /// When the commands have run: prints what they printed, and then throws their first KernelFault, if any.
  void read_logs(const std::function<void(std::string_view)>& print) const;

  /// With a value for each of the pipeline's descriptors.
  void bind(const Pipeline& pipeline, std::span<const DescriptorValue> values);

 private:
  friend class Queue;

  void barrier(VkPipelineStageFlags before, VkPipelineStageFlags after) const;
  void repeat(const Slice& slice, std::span<const std::byte> element);

  std::shared_ptr<Context> context_;
  const VolkDeviceTable& vk_;
  Spares<CommandSpace>::Loan space_;
  VkCommandBuffer commands_;
  bool is_borrowed_ = false;
  uint64_t id_ = unique_id();
  Hazards hazards_;
  size_t barriers_ = 0;
  bool uses_everything_ = false;
  const Pipeline* bound_ = nullptr;
  Slice spare_staging_;
  std::vector<std::shared_ptr<const Resource>> held_;
  std::vector<std::pair<std::shared_ptr<const KernelLog>, Slice>> logs_;
  Journal* journal_ = nullptr;
};

}  // namespace spvdsl::detail::runtime

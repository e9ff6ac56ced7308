#include "spvdsl/runtime/internal/recording.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <exception>

#include "spvdsl/runtime/internal/image_storage.hpp"

namespace spvdsl::detail::runtime {

inline constexpr VkPipelineStageFlags all_stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
inline constexpr size_t staging_block_bytes = size_t{64} << 10;

Recording::Recording(std::shared_ptr<Context> context, Runs runs)
    : context_(std::move(context)),
      vk_(context_->device.vk()),
      space_(context_->command_spaces.borrow()),
      commands_(space_->commands()) {
  const VkCommandBufferUsageFlags usage =
      runs == Runs::once ? VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT : VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
  const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, .flags = usage};
  check(vk_.vkBeginCommandBuffer(commands_, &info), "record commands");
  if (runs == Runs::often) slots_.reserve(space_->last_slot_count());
  barrier(all_stages, our_stages);
}

Recording::Recording(std::shared_ptr<Context> context, VkCommandBuffer commands)
    : context_(std::move(context)),
      vk_(context_->device.vk()),
      space_(context_->command_spaces.borrow()),
      commands_(commands),
      is_borrowed_(true) {
  barrier(all_stages, our_stages);
}

Recording::~Recording() {
  space_->trim();
  space_->last_slot_count() = slots_.all().size();
  if (!is_borrowed_ || was_read_ || !slots_.has_failed()) return;
  for (const Failure& failure : read_logs([](std::string_view) {})) const Fault unreported(failure.error);
}

void Recording::end() {
  layouts_.leave(vk_, commands_);
  barrier(our_stages, all_stages | VK_PIPELINE_STAGE_HOST_BIT);
  if (!is_borrowed_) check(vk_.vkEndCommandBuffer(commands_), "record commands");
}

void Recording::use(const ImagePart& image, bool writes) {
  hold(image.storage);
  layouts_.enter(vk_, commands_, image);
  for (uint32_t level = 0; level < image.levels; ++level) touch(range_of(image, level), writes);
  if (journal_ != nullptr) (writes ? journal_->images : journal_->read_images).push_back(image.storage);
}

void Recording::use_everything() {
  touch(ByteRange::everything(), true);
  uses_everything_ = true;
  if (journal_ != nullptr) journal_->is_complete = false;
}

void Recording::follow_addresses() {
  if (lease_) {
    lease_->renew();
  } else {
    lease_ = std::make_shared<AddressLeases::Lease>(context_->leases);
  }
}

void Recording::settle_layouts(std::span<const std::shared_ptr<Recording>> recordings) {
  if (std::ranges::all_of(recordings, [](const auto& each) { return each->layout_notes_.empty(); })) return;
  const std::scoped_lock lock(recordings.front()->context_->layouts_mutex);
  LayoutLedger ledger;
  for (const auto& recording : recordings) {
    for (const LayoutNote& note : recording->layout_notes_) ledger.apply(note);
  }
  ledger.commit();
}

void Recording::separate() {
  barrier(all_stages, all_stages);
  hazards_.forget();
}

void Recording::copy(const Slice& from, const Slice& to) {
  if (from.size == 0) return;
  from.storage->require(VK_BUFFER_USAGE_TRANSFER_SRC_BIT);
  to.storage->require(VK_BUFFER_USAGE_TRANSFER_DST_BIT);
  use(from, false);
  use(to, from.size, true);
  synchronize();
  const VkBufferCopy region{from.offset, to.offset, from.size};
  vk_.vkCmdCopyBuffer(commands_, from.storage->handle(), to.storage->handle(), 1, &region);
}

void Recording::copy(const Slice& from, const ImagePart& to) {
  const std::vector<VkBufferImageCopy> regions = copy_regions(to, from);
  to.storage->require(VK_IMAGE_USAGE_TRANSFER_DST_BIT);
  from.storage->require(VK_BUFFER_USAGE_TRANSFER_SRC_BIT);
  use(from, false);
  use(to, true);
  synchronize();
  vk_.vkCmdCopyBufferToImage(commands_, from.storage->handle(), to.storage->handle(), ImageStorage::layout,
                             static_cast<uint32_t>(regions.size()), regions.data());
}

void Recording::copy(const ImagePart& from, const Slice& to) {
  const std::vector<VkBufferImageCopy> regions = copy_regions(from, to);
  from.storage->require(VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
  to.storage->require(VK_BUFFER_USAGE_TRANSFER_DST_BIT);
  use(from, false);
  use(to, true);
  synchronize();
  vk_.vkCmdCopyImageToBuffer(commands_, from.storage->handle(), ImageStorage::layout, to.storage->handle(),
                             static_cast<uint32_t>(regions.size()), regions.data());
}

void Recording::fill(const Slice& slice, std::span<const std::byte> element) {
  slice.storage->require(VK_BUFFER_USAGE_TRANSFER_DST_BIT);
  // vkCmdFillBuffer repeats one aligned 32-bit word. Any other pattern, and any unaligned bytes, must be copied.
  std::array<std::byte, 4> word{};
  const uint64_t head = round_up(slice.offset, 4) - slice.offset;
  for (size_t i = 0; i < 4; ++i) word[i] = element[(head + i) % element.size()];
  bool is_one_word = slice.size >= head + 4;
  for (size_t i = 0; i < 4 * element.size(); ++i) {
    is_one_word = is_one_word && element[(head + i) % element.size()] == word[i % 4];
  }
  if (!is_one_word) return repeat(slice, element);

  const Slice words = slice.part(head, (slice.size - head) / 4 * 4);
  const Slice tail = slice.part(head + words.size, slice.size - head - words.size);
  if (words.size != slice.size) {
    const Slice staged = stage(word);
    copy(staged.part(4 - head, head), slice);
    copy(staged.part(0, tail.size), tail);
  }
  use(words, true);
  synchronize();
  vk_.vkCmdFillBuffer(commands_, words.storage->handle(), words.offset, words.size, std::bit_cast<uint32_t>(word));
}

void Recording::repeat(const Slice& slice, std::span<const std::byte> element) {
  if (slice.size == 0) return;
  constexpr size_t most_pattern_bytes = size_t{1} << 20;
  std::vector<std::byte> pattern;
  while (pattern.size() < std::min<uint64_t>(slice.size, most_pattern_bytes)) {
    pattern.insert(pattern.end(), element.begin(), element.end());
  }
  const Slice staged = stage(pattern);
  for (uint64_t done = 0; done < slice.size; done += staged.size) {
    const uint64_t size = (std::min)(staged.size, slice.size - done);
    copy(staged.part(0, size), slice.part(done, size));
  }
}

void Recording::zero(const Slice& slice) { fill(slice, std::array<std::byte, 1>{}); }

Slice Recording::stage(std::span<const std::byte> bytes) {
  constexpr uint64_t any_alignment = 256;
  const uint64_t room = round_up(bytes.size(), any_alignment);
  if (!spare_staging_.storage || room > spare_staging_.size) {
    spare_staging_ = allocate(context_, std::max<uint64_t>(room, staging_block_bytes), MemoryUse::staging);
  }
  Slice staged = spare_staging_.part(0, bytes.size());
  spare_staging_ = spare_staging_.part(room, spare_staging_.size - room);
  staged.storage->write(staged.offset, bytes);
  return staged;
}

Slice Recording::at_least(uint64_t bytes, Slice& reused) {
  if (bytes > reused.size) reused = allocate(context_, bytes, MemoryUse::device);
  return reused.part(0, bytes);
}

Slice Recording::open_log(const std::shared_ptr<const KernelLog>& log, const std::string& dispatch_name) {
  // Past this many, a kernel's dispatches of one name share a log, and their lines may come out of order.
  constexpr size_t most_separate = 64;
  // Past this much memory, dispatches with different names share logs too.
  constexpr size_t most_bytes = size_t{128} << 20;
  if (logs_.size() >= most_separate) {
    const bool is_full = logs_.size() * log->bytes() >= most_bytes;
    const auto shared = std::find_if(logs_.rbegin(), logs_.rend(), [&](const Log& each) {
      return each.format == log && (is_full || each.name == dispatch_name);
    });
    if (shared != logs_.rend()) {
      shared->has_other_names |= shared->name != dispatch_name;
      return shared->buffer;
    }
  }
  Slice buffer = allocate(context_, log->bytes(), MemoryUse::coherent);
  zero(buffer.part(0, KernelLog::header_bytes));
  logs_.push_back({log, buffer, dispatch_name, logs_.size() + slots_.all().size()});
  return buffer;
}

void Recording::start_block() {
  hold(slots_.last_block().storage);
  // The host cannot clear slots between the runs of an application's command buffer, since it does not see them.
  if (is_borrowed_) zero(slots_.last_block());
}

DescriptorValue Recording::slot_descriptor() const {
  const FaultSlots::Slot& slot = slots_.all().back();
  return {slot.block->id(), slot.block->handle(), 0, slot.format->bytes()};
}

std::vector<Recording::Failure> Recording::read_logs(const std::function<void(std::string_view)>& print) const {
  std::vector<Failure> failures;
  const auto read = [&](const KernelLog& format, std::span<const uint32_t> words, const std::string& who,
                        Failure found) {
    try {
      format.read(words, print);
    } catch (const KernelFault& fault) {
      found.error = std::make_exception_ptr(KernelFault(who + (who.empty() ? "" : ": ") + fault.what()));
      failures.push_back(found);
    } catch (...) {  // from `print`
      failures.push_back({std::current_exception(), {}, found.order});
    }
  };
  for (const Log& log : logs_) {
    const auto* words = reinterpret_cast<const uint32_t*>(log.buffer.storage->mapped());
    const std::string who = log.name + (log.has_other_names && !log.name.empty() ? " or a later dispatch" : "");
    read(*log.format, {words, log.buffer.size / sizeof(uint32_t)}, who, {{}, range_of(log.buffer), log.order});
  }
  for (const FaultSlots::Slot& slot : slots_.all()) {
    if (slot.has_failed()) read(*slot.format, slot.words(), slots_.name_of(slot), {{}, slot.range(), slot.order});
  }
  std::ranges::sort(failures, {}, &Failure::order);
  if (is_borrowed_) was_read_ = true;
  return failures;
}

}  // namespace spvdsl::detail::runtime

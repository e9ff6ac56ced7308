#include <chrono>
#include <string>

#include "spvdsl/runtime/internal/named_arguments.hpp"
#include "spvdsl/runtime/internal/stream_state.hpp"

namespace spvdsl {
namespace detail::runtime {

void StreamState::require_open() const {
  if (!is_submitted) return;
  throw Error(
      "this Stream has been submitted, and its next submit would run those commands again: call clear() to start "
      "afresh, or extend() to add to them");
}

Recording& StreamState::open() {
  require_open();
  if (!last_is_open) {
    recordings.push_back(std::make_shared<Recording>(device->context, Recording::Runs::often));
    recordings.back()->keep_journal(journal);
    last_is_open = true;
  }
  return *recordings.back();
}

const Recordings& StreamState::close() {
  if (is_borrowed) throw Error("a stream in an application's command buffer is submitted by the application");
  if (std::exchange(last_is_open, false)) {
    try {
      recordings.back()->end();
    } catch (...) {
      has_gap = true;
      throw;
    }
  }
  if (has_gap) throw Error("the driver could not record some of this stream's commands: clear() it");
  for (const Submission& work : awaited) work.wait();
  awaited.clear();
  return recordings;
}

double time_on_device(DeviceState& device, const Recordings& recordings) {
  const LogicalDevice& logical = device.context->device;
  const VolkDeviceTable& vk = logical.vk();
  const uint32_t bits = logical.physical().timestamp_bits;
  if (bits == 0) {
    device.queue.wait(*device.queue.submit({}));
    const auto start = std::chrono::steady_clock::now();
    device.queue.wait(*device.queue.submit(recordings));
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  const VkQueryPoolCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2};
  VkQueryPool pool = VK_NULL_HANDLE;
  check(vk.vkCreateQueryPool(logical.handle(), &info, nullptr, &pool), "create a query pool");
  Cleanup temporaries;
  temporaries.add([&] { vk.vkDestroyQueryPool(logical.handle(), pool, nullptr); });
  const auto stamp = [&](uint32_t which) {
    auto recording = std::make_shared<Recording>(device.context, Recording::Runs::once);
    vk.vkCmdResetQueryPool(recording->commands(), pool, which, 1);
    vk.vkCmdWriteTimestamp(recording->commands(), VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, which);
    recording->end();
    return recording;
  };
  Recordings between_stamps = recordings;
  between_stamps.insert(between_stamps.begin(), stamp(0));
  between_stamps.push_back(stamp(1));
  device.queue.wait(*device.queue.submit(std::move(between_stamps)));

  std::array<uint64_t, 2> ticks{};
  check(vk.vkGetQueryPoolResults(logical.handle(), pool, 0, 2, sizeof ticks, ticks.data(), sizeof ticks[0],
                                 VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
        "read timestamps");
  const uint64_t elapsed = (ticks[1] - ticks[0]) & (UINT64_MAX >> (64 - bits));
  return static_cast<double>(elapsed) * logical.physical().limits.timestampPeriod * 1e-9;
}

inline void require_device(const StreamState& stream, const DeviceState& owner) {
  if (&owner != stream.device.get()) throw Error("a Stream cannot use what belongs to another Device");
}

inline const Slice& slice_for(const StreamState& stream, const RawBuffer& buffer) {
  require_device(stream, buffer.device());
  return buffer.slice();
}

inline const std::shared_ptr<const ImageStorage>& image_for(const StreamState& stream, const RawImage& image) {
  require_device(stream, image.device());
  return image.storage();
}

}  // namespace detail::runtime

void Submission::wait() const { device_->queue.wait(*work_); }
bool Submission::done() const { return device_->queue.done(*work_); }

Stream::Stream(const Device& device) : state_(std::make_unique<detail::runtime::StreamState>(Access::state(device))) {}
Stream::Stream(Stream&& other) noexcept = default;
Stream& Stream::operator=(Stream&& other) noexcept = default;
Stream::~Stream() = default;

detail::runtime::StreamState& Stream::state() const {
  if (!state_) throw Error("this Stream was moved from");
  return *state_;
}

Stream& Stream::launch(const AnyKernel& kernel, const RunOptions& options, const Grid& grid,
                       std::span<const detail::runtime::PlacedOperand> operands) {
  detail::runtime::StreamState& stream = state();
  const std::vector<detail::runtime::Reached> declared = std::exchange(stream.declared, {});
  stream.launcher.record(*stream.device, stream.open(),
                         {Access::state(kernel), options, Access::state(grid), operands, declared});
  return *this;
}

Stream& Stream::run(const AnyKernel& kernel, const RunOptions& options, const Grid& grid,
                    const std::vector<Argument>& arguments) {
  const auto declared = state().device->cache.declared_interface(Access::state(kernel), options.specialize);
  return launch(kernel, options, grid, detail::runtime::place_by_name(*declared, arguments));
}

Stream& Stream::declare(const RawBuffer& buffer, bool writes) {
  state().require_open();
  state().declared.push_back({slice_for(state(), buffer), writes});
  return *this;
}

Stream& Stream::fill_bytes(const RawBuffer& buffer, std::span<const std::byte> element) {
  state().open().fill(slice_for(state(), buffer), element);
  return *this;
}

Stream& Stream::upload_bytes(const RawBuffer& buffer, std::span<const std::byte> bytes) {
  const detail::runtime::Slice& to = slice_for(state(), buffer);
  if (bytes.size() != to.size) {
    throw Error("cannot upload " + std::to_string(bytes.size()) + " bytes to a buffer of " + std::to_string(to.size));
  }
  detail::runtime::Recording& commands = state().open();
  commands.copy(commands.stage(bytes), to);
  return *this;
}

Stream& Stream::copy_raw(const RawBuffer& from, const RawBuffer& to) {
  const detail::runtime::Slice &source = slice_for(state(), from), &target = slice_for(state(), to);
  if (source.size != target.size) {
    throw Error("cannot copy " + std::to_string(source.size) + " bytes to a buffer of " + std::to_string(target.size));
  }
  if (range_of(source).overlaps(range_of(target))) throw Error("cannot copy between slices that overlap");
  state().open().copy(source, target);
  return *this;
}

Stream& Stream::copy_raw(const RawBuffer& from, const RawImage& to) {
  state().open().copy(slice_for(state(), from), image_for(state(), to));
  return *this;
}

Stream& Stream::copy_raw(const RawImage& from, const RawBuffer& to) {
  state().open().copy(image_for(state(), from), slice_for(state(), to));
  return *this;
}

Stream& Stream::after(const Submission& work) {
  if (state().is_borrowed) {
    work.wait();
  } else if (work.device_ != state().device) {
    state().awaited.push_back(work);
  }
  return *this;
}

Submission Stream::submit() {
  detail::runtime::StreamState& stream = state();
  Submission work(stream.device, stream.device->queue.submit(stream.close()));
  stream.is_submitted = !stream.recordings.empty();
  return work;
}

double Stream::time() {
  detail::runtime::StreamState& stream = state();
  const detail::runtime::Recordings& recordings = stream.close();
  stream.is_submitted = !recordings.empty();
  return time_on_device(*stream.device, recordings);
}

Stream& Stream::extend() {
  state().is_submitted = false;
  return *this;
}

Stream& Stream::clear() {
  detail::runtime::StreamState& stream = state();
  if (stream.is_borrowed) throw Error("a stream in an application's command buffer cannot be cleared");
  stream.recordings.clear();
  stream.declared.clear();
  stream.awaited.clear();
  stream.last_is_open = stream.has_gap = stream.is_submitted = false;
  return *this;
}

size_t Stream::barriers() const {
  size_t count = 0;
  for (const auto& recording : state().recordings) count += recording->barriers();
  return count;
}

}  // namespace spvdsl

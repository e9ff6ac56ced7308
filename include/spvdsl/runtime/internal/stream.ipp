#include <algorithm>
#include <chrono>
#include <string>

#include "spvdsl/runtime/internal/image_levels.hpp"
#include "spvdsl/runtime/internal/named_arguments.hpp"
#include "spvdsl/runtime/internal/stream_state.hpp"
#include "spvdsl/runtime/internal/timestamps.hpp"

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

void StreamState::end_recording() {
  if (!std::exchange(last_is_open, false)) return;
  try {
    recordings.back()->end();
    if (first_kept) kept.share_lease(*recordings.back());
  } catch (...) {
    has_gap = true;
    throw;
  }
}

void StreamState::start_keeping() {
  if (is_borrowed) throw Error("a value cannot change in an application's command buffer: pass the Changing's get()");
  require_open();
  end_recording();
  first_kept = recordings.size();
}

SPVDSL_HOT bool has_changing(const GridState& grid, std::span<const PlacedOperand> operands) {
  bool found = grid.changing != nullptr;
  for (const PlacedOperand& each : operands) found |= each.changing != nullptr;
  return found;
}

/// Apart from its caller, which then needs no room for the options.
SPVDSL_COLD inline void launch_anew(StreamState& stream, const Module& module, const RunOptions* options,
                                    const GridState& grid, std::span<const PlacedOperand> operands) {
  const RunOptions defaults;
  stream.launch({module.ir()}, options != nullptr ? *options : defaults, grid, operands);
}

void StreamState::launch(const Code& code, const RunOptions& options, const GridState& grid,
                         std::span<const PlacedOperand> operands) {
  const std::vector<Reached> reached = std::exchange(declared, {});
  if (!first_kept && has_changing(grid, operands)) start_keeping();
  GridState present = grid;
  present.update();
  const Launch made{code, options, present, operands, reached};
  launcher.record(*device, open(), made);
  if (first_kept) kept.add(made);
}

const Recordings& StreamState::close() {
  if (is_borrowed) throw Error("a stream in an application's command buffer is submitted by the application");
  end_recording();
  if (has_gap) throw Error("the driver could not record some of this stream's commands: clear() it");
  if (first_kept && kept.have_changed()) {
    recordings[*first_kept] = kept.record_again(*device, launcher);
    recordings.resize(*first_kept + 1);
  }
  for (const Submission& work : awaited) work.wait();
  awaited.clear();
  return recordings;
}

void StreamState::clear() {
  if (is_borrowed) throw Error("a stream in an application's command buffer cannot be cleared");
  recordings.clear();
  declared.clear();
  awaited.clear();
  kept = {};
  if (!is_profiled) first_kept.reset();
  last_is_open = has_gap = is_submitted = false;
}

double time_on_device(DeviceState& device, const Recordings& recordings) {
  const LogicalDevice& logical = device.context->device;
  if (!logical.physical().info.timestamps) {
    device.queue.wait(*device.queue.submit({}));
    const auto start = std::chrono::steady_clock::now();
    device.queue.wait(*device.queue.submit(recordings));
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  Timestamps stamps(logical, 2);
  const auto stamp = [&] {
    auto recording = std::make_shared<Recording>(device.context, Recording::Runs::once);
    stamps.write(recording->commands());
    recording->end();
    return recording;
  };
  Recordings between_stamps = recordings;
  between_stamps.insert(between_stamps.begin(), stamp());
  between_stamps.push_back(stamp());
  device.queue.wait(*device.queue.submit(std::move(between_stamps)));
  return stamps.read().back();
}

[[noreturn]] SPVDSL_COLD inline void refuse_moved_stream() { throw Error("this Stream was moved from"); }

inline void require_device(const StreamState& stream, const DeviceState& owner) {
  if (&owner != stream.device.get()) throw Error("a Stream cannot use what belongs to another Device");
}

inline const Slice& slice_for(const StreamState& stream, const RawBuffer& buffer) {
  require_device(stream, buffer.device());
  return buffer.slice();
}

inline RawImage image_for(const StreamState& stream, const RawImage& image) {
  require_device(stream, image.device());
  return image;
}

}  // namespace detail::runtime

void Submission::wait() const { device_->queue.wait(*work_); }
bool Submission::done() const { return device_->queue.done(*work_); }

Stream::Stream(const Device& device, const StreamOptions& options)
    : state_(std::make_unique<detail::runtime::StreamState>(Access::state(device), options)) {}
Stream::Stream(Stream&& other) noexcept = default;
Stream& Stream::operator=(Stream&& other) noexcept = default;
Stream::~Stream() = default;

detail::runtime::StreamState& Stream::state() const {
  if (!state_) detail::runtime::refuse_moved_stream();
  return *state_;
}

Stream& Stream::launch(const Module& module, const RunOptions* options, const Grid& grid,
                       std::span<const detail::runtime::PlacedOperand> operands) {
  using namespace detail::runtime;
  StreamState& stream = state();
  const GridState& counts = Access::state(grid);
  // An open recording has not been submitted.
  const bool only_records =
      stream.last_is_open && !stream.first_kept && stream.declared.empty() && !has_changing(counts, operands);
  if (!only_records ||
      !Launcher::record_known(*stream.device, *stream.recordings.back(), module.ir().get(), options, counts, operands))
    launch_anew(stream, module, options, counts, operands);
  return *this;
}

Stream& Stream::run(const AnyKernel& kernel, const RunOptions& options, const Grid& grid,
                    const std::vector<Argument>& arguments) {
  const auto declared = state().device->cache.declared_interface(Access::state(kernel), options.specialize);
  state().launch(Access::state(kernel), options, Access::state(grid),
                 detail::runtime::place_by_name(*declared, arguments));
  return *this;
}

Stream& Stream::declare(const RawBuffer& buffer, bool writes) {
  state().require_open();
  state().declared.push_back({slice_for(state(), buffer), writes});
  return *this;
}

Stream& Stream::fill_bytes(const RawBuffer& buffer, std::span<const std::byte> element) {
  state().transfer(
      "fill", [to = slice_for(state(), buffer), value = std::vector(element.begin(), element.end())](auto& commands) {
        commands.fill(to, value);
        if (to.size != 0) commands.note(detail::runtime::Filling{detail::runtime::MemoryRange(to)});
      });
  return *this;
}

Stream& Stream::upload_bytes(const RawBuffer& buffer, std::span<const std::byte> bytes,
                             const std::vector<detail::runtime::LaidMatrix>* matrices) {
  const detail::runtime::Slice& to = slice_for(state(), buffer);
  if (bytes.size() != to.size) {
    throw Error("cannot upload " + std::to_string(bytes.size()) + " bytes to a buffer of " + std::to_string(to.size));
  }
  state().transfer("upload",
                   [from = state().stage(bytes), to, note = uploading(to, bytes.data(), matrices)](auto& commands) {
                     commands.copy(from, to);
                     if (to.size != 0) commands.note(note);
                   });
  return *this;
}

Stream& Stream::copy_raw(const RawBuffer& from, const RawBuffer& to) {
  const detail::runtime::Slice &source = slice_for(state(), from), &target = slice_for(state(), to);
  if (source.size != target.size) {
    throw Error("cannot copy " + std::to_string(source.size) + " bytes to a buffer of " + std::to_string(target.size));
  }
  if (range_of(source).overlaps(range_of(target))) throw Error("cannot copy between slices that overlap");
  state().transfer("copy", [source, target](auto& commands) {
    using namespace detail::runtime;
    commands.copy(source, target);
    if (source.size != 0) commands.note(Copying{MemoryRange(source), MemoryRange(target)});
  });
  return *this;
}

Stream& Stream::copy_raw(const RawBuffer& from, const RawImage& to) {
  state().transfer("copy to image", [source = slice_for(state(), from), target = image_for(state(), to).part()](
                                        auto& commands) { commands.copy(source, target); });
  return *this;
}

Stream& Stream::copy_raw(const RawImage& from, const RawBuffer& to) {
  state().transfer("copy from image", [source = image_for(state(), from).part(), target = slice_for(state(), to)](
                                          auto& commands) { commands.copy(source, target); });
  return *this;
}

Stream& Stream::fill_bytes(const RawImage& image, std::span<const std::byte> texel) {
  state().transfer("fill", [to = image_for(state(), image), value = std::vector(texel.begin(), texel.end())](
                               auto& commands) { to.fill(commands, value); });
  return *this;
}

Stream& Stream::upload_texels(const RawImage& image, size_t count, const void* texels) {
  const detail::runtime::Slice staged = state().stage(image_for(state(), image).bytes_to_upload(count, texels));
  state().transfer("upload", [staged, to = image.part()](auto& commands) { commands.copy(staged, to); });
  return *this;
}

Stream& Stream::make_levels_raw(const RawImage& image) {
  state().transfer("make_levels", [of = image_for(state(), image)](auto& commands) { record_levels(commands, of); });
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

Profile Stream::profile() {
  detail::runtime::StreamState& stream = state();
  if (!stream.is_profiled) throw Error("to profile a Stream, make it with {.profiled = true}");
  if (const DeviceInfo& info = stream.device->context->device.physical().info; !info.timestamps) {
    throw Error("cannot profile on " + info.name +
                ", whose queue has no timestamps (timestampValidBits): time() gives the whole stream's time");
  }
  stream.is_submitted = !stream.close().empty();
  return stream.kept.profile(*stream.device, stream.launcher);
}

Stream& Stream::extend() {
  state().is_submitted = false;
  return *this;
}

Stream& Stream::clear() {
  state().clear();
  return *this;
}

Device Stream::device() const { return Access::make<Device>(state().device); }

size_t Stream::barriers() const {
  size_t count = 0;
  for (const auto& recording : state().recordings) count += recording->barriers();
  return count;
}

}  // namespace spvdsl

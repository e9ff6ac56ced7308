#include "spvdsl/runtime/internal/rehearsal.hpp"

#include <algorithm>

#include "spvdsl/runtime/internal/image_storage.hpp"

namespace spvdsl::detail::runtime {

/// Merges slices that overlap, so that no byte is listed twice. Slices that only touch stay apart, as their types may
/// differ.
inline std::vector<Slice> merged(std::vector<Slice> slices) {
  std::erase_if(slices, [](const Slice& each) { return each.size == 0; });
  std::ranges::sort(slices, {}, [](const Slice& each) { return std::pair(each.storage.get(), each.offset); });
  std::vector<Slice> result;
  for (const Slice& slice : slices) {
    if (result.empty() || result.back().storage != slice.storage ||
        result.back().offset + result.back().size <= slice.offset) {
      result.push_back(slice);
    }
    result.back().size = (std::max)(result.back().size, slice.offset + slice.size - result.back().offset);
  }
  return result;
}

std::vector<std::byte> bytes_of(DeviceState& device, const Slice& slice) {
  std::vector<std::byte> bytes(slice.size);
  download(device, slice, bytes.data());
  return bytes;
}

std::vector<std::byte> bytes_of(DeviceState& device, const std::shared_ptr<const ImageStorage>& image) {
  const Slice staging = allocate(device.context, bytes_in(whole(image)), MemoryUse::staging);
  device.queue.execute([&](Recording& commands) { commands.copy(whole(image), staging); });
  return bytes_of(device, staging);
}

void write_complement(DeviceState& device, const Slice& slice, std::vector<std::byte> bytes) {
  for (std::byte& byte : bytes) byte = ~byte;
  upload(device, slice, bytes.data());
}

void write_complement(DeviceState& device, const std::shared_ptr<const ImageStorage>& image,
                      std::vector<std::byte> bytes) {
  const Slice staging = allocate(device.context, bytes_in(whole(image)), MemoryUse::staging);
  write_complement(device, staging, std::move(bytes));
  device.queue.execute([&](Recording& commands) { commands.copy(staging, whole(image)); });
}

Rehearsal::Rehearsal(const Device& device, const Candidate& candidate)
    : device_(*Access::state(device)), stream_(device) {
  Access::state(stream_)->journal = &journal_;
  candidate.record(stream_);
  if (!journal_.is_complete) {
    throw Error("it uses device addresses without Stream::reads or writes, so what it writes cannot be put back");
  }
  journal_.slices = merged(std::move(journal_.slices));
  std::ranges::sort(journal_.images);
  journal_.images.erase(std::unique(journal_.images.begin(), journal_.images.end()), journal_.images.end());
}

void Rehearsal::prepare() {
  undo_ = std::make_shared<Recording>(device_.context, Recording::Runs::often);
  device_.queue.execute([&](Recording& commands) {
    const auto save = [&](const auto& original, uint64_t bytes) {
      const Slice copy = allocate(device_.context, bytes, MemoryUse::device);
      commands.copy(original, copy);
      undo_->copy(copy, original);
    };
    for (const Slice& slice : journal_.slices) save(slice, slice.size);
    for (const auto& image : journal_.images) save(whole(image), bytes_in(whole(image)));
  });
  undo_->end();
}

bool Rehearsal::has_pure_outputs() const {
  const auto is_pure = [&](const auto& output) { return journal_.never_reads(output); };
  return std::ranges::any_of(journal_.slices, is_pure) || std::ranges::any_of(journal_.images, is_pure);
}

void Rehearsal::spoil_pure_outputs() const {
  const auto spoil = [&](const auto& output) {
    if (journal_.never_reads(output)) write_complement(device_, output, bytes_of(device_, output));
  };
  std::ranges::for_each(journal_.slices, spoil);
  std::ranges::for_each(journal_.images, spoil);
}

double Rehearsal::run(const std::function<void()>& before, const std::function<void()>& after) {
  double seconds = 0;
  try {
    if (before) before();
    seconds = stream_.time();
    if (after) after();
  } catch (...) {
    undo();
    throw;
  }
  undo();
  return seconds;
}

}  // namespace spvdsl::detail::runtime

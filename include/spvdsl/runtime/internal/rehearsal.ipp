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
    for (const auto& image : journal_.images) save(image, image->bytes());
  });
  undo_->end();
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

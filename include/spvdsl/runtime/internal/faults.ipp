#include "spvdsl/runtime/internal/faults.hpp"

#include <algorithm>
#include <cstdio>

namespace spvdsl::detail::runtime {

Fault::~Fault() {
  if (is_reported_) return;
  try {
    std::rethrow_exception(error_);
  } catch (const std::exception& fault) {
    std::fprintf(stderr, "spvdsl: work that nothing waited for has failed: %s\n", fault.what());
  } catch (...) {
    std::fputs("spvdsl: work that nothing waited for has failed\n", stderr);
  }
}

void SpoiledMemory::add(std::shared_ptr<Fault> fault, const ByteRange& range) {
  // This bounds the list for a program that keeps failing and never reads its results. Past it, new faults count as the
  // last one in the list.
  constexpr size_t most_entries = 64;
  const std::scoped_lock lock(mutex_);
  prune();
  if (entries_.size() < most_entries) entries_.push_back({std::move(fault), {}});
  entries_.back().bytes.add(range);
  has_entries_ = true;
}

inline void follow_command(ByteSet& spoiled, std::span<const Touch> command) {
  const bool replaces = command.back().replaces;
  const bool is_spoiled = std::ranges::any_of(
      command, [&](const Touch& each) { return !(each.writes && replaces) && spoiled.overlaps(each.range); });
  for (const Touch& each : command) {
    if (each.writes && is_spoiled) spoiled.add(each.range);
    if (each.writes && !is_spoiled && replaces) spoiled.remove(each.range);
  }
}

void SpoiledMemory::follow(std::span<const Touch> commands) {
  if (!has_entries_) return;
  const std::scoped_lock lock(mutex_);
  for (size_t first = 0, last = 0; last < commands.size(); ++last) {
    if (!commands[last].ends_command) continue;
    for (Entry& each : entries_) follow_command(each.bytes, commands.subspan(first, last + 1 - first));
    first = last + 1;
  }
  prune();
}

void SpoiledMemory::forget(const ByteRange& range) {
  if (!has_entries_) return;
  const std::scoped_lock lock(mutex_);
  for (Entry& each : entries_) each.bytes.remove(range);
  prune();
}

void SpoiledMemory::require_sound(const ByteRange& range) {
  if (!has_entries_) return;
  const std::scoped_lock lock(mutex_);
  prune();
  std::exception_ptr first;
  for (const Entry& each : entries_) {
    if (!each.bytes.overlaps(range)) continue;
    const std::exception_ptr error = each.fault->report();
    if (!first) first = error;
  }
  if (first) std::rethrow_exception(first);
}

void SpoiledMemory::prune() {
  std::erase_if(entries_, [](const Entry& each) { return each.fault->is_reported() || each.bytes.empty(); });
  has_entries_ = !entries_.empty();
}

}  // namespace spvdsl::detail::runtime

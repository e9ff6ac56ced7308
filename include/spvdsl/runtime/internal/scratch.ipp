#include <algorithm>

#include "spvdsl/runtime/internal/stream_state.hpp"
#include "spvdsl/runtime/scratch.hpp"

namespace spvdsl {

Scratch::~Scratch() {
  for (auto& each : stream_.scratch) {
    if (each.borrower == this) each.borrower = nullptr;
  }
}

detail::runtime::RawBuffer Scratch::take_raw(size_t count, size_t element_size) {
  using namespace detail::runtime;
  const auto allocate = [&](size_t elements) {
    return RawBuffer(Access::make<Device>(stream_.device), elements, element_size, nullptr, Placement::device);
  };
  auto spare = std::ranges::find(stream_.scratch, nullptr, &StreamState::Spare::borrower);
  const bool is_reused = spare != stream_.scratch.end();
  if (!is_reused) {
    spare = stream_.scratch.insert(spare, {allocate(count)});
  } else if (const size_t held = spare->memory.size_bytes() / element_size; held < count) {
    // Growing by a quarter at least keeps sizes that creep up from allocating each time.
    spare->memory = allocate((std::max)(count, held + held / 4));
  }
  spare->borrower = this;
  // The last borrower's matrices are gone. A submitted stream refuses the next command anyway.
  if (is_reused && !stream_.is_submitted) {
    stream_.transfer(nullptr, [all = spare->memory.slice()](Recording& commands) {
      commands.hold(all.storage);
      commands.note(Overwriting{MemoryRange(all), {}});
    });
  }
  return spare->memory.part(0, count, element_size);
}

}  // namespace spvdsl

#include "allocations.hpp"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <new>

namespace {

struct Tally {
  size_t count = 0;
  ptrdiff_t bytes = 0, peak_bytes = 0;
};

thread_local Tally* tally = nullptr;

}  // namespace

void* operator new(size_t size) {
  void* memory = std::malloc(std::max<size_t>(size, 1));
  if (memory == nullptr) throw std::bad_alloc();
  if (tally != nullptr) {
    ++tally->count;
    tally->bytes += static_cast<ptrdiff_t>(malloc_usable_size(memory));
    tally->peak_bytes = std::max(tally->peak_bytes, tally->bytes);
  }
  return memory;
}

void operator delete(void* memory) noexcept {
  if (tally != nullptr) tally->bytes -= static_cast<ptrdiff_t>(malloc_usable_size(memory));
  std::free(memory);
}

void operator delete(void* memory, size_t /*size*/) noexcept { operator delete(memory); }

spvdsl::bench::Allocations spvdsl::bench::allocations_of(const std::function<void()>& work) {
  Tally counted;
  struct Counting {
    explicit Counting(Tally& into) { tally = &into; }
    ~Counting() { tally = nullptr; }
  } const counting(counted);
  work();
  return {counted.count, static_cast<size_t>(counted.peak_bytes)};
}

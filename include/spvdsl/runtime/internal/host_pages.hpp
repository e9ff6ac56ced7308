// The host's pages, as far as importing memory depends on them.
#pragma once

#if __has_include(<unistd.h>)
#include <unistd.h>
#endif

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "spvdsl/error.hpp"

namespace spvdsl::detail::runtime {

inline uint64_t host_page_size() {
#ifdef _SC_PAGESIZE
  return static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
#else
  return 4096;
#endif
}

/// Memory is imported in units of `alignment`, and the whole of each unit must be mapped. Only the pages that the
/// memory itself touches are sure to be.
inline void require_whole_units(std::span<const std::byte> memory, uint64_t alignment) {
  const uint64_t page = host_page_size();
  const auto start = reinterpret_cast<uintptr_t>(memory.data());
  const uint64_t after = (alignment - (start + memory.size()) % alignment) % alignment;
  if (start % alignment < page && after < page) return;
  throw Error("this device imports memory in units of " + std::to_string(alignment) +
              " bytes (minImportedHostPointerAlignment), which is more than a page: the memory must start and end on "
              "multiples of that");
}

}  // namespace spvdsl::detail::runtime

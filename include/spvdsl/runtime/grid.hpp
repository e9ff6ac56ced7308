#pragma once

#include <cstdint>
#include <memory>

#include "spvdsl/runtime/buffer.hpp"
#include "spvdsl/runtime/changing.hpp"
#include "spvdsl/runtime/internal/grid_state.hpp"

namespace spvdsl {

/// How much to launch. Make one as Groups, Threads or Indirect.
class Grid {
 protected:
  explicit Grid(detail::runtime::GridState state) : state_(std::move(state)) {}

 private:
  friend struct detail::runtime::Access;

  detail::runtime::GridState state_;
};

/// This many workgroups.
struct Groups : Grid {
  explicit Groups(uint64_t x, uint64_t y = 1, uint64_t z = 1) : Grid({.counts = {x, y, z}}) {}
  /// Any of the counts may be a Changing.
  template <class X, class Y = uint64_t, class Z = uint64_t>
    requires detail::runtime::SomeChanging<X, Y, Z>
  explicit Groups(const X& x, const Y& y = 1, const Z& z = 1) : Grid(detail::runtime::changing_grid(false, x, y, z)) {}
};

/// Whole workgroups, enough for this many invocations.
struct Threads : Grid {
  explicit Threads(uint64_t x, uint64_t y = 1, uint64_t z = 1) : Grid({.counts = {x, y, z}, .counts_threads = true}) {}
  /// Any of the counts may be a Changing.
  template <class X, class Y = uint64_t, class Z = uint64_t>
    requires detail::runtime::SomeChanging<X, Y, Z>
  explicit Threads(const X& x, const Y& y = 1, const Z& z = 1) : Grid(detail::runtime::changing_grid(true, x, y, z)) {}
};

/// As many workgroups as the first three elements of a buffer say when the launch runs. If one exceeds
/// DeviceLimits::group_count, none runs, and the launch throws KernelFault.
struct Indirect : Grid {
  explicit Indirect(const Buffer<uint32_t>& counts)
      : Grid({.indirect = std::make_shared<detail::runtime::RawBuffer>(detail::runtime::Access::raw(counts))}) {}
};

}  // namespace spvdsl

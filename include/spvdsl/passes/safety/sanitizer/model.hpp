// The terms in which the sanitizer thinks of memory and of what orders it.
#pragma once

#include <array>
#include <compare>

#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::detail::passes::sanitizer {

/// The narrowest group that holds two invocations. A scope is the number of levels that it covers.
enum Level : uint8_t { in_subgroup, in_workgroup, in_device, level_count };

/// Barriers and atomics order these two apart.
enum Space : uint8_t { shared_space, buffer_space, space_count };
inline constexpr std::array<Space, space_count> all_spaces = {shared_space, buffer_space};

enum Mode : uint8_t { plain_write, plain_read, atomic_write, atomic_read, mode_count };
inline constexpr std::array<Mode, mode_count> all_modes = {plain_write, plain_read, atomic_write, atomic_read};

constexpr bool only_reads(Mode mode) { return mode == plain_read || mode == atomic_read; }
constexpr bool is_atomic(Mode mode) { return mode >= atomic_write; }
constexpr bool conflict(Mode a, Mode b) { return !(only_reads(a) && only_reads(b)) && !(is_atomic(a) && is_atomic(b)); }

/// What an access does to each byte that it touches.
struct Action {
  Mode mode = plain_read;
  uint8_t scope = 0;
  /// It depends on what was there.
  bool reads = true;

  /// Beyond its scope, an atomic is a plain access.
  constexpr Mode mode_at(Level level) const {
    return level < scope ? mode : only_reads(mode) ? plain_read : plain_write;
  }
  friend constexpr auto operator<=>(const Action&, const Action&) = default;
};

inline uint8_t scope_in(const ir::Module& module, ir::Operand scope) {
  switch (scope.is_value() ? module.known(scope.value()).value_or(spv::ScopeDevice) : int64_t{spv::ScopeDevice}) {
    case spv::ScopeInvocation: return 0;
    case spv::ScopeSubgroup: return in_subgroup + 1;
    case spv::ScopeWorkgroup: return in_workgroup + 1;
    default: return level_count;
  }
}

/// The scope and semantics of a barrier or an atomic.
struct Order {
  uint8_t scope = 0;
  bool acquires = false, releases = false;
  std::array<bool, space_count> spaces{};

  Order() = default;
  Order(const ir::Module& module, ir::Value id)
      : scope(scope_in(module, ir::operand(module, id, ir::Role::memory_scope))) {
    const auto bits = static_cast<uint32_t>(module.known(ir::input(module, id, ir::Role::semantics)).value_or(0));
    const bool both = (bits & spv::MemorySemanticsAcquireReleaseMask) != 0;
    acquires = both || (bits & spv::MemorySemanticsAcquireMask) != 0;
    releases = both || (bits & spv::MemorySemanticsReleaseMask) != 0;
    spaces = {(bits & spv::MemorySemanticsWorkgroupMemoryMask) != 0,
              (bits & spv::MemorySemanticsUniformMemoryMask) != 0};
  }

  bool covers(Space space, Level level) const { return spaces[space] && level < scope; }
};

/// Of a split barrier, only the half that waits counts.
inline bool waits(spv::Op op) { return op == spv::OpControlBarrier || op == spv::OpControlBarrierWaitINTEL; }

/// Who waits for whom at such a barrier.
inline Level level_of_barrier(const ir::Module& module, ir::Value id) {
  return scope_in(module, ir::operand(module, id, ir::Role::execution_scope)) > in_workgroup ? in_workgroup
                                                                                             : in_subgroup;
}

}  // namespace spvdsl::detail::passes::sanitizer

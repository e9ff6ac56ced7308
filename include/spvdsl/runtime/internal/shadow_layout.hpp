// Lays out the shadow buffer of one sanitized dispatch. passes/safety/sanitizer/shadow_plan.hpp describes it.
#pragma once

#include <optional>
#include <vector>

#include "spvdsl/passes/safety/sanitizer/shadow_plan.hpp"
#include "spvdsl/runtime/internal/live_addresses.hpp"

namespace spvdsl::detail::runtime {

struct SanitizedDispatch {
  /// One for each of ShadowPlan::buffers.
  std::vector<ByteRange> buffers{};
  std::vector<LiveAddresses::Entry> live{};
  /// The memory that the kernel is meant to reach by address, if the launch can tell.
  std::optional<std::vector<ByteRange>> reached{};
  /// Nothing for an indirect grid.
  std::optional<uint64_t> workgroups{};
  bool is_on_cpu = false;
};

struct ShadowLayout {
  /// Its first words. The rest are zeros.
  std::vector<uint32_t> start;
  /// If this is more than 32 bits can count, `start` is of no use.
  uint64_t words = 0;
};

ShadowLayout lay_out_shadow(const ShadowPlan& plan, const SanitizedDispatch& dispatch);

}  // namespace spvdsl::detail::runtime

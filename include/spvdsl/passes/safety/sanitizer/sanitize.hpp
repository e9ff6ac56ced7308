// Makes a kernel find its own races, reads of unwritten shared memory, divergent barriers and stray addresses.
#pragma once

#include "spvdsl/emit_options.hpp"
#include "spvdsl/ir/core/module.hpp"
#include "spvdsl/passes/safety/sanitizer/shadow_plan.hpp"

namespace spvdsl::detail::passes {

struct SanitizeFor {
  /// The module must be specialised with these later. The others keep their defaults.
  ir::List<SpecValue> constants;
  /// Two of the launch's buffers share memory.
  bool buffers_overlap = false;
};

/// What it finds is recorded as failures. The module gains a buffer, which it describes in `plan`.
SPVDSL_INLINE ir::Module sanitize(const ir::Module& module, const SanitizeFor& launch, ShadowPlan& plan);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/safety/sanitizer/sanitize.ipp"
#endif

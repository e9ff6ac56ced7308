// Makes a kernel report to the host through a storage buffer, which needs no layer and no extension.
#pragma once

#include "spvdsl/ir/core/module.hpp"
#include "spvdsl/passes/safety/kernel_log.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE bool prints(const ir::Module& module);

/// Turns each debug print into a record in the log that it describes in `log`. With `checked`, an index out of range
/// is recorded as a failure, and a write through it does nothing.
SPVDSL_INLINE ir::Module instrument(const ir::Module& module, bool checked, KernelLog& log);

/// Bounds notes cannot be emitted, so a module that is not instrumented must lose them.
SPVDSL_INLINE void remove_bounds_notes(ir::Module& module);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/safety/instrument.ipp"
#endif

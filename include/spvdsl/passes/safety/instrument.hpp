// Makes a kernel check its accesses, and report to the host through a storage buffer. That needs no layer and no
// extension.
#pragma once

#include "spvdsl/passes/compilation.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE bool prints(const ir::Module& module);

/// Turns each debug print into a record in the compilation's log. In a checked launch, an access that is out of range
/// is recorded as a failure too, and is not made. The module must be specialised, and not yet optimised.
SPVDSL_INLINE void instrument(Compilation& work);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/safety/instrument.ipp"
#endif

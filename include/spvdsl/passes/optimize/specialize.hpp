// Gives specialisation constants their values, and folds what follows from them, types included.
#pragma once

#include "spvdsl/emit_options.hpp"
#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::passes {

/// With `fix_all`, constants that are given no value take their defaults. Throws at an id that the module lacks, and at
/// a value that does not fit its constant. With `is_checked`, an index that has become out of range is left for the
/// checks to report.
SPVDSL_INLINE ir::Module specialize(const ir::Module& module, ir::List<SpecValue> values, bool fix_all,
                                    bool is_checked = false);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/optimize/specialize.ipp"
#endif

#pragma once

#include <string>

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::ir {

/// The globals and the functions in use, one instruction a line, with constants written where they are used.
SPVDSL_INLINE std::string dump(const Module& module);

}  // namespace spvdsl::detail::ir

#ifndef SPVDSL_COMPILED
#include "spvdsl/ir/text/dump.ipp"
#endif

#pragma once

#include <string>

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::ir {

/// All that the entry point uses, but for source places, as text that parse() reads back. parse.hpp has the grammar.
SPVDSL_INLINE std::string dump(const Module& module);

}  // namespace spvdsl::detail::ir

#ifndef SPVDSL_COMPILED
#include "spvdsl/ir/text/dump.ipp"
#endif

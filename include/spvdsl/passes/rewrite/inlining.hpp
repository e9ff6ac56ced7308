// Puts a function's body in place of a call to it.
#pragma once

#include "spvdsl/passes/rewrite/rewriter.hpp"

namespace spvdsl::detail::passes {

/// Moves a copy of a function's body to the cursor, with its returns turned into jumps to its end. Gives the result, or
/// none if `result_type` is void. A function that returns early leaves variables, for promote_variables to take.
SPVDSL_INLINE Value inline_body(ir::Builder& b, ir::RegionId body, TypeId result_type);

/// Rewrites a function's body at the pass's cursor. The arguments belong to `out`, and may be of other types than the
/// parameters: a pointer into a buffer for a device address, say.
SPVDSL_INLINE Value inline_call(Rewriter& pass, ir::FunctionId old, ir::Values arguments);

/// Refuses to inline this function into a module that has grown too large.
SPVDSL_INLINE void require_room_to_inline(const ir::Module& module, std::string_view function_name);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/rewrite/inlining.ipp"
#endif

// GL_EXT_descriptor_heap and GL_EXT_structured_descriptor_heap: arrays and blocks that are views of a heap.
#pragma once

#include "check/declarations.hpp"

namespace spvdsl::glsl::detail {

/// Whether the declaration is a view of a heap, or a buffer_type for one.
bool concerns_heap(const Qualifiers& qualifiers);
/// The value of `heap_offset`: a static uint, or a variable that is given one before main() starts.
ir::Value parse_heap_offset(Checker& c);
/// A uniform that is no block.
SymbolId declare_heap_handles(Checker& c, Declarator& declarator);
/// From the opening brace on.
void parse_heap_block(Checker& c, const Qualifiers& qualifiers, const Token& name);

/// The pointer to a view, moved by its heap_offset.
ir::Value start_of_view(Checker& c, const Symbol& view);
/// The block behind a buffer's descriptor.
Expr open_buffer_descriptor(Checker& c, const Expr& descriptor);
/// Fails for an array or a struct that holds descriptors in a heap, which has no value and cannot be passed.
void require_single_descriptor(Checker& c, const Expr& e);

}  // namespace spvdsl::glsl::detail

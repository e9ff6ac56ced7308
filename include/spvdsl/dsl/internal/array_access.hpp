// Where in an array a cooperative load or store begins.
#pragma once

#include "spvdsl/dsl/internal/trace.hpp"

namespace spvdsl::detail::dsl {

struct ArrayAccess {
  ir::Value array, element;
};

enum class Reach : uint8_t { buffers, buffers_and_shared };

/// `offset` is an index into the span.
inline ArrayAccess access_array(Trace& t, const Handle& span, ir::Value offset, Reach reach) {
  uint32_t array = t.check(span);
  if (const Lvalue at = t.lvalues[array]; at.kind == Lvalue::Kind::window) {
    array = at.parent;
    offset = t.add_indices(at.value, offset);
  }
  if (t.lvalues[t.root(array)].kind != Lvalue::Kind::memory) {
    t.module.refuse("cooperative types cannot be loaded from or stored to a local Array");
  }
  const ir::Value pointer = t.address(array);
  const bool is_shared = t.module.type_of(pointer).storage == spv::StorageClassWorkgroup;
  if (is_shared && reach == Reach::buffers) t.module.refuse("this operation needs a buffer, not shared memory");
  if (!is_shared && t.module.header.indexing_64bit) offset = t.b.convert(offset, t.module.integer(64, false));
  return {pointer, offset};
}

/// Devices rely on these alignments, so a constant that breaks one is refused. `count` counts elements.
inline void check_alignment(Trace& t, ir::Value count, uint64_t element_size, uint64_t alignment, const char* what) {
  const uint64_t bytes = static_cast<uint64_t>(t.module.known(count).value_or(0)) * element_size;
  if (bytes % alignment == 0) return;
  t.module.refuse({what, " is ", bytes, " bytes, and must be a multiple of ", alignment});
}

}  // namespace spvdsl::detail::dsl

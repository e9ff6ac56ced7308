#include "spvdsl/dsl/resource_array.hpp"

#include "spvdsl/dsl/internal/trace.hpp"
#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::detail::dsl {

SPVDSL_INLINE Handle resource_in(const Handle& array, const Arg& index) {
  const Handle chosen = element(array, index);
  Trace& t = Trace::at(index.at, array);
  const ir::Value pointer = t.address(chosen.lvalue);
  if (!t.module.is_static(ir::input(t.module, pointer, ir::Role::index)))
    t.module.edit(pointer).marks |= ir::mark_non_uniform;
  return t.add({.kind = Lvalue::Kind::memory, .read_only = t.lvalues[array.lvalue].read_only, .pointer = pointer});
}

}  // namespace spvdsl::detail::dsl

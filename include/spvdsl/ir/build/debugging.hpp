// The instructions that serve debugging.
#pragma once

#include <string_view>

#include "spvdsl/ir/build/builder.hpp"
#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::detail::ir {

/// `op` is own::OpPrint or own::OpFailure. The values are scalars, vectors, matrices or device addresses.
inline void print(Builder& b, spv::Op op, std::string_view format, Values values) {
  constexpr uint32_t print_instruction = 1;
  const Text set = b.module.add_text("NonSemantic.DebugPrintf");
  const Text text = b.module.add_text(format);
  SmallList<Operand> operands{
      {Operand::Kind::import, set.index}, literal(print_instruction), {Operand::Kind::string, text.index}};
  for (const Value value : values) operands.push_back(value);
  b.emit(op, void_type, operands);
}

/// Whether it is a print or the report of a failed assertion.
inline bool is_print(const Module& module, Value id) {
  return (module[id].op() == own::OpPrint || module[id].op() == own::OpFailure) &&
         (module[id].marks & mark_opaque) == 0;
}

/// `position`, with a note for the checks that it is element `index` of a view of `length` elements. Compiling
/// removes every such note before it optimises.
inline Value with_bounds_note(Builder& b, Value position, Value index, Value length) {
  return b.emit(own::OpBoundsNote, b.module.type_id(position), {position, index, length});
}

inline bool is_bounds_note(const Module& module, Value id) {
  return module[id].op() == own::OpBoundsNote && (module[id].marks & mark_opaque) == 0;
}

}  // namespace spvdsl::detail::ir

// The instructions that serve debugging.
#pragma once

#include <string_view>

#include "spvdsl/ir/build/builder.hpp"

namespace spvdsl::detail::ir {

inline constexpr std::string_view debug_printf_set = "NonSemantic.DebugPrintf";
/// The name of a print that reports a failure.
inline constexpr std::string_view failure_name = "failure";
inline constexpr uint32_t first_printed_operand = 3;

/// The values are scalars, vectors, matrices or device addresses.
inline Value debug_printf(Builder& b, std::string_view format, Values values) {
  constexpr uint32_t print_instruction = 1;
  const Text set = b.module.add_text(debug_printf_set);
  const Text text = b.module.add_text(format);
  SmallList<Operand> operands{
      {Operand::Kind::import, set.index}, literal(print_instruction), {Operand::Kind::string, text.index}};
  for (const Value value : values) operands.push_back(value);
  const Value print = b.emit(spv::OpExtInst, void_type, operands);
  b.module.edit(print).marks |= mark_opaque;
  return print;
}

inline bool is_debug_printf(const Module& module, Value id) {
  if (module[id].op() != spv::OpExtInst) return false;
  const OperandView with = module.operands(id);
  return with.size() >= first_printed_operand && with[2].kind == Operand::Kind::string &&
         module[Text{with[0].word}] == debug_printf_set;
}

/// `position`, with a note for checked mode that it is element `index` of a view of `length` elements. Compiling
/// removes every such note before any other pass runs.
inline Value bounded(Builder& b, Value position, Value index, Value length) {
  return b.emit(spv::OpNop, b.module.type_id(position), {position, index, length});
}

inline bool is_bounded(const Module& module, Value id) {
  return module[id].op() == spv::OpNop && module[id].operands.size == 3 && (module[id].marks & mark_opaque) == 0;
}

}  // namespace spvdsl::detail::ir

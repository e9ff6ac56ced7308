#include "spvdsl/passes/lower/matrix/decoding.hpp"

#include "spvdsl/ir/core/layout.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE Expr DecodingRewriter::decode(ir::FunctionId function, const RawMemory& blocks, Expr index, Value block,
                                            Value within_block) {
  const TypeId pointee = in.type_of(in[function].parameter(0)).element;
  const ir::Packing packing = in.declaration(pointee).packing;
  const uint64_t size = ir::round_up(ir::size_of(in, pointee), ir::alignment_of(in, pointee, packing));
  const RawMemory* const outer = std::exchange(blocks_, &blocks);
  const Value element = inline_call(function, {index * size, block, within_block});
  blocks_ = outer;
  return expr(element);
}

SPVDSL_INLINE bool DecodingRewriter::is_offset(Value old) {
  return in.type_of(old).is_address() && value(old).type_id() == ir::uint_type;
}

/// Gives the plain twin of the type.
SPVDSL_INLINE Expr DecodingRewriter::load_laid(TypeId laid, Expr offset) {
  const ir::Type whole = out[laid];
  if (whole.is_scalar()) return blocks_->load(whole.stores_bool ? ir::uint_type : laid, offset).to(out.plain(laid));
  if (whole.is_address()) return expr(b.bitcast(load_laid(out.vector(ir::uint_type, 2), offset), laid));
  ir::SmallList<Value> parts;
  for (uint32_t i = 0; i < whole.length; ++i)
    parts.push_back(load_laid(out.part_type(laid, i), offset + offset_of_part(laid, u32(i))));
  return expr(b.construct(out.plain(laid), parts));
}

SPVDSL_INLINE Value DecodingRewriter::rewrite_in_decoder(Value old) {
  const spv::Op op = op_of(old);
  const ir::OperandView with = in.operands(old);
  const ir::Type result = in.type_of(old);
  if (op == spv::OpVariable && in[result.element].is_address() && (with.empty() || is_offset(with.value(0)))) {
    return b.variable(ir::uint_type, with.empty() ? Value{} : operand(old, 0).id());
  }
  if (op == spv::OpLoad && !is_offset(with.value(0)) && result.is_address()) return operand(old, 0).load();
  if (op == spv::OpCopyLogical) return b.relayout(operand(old, 0), type(in.type_id(old)));

  bool takes_offset = false;
  for (const ir::Operand each : with) takes_offset = takes_offset || (each.is_value() && is_offset(each.value()));
  if (op == spv::OpStore && in.type_of(with.value(1)).is_address()) {
    const Expr variable = operand(old, 0);
    if (variable.type().kind == ir::Kind::pointer && variable.type().element == operand(old, 1).type_id())
      return copy(old);
    takes_offset = true;
  }
  if (!takes_offset) return copy(old);
  if (op == spv::OpFunctionCall) return inline_call(with[0].function(), values(with.from(1)));
  if (op == spv::OpBitcast && result.is_address()) return operand(old, 0);
  if (op == spv::OpLoad) {
    const Expr loaded = load_laid(type(in.type_of(with.value(0)).element), operand(old, 0));
    return result.kind <= ir::Kind::vector ? b.relayout(loaded, type(in.type_id(old))) : loaded.id();
  }
  if (op == spv::OpAccessChain) {
    const Expr start = operand(old, 0);
    return start + offset_of_part(type(in.type_of(with.value(0)).element), operand(old, 1).to(ir::uint_type));
  }
  out.refuse("to be lowered, a decode function may only cast its block's address, pass it on and read through it");
}

SPVDSL_INLINE Value DecodingRewriter::rewrite(Value old) {
  return blocks_ != nullptr && in[old].phase == ir::Phase::run_time ? rewrite_in_decoder(old) : copy(old);
}

}  // namespace spvdsl::detail::passes

#include "spvdsl/passes/lower/matrix/decoding.hpp"

#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/passes/rewrite/inlining.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE Expr BlockDecoder::decode(ir::FunctionId function, const RawMemory& blocks, Expr index, Value block,
                                        Value within_block) {
  const TypeId pointee = pass_.in.type_of(pass_.in[function].parameter(0)).element;
  const ir::Packing packing = pass_.in.declaration(pointee).packing;
  const uint64_t size = ir::round_up(ir::size_of(pass_.in, pointee), ir::alignment_of(pass_.in, pointee, packing));
  const RawMemory* const outer = std::exchange(blocks_, &blocks);
  const Value element = inline_call(pass_, function, {index * size, block, within_block});
  blocks_ = outer;
  return pass_.expr(element);
}

/// Whether a value was an address, and has become an offset.
SPVDSL_INLINE bool BlockDecoder::is_offset(Value old) {
  return pass_.in.type_of(old).is_address() && pass_.value(old).type_id() == ir::uint_type;
}

/// Reads a value of a laid type from the blocks, and gives it without its layout.
SPVDSL_INLINE Expr BlockDecoder::load_laid(TypeId laid, Expr offset) {
  const ir::Type whole = pass_.out[laid];
  if (whole.is_scalar())
    return blocks_->load(whole.stores_bool ? ir::uint_type : laid, offset).to(pass_.out.plain(laid));
  if (whole.is_address())
    return pass_.expr(pass_.b.bitcast(load_laid(pass_.out.vector(ir::uint_type, 2), offset), laid));
  ir::SmallList<Value> parts;
  for (uint32_t i = 0; i < whole.length; ++i)
    parts.push_back(load_laid(pass_.out.part_type(laid, i), offset + offset_of_part(laid, pass_.u32(i))));
  return pass_.expr(pass_.b.construct(pass_.out.plain(laid), parts));
}

SPVDSL_INLINE bool BlockDecoder::takes_offset(Value old) {
  for (const ir::Operand each : pass_.in.operands(old)) {
    if (each.is_value() && is_offset(each.value())) return true;
  }
  return false;
}

SPVDSL_INLINE Value BlockDecoder::rewrite_with_offset(Value old) {
  const spv::Op op = pass_.op_of(old);
  const ir::Type result = pass_.in.type_of(old);
  if (op == spv::OpFunctionCall) {
    return inline_call(pass_, ir::operand(pass_.in, old, Role::callee).function(),
                       pass_.values(ir::operands_from(pass_.in, old, Role::arguments)));
  }
  if (op == spv::OpBitcast && result.is_address()) return pass_.operand(old, Role::x);
  if (op != spv::OpLoad && op != spv::OpAccessChain) {
    pass_.out.refuse(
        "to be lowered, a decode function may only cast its block's address, pass it on and read through it");
  }
  const Expr start = pass_.operand(old, Role::pointer);
  const TypeId whole = pass_.type(pass_.in.type_of(ir::input(pass_.in, old, Role::pointer)).element);
  if (op == spv::OpAccessChain) return start + offset_of_part(whole, pass_.operand(old, Role::index).to(ir::uint_type));
  const Expr loaded = load_laid(whole, start);
  return result.kind <= ir::Kind::vector ? pass_.b.relayout(loaded, pass_.type(pass_.in.type_id(old))) : loaded.id();
}

SPVDSL_INLINE std::optional<Value> BlockDecoder::rewrite(Value old) {
  if (blocks_ == nullptr || pass_.in[old].phase != ir::Phase::run_time) return std::nullopt;
  const spv::Op op = pass_.op_of(old);
  const ir::Type result = pass_.in.type_of(old);
  // A variable that would hold the address holds the offset.
  if (op == spv::OpVariable && pass_.in[result.element].is_address()) {
    if (!ir::has_operand(pass_.in, old, Role::initial)) return pass_.b.variable(ir::uint_type);
    if (is_offset(ir::input(pass_.in, old, Role::initial)))
      return pass_.b.variable(ir::uint_type, pass_.operand(old, Role::initial));
  }
  if (op == spv::OpLoad && !is_offset(ir::input(pass_.in, old, Role::pointer)) && result.is_address()) {
    return pass_.operand(old, Role::pointer).load().id();
  }
  if (op == spv::OpCopyLogical) return pass_.b.relayout(pass_.operand(old, Role::x), pass_.type(pass_.in.type_id(old)));
  const bool has_offset = takes_offset(old);
  if (op == spv::OpStore && pass_.in.type_of(ir::input(pass_.in, old, Role::stored)).is_address()) {
    const ir::Type variable = pass_.operand(old, Role::pointer).type();
    if (variable.kind == ir::Kind::pointer && variable.element == pass_.operand(old, Role::stored).type_id())
      return std::nullopt;
    return rewrite_with_offset(old);
  }
  return has_offset ? std::optional(rewrite_with_offset(old)) : std::nullopt;
}

}  // namespace spvdsl::detail::passes

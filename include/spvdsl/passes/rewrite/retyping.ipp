#include "spvdsl/passes/rewrite/retyping.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE RetypedPointer Retyping::part(const ir::Type& whole, const RetypedPointer& target, Value index) {
  if (target.column) return {target.pointer[index][target.column]};
  const bool is_array_of_rows = whole.row_major && target.pointer.module()[target.pointer.type().element].is_array();
  return is_array_of_rows ? RetypedPointer{target.pointer, index} : RetypedPointer{target.pointer[index]};
}

SPVDSL_INLINE bool Retyping::kept_its_type(TypeId whole, const RetypedPointer& target) {
  return !target.column && in[whole].kind != ir::Kind::structure && !in[whole].is_array() &&
         target.pointer.type().element == type(whole);
}

SPVDSL_INLINE Expr Retyping::load(TypeId whole, const RetypedPointer& target) {
  const ir::Type source = in[whole];
  const TypeId result = out.plain(type(whole));
  if (kept_its_type(whole, target)) return target.pointer.load();
  if (source.is_scalar()) return convert_scalar(target.pointer.load(), result);
  if (source.is_array()) {
    const Expr copy = local(b, result);
    repeat(expr(out.length_of(result)), source.length <= 16, [&](Expr i) {
      const Expr element = load(source.element, part(source, target, i));
      copy[i].store(element);
    });
    return copy.load();
  }
  ir::SmallList<Value> parts;
  for (uint32_t i = 0; i < source.length; ++i)
    parts.push_back(load(in.part_type(whole, i), part(source, target, u32(i))));
  return expr(b.construct(result, parts));
}

SPVDSL_INLINE void Retyping::store(TypeId whole, const RetypedPointer& target, Expr value) {
  const ir::Type source = in[whole];
  if (kept_its_type(whole, target)) return target.pointer.store(value);
  if (source.is_scalar()) return target.pointer.store(convert_scalar(value, out.plain(target.pointer.type().element)));
  if (source.is_array()) {
    const Expr copy = spill(value);
    return repeat(expr(out.length_of(value.type_id())), source.length <= 16, [&](Expr i) {
      const Expr element = copy[i].load();
      store(source.element, part(source, target, i), element);
    });
  }
  for (uint32_t i = 0; i < source.length; ++i) {
    const Expr each = value[i];
    store(in.part_type(whole, i), part(source, target, u32(i)), each);
  }
}

SPVDSL_INLINE RetypedPointer Retyping::retyped_pointer(Value old_pointer) {
  return {value(old_pointer), columns_[old_pointer.index]};
}

SPVDSL_INLINE Value Retyping::rewrite(Value old) {
  const spv::Op op = op_of(old);
  // From here on, what is loaded from retyped memory is plain, and what is stored is made so.
  const auto plain = [&](Expr x) { return expr(b.relayout(x, out.plain(x.type_id()))); };
  if (op == spv::OpCopyLogical) return plain(operand(old, 0));
  if (op != spv::OpAccessChain && op != spv::OpLoad && op != spv::OpStore) return copy(old);
  const Value pointer = in.operands(old).value(0);
  const TypeId whole = in.type_of(pointer).element;
  if (op == spv::OpStore) {
    const RetypedPointer target = retyped_pointer(pointer);
    const Expr stored = plain(operand(old, 1));
    is_retyped(pointer) ? store(whole, target, stored) : target.pointer.store(stored);
    return {};
  }
  if (!is_retyped(pointer)) return copy(old);
  const RetypedPointer target = retyped_pointer(pointer);
  if (op == spv::OpLoad)
    return b.relayout(load(whole, target), in[whole].kind <= ir::Kind::vector ? type(whole) : out.plain(type(whole)));
  if (!target.column && !in[whole].row_major) return copy(old);
  const RetypedPointer found = part(in[whole], target, operand(old, 1));
  columns_[old.index] = found.column;
  return found.pointer;
}

}  // namespace spvdsl::detail::passes

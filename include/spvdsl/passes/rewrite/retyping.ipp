#include "spvdsl/passes/rewrite/retyping.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE RetypedMemory::Pointer RetypedMemory::part(const ir::Type& whole, const Pointer& target, Value index) {
  if (target.column) return {target.pointer[index][target.column]};
  const bool is_array_of_rows = whole.row_major && target.pointer.module()[target.pointer.type().element].is_array();
  return is_array_of_rows ? Pointer{target.pointer, index} : Pointer{target.pointer[index]};
}

SPVDSL_INLINE bool RetypedMemory::kept_its_type(TypeId whole, const Pointer& target) {
  return !target.column && pass_.in[whole].kind != ir::Kind::structure && !pass_.in[whole].is_array() &&
         target.pointer.type().element == pass_.type(whole);
}

SPVDSL_INLINE Expr RetypedMemory::load(TypeId whole, const Pointer& target) {
  const ir::Type source = pass_.in[whole];
  const TypeId result = pass_.out.plain(pass_.type(whole));
  if (kept_its_type(whole, target)) return target.pointer.load();
  if (source.is_scalar()) return convert_(target.pointer.load(), result);
  if (source.is_array()) {
    const Expr copy = local(pass_.b, result);
    repeat(pass_.expr(pass_.out.length_of(result)), source.length <= 16, [&](Expr i) {
      const Expr element = load(source.element, part(source, target, i));
      copy[i].store(element);
    });
    return copy.load();
  }
  ir::SmallList<Value> parts;
  for (uint32_t i = 0; i < source.length; ++i)
    parts.push_back(load(pass_.in.part_type(whole, i), part(source, target, pass_.u32(i))));
  return pass_.expr(pass_.b.construct(result, parts));
}

SPVDSL_INLINE void RetypedMemory::store(TypeId whole, const Pointer& target, Expr value) {
  const ir::Type source = pass_.in[whole];
  if (kept_its_type(whole, target)) return target.pointer.store(value);
  if (source.is_scalar()) return target.pointer.store(convert_(value, pass_.out.plain(target.pointer.type().element)));
  if (source.is_array()) {
    const Expr copy = spill(value);
    return repeat(pass_.expr(pass_.out.length_of(value.type_id())), source.length <= 16, [&](Expr i) {
      const Expr element = copy[i].load();
      store(source.element, part(source, target, i), element);
    });
  }
  for (uint32_t i = 0; i < source.length; ++i) {
    const Expr each = value[i];
    store(pass_.in.part_type(whole, i), part(source, target, pass_.u32(i)), each);
  }
}

SPVDSL_INLINE std::optional<Value> RetypedMemory::rewrite(Value old) {
  const spv::Op op = pass_.op_of(old);
  // A load from retyped memory gives a value without layout, so whatever is copied or stored is made such a value too.
  const auto plain = [&](Expr x) { return pass_.expr(pass_.b.relayout(x, pass_.out.plain(x.type_id()))); };
  if (op == spv::OpCopyLogical) return plain(pass_.operand(old, Role::x)).id();
  if (op != spv::OpAccessChain && op != spv::OpLoad && op != spv::OpStore) return std::nullopt;
  const Value pointer = ir::input(pass_.in, old, Role::pointer);
  const TypeId whole = pass_.in.type_of(pointer).element;
  if (op == spv::OpStore) {
    const Pointer target{pass_.value(pointer), columns_[pointer.index]};
    const Expr stored = plain(pass_.operand(old, Role::stored));
    is_retyped_(pointer) ? store(whole, target, stored) : target.pointer.store(stored);
    return Value{};
  }
  if (!is_retyped_(pointer)) return std::nullopt;
  const Pointer target{pass_.value(pointer), columns_[pointer.index]};
  if (op == spv::OpLoad)
    return pass_.b.relayout(load(whole, target), pass_.in[whole].kind <= ir::Kind::vector
                                                     ? pass_.type(whole)
                                                     : pass_.out.plain(pass_.type(whole)));
  if (!target.column && !pass_.in[whole].row_major) return std::nullopt;
  const Pointer found = part(pass_.in[whole], target, pass_.operand(old, Role::index));
  columns_[old.index] = found.column;
  return found.pointer.id();
}

}  // namespace spvdsl::detail::passes

#include "spvdsl/dsl/internal/record.hpp"

#include "spvdsl/dsl/internal/by_component.hpp"
#include "spvdsl/dsl/internal/trace.hpp"
#include "spvdsl/ir/build/debugging.hpp"
#include "spvdsl/ir/build/expr.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/lower/numeric/float_codes.hpp"

namespace spvdsl::detail::dsl {

SPVDSL_INLINE CallSite last_call_site() {
  const Trace* trace = Trace::current();
  return trace != nullptr ? trace->place() : CallSite{};
}

SPVDSL_INLINE void* allocate(size_t size) { return Trace::at(CallSite{}).allocate(size); }

SPVDSL_INLINE Handle zero(const TypeInfo& type, Args extents, CallSite at) {
  Trace& t = Trace::at(at);
  return t.variable(t.module.zero(t.shaped(type, extents)));
}

inline ir::Value diagonal(Trace& t, ir::TypeId matrix, ir::Value scalar) {
  const ir::TypeId column = t.module[matrix].element;
  ir::SmallList<ir::Value> columns;
  for (uint32_t c = 0; c < t.module[matrix].length; ++c) {
    const ir::Value zeros = t.module.zero(column);
    columns.push_back(c < t.module[column].length ? t.b.insert(zeros, c, scalar) : zeros);
  }
  return t.b.construct(matrix, columns);
}

SPVDSL_INLINE Handle fill(const TypeInfo& type, Args extents, const Arg& value) {
  Trace& t = Trace::at(value);
  const ir::TypeId filled = t.shaped(type, extents);
  if (type.kind == TypeKind::matrix && value.type->kind != TypeKind::matrix)
    return t.variable(diagonal(t, filled, t.value(value)));
  return t.variable(t.value(value, filled));
}

SPVDSL_INLINE Handle copy(const Arg& value) {
  Trace& t = Trace::at(value);
  return t.variable(t.value(value));
}

/// Adds the conversions that SPIR-V lacks: between plain and cooperative vectors, and to the microscaling types.
inline ir::Value convert_value(ir::Builder& b, ir::Value x, ir::TypeId to, bool saturate) {
  const ir::Type from = b.module.type_of(x), target = b.module[to];
  if (target.of_microscaled() && b.module.scalar_of(b.module.type_id(x)) != b.module.scalar_of(to)) {
    const ir::Value encoded = passes::to_microscaling({b, as_plain(b, x)}, target.format, saturate);
    return target.is_cooperative() ? as_cooperative(b, encoded) : encoded;
  }
  if (from.kind != target.kind)
    x = target.kind == ir::Kind::coop_vector ? as_kind(b, b.convert_scalars(x, target.element), target.kind)
                                             : as_plain(b, x);
  return saturate && !target.of_microscaled() ? b.convert_saturating(x, to) : b.convert(x, to);
}

SPVDSL_INLINE Handle convert(const TypeInfo& type, const Arg& value) {
  Trace& t = Trace::at(value);
  const ir::Value given = t.value(value);
  const ir::TypeId to = t.host.plain_like(type, t.module.type_id(given));
  if (!t.module.type_of(given).is_scalar() || t.module[to].is_scalar())
    return t.variable(convert_value(t.b, given, to, false));
  const ir::Value scalar = convert_value(t.b, given, t.module.scalar_of(to), false);
  return t.variable(type.kind == TypeKind::matrix ? diagonal(t, to, scalar) : t.b.splat(to, scalar));
}

SPVDSL_INLINE Handle convert_saturating(const TypeInfo& type, const Arg& value) {
  Trace& t = Trace::at(value);
  const ir::Value given = t.value(value);
  return t.variable(convert_value(t.b, given, t.host.plain_like(type, t.module.type_id(given)), true));
}

inline uint32_t largest_of(const ir::Type& integer) {
  return (1U << (integer.bits - (integer.is_signed ? 1U : 0U))) - 1;
}

SPVDSL_INLINE Handle encode_normalized(const TypeInfo& scalar, const Arg& value) {
  Trace& t = Trace::at(value);
  const ir::TypeId bits = t.host.plain(scalar);
  const ir::Expr x = ir::Expr(t.b, t.value(value)).to(ir::float_type);
  const ir::Expr lowest = x.like(t.module[bits].is_signed ? -1 : 0);
  // NaN fails all three comparisons.
  const ir::Expr low = t.module[bits].is_signed ? choose(x <= lowest, lowest, x.like(0)) : lowest;
  const ir::Expr above = choose(x > lowest, x, low);
  const ir::Expr clamped = choose(x >= 1, x.like(1), above);
  return t.variable(extended(GLSLstd450RoundEven, clamped * largest_of(t.module[bits])).to(bits));
}

SPVDSL_INLINE Handle decode_normalized(const Arg& value) {
  Trace& t = Trace::at(value);
  const ir::Expr bits(t.b, t.value(value));
  const ir::Expr fraction = bits.to(ir::float_type) / largest_of(bits.type());
  return t.variable(bits.type().is_signed ? extended(GLSLstd450FMax, fraction, -1) : fraction);
}

SPVDSL_INLINE Handle reinterpret_bits(const TypeInfo& type, const Arg& value) {
  Trace& t = Trace::at(value);
  const ir::Value given = t.value(value);
  const ir::TypeId to = type.count == dynamic ? t.host.plain_like(type, t.module.type_id(given)) : t.host.plain(type);
  return t.variable(t.b.bitcast(given, to));
}

SPVDSL_INLINE Handle extract_bits(const TypeInfo& scalar, const Arg& bits, const Arg& offset) {
  Trace& t = Trace::at(bits);
  const ir::Value source = t.value(bits);
  const ir::Value first = t.b.convert(t.index(offset), ir::uint_type);
  const ir::TypeId extracted = t.host.plain(scalar);
  if (t.module.known(first).value_or(0) + t.module[extracted].bits > t.module.type_of(source).bits) {
    t.module.refuse("bitcast_extract runs past the end of its source");
  }
  return t.variable(t.b.bitcast_extract(source, first, extracted));
}

/// The columns of a matrix that is given as any mixture of scalars and vectors.
inline ir::SmallList<ir::Value> as_columns(Trace& t, ir::TypeId column, ir::Values parts) {
  ir::SmallList<ir::Value> columns;
  ir::SmallList<ir::Value> pending;
  for (const ir::Value part : parts) {
    if (pending.empty() && t.module.type_id(part) == column) {
      columns.push_back(part);
      continue;
    }
    const ir::Type type = t.module.type_of(part);
    for (uint32_t i = 0; i < (type.is_scalar() ? 1 : type.length); ++i) {
      pending.push_back(type.is_scalar() ? part : t.b.extract(part, i));
      if (pending.size() == t.module[column].length)
        columns.push_back(t.b.construct(column, std::exchange(pending, {})));
    }
  }
  return columns;
}

SPVDSL_INLINE Handle construct(const TypeInfo& type, Args parts, CallSite at) {
  Trace& t = Trace::at(at, parts.empty() ? Handle{} : parts[0].handle);
  t.extent(Arg::integer(type.count, at));
  const ir::TypeId whole = t.host.plain(type);
  const bool is_aggregate = type.kind == TypeKind::array || type.kind == TypeKind::structure;
  ir::SmallList<ir::Value> values;
  for (uint32_t i = 0; i < parts.size(); ++i) {
    values.push_back(is_aggregate ? t.value(parts[i], t.module.part_type(whole, i)) : t.value(parts[i]));
  }
  if (type.kind == TypeKind::matrix) values = as_columns(t, t.module[whole].element, values);
  return t.variable(t.b.construct(whole, values));
}

SPVDSL_INLINE Handle broadcast_like(const Arg& model, const Arg& value) {
  Trace& t = Trace::at(model);
  const ir::TypeId shape =
      model.is_traced() ? t.module.plain(t.type_of(t.check(model.handle))) : t.host.plain(*model.type);
  const ir::Value given = t.value(value);
  if (t.module[shape].is_scalar() || !t.module.type_of(given).is_scalar()) return t.variable(given);
  return t.variable(t.b.splat(t.module.with_scalar(shape, t.module.type_id(given)), given));
}

SPVDSL_INLINE Handle unary(ir::Unary op, const Arg& x) {
  Trace& t = Trace::at(x);
  return t.variable(t.b.unary(op, t.value(x)));
}

inline ir::Value apply_binary(Trace& t, ir::Binary op, ir::Value left, ir::Value right) {
  if (op == ir::Binary::shift_left || op == ir::Binary::shift_right) {
    if (const auto count = t.module.known(right); count && (*count < 0 || *count >= t.module.type_of(left).bits)) {
      t.module.refuse({"the shift count ", *count, " is out of range for ", t.module.type_id(left)});
    }
  }
  const bool is_for_plain_vectors = op >= ir::Binary::equal || op == ir::Binary::remainder;
  if (is_for_plain_vectors && (t.module.type_of(left).is_cooperative() || t.module.type_of(right).is_cooperative())) {
    left = as_plain(t.b, left);
    return as_cooperative(t.b, t.b.binary(op, left, as_plain(t.b, right)));
  }
  return t.b.binary(op, left, right);
}

SPVDSL_INLINE Handle binary(ir::Binary op, const Arg& left, const Arg& right) {
  Trace& t = Trace::at(left.is_traced() ? left : right);
  const ir::Value first = t.value(left);
  return t.variable(apply_binary(t, op, first, t.value(right)));
}

SPVDSL_INLINE Handle compare_whole(const Arg& left, const Arg& right, bool equal) {
  Trace& t = Trace::at(left.is_traced() ? left : right);
  ir::Value first = as_plain(t.b, t.value(left));
  ir::Value second = as_plain(t.b, t.value(right));
  const bool first_is_scalar = t.module.type_of(first).is_scalar();
  const bool second_is_scalar = t.module.type_of(second).is_scalar();
  if (first_is_scalar && second_is_scalar) {
    return t.variable(t.b.binary(equal ? ir::Binary::equal : ir::Binary::not_equal, first, second));
  }
  if (first_is_scalar) first = t.b.splat(t.module.type_id(second), first);
  if (second_is_scalar) second = t.b.splat(t.module.type_id(first), second);
  const ir::Value same = t.b.all_equal(first, second);
  return t.variable(equal ? same : t.b.unary(ir::Unary::complement, same));
}

inline ir::Value length_value(Trace& t, uint32_t sequence, ir::TypeId result) {
  const Lvalue at = t.lvalues[sequence];
  if (at.kind == Lvalue::Kind::window) {
    if (at.count) return t.b.convert(at.count, result);
    const ir::Value whole = length_value(t, at.parent, result);
    return t.b.binary(ir::Binary::subtract, whole, t.b.convert(at.value, result));
  }
  const ir::TypeId type = t.type_of(sequence);
  if (t.module[type].kind != ir::Kind::runtime_array) return t.b.convert(t.module.length_of(type), result);
  const unsigned bits = t.module.header.indexing_64bit ? t.module[result].bits : 32;
  return t.b.convert(t.b.array_length(t.address(sequence), bits), result);
}

SPVDSL_INLINE Handle length_of(const Handle& sequence, bool wide, CallSite at) {
  Trace& t = Trace::at(at, sequence);
  return t.variable(length_value(t, t.check(sequence), wide ? t.module.integer(64, false) : ir::uint_type));
}

SPVDSL_INLINE void assign(const Handle& target, const Arg& value) {
  Trace& t = Trace::at(value.at, target);
  const uint32_t lvalue = t.check(target);
  t.write(lvalue, t.value(value, t.module.plain(t.type_of(lvalue))));
}

SPVDSL_INLINE void update(const Handle& target, ir::Binary op, const Arg& value) {
  Trace& t = Trace::at(value.at, target);
  const uint32_t lvalue = t.check(target);
  const ir::Value before = t.read(lvalue);
  t.write(lvalue, apply_binary(t, op, before, t.value(value)));
}

/// A part of a swizzle is a part of the vector beneath it.
inline Lvalue part_at(const Trace& t, uint32_t whole, uint32_t index) {
  const Lvalue& at = t.lvalues[whole];
  if (at.kind != Lvalue::Kind::swizzle) return {.kind = Lvalue::Kind::part, .parent = whole, .index = index};
  return {.kind = Lvalue::Kind::part, .parent = at.parent, .index = at.components[index]};
}

SPVDSL_INLINE Handle member(const Handle& whole, uint32_t index) {
  Trace& t = Trace::at(CallSite{}, whole);
  const uint32_t lvalue = t.check(whole);
  return t.add(part_at(t, lvalue, index), t.lvalues[lvalue].scope == 0);
}

inline void check_index(Trace& t, ir::Value index, uint64_t length) {
  if (const auto known = t.module.known(index); known && length != 0 && static_cast<uint64_t>(*known) >= length) {
    t.module.refuse({"the index ", *known, " is out of range for a length of ", length});
  }
}

inline ir::Value position_in_parent(Trace& t, const Lvalue& window, ir::Value index) {
  const ir::Value position = t.module.known(window.value) == 0 ? index : t.add_indices(window.value, index);
  if (!window.count) return position;
  const ir::Value reach = window.reach ? window.reach : window.count;
  const auto length = t.module.known(reach);
  if (length.value_or(0) == 0 || !t.module.known(index)) return ir::with_bounds_note(t.b, position, index, reach);
  check_index(t, index, static_cast<uint64_t>(*length));
  return position;
}

SPVDSL_INLINE Handle element(const Handle& whole, const Arg& index) {
  Trace& t = Trace::at(index.at, whole);
  uint32_t parent = t.check(whole);
  ir::Value position = t.index(index);
  const Lvalue at = t.lvalues[parent];
  if (at.kind == Lvalue::Kind::window) {
    position = position_in_parent(t, at, position);
    parent = at.parent;
  }
  const ir::Type type = t.module[t.type_of(parent)];
  const bool is_sized = type.kind != ir::Kind::coop_matrix && type.length != 0;
  if (is_sized) check_index(t, position, type.length);
  if (const auto known = t.module.known(position); known && is_sized) {
    return t.add(part_at(t, parent, static_cast<uint32_t>(*known)));
  }
  if (at.kind == Lvalue::Kind::swizzle) {
    ir::SmallList<ir::Value> components;
    for (uint32_t i = 0; i < at.index; ++i) components.push_back(t.module.u32(at.components[i]));
    position = t.b.extract(t.b.construct(t.module.vector(ir::uint_type, at.index), components), position);
    parent = at.parent;
  }
  // SPIR-V reads an index as signed, so a uint would reach only 2^31 elements unless it is widened.
  if (type.kind == ir::Kind::runtime_array && t.module.header.indexing_64bit && !t.is_overlaid(parent)) {
    position = t.b.convert(position, t.module.integer(64, false));
  }
  t.index_places.push_back(t.module.place);
  const auto written_at = static_cast<uint32_t>(t.index_places.size() - 1);
  return t.add({.kind = Lvalue::Kind::part, .parent = parent, .index = written_at, .value = position});
}

SPVDSL_INLINE Handle swizzle(const Handle& vector, const uint8_t* components, uint32_t count, CallSite at) {
  Trace& t = Trace::at(at, vector);
  const uint32_t whole = t.check(vector);
  const Lvalue first = part_at(t, whole, components[0]);
  if (count == 1) return t.add(first);
  Lvalue picked{.kind = Lvalue::Kind::swizzle, .parent = first.parent, .index = count};
  for (uint32_t i = 0; i < count; ++i)
    picked.components[i] = static_cast<uint8_t>(part_at(t, whole, components[i]).index);
  return t.add(picked);
}

// Address arithmetic is done on integers, since an access chain works only for offsets under 4 GiB.
SPVDSL_INLINE Handle advance(const Handle& address, ir::Binary op, const Arg& elements, size_t element_size) {
  Trace& t = Trace::at(elements.at, address);
  const ir::Value start = t.read(address);
  const ir::TypeId u64 = t.module.type_id(start);
  const ir::Value count = t.b.convert(t.value(elements), u64);
  const ir::Value bytes = t.b.binary(ir::Binary::multiply, count, t.module.constant(u64, element_size));
  return t.variable(t.module.known(bytes) == 0 ? start : t.b.binary(op, start, bytes));
}

SPVDSL_INLINE uint32_t alignment_of(const TypeInfo& type) {
  if (type.element != nullptr) return alignment_of(*type.element);
  if (type.kind != TypeKind::structure) return type.size;
  uint32_t largest = 1;
  for (uint32_t i = 0; i < type.count; ++i) {
    const uint32_t each = alignment_of(*type.members[i].type);
    if (each > largest) largest = each;
  }
  return largest;
}

SPVDSL_INLINE Handle pointee(const Handle& address, const TypeInfo& type, bool read_only, const Arg& index) {
  const Handle moved = advance(address, ir::Binary::add, index, type.size);
  Trace& t = Trace::at(index);
  const ir::TypeId pointer =
      t.module.pointer(t.host.block_of(t.host.laid(type)), spv::StorageClassPhysicalStorageBuffer,
                       read_only ? ir::access_read_only : 0, alignment_of(type));
  const ir::Value block = t.b.bitcast(t.read(moved), pointer);
  return member(t.add({.kind = Lvalue::Kind::memory, .read_only = read_only, .pointer = block}), 0);
}

SPVDSL_INLINE OpenBranch::OpenBranch(const Arg& left, bool go_on_if) : go_on_if_(go_on_if) {
  Trace& t = Trace::at(left);
  left_ = t.value(left);
  scope_ = t.enter(t.module.add_region());
}

SPVDSL_INLINE OpenBranch::~OpenBranch() { Trace::current()->abandon(scope_); }

SPVDSL_INLINE Handle OpenBranch::close(const Arg& right) {
  Trace& t = Trace::at(right);
  const ir::Value second = t.value(right);
  const ir::RegionId recorded = t.scope().region;
  t.leave();
  bool needs_branch = false;
  t.module.for_each(recorded, [&](ir::Value id) { needs_branch = needs_branch || !ir::is_harmless(t.module, id); });
  if (!needs_branch) {
    t.module.splice(recorded, {}, t.scope().region);
    t.b.cursor = t.b.end_of(t.scope().region);
    return t.variable(t.b.binary(go_on_if_ ? ir::Binary::bit_and : ir::Binary::bit_or, left_, second));
  }
  const ir::Value result = t.b.variable(ir::bool_type, left_);
  const ir::Branch branch = t.b.branch(left_);
  const ir::RegionId taken = go_on_if_ ? branch.then : branch.otherwise;
  t.module.splice(recorded, {}, taken);
  t.b.inside(taken, [&] { t.b.store(result, second); });
  return t.variable(t.b.load(result));
}

}  // namespace spvdsl::detail::dsl

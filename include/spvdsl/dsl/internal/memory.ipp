#include "spvdsl/dsl/memory.hpp"

#include "spvdsl/dsl/internal/resources.hpp"
#include "spvdsl/ir/build/expr.hpp"

namespace spvdsl::detail::dsl {

SPVDSL_INLINE Handle array_at(const Handle& address, const TypeInfo& element, bool read_only, const Arg& count) {
  Trace& t = Trace::at(count.at, address);
  const ir::TypeId pointer = t.module.pointer(array_block(t, element), spv::StorageClassPhysicalStorageBuffer,
                                              read_only ? ir::access_read_only : 0, alignment_of(element));
  const ir::Value block = t.b.bitcast(t.read(address), pointer);
  const Handle array = member(t.add({.kind = Lvalue::Kind::memory, .read_only = read_only, .pointer = block}), 0);
  return window(array, Arg::integer(0, count.at), &count);
}

/// How many of a window's elements lie in the one that it was cut from.
inline ir::Value reach_within(Trace& t, const Lvalue& outer, const Lvalue& inner) {
  const ir::TypeId type = t.module.type_id(inner.count);
  const ir::Expr whole = ir::Expr(t.b, outer.reach ? outer.reach : outer.count).to(type);
  const ir::Expr offset = ir::Expr(t.b, inner.value).to(type);
  const ir::Expr count(t.b, inner.count);
  const ir::Expr room = whole - offset;
  const ir::Expr fits = count < room;
  const ir::Expr kept = choose(fits, count, room);
  return choose(offset < whole, kept, whole.like(0));
}

SPVDSL_INLINE Handle window(const Handle& array, const Arg& offset, const Arg* count) {
  Trace& t = Trace::at(offset.at, array);
  const uint32_t whole = t.check(array);
  const Lvalue outer = t.lvalues[whole];
  Lvalue inner{.kind = Lvalue::Kind::window, .parent = whole, .value = t.index(offset)};
  if (count != nullptr) inner.count = t.index(*count);
  if (outer.kind == Lvalue::Kind::window) {
    if (!inner.count && outer.count) {
      inner.count =
          t.b.binary(ir::Binary::subtract, outer.count, t.b.convert(inner.value, t.module.type_id(outer.count)));
    }
    if (outer.count) inner.reach = reach_within(t, outer, inner);
    inner.parent = outer.parent;
    inner.value = t.add_indices(outer.value, inner.value);
  }
  return t.add(inner);
}

SPVDSL_INLINE Handle last_window(const Handle& array, const Arg& count) {
  Trace& t = Trace::at(count.at, array);
  const ir::Value wanted = t.index(count);
  const ir::Value length = t.read(length_of(array, t.module.header.indexing_64bit, count.at));
  const ir::Value start = t.b.binary(ir::Binary::subtract, length, t.b.convert(wanted, t.module.type_id(length)));
  return window(array, Arg::traced(t.variable(start), count.at), &count);
}

SPVDSL_INLINE uint64_t known_length(const Handle& array, CallSite at) {
  Trace& t = Trace::at(at, array);
  const auto length = t.module.known(t.read(length_of(array, false, at)));
  if (!length) t.module.refuse("a range-for unrolls, so the size must be a host number; write for_(0, a.size(), ...)");
  return static_cast<uint64_t>(*length);
}

SPVDSL_INLINE Handle coherent_alias(const Handle& buffer, const TypeInfo& element, const Scope* scope, CallSite at) {
  Trace& t = Trace::at(at, buffer);
  const uint32_t array = t.check(buffer);
  if (scope == nullptr) return another_view(t, array, element, ir::access_coherent);
  t.module.header.vulkan_memory_model = true;
  switch (*scope) {
    case Scope::device: return another_view(t, array, element, ir::access_device_coherent);
    case Scope::queue_family: return another_view(t, array, element, ir::access_queue_family_coherent);
    case Scope::workgroup: return another_view(t, array, element, ir::access_workgroup_coherent);
    case Scope::subgroup: return another_view(t, array, element, ir::access_subgroup_coherent);
    case Scope::invocation: break;
  }
  return another_view(t, array, element, ir::access_non_private);
}

SPVDSL_INLINE Handle shared_array(const TypeInfo& element, const Arg& size) {
  Trace& t = Trace::at(size);
  const ir::Value length = t.extent(size);
  const ir::Value global = t.b.global(t.module.array(t.host.plain(element), length), spv::StorageClassWorkgroup, {});
  return t.add({.kind = Lvalue::Kind::memory, .pointer = global}, true);
}

SPVDSL_INLINE Handle local_array(const TypeInfo& element, const Arg& size, const Arg* fill) {
  Trace& t = Trace::at(size);
  const ir::Value length = t.extent(size);
  if (fill == nullptr) return t.variable(t.module.zero(t.module.array(t.host.plain(element), length)));
  const ir::TypeId given = fill->is_traced() ? t.module.plain(t.type_of(t.check(fill->handle))) : ir::void_type;
  const ir::Value each = t.value(*fill, t.host.plain_like(element, given));
  const ir::Value array = t.b.variable(t.module.array(t.module.type_id(each), length));
  t.b.count_to(length, [&](ir::Value i) { t.b.store(t.b.access(array, i), each); });
  return t.add({.assigned = true, .pointer = array});
}

SPVDSL_INLINE Handle table(const TypeInfo& element, const void* values, size_t count, CallSite at) {
  Trace& t = Trace::at(at);
  t.extent(Arg::integer(count, at));
  const TypeInfo whole{.kind = TypeKind::array, .count = static_cast<uint32_t>(count), .element = &element};
  const ir::Value contents = t.host.constant(whole, values);
  const Declared* known = t.watch == nullptr ? t.find_declared(Declared::Kind::table, contents.index) : nullptr;
  if (known != nullptr) return t.handle(known->lvalue);
  const ir::Value global = t.b.global(t.module.type_id(contents), spv::StorageClassPrivate, {}, 0, contents);
  const Handle array = t.add({.read_only = true, .value = contents, .pointer = global}, true);
  t.declared.push_back({Declared::Kind::table, contents.index, global, array.lvalue});
  return array;
}

SPVDSL_INLINE Handle spec_constant(uint32_t id, const Arg& default_value) {
  Trace& t = Trace::at(default_value);
  const ir::Value initial = t.value(default_value);
  if (const Declared* known = t.find_declared(Declared::Kind::spec_constant, id)) {
    if (t.module.default_of(known->global) != initial) {
      t.module.refuse({"specialisation constant ", id, " already has another type or default"});
    }
    return t.watch == nullptr ? t.handle(known->lvalue) : t.add({.read_only = true, .value = known->global}, true);
  }
  const ir::Value constant = t.b.spec_constant(id, initial);
  const Handle place = t.add({.read_only = true, .value = constant}, true);
  t.declared.push_back({Declared::Kind::spec_constant, id, constant, place.lvalue});
  return place;
}

}  // namespace spvdsl::detail::dsl

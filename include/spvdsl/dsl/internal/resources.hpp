// The variables behind a kernel's parameters.
#pragma once

#include "spvdsl/dsl/internal/trace.hpp"

namespace spvdsl::detail::dsl {

inline ir::Value bound_global(Trace& t, ir::TypeId type, spv::StorageClass storage, uint32_t binding, uint16_t access) {
  const ir::Value global = t.b.global(type, storage, "binding" + std::to_string(binding), access);
  t.module.decorate(global, spv::DecorationDescriptorSet, {ir::literal(0)});
  t.module.decorate(global, spv::DecorationBinding, {ir::literal(binding)});
  return global;
}

/// The only member of a block, visible everywhere.
inline Handle contents_of(Trace& t, ir::Value block, bool read_only) {
  const Handle whole = t.add({.kind = Lvalue::Kind::memory, .read_only = read_only, .pointer = block}, true);
  return t.add({.kind = Lvalue::Kind::part, .parent = whole.lvalue}, true);
}

inline ir::TypeId array_block(Trace& t, const TypeInfo& element) {
  return t.host.block_of(t.module.runtime_array(t.host.laid(element), element.size));
}

/// A storage buffer as an array of `element`. Each distinct view of a binding is a variable of its own.
inline Handle buffer_view(Trace& t, uint32_t binding, const TypeInfo& element, uint16_t access) {
  const ir::TypeId block = array_block(t, element);
  const auto mark_aliased = [&](ir::Value global) {
    if (!t.module.find_decoration(t.module.details(global).decorations, spv::DecorationAliased)) {
      t.module.decorate(global, spv::DecorationAliased);
    }
  };
  ir::Value sibling;
  for (const Declared& view : t.declared) {
    if (view.kind != Declared::Kind::buffer || view.key != binding) continue;
    const ir::Type pointer = t.module.type_of(view.global);
    if (pointer.element == block && pointer.access == access && t.watch == nullptr) return t.handle(view.lvalue);
    sibling = view.global;
  }
  const bool read_only = (access & ir::access_read_only) != 0;
  const ir::Value global = bound_global(t, block, spv::StorageClassStorageBuffer, binding, access);
  if (sibling && !read_only) {
    mark_aliased(sibling);
    mark_aliased(global);
  }
  const Handle array = contents_of(t, global, read_only);
  t.declared.push_back({Declared::Kind::buffer, binding, global, array.lvalue});
  return array;
}

inline Handle another_view(Trace& t, uint32_t buffer, const TypeInfo& element, uint16_t more_access) {
  for (const Declared& view : t.declared) {
    if (view.kind == Declared::Kind::buffer && view.lvalue == buffer) {
      return buffer_view(t, view.key, element, t.module.type_of(view.global).access | more_access);
    }
  }
  t.module.refuse("only a whole storage buffer can be made coherent");
}

}  // namespace spvdsl::detail::dsl

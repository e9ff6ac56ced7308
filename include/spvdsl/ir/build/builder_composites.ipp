#include "spvdsl/ir/build/builder.hpp"
#include "spvdsl/ir/fold/fold.hpp"
#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::detail::ir {

/// The vector of this type whose components `parts` are, in order; none if there is no such.
inline Value vector_taken_apart(const Module& module, TypeId type, Values parts) {
  if (parts.empty() || parts.size() != module[type].length) return {};
  for (uint32_t i = 0; i < parts.size(); ++i) {
    if (module[parts[i]].op() != spv::OpCompositeExtract || operand(module, parts[i], Role::index).word != i ||
        input(module, parts[i], Role::composite) != input(module, parts[0], Role::composite)) {
      return {};
    }
  }
  const Value whole = input(module, parts[0], Role::composite);
  return module.type_id(whole) == type ? whole : Value{};
}

inline Value construct_vector(Builder& b, TypeId id, Values parts) {
  Module& module = b.module;
  const Type type = module[id];
  if (const Value whole = vector_taken_apart(module, id, parts)) return whole;
  bool all_static = true;
  for (const Value part : parts) all_static = all_static && module.is_static(part);
  // Constants, and long and cooperative vectors, are made of scalars alone.
  const bool flatten = all_static || type.is_long_vector() || type.is_cooperative();
  SmallList<Operand> operands;
  uint64_t length = 0;
  for (const Value part : parts) {
    const Type piece = module.type_of(part);
    if (!piece.is_vector() || piece.element != type.element || piece.extent)
      b.expect(part, type.element, "a component");
    length += piece.is_vector() ? piece.length : 1;
    if (piece.is_vector() && (flatten || piece.is_long_vector())) {
      for (uint32_t i = 0; i < piece.length; ++i) operands.push_back(b.extract(part, i));
    } else {
      operands.push_back(part);
    }
  }
  if (length != type.length) module.refuse({id, " cannot be made of ", length, " components"});
  return b.compute(spv::OpCompositeConstruct, id, operands);
}

SPVDSL_INLINE Value Builder::construct(TypeId id, Values parts) {
  const Type type = module[id];
  if (type.extent) module.refuse({id, " has a specialised length, so its parts cannot be listed"});
  if (type.is_scalar() || type.is_vector()) {
    if (parts.size() == 1 && module.type_id(parts[0]) == id) return parts[0];
  }
  if (type.is_vector() || type.kind == Kind::coop_vector) return construct_vector(*this, id, parts);
  if (parts.size() != type.length || parts.empty()) {
    module.refuse({id, " cannot be made of ", parts.size(), " parts"});
  }
  SmallList<Operand> operands;
  for (uint32_t i = 0; i < type.length; ++i) {
    expect(parts[i], module.part_type(id, i), "a part");
    operands.push_back(parts[i]);
  }
  return compute(spv::OpCompositeConstruct, id, operands);
}

SPVDSL_INLINE Value Builder::splat(TypeId id, Value scalar) {
  const Type type = module[id];
  expect(scalar, module.scalar_of(id), "the value of each component");
  if (type.is_scalar()) return scalar;
  if (type.is_long_vector() || type.is_cooperative())
    return compute(spv::OpCompositeConstructReplicateEXT, id, {scalar});
  const Operand part = splat(type.element, scalar);
  const Operand parts[] = {part, part, part, part};
  return compute(spv::OpCompositeConstruct, id, Operands(parts, type.length));
}

SPVDSL_INLINE Value Builder::zero(TypeId id) {
  const Type type = module[id];
  if ((type.contents & holds_address) == 0) return module.zero(id);
  if (type.is_address()) return bitcast(module.zero(module.vector(uint_type, 2)), id);
  SmallList<Value> parts;
  if (type.length > UINT16_MAX) module.refuse({id, " has too many addresses to be zeroed"});
  for (uint32_t i = 0; i < type.length; ++i) {
    parts.push_back(type.is_array() && i > 0 ? parts[0] : zero(module.part_type(id, i)));
  }
  return construct(id, parts);
}

SPVDSL_INLINE Value Builder::extract(Value composite, uint32_t index) {
  const Type whole = module.type_of(composite);
  const TypeId type = module.part_type(module.type_id(composite), index);
  if ((module[composite].marks & mark_non_uniform) == 0) {
    if (const Value part = known_part(module, composite, index)) return part;
  }
  // A literal index must be in range for the length that is finally chosen, even in code that never runs.
  if (whole.extent && index != 0) return load(access(variable(module.type_id(composite), composite), index));
  return compute(spv::OpCompositeExtract, type, {composite, literal(index)});
}

/// A pointer from which the value can be loaded. A table of constants is stored once, not at each use.
inline Value in_memory(Builder& b, Value composite) {
  Module& module = b.module;
  const auto table_of = [&](TypeId type) { return module.pointer(type, spv::StorageClassPrivate, access_read_only); };
  const TypeId type = module.type_id(composite);
  if (module.is_static(composite) && (module[composite].marks & mark_device_sized) == 0)
    return module.intern(spv::OpVariable, table_of(type), {composite}, Phase::global);
  if (module[composite].op() == spv::OpLoad) {
    const Value source = input(module, composite, Role::pointer);
    if (module.type_id(source) == table_of(type)) return source;
  }
  return b.variable(type, composite);
}

SPVDSL_INLINE Value Builder::extract(Value composite, Value index) {
  const Type whole = module.type_of(composite);
  index = widen_index(index);
  if (const auto known = module.known(index); known && *known == static_cast<uint32_t>(*known)) {
    return extract(composite, static_cast<uint32_t>(*known));
  }
  if (whole.is_vector() && !module.is_constant(index)) {
    return compute(spv::OpVectorExtractDynamic, whole.element, {composite, index});
  }
  return load(access(in_memory(*this, composite), index));
}

SPVDSL_INLINE Value Builder::insert(Value composite, uint32_t index, Value part) {
  const TypeId type = module.type_id(composite);
  expect(part, module.part_type(type, index), "the part");
  return compute(spv::OpCompositeInsert, type, {part, composite, literal(index)});
}

SPVDSL_INLINE Value Builder::swizzle(Value vector, List<uint32_t> components) {
  const TypeId id = module.type_id(vector);
  const Type type = module[id];
  if ((!type.is_scalar() && !type.is_vector()) || components.empty()) module.refuse({id, " has no swizzles"});
  const auto count = static_cast<uint32_t>(components.size());
  SmallList<Operand> operands{vector, vector};
  bool unchanged = count == type.length;
  for (uint32_t i = 0; i < count; ++i) {
    if (components[i] >= (type.is_scalar() ? 1 : type.length)) {
      module.refuse({id, " has no component ", components[i]});
    }
    unchanged = unchanged && components[i] == i;
    operands.push_back(literal(components[i]));
  }
  if (type.is_scalar()) return count == 1 ? vector : splat(module.vector(id, count), vector);
  if (count == 1) return extract(vector, components[0]);
  return unchanged ? vector : compute(spv::OpVectorShuffle, module.vector(type.element, count), operands);
}

}  // namespace spvdsl::detail::ir

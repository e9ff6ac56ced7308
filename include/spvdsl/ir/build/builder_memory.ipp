#include "spvdsl/ir/build/builder.hpp"
#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::detail::ir {

SPVDSL_INLINE Value Builder::variable(TypeId type, Value initial, std::string_view name) {
  if (type == void_type || (module[type].contents & holds_runtime_array) != 0) {
    module.refuse({"a variable cannot be of type ", type});
  }
  const TypeId pointer = module.pointer(type, spv::StorageClassFunction);
  if (initial) expect(initial, type, "the initial value");
  const Value made = initial ? emit(spv::OpVariable, pointer, {initial}) : emit(spv::OpVariable, pointer, {});
  module.details(made).name = module.add_text(name);
  return made;
}

SPVDSL_INLINE Value Builder::global(TypeId type, spv::StorageClass storage, std::string_view name, uint16_t access,
                                    Value initial) {
  const uint16_t only_private = holds_cooperative | holds_sub_byte;
  const bool is_interface = storage == spv::StorageClassInput || storage == spv::StorageClassOutput;
  if (type == void_type || (storage != spv::StorageClassPrivate && (module[type].contents & only_private) != 0) ||
      (is_interface && module[type].is_long_vector())) {
    module.refuse({type, " cannot be in ", spv::StorageClassToString(storage), " storage"});
  }
  if (initial) {
    expect(initial, type, "the initial value");
    if (!module.is_static(initial)) module.refuse({"the initial value of '", name, "' must be constant"});
  }
  const TypeId pointer = module.pointer(type, storage, access);
  const Operand operand = initial;
  const Value made = module.add(spv::OpVariable, pointer, Operands(&operand, initial ? 1 : 0), Phase::global);
  module.details(made).name = module.add_text(name);
  module.globals.push_back(made);
  return made;
}

inline bool may_change_while_running(const Header& header, spv::BuiltIn input) {
  // After a demotion, an invocation becomes a helper.
  if (!header.is_ray_stage()) return input == spv::BuiltInHelperInvocation;
  // An accepted hit shortens the ray.
  if (input == spv::BuiltInRayTmaxKHR) return header.stage == spv::ExecutionModelIntersectionKHR;
  // An invocation may come back from another shader in another subgroup. An any-hit shader calls none.
  const bool tells_place = input == spv::BuiltInSubgroupSize || input == spv::BuiltInSubgroupLocalInvocationId ||
                           (input >= spv::BuiltInSubgroupEqMask && input <= spv::BuiltInSubgroupLtMask) ||
                           input == spv::BuiltInWarpIDNV || input == spv::BuiltInSMIDNV;
  return tells_place && header.stage != spv::ExecutionModelAnyHitKHR;
}

SPVDSL_INLINE Value Builder::builtin_input(spv::BuiltIn which, TypeId type) {
  for (const Value other : module.globals) {
    if (module.type_of(other).storage == spv::StorageClassInput &&
        module.find_decoration(module.details(other).decorations, spv::DecorationBuiltIn) == uint32_t{which}) {
      return other;
    }
  }
  const uint16_t access = may_change_while_running(module.header, which) ? access_volatile : 0;
  const Value made = global(type, spv::StorageClassInput, {}, access);
  module.decorate(made, spv::DecorationBuiltIn, {literal(which)});
  if (module.header.stage == spv::ExecutionModelFragment && module[type].of_integers())
    module.decorate(made, spv::DecorationFlat);
  return made;
}

// SPIR-V reads every index as signed.
SPVDSL_INLINE Value Builder::widen_index(Value index) {
  const Type type = module.type_of(index);
  if (type.kind != Kind::integer) refuse_type(index, "an integer", "an index");
  return type.bits < 32 ? convert(index, module.integer(32, type.is_signed)) : index;
}

SPVDSL_INLINE Value Builder::access(Value pointer, Value index) {
  Type type = module.type_of(pointer);
  if (type.kind != Kind::pointer) refuse_type(pointer, "in memory", "what is indexed");
  const Type whole = module[type.element];
  index = widen_index(index);
  const auto known = module.known(index);
  if (known && (*known < 0 || (whole.length != 0 && *known >= whole.length))) {
    module.refuse({"index ", *known, " is out of range for ", type.element});
  }
  if (whole.kind == Kind::structure) {
    if (!known) module.refuse("a member must be chosen by a constant");
    const auto which = static_cast<uint32_t>(*known);
    const TypeId part = module.part_type(type.element, which);
    const Member member = module.declaration(type.element).members[which];
    index = module.u32(which);
    type.access |= member.access;
    type.stride = alignment_after(type.stride, member.offset);
    type.element = part;
  } else {
    const uint64_t step = whole.is_array() ? whole.stride : whole.bits / 8U;
    type.stride = alignment_after(type.stride, step * static_cast<uint64_t>(whole.is_array() ? known.value_or(1) : 1));
    type.element = module.part_type(type.element, 0);
  }
  const TypeId to_part = module.pointer(type.element, type.storage, type.access, type.stride);
  const Value made = emit(spv::OpAccessChain, to_part, {pointer, index});
  module.edit(made).marks = (module[pointer].marks | module[index].marks) & mark_non_uniform;
  return made;
}

/// An array or struct with bools in it moves a part at a time: a laid type cannot be in a variable.
inline bool moves_by_parts(const Type& type) {
  return type.kind > Kind::vector && (type.contents & holds_stored_bool) != 0;
}

inline void copy_parts(Builder& b, Value from, Value to) {
  const TypeId id = b.module.type_of(from).element;
  const Type type = b.module[id];
  const auto copy = [&](Value i) {
    const Value part = b.load(b.access(from, i));
    b.store(b.access(to, i), part);
  };
  if (type.kind == Kind::array) return b.count_to(b.module.length_of(id), copy);
  for (uint32_t i = 0; i < type.length; ++i) copy(b.module.u32(i));
}

inline Type whole_pointee(const Builder& b, Value pointer) {
  const Type type = b.module.type_of(pointer);
  if (type.kind != Kind::pointer) b.refuse_type(pointer, "in memory", "what is loaded or stored");
  const Type pointee = b.module[type.element];
  if ((pointee.contents & holds_runtime_array) != 0) {
    b.module.refuse({type.element, " has no fixed size, so it cannot be used whole"});
  }
  return pointee;
}

SPVDSL_INLINE Value Builder::load(Value pointer) {
  const Type pointee = whole_pointee(*this, pointer);
  const TypeId stored = module.type_of(pointer).element;
  const TypeId plain = module.plain(stored);
  if (moves_by_parts(pointee)) {
    const Value copy = variable(plain);
    copy_parts(*this, pointer, copy);
    return load(copy);
  }
  // A matrix's layout is on the member that holds it: to SPIR-V the two types are one.
  const Value loaded = emit(spv::OpLoad, pointee.kind == Kind::matrix ? plain : stored, {pointer});
  module.edit(loaded).marks = module[pointer].marks & mark_non_uniform;
  return stored == plain ? loaded : relayout(loaded, plain);
}

SPVDSL_INLINE void Builder::store(Value pointer, Value value) {
  const Type pointee = whole_pointee(*this, pointer);
  const Type type = module.type_of(pointer);
  if ((type.access & access_read_only) != 0 || type.storage == spv::StorageClassUniform ||
      type.storage == spv::StorageClassUniformConstant || type.storage == spv::StorageClassPushConstant ||
      type.storage == spv::StorageClassInput) {
    module.refuse("this memory is read-only");
  }
  expect(value, module.plain(type.element), "the value stored");
  if (moves_by_parts(pointee)) return copy_parts(*this, variable(module.type_id(value), value), pointer);
  emit(spv::OpStore, {}, {pointer, pointee.kind == Kind::matrix ? value : relayout(value, type.element)});
}

SPVDSL_INLINE void Builder::store_components(Value pointer, List<uint32_t> components, Value value) {
  if (whole_pointee(*this, pointer).is_scalar()) return store(pointer, value);
  for (uint32_t i = 0; i < components.size(); ++i) {
    const Value part = components.size() == 1 ? value : extract(value, i);
    store(access(pointer, components[i]), part);
  }
}

SPVDSL_INLINE Value Builder::array_length(Value array, unsigned bits) {
  const Type type = module.type_of(array);
  if (module[array].op() != spv::OpAccessChain || module[type.element].kind != Kind::runtime_array) {
    module.refuse("only the last member of a buffer has a length at run time");
  }
  if (type.is_address()) module.refuse("an array behind a device address has no length");
  const auto member = static_cast<uint32_t>(module.bits_of(input(module, array, Role::index)));
  return emit(spv::OpArrayLength, module.integer(bits, false), {input(module, array, Role::pointer), literal(member)});
}

SPVDSL_INLINE Value Builder::offset_address(Value address, Value bytes) {
  if (!module.type_of(address).is_address()) refuse_type(address, "a device address", "what is moved");
  const TypeId word = module.integer(64, false);
  const Value start = bitcast(address, word);
  return bitcast(binary(Binary::add, start, convert(widen_index(bytes), word)), module.type_id(address));
}

}  // namespace spvdsl::detail::ir

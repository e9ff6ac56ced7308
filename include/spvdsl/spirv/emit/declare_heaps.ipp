// Descriptor heaps. In the IR, each view of a heap is a variable with a type of its own. SPIR-V has one untyped
// variable for the heap, and each access chain names the type. Only the driver knows how large a descriptor is, so
// offsets and strides are expressions of specialisation constants. They follow scalar layout, with a descriptor aligned
// to its size.
#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/spirv/emit/declarations.hpp"

namespace spvdsl::detail::spirv {

inline bool holds_descriptors(const ir::Type& type) { return (type.contents & ir::holds_opaque) != 0; }

SPVDSL_INLINE Id Declarations::declare_heap(ir::Value variable) {
  const Id type = id(module.type_id(variable));
  const bool of_samplers = (module.type_of(variable).access & ir::access_sampler_heap) != 0;
  Id& heap = heaps_[of_samplers ? 1 : 0];
  if (heap != 0) return heap;
  heap = fresh();
  globals.add(spv::OpUntypedVariableKHR, {type, heap, spv::StorageClassUniformConstant});
  names.add_with_text(spv::OpName, {heap}, of_samplers ? "sampler_heap" : "resource_heap");
  decorate(heap, spv::DecorationBuiltIn,
           {uint32_t{of_samplers ? spv::BuiltInSamplerHeapEXT : spv::BuiltInResourceHeapEXT}});
  if (minor >= 4) entry_variables.push_back(heap);
  return heap;
}

SPVDSL_INLINE Id Declarations::spec_operation(ir::TypeId type, spv::Op op, Words operands) {
  const WordList head{id(type), fresh(), uint32_t{op}};
  globals.add(spv::OpSpecConstantOp, head, operands);
  return head[1];
}

SPVDSL_INLINE Id Declarations::rounded_up(Id number, Id multiple) {
  const Id less_one = spec_operation(ir::uint_type, spv::OpISub, {multiple, uint_constant(1)});
  const Id sum = spec_operation(ir::uint_type, spv::OpIAdd, {number, less_one});
  return spec_operation(ir::uint_type, spv::OpIMul,
                        {spec_operation(ir::uint_type, spv::OpUDiv, {sum, multiple}), multiple});
}

SPVDSL_INLINE Id Declarations::heap_stride(const ir::Type& array) {
  return array.stride != 0 ? uint_constant(array.stride) : heap_size(array.element);
}

SPVDSL_INLINE Id Declarations::heap_alignment(ir::TypeId which, ir::Decorations of_member) {
  const ir::Type type = module[which];
  if (const auto stated = module.find_decoration(of_member, spv::DecorationAlignment)) return uint_constant(*stated);
  if (!holds_descriptors(type)) return uint_constant(ir::alignment_of(module, which, ir::Packing::scalar));
  if (type.is_array()) return heap_alignment(type.element);
  if (type.kind != ir::Kind::structure) return heap_size(which);
  Id& largest = in_heap(which).alignment;
  if (largest != 0) return largest;
  for (const ir::Member& member : module.declaration(which).members) {
    const Id each = heap_alignment(member.type, member.decorations);
    if (largest == 0) largest = each;
    if (largest == each) continue;
    const Id is_larger = spec_operation(ir::bool_type, spv::OpUGreaterThan, {each, largest});
    largest = spec_operation(ir::uint_type, spv::OpSelect, {is_larger, each, largest});
  }
  return largest;
}

SPVDSL_INLINE Id Declarations::heap_size(ir::TypeId which, ir::Decorations of_member) {
  const ir::Type type = module[which];
  if (!holds_descriptors(type)) {
    const uint32_t alignment = type.is_array() ? 1 : ir::alignment_of(module, which, ir::Packing::scalar);
    return uint_constant(static_cast<uint32_t>(ir::round_up(ir::size_of(module, which), alignment)));
  }
  const auto stated = module.find_decoration(of_member, spv::DecorationAlignment);
  if (stated && !type.is_array()) return uint_constant(*stated);
  const Id spelt = heap_type(which);
  InHeap& known = in_heap(which);
  if (known.size != 0) return known.size;
  if (type.is_array()) {
    known.size = spec_operation(ir::uint_type, spv::OpIMul, {heap_stride(type), length_of(type)});
  } else if (type.kind == ir::Kind::structure) {
    const ir::Member& last = module.declaration(which).members.back();
    const Id end =
        spec_operation(ir::uint_type, spv::OpIAdd, {known.last_offset, heap_size(last.type, last.decorations)});
    known.size = rounded_up(end, heap_alignment(which));
  } else {
    const Id result_type = id(ir::uint_type);
    globals.add(spv::OpConstantSizeOfEXT, {result_type, known.size = fresh(), spelt});
  }
  return known.size;
}

SPVDSL_INLINE Id Declarations::spell_heap_struct(ir::TypeId type) {
  const ir::Struct& declaration = module.declaration(type);
  WordList members, offsets;
  for (size_t i = 0; i < declaration.members.size(); ++i) {
    const ir::Member& member = declaration.members[i];
    members.push_back(heap_type(member.type));
    if (i == 0 || member.offset != ir::no_offset) {
      offsets.push_back(uint_constant(member.offset != ir::no_offset ? member.offset : 0));
      continue;
    }
    const ir::Member& before = declaration.members[i - 1];
    const Id end =
        spec_operation(ir::uint_type, spv::OpIAdd, {offsets.back(), heap_size(before.type, before.decorations)});
    offsets.push_back(rounded_up(end, heap_alignment(member.type, member.decorations)));
  }
  in_heap(type).last_offset = offsets.back();
  const Id made = fresh();
  globals.add(spv::OpTypeStruct, {made}, members);
  if (declaration.name) names.add_with_text(spv::OpName, {made}, module[declaration.name]);
  if (declaration.is_block) decorate(made, spv::DecorationBlock);
  for (uint32_t i = 0; i < members.size(); ++i) {
    annotations.add(spv::OpMemberDecorateIdEXT, {made, i, spv::DecorationOffsetIdEXT, offsets[i]});
    annotate_member(made, i, declaration.members[i]);
  }
  return made;
}

SPVDSL_INLINE Id Declarations::heap_type(ir::TypeId which) {
  const ir::Type type = module[which];
  if (!holds_descriptors(type) || (!type.is_array() && type.kind != ir::Kind::structure)) return id(which);
  Id& made = in_heap(which).type;
  if (made != 0) return made;
  if (type.kind == ir::Kind::structure) return made = spell_heap_struct(which);
  WordList operands{heap_type(type.element)};
  if (type.kind == ir::Kind::array) operands.push_back(length_of(type));
  const Id stride = heap_stride(type);
  made = fresh();
  globals.add(type.kind == ir::Kind::array ? spv::OpTypeArray : spv::OpTypeRuntimeArray, {made}, operands);
  annotations.add(spv::OpDecorateId, {made, spv::DecorationArrayStrideIdEXT, stride});
  return made;
}

}  // namespace spvdsl::detail::spirv

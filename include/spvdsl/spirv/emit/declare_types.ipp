#include <algorithm>

#include "spvdsl/ir/build/images.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/spirv/emit/declarations.hpp"

namespace spvdsl::detail::spirv {

SPVDSL_INLINE Declarations::Declarations(const ir::Module& source, const Target& target)
    : module(source),
      minor(target.spirv_minor),
      needs(source, target),
      type_ids_(source.type_count()),
      value_ids_(source.value_count()),
      function_ids_(source.function_count()),
      unique_types_(1),
      uints_(1),
      uses_buffer_blocks_(minor < 3),
      buffer_blocks_(source.type_count()) {
  // Blocks of up to 1 KiB are the quickest to allocate.
  names.words.reserve(256);
  annotations.words.reserve(256);
  globals.words.reserve(1024);
  for (const ir::Value global : module.globals) {
    const ir::Type pointer = module.type_of(global);
    if (pointer.kind != ir::Kind::pointer) continue;
    if (pointer.is_in_heap()) uses_buffer_blocks_ = false;
    const ir::TypeId inner = ir::innermost(module, pointer.element);
    if (pointer.storage == spv::StorageClassStorageBuffer) {
      buffer_blocks_[inner.index] = true;
      // Bytes can be stored only under the newer storage class.
      if ((module[inner].contents & ir::holds_int8) != 0) uses_buffer_blocks_ = false;
    }
    if (pointer.storage == spv::StorageClassWorkgroup && (module[inner].contents & ir::holds_layout) != 0)
      ++shared_blocks_;
  }
}

SPVDSL_INLINE Id Declarations::unique_type(spv::Op op, Words operands, uint32_t stride) {
  uint32_t hash = ir::mix_hash(op, stride);
  for (const uint32_t word : operands) hash = ir::mix_hash(hash, word);
  const uint32_t head = static_cast<uint32_t>((operands.size() + 2) << 16U) | op;
  const uint32_t found = type_table_.find(hash, [&](uint32_t index) {
    const uint32_t* words = &globals.words[unique_types_[index].start];
    return words[0] == head && unique_types_[index].stride == stride &&
           std::equal(operands.begin(), operands.end(), words + 2);
  });
  if (found != 0) return globals.words[unique_types_[found].start + 1];
  type_table_.insert(hash, static_cast<uint32_t>(unique_types_.size()));
  unique_types_.push_back({globals.words.size(), stride});
  const Id made = fresh();
  globals.add(op, {made}, operands);
  if (stride != 0) decorate(made, spv::DecorationArrayStride, {stride});
  return made;
}

SPVDSL_INLINE Id Declarations::declare_type(ir::TypeId type) {
  ++type_depth_;
  needs.note_type(type);
  const Id made = type_ids_[type.index] = spell_type(type);
  while (type_depth_ == 1 && addresses_defined_ < addresses_.size()) {
    const auto [pointee, pointer] = addresses_[addresses_defined_++];
    globals.add(spv::OpTypePointer, {pointer, spv::StorageClassPhysicalStorageBuffer, id(pointee)});
  }
  --type_depth_;
  return made;
}

SPVDSL_INLINE Id Declarations::spell_float(const ir::Type& type) {
  if (!type.of_small_floats()) return unique_type(spv::OpTypeFloat, {type.bits});
  return unique_type(spv::OpTypeFloat, {type.bits, row_of(type.format).spirv.encoding});
}

SPVDSL_INLINE spv::StorageClass Declarations::storage_of(const ir::Type& pointer) {
  if (pointer.storage != spv::StorageClassStorageBuffer) return pointer.storage;
  if (uses_buffer_blocks_) return spv::StorageClassUniform;
  if (minor < 3) needs.need_extension("SPV_KHR_storage_buffer_storage_class");
  return pointer.storage;
}

SPVDSL_INLINE Id Declarations::spell_pointer(const ir::Type& type) {
  if (type.is_in_heap()) {
    heap_type(type.element);
    return unique_type(spv::OpTypeUntypedPointerKHR, {uint32_t{type.storage}});
  }
  if (!type.is_address() || module[type.element].kind != ir::Kind::structure) {
    return unique_type(spv::OpTypePointer, {uint32_t{storage_of(type)}, id(type.element)});
  }
  address_ids_.resize(module.type_count());
  Id& made = address_ids_[type.element.index];
  if (made != 0) return made;
  made = fresh();
  addresses_.push_back({type.element, made});
  globals.add(spv::OpTypeForwardPointer, {made, spv::StorageClassPhysicalStorageBuffer});
  return made;
}

/// Its name, and the layout of its matrices.
SPVDSL_INLINE void Declarations::annotate_member(Id target, uint32_t position, const ir::Member& member) {
  if (member.name) names.add_with_text(spv::OpMemberName, {target, position}, module[member.name]);
  const ir::Type inner = module[ir::innermost(module, member.type)];
  if (inner.kind != ir::Kind::matrix || inner.stride == 0) return;
  decorate_part(target, position, inner.row_major ? spv::DecorationRowMajor : spv::DecorationColMajor);
  decorate_part(target, position, spv::DecorationMatrixStride, {inner.stride});
}

SPVDSL_INLINE Id Declarations::spell_struct(ir::TypeId type) {
  const ir::Struct& declaration = module.declaration(type);
  WordList members;
  for (const ir::Member& member : declaration.members) members.push_back(id(member.type));
  const Id made = fresh();
  globals.add(spv::OpTypeStruct, {made}, members);
  if (declaration.name) names.add_with_text(spv::OpName, {made}, module[declaration.name]);
  if (declaration.is_block) {
    const bool is_buffer = uses_buffer_blocks_ && buffer_blocks_[type.index];
    decorate(made, is_buffer ? spv::DecorationBufferBlock : spv::DecorationBlock);
  }
  for (uint32_t i = 0; i < declaration.members.size(); ++i) {
    const ir::Member& member = declaration.members[i];
    if (member.offset != ir::no_offset) decorate_part(made, i, spv::DecorationOffset, {member.offset});
    annotate_member(made, i, member);
    decorate_access(made, i, member.access);
    decorate_all(made, i, member.decorations);
  }
  return made;
}

SPVDSL_INLINE Id Declarations::length_of(const ir::Type& type) {
  return type.extent ? id(type.extent) : uint_constant(type.length);
}

SPVDSL_INLINE Id Declarations::spell_type(ir::TypeId which) {
  const ir::Type type = module[which];
  switch (type.kind) {
    case ir::Kind::void_type: return unique_type(spv::OpTypeVoid, {});
    case ir::Kind::boolean: return unique_type(spv::OpTypeBool, {});
    case ir::Kind::integer: return unique_type(spv::OpTypeInt, {type.bits, type.is_signed ? 1U : 0U});
    case ir::Kind::floating: return spell_float(type);
    case ir::Kind::vector:
      if (type.length > 1) return unique_type(spv::OpTypeVector, {id(type.element), type.length});
      [[fallthrough]];
    case ir::Kind::coop_vector: return unique_type(spv::OpTypeVectorIdEXT, {id(type.element), length_of(type)});
    case ir::Kind::matrix: return unique_type(spv::OpTypeMatrix, {id(type.element), type.length});
    case ir::Kind::array: return unique_type(spv::OpTypeArray, {id(type.element), length_of(type)}, type.stride);
    case ir::Kind::runtime_array: return unique_type(spv::OpTypeRuntimeArray, {id(type.element)}, type.stride);
    case ir::Kind::structure: return spell_struct(which);
    case ir::Kind::pointer: return spell_pointer(type);
    default: {
      // SPIR-V 1.6 forbids a sampler on a texel buffer, which never had a use for one.
      if (type.op() == spv::OpTypeSampledImage && ir::is_texel_buffer(module, which)) {
        const ir::TypeId image = module.operands(which)[0].type();
        return id(image);
      }
      WordList words;
      for (const ir::Operand operand : module.operands(which)) append(words, operand);
      if (type.kind == ir::Kind::coop_matrix && needs.matrix_dialect == ir::MatrixDialect::without_uses)
        return unique_type(spv::OpTypeCooperativeMatrixNV, {words[0], words[1], words[2], words[3]});
      if (ir::is_buffer_descriptor(module, which)) {
        if (minor < 3 && words[0] == spv::StorageClassStorageBuffer)
          needs.need_extension("SPV_KHR_storage_buffer_storage_class");
        return unique_type(type.op(), {words[0]});
      }
      return unique_type(type.op(), words);
    }
  }
}

}  // namespace spvdsl::detail::spirv

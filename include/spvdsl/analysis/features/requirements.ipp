#include "spvdsl/analysis/features/requirements.hpp"

#include <algorithm>

#include "spvdsl/analysis/features/capability_table.hpp"
#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/ir/ops/opcodes.hpp"

namespace spvdsl::detail::analysis {

SPVDSL_INLINE bool Requirements::has(spv::Capability capability) const {
  return std::find(capabilities.begin(), capabilities.end(), capability) != capabilities.end();
}

SPVDSL_INLINE void Requirements::need(spv::Capability capability) {
  if (has(capability)) return;
  capabilities.push_back(capability);
  for (const CapabilityRow& row : table::capabilities) {
    if (row.capability != capability) continue;
    if (row.feature) features.add(*row.feature);
    if (row.extension != nullptr && minor_ < row.core_since) need_extension(row.extension);
    if (row.least > minor_) need_version(row.least, row.feature ? to_string(*row.feature) : row.extension);
  }
}

SPVDSL_INLINE void Requirements::need_extension(std::string_view name) {
  if (std::find(extensions.begin(), extensions.end(), name) == extensions.end()) extensions.push_back(name);
}

SPVDSL_INLINE void Requirements::need_version(uint32_t minor, std::string_view cause) {
  if (minor > minor_ && minor > version.minor) version = {minor, std::string(cause), place};
}

SPVDSL_INLINE void Requirements::need_arithmetic(unsigned contents) {
  if ((contents & ir::holds_int8) != 0) need(spv::CapabilityInt8);
  if ((contents & ir::holds_int16) != 0) need(spv::CapabilityInt16);
  if ((contents & ir::holds_half) != 0) need(spv::CapabilityFloat16);
}

SPVDSL_INLINE void Requirements::need_scope(uint32_t scope) {
  if (vulkan_memory_model_ && scope == spv::ScopeDevice) need(spv::CapabilityVulkanMemoryModelDeviceScope);
  if (scope == spv::ScopeSubgroup) need(spv::CapabilityGroupNonUniform);
}

SPVDSL_INLINE void Requirements::need_from(ir::List<NeedRow> rows, uint32_t enumerant) {
  for (const NeedRow& row : rows) {
    if (enumerant >= row.first && enumerant <= row.last) need(row.capability);
  }
}

template <size_t Count>
constexpr ir::List<NeedRow> rows_of(const NeedRow (&rows)[Count]) {
  return {rows, Count};
}

SPVDSL_INLINE void Requirements::note_scalar(const ir::Type& type) {
  declared_ |= type.contents & ir::holds_narrow;
  if (type.of_integers() && type.bits == 64) need(spv::CapabilityInt64);
  if (type.of_floats() && row_of(type.format).spirv.capability != no_enumerant) need(capability_of(type.format));
  if (type.of_microscaled()) need_extension("SPV_EXT_float8");
}

SPVDSL_INLINE void Requirements::note_type(ir::TypeId id) {
  const ir::Type type = module_[id];
  if (type.is_scalar()) note_scalar(type);
  if (type.is_long_vector()) need(spv::CapabilityLongVectorEXT);
  if (type.is_long_vector() || type.is_cooperative() || type.kind == ir::Kind::tensor) {
    need_arithmetic(module_[type.element].contents);
  }
  if (type.kind == ir::Kind::coop_vector) need(spv::CapabilityCooperativeVectorNV);
  if (type.kind == ir::Kind::tensor) need(spv::CapabilityTensorsARM);
  if (type.kind == ir::Kind::opaque) {
    need_from(rows_of(table::opcodes), type.code);
    if (const std::optional<ir::Image> image = ir::image_in(module_, id)) note_image_type(*image);
  }
  if (type.kind == ir::Kind::coop_matrix) {
    need(spv::CapabilityCooperativeMatrixKHR);
    if (type.of_fp8()) need(spv::CapabilityFloat8CooperativeMatrixEXT);
    if (type.of_small_floats() && !type.of_fp8()) need(spv::CapabilityBFloat16CooperativeMatrixKHR);
    if (module_.known(module_.default_of(module_.shape_of(id).scope)) == spv::ScopeWorkgroup) {
      features.add(Feature::matrix_workgroup_scope);
    }
  }
  if (type.is_address()) {
    need(spv::CapabilityPhysicalStorageBufferAddresses);
    note_storage(type.storage, type.element);
  }
}

SPVDSL_INLINE void Requirements::note_layout(spv::StorageClass storage, ir::TypeId block) {
  if (storage == spv::StorageClassUniform && ir::obeys(module_, block, ir::Packing::std140)) return;
  if (!ir::obeys(module_, block, ir::Packing::std430)) {
    features.add(storage == spv::StorageClassWorkgroup ? Feature::workgroup_explicit_layout_scalar
                                                       : Feature::scalar_block_layout);
  } else if (storage == spv::StorageClassUniform) {
    features.add(Feature::uniform_buffer_standard_layout);
  }
}

SPVDSL_INLINE void Requirements::note_storage(spv::StorageClass storage, ir::TypeId pointee) {
  const ir::TypeId inner = ir::innermost(module_, pointee);
  const unsigned contents = module_[pointee].contents;
  const bool is_block = module_[inner].kind == ir::Kind::structure && module_.declaration(inner).is_block;
  const auto store = [&](spv::Capability bytes, spv::Capability halves) {
    if ((contents & ir::holds_int8) != 0) need(bytes);
    if ((contents & (ir::holds_int16 | ir::holds_half)) != 0) need(halves);
    stored_ |= contents;
    if (is_block && (contents & ir::holds_layout) != 0) note_layout(storage, inner);
  };
  switch (storage) {
    case spv::StorageClassStorageBuffer:
    case spv::StorageClassPhysicalStorageBuffer:
      return store(spv::CapabilityStorageBuffer8BitAccess, spv::CapabilityStorageBuffer16BitAccess);
    case spv::StorageClassUniform:
      return store(spv::CapabilityUniformAndStorageBuffer8BitAccess, spv::CapabilityUniformAndStorageBuffer16BitAccess);
    case spv::StorageClassPushConstant:
      return store(spv::CapabilityStoragePushConstant8, spv::CapabilityStoragePushConstant16);
    case spv::StorageClassInput:
    case spv::StorageClassOutput: return store(spv::CapabilityInt8, spv::CapabilityStorageInputOutput16);
    default:
      if (storage != spv::StorageClassWorkgroup || !is_block) return need_arithmetic(contents);
      need(spv::CapabilityWorkgroupMemoryExplicitLayoutKHR);
      return store(spv::CapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR,
                   spv::CapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR);
  }
}

SPVDSL_INLINE void Requirements::note_global(ir::Value variable) {
  const ir::Type pointer = module_.type_of(variable);
  note_storage(pointer.storage, pointer.element);
  if (module_[pointer.element].kind == ir::Kind::runtime_array) need(spv::CapabilityRuntimeDescriptorArray);
  if (pointer.storage == spv::StorageClassWorkgroup && !module_.operands(variable).empty()) {
    features.add(Feature::zero_initialize_workgroup_memory);
  }
}

inline spv::Capability non_uniform_capability(const ir::Module& module, spv::StorageClass storage, ir::TypeId id) {
  if (storage == spv::StorageClassUniform) return spv::CapabilityUniformBufferArrayNonUniformIndexing;
  if (storage == spv::StorageClassStorageBuffer) return spv::CapabilityStorageBufferArrayNonUniformIndexing;
  if (module[id].kind == ir::Kind::tensor) return spv::CapabilityStorageTensorArrayNonUniformIndexingARM;
  if (module[id].op() == spv::OpTypeSampledImage) id = module.operands(id)[0].type();
  if (module[id].op() != spv::OpTypeImage) return spv::CapabilitySampledImageArrayNonUniformIndexing;
  const uint32_t dimensions = module.operands(id)[1].word;
  const bool sampled = module.operands(id)[5].word == 1;
  if (dimensions == spv::DimSubpassData) return spv::CapabilityInputAttachmentArrayNonUniformIndexing;
  if (dimensions == spv::DimBuffer) {
    return sampled ? spv::CapabilityUniformTexelBufferArrayNonUniformIndexing
                   : spv::CapabilityStorageTexelBufferArrayNonUniformIndexing;
  }
  return sampled ? spv::CapabilitySampledImageArrayNonUniformIndexing
                 : spv::CapabilityStorageImageArrayNonUniformIndexing;
}

SPVDSL_INLINE void Requirements::note_descriptor_choice(ir::Value array, ir::Value index, bool non_uniform) {
  const ir::Type pointer = module_.type_of(array);
  const ir::TypeId descriptor = ir::innermost(module_, pointer.element);
  if (module_.is_static(index)) return;
  if (module_[descriptor].kind == ir::Kind::tensor) need(spv::CapabilityStorageTensorArrayDynamicIndexingARM);
  if (pointer.storage == spv::StorageClassStorageBuffer) features.add(Feature::buffer_array_dynamic_indexing);
  if (pointer.storage == spv::StorageClassStorageBuffer && non_uniform)
    features.add(Feature::buffer_array_non_uniform_indexing);
  if (non_uniform) need(non_uniform_capability(module_, pointer.storage, descriptor));
}

SPVDSL_INLINE void Requirements::note_scope(ir::Operand scope) {
  if (scope.is_value()) need_scope(static_cast<uint32_t>(module_.known(scope.value()).value_or(spv::ScopeDevice)));
}

inline Feature image_atomic_feature(spv::Op op) {
  if (op == spv::OpAtomicFMinEXT || op == spv::OpAtomicFMaxEXT) return Feature::image_float32_atomic_min_max;
  return op == spv::OpAtomicFAddEXT ? Feature::image_float32_atomic_add : Feature::image_float32_atomics;
}

SPVDSL_INLINE void Requirements::note_atomic(ir::Value id) {
  const spv::Op op = module_[id].op();
  const ir::Type pointer = module_.type_of(module_.operands(id).value(0));
  const ir::Type type = module_[pointer.element];
  const bool in_image = pointer.storage == spv::StorageClassImage;
  note_scope(module_.operands(id)[1]);
  if (type.of_integers() && type.bits == 64) {
    need(spv::CapabilityInt64Atomics);
    const bool shared = pointer.storage == spv::StorageClassWorkgroup;
    if (!in_image) features.add(shared ? Feature::shared_int64_atomics : Feature::buffer_int64_atomics);
  }
  if (!type.of_floats()) return;
  features.add(in_image ? image_atomic_feature(op) : ir::float_atomic_feature(module_, op, pointer));
  constexpr spv::Capability adds[] = {spv::CapabilityAtomicFloat16AddEXT, spv::CapabilityAtomicFloat32AddEXT,
                                      spv::CapabilityAtomicFloat64AddEXT};
  constexpr spv::Capability bounds[] = {spv::CapabilityAtomicFloat16MinMaxEXT, spv::CapabilityAtomicFloat32MinMaxEXT,
                                        spv::CapabilityAtomicFloat64MinMaxEXT};
  if (op == spv::OpAtomicFAddEXT) {
    need(adds[type.bits / 32]);
    need_extension("SPV_EXT_shader_atomic_float_add");
  }
  if (op == spv::OpAtomicFMinEXT || op == spv::OpAtomicFMaxEXT) need(bounds[type.bits / 32]);
}

SPVDSL_INLINE void Requirements::note_subgroup(ir::Value id) {
  const spv::Op op = module_[id].op();
  const ir::OperandView operands = module_.operands(id);
  need(spv::CapabilityGroupNonUniform);
  if (ir::within(op, spv::OpGroupNonUniformIAdd, spv::OpGroupNonUniformLogicalXor)) {
    const bool clustered = operands[1].word == spv::GroupOperationClusteredReduce;
    need(clustered ? spv::CapabilityGroupNonUniformClustered : spv::CapabilityGroupNonUniformArithmetic);
  }
  if ((op == spv::OpGroupNonUniformBroadcast || op == spv::OpGroupNonUniformQuadBroadcast) &&
      !module_.is_static(operands.value(2))) {
    need_version(5, "a broadcast from an invocation that is not a constant");
    features.add(Feature::subgroup_broadcast_dynamic_id);
  }
  if (op == spv::OpGroupNonUniformRotateKHR && operands.size() > 3) features.add(Feature::subgroup_rotate_clustered);
  const ir::Type type = module_.type_of(op == spv::OpGroupNonUniformAllEqual ? operands.value(1) : id);
  if ((type.contents & ir::holds_narrow) != 0 || (type.of_integers() && type.bits == 64)) {
    features.add(Feature::subgroup_extended_types);
  }
}

SPVDSL_INLINE void Requirements::note_integer_dot(ir::Value id) {
  const ir::Type input = module_.type_of(module_.operands(id).value(0));
  if (input.is_scalar()) return need(spv::CapabilityDotProductInput4x8BitPacked);
  need(input.bits == 8 && input.length == 4 ? spv::CapabilityDotProductInput4x8Bit : spv::CapabilityDotProductInputAll);
}

/// Instructions whose needs depend on their operands.
SPVDSL_INLINE void Requirements::note_special(ir::Value id) {
  const ir::OperandView operands = module_.operands(id);
  switch (module_[id].op()) {
    case spv::OpControlBarrierArriveINTEL:
    case spv::OpControlBarrierWaitINTEL:
    case spv::OpControlBarrier: note_scope(operands[1]); [[fallthrough]];
    case spv::OpMemoryBarrier: return note_scope(operands[0]);
    case spv::OpReadClockKHR:
      return features.add(module_.known(operands.value(0)) == spv::ScopeDevice ? Feature::device_clock
                                                                               : Feature::subgroup_clock);
    case spv::OpTerminateInvocation:
      if (minor_ < 6) need_extension("SPV_KHR_terminate_invocation");
      return;
    case spv::OpCooperativeMatrixLoadTensorNV:
      if ((operands[4].word & spv::TensorAddressingOperandsDecodeFuncMask) != 0) {
        need(spv::CapabilityCooperativeMatrixBlockLoadsNV);
      }
      if ((operands[4].word & newer::DecodeVectorFuncMask) != 0) need(newer::CapabilityDecodeVector);
      return;
    case spv::OpCooperativeMatrixLoadKHR:
    case spv::OpCooperativeMatrixStoreKHR:
      if (module_.known(operands.value(operands.size() - 3)) > 1) need(spv::CapabilityCooperativeMatrixLayoutsARM);
      return;
    default: return;
  }
}

/// What SPIR-V allows on 8- and 16-bit types that have only a storage capability.
inline bool only_moves(const ir::Module& module, ir::Value id) {
  const spv::Op op = module[id].op();
  if (op == spv::OpLoad || op == spv::OpStore) {
    return module[module.type_of(module.operands(id).value(0)).element].kind <= ir::Kind::matrix;
  }
  return ir::within(op, spv::OpUConvert, spv::OpFConvert) || op == spv::OpCopyObject;
}

SPVDSL_INLINE void Requirements::note_instruction(ir::Value id, unsigned contents) {
  const ir::Instruction instruction = module_[id];
  const spv::Op op = instruction.op();
  if ((contents & ir::holds_narrow) != 0 && !only_moves(module_, id)) need_arithmetic(contents);
  if ((instruction.marks & ir::mark_opaque) != 0) return;
  if (op == spv::OpDot && (contents & ir::holds_small_float) != 0) need(spv::CapabilityBFloat16DotProductKHR);
  if (ir::is_conversion(op) && module_[instruction.type].kind == ir::Kind::coop_matrix &&
      module_.shape_of(instruction.type).use != module_.shape_of(module_.type_id(module_.operands(id).value(0))).use) {
    need(spv::CapabilityCooperativeMatrixConversionsNV);
  }
  if (op == ir::own::OpInterpolate) need(spv::CapabilityInterpolationFunction);
  if (ir::is_image_access(op)) note_image_access(id);
  // Without the execution mode these are valid only under a pipeline flag, which has no capability.
  if (op == spv::OpArrayLength || ir::is_vector_access(op)) {
    const auto is_wide = [&](ir::Value each) {
      return module_.type_of(each).kind == ir::Kind::integer && module_.type_of(each).bits == 64;
    };
    if (is_wide(id)) features.add(Feature::indexing_64bit);
    for (const ir::Operand each : module_.operands(id)) {
      if (each.is_value() && is_wide(each.value())) features.add(Feature::indexing_64bit);
    }
  }
  if (op <= spv::OpFwidth) return;
  need_from(rows_of(table::opcodes), op);
  if (ir::is_atomic(op)) note_atomic(id);
  if (ir::is_subgroup_operation(op)) note_subgroup(id);
  if (ir::is_integer_dot(op)) note_integer_dot(id);
  note_special(id);
}

SPVDSL_INLINE void Requirements::note_layer(bool is_viewport) {
  if (module_.header.stage == spv::ExecutionModelFragment) {
    return need(is_viewport ? spv::CapabilityMultiViewport : spv::CapabilityGeometry);
  }
  if (minor_ >= 5) return need(is_viewport ? spv::CapabilityShaderViewportIndex : spv::CapabilityShaderLayer);
  need(spv::CapabilityShaderViewportIndexLayerEXT);
}

SPVDSL_INLINE void Requirements::note_decoration(spv::Decoration kind, uint32_t first_operand) {
  if (kind != spv::DecorationBuiltIn) return need_from(rows_of(table::decorations), kind);
  if (first_operand == spv::BuiltInLayer || first_operand == spv::BuiltInViewportIndex) {
    return note_layer(first_operand == spv::BuiltInViewportIndex);
  }
  // SPV_KHR_shader_ballot has these too, in every version.
  const bool of_ballots = first_operand == spv::BuiltInSubgroupSize ||
                          first_operand == spv::BuiltInSubgroupLocalInvocationId ||
                          (first_operand >= spv::BuiltInSubgroupEqMask && first_operand <= spv::BuiltInSubgroupLtMask);
  const std::vector<spv::Capability>& stated = module_.header.capabilities;
  if (of_ballots && std::find(stated.begin(), stated.end(), spv::CapabilitySubgroupBallotKHR) != stated.end()) return;
  need_from(rows_of(table::builtins), first_operand);
}

SPVDSL_INLINE void Requirements::note_mode(spv::ExecutionMode mode) {
  need_from(rows_of(table::modes), mode);
  for (const table::ModeExtension& row : table::mode_extensions) {
    if (row.mode == mode) need_extension(row.extension);
  }
}

SPVDSL_INLINE void Requirements::finish() {
  need_arithmetic(declared_ & ~stored_);
  for (const spv::Capability capability : module_.header.capabilities) need(capability);
  for (const std::string& extension : module_.header.extensions) need_extension(extension);
}

}  // namespace spvdsl::detail::analysis

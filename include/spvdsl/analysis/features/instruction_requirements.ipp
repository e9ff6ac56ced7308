// The rules for code. What an opcode always needs is in its row of the table of operations; the rules here are for
// needs that depend on an instruction's operands.
#include "spvdsl/analysis/features/requirements.hpp"
#include "spvdsl/ir/ops/queries.hpp"

namespace spvdsl::detail::analysis {

inline spv::Capability non_uniform_capability(const ir::Module& module, spv::StorageClass storage, ir::TypeId id) {
  if (storage == spv::StorageClassUniform) return spv::CapabilityUniformBufferArrayNonUniformIndexing;
  if (storage == spv::StorageClassStorageBuffer) return spv::CapabilityStorageBufferArrayNonUniformIndexing;
  if (module[id].kind == ir::Kind::tensor) return spv::CapabilityStorageTensorArrayNonUniformIndexingARM;
  if (module[id].op() == spv::OpTypeAccelerationStructureKHR) return spv::CapabilityShaderNonUniform;
  const std::optional<ir::Image> image = ir::image_in(module, id);
  if (!image) return spv::CapabilitySampledImageArrayNonUniformIndexing;
  if (image->dim == spv::DimSubpassData) return spv::CapabilityInputAttachmentArrayNonUniformIndexing;
  if (image->dim == spv::DimBuffer) {
    return image->storage ? spv::CapabilityStorageTexelBufferArrayNonUniformIndexing
                          : spv::CapabilityUniformTexelBufferArrayNonUniformIndexing;
  }
  return image->storage ? spv::CapabilityStorageImageArrayNonUniformIndexing
                        : spv::CapabilitySampledImageArrayNonUniformIndexing;
}

SPVDSL_INLINE void Requirements::note_access_chain(ir::Value pointer, ir::Value root, ir::Value first_index) {
  const ir::Type base = module_.type_of(root);
  const bool is_stage_io = base.storage == spv::StorageClassInput || base.storage == spv::StorageClassOutput;
  for (ir::Value link = pointer; is_stage_io && link != root; link = ir::input(module_, link, ir::Role::pointer)) {
    const ir::TypeId whole = module_.type_of(ir::input(module_, link, ir::Role::pointer)).element;
    if (module_[whole].kind != ir::Kind::structure) continue;
    note_vertex_part(
        module_.declaration(whole).members[module_.bits_of(ir::input(module_, link, ir::Role::index))].decorations);
  }
  const bool is_buffer = base.storage == spv::StorageClassStorageBuffer;
  const bool is_resource =
      is_buffer || base.storage == spv::StorageClassUniformConstant || base.storage == spv::StorageClassUniform;
  // Only choosing a descriptor at run time needs anything.
  if (!is_resource || base.is_in_heap() || !module_[base.element].is_array() || module_.is_static(first_index)) return;
  const ir::TypeId descriptor = ir::innermost(module_, base.element);
  if (module_[descriptor].kind == ir::Kind::tensor) need(spv::CapabilityStorageTensorArrayDynamicIndexingARM);
  if (is_buffer) features.add(Feature::buffer_array_dynamic_indexing);
  if ((module_[pointer].marks & ir::mark_non_uniform) == 0) return;
  if (is_buffer) features.add(Feature::buffer_array_non_uniform_indexing);
  need(non_uniform_capability(module_, base.storage, descriptor));
}

/// The widest scope at which memory with these qualifiers is coherent; CrossDevice, which Vulkan lacks, if it is not.
inline uint32_t coherence_of(uint16_t access) {
  if ((access & ir::access_device_coherent) != 0) return spv::ScopeDevice;
  if ((access & (ir::access_coherent | ir::access_queue_family_coherent | ir::access_volatile)) != 0) {
    return spv::ScopeQueueFamily;
  }
  if ((access & ir::access_workgroup_coherent) != 0) return spv::ScopeWorkgroup;
  if ((access & ir::access_shader_call_coherent) != 0) return spv::ScopeShaderCallKHR;
  return (access & ir::access_subgroup_coherent) != 0 ? spv::ScopeSubgroup : spv::ScopeCrossDevice;
}

SPVDSL_INLINE uint32_t Requirements::note_texel_access(uint16_t access) {
  if (!vulkan_memory_model) return spv::ScopeCrossDevice;
  const uint32_t scope = coherence_of(access);
  need_scope(scope);
  return scope;
}

SPVDSL_INLINE uint32_t Requirements::note_memory_access(const ir::Type& pointer) {
  if (!vulkan_memory_model || !is_seen_by_others(pointer)) return spv::ScopeCrossDevice;
  const bool is_shared = pointer.storage == spv::StorageClassWorkgroup;
  const uint32_t scope = coherence_of(is_shared ? pointer.access | ir::access_workgroup_coherent : pointer.access);
  need_scope(scope);
  return scope;
}

SPVDSL_INLINE bool Requirements::note_splat(ir::Value splat) {
  if (module_.type_of(splat).can_list_components()) return false;
  need(spv::CapabilityReplicatedCompositesEXT);
  return true;
}

// Contraction may drop any rounding step, and so turn Float(Half(x)) into x.
SPVDSL_INLINE bool Requirements::note_rounding(ir::Value id) {
  const bool may_contract = module_.header.float_rules == FloatRules::standard && uses_float_controls2(target_);
  if (!may_contract || module_[id].op() != spv::OpFConvert) return false;
  need(spv::CapabilityFloatControls2);
  return true;
}

/// A scope that is still a specialisation constant may turn out to be the device.
SPVDSL_INLINE void Requirements::note_scope(ir::Value id, ir::Role role) {
  if (!ir::has_operand(module_, id, role)) return;
  const ir::Operand scope = ir::operand(module_, id, role);
  if (scope.is_value()) need_scope(static_cast<uint32_t>(module_.known(scope.value()).value_or(spv::ScopeDevice)));
}

inline Feature image_atomic_feature(spv::Op op) {
  if (op == spv::OpAtomicFMinEXT || op == spv::OpAtomicFMaxEXT) return Feature::image_float32_atomic_min_max;
  return op == spv::OpAtomicFAddEXT ? Feature::image_float32_atomic_add : Feature::image_float32_atomics;
}

SPVDSL_INLINE void Requirements::note_atomic(ir::Value id) {
  const spv::Op op = module_[id].op();
  const ir::Type pointer = module_.type_of(ir::input(module_, id, ir::Role::pointer));
  const ir::Type type = module_[pointer.element];
  const bool in_image = pointer.storage == spv::StorageClassImage;
  note_scope(id, ir::Role::memory_scope);
  if (type.of_integers() && type.bits == 64) {
    need(spv::CapabilityInt64Atomics);
    const bool shared = ir::is_of_workgroup(pointer.storage);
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
  need(spv::CapabilityGroupNonUniform);
  if (ir::operation(op).group == ir::Group::subgroup_arithmetic) {
    const bool clustered =
        ir::operand(module_, id, ir::Role::group_operation).word == spv::GroupOperationClusteredReduce;
    need(clustered ? spv::CapabilityGroupNonUniformClustered : spv::CapabilityGroupNonUniformArithmetic);
  }
  if ((op == spv::OpGroupNonUniformBroadcast || op == spv::OpGroupNonUniformQuadBroadcast) &&
      !module_.is_static(ir::input(module_, id, ir::Role::lane))) {
    need_version(5, "a broadcast from an invocation that is not a constant");
    features.add(Feature::subgroup_broadcast_dynamic_id);
  }
  if (op == spv::OpGroupNonUniformRotateKHR && ir::has_operand(module_, id, ir::Role::cluster_size)) {
    features.add(Feature::subgroup_rotate_clustered);
  }
  const ir::Type type =
      module_.type_of(op == spv::OpGroupNonUniformAllEqual ? ir::input(module_, id, ir::Role::value) : id);
  if ((type.contents & ir::holds_narrow) != 0 || (type.of_integers() && type.bits == 64)) {
    features.add(Feature::subgroup_extended_types);
  }
}

SPVDSL_INLINE void Requirements::note_integer_dot(ir::Value id) {
  const ir::Type input = module_.type_of(ir::input(module_, id, ir::Role::x));
  if (input.is_scalar()) return need(spv::CapabilityDotProductInput4x8BitPacked);
  need(input.bits == 8 && input.length == 4 ? spv::CapabilityDotProductInput4x8Bit : spv::CapabilityDotProductInputAll);
}

SPVDSL_INLINE void Requirements::note_matrix_access(ir::Value id) {
  if (ir::has_operand(module_, id, ir::Role::layout) &&
      module_.known(ir::input(module_, id, ir::Role::layout)) > spv::CooperativeMatrixLayoutColumnMajorKHR) {
    need(spv::CapabilityCooperativeMatrixLayoutsARM);
  }
  const uint32_t addressing = ir::flags_of(module_, id);
  if ((addressing & spv::TensorAddressingOperandsDecodeFuncMask) != 0)
    need(spv::CapabilityCooperativeMatrixBlockLoadsNV);
  if ((addressing & newer::DecodeVectorFuncMask) != 0) need(newer::CapabilityDecodeVector);
}

SPVDSL_INLINE void Requirements::note_change_of_use(ir::Value id) {
  if (matrix_dialect == ir::MatrixDialect::without_uses) return;
  const bool is_newer = ir::takes_maintenance1(module_, id);
  if (is_newer) features.add(Feature::matrix_maintenance1);
  need(is_newer || matrix_dialect == ir::MatrixDialect::maintenance1 ? newer::CapabilityMatrixConversions
                                                                     : spv::CapabilityCooperativeMatrixConversionsNV);
}

/// Without the execution mode, a 64-bit length or offset is valid only under a pipeline flag, which has no capability.
SPVDSL_INLINE void Requirements::note_wide_numbers(ir::Value id) {
  const auto note = [&](ir::Value each) {
    const ir::Type type = module_.type_of(each);
    if (type.kind == ir::Kind::integer && type.bits == 64) features.add(Feature::indexing_64bit);
  };
  note(id);
  for (const ir::Operand each : module_.operands(id)) {
    if (each.is_value()) note(each.value());
  }
}

/// The rules that hold for one opcode, and not for its group.
SPVDSL_INLINE void Requirements::note_by_opcode(ir::Value id, unsigned contents) {
  switch (module_[id].op()) {
    case spv::OpArrayLength: return note_wide_numbers(id);
    case spv::OpDot:
      if ((contents & ir::holds_small_float) != 0) need(spv::CapabilityBFloat16DotProductKHR);
      return;
    case spv::OpReadClockKHR: {
      const bool of_device = module_.known(ir::input(module_, id, ir::Role::execution_scope)) == spv::ScopeDevice;
      return features.add(of_device ? Feature::device_clock : Feature::subgroup_clock);
    }
    case spv::OpGroupNonUniformQuadAllKHR:
    case spv::OpGroupNonUniformQuadAnyKHR: return need_version(3, "a vote in a quad");
    case spv::OpTerminateInvocation:
      if (minor_ < 6) need_extension("SPV_KHR_terminate_invocation");
      return;
    default: return;
  }
}

/// Whether SPIR-V allows the instruction on 8- and 16-bit types that have only a storage capability.
inline bool only_moves(const ir::Module& module, ir::Value id) {
  const spv::Op op = module[id].op();
  if (op == spv::OpLoad || op == spv::OpStore) {
    return module[module.type_of(ir::input(module, id, ir::Role::pointer)).element].kind <= ir::Kind::matrix;
  }
  return ir::operation(op).check == ir::Check::resize || op == spv::OpCopyObject;
}

inline bool changes_matrix_use(const ir::Module& module, ir::Value conversion) {
  const ir::TypeId from = module.type_id(ir::input(module, conversion, ir::Role::x));
  return module[from].kind == ir::Kind::coop_matrix &&
         module.shape_of(from).use != module.shape_of(module.type_id(conversion)).use;
}

SPVDSL_INLINE void Requirements::note_operation(ir::Value id, unsigned contents) {
  if (module_[id].op() == spv::OpKill && minor_ >= 6) need(spv::CapabilityDemoteToHelperInvocation);
  if ((contents & ir::holds_narrow) != 0 && !only_moves(module_, id)) need_arithmetic(contents);
  const ir::Operation& row = ir::operation_of(module_, id);
  if (row.capability == spv::CapabilityCooperativeMatrixConversionsNV) return note_change_of_use(id);
  if (row.capability != spv::CapabilityShader) need(row.capability);
  switch (row.group) {
    // A SPIR-V intrinsic states its own needs.
    case ir::Group::unknown: return;
    case ir::Group::conversion:
      if (changes_matrix_use(module_, id)) note_change_of_use(id);
      return;
    case ir::Group::atomic: return note_atomic(id);
    case ir::Group::barrier: note_scope(id, ir::Role::memory_scope); return note_scope(id, ir::Role::execution_scope);
    case ir::Group::subgroup:
    case ir::Group::subgroup_arithmetic: return note_subgroup(id);
    case ir::Group::image_access: return note_image_access(id);
    case ir::Group::integer_dot: return note_integer_dot(id);
    case ir::Group::matrix_access: return note_matrix_access(id);
    case ir::Group::vector_access: return note_wide_numbers(id);
    default: return note_by_opcode(id, contents);
  }
}

}  // namespace spvdsl::detail::analysis

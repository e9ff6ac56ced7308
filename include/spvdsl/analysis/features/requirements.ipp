// The rules for declarations: types, variables, decorations and execution modes.
#include "spvdsl/analysis/features/requirements.hpp"

#include <algorithm>

#include "spvdsl/analysis/features/capability_table.hpp"
#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/ir/ops/queries.hpp"

namespace spvdsl::detail::analysis {

inline bool holds_cooperative_types(const ir::Module& module) {
  return ir::any_type(module, [](const ir::Type& type) { return (type.contents & ir::holds_cooperative) != 0; });
}

template <size_t Count>
constexpr ir::List<NeedRow> rows_of(const NeedRow (&rows)[Count]) {
  return {rows, Count};
}

SPVDSL_INLINE Requirements::Requirements(const ir::Module& module, const Target& target)
    : vulkan_memory_model(module.header.vulkan_memory_model || holds_cooperative_types(module)),
      matrix_dialect(target.matrices.empty() ? module.header.matrix_dialect : ir::MatrixDialect::standard),
      module_(module),
      target_(target),
      minor_(target.spirv_minor) {
  capabilities.push_back(spv::CapabilityShader);
  need_from(rows_of(table::stages), module.header.stage);
}

SPVDSL_INLINE bool Requirements::has(spv::Capability capability) const {
  return std::find(capabilities.begin(), capabilities.end(), capability) != capabilities.end();
}

SPVDSL_INLINE void Requirements::need(spv::Capability capability) {
  if (has(capability)) return;
  capabilities.push_back(capability);
  for (const CapabilityRow& row : table::capabilities) {
    if (row.capability != capability) continue;
    if (row.feature) features.add(*row.feature);
    // Two extensions have these capabilities.
    if (matrix_dialect == ir::MatrixDialect::maintenance1 &&
        (row.feature == Feature::matrix_reductions || row.feature == Feature::matrix_per_element)) {
      return need_extension(table::matrix_maintenance);
    }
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
  if (vulkan_memory_model && scope == spv::ScopeDevice) need(spv::CapabilityVulkanMemoryModelDeviceScope);
  if (scope == spv::ScopeSubgroup) need(spv::CapabilityGroupNonUniform);
}

SPVDSL_INLINE void Requirements::need_from(ir::List<NeedRow> rows, uint32_t enumerant) {
  for (const NeedRow& row : rows) {
    if (enumerant >= row.first && enumerant <= row.last) need(row.capability);
  }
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
    need_from(rows_of(table::types), type.code);
    if (type.op() == spv::OpTypeAccelerationStructureKHR && !module_.header.is_ray_stage())
      need(spv::CapabilityRayQueryKHR);
    if (const std::optional<ir::Image> image = ir::image_in(module_, id)) note_image_type(*image);
  }
  if (type.kind == ir::Kind::coop_matrix) {
    const bool has_use = matrix_dialect != ir::MatrixDialect::without_uses;
    need(has_use ? spv::CapabilityCooperativeMatrixKHR : spv::CapabilityCooperativeMatrixNV);
    if (type.of_fp8()) need(spv::CapabilityFloat8CooperativeMatrixEXT);
    if (type.of_small_floats() && !type.of_fp8()) need(spv::CapabilityBFloat16CooperativeMatrixKHR);
    if (module_.known(module_.default_of(module_.shape_of(id).scope)) == spv::ScopeWorkgroup) {
      features.add(Feature::matrix_workgroup_scope);
    }
  }
  if (type.is_in_heap()) {
    need(spv::CapabilityDescriptorHeapEXT);
    need(spv::CapabilityUntypedPointersKHR);
  }
  if (ir::is_buffer_descriptor(module_, id))
    note_storage(static_cast<spv::StorageClass>(module_.operands(id)[0].word), module_.operands(id)[1].type());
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
    case spv::StorageClassShaderRecordBufferKHR: note_layout(storage, inner); return need_arithmetic(contents);
    case spv::StorageClassHitObjectAttributeEXT: need(spv::CapabilityShaderInvocationReorderEXT); [[fallthrough]];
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
  note_vertex_part(module_.details(variable).decorations);
  if (module_[pointer.element].kind == ir::Kind::runtime_array && !pointer.is_in_heap())
    need(spv::CapabilityRuntimeDescriptorArray);
  if (pointer.storage == spv::StorageClassWorkgroup && !module_.operands(variable).empty()) {
    features.add(Feature::zero_initialize_workgroup_memory);
  }
}

SPVDSL_INLINE void Requirements::note_declared(ir::Value value) {
  module_[value].op() == spv::OpVariable ? note_global(value) : need_arithmetic(module_.type_of(value).contents);
}

SPVDSL_INLINE void Requirements::note_signature(ir::FunctionId id) {
  const ir::Function function = module_[id];
  unsigned contents = module_[function.result].contents;
  for (uint32_t i = 0; i < function.parameter_count; ++i) {
    const ir::Type type = module_.type_of(function.parameter(i));
    contents |= type.kind == ir::Kind::pointer && !type.is_address() ? module_[type.element].contents : type.contents;
  }
  need_arithmetic(contents);
}

/// A block such as gl_in[] always has these members, so they need their capabilities only where they are used.
SPVDSL_INLINE void Requirements::note_vertex_part(ir::Decorations list) {
  const uint32_t built_in = module_.find_decoration(list, spv::DecorationBuiltIn).value_or(spv::BuiltInMax);
  if (built_in == spv::BuiltInClipDistance) need(spv::CapabilityClipDistance);
  if (built_in == spv::BuiltInCullDistance) need(spv::CapabilityCullDistance);
  if (built_in != spv::BuiltInPointSize) return;
  if (module_.header.stage == spv::ExecutionModelGeometry) need(spv::CapabilityGeometryPointSize);
  if (has(spv::CapabilityTessellation)) need(spv::CapabilityTessellationPointSize);
}

SPVDSL_INLINE void Requirements::note_layer(bool is_viewport) {
  const spv::ExecutionModel stage = module_.header.stage;
  if (stage == spv::ExecutionModelMeshEXT) return;
  if (stage == spv::ExecutionModelFragment || stage == spv::ExecutionModelGeometry) {
    return need(is_viewport ? spv::CapabilityMultiViewport : spv::CapabilityGeometry);
  }
  if (minor_ >= 5) return need(is_viewport ? spv::CapabilityShaderViewportIndex : spv::CapabilityShaderLayer);
  need(spv::CapabilityShaderViewportIndexLayerEXT);
}

SPVDSL_INLINE void Requirements::note_built_in(uint32_t built_in) {
  if (built_in == spv::BuiltInLayer || built_in == spv::BuiltInViewportIndex) {
    return note_layer(built_in == spv::BuiltInViewportIndex);
  }
  if (built_in == spv::BuiltInPrimitiveId && module_.header.stage == spv::ExecutionModelFragment) {
    return need(spv::CapabilityGeometry);
  }
  // SPV_KHR_shader_ballot has these too, in every version.
  const bool of_ballots = built_in == spv::BuiltInSubgroupSize || built_in == spv::BuiltInSubgroupLocalInvocationId ||
                          (built_in >= spv::BuiltInSubgroupEqMask && built_in <= spv::BuiltInSubgroupLtMask);
  const std::vector<spv::Capability>& stated = module_.header.capabilities;
  if (of_ballots && std::find(stated.begin(), stated.end(), spv::CapabilitySubgroupBallotKHR) != stated.end()) return;
  need_from(rows_of(table::builtins), built_in);
}

SPVDSL_INLINE void Requirements::note_decoration(ir::Decorations decoration) {
  const spv::Decoration kind = module_[decoration].kind;
  for (const ir::Operand operand : module_.operands(decoration)) {
    if (operand.is_value()) need_version(2, "a decoration that takes a constant");
    if (kind == spv::DecorationBuiltIn && operand.kind == ir::Operand::Kind::literal) note_built_in(operand.word);
  }
  need_from(rows_of(table::decorations), kind);
}

SPVDSL_INLINE bool Requirements::note_workgroup_size() {
  const auto is_open = [&](ir::Value side) { return side && !module_.is_constant(side); };
  const bool takes_ids =
      minor_ >= 6 && target_.features.has(Feature::local_size_id) &&
      std::any_of(module_.header.workgroup_size.begin(), module_.header.workgroup_size.end(), is_open);
  if (takes_ids) features.add(Feature::local_size_id);
  return takes_ids;
}

SPVDSL_INLINE void Requirements::note_mode(const ir::ExecutionMode& mode) {
  for (const ir::Operand operand : mode.operands) {
    if (operand.kind != ir::Operand::Kind::literal) need_version(2, "an execution mode that takes a constant");
  }
  need_from(rows_of(table::modes), mode.mode);
  for (const table::ModeExtension& row : table::mode_extensions) {
    if (row.mode == mode.mode) need_extension(row.extension);
  }
}

SPVDSL_INLINE FloatMode Requirements::note_float_rules(ir::TypeId id) {
  const ir::Type type = module_[id];
  if (module_.header.float_rules == FloatRules::fast || type.kind != ir::Kind::floating || type.of_small_floats()) {
    return FloatMode::none;
  }
  if (uses_float_controls2(target_)) {
    need(spv::CapabilityFloatControls2);
    return FloatMode::fast_math_default;
  }
  if ((target_.special_value_widths & type.bits) == 0) return FloatMode::none;
  need(spv::CapabilitySignedZeroInfNanPreserve);
  return FloatMode::keep_special_values;
}

SPVDSL_INLINE void Requirements::finish() {
  if (vulkan_memory_model) need(spv::CapabilityVulkanMemoryModel);
  need_arithmetic(declared_ & ~stored_);
  for (const spv::Capability capability : module_.header.capabilities) need(capability);
  for (const std::string& extension : module_.header.extensions) need_extension(extension);
}

}  // namespace spvdsl::detail::analysis

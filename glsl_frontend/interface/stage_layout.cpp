// Qualifiers that stand alone: the workgroup's size, execution modes, and defaults for blocks.
#include <algorithm>

#include "check/declarations.hpp"
#include "spvdsl/ir/ops/operand_rules.hpp"

namespace spvdsl::glsl::detail {
namespace {

void set_local_size(Checker& c, const LayoutItem& item) {
  const auto position = static_cast<size_t>(item.row->id) - static_cast<size_t>(LayoutId::local_size_x);
  const size_t axis = position % 3;
  const bool is_id = position >= 3;
  std::optional<uint32_t>& number = (is_id ? c.workgroup.constant_id : c.workgroup.size)[axis];
  c.workgroup.declared = true;
  // Task and mesh workgroups may be 128 deep.
  const int32_t largest = std::max(Workgroup::largest[axis], c.stage.is(in_meshes) ? 128 : 0);
  if (!is_id && (item.value < 1 || item.value > static_cast<uint32_t>(largest))) {
    c.error(item.at, "{} must be from 1 to {}", item.row->name, largest);
  } else if (number && *number != item.value) {
    c.error(item.at, "{} is already set to {}", item.row->name, *number);
  } else if (!number && c.workgroup.fixed && (is_id || item.value != 1)) {
    c.error(item.at, "{} cannot be set after gl_WorkGroupSize is used", item.row->name);
  } else {
    number = item.value;
  }
}

void set_mode(Checker& c, const LayoutItem& item) {
  const auto mode = static_cast<spv::ExecutionMode>(item.value);
  if (mode == spv::ExecutionModeDerivativeGroupQuadsKHR || mode == spv::ExecutionModeDerivativeGroupLinearKHR) {
    c.workgroup.derivatives_at = item.at;
    if (c.workgroup.later_derivatives) c.deferred[c.workgroup.later_derivatives].found = 1;
    set_exclusive_mode(c, item, spv::ExecutionModeDerivativeGroupQuadsKHR, spv::ExecutionModeDerivativeGroupLinearKHR);
  } else if (mode >= spv::ExecutionModePixelInterlockOrderedEXT &&
             mode <= spv::ExecutionModeSampleInterlockUnorderedEXT) {
    set_exclusive_mode(c, item, spv::ExecutionModePixelInterlockOrderedEXT,
                       spv::ExecutionModeSampleInterlockUnorderedEXT);
  } else {
    if (mode == spv::ExecutionModePostDepthCoverage) c.add_mode(spv::ExecutionModeEarlyFragmentTests);
    c.add_mode(mode);
  }
}

void set_block_defaults(Checker& c, const Qualifiers& qualifiers, BlockDefaults& defaults) {
  check_qualifiers(c, qualifiers, {"the default for blocks", on_all_blocks});
  if (const LayoutItem* packing = qualifiers.find(LayoutId::packing))
    defaults.packing = static_cast<ir::Packing>(packing->value);
  if (qualifiers.storage == Storage::uniform && defaults.packing == ir::Packing::std430) {
    c.require(since::scalar_layout, qualifiers.at, "std430 for uniform blocks");
  }
  if (const LayoutItem* order = qualifiers.find(LayoutId::row_major)) defaults.row_major = order->value != 0;
}

void allow_primitive_culling(Checker& c) {
  // The capability is part of both ray extensions, so one of them must be declared.
  if (!c.stage.is(in_ray_tracing)) c.module.header.capabilities.push_back(spv::CapabilityRayQueryKHR);
  c.module.header.capabilities.push_back(spv::CapabilityRayTraversalPrimitiveCullingKHR);
}

void check_derivative_groups(Checker& c) {
  static constexpr Since derivatives = with({"GL_KHR_compute_shader_derivatives"});
  const Workgroup& workgroup = c.workgroup;
  if (workgroup.derivatives_at == Location::none) {
    if (c.has(derivatives)) {
      c.error(c.here(),
              "GL_KHR_compute_shader_derivatives needs derivative_group_quadsKHR or derivative_group_linearKHR");
    }
    return;
  }
  if (const char* fault = ir::fault_in_workgroup(c.module)) c.error(workgroup.derivatives_at, "{}", fault);
}

}  // namespace

void declare_defaults(Checker& c, const Qualifiers& qualifiers) {
  if (!c.symbols.at_global_scope()) c.fail(qualifiers.at, "qualifiers stand alone only at global scope");
  if (qualifiers.precision != Precision::none) c.error(qualifiers.at, "a precision needs a type");
  switch (qualifiers.storage) {
    case Storage::uniform: return set_block_defaults(c, qualifiers, c.interface.uniform_defaults);
    case Storage::buffer: return set_block_defaults(c, qualifiers, c.interface.buffer_defaults);
    case Storage::shared: return set_block_defaults(c, qualifiers, c.interface.shared_defaults);
    case Storage::out:
      check_qualifiers(c, qualifiers, {"'out' alone", on_all_outputs});
      set_primitives(c, qualifiers);
      return capture_variable(c, {}, {}, qualifiers);
    case Storage::in: break;
    case Storage::none:
      if (qualifiers.find(LayoutId::primitive_culling) != nullptr) allow_primitive_culling(c);
      return check_qualifiers(c, qualifiers, {"a declaration without storage", on_nothing_else});
    default: c.fail(qualifiers.at, "'{}' needs a type and a name", name_of(qualifiers.storage));
  }
  check_qualifiers(c, qualifiers, {"'in' alone", on_all_inputs});
  set_primitives(c, qualifiers);
  for (const LayoutItem& item : qualifiers.layout) {
    if (item.row->id == LayoutId::mode) set_mode(c, item);
    if (item.row->id >= LayoutId::local_size_x && item.row->id <= LayoutId::local_size_z_id) set_local_size(c, item);
  }
}

void set_exclusive_mode(Checker& c, const LayoutItem& item, spv::ExecutionMode first, spv::ExecutionMode last) {
  for (const ir::ExecutionMode& other : c.module.header.modes) {
    if (other.mode >= first && other.mode <= last && other.mode != item.value) {
      c.fail(item.at, "'{}' conflicts with an earlier layout qualifier", item.row->name);
    }
  }
  c.add_mode(static_cast<spv::ExecutionMode>(item.value));
}

ir::Value fix_workgroup_size(Checker& c) {
  auto& size = c.module.header.workgroup_size;
  for (size_t axis = 0; axis < size.size() && !c.workgroup.fixed; ++axis) {
    size[axis] = c.module.u32(c.workgroup.size[axis].value_or(1));
    if (const auto id = c.workgroup.constant_id[axis]) size[axis] = c.b.spec_constant(*id, size[axis]);
  }
  c.workgroup.fixed = true;
  return c.b.construct(c.module.vector(ir::uint_type, 3U), size);
}

void finish_stage(Checker& c) {
  if (c.stage.mode) c.add_mode(*c.stage.mode);
  if (c.interface.has_interlock && !c.has_mode(spv::ExecutionModePixelInterlockUnorderedEXT) &&
      !c.has_mode(spv::ExecutionModeSampleInterlockOrderedEXT) &&
      !c.has_mode(spv::ExecutionModeSampleInterlockUnorderedEXT)) {
    c.add_mode(spv::ExecutionModePixelInterlockOrderedEXT);
  }
  if (c.stage.since != nullptr) c.require(*c.stage.since, c.version.location, c.stage.phrase);
  if (!c.stage.has_workgroup) return;
  fix_workgroup_size(c);
  check_derivative_groups(c);
  if (c.interface.shared_block_at != Location::none && c.interface.shared_variable_at != Location::none) {
    c.error(c.interface.shared_variable_at, "a shader with shared blocks cannot have shared variables outside them");
  }
}

}  // namespace spvdsl::glsl::detail

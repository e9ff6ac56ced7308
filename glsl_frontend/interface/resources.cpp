// Uniforms that are no blocks, and the set and binding of every descriptor.
#include "check/declarations.hpp"

namespace spvdsl::glsl::detail {
namespace {

constexpr Since unformatted_reads = with({"GL_EXT_shader_image_load_formatted"});
constexpr Since optional_attachment_index = with({"GL_EXT_optional_input_attachment_index"});

/// Positions among the operands of OpTypeImage.
enum ImageOperand : uint32_t { sampled_type = 0, dimensions = 1, sampled = 5, format = 6 };

enum class HandleKind : uint8_t { other, storage_image, subpass_input, tensor };

HandleKind kind_of(const ir::Module& module, ir::TypeId type) {
  const ir::TypeId element = ir::innermost(module, type);
  if (module[element].kind == ir::Kind::tensor) return HandleKind::tensor;
  if (module[element].op() != spv::OpTypeImage || module.operands(element)[sampled].word != 2) return HandleKind::other;
  const bool is_subpass = module.operands(element)[dimensions].word == spv::DimSubpassData;
  return is_subpass ? HandleKind::subpass_input : HandleKind::storage_image;
}

ir::TypeId scalar_of_format(ir::Module& module, std::string_view name) {
  if (!name.ends_with('i')) return ir::float_type;
  return module.integer(name.starts_with("r64") ? 64 : 32, !name.ends_with("ui"));
}

ir::TypeId with_format(ir::Module& module, ir::TypeId id, uint32_t image_format) {
  ir::Type type = module[id];
  if (type.is_array()) {
    const ir::TypeId element = with_format(module, type.element, image_format);
    return type.kind == ir::Kind::array ? module.array(element, module.length_of(id)) : module.runtime_array(element);
  }
  ir::SmallList<ir::Operand> operands = module.operands(id).copy();
  operands[format] = ir::literal(image_format);
  return module.opaque(spv::OpTypeImage, operands);
}

void check_image_access(Checker& c, const Declarator& declarator) {
  const auto& [name, type, qualifiers] = declarator;
  const LayoutItem* stated = qualifiers.find(LayoutId::format);
  if (stated == nullptr && (qualifiers.access & ir::access_write_only) == 0) {
    c.require(unformatted_reads, name.location, "an image that has no format and is not writeonly");
  }
  const bool is_one_way = (qualifiers.access & (ir::access_read_only | ir::access_write_only)) != 0;
  if (c.version.es && stated != nullptr && !is_one_way && !stated->row->name.starts_with("r32") &&
      !stated->row->name.starts_with("r64")) {
    c.error(name.location, "in ESSL, an image of format {} must be readonly or writeonly", stated->row->name);
  }
}

void attach_input(Checker& c, ir::Value variable, const Declarator& declarator, bool is_subpass) {
  const LayoutItem* index = declarator.qualifiers.find(LayoutId::input_attachment_index);
  const Location at = declarator.name.location;
  if (is_subpass) c.require(since::always, in_fragment, at, "subpassInput");
  if (is_subpass && c.has(since::tile_images))
    c.error(at, "a subpass input cannot be used with GL_EXT_shader_tile_image");
  if (index != nullptr && !is_subpass) c.error(index->at, "input_attachment_index applies only to a subpass input");
  if (index != nullptr) c.module.decorate(variable, spv::DecorationInputAttachmentIndex, {ir::literal(index->value)});
  if (index == nullptr && is_subpass && (!c.has(optional_attachment_index) || c.module[declarator.type].is_array())) {
    c.error(at, "the subpass input '{}' needs layout(input_attachment_index = ...)", declarator.name.name);
  }
}

/// glslc asks for a binding on blocks, images and samplers only, and on nothing in a shader that enables heaps. The
/// rest get binding 0.
bool may_go_unbound(const Checker& c, ir::Value variable, const Qualifiers& qualifiers) {
  const ir::Type type = c.module[ir::innermost(c.module, c.module.type_of(variable).element)];
  return c.has(since::heaps) || qualifiers.find(LayoutId::buffer_reference) != nullptr ||
         type.kind == ir::Kind::tensor || type.op() == spv::OpTypeAccelerationStructureKHR;
}

}  // namespace

ir::TypeId apply_format(Checker& c, ir::TypeId type, const Qualifiers& qualifiers, Location at) {
  const HandleKind kind = kind_of(c.module, type);
  const bool has_memory = kind == HandleKind::storage_image || kind == HandleKind::tensor;
  if (!has_memory && (qualifiers.access & ~ir::access_non_private) != 0) {
    c.error(at, "memory qualifiers do not apply to a {}", type);
  }
  const LayoutItem* stated = qualifiers.find(LayoutId::format);
  if (stated == nullptr) return type;
  if (kind != HandleKind::storage_image)
    c.fail(stated->at, "the format '{}' applies only to an image", stated->row->name);
  const ir::TypeId image = ir::innermost(c.module, type);
  if (c.module.operands(image)[sampled_type].type() != scalar_of_format(c.module, stated->row->name)) {
    c.fail(stated->at, "the format '{}' does not suit a {}", stated->row->name, image);
  }
  return with_format(c.module, type, stated->value);
}

ir::Value declare_handle(Checker& c, Declarator& declarator) {
  const Token& name = declarator.name;
  const Qualifiers& qualifiers = declarator.qualifiers;
  if (is_ray_object(c.module, declarator.type)) c.fail(name.location, "a {} cannot be a uniform", declarator.type);
  if (!is_handle(c.module, declarator.type) &&
      c.module[ir::innermost(c.module, declarator.type)].kind != ir::Kind::opaque) {
    c.fail(name.location, "in Vulkan, the uniform '{}' of type {} must be in a block", name.name, declarator.type);
  }
  if (is_tile_image(c, declarator.type)) c.fail(name.location, "'{}' must be declared 'tileImageEXT'", name.name);
  if (ir::is_buffer_descriptor(c.module, ir::innermost(c.module, declarator.type)))
    c.fail(name.location, "'{}' is of a buffer_type, so it must be in a heap", name.name);
  check_qualifiers(c, qualifiers, {"this uniform", on_handle, 0, any_access});
  const HandleKind kind = kind_of(c.module, declarator.type);
  if (kind == HandleKind::storage_image) check_image_access(c, declarator);
  declarator.type = apply_format(c, declarator.type, qualifiers, name.location);
  const ir::Value variable =
      c.b.global(declarator.type, spv::StorageClassUniformConstant, c.text(name.name), qualifiers.access);
  attach_input(c, variable, declarator, kind == HandleKind::subpass_input);
  bind_resource(c, variable, qualifiers, name.location);
  return variable;
}

void bind_resource(Checker& c, ir::Value variable, const Qualifiers& qualifiers, Location at) {
  const ir::Type type = c.module[c.module.type_of(variable).element];
  if (type.is_array() && c.module[type.element].is_array())
    c.error(at, "Vulkan has no arrays of arrays of descriptors");
  if (qualifiers.find(LayoutId::buffer_reference) != nullptr && qualifiers.find(LayoutId::binding) == nullptr)
    c.interface.reference_instances.push_back(variable);
  const uint32_t set = qualifiers.value_or(LayoutId::set, 0);
  c.module.decorate(variable, spv::DecorationDescriptorSet, {ir::literal(set)});
  if (const LayoutItem* binding = qualifiers.find(LayoutId::binding)) {
    c.module.decorate(variable, spv::DecorationBinding, {ir::literal(binding->value)});
    if (c.options.auto_bind_uniforms) c.interface.bindings.emplace(set, binding->value);
  } else if (!c.options.auto_bind_uniforms && may_go_unbound(c, variable, qualifiers)) {
    c.module.decorate(variable, spv::DecorationBinding, {ir::literal(0)});
  } else {
    c.interface.unbound.push_back({variable, at, set});
  }
}

void bind_the_rest(Checker& c) {
  std::map<uint32_t, uint32_t> next_in_set;
  for (const auto& [variable, at, set] : c.interface.unbound) {
    if (!c.options.auto_bind_uniforms) {
      c.error(at, "this resource needs layout(binding = ...)").note(Location::none, "or pass -fauto-bind-uniforms");
    }
    uint32_t& binding = next_in_set[set];
    while (!c.interface.bindings.emplace(set, binding).second) ++binding;
    c.module.decorate(variable, spv::DecorationBinding, {ir::literal(binding)});
  }
}

}  // namespace spvdsl::glsl::detail

#include <map>
#include <nlohmann/json.hpp>

#include "grammar.hpp"
#include "outputs.hpp"
#include "spvdsl/spirv/reflect.hpp"

namespace spvdsl::tool {

namespace {

using Json = nlohmann::ordered_json;
using TypeKind = Reflection::TypeKind;

constexpr const char* binding_kinds[] = {"storage_buffer",
                                         "uniform_buffer",
                                         "sampler",
                                         "combined_image_sampler",
                                         "sampled_image",
                                         "storage_image",
                                         "uniform_texel_buffer",
                                         "storage_texel_buffer",
                                         "input_attachment",
                                         "tensor",
                                         "acceleration_structure"};
static_assert(std::size(binding_kinds) == static_cast<size_t>(Reflection::BindingKind::acceleration_structure) + 1);

class Describer {
 public:
  explicit Describer(const Reflection& reflection) : reflection_(reflection) {}

  Json whole() {
    Json out;
    out["spirv"] = "1." + std::to_string(reflection_.version >> 8 & 0xff);
    out["capabilities"] = list(reflection_.capabilities);
    out["extensions"] = reflection_.extensions;
    out["entry_points"] = list(reflection_.entry_points);
    out["bindings"] = list(reflection_.bindings);
    out["push_constants"] = list(reflection_.push_constants);
    out["spec_constants"] = list(reflection_.spec_constants);
    if (!reflection_.payloads.empty()) out["payloads"] = list(reflection_.payloads);
    if (!reflection_.shader_records.empty()) out["shader_records"] = list(reflection_.shader_records);
    out["shared_bytes"] = reflection_.shared_bytes;
    if (reflection_.full_subgroups) out["full_subgroups"] = true;
    if (reflection_.subgroup_size != 0) out["subgroup_size"] = reflection_.subgroup_size;
    out["structs"] = structs_;
    return out;
  }

 private:
  template <class Item>
  Json list(const std::vector<Item>& items) {
    Json out = Json::array();
    for (const Item& item : items) out.push_back(describe(item));
    return out;
  }

  /// A struct is described once, in "structs", and referred to by position: nested ones could otherwise double at
  /// each level.
  Json typed(const std::string& name, uint32_t type) {
    Json out;
    out["name"] = name;
    out["type"] = reflection_.type_name(type);
    for (; reflection_.types[type].kind == TypeKind::array || reflection_.types[type].kind == TypeKind::runtime_array;
         type = reflection_.types[type].element) {
      if (const uint32_t stride = reflection_.types[type].stride) out["array_strides"].push_back(stride);
    }
    const Reflection::Type& element = reflection_.types[type];
    if (element.kind == TypeKind::structure) out["struct"] = position_of(type);
    if (element.kind == TypeKind::image && element.image.storage)
      out["format"] = grammar::name_of("ImageFormat", element.image.format);
    return out;
  }

  size_t position_of(uint32_t type) {
    if (const auto known = positions_.find(type); known != positions_.end()) return known->second;
    Json out;
    out["name"] = reflection_.types[type].name;
    out["size"] = reflection_.types[type].size;
    out["members"] = list(reflection_.types[type].members);
    structs_.push_back(std::move(out));
    return positions_[type] = structs_.size() - 1;
  }

  static Json describe(spv::Capability capability) { return grammar::name_of("Capability", capability); }

  Json describe(const Reflection::Member& member) {
    Json out = typed(member.name, member.type);
    out["offset"] = member.offset;
    out["size"] = member.size;
    if (member.matrix_stride != 0) {
      out["matrix_stride"] = member.matrix_stride;
      out["row_major"] = member.row_major;
    }
    return out;
  }

  Json describe(const Reflection::Variable& variable) {
    Json out = typed(variable.name, variable.type);
    if (variable.location) out["location"] = *variable.location;
    if (variable.component != 0) out["component"] = variable.component;
    if (variable.built_in) out["built_in"] = grammar::name_of("BuiltIn", *variable.built_in);
    if (variable.per_patch) out["per_patch"] = true;
    if (variable.per_primitive) out["per_primitive"] = true;
    return out;
  }

  Json describe(const Reflection::Payload& payload) {
    Json out = typed(payload.name, payload.type);
    out["storage"] = grammar::name_of("StorageClass", payload.storage);
    return out;
  }

  Json describe(const Reflection::EntryPoint& entry) {
    Json out;
    out["name"] = entry.name;
    out["stage"] = grammar::name_of("ExecutionModel", entry.stage);
    if (entry.workgroup_size[0] != 0) out["workgroup_size"] = entry.workgroup_size;
    if (entry.output_vertices != 0) out["output_vertices"] = entry.output_vertices;
    if (entry.output_primitives != 0) out["output_primitives"] = entry.output_primitives;
    out["inputs"] = list(entry.inputs);
    out["outputs"] = list(entry.outputs);
    return out;
  }

  Json describe(const Reflection::Binding& binding) {
    Json out = typed(binding.name, binding.type);
    out["set"] = binding.set;
    out["binding"] = binding.binding;
    out["kind"] = binding_kinds[static_cast<size_t>(binding.kind)];
    out["count"] = binding.count;
    out["readable"] = binding.readable;
    out["writable"] = binding.writable;
    return out;
  }

  Json describe(const Reflection::PushConstants& block) { return typed(block.name, block.type); }

  Json describe(const Reflection::SpecConstant& constant) {
    Json out = typed(constant.name, constant.type);
    out["id"] = constant.id;
    out["default"] = number(reflection_.types[constant.type], constant.default_bits);
    return out;
  }

  static Json number(const Reflection::Type& type, uint64_t bits) {
    if (type.kind == TypeKind::boolean) return bits != 0;
    if (type.kind == TypeKind::floating) return decode_float(type.format, bits);
    if (type.kind == TypeKind::sint) return static_cast<int64_t>(bits << (64 - type.width)) >> (64 - type.width);
    return bits;
  }

  const Reflection& reflection_;
  std::map<uint32_t, size_t> positions_;
  Json structs_ = Json::array();
};

}  // namespace

std::string reflection_json(std::span<const uint32_t> words) {
  return Describer(reflect(words)).whole().dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace spvdsl::tool

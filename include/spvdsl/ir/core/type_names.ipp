#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::ir {

struct ScalarSpelling {
  std::string scalar, prefix;
};

inline ScalarSpelling spelling_of(const Type& type) {
  if (type.of_bools() || type.stores_bool) return {"bool", "b"};
  if (type.of_integers()) {
    const std::string bits = type.bits == 32 ? "" : std::to_string(type.bits);
    return {(type.is_signed ? "int" : "uint") + bits + (bits.empty() ? "" : "_t"), (type.is_signed ? "i" : "u") + bits};
  }
  return {row_of(type.format).glsl.scalar, row_of(type.format).glsl.prefix};
}

inline std::string number_text(const Module& module, Value number) {
  if (const auto known = module.known(number)) return std::to_string(*known);
  const Text name = module.details(number).name;
  return name ? std::string(module[name]) : "a specialisation constant";
}

inline std::string length_text(const Module& module, const Type& type) {
  if (type.extent) return number_text(module, type.extent);
  return type.length == 0 ? "" : std::to_string(type.length);
}

inline std::string array_name(const Module& module, TypeId id) {
  std::string sizes;
  for (; module[id].is_array(); id = module[id].element)
    sizes.append("[").append(length_text(module, module[id])) += ']';
  return module.name_of(id) + sizes;
}

inline std::string coop_matrix_name(const Module& module, TypeId id) {
  const MatrixShape shape = module.shape_of(id);
  const auto scope = module.known(shape.scope);
  const auto use = module.known(shape.use);
  constexpr const char* uses[] = {"gl_MatrixUseA", "gl_MatrixUseB", "gl_MatrixUseAccumulator"};
  const char* scope_name = scope == spv::ScopeSubgroup ? "gl_ScopeSubgroup" : "gl_ScopeWorkgroup";
  return "coopmat<" + module.name_of(module[id].element) + ", " +
         (scope ? scope_name : number_text(module, shape.scope)) + ", " + number_text(module, shape.rows) + ", " +
         number_text(module, shape.columns) + ", " + (use ? uses[*use] : number_text(module, shape.use)) + ">";
}

inline std::string opaque_name(const Module& module, TypeId id) {
  constexpr std::pair<spv::Op, const char*> names[] = {
      {spv::OpTypeSampler, "sampler"},
      {spv::OpTypeRayQueryKHR, "rayQueryEXT"},
      {spv::OpTypeHitObjectEXT, "hitObjectEXT"},
      {spv::OpTypeAccelerationStructureKHR, "accelerationStructureEXT"},
      {spv::OpTypeTensorLayoutNV, "tensorLayoutNV"},
      {spv::OpTypeTensorViewNV, "tensorViewNV"}};
  for (const auto& [op, name] : names) {
    if (module[id].op() != op) continue;
    std::string parameters;
    for (const Operand each : module.operands(id)) {
      if (each.is_value()) parameters += (parameters.empty() ? "<" : ", ") + number_text(module, each.value());
    }
    return name + parameters + (parameters.empty() ? "" : ">");
  }
  const std::optional<Image> image = image_in(module, id);
  if (module[id].op() == spv::OpTypeBufferEXT && module.operands(id).size() == 2)
    return module.name_of(module.operands(id)[1].type());
  if (image && image->dim == spv::DimTileImageDataEXT)
    return spelling_of(module[image->scalar]).prefix + "attachmentEXT";
  if (!image || image->dim > spv::DimSubpassData) return spv::OpToString(module[id].op());
  constexpr const char* shapes[] = {"1D", "2D", "3D", "Cube", "2DRect", "Buffer", ""};
  const char* kind = image->dim == spv::DimSubpassData ? "subpassInput"
                     : image->storage                  ? "image"
                     : image->has_sampler              ? "sampler"
                                                       : "texture";
  return spelling_of(module[image->scalar]).prefix + kind + shapes[image->dim] + (image->multisampled ? "MS" : "") +
         (image->arrayed ? "Array" : "") + (image->depth ? "Shadow" : "");
}

SPVDSL_INLINE std::string Module::name_of(TypeId id) const {
  const Type type = (*this)[id];
  const std::string length = length_text(*this, type);
  const auto generic = [&](const std::string& name) {
    return name + "<" + name_of(type.element) + ", " + length + ">";
  };
  switch (type.kind) {
    case Kind::none:
    case Kind::void_type: return "void";
    case Kind::vector: return type.is_long_vector() ? generic("vector") : spelling_of(type).prefix + "vec" + length;
    case Kind::coop_vector: return generic("coopvecNV");
    case Kind::tensor: return generic("tensorARM");
    case Kind::matrix: {
      const uint32_t rows = (*this)[type.element].length;
      return spelling_of(type).prefix + "mat" + length + (rows == type.length ? "" : "x" + std::to_string(rows));
    }
    case Kind::array:
    case Kind::runtime_array: return array_name(*this, id);
    case Kind::structure: return declaration(id).name ? std::string((*this)[declaration(id).name]) : "struct";
    case Kind::pointer: return name_of(type.element) + (type.is_address() ? "" : "*");
    case Kind::coop_matrix: return coop_matrix_name(*this, id);
    case Kind::opaque: return opaque_name(*this, id);
    default: return spelling_of(type).scalar;
  }
}

}  // namespace spvdsl::detail::ir

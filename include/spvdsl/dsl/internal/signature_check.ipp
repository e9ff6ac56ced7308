// Matches a C++ signature with the interface of a compiled module.
#include <optional>
#include <string>

#include "spvdsl/dsl/kernel.hpp"
#include "spvdsl/spirv/reflect.hpp"

namespace spvdsl::detail::dsl {

inline std::string host_name(const TypeInfo& type) {
  static constexpr char integers[][9] = {"bool",    "int8_t",   "uint8_t", "int16_t", "uint16_t",
                                         "int32_t", "uint32_t", "int64_t", "uint64_t"};
  const std::string count = std::to_string(type.count);
  switch (type.kind) {
    case TypeKind::scalar:
      if (ir::is_floating(type.scalar)) return row_of(ir::format_of(type.scalar)).cpp_name;
      return integers[static_cast<size_t>(type.scalar)];
    case TypeKind::pointer: return "device_ptr";
    case TypeKind::structure: return type.name;
    case TypeKind::vector: return "vec<" + host_name(*type.element) + ", " + count + ">";
    case TypeKind::matrix:
      return "mat<" + host_name(*type.element->element) + ", " + count + ", " + std::to_string(type.element->count) +
             ">";
    default: return host_name(*type.element) + "[" + count + "]";
  }
}

class SignatureCheck {
  using Declared = Reflection::TypeKind;
  using BindingKind = Reflection::BindingKind;
  /// Why two things differ; nothing if they agree.
  using Mismatch = std::optional<std::string>;

 public:
  explicit SignatureCheck(const Module& module) {
    Target any = Target::vulkan(1, 3);
    any.subgroup_size = 32;
    shader_ = reflect(module.spirv(any));
  }

  std::vector<ArgumentBinding> match(Signature signature) {
    if (shader_.entry_points.at(0).stage != spv::ExecutionModelGLCompute) refuse("the module is not a compute shader");
    std::vector<ArgumentBinding> arguments;
    for (uint32_t i = 0, number = 0; i < signature.count; ++i) {
      const ParameterInfo& parameter = signature.parameters[i];
      if (!parameter.is_later_part) position_ = "parameter " + std::to_string(++number);
      arguments.push_back(parameter.kind == ParameterKind::value ? next_value(parameter) : next_resource(parameter));
    }
    if (values_ < push_constants().size())
      refuse("no parameter gives the push constant '" + push_constants()[values_].name + "'");
    if (bindings_ < shader_.bindings.size()) refuse("no parameter gives " + describe(shader_.bindings[bindings_]));
    return arguments;
  }

 private:
  [[noreturn]] static void refuse(const std::string& why) {
    throw Error("the signature does not fit the module: " + why);
  }

  ir::List<Reflection::Member> push_constants() const {
    if (shader_.push_constants.empty()) return {};
    return shader_.types[shader_.push_constants[0].type].members;
  }

  std::string describe(const Reflection::Binding& binding) const {
    const std::string& name = binding.name.empty() ? shader_.types[binding.type].name : binding.name;
    return "'" + name + "' (set " + std::to_string(binding.set) + ", binding " + std::to_string(binding.binding) + ")";
  }

  ArgumentBinding next_value(const ParameterInfo& parameter) {
    if (values_ == push_constants().size()) refuse(position_ + " is a value, but no push constant is left for it");
    const Reflection::Member& member = push_constants()[values_++];
    // A bool in a block is a uint.
    const TypeInfo& host = parameter.type->scalar == ir::Scalar::boolean ? type_info<uint32_t> : *parameter.type;
    if (const Mismatch why = compare(host, member.type, member)) {
      refuse(position_ + " and the push constant '" + member.name + "' differ: " + *why);
    }
    return {.offset = member.offset};
  }

  /// A module may declare one binding several times. One declaration must have the parameter's type, and none may write
  /// if the parameter is const.
  ArgumentBinding next_resource(const ParameterInfo& parameter) {
    if (bindings_ == shader_.bindings.size()) refuse(position_ + " is a resource, but no binding is left for it");
    const Reflection::Binding& first = shader_.bindings[bindings_];
    Mismatch why = compare(parameter, first);
    for (; bindings_ < shader_.bindings.size(); ++bindings_) {
      const Reflection::Binding& view = shader_.bindings[bindings_];
      if (view.set != first.set || view.binding != first.binding) break;
      if (why && !compare(parameter, view)) why.reset();
      if (view.writable && !parameter.writable && parameter.kind != ParameterKind::uniform) {
        refuse(position_ + " is const, but " + describe(view) + " is not readonly");
      }
    }
    if (why) refuse(position_ + " and " + describe(first) + " differ: " + *why);
    return {.set = first.set, .binding = first.binding};
  }

  Mismatch compare(const ParameterInfo& parameter, const Reflection::Binding& binding) const {
    const Reflection::Type& type = shader_.types[binding.type];
    const TypeInfo& host = *parameter.type;
    if (binding.count != (parameter.count != 0 ? parameter.count : 1)) {
      return binding.count != 1 ? "the shader has an array of " + std::to_string(binding.count) : "it is not an array";
    }
    if (parameter.kind >= ParameterKind::image) return compare_images(parameter, binding);
    if (parameter.kind == ParameterKind::tensor) {
      if (binding.kind != BindingKind::tensor) return "it is not a tensor";
      if (type.count != parameter.rank) return "the shader's tensor has rank " + std::to_string(type.count);
      return compare(host, type.element, {});
    }
    const bool is_span = parameter.kind == ParameterKind::storage;
    if (binding.kind != (is_span ? BindingKind::storage_buffer : BindingKind::uniform_buffer)) {
      return is_span ? "it is not a storage buffer" : "it is not a uniform buffer";
    }
    // The block is the T, or holds one T, or holds an array of them.
    if (type.members.size() != 1 || !compare(host, binding.type, {})) return compare(host, binding.type, {});
    const Reflection::Member& only = type.members[0];
    if (only.offset != 0) return "'" + only.name + "' does not start at offset 0";
    const Reflection::Type& array = shader_.types[only.type];
    const bool is_sequence = is_span && (array.kind == Declared::runtime_array || array.kind == Declared::array);
    if (!is_sequence || !compare(host, only.type, only)) return compare(host, only.type, only);
    return compare_elements(host, array, only);
  }

  Mismatch compare_images(const ParameterInfo& parameter, const Reflection::Binding& binding) const {
    if (parameter.kind == ParameterKind::image && binding.kind != BindingKind::storage_image)
      return "it is not a storage image";
    if (parameter.kind == ParameterKind::texture && binding.kind != BindingKind::combined_image_sampler)
      return "it is not an image with a sampler";
    if (parameter.kind == ParameterKind::image && parameter.texel.kind == TexelFormat::Kind::srgb)
      return "a shader's storage image does not convert sRGB: declare unorm8, and pass as_unorm()";
    const Reflection::Type& outer = shader_.types[binding.type];
    const Reflection::Type& type = outer.kind == Declared::sampled_image ? shader_.types[outer.element] : outer;
    const Reflection::Image& image = type.image;
    // A storage cube's faces are addressed as layers are.
    const bool has_faces = image.storage && image.dim == spv::DimCube;
    if ((has_faces ? spv::Dim2D : image.dim) != parameter.dim() ||
        (has_faces || image.arrayed) != parameter.is_arrayed() || image.multisampled || image.depth) {
      return "the shader has " + shader_.type_name(binding.type);
    }
    if (image.format != spv::ImageFormatUnknown && image.format != image_format(parameter.texel)) {
      if (parameter.texel.is_bgra) return "no format in GLSL is BGRA: declare the image without one";
      return std::string("the host's format is ") + spv::ImageFormatToString(image_format(parameter.texel)) +
             " and the shader's " + spv::ImageFormatToString(image.format);
    }
    return compare(*parameter.type, type.element, {});
  }

  Mismatch compare_elements(const TypeInfo& element, const Reflection::Type& array,
                            const Reflection::Member& in) const {
    if (Mismatch why = compare(element, array.element, in)) return why;
    if (array.stride == element.size) return {};
    return "elements of " + host_name(element) + " are " + std::to_string(element.size) +
           " bytes apart on the host and " + std::to_string(array.stride) + " in the shader";
  }

  Mismatch compare_members(const TypeInfo& host, const Reflection::Type& type) const {
    for (uint32_t i = 0; i < host.count; ++i) {
      const MemberInfo& ours = host.members[i];
      const Reflection::Member& theirs = type.members[i];
      const std::string name = std::string(host.name) + "::" + ours.name;
      if (const Mismatch why = compare(*ours.type, theirs.type, theirs)) return name + ": " + *why;
      if (ours.offset != theirs.offset) {
        return name + " is at offset " + std::to_string(ours.offset) + " on the host and " +
               std::to_string(theirs.offset) + " in the shader";
      }
    }
    return {};
  }

  static bool is_scalar(ir::Scalar scalar, const Reflection::Type& type) {
    const int code = static_cast<int>(scalar);
    if (scalar == ir::Scalar::boolean) return type.kind == Declared::boolean;
    if (ir::is_floating(scalar)) return type.kind == Declared::floating && type.format == ir::format_of(scalar);
    // The integers stand in pairs of one width, the signed one first.
    return type.kind == (code % 2 == 1 ? Declared::sint : Declared::uint) && type.width == 8U << (code - 1) / 2;
  }

  /// `in` is the struct member that holds the type. It has the stride and order of any matrices.
  Mismatch compare(const TypeInfo& host, uint32_t type_index, const Reflection::Member& in) const {
    const Reflection::Type& type = shader_.types[type_index];
    const auto is = [&](TypeKind ours, Declared theirs) { return host.kind == ours && type.kind == theirs; };
    const bool has_count = host.count == type.count;
    if (is(TypeKind::pointer, Declared::pointer) ||
        (host.element == nullptr && host.members == nullptr && is_scalar(host.scalar, type))) {
      return {};
    }
    if (is(TypeKind::structure, Declared::structure) && host.count == type.members.size())
      return compare_members(host, type);
    if (is(TypeKind::array, Declared::array) && has_count) return compare_elements(*host.element, type, in);
    if (is(TypeKind::vector, Declared::vector) && has_count && !compare(*host.element, type.element, in)) return {};
    if (is(TypeKind::matrix, Declared::matrix) && has_count && !compare(*host.element, type.element, in)) {
      if (in.row_major) return "the shader's matrix is row-major";
      if (in.matrix_stride == host.element->size) return {};
      return "columns are " + std::to_string(host.element->size) + " bytes apart on the host and " +
             std::to_string(in.matrix_stride) + " in the shader";
    }
    return "the host has " + host_name(host) + " and the shader " + shader_.type_name(type_index);
  }

  Reflection shader_;
  std::string position_;
  size_t values_ = 0;
  size_t bindings_ = 0;
};

template <class>
std::vector<ArgumentBinding> match_signature(const Module& module, Signature signature) {
  return SignatureCheck(module).match(signature);
}

#ifdef SPVDSL_COMPILED
template std::vector<ArgumentBinding> match_signature<>(const Module&, Signature);
#endif

}  // namespace spvdsl::detail::dsl

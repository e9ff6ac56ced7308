#include "spvdsl/runtime/internal/named_arguments.hpp"

#include <algorithm>
#include <set>
#include <string>

#include "spvdsl/runtime/internal/host_layout.hpp"
#include "spvdsl/runtime/internal/image_storage.hpp"
#include "spvdsl/runtime/internal/interface.hpp"
#include "spvdsl/runtime/internal/numbers.hpp"
#include "spvdsl/runtime/internal/tensor_storage.hpp"

namespace spvdsl::detail::runtime {

class ArgumentMatcher {
 public:
  explicit ArgumentMatcher(const Reflection& module) : module_(module) {
    if (!module.push_constants.empty()) push_block_ = &module.types[module.push_constants[0].type];
  }

  void place(const NamedOperand& given, std::vector<PlacedOperand>& placed) {
    subject_ = given.binding ? "binding " + std::to_string(*given.binding) : '\'' + given.name + '\'';
    const auto binding =
        std::ranges::find_if(module_.bindings, [&](const auto& each) { return answers_to(each, given); });
    if (binding != module_.bindings.end() && (given.is_array || is_resource(given.operand)))
      return place_resources(*binding, given, placed);
    if (push_block_ != nullptr && !given.name.empty() && !given.is_array) {
      const auto member = std::ranges::find(push_block_->members, given.name, &Reflection::Member::name);
      if (member != push_block_->members.end()) return placed.push_back(place_value(*member, given));
      if (given.name == push_block_->name || given.name == module_.push_constants[0].name ||
          given.name == "push_constant") {
        return placed.push_back(place_block(given));
      }
    }
    if (binding != module_.bindings.end()) refuse("takes " + wanted_for(*binding) + ", not a value");
    refuse(given.is_array ? "is not a resource of the kernel" : "is not in the kernel");
  }

  void require_complete() {
    for (const Reflection::Binding& binding : module_.bindings) {
      subject_ = '\'' + name_of(binding) + '\'';
      if (!bound_.contains({binding.set, binding.binding})) refuse("is missing");
    }
    if (push_block_ == nullptr) return;
    for (const Reflection::Member& member : push_block_->members) {
      subject_ = '\'' + (member.name.empty() ? "push_constant" : member.name) + '\'';
      if (!pushed_.contains(member.offset)) refuse("is missing");
    }
  }

 private:
  using Kind = Reflection::TypeKind;

  const Reflection::Type& type(uint32_t index) const { return module_.types[index]; }

  bool answers_to(const Reflection::Binding& binding, const NamedOperand& given) const {
    if (given.binding) return binding.set == 0 && int64_t{binding.binding} == *given.binding;
    if (given.name.empty()) return false;
    if (given.name.find('.') != std::string::npos && given.name == place_of(binding)) return true;
    const Reflection::Type& block = type(binding.type);
    return given.name == binding.name || given.name == block.name ||
           (binding.name.empty() && std::ranges::count(block.members, given.name, &Reflection::Member::name) != 0);
  }

  static std::string place_of(const Reflection::Binding& binding) {
    return std::to_string(binding.set) + '.' + std::to_string(binding.binding);
  }

  std::string name_of(const Reflection::Binding& binding) const {
    const Reflection::Type& block = type(binding.type);
    if (!binding.name.empty()) return binding.name;
    const std::string& inner = block.members.size() == 1 ? block.members[0].name : block.name;
    return inner.empty() ? place_of(binding) : inner;
  }

  [[noreturn]] void refuse(const std::string& why) const {
    std::string text = "argument " + subject_ + ' ' + why + ". The kernel takes:";
    for (const Reflection::Binding& binding : module_.bindings) {
      const Reflection::Type& block = type(binding.type);
      text += "\n  " + name_of(binding) + ": " + (binding.writable ? "" : "read-only ") +
              module_.type_name(block.members.size() == 1 ? block.members[0].type : binding.type) +
              (binding.count == 1
                   ? ""
                   : ", " + (binding.count == 0 ? "any number" : std::to_string(binding.count)) + " of them") +
              " at set " + std::to_string(binding.set) + ", binding " + std::to_string(binding.binding);
    }
    if (push_block_ != nullptr) {
      for (const auto& member : push_block_->members)
        text += "\n  " +
                (member.name.empty() ? "push_constant, at byte " + std::to_string(member.offset) : member.name) + ": " +
                module_.type_name(member.type);
    }
    throw Error(text);
  }

  /// False only if both sides are made of numbers, and of different ones.
  bool components_agree(const Element& host, uint32_t declared_type) const {
    const Element declared = component_of(module_, declared_type);
    if (host.kind == Element::Kind::other || host.kind == Element::Kind::bytes || declared.kind == Element::Kind::other)
      return true;
    return host.kind == declared.kind && host.width == declared.width && host.format == declared.format;
  }

  /// A block that is one array says exactly what its buffer's elements are.
  bool elements_agree(const Reflection::Type& block, const Element& host) const {
    if (block.members.size() != 1 || host.kind == Element::Kind::bytes) return true;
    const Reflection::Type& array = type(block.members[0].type);
    if (array.kind != Kind::array && array.kind != Kind::runtime_array) return true;
    const bool is_scalar = host.size * 8 == host.width;
    // A host value of the element's size is one element, so the kernel must not skip any.
    const Reflection::Type& element = type(array.element);
    const uint64_t element_bits =
        element.kind == Kind::vector ? type(element.element).width * element.count : element.width;
    if (host.size * 8 == element_bits && array.stride != host.size) return false;
    return components_agree(host, array.element) &&
           (is_scalar || array.stride % host.size == 0 || host.size % array.stride == 0);
  }

  std::optional<std::string> block_mismatch(uint32_t block, const HostType& host) const {
    const std::vector<Reflection::Member>& members = type(block).members;
    // Most blocks are one array of numbers, and need no more than elements_agree.
    const bool is_plain = members.size() == 1 && type(members[0].type).kind == Kind::runtime_array &&
                          type(type(members[0].type).element).width != 0 && host.element.width == 8 * host.element.size;
    if (auto why = is_plain ? std::nullopt : layout_mismatch(module_, {.type = block}, host)) return why;
    return elements_agree(type(block), host.element) ? std::nullopt : std::optional<std::string>("");
  }

  [[noreturn]] void refuse_elements(const std::string& detail) const {
    refuse("has elements of another type or stride than the kernel's" + (detail.empty() ? "" : ": " + detail) +
           " (as<std::byte>() passes it unchecked)");
  }

  /// A reference to a block is checked as a binding is.
  void check_target(const Reflection::Type& pointer, const HostType& host) const {
    if (pointer.kind != Kind::pointer || type(pointer.pointee).kind != Kind::structure) return;
    if (const auto why = block_mismatch(pointer.pointee, host)) refuse_elements(*why);
  }

  template <class Holds>
  bool any_view(const Reflection::Binding& binding, const Holds& holds) const {
    return std::ranges::any_of(module_.bindings, [&](const Reflection::Binding& view) {
      return view.set == binding.set && view.binding == binding.binding && holds(view);
    });
  }

  static std::string wanted_for(const Reflection::Binding& binding) {
    switch (binding.kind) {
      case Reflection::BindingKind::storage_buffer:
      case Reflection::BindingKind::uniform_texel_buffer:
      case Reflection::BindingKind::storage_texel_buffer:
      case Reflection::BindingKind::uniform_buffer: return "a Buffer";
      case Reflection::BindingKind::tensor: return "a Tensor";
      case Reflection::BindingKind::sampler: return "a Sampler";
      default: return "an Image";
    }
  }

  template <class Wanted>
  const Wanted& operand_as(const Reflection::Binding& binding, const NamedOperand& given) const {
    const auto* operand = std::get_if<Wanted>(&given.operand);
    if (operand == nullptr) refuse("takes " + wanted_for(binding));
    if constexpr (!std::is_same_v<Wanted, Sampler>) {
      if (!operand->writable && any_view(binding, [](auto& view) { return view.writable; })) {
        refuse("is const, and the kernel may write to it");
      }
    }
    return *operand;
  }

  void check_buffer(const Reflection::Binding& binding, const BufferOperand& buffer) const {
    const HostType host{buffer.element, buffer.parts};
    if (any_view(binding, [&](auto& view) { return !block_mismatch(view.type, host); })) return;
    refuse_elements(block_mismatch(binding.type, host).value_or(""));
  }

  void check_tensors(const Reflection::Binding& binding, std::span<const RawTensor> tensors) const {
    if (tensors.size() != binding.count) {
      refuse("has " + std::to_string(tensors.size()) + " tensors, and the kernel declares " +
             std::to_string(binding.count));
    }
    for (const RawTensor& tensor : tensors) {
      tensor.device();
      const TensorStorage& storage = *tensor.storage();
      if (storage.rank() == type(binding.type).count && components_agree(storage.element(), binding.type)) continue;
      refuse("has another rank or element type than the kernel's");
    }
  }

  /// `rank` is 0 for a texel buffer.
  bool texels_agree(const Reflection::Binding& binding, TexelFormat format, uint32_t rank) const {
    const Element::Kind integers = format.kind == TexelFormat::Kind::sint ? Element::Kind::sint : Element::Kind::uint;
    return !any_view(binding, [&](const Reflection::Binding& view) {
      const Reflection::Image& declared = image_of(module_, view);
      const Element channel = component_of(module_, view.type);
      return rank != (declared.dim == spv::DimBuffer ? 0
                      : declared.dim == spv::DimCube ? 2
                                                     : declared.dim + 1U) ||
             channel.kind != (format.of_integers() ? integers : Element::Kind::floating) || channel.width == 64 ||
             (declared.format != spv::ImageFormatUnknown && declared.format != image_format(format));
    });
  }

  void check_image(const Reflection::Binding& binding, const RawImage& image) const {
    image.device();
    if (image.format().is_bgra && image_of(module_, binding).format != spv::ImageFormatUnknown)
      refuse("is BGRA, as no format in GLSL is: declare the image without one");
    if (!texels_agree(binding, image.format(), image.storage()->rank()))
      refuse("has another rank or texel format than the kernel's");
    if (binding.kind == Reflection::BindingKind::storage_image && image.format().kind == TexelFormat::Kind::srgb)
      refuse("is sRGB, which a storage image does not convert: pass as_unorm(), and convert in the kernel");
  }

  void check_texels(const Reflection::Binding& binding, TexelFormat format) const {
    if (format.channels == 0 || format.kind == TexelFormat::Kind::srgb || !texels_agree(binding, format, 0))
      refuse("has elements of another texel format than the kernel's (as<T>() gives a Buffer another)");
  }

  void check_resource(const Reflection::Binding& binding, const NamedOperand& given) const {
    using enum Reflection::BindingKind;
    switch (binding.kind) {
      case storage_buffer:
      case uniform_buffer: check_buffer(binding, operand_as<BufferOperand>(binding, given)); break;
      case uniform_texel_buffer:
      case storage_texel_buffer: check_texels(binding, operand_as<BufferOperand>(binding, given).texel); break;
      case tensor: check_tensors(binding, operand_as<TensorOperand>(binding, given).tensors()); break;
      case sampler: operand_as<Sampler>(binding, given); break;
      default: check_image(binding, *operand_as<ImageOperand>(binding, given).image);
    }
  }

  void place_resources(const Reflection::Binding& binding, const NamedOperand& given,
                       std::vector<PlacedOperand>& placed) {
    if (!bound_.emplace(binding.set, binding.binding).second) refuse("is given twice");
    const std::span<const NamedOperand> resources = given.is_array ? std::span(given.elements) : std::span(&given, 1);
    if (binding.count == 0 && given.elements.empty()) refuse("takes a range of at least one resource");
    // One operand holds all the tensors of an array.
    if (binding.count != 0 &&
        resources.size() != (binding.kind == Reflection::BindingKind::tensor ? 1 : binding.count)) {
      refuse((given.is_array ? "has " + std::to_string(resources.size()) + " resources" : "is one resource") +
             ", and the kernel declares " + std::to_string(binding.count));
    }
    const std::string whole = subject_;
    for (uint32_t i = 0; i < resources.size(); ++i) {
      if (given.is_array) subject_ = whole + '[' + std::to_string(i) + ']';
      check_resource(binding, resources[i]);
      placed.push_back({{binding.set, binding.binding}, resources[i].operand, given.name});
      if (given.is_array) placed.back().element = i;
    }
  }

  void mark_pushed(const Reflection::Member& member) {
    if (!pushed_.insert(member.offset).second) refuse("is given twice");
  }

  PlacedOperand place_value(const Reflection::Member& member, const NamedOperand& given) {
    mark_pushed(member);
    return {{.offset = member.offset}, converted(member, given), given.name};
  }

  PlacedOperand place_block(const NamedOperand& given) {
    for (const Reflection::Member& member : push_block_->members) mark_pushed(member);
    return {OperandPlace{}, bytes_for({.type = module_.push_constants[0].type, .size = push_block_->size}, given),
            given.name};
  }

  Operand converted(const Reflection::Member& member, const NamedOperand& given) const {
    const Reflection::Type& declared = type(member.type);
    const bool is_address = declared.kind == Kind::pointer || (declared.kind == Kind::uint && declared.width == 64);
    if (const auto* buffer = std::get_if<BufferOperand>(&given.operand); buffer != nullptr && is_address) {
      check_target(declared, {buffer->element, buffer->parts});
      return AddressOperand{buffer->buffer, buffer->writable};
    }
    if (const auto* number = std::get_if<NumberOperand>(&given.operand)) {
      const bool takes_it =
          declared.kind == Kind::floating ||
          (number->value.is_whole() && (is_address || declared.kind == Kind::sint || declared.kind == Kind::uint));
      if (!takes_it) refuse("cannot be made from this number");
      return NumberOperand{number->value, is_address ? element_of<uint64_t>() : component_of(module_, member.type)};
    }
    if (member.row_major) refuse("is row-major, and the host's matrices are column-major");
    if (const auto* data = std::get_if<BytesOperand>(&given.operand);
        data != nullptr && !data->is_address && !components_agree(data->type.element, member.type))
      refuse("has components of another type than the kernel's");
    return bytes_for(member, given);
  }

  Operand bytes_for(const Reflection::Member& member, const NamedOperand& given) const {
    const uint64_t size = member.size;
    const bool may_be_padded = type(member.type).kind == Kind::structure;
    const auto* data = std::get_if<BytesOperand>(&given.operand);
    if (data == nullptr) refuse("takes plain data of " + std::to_string(size) + " bytes");
    if (data->bytes.size() < size || data->bytes.size() > (may_be_padded ? round_up(size, 16) : size)) {
      refuse("has " + std::to_string(data->bytes.size()) + " bytes, and the kernel declares " + std::to_string(size));
    }
    if (data->is_address) check_target(type(member.type), data->type);
    const HostType host = data->is_address ? host_type_of<device_ptr<std::byte>>() : data->type;
    if (const auto why = layout_mismatch(module_, member, host))
      refuse("is laid out otherwise than the kernel's: " + *why);
    return BytesOperand{data->bytes.first(size), data->is_address};
  }

  const Reflection& module_;
  const Reflection::Type* push_block_ = nullptr;
  std::string subject_;
  std::set<std::pair<uint32_t, uint32_t>> bound_;
  std::set<uint32_t> pushed_;  // by offset
};

std::vector<PlacedOperand> place_by_name(const Reflection& module, const std::vector<Argument>& arguments) {
  ArgumentMatcher matcher(module);
  std::vector<PlacedOperand> placed;
  placed.reserve(arguments.size());
  for (const Argument& argument : arguments) {
    const NamedOperand& given = Access::state(argument);
    matcher.place(given, placed);
    if (!given.changing) continue;
    placed.back().changing = &given.changing;
    placed.back().update();
  }
  matcher.require_complete();
  return placed;
}

}  // namespace spvdsl::detail::runtime

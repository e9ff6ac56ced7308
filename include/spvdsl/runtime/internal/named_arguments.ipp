#include "spvdsl/runtime/internal/named_arguments.hpp"

#include <algorithm>
#include <set>
#include <string>

#include "spvdsl/error.hpp"
#include "spvdsl/runtime/internal/tensor_storage.hpp"

namespace spvdsl::detail::runtime {

class ArgumentMatcher {
 public:
  explicit ArgumentMatcher(const Reflection& module) : module_(module) {
    if (!module.push_constants.empty()) push_block_ = &module.types[module.push_constants[0].type];
  }

  PlacedOperand place(const NamedOperand& given) {
    subject_ = given.binding ? "binding " + std::to_string(*given.binding) : '\'' + given.name + '\'';
    const auto binding =
        std::ranges::find_if(module_.bindings, [&](const auto& each) { return answers_to(each, given); });
    const bool is_resource = !std::holds_alternative<NumberOperand>(given.operand) && given.bytes.empty();
    if (binding != module_.bindings.end() && is_resource) return place_resource(*binding, given);
    if (push_block_ != nullptr && !given.name.empty()) {
      const auto member = std::ranges::find(push_block_->members, given.name, &Reflection::Member::name);
      if (member != push_block_->members.end()) return place_value(*member, given);
      if (given.name == push_block_->name || given.name == module_.push_constants[0].name) return place_block(given);
    }
    refuse(binding != module_.bindings.end() ? "takes a Buffer or Tensor, not a value" : "is not in the kernel");
  }

  void require_complete() {
    for (const Reflection::Binding& binding : module_.bindings) {
      subject_ = '\'' + name_of(binding) + '\'';
      if (!bound_.contains({binding.set, binding.binding})) refuse("is missing");
    }
    if (push_block_ == nullptr) return;
    for (const Reflection::Member& member : push_block_->members) {
      subject_ = '\'' + member.name + '\'';
      if (!pushed_.contains(member.offset)) refuse("is missing");
    }
  }

 private:
  using Kind = Reflection::TypeKind;

  const Reflection::Type& type(uint32_t index) const { return module_.types[index]; }

  bool answers_to(const Reflection::Binding& binding, const NamedOperand& given) const {
    if (given.binding) return binding.set == 0 && int64_t{binding.binding} == *given.binding;
    if (given.name.empty()) return false;
    const Reflection::Type& block = type(binding.type);
    return given.name == binding.name || given.name == block.name ||
           (binding.name.empty() && std::ranges::count(block.members, given.name, &Reflection::Member::name) != 0);
  }

  std::string name_of(const Reflection::Binding& binding) const {
    const Reflection::Type& block = type(binding.type);
    if (!binding.name.empty()) return binding.name;
    return block.members.size() == 1 ? block.members[0].name : block.name;
  }

  [[noreturn]] void refuse(const std::string& why) const {
    std::string text = "argument " + subject_ + ' ' + why + ". The kernel takes:";
    for (const Reflection::Binding& binding : module_.bindings) {
      const Reflection::Type& block = type(binding.type);
      text += "\n  " + name_of(binding) + ": " + (binding.writable ? "" : "read-only ") +
              module_.type_name(block.members.size() == 1 ? block.members[0].type : binding.type) + " at set " +
              std::to_string(binding.set) + ", binding " + std::to_string(binding.binding);
    }
    if (push_block_ != nullptr) {
      for (const auto& member : push_block_->members)
        text += "\n  " + member.name + ": " + module_.type_name(member.type);
    }
    throw Error(text);
  }

  /// The innermost numbers of a scalar, vector, matrix or array. Of any other type, the kind is `other`.
  Element component_of(uint32_t index) const {
    const Reflection::Type* inner = &type(index);
    while (inner->element != 0) inner = &type(inner->element);
    switch (inner->kind) {
      case Kind::boolean: return {1, Element::Kind::boolean, 8};
      case Kind::sint: return {inner->size, Element::Kind::sint, inner->width};
      case Kind::uint: return {inner->size, Element::Kind::uint, inner->width};
      case Kind::floating: return {inner->size, Element::Kind::floating, inner->width, inner->format};
      default: return {};
    }
  }

  /// False only if both sides are made of numbers, and of different ones.
  bool components_agree(const Element& host, uint32_t declared_type) const {
    const Element declared = component_of(declared_type);
    if (host.kind == Element::Kind::other || host.kind == Element::Kind::bytes || declared.kind == Element::Kind::other)
      return true;
    return host.kind == declared.kind && host.width == declared.width && host.format == declared.format;
  }

  /// Only a block that is one array says what its buffer's elements are.
  bool view_accepts(const Reflection::Binding& view, const Element& host) const {
    const Reflection::Type& block = type(view.type);
    if (block.members.size() != 1 || host.kind == Element::Kind::bytes) return true;
    const Reflection::Type& array = type(block.members[0].type);
    if (array.kind != Kind::array && array.kind != Kind::runtime_array) return true;
    const bool is_scalar = host.size * 8 == host.width;
    return components_agree(host, array.element) &&
           (is_scalar || array.stride % host.size == 0 || host.size % array.stride == 0);
  }

  PlacedOperand place_resource(const Reflection::Binding& binding, const NamedOperand& given) {
    if (!bound_.emplace(binding.set, binding.binding).second) refuse("is given twice");
    const auto any_view = [&](const auto& holds) {
      return std::ranges::any_of(module_.bindings, [&](const Reflection::Binding& view) {
        return view.set == binding.set && view.binding == binding.binding && holds(view);
      });
    };
    const auto* tensor = std::get_if<TensorOperand>(&given.operand);
    const auto* buffer = std::get_if<BufferOperand>(&given.operand);
    if ((binding.kind == Reflection::BindingKind::tensor) != (tensor != nullptr)) {
      refuse(tensor != nullptr ? "takes a Buffer" : "takes a Tensor");
    }
    if (!(tensor != nullptr ? tensor->writable : buffer->writable) &&
        any_view([](auto& view) { return view.writable; })) {
      refuse("is const, and the kernel may write to it");
    }
    if (tensor != nullptr) {
      const TensorStorage& storage = tensor->tensor->storage();
      if (storage.rank() != type(binding.type).count || !components_agree(storage.element(), binding.type)) {
        refuse("has another rank or element type than the kernel's");
      }
    } else if (!any_view([&](auto& view) { return view_accepts(view, buffer->element); })) {
      refuse("has elements of another type or stride than the kernel's (as<std::byte>() passes it unchecked)");
    }
    return {.set = binding.set, .binding = binding.binding, .operand = given.operand, .name = given.name};
  }

  void mark_pushed(const Reflection::Member& member) {
    if (!pushed_.insert(member.offset).second) refuse("is given twice");
  }

  PlacedOperand place_value(const Reflection::Member& member, const NamedOperand& given) {
    mark_pushed(member);
    return {.offset = member.offset, .operand = converted(member, given), .name = given.name};
  }

  PlacedOperand place_block(const NamedOperand& given) {
    for (const Reflection::Member& member : push_block_->members) mark_pushed(member);
    return {.operand = bytes_for(push_block_->size, true, given), .name = given.name};
  }

  Operand converted(const Reflection::Member& member, const NamedOperand& given) const {
    const Reflection::Type& declared = type(member.type);
    const bool is_address = declared.kind == Kind::pointer || (declared.kind == Kind::uint && declared.width == 64);
    if (const auto* buffer = std::get_if<BufferOperand>(&given.operand); buffer != nullptr && is_address) {
      return AddressOperand{buffer->buffer};
    }
    if (const auto* number = std::get_if<NumberOperand>(&given.operand)) {
      const bool takes_it =
          declared.kind == Kind::floating ||
          (number->value.is_whole() && (is_address || declared.kind == Kind::sint || declared.kind == Kind::uint));
      if (!takes_it) refuse("cannot be made from this number");
      return NumberOperand{number->value, is_address ? element_of<uint64_t>() : component_of(member.type)};
    }
    if (member.row_major) refuse("is row-major, and the host's matrices are column-major");
    if (!components_agree(given.element, member.type)) refuse("has components of another type than the kernel's");
    return bytes_for(member.size, declared.kind == Kind::structure, given);
  }

  Operand bytes_for(uint64_t size, bool may_be_padded, const NamedOperand& given) const {
    if (given.bytes.empty()) refuse("takes plain data of " + std::to_string(size) + " bytes");
    if (given.bytes.size() < size || given.bytes.size() > (may_be_padded ? round_up(size, 16) : size)) {
      refuse("has " + std::to_string(given.bytes.size()) + " bytes, and the kernel declares " + std::to_string(size));
    }
    return BytesOperand{std::span(given.bytes).first(size)};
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
  for (const Argument& argument : arguments) placed.push_back(matcher.place(Access::state(argument)));
  matcher.require_complete();
  return placed;
}

}  // namespace spvdsl::detail::runtime

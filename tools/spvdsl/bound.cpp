#include "bound.hpp"

#include <algorithm>
#include <cstring>

#include "spvdsl/error.hpp"

namespace spvdsl::tool {

namespace {

using detail::runtime::Element;
using detail::runtime::RawTensor;

Element element_for(const Scalar& scalar) {
  const Element::Kind kind = scalar.kind == Scalar::floating ? Element::Kind::floating
                             : scalar.kind == Scalar::sint   ? Element::Kind::sint
                             : scalar.kind == Scalar::uint   ? Element::Kind::uint
                                                             : Element::Kind::boolean;
  return {scalar.size, kind, 8 * scalar.size, scalar.format};
}

}  // namespace

void Resource::upload() {
  if (auto* const tensor = std::get_if<RawTensor>(&memory)) return tensor->upload(array.count(), array.bytes.data());
  std::get<Buffer<std::byte>>(memory).upload(layout ? layout->to_memory(array) : array.bytes);
}

Array Resource::download() const {
  Array result = zeros(*array.type, array.shape);
  if (const auto* const tensor = std::get_if<RawTensor>(&memory)) {
    tensor->download(result.bytes.data());
  } else if (layout) {
    layout->from_memory(std::get<Buffer<std::byte>>(memory).download(), result);
  } else {
    std::get<Buffer<std::byte>>(memory).download(result.bytes);
  }
  return result;
}

Bound::Bound(const Device& device, const Reflection& kernel, const std::vector<std::string>& texts,
             const std::vector<std::string>& raw)
    : device_(device), kernel_(kernel), parameters_(parameters_of(kernel)) {
  std::vector<std::string> unmatched_raw = raw;
  for (const std::string& text : texts) {
    try {
      const Given given(text);
      bind(given, std::erase(unmatched_raw, given.name) != 0);
    } catch (const Error& error) {
      throw Error(text + ": " + error.what());
    }
  }
  if (!unmatched_raw.empty()) throw Error("--raw " + unmatched_raw[0] + ": no argument has this name");
  require_complete();
  for (const auto& [slot, bytes] : blocks_) {
    if (slot == Parameter{}.slot()) {
      arguments.emplace_back(slot, std::span(bytes));
    } else {
      arguments.emplace_back(slot, Buffer(device, bytes));
    }
  }
}

const Parameter& Bound::find(const Given& given) const {
  const Parameter* found = nullptr;
  for (const Parameter& parameter : parameters_) {
    if (std::ranges::count(parameter.names, given.name) == 0) continue;
    if (found != nullptr && found->slot() != parameter.slot()) {
      throw Error("two parameters have this name: use '" + found->names.back() + "' or '" + parameter.names.back() +
                  "'");
    }
    if (found == nullptr) found = &parameter;
  }
  if (found == nullptr) throw Error("the kernel has no '" + given.name + "'");
  return *found;
}

/// Whether it, or something that shares its memory, has an argument.
bool Bound::has_given(const Parameter& parameter) const {
  return std::ranges::any_of(given_, [&](const Parameter* other) {
    const bool are_siblings = parameter.is_member && other->is_member && other != &parameter;
    return other->slot() == parameter.slot() && !are_siblings;
  });
}

void Bound::require_complete() const {
  std::string missing;
  for (const Parameter& parameter : parameters_) {
    const bool is_uniform_block =
        !parameter.is_member && parameter.binding->kind == Reflection::BindingKind::uniform_buffer;
    if (!is_uniform_block && !has_given(parameter))
      missing += (missing.empty() ? "'" : ", '") + parameter.names[0] + "'";
  }
  if (!missing.empty()) throw Error("no argument is given for " + missing);
}

Array Bound::read(const Given& given, const Scalar* wanted) const {
  return given.read(wanted, device_.info().limits.buffer_bytes);
}

void Bound::bind(const Given& given, bool is_raw) {
  using enum Reflection::BindingKind;
  const Parameter& parameter = find(given);
  if (has_given(parameter)) throw Error("'" + given.name + "' is given twice");
  given_.push_back(&parameter);
  if (parameter.is_member) return bind_member(parameter, given, is_raw);

  const Reflection::Binding& binding = *parameter.binding;
  if (binding.count != 1) throw Error("arrays of resources cannot be given on the command line");
  if (binding.kind == tensor) {
    arguments.emplace_back(parameter.slot(), std::get<RawTensor>(add_tensor(given, binding).memory));
  } else if (binding.kind == storage_buffer || binding.kind == uniform_buffer) {
    const bool writable = std::ranges::any_of(
        parameters_, [&](const Parameter& view) { return view.slot() == parameter.slot() && view.binding->writable; });
    Resource& added = add_buffer(given, Layout(kernel_, parameter.member), is_raw, writable);
    arguments.emplace_back(parameter.slot(), std::get<Buffer<std::byte>>(added.memory));
  } else {
    throw Error("it is a " + kernel_.type_name(binding.type) + ", and only buffers, tensors and values can be given");
  }
}

void Bound::bind_member(const Parameter& parameter, const Given& given, bool is_raw) {
  const Reflection::Member& member = parameter.member;
  std::vector<std::byte> bytes(sizeof(uint64_t));
  if (kernel_.types[member.type].kind == Reflection::TypeKind::pointer) {
    if (given.is_numbers()) throw Error("it is a buffer reference, and takes a .npy file or TYPE[SHAPE]");
    Resource& pointee = add_buffer(given, std::nullopt, true, true);
    const auto address = std::get<Buffer<std::byte>>(pointee.memory).address();
    std::memcpy(bytes.data(), &address, sizeof address);
  } else {
    if (!given.destination.empty()) throw Error("a value has no result to write");
    const Layout layout(kernel_, member);
    const bool by_value = !is_raw && layout.scalar() != nullptr;
    const Array array = read(given, by_value ? layout.scalar() : nullptr);
    bytes = by_value ? layout.to_memory(array) : array.bytes;
    layout.require_room(bytes.size());
  }
  const uint32_t block_type = parameter.binding != nullptr ? parameter.binding->type : kernel_.push_constants[0].type;
  std::vector<std::byte>& block = blocks_[parameter.slot()];
  block.resize(kernel_.types[block_type].size);
  std::copy_n(bytes.begin(), member.size, block.begin() + member.offset);
}

Resource& Bound::add_buffer(const Given& given, const std::optional<Layout>& layout, bool is_raw, bool writable) {
  const bool by_value = !is_raw && layout->scalar() != nullptr;
  Array array = read(given, by_value ? layout->scalar() : nullptr);
  if (layout && !by_value) layout->require_room(array.bytes.size());
  Buffer buffer(device_, by_value ? layout->to_memory(array) : array.bytes);
  return resources.emplace_back(
      Resource{given, std::move(array), by_value ? layout : std::nullopt, writable, std::move(buffer)});
}

Resource& Bound::add_tensor(const Given& given, const Reflection::Binding& binding) {
  const Reflection::Type& type = kernel_.types[binding.type];
  const Scalar* const scalar = scalar_of(kernel_.types[type.element]);
  if (scalar == nullptr)
    throw Error("tensors of " + kernel_.type_name(type.element) + " cannot be given on the command line");
  Array array = read(given, scalar);
  if (array.shape.size() != type.count) {
    throw Error("it is " + type_text(array) + ", and the kernel's tensor has " + std::to_string(type.count) +
                " dimensions");
  }
  if (std::ranges::any_of(array.shape, [](uint64_t length) { return length == 0 || length > UINT32_MAX; })) {
    throw Error("each of a tensor's sizes must be from 1 to 4294967295");
  }
  RawTensor tensor(device_, element_for(*scalar), std::vector<uint32_t>(array.shape.begin(), array.shape.end()));
  Resource& added = resources.emplace_back(Resource{given, std::move(array), {}, binding.writable, std::move(tensor)});
  added.upload();
  return added;
}

}  // namespace spvdsl::tool

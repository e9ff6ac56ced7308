#include "bound.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "spvdsl/error.hpp"
#include "spvdsl/runtime/weights.hpp"

namespace spvdsl::tool {

namespace {

/// For memory of mixed types, an array may hold either the numbers or the raw bytes. Throws if it is not clear which.
bool holds_numbers(const Given& given, const Scalar& type, const Layout& layout) {
  if (type.name == "u8") return false;
  const bool is_for_numbers = type.kind == Scalar::floating || type.kind == Scalar::boolean || type.name == "i64" ||
                              &type == layout.scalar() || layout.holds_only_integers_of(type.size);
  if (is_for_numbers && layout.scalar() != nullptr) return true;
  if (given.is_zeros()) return false;
  const std::string as_bytes = "save its bytes as uint8 or use --raw " + given.name;
  if (layout.scalar() == nullptr) throw Error("it holds more than plain numbers: " + as_bytes);
  throw Error("its numbers are of several types, and " + std::string(type.name) +
              " could be their values or their bits: save the values as float64 or int64, or " + as_bytes);
}

}  // namespace

void Resource::upload() {
  const Array& array = contents.array;
  if (auto* const tensor = std::get_if<AnyTensor>(&memory)) return tensor->bytes().upload(array.bytes);
  std::get<Buffer<std::byte>>(memory).upload(contents.to_memory());
}

Array Resource::download() const {
  const auto& [array, layout] = contents;
  Array result = zeros(layout ? *layout->scalar() : *array.type, array.shape);
  if (const auto* const tensor = std::get_if<AnyTensor>(&memory)) {
    tensor->bytes().download(result.bytes);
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
  place_blocks();
}

void Bound::place_blocks() {
  for (const auto& [slot, block] : blocks_) {
    if (slot == Parameter{}.slot()) {
      arguments.emplace_back(slot, std::span(block.bytes));
      continue;
    }
    Buffer buffer(device_, block.bytes);
    if (!device_.target().features.has(Feature::cooperative_vector)) trust_layouts(buffer);
    for (const Block::Part& part : block.parts) resources[part.resource].memory = buffer.slice(part.offset, part.size);
    arguments.emplace_back(slot, buffer);
  }
}

const Parameter& Bound::find(const Given& given) const {
  // Members of storage blocks are searched last, since `block.member` can always name them.
  for (const bool in_storage_block : {false, true}) {
    const Parameter* found = nullptr;
    for (const Parameter& parameter : parameters_) {
      if (parameter.is_in_storage_block() != in_storage_block || std::ranges::count(parameter.names, given.name) == 0)
        continue;
      if (found != nullptr && found->slot() != parameter.slot()) {
        throw Error("two parameters have this name: use '" + found->names.back() + "' or '" + parameter.names.back() +
                    "'");
      }
      if (found == nullptr) found = &parameter;
    }
    if (found != nullptr) return *found;
  }
  throw Error("the kernel has no '" + given.name + "'");
}

/// Whether it, or something that shares its memory, has an argument.
bool Bound::has_given(const Parameter& parameter) const {
  return std::ranges::any_of(given_, [&](const Parameter* other) {
    const bool are_siblings =
        parameter.is_member && other->is_member && other != &parameter && other->binding == parameter.binding;
    return other->slot() == parameter.slot() && !are_siblings;
  });
}

void Bound::require_complete() const {
  std::string missing;
  for (const Parameter& parameter : parameters_) {
    const bool is_uniform_block =
        !parameter.is_member && parameter.binding->kind == Reflection::BindingKind::uniform_buffer;
    const bool is_in_missing_block = parameter.is_in_storage_block() && !blocks_.contains(parameter.slot());
    if (!is_uniform_block && !is_in_missing_block && !has_given(parameter))
      missing += (missing.empty() ? "'" : ", '") + parameter.names[0] + "'";
  }
  if (!missing.empty()) throw Error("no argument is given for " + missing);
}

bool Bound::is_written(const Parameter& parameter) const {
  return std::ranges::any_of(
      parameters_, [&](const Parameter& view) { return view.slot() == parameter.slot() && view.binding->writable; });
}

void Bound::count_as_work(const SpecValue& number) {
  const double size = number.real();
  if (size > 0 && size == std::floor(size))
    largest_count = std::max(largest_count, static_cast<uint64_t>(std::min<double>(size, UINT32_MAX)));
}

Contents Bound::read(const Given& given, const Layout& layout, bool is_raw) {
  const uint64_t most_bytes = device_.info().limits.buffer_bytes;
  Array array = is_raw              ? given.read(nullptr, most_bytes)
                : layout.is_mixed() ? given.read_as_given(layout.scalar(), most_bytes)
                                    : given.read(layout.scalar(), most_bytes);
  const bool by_value = !is_raw && (!layout.is_mixed() || holds_numbers(given, *array.type, layout));
  if (!by_value) layout.require_room(array.bytes.size());
  largest_count = std::max<uint64_t>(largest_count, by_value ? array.count() : array.bytes.size());
  // A few integers, or any of a struct's numbers, may be sizes or a number of samples, which the grid must cover.
  const bool may_hold_sizes = layout.is_mixed() || (array.count() <= 4 && array.type->kind != Scalar::floating);
  for (size_t i = 0; !layout.is_open() && may_hold_sizes && i < array.count(); ++i)
    count_as_work(load_number(*array.type, array.at(i)));
  return {std::move(array), by_value ? std::optional(layout) : std::nullopt};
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
    arguments.emplace_back(parameter.slot(), std::get<AnyTensor>(add_tensor(given, binding).memory));
  } else if (binding.kind == storage_buffer || binding.kind == uniform_buffer) {
    Resource& added = add_buffer(given, Layout(kernel_, parameter.member), is_raw, is_written(parameter));
    arguments.emplace_back(parameter.slot(), std::get<Buffer<std::byte>>(added.memory));
  } else {
    throw Error("it is a " + kernel_.type_name(binding.type) + ", and only buffers, tensors and values can be given");
  }
}

void Bound::bind_member(const Parameter& parameter, const Given& given, bool is_raw) {
  const Reflection::Member& member = parameter.member;
  const Reflection::Type& type = kernel_.types[member.type];
  Block& block = blocks_[parameter.slot()];
  std::vector<std::byte> bytes(sizeof(uint64_t));
  if (type.kind == Reflection::TypeKind::pointer) {
    Resource& pointee = add_buffer(given, Layout::of_pointee(kernel_, type.pointee), is_raw, true);
    const auto address = std::get<Buffer<std::byte>>(pointee.memory).address();
    std::memcpy(bytes.data(), &address, sizeof address);
  } else {
    if (!given.destination.empty() && !parameter.is_in_storage_block()) throw Error("a value has no result to write");
    const Layout layout(kernel_, member);
    Contents contents = read(given, layout, is_raw);
    bytes = contents.to_memory();
    if (!layout.is_open() && bytes.size() > member.size) {
      if (parameter.is_in_storage_block())
        throw Error("it has more bytes than the member's " + std::to_string(member.size));
      bytes.resize(member.size);  // padding at its end
    }
    if (parameter.is_in_storage_block()) {
      block.parts.push_back({resources.size(), member.offset, bytes.size()});
      resources.push_back({given, std::move(contents), is_written(parameter)});
    }
  }
  const uint32_t block_type = parameter.binding != nullptr ? parameter.binding->type : kernel_.push_constants[0].type;
  block.bytes.resize(
      std::max<size_t>({block.bytes.size(), kernel_.types[block_type].size, member.offset + bytes.size()}));
  std::ranges::copy(bytes, block.bytes.begin() + member.offset);
}

Resource& Bound::add_buffer(const Given& given, const Layout& layout, bool is_raw, bool writable) {
  Contents contents = read(given, layout, is_raw);
  Buffer buffer(device_, contents.to_memory());
  // A file cannot say its layout. The lowered optimal layouts are documented, and the driver's must be given raw.
  if (is_raw || !device_.target().features.has(Feature::cooperative_vector)) trust_layouts(buffer);
  return resources.emplace_back(Resource{given, std::move(contents), writable, std::move(buffer)});
}

Resource& Bound::add_tensor(const Given& given, const Reflection::Binding& binding) {
  const Reflection::Type& type = kernel_.types[binding.type];
  const Scalar* const scalar = scalar_of(kernel_.types[type.element]);
  if (scalar == nullptr)
    throw Error("tensors of " + kernel_.type_name(type.element) + " cannot be given on the command line");
  Array array = given.read(scalar, device_.info().limits.buffer_bytes);
  largest_count = std::max<uint64_t>(largest_count, array.count());
  if (array.shape.size() != type.count) {
    throw Error("it is " + type_text(array) + ", and the kernel's tensor has " + std::to_string(type.count) +
                " dimensions");
  }
  if (std::ranges::any_of(array.shape, [](uint64_t length) { return length == 0 || length > UINT32_MAX; })) {
    throw Error("each of a tensor's sizes must be from 1 to 4294967295");
  }
  AnyTensor tensor(device_, kernel_, type.element, std::vector<uint32_t>(array.shape.begin(), array.shape.end()));
  Resource& added =
      resources.emplace_back(Resource{given, {std::move(array), {}}, binding.writable, std::move(tensor)});
  added.upload();
  return added;
}

}  // namespace spvdsl::tool

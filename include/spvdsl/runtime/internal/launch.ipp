#include "spvdsl/runtime/internal/launch.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <sstream>
#include <string>

#include "spvdsl/error.hpp"
#include "spvdsl/runtime/internal/tensor_storage.hpp"

namespace spvdsl::detail::runtime {

static_assert(std::endian::native == std::endian::little, "numbers are narrowed by taking their first bytes");

[[noreturn]] inline void refuse_argument(const PlacedOperand& placed, size_t index, const std::string& why) {
  throw Error("argument " + (placed.name.empty() ? std::to_string(index + 1) : '\'' + std::string(placed.name) + '\'') +
              ' ' + why);
}

/// Nothing if the number is outside its type's range.
inline std::optional<uint64_t> bits_of_number(const NumberOperand& number) {
  const SpecValue& value = number.value;
  const Element& type = number.type;
  if (type.kind == Element::Kind::floating) {
    const FloatLayout layout = layout_of(type.format);
    const uint64_t bits = encode_float(type.format, value.real());
    const double narrowed = decode_float(type.format, bits);
    const bool was_clamped = layout.nan == 0 && !(std::abs(value.real()) <= decode_float(type.format, layout.largest));
    const bool overflowed = std::isfinite(value.real()) && !std::isfinite(narrowed);
    return was_clamped || overflowed ? std::nullopt : std::optional(bits);
  }
  const bool is_signed = type.kind == Element::Kind::sint, is_negative = value.real() < 0;
  const uint64_t largest = UINT64_MAX >> (64 - type.width + (is_signed ? 1 : 0));
  const bool fits = is_negative ? is_signed && ~value.whole() <= largest : value.whole() <= largest;
  return fits ? std::optional(value.whole()) : std::nullopt;
}

ResourceNeeds resource_needs(const Context& context, std::span<const PlacedOperand> operands) {
  ResourceNeeds needs;
  for (size_t index = 0; index < operands.size(); ++index) {
    const PlacedOperand& placed = operands[index];
    const Context* owner = &context;
    uint64_t bound_bytes = 0;
    if (const auto* buffer = std::get_if<BufferOperand>(&placed.operand)) {
      owner = buffer->buffer->storage()->context().get();
      bound_bytes = buffer->buffer->size_bytes();
    } else if (const auto* address = std::get_if<AddressOperand>(&placed.operand)) {
      owner = address->buffer->storage()->context().get();
    } else if (const auto* tensor = std::get_if<TensorOperand>(&placed.operand)) {
      const TensorStorage& storage = tensor->tensor->storage();
      owner = storage.context().get();
      bound_bytes = round_up(storage.lowered_bytes(), 4);
      needs.lowered_tensors |= context.device.has(Feature::tensors) && !storage.can_be_native();
    }
    if (owner != &context) refuse_argument(placed, index, "belongs to another Device");
    if (bound_bytes > context.device.physical().limits.maxStorageBufferRange) {
      needs.by_address.push_back({placed.set, placed.binding});
    }
  }
  return needs;
}

inline bool is_resource(const Operand& operand) {
  return std::holds_alternative<BufferOperand>(operand) || std::holds_alternative<TensorOperand>(operand);
}

Dispatch::Dispatch(std::shared_ptr<Context> context, const Variant& variant, const Grid& grid,
                   std::span<const PlacedOperand> operands)
    : context_(std::move(context)),
      pipeline_(variant.pipeline),
      groups_(grid.groups(pipeline_->workgroup_size())),
      push_constants_(pipeline_->push_bytes()) {
  constexpr std::string_view axes[] = {"workgroups along x", "workgroups along y", "workgroups along z"};
  for (size_t axis = 0; axis < 3; ++axis) {
    require_at_most(groups_[axis], context_->device.physical().limits.maxComputeWorkGroupCount[axis], axes[axis],
                    "maxComputeWorkGroupCount");
  }
  for (size_t index = 0; index < operands.size(); ++index) {
    if (!is_resource(operands[index].operand)) push(operands[index], index);
  }
  if (empty()) return;

  resources_.reserve(pipeline_->descriptors().size());
  for (const Pipeline::Descriptor& descriptor : pipeline_->descriptors()) {
    const auto given = std::ranges::find_if(operands, [&](const PlacedOperand& each) {
      return is_resource(each.operand) && each.set == descriptor.set && each.binding == descriptor.binding;
    });
    if (given == operands.end()) throw Error("no argument is given for binding " + std::to_string(descriptor.binding));
    const bool by_address =
        std::ranges::count(variant.resources.by_address, AddressedBuffer{given->set, given->binding}) != 0;
    resources_.push_back(resource(descriptor, *given, given - operands.begin(), by_address));
  }
}

void Dispatch::push(const PlacedOperand& placed, size_t index) {
  uint64_t bits = 0;
  std::span<const std::byte> bytes = std::as_bytes(std::span(&bits, 1));
  if (const auto* number = std::get_if<NumberOperand>(&placed.operand)) {
    const std::optional<uint64_t> converted = bits_of_number(*number);
    if (!converted) {
      std::ostringstream why;
      why.precision(12);
      why << "is " << number->value.real() << ", which is outside the range of its type";
      refuse_argument(placed, index, why.str());
    }
    bits = *converted;
    bytes = bytes.first(number->type.size);
  } else if (const auto* address = std::get_if<AddressOperand>(&placed.operand)) {
    bits = address->buffer->address();
  } else {
    bytes = std::get<BytesOperand>(placed.operand).bytes;
  }
  // The block may end early: it has no tail padding, and the optimiser drops it if it is unused.
  if (placed.offset >= push_constants_.size()) return;
  std::copy_n(bytes.begin(), (std::min)(bytes.size(), push_constants_.size() - placed.offset),
              &push_constants_[placed.offset]);
}

Dispatch::Resource Dispatch::resource(const Pipeline::Descriptor& descriptor, const PlacedOperand& placed, size_t index,
                                      bool by_address) const {
  const auto* tensor = std::get_if<TensorOperand>(&placed.operand);
  if (descriptor.type == VK_DESCRIPTOR_TYPE_TENSOR_ARM) {
    const auto view = tensor->tensor->storage().native();
    return {.owner = view, .tensor = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_TENSOR_ARM, nullptr, 1, view.get()}};
  }
  const std::shared_ptr<const Storage> storage = tensor != nullptr
                                                     ? tensor->tensor->storage().lowered()
                                                     : std::get<BufferOperand>(placed.operand).buffer->storage();
  const PhysicalDevice& physical = context_->device.physical();
  const bool is_uniform = descriptor.type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
  if (by_address && !is_uniform) {
    const std::array<uint64_t, 2> whereabouts = {storage->address(), storage->size()};
    auto table = std::make_shared<Storage>(context_, sizeof whereabouts, MemoryUse::unified);
    table->upload(0, std::as_bytes(std::span(whereabouts)));
    return {
        .owner = std::make_shared<std::pair<std::shared_ptr<const Storage>, std::shared_ptr<Storage>>>(storage, table),
        .buffer = {table->handle(), 0, table->size()}};
  }

  // A lowered block may be rounded up, to words or, if it is uniform, to vectors.
  if (round_up(storage->size(), is_uniform ? 16 : 4) < descriptor.least_bytes) {
    refuse_argument(placed, index,
                    "has " + std::to_string(storage->size()) + " bytes, and the kernel declares " +
                        std::to_string(descriptor.least_bytes));
  }
  if (is_uniform) {
    require_at_most(descriptor.least_bytes, physical.limits.maxUniformBufferRange, "bytes in a uniform buffer",
                    "maxUniformBufferRange");
    return {storage,
            {storage->handle(), 0, std::min<uint64_t>(storage->padded_size(), physical.limits.maxUniformBufferRange)}};
  }
  if (storage->size() != 0)
    return {storage, {storage->handle(), 0, (std::max)(storage->size(), descriptor.least_bytes)}};
  if (!physical.features->extras().null_descriptor) {
    refuse_argument(placed, index, "is empty, and the device cannot bind an empty buffer (nullDescriptor)");
  }
  return {storage, {VK_NULL_HANDLE, 0, VK_WHOLE_SIZE}};
}

void Dispatch::bind_descriptors(Batch& batch) const {
  const LogicalDevice& device = context_->device;
  const auto count = static_cast<uint32_t>(resources_.size());
  const std::vector<VkDescriptorSet> sets = batch.allocate(pipeline_->set_layouts(), count);
  std::vector<VkWriteDescriptorSet> writes(count);
  for (uint32_t i = 0; i < count; ++i) {
    const Pipeline::Descriptor& descriptor = pipeline_->descriptors()[i];
    writes[i] = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                 .pNext = descriptor.type == VK_DESCRIPTOR_TYPE_TENSOR_ARM ? &resources_[i].tensor : nullptr,
                 .dstSet = sets[descriptor.set],
                 .dstBinding = descriptor.binding,
                 .descriptorCount = 1,
                 .descriptorType = descriptor.type,
                 .pBufferInfo = &resources_[i].buffer};
  }
  device.vk().vkUpdateDescriptorSets(device.handle(), count, writes.data(), 0, nullptr);
  device.vk().vkCmdBindDescriptorSets(batch.commands(), VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_->layout(), 0,
                                      static_cast<uint32_t>(sets.size()), sets.data(), 0, nullptr);
}

void Dispatch::record(Batch& batch) const {
  const VolkDeviceTable& vk = context_->device.vk();
  vk.vkCmdBindPipeline(batch.commands(), VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_->handle());
  if (!resources_.empty()) bind_descriptors(batch);
  if (!push_constants_.empty()) {
    vk.vkCmdPushConstants(batch.commands(), pipeline_->layout(), VK_SHADER_STAGE_COMPUTE_BIT, 0,
                          pipeline_->push_bytes(), push_constants_.data());
  }
  vk.vkCmdDispatch(batch.commands(), static_cast<uint32_t>(groups_[0]), static_cast<uint32_t>(groups_[1]),
                   static_cast<uint32_t>(groups_[2]));
}

}  // namespace spvdsl::detail::runtime

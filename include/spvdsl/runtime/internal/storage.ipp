#include "spvdsl/runtime/internal/storage.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>

#include "spvdsl/error.hpp"

namespace spvdsl::detail::runtime {

inline void require_buffer_size(const LogicalDevice& device, uint64_t size) {
  if (const uint64_t limit = device.physical().info.limits.buffer_bytes; size > limit / 16 * 16) {
    throw Error("a buffer of " + std::to_string(size) + " bytes is larger than the device's limit of " +
                std::to_string(limit) + " (maxMemoryAllocationSize, maxBufferSize)");
  }
}

Storage::Storage(std::shared_ptr<Context> context, uint64_t size, MemoryUse use, const VkMemoryRequirements* alias)
    : context_(std::move(context)),
      capacity_(size == 0 ? 16 : round_up(size, 16)),
      padding_(capacity_ - size),
      is_for_host_(use == MemoryUse::coherent) {
  require_buffer_size(context_->device, size);
  VkMemoryRequirements needs = create_buffer(nullptr);
  needs.alignment = std::max<VkDeviceSize>(needs.alignment, 64);  // as cooperative vectors ask of a matrix
  if (alias != nullptr) {
    needs = {(std::max)(needs.size, alias->size), (std::max)(needs.alignment, alias->alignment),
             needs.memoryTypeBits & alias->memoryTypeBits};
  }
  allocation_.emplace(context_->allocator, needs, use, alias != nullptr).bind_buffer(handle_);
  mapped_ = allocation_->mapped();
  object_ = std::bit_cast<uint64_t>(handle_);
  context_->spoiled.forget(range(0, capacity_));
  cleanup_.add([this] { context_->spoiled.forget(range(0, capacity_)); });
  find_address();
}

Storage::Storage(std::shared_ptr<Context> context, std::span<std::byte> pages)
    : context_(std::move(context)),
      capacity_(pages.size()),
      base_(reinterpret_cast<uintptr_t>(pages.data())),
      mapped_(pages.data()),
      is_for_host_(true) {
  const LogicalDevice& device = context_->device;
  constexpr auto kind = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;
  constexpr std::string_view action = "import the host's memory";
  require_buffer_size(device, capacity_);
  VkMemoryHostPointerPropertiesEXT pointer{VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
  check(device.vk().vkGetMemoryHostPointerPropertiesEXT(device.handle(), kind, mapped_, &pointer), action);
  const VkExternalMemoryBufferCreateInfo external{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, nullptr, kind};
  const VkMemoryRequirements needs = create_buffer(&external);
  const std::optional<uint32_t> type = context_->allocator.coherent_type(needs.memoryTypeBits & pointer.memoryTypeBits);
  if (!type || needs.size > capacity_) fail(VK_ERROR_INVALID_EXTERNAL_HANDLE, action);

  VkImportMemoryHostPointerInfoEXT source{VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT, nullptr, kind,
                                          mapped_};
  VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                  VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &source, capacity_, *type};
  if (device.has(Feature::buffer_device_address)) chain(info, flags);
  VkDeviceMemory memory = VK_NULL_HANDLE;
  check(device.vk().vkAllocateMemory(device.handle(), &info, nullptr, &memory), action);
  cleanup_.add([&device, memory] { device.vk().vkFreeMemory(device.handle(), memory, nullptr); });
  check(device.vk().vkBindBufferMemory(device.handle(), handle_, memory, 0), action);
  find_address();
}

Storage::Storage(std::shared_ptr<Context> context, VkBuffer handle, uint64_t capacity, VkBufferUsageFlags usage)
    : context_(std::move(context)),
      handle_(handle),
      capacity_(capacity),
      usage_(usage),
      object_(std::bit_cast<uint64_t>(handle)) {
  find_address();
}

VkMemoryRequirements Storage::create_buffer(const void* chain) {
  const LogicalDevice& device = context_->device;
  usage_ = buffer_usage(device.has(Feature::buffer_device_address));
  const VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .pNext = chain, .size = capacity_, .usage = usage_};
  check(device.vk().vkCreateBuffer(device.handle(), &info, nullptr, &handle_), "create a buffer");
  cleanup_.add([this, &device] { device.vk().vkDestroyBuffer(device.handle(), handle_, nullptr); });
  VkMemoryRequirements needs{};
  device.vk().vkGetBufferMemoryRequirements(device.handle(), handle_, &needs);
  return needs;
}

void Storage::find_address() {
  const LogicalDevice& device = context_->device;
  if (!device.has(Feature::buffer_device_address) || (usage_ & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) == 0) return;
  const VkBufferDeviceAddressInfo info{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, handle_};
  const bool is_core = device.physical().info.vulkan_minor >= 2;
  const auto ask = is_core ? device.vk().vkGetBufferDeviceAddress : device.vk().vkGetBufferDeviceAddressKHR;
  address_ = ask(device.handle(), &info);
}

void Storage::refuse_usage(VkBufferUsageFlagBits usage) const {
  const char* name = "SHADER_DEVICE_ADDRESS";
  switch (usage) {
    case VK_BUFFER_USAGE_TRANSFER_SRC_BIT: name = "TRANSFER_SRC"; break;
    case VK_BUFFER_USAGE_TRANSFER_DST_BIT: name = "TRANSFER_DST"; break;
    case VK_BUFFER_USAGE_STORAGE_BUFFER_BIT: name = "STORAGE_BUFFER"; break;
    case VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT: name = "UNIFORM_BUFFER"; break;
    case VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT: name = "STORAGE_TEXEL_BUFFER"; break;
    case VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT: name = "UNIFORM_TEXEL_BUFFER"; break;
    case VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT: name = "INDIRECT_BUFFER"; break;
    default: break;
  }
  throw Error(std::string("this use of an adopted buffer needs VK_BUFFER_USAGE_") + name + "_BIT");
}

void Storage::write(uint64_t offset, std::span<const std::byte> bytes) const {
  if (bytes.empty()) return;

  context_->spoiled.forget(range(offset, bytes.size()));
  std::memmove(mapped_ + offset, bytes.data(), bytes.size());
  if (allocation_) allocation_->flush(offset, bytes.size());
}

void Storage::read(uint64_t offset, std::span<std::byte> bytes) const {
  if (bytes.empty()) return;
  if (allocation_) allocation_->invalidate(offset, bytes.size());
  std::memmove(bytes.data(), mapped_ + offset, bytes.size());
}

void Storage::clear() const {
  std::memset(mapped_, 0, capacity_);
  allocation_->flush(0, capacity_);
}

}  // namespace spvdsl::detail::runtime

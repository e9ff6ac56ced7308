#include "spvdsl/runtime/weights.hpp"

#include <algorithm>
#include <bit>
#include <string>

#include "spvdsl/error.hpp"
#include "spvdsl/runtime/internal/device_state.hpp"

namespace spvdsl::detail::runtime {

inline bool is_optimal(Layout layout) { return layout > Layout::column_major; }

/// An optimal layout may be followed by padding.
inline void require_matrix_bytes(size_t given, uint64_t needed, Layout layout) {
  if (given == needed || (given > needed && is_optimal(layout))) return;
  throw Error("convert_layout: the matrix has " + std::to_string(given) + " bytes, and its shape needs " +
              std::to_string(needed));
}

/// Lowered kernels read both optimal layouts as rows, each padded to a multiple of 16 bytes.
inline std::vector<std::byte> convert_on_host(size_t size, std::span<const std::byte> matrix,
                                              const LayoutChange& change) {
  const auto row_bytes = [&](Layout layout) { return round_up(size * change.columns, is_optimal(layout) ? 16 : 1); };
  const auto offset = [&](Layout layout, size_t row, size_t column) {
    return layout == Layout::column_major ? (column * change.rows + row) * size
                                          : row * row_bytes(layout) + column * size;
  };
  require_matrix_bytes(matrix.size(), change.rows * row_bytes(change.from), change.from);
  std::vector<std::byte> result(change.rows * row_bytes(change.to));
  for (size_t row = 0; row < change.rows; ++row) {
    for (size_t column = 0; column < change.columns; ++column) {
      std::copy_n(&matrix[offset(change.from, row, column)], size, &result[offset(change.to, row, column)]);
    }
  }
  return result;
}

inline VkComponentTypeKHR component_type(const Element& element) {
  const auto doublings = static_cast<uint32_t>(std::countr_zero(element.size));
  if (element.kind == Element::Kind::sint)
    return static_cast<VkComponentTypeKHR>(VK_COMPONENT_TYPE_SINT8_KHR + doublings);
  if (element.kind == Element::Kind::uint)
    return static_cast<VkComponentTypeKHR>(VK_COMPONENT_TYPE_UINT8_KHR + doublings);
  return static_cast<VkComponentTypeKHR>(row_of(element.format).vulkan.component_type);
}

inline std::vector<std::byte> convert_by_driver(const LogicalDevice& device, const Element& element,
                                                std::span<const std::byte> matrix, const LayoutChange& change) {
  const VkComponentTypeKHR type = component_type(element);
  if (type != VK_COMPONENT_TYPE_FLOAT32_KHR &&
      std::ranges::count(device.physical().target.vectors, static_cast<Component>(type), &VectorSupport::matrix) == 0) {
    throw Error("convert_layout: the device has no cooperative vector matrices of this element type");
  }
  if (element.kind == Element::Kind::floating && element.width == 8 && !is_optimal(change.to)) {
    throw Error("convert_layout: the driver converts fp8 matrices only to the optimal layouts");
  }
  const auto stride = [&](Layout layout) {
    return element.size * (layout == Layout::column_major ? change.rows : change.columns);
  };
  size_t size = 0;
  VkConvertCooperativeVectorMatrixInfoNV info{.sType = VK_STRUCTURE_TYPE_CONVERT_COOPERATIVE_VECTOR_MATRIX_INFO_NV,
                                              .srcSize = matrix.size(),
                                              .pDstSize = &size,
                                              .srcComponentType = type,
                                              .dstComponentType = type,
                                              .numRows = change.rows,
                                              .numColumns = change.columns,
                                              .srcLayout = static_cast<VkCooperativeVectorMatrixLayoutNV>(change.from),
                                              .srcStride = stride(change.from)};
  const auto convert = [&](Layout to) {  // without a destination, this only sets `size`
    info.dstLayout = static_cast<VkCooperativeVectorMatrixLayoutNV>(to);
    info.dstStride = stride(to);
    check(SPVDSL_DEVICE_FUNCTION(device, vkConvertCooperativeVectorMatrixNV)(device.handle(), &info),
          "convert a matrix");
    return size;
  };
  require_matrix_bytes(matrix.size(),
                       is_optimal(change.from) ? convert(change.from) : element.size * change.rows * change.columns,
                       change.from);
  std::vector<std::byte> result(convert(change.to));
  info.srcData.hostAddress = matrix.data();
  info.dstData.hostAddress = result.data();
  convert(change.to);
  return result;
}

std::vector<std::byte> convert_layout(const Device& device, const KernelReport& kernel, Element element,
                                      std::span<const std::byte> matrix, const LayoutChange& change) {
  if (change.rows == 0 || change.columns == 0 || uint64_t{change.rows} * change.columns > UINT32_MAX) {
    throw Error("convert_layout: a matrix cannot be " + std::to_string(change.rows) + " by " +
                std::to_string(change.columns));
  }
  const bool is_native =
      kernel.native.has(Feature::cooperative_vector) || kernel.native.has(Feature::cooperative_vector_training);
  const auto is_drivers = [&](Layout layout) {
    return is_native && is_optimal(layout) && (layout != Layout::training_optimal || !kernel.lowers_training_layout);
  };
  if (is_optimal(change.from) && is_optimal(change.to) && is_drivers(change.from) != is_drivers(change.to)) {
    const std::vector<std::byte> rows =
        convert_layout(device, kernel, element, matrix, {change.rows, change.columns, change.from, Layout::row_major});
    return convert_layout(device, kernel, element, rows, {change.rows, change.columns, Layout::row_major, change.to});
  }
  std::vector<std::byte> result =
      is_drivers(change.from) || is_drivers(change.to)
          ? convert_by_driver(Access::state(device)->context->device, element, matrix, change)
          : convert_on_host(element.size, matrix, change);
  if (is_optimal(change.to)) result.resize(round_up(result.size(), 64));
  return result;
}

}  // namespace spvdsl::detail::runtime

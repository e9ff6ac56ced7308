#include "spvdsl/runtime/internal/matrix_forms.hpp"

#include <algorithm>
#include <bit>

#include "spvdsl/error.hpp"
#include "spvdsl/runtime/internal/device_state.hpp"

namespace spvdsl::detail::runtime {

uint64_t driver_of(const PhysicalDevice& device, Features native, bool lowers_training_layout, Layout layout) {
  const bool is_native = native.has(Feature::cooperative_vector) || native.has(Feature::cooperative_vector_training);
  if (!is_native || !is_optimal(layout) || (layout == Layout::training_optimal && lowers_training_layout)) return 0;
  return std::hash<std::string>()(device.driver_identity) | 1U;
}

inline uint32_t component_number(const Element& element) {
  const auto doublings = static_cast<uint32_t>(std::countr_zero(element.size));
  if (element.kind == Element::Kind::sint) return static_cast<uint32_t>(Component::int8) + doublings;
  if (element.kind == Element::Kind::uint) return static_cast<uint32_t>(Component::uint8) + doublings;
  return row_of(element.format).vulkan.component_type;
}

/// Null for an integer.
inline const FloatRow* float_row_of(const MatrixForm& form) {
  for (const FloatRow& row : float_rows) {
    if (row.vulkan.component_type == form.element) return &row;
  }
  return nullptr;
}

uint32_t element_bytes(const MatrixForm& form) {
  if (const FloatRow* row = float_row_of(form)) return (bits_of(row->format) + 7U) / 8U;
  return 1U << (form.element - static_cast<uint32_t>(Component::int8)) % 4;
}

uint64_t line_bytes(const MatrixForm& form) {
  const uint64_t length = form.layout == Layout::column_major ? form.rows : form.columns;
  return round_up(length * element_bytes(form), is_optimal(form.layout) ? 16 : 1);
}

inline VkConvertCooperativeVectorMatrixInfoNV conversion_info(const MatrixForm& from, const MatrixForm& to,
                                                              size_t& size) {
  return {.sType = VK_STRUCTURE_TYPE_CONVERT_COOPERATIVE_VECTOR_MATRIX_INFO_NV,
          .pDstSize = &size,
          .srcComponentType = static_cast<VkComponentTypeKHR>(from.element),
          .dstComponentType = static_cast<VkComponentTypeKHR>(to.element),
          .numRows = from.rows,
          .numColumns = from.columns,
          .srcLayout = static_cast<VkCooperativeVectorMatrixLayoutNV>(from.layout),
          .srcStride = line_bytes(from),
          .dstLayout = static_cast<VkCooperativeVectorMatrixLayoutNV>(to.layout),
          .dstStride = line_bytes(to)};
}

uint64_t matrix_bytes(const LogicalDevice& device, const MatrixForm& form) {
  const uint64_t row_bytes = uint64_t{form.columns} * element_bytes(form);
  if (!is_optimal(form.layout)) return form.rows * row_bytes;
  if (form.driver == 0) return (form.rows - 1) * line_bytes(form) + row_bytes;
  // Without a destination, the driver only sets the size.
  size_t size = 0;
  auto info = conversion_info({form.rows, form.columns, Layout::row_major, form.element}, form, size);
  info.srcSize = form.rows * row_bytes;
  check(SPVDSL_DEVICE_FUNCTION(device, vkConvertCooperativeVectorMatrixNV)(device.handle(), &info), "measure a matrix");
  return size;
}

std::string describe(const MatrixForm& form) {
  static constexpr char layouts[][20] = {"row_major", "column_major", "inferencing_optimal", "training_optimal"};
  const FloatRow* const row = float_row_of(form);
  const std::string integer = form.element >= static_cast<uint32_t>(Component::uint8) ? "uint" : "int";
  return "a " + std::to_string(form.rows) + " by " + std::to_string(form.columns) + " matrix of " +
         (row != nullptr ? row->cpp_name : integer + std::to_string(8 * element_bytes(form)) + "_t") +
         " in Layout::" + layouts[static_cast<uint32_t>(form.layout)];
}

Conversion::Conversion(const Device& on, const KernelReport& kernel, const Element& element, const LayoutChange& change)
    : device(Access::state(on)->context->device) {
  if (change.rows == 0 || change.columns == 0 || uint64_t{change.rows} * change.columns > UINT32_MAX) {
    throw Error("convert_layout: a matrix cannot be " + std::to_string(change.rows) + " by " +
                std::to_string(change.columns));
  }
  if ((std::max)(change.from, change.to) > Layout::training_optimal) throw Error("convert_layout: no such layout");
  const auto form_in = [&](Layout layout) {
    return MatrixForm{change.rows, change.columns, layout, component_number(element),
                      driver_of(device.physical(), kernel.native, kernel.lowers_training_layout, layout)};
  };
  from.form = form_in(change.from);
  to.form = form_in(change.to);
  if (is_by_driver()) {
    const auto type = static_cast<Component>(from.form.element);
    const auto& supported = device.physical().target.vectors;
    if (supported.empty()) throw Error("convert_layout: the kernel's report is from another device");
    if (type != Component::float32 && std::ranges::count(supported, type, &VectorSupport::matrix) == 0)
      throw Error("convert_layout: the device has no cooperative vector matrices of this element type");
    if (element.kind == Element::Kind::floating && element.width == 8 && to.form.driver == 0)
      throw Error("convert_layout: the driver converts fp8 matrices only to the optimal layouts");
  }
  from.bytes = matrix_bytes(device, from.form);
  to.bytes = matrix_bytes(device, to.form);
}

VkConvertCooperativeVectorMatrixInfoNV Conversion::for_driver(size_t& size) const {
  size = to.bytes;
  VkConvertCooperativeVectorMatrixInfoNV info = conversion_info(from.form, to.form, size);
  info.srcSize = from.bytes;
  return info;
}

void Conversion::require_bytes(const char* what, uint64_t given, const LaidMatrix& end) {
  if (given == end.bytes || (given > end.bytes && is_optimal(end.form.layout))) return;
  throw Error(std::string("convert_layout: the ") + what + " has " + std::to_string(given) +
              " bytes, and its shape needs " + std::to_string(end.bytes));
}

}  // namespace spvdsl::detail::runtime

// Which form of a layout a kernel means, and how much memory a matrix takes in it.
#pragma once

#include <string>

#include "spvdsl/runtime/internal/context.hpp"
#include "spvdsl/runtime/weights.hpp"

namespace spvdsl::detail::runtime {

/// MatrixForm::driver, for a kernel that uses these features of the device.
uint64_t driver_of(const PhysicalDevice& device, Features native, bool lowers_training_layout, Layout layout);

uint32_t element_bytes(const MatrixForm& form);
/// From the start of one row, or column, to the next. Lowered kernels read both optimal layouts as rows, each padded to
/// a multiple of 16 bytes.
uint64_t line_bytes(const MatrixForm& form);
/// From its start to the end of its last element.
uint64_t matrix_bytes(const LogicalDevice& device, const MatrixForm& form);

/// As in "a 64 by 32 matrix of half in Layout::training_optimal".
std::string describe(const MatrixForm& form);

/// The two ends of a convert_layout.
struct Conversion {
  /// Throws if there is no such conversion.
  Conversion(const Device& on, const KernelReport& kernel, const Element& element, const LayoutChange& change);

  /// Whether it goes between the driver's layout and a lowered one, and so by way of rows.
  bool takes_two_steps() const {
    return is_optimal(from.form.layout) && is_optimal(to.form.layout) && from.form.driver != to.form.driver;
  }
  bool is_by_driver() const { return from.form.driver != 0 || to.form.driver != 0; }
  /// Without data. It points to `size`.
  VkConvertCooperativeVectorMatrixInfoNV for_driver(size_t& size) const;
  /// With its padding.
  uint64_t result_bytes() const { return is_optimal(to.form.layout) ? round_up(to.bytes, 64) : to.bytes; }
  /// Throws unless the source, or the destination, has its size.
  static void require_bytes(const char* what, uint64_t given, const LaidMatrix& end);

  const LogicalDevice& device;
  LaidMatrix from, to;
};

}  // namespace spvdsl::detail::runtime

// convert_layout on the host.
#include "spvdsl/runtime/weights.hpp"

#include <algorithm>

#include "spvdsl/error.hpp"
#include "spvdsl/runtime/internal/device_state.hpp"
#include "spvdsl/runtime/internal/matrix_forms.hpp"

namespace spvdsl::detail::runtime {

inline void convert_on_host(const Conversion& conversion, std::span<const std::byte> matrix, std::byte* result) {
  const MatrixForm &from = conversion.from.form, &to = conversion.to.form;
  const size_t size = element_bytes(from);
  const auto steps = [&](const MatrixForm& form) {
    const size_t line = line_bytes(form);
    return form.layout == Layout::column_major ? std::pair(size, line) : std::pair(line, size);
  };
  const auto [from_row, from_column] = steps(from);
  const auto [to_row, to_column] = steps(to);
  for (size_t row = 0; row < from.rows; ++row) {
    for (size_t column = 0; column < from.columns; ++column)
      std::copy_n(&matrix[row * from_row + column * from_column], size, result + row * to_row + column * to_column);
  }
}

inline void convert_by_driver(const Conversion& conversion, std::span<const std::byte> matrix, std::byte* result) {
  size_t size = 0;
  VkConvertCooperativeVectorMatrixInfoNV info = conversion.for_driver(size);
  info.srcData.hostAddress = matrix.data();
  info.dstData.hostAddress = result;
  const LogicalDevice& device = conversion.device;
  check(SPVDSL_DEVICE_FUNCTION(device, vkConvertCooperativeVectorMatrixNV)(device.handle(), &info), "convert a matrix");
}

ConvertedBytes convert_bytes(const Device& device, const KernelReport& kernel, Element element,
                             std::span<const std::byte> matrix, const std::vector<LaidMatrix>* known,
                             const LayoutChange& change) {
  const Conversion conversion(device, kernel, element, change);
  const MatrixForm& from = conversion.from.form;
  Conversion::require_bytes("matrix", matrix.size(), conversion.from);
  if (known != nullptr) {
    const LaidMatrix* const first = !known->empty() && known->front().offset == 0 ? known->data() : nullptr;
    if (first != nullptr ? first->form != from : is_optimal(from.layout))
      throw Error("convert_layout: the source " + describe_misfit(first, from, "the call takes"));
  }
  if (conversion.takes_two_steps()) {
    const ConvertedBytes rows = convert_bytes(device, kernel, element, matrix, known,
                                              {from.rows, from.columns, change.from, Layout::row_major});
    return convert_bytes(device, kernel, element, rows.bytes, nullptr,
                         {from.rows, from.columns, Layout::row_major, change.to});
  }
  ConvertedBytes result{std::vector<std::byte>(conversion.result_bytes()), {}};
  if (change.from == change.to) {
    std::copy_n(matrix.begin(), conversion.from.bytes, result.bytes.begin());
  } else {
    (conversion.is_by_driver() ? convert_by_driver : convert_on_host)(conversion, matrix, result.bytes.data());
  }
  if (is_optimal(change.to)) result.matrices = {conversion.to};
  return result;
}

uint64_t converted_bytes(const Device& device, const KernelReport& kernel, Element element,
                         const LayoutChange& change) {
  return Conversion(device, kernel, element, change).result_bytes();
}

void trust_layouts_of(const RawBuffer& buffer) {
  const std::scoped_lock lock(buffer.device().context->layouts_mutex);
  buffer.slice().storage->layouts().is_trusted = true;
}

void fix_layouts_of(const RawBuffer& buffer, std::vector<LaidMatrix> matrices) {
  const std::scoped_lock lock(buffer.device().context->layouts_mutex);
  buffer.slice().storage->layouts() = {.matrices = std::move(matrices), .is_fixed = true};
}

}  // namespace spvdsl::detail::runtime

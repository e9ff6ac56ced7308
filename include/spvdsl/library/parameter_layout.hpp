// Says where a network's matrices and biases lie in its Parameters, so that the matrices can be in an optimal layout.
#pragma once

#include "spvdsl/library/internal/placing.hpp"
#include "spvdsl/library/learned.hpp"

namespace spvdsl {

/// A matrix of a ParameterLayout. A kernel may capture it.
template <class T, uint32_t Rows = dynamic, uint32_t Columns = dynamic>
struct MatrixSlot {
  uint32_t rows, columns;
  Layout layout;
  /// Where it starts in a kernel's values and gradient, in elements.
  uint32_t offset;
  /// Where its rows start in the floats that the host gives and gets.
  uint32_t first;

  MatrixView<const T, Rows, Columns> operator()(const Span<const T>& values, SPVDSL_AT) const {
    return {values, {offset, at}, Shape{rows, columns}, layout};
  }
  /// For outer_product_accumulate.
  MatrixView<float, Rows, Columns> gradient(const Learned<T>& learned, SPVDSL_AT) const {
    return {learned.gradient(), {offset, at}, Shape{rows, columns}, Layout::training_optimal};
  }
};

/// Consecutive values of a ParameterLayout: a bias, or a table that a kernel indexes from `offset` on.
template <class T, uint32_t N = dynamic>
struct VectorSlot {
  uint32_t length;
  /// As in MatrixSlot.
  uint32_t offset, first;

  VectorView<const T, N> operator()(const Span<const T>& values, SPVDSL_AT) const {
    return {values, {offset, at}, Shape{length}};
  }
  /// For reduce_sum_accumulate.
  VectorView<float, N> gradient(const Learned<T>& learned, SPVDSL_AT) const {
    return {learned.gradient(), {offset, at}, Shape{length}};
  }
};

/// Each call adds a slot after the last. T is float or half. Slots have room for the device's native layouts and for
/// the lowered ones, so one kernel serves for both. For the host they have no gaps, and matrices are row-major.
template <class T>
class ParameterLayout {
  static_assert(detail::dsl::is_one_of<T, float, half>, "spvdsl: a ParameterLayout holds float or half");

 public:
  explicit ParameterLayout(const Device& device) : slots_(device) {}

  /// `layout` is one of the optimal two.
  template <uint32_t Rows, uint32_t Columns>
  MatrixSlot<T, Rows, Columns> matrix(Layout layout = Layout::inferencing_optimal) {
    const auto slot = slots_.add_matrix(Rows, Columns, layout);
    return {Rows, Columns, layout, slot.offset, slot.first};
  }
  MatrixSlot<T> matrix(uint32_t rows, uint32_t columns, Layout layout = Layout::inferencing_optimal) {
    const auto slot = slots_.add_matrix(rows, columns, layout);
    return {rows, columns, layout, slot.offset, slot.first};
  }

  template <uint32_t N>
  VectorSlot<T, N> vector() {
    const auto slot = slots_.add_vector(N);
    return {N, slot.offset, slot.first};
  }
  VectorSlot<T> vector(uint32_t length) {
    const auto slot = slots_.add_vector(length);
    return {length, slot.offset, slot.first};
  }

  /// How many floats the host gives and gets.
  size_t size() const { return slots_.count(); }

 private:
  template <class>
  friend class Parameters;

  detail::library::Slots<T> slots_;
};

}  // namespace spvdsl

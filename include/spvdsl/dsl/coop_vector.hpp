// Cooperative vectors: each invocation's own vector, multiplied by a matrix in a buffer.
#pragma once

#include "spvdsl/dsl/internal/coop_vector.hpp"

namespace spvdsl {

/// One invocation's vector, which a MatrixView multiplies. It has a long vector's operators and functions, `v[i]` and
/// `size()`. A comparison gives a Vec<bool, N>, which select() takes. It converts explicitly to and from a Vec.
/// `load(span, offset)` and `store(span, offset)` take an offset that counts the span's elements and lies at a multiple
/// of 16 bytes.
template <class T, uint32_t N = dynamic>
using CoopVec = Var<detail::dsl::coop_vec<T, N>>;

/// N values of T in a buffer: a bias. The offset counts the span's elements, and lies at a multiple of 16 bytes.
template <class T, uint32_t N = dynamic>
class VectorView {
  using Scalar = std::remove_const_t<T>;
  using Located = detail::dsl::LocatedView<VectorView>;

 public:
  template <class E>
    requires(N != dynamic)
  VectorView(const Span<E>& span, const detail::dsl::Index& offset)
      : memory_(detail::dsl::vector_memory<T>(span, offset, view_extent(N, nullptr, 0, 1, offset.at))) {}
  /// For a `dynamic` length.
  template <class E>
  VectorView(const Span<E>& span, const detail::dsl::Index& offset, const Shape& shape)
      : memory_(detail::dsl::vector_memory<T>(span, offset, view_extent(N, &shape, 0, 1, offset.at))) {}
  VectorView(const VectorView&) = default;
  VectorView& operator=(const VectorView&) = delete;

  /// `w * x + bias` is one multiply-add, in the type of the bias.
  template <class U, uint32_t M>
  friend CoopVec<Scalar, M> operator+(detail::dsl::VectorProduct<U, M>&& product, const Located& bias) {
    detail::dsl::require_sum<Scalar, N, U, M>();
    return add_bias(handle_of(product), bias.view.memory_, true, bias.at);
  }
  template <class U, uint32_t M>
  friend CoopVec<Scalar, M> operator+(const Located& bias, detail::dsl::VectorProduct<U, M>&& product) {
    return std::move(product) + bias;
  }
  /// Adds the bias to any other vector of its type.
  template <class U, uint32_t M>
  friend CoopVec<Scalar, M> operator+(const CoopVec<U, M>& x, const Located& bias) {
    detail::dsl::require_sum<Scalar, N, U, M>();
    static_assert(std::is_same_v<U, Scalar>, "spvdsl: traced types never convert implicitly; write cast<T>(x)");
    return add_bias(handle_of(x), bias.view.memory_, false, bias.at);
  }
  template <class U, uint32_t M>
  friend CoopVec<Scalar, M> operator+(const Located& bias, const CoopVec<U, M>& x) {
    return x + bias;
  }
  friend const detail::dsl::VectorMemory& memory_of(const VectorView& view) { return view.memory_; }

 private:
  detail::dsl::VectorMemory memory_;
};

/// A matrix of T in a buffer: weights. The offset and the stride count the span's elements, and lie at multiples of 64
/// and 16 bytes. Without a stride, rows (or columns) follow one another directly; the optimal layouts have none.
template <class T, uint32_t Rows = dynamic, uint32_t Columns = dynamic>
class MatrixView {
  using Index = detail::dsl::Index;
  using Located = detail::dsl::LocatedView<MatrixView>;
  static constexpr bool is_fixed = Rows != dynamic && Columns != dynamic;

 public:
  template <class E>
    requires is_fixed
  MatrixView(const Span<E>& span, const Index& offset, Layout layout = Layout::row_major)
      : memory_(detail::dsl::matrix_memory<T, Rows, Columns>(span, offset, nullptr, layout, nullptr)) {}
  template <class E>
    requires is_fixed
  MatrixView(const Span<E>& span, const Index& offset, Layout layout, const Index& stride)
      : memory_(detail::dsl::matrix_memory<T, Rows, Columns>(span, offset, nullptr, layout, &stride)) {}
  /// For `dynamic` extents.
  template <class E>
  MatrixView(const Span<E>& span, const Index& offset, const Shape& shape, Layout layout = Layout::row_major)
      : memory_(detail::dsl::matrix_memory<T, Rows, Columns>(span, offset, &shape, layout, nullptr)) {}
  template <class E>
  MatrixView(const Span<E>& span, const Index& offset, const Shape& shape, Layout layout, const Index& stride)
      : memory_(detail::dsl::matrix_memory<T, Rows, Columns>(span, offset, &shape, layout, &stride)) {}
  /// For the library's own use.
  explicit MatrixView(const detail::dsl::MatrixMemory& memory) : memory_(memory) {}
  MatrixView(const MatrixView&) = default;
  MatrixView& operator=(const MatrixView&) = delete;

  /// The product with a CoopVec, or with what interpret() makes of one.
  template <class As, class U, uint32_t K>
  friend auto operator*(const Located& w, const detail::dsl::Interpreted<As, U, K>& x) {
    using namespace detail::dsl;
    using Weight = std::remove_const_t<T>;
    static_assert(extents_agree(Columns, K),
                  "spvdsl: shapes disagree: the matrix's columns are not the vector's length");
    static_assert(is_integer<As> == is_integer<Weight>,
                  "spvdsl: the weights and the input are both integer or both floating-point; see interpret<T>(x)");
    using Result = std::conditional_t<!is_integer<As> && is_float<U>, U, ProductScalar<As, Weight>>;
    return VectorProduct<Result, Rows>(multiply_vector(type_info<Result>, w.view.memory_, x.input, w.at));
  }
  template <class U, uint32_t K>
  friend auto operator*(const Located& w, const CoopVec<U, K>& x) {
    return w * detail::dsl::Interpreted<U, U, K>{{handle_of(x), &detail::dsl::type_info<U>, false}};
  }
  friend const detail::dsl::MatrixMemory& memory_of(const MatrixView& view) { return view.memory_; }

 private:
  detail::dsl::MatrixMemory memory_;
};

/// The same memory, read as the transposed matrix.
template <class T, uint32_t Rows, uint32_t Columns>
MatrixView<T, Columns, Rows> transposed(const MatrixView<T, Rows, Columns>& w) {
  return MatrixView<T, Columns, Rows>(transposed_memory(memory_of(w)));
}

/// As the input of a product, `x` is converted to As first. Conversions to integers round to even and saturate.
template <class As, class T, uint32_t N>
detail::dsl::Interpreted<As, T, N> interpret(const CoopVec<T, N>& x, SPVDSL_AT) {
  using namespace detail::dsl;
  return {{copy(Arg::traced(handle_of(x), at)), &type_info<As>, false}};
}

/// As the input of a product, each word of `x` is four values of As, the low byte first.
template <class As, uint32_t N>
detail::dsl::Interpreted<As, uint32_t, dynamic> interpret_packed(const CoopVec<uint32_t, N>& x, SPVDSL_AT) {
  using namespace detail::dsl;
  static_assert(is_one_of<As, int8_t, uint8_t>, "spvdsl: packed inputs are int8_t or uint8_t");
  return {{copy(Arg::traced(handle_of(x), at)), &type_info<As>, true}};
}

/// Atomically adds `column * transpose(row)` to a matrix.
template <class T, uint32_t Rows, uint32_t Columns, class U, uint32_t M, uint32_t N>
void outer_product_accumulate(const MatrixView<T, Rows, Columns>& w, const CoopVec<U, M>& column,
                              const CoopVec<U, N>& row, SPVDSL_AT) {
  using namespace detail::dsl;
  static_assert(!std::is_const_v<T>, "spvdsl: a view of const elements cannot be written");
  static_assert(extents_agree(Rows, M) && extents_agree(Columns, N), "spvdsl: shapes disagree in the outer product");
  accumulate_outer_product(memory_of(w), handle_of(column), handle_of(row), at);
}

/// Atomically adds `x` to a vector.
template <class T, uint32_t N, class U, uint32_t M>
void reduce_sum_accumulate(const VectorView<T, N>& sums, const CoopVec<U, M>& x, SPVDSL_AT) {
  using namespace detail::dsl;
  static_assert(!std::is_const_v<T>, "spvdsl: a view of const elements cannot be written");
  static_assert(std::is_same_v<std::remove_const_t<T>, U>,
                "spvdsl: traced types never convert implicitly; write cast<T>(x)");
  static_assert(extents_agree(N, M), "spvdsl: shapes disagree in the sum");
  accumulate_sum(memory_of(sums), handle_of(x), at);
}

}  // namespace spvdsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/coop_vector.ipp"
#endif

// A buffer seen as a matrix, or as a batch of them.
#pragma once

#include "spvdsl/library/blocks.hpp"
#include "spvdsl/library/internal/stored.hpp"
#include "spvdsl/library/matrix_size.hpp"

namespace spvdsl {

/// Rows that lie one after another in a buffer, whose memory it shares. Sizes count values, also in a buffer of blocks,
/// which run along the rows. T is const if the buffer is.
template <class T>
class Matrix {
 public:
  using Element = std::remove_const_t<T>;

  /// The buffer holds exactly this many values.
  template <class Given>
    requires(std::is_const_v<T> || detail::runtime::WritableBuffer<Given>)
  Matrix(Given&& buffer, const MatrixSize& size) : Matrix(nullptr, buffer, size) {}
  /// Rows start `stride` values apart, through all the batches, and the buffer may be longer than they need.
  template <class Given>
    requires(std::is_const_v<T> || detail::runtime::WritableBuffer<Given>)
  Matrix(Given&& buffer, const MatrixSize& size, size_t stride) : Matrix(&stride, buffer, size) {}

  MatrixSize size() const {
    if (stored_.is_transposed) return {stored_.batches, stored_.columns, stored_.rows};
    return {stored_.batches, stored_.rows, stored_.columns};
  }

  /// The same memory, with each batch's rows as its columns.
  friend Matrix transposed(Matrix matrix) {
    matrix.stored_.is_transposed = !matrix.stored_.is_transposed;
    return matrix;
  }

  /// The buffer that it was made from.
  std::conditional_t<std::is_const_v<T>, const Buffer<Element>, Buffer<Element>> buffer() const {
    return buffer_.buffer();
  }
  /// For the library's own use.
  const detail::library::Stored& stored() const { return stored_; }

 private:
  Matrix(const size_t* stride, const Buffer<Element>& buffer, const MatrixSize& size)
      : buffer_(buffer),
        stored_(detail::library::checked_storage(
            size, stride, size_t{detail::library::Call("Matrix").count(buffer)} * block_size<Element>,
            block_size<Element>)) {}

  detail::library::Held<Element> buffer_;
  detail::library::Stored stored_;
};

template <detail::runtime::WritableBuffer Given>
Matrix(Given&&, const MatrixSize&, size_t = 0) -> Matrix<detail::runtime::ElementIn<Given>>;
template <class T>
Matrix(const Buffer<T>&, const MatrixSize&, size_t = 0) -> Matrix<const T>;

}  // namespace spvdsl

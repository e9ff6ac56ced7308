// Tensors as parameters of kernels.
#pragma once

#include "spvdsl/dsl/internal/tensor.hpp"
#include "spvdsl/dsl/resource_array.hpp"

namespace spvdsl {

/// A kernel's parameter that is a tensor, read-only if T is const. Coordinates come in braces, the outermost first.
/// Outside the tensor, in any dimension, a read gives zero and a write is dropped.
template <class T, uint32_t Rank>
class TensorSpan : public detail::dsl::Cell {
  using Coordinates = detail::dsl::Coordinates<Rank>;

 public:
  using value_type = std::remove_const_t<T>;
  static_assert(Rank >= 1 && detail::dsl::is_scalar<value_type>,
                "spvdsl: a tensor has at least one dimension, of scalars");

  /// For the library's own use.
  TensorSpan(const detail::dsl::Handle& tensor) : Cell(tensor) {}
  TensorSpan(const TensorSpan&) = default;
  /// A read-only view of the same tensor.
  template <class U>
    requires(std::is_const_v<T> && std::is_same_v<U, value_type>)
  TensorSpan(const TensorSpan<U, Rank>& other) : Cell(handle_of(other)) {}
  TensorSpan& operator=(const TensorSpan&) = delete;

  /// The length of one dimension, where 0 is the outermost.
  UInt size(uint32_t dimension, SPVDSL_AT) const { return tensor_extent(handle_of(*this), dimension, at); }

  /// A Var<T>& to an element, const if T is.
  detail::dsl::ReferenceTo<T> operator[](const Coordinates& where) const {
    return detail::dsl::reference_to<T>(tensor_element(handle_of(*this), where.args()));
  }
  /// An element, or `outside` if there is none at these coordinates. `outside` is a host number or a Spec.
  Var<value_type> read_or(const Coordinates& where, const detail::dsl::Operand<value_type>& outside) const {
    return read_elements(handle_of(*this), detail::dsl::type_info<value_type>, where.args(), &outside);
  }

  /// These three read or write neighbours along the innermost dimension, as many as the array holds.
  template <size_t N>
  void read(const Coordinates& first, Var<std::array<value_type, N>>& values) const {
    values = read_elements(handle_of(*this), detail::dsl::type_info<std::array<value_type, N>>, first.args(), nullptr);
  }
  template <size_t N>
  void read_or(const Coordinates& first, Var<std::array<value_type, N>>& values,
               const detail::dsl::Operand<value_type>& outside) const {
    values = read_elements(handle_of(*this), detail::dsl::type_info<std::array<value_type, N>>, first.args(), &outside);
  }
  template <size_t N>
  void write(const Coordinates& first, const Var<std::array<value_type, N>>& values) const {
    static_assert(!std::is_const_v<T>, "spvdsl: a TensorSpan<const T> cannot be written");
    write_elements(handle_of(*this), first.args(), handle_of(values));
  }
};

/// A kernel's parameter that is `Count` tensors at one binding. Different invocations may index different tensors.
template <class T, uint32_t Rank, uint32_t Count>
class TensorArray : public detail::dsl::Cell {
  static_assert(Count >= 1, "spvdsl: an array has at least one tensor");

 public:
  /// For the library's own use.
  TensorArray(const detail::dsl::Handle& array) : Cell(array) {}
  TensorArray(const TensorArray&) = default;
  TensorArray& operator=(const TensorArray&) = delete;

  static constexpr uint32_t size() { return Count; }
  TensorSpan<T, Rank> operator[](const detail::dsl::Index& i) const { return resource_in(handle_of(*this), i); }
};

}  // namespace spvdsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/tensor.ipp"
#endif

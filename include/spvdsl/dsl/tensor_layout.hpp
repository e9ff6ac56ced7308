// How a cooperative matrix maps onto a tensor in memory. Each setter returns a changed copy.
#pragma once

#include "spvdsl/dsl/internal/tensor_layout.hpp"

namespace spvdsl {

/// What a load gives outside the tensor. In every mode but `undefined`, a store outside it is dropped.
enum class Clamp : uint32_t { undefined, constant, edge, repeat, mirror };

/// A tensor's dimensions and strides, and a slice of it. Layouts with different Clamp modes cannot be assigned to one
/// another. These setters take one integer for each dimension, in braces, the outermost first:
///   block_size(sizes)       set it before the dimensions; strides then count blocks
///   dimensions(sizes)       also resets the strides and the slice
///   strides(strides)
///   slice(offsets, sizes)   adds to the offsets, and replaces the sizes
/// `clamp_bits(bits)` sets the bit pattern, not the number, that Clamp::constant gives.
template <uint32_t Rank>
class TensorLayout : public Var<detail::dsl::tensor_layout<Rank>> {
  using Base = Var<detail::dsl::tensor_layout<Rank>>;

 public:
  explicit TensorLayout(Clamp clamp = Clamp::undefined, SPVDSL_AT) : Base(create_layout(Rank, clamp, at)) {}
  TensorLayout(const Base& other, SPVDSL_AT) : Base(other, at) {}
};

/// Reorders or reshapes a layout's slice. Views that were constructed differently cannot be assigned to one another.
/// Its setters are `strides(strides)`, and `clip(offsets, sizes)`, after which only that rectangle of the matrix is
/// loaded or stored.
template <uint32_t Rank>
class TensorView : public Var<detail::dsl::tensor_view<Rank>> {
  using Base = Var<detail::dsl::tensor_view<Rank>>;

 public:
  /// The view that changes nothing.
  explicit TensorView(SPVDSL_AT) : Base(create_view(Rank, {}, {}, at)) {}
  TensorView(const Base& other, SPVDSL_AT) : Base(other, at) {}

  /// A view with the dimensions in another order: permuted({1, 0}) transposes.
  static TensorView permuted(const std::array<uint32_t, Rank>& order, SPVDSL_AT) {
    return Base(create_view(Rank, order, {}, at));
  }
  /// A view with dimensions of its own.
  static TensorView reshaped(const detail::dsl::Coordinates<Rank>& sizes) {
    return Base(create_view(Rank, {}, sizes.args(), sizes.at()));
  }
  static TensorView reshaped(const detail::dsl::Coordinates<Rank>& sizes, const std::array<uint32_t, Rank>& order) {
    return Base(create_view(Rank, order, sizes.args(), sizes.at()));
  }
};

}  // namespace spvdsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/tensor_layout.ipp"
#endif

// The types behind TensorLayout and TensorView, with their setters.
#pragma once

#include "spvdsl/dsl/internal/builtin_call.hpp"

namespace spvdsl {
enum class Clamp : uint32_t;
}  // namespace spvdsl

namespace spvdsl::detail::dsl {

template <uint32_t Rank>
struct tensor_layout {};
template <uint32_t Rank>
struct tensor_view {};

template <uint32_t Rank>
struct Traits<tensor_layout<Rank>> : WholeTraits<tensor_layout<Rank>, TypeKind::opaque> {};
template <uint32_t Rank>
struct Traits<tensor_view<Rank>> : WholeTraits<tensor_view<Rank>, TypeKind::opaque> {};

struct DescribeOpaque {
  static constexpr TypeInfo info{TypeKind::opaque};
};
template <uint32_t Rank>
struct Describe<tensor_layout<Rank>> : DescribeOpaque {};
template <uint32_t Rank>
struct Describe<tensor_view<Rank>> : DescribeOpaque {};

SPVDSL_INLINE Handle create_layout(uint32_t rank, Clamp clamp, CallSite at);
/// An empty permutation means the identity. If `dimensions` are given, the view uses them in place of the layout's.
SPVDSL_INLINE Handle create_view(uint32_t rank, ir::List<uint32_t> permutation, Args dimensions, CallSite at);
/// With `second`, the two lists are interleaved.
SPVDSL_INLINE Handle with_setting(const Handle& addressing, spv::Op setter, Args first, Args second = {});

template <uint32_t Rank>
class Parts<tensor_layout<Rank>> : public Cell {
  static_assert(Rank >= 1 && Rank <= 5, "spvdsl: a tensor layout has 1 to 5 dimensions");
  using Self = Var<tensor_layout<Rank>>;

 public:
  explicit Parts(const Handle& place) : Cell(place) {}

  /// Set this before the dimensions. Strides then count blocks.
  [[nodiscard]] Self block_size(const Coordinates<Rank>& sizes) const {
    return with_setting(handle_of(*this), spv::OpTensorLayoutSetBlockSizeNV, sizes.args());
  }
  /// Also resets the strides and the slice.
  [[nodiscard]] Self dimensions(const Coordinates<Rank>& sizes) const {
    return with_setting(handle_of(*this), spv::OpTensorLayoutSetDimensionNV, sizes.args());
  }
  [[nodiscard]] Self strides(const Coordinates<Rank>& strides) const {
    return with_setting(handle_of(*this), spv::OpTensorLayoutSetStrideNV, strides.args());
  }
  /// Adds to the offsets, and replaces the sizes.
  [[nodiscard]] Self slice(const Coordinates<Rank, Offset>& offsets, const Coordinates<Rank>& sizes) const {
    return with_setting(handle_of(*this), spv::OpTensorLayoutSliceNV, offsets.args(), sizes.args());
  }
  /// The bit pattern, not the number, that Clamp::constant gives.
  [[nodiscard]] Self clamp_bits(const Index& bits) const {
    return with_setting(handle_of(*this), spv::OpTensorLayoutSetClampValueNV, Args(&bits, 1));
  }
};

template <uint32_t Rank>
class Parts<tensor_view<Rank>> : public Cell {
  static_assert(Rank >= 1 && Rank <= 5, "spvdsl: a tensor view has 1 to 5 dimensions");
  using Self = Var<tensor_view<Rank>>;

 public:
  explicit Parts(const Handle& place) : Cell(place) {}

  [[nodiscard]] Self strides(const Coordinates<Rank>& strides) const {
    return with_setting(handle_of(*this), spv::OpTensorViewSetStrideNV, strides.args());
  }
  /// Only this rectangle of the matrix is loaded or stored.
  [[nodiscard]] Self clip(const Coordinates<2>& offsets, const Coordinates<2>& sizes) const {
    return with_setting(handle_of(*this), spv::OpTensorViewSetClipNV, offsets.args(), sizes.args());
  }
};

}  // namespace spvdsl::detail::dsl

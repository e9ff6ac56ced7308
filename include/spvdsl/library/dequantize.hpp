// The values that blocks stand for: in a kernel, in a cooperative matrix's load, and on the host.
#pragma once

#include <bit>
#include <vector>

#include "spvdsl/library/internal/host_decode.hpp"

namespace spvdsl {

/// Values N * i to N * i + N - 1 of the blocks, as a Vec<float, N>; or value i as a Float, if N is 1.
template <uint32_t N = 1, BlockFormat Block>
auto dequantize(const Span<Block>& blocks, const UInt& i) {
  using namespace detail::library;
  constexpr uint32_t size = block_size<std::remove_const_t<Block>>;
  static_assert(std::has_single_bit(N) && N <= size, "spvdsl: dequantize gives a power of two of one block's values");
  return gathered<float, N>(decode_values(blocks[i / (size / N)], i % (size / N) * N, N));
}

/// The decode function for a cooperative matrix of T that is loaded from blocks, which run along the last dimension.
/// Decoder<T, N> may follow it, for N of 2, 4 or 8.
template <class T, uint32_t N = 1>
struct Decoder {
  template <BlockFormat Block, size_t Rank>
  auto operator()(const Var<Block>& block, const Var<std::array<uint32_t, Rank>>& /*which*/,
                  const Var<std::array<uint32_t, Rank>>& within) const {
    return detail::library::gathered<T, N>(detail::library::decode_values(block, within[Rank - 1], N));
  }
};

/// All the values of a range of blocks, on the host.
template <class Range, BlockFormat Block = typename Range::value_type>
  requires requires(const Range& blocks) { std::data(blocks); }
std::vector<float> dequantize(const Range& blocks) {
  std::vector<float> values;
  values.reserve(std::size(blocks) * block_size<Block>);
  for (const Block& block : blocks) {
    for (uint32_t i = 0; i < block_size<Block>; ++i) values.push_back(detail::library::value_of(block, i));
  }
  return values;
}

}  // namespace spvdsl

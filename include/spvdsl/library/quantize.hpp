// Makes blocks of q4_0, q8_0 and mxfp4 from floats: on the host, in a kernel, or over a buffer. A value that is not
// finite, or too large for the block's scale, is an Error on the host and a fault on the device.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "spvdsl/library/for_each.hpp"
#include "spvdsl/library/internal/quantizers.hpp"

namespace spvdsl {

/// On the host, with the bits that ggml's reference quantiser gives. There must be values for whole blocks.
template <BlockFormat Block>
std::vector<Block> quantize(std::span<const float> values) {
  using namespace detail::library;
  using Rules = Quantizer<Block>;
  using Word = typename decltype(Block::codes)::value_type;
  if (values.size() % 32 != 0) {
    throw Error("quantize: " + std::to_string(values.size()) + " values do not fill whole blocks of 32");
  }
  std::vector<Block> blocks(values.size() / 32);
  for (size_t first = 0; first < values.size(); first += 32) {
    float peak = 0;
    for (size_t i = first; i < first + 32; ++i) {
      if (!(std::abs(values[i]) <= Rules::largest)) {
        throw Error("quantize: a block cannot hold value " + std::to_string(i) + ", " + std::to_string(values[i]));
      }
      if (std::abs(values[i]) > std::abs(peak)) peak = values[i];
    }
    Block& block = blocks[first / 32];
    const float scale = Rules::scale(peak);
    if constexpr (std::is_same_v<Block, mxfp4>) {
      block.exponent = static_cast<uint8_t>(scale);
    } else {
      block.scale = half(scale);
    }
    for (uint32_t i = 0; i < 32; ++i) {
      const uint32_t bit = bit_of_code(i, Rules::bits), width = 8 * sizeof(Word);
      const auto code = static_cast<uint32_t>(Rules::code(values[first + i], scale));
      block.codes[bit / width] |= static_cast<Word>(code << bit % width);
    }
  }
  return blocks;
}

/// In a kernel: the block for values 32 * i to 32 * i + 31, which are floats of any width.
template <BlockFormat Block, class T>
Var<Block> quantize(const Span<T>& values, const UInt& i) {
  using namespace detail::library;
  using Rules = Quantizer<Block>;
  using Word = typename decltype(Block::codes)::value_type;
  std::vector<Float> x;
  Float peak;
  Var<bool> fits = true;
  for (uint32_t j = 0; j < 32; ++j) {
    x.emplace_back(values[i * 32 + j]);
    peak = select(abs(x[j]) > abs(peak), x[j], peak);
    fits = fits && abs(x[j]) <= Rules::largest;
  }
  assert_(fits, "quantize: block {} has a value that is not finite, or too large", i);

  Var<Block> block;
  const Float scale = Rules::scale(peak);
  if constexpr (std::is_same_v<Block, mxfp4>) {
    block.exponent = UInt8(UInt(scale));
  } else {
    block.scale = Half(scale);
  }
  const uint32_t width = 8 * sizeof(Word);
  std::vector<UInt> words(32 * Rules::bits / width);
  for (uint32_t j = 0; j < 32; ++j) {
    const uint32_t bit = bit_of_code(j, Rules::bits);
    words[bit / width] |= UInt(Int(Rules::code(x[j], scale))) << bit % width;
  }
  for (uint32_t j = 0; j < words.size(); ++j) block.codes[j] = Var<Word>(words[j]);
  return block;
}

/// Over a buffer, which holds 32 values for each block.
template <class T, detail::library::Output Out, BlockFormat Block = detail::library::ElementOf<Out>>
void quantize(Stream& stream, const Buffer<T>& values, Out&& blocks) {
  using namespace detail::library;
  const Call call("quantize");
  call.require_size("the input", values, blocks.size() * 32);
  call.require_apart(values, blocks);
  for_each(
      stream, {.name = "quantize"}, blocks.size(),
      [](const UInt& i, Span<const T> from, Span<Block> to) { to[i] = quantize<Block>(from, i); }, values, blocks);
}

}  // namespace spvdsl

#pragma once

#include <random>
#include <span>
#include <vector>

#include "spvdsl/library/blocks.hpp"

namespace spvdsl::test {

/// Random bytes, but for scales of a moderate size.
template <class Block>
std::vector<Block> random_blocks(size_t count) {
  std::vector<Block> blocks(count);
  std::mt19937 random(1);
  for (std::byte& byte : std::as_writable_bytes(std::span(blocks))) byte = static_cast<std::byte>(random() >> 24);
  const auto tame = [](half& scale) { scale = half::from_bits((scale.bits() & 0x87ff) | 0x2800); };
  for (Block& block : blocks) {
    if constexpr (std::is_same_v<Block, mxfp4>) {
      block.exponent = 100 + block.exponent % 50;
    } else {
      tame(block.scale);
      if constexpr (std::is_same_v<Block, q4_k>) tame(block.offset_scale);
    }
  }
  return blocks;
}

}  // namespace spvdsl::test

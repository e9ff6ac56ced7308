// Philox's rounds, for host and traced words alike.
#pragma once

#include <array>

namespace spvdsl::detail::library {

template <class Word, class WideProduct>
std::array<Word, 4> philox_rounds(std::array<Word, 4> x, std::array<Word, 2> key, const WideProduct& product) {
  for (int round = 0; round < 10; ++round) {
    const auto [high_0, low_0] = product(x[0], 0xd2511f53U);
    const auto [high_2, low_2] = product(x[2], 0xcd9e8d57U);
    x = {high_2 ^ x[1] ^ key[0], low_2, high_0 ^ x[3] ^ key[1], low_0};
    key = {key[0] + 0x9e3779b9U, key[1] + 0xbb67ae85U};
  }
  return x;
}

}  // namespace spvdsl::detail::library

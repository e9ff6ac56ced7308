// The square pictures that the networks learn.
#pragma once

#include <algorithm>

#include "common.hpp"

namespace example {

using Picture = std::vector<spvdsl::vec3>;

/// `colour_at` takes x and y from 0 to 1.
template <class Colour>
Picture painted(uint32_t side, const Colour& colour_at) {
  Picture picture;
  const auto scaled = [&](uint32_t i) { return static_cast<float>(i) / static_cast<float>(side); };
  for (uint32_t pixel = 0; pixel < side * side; ++pixel)
    picture.push_back(colour_at(scaled(pixel % side), scaled(pixel / side)));
  return picture;
}

/// The peak signal-to-noise ratio, in decibels.
inline double quality(const Picture& picture, const Picture& target) {
  double sum = 0;
  for (size_t i = 0; i < 3 * picture.size(); ++i) sum += std::pow(picture[i / 3][i % 3] - target[i / 3][i % 3], 2);
  return -10 * std::log10(sum / static_cast<double>(3 * picture.size()));
}

inline void write_side_by_side(const std::string& path, uint32_t side, const std::vector<Picture>& pictures) {
  const auto count = static_cast<uint32_t>(pictures.size());
  std::vector<uint32_t> pixels(count * side * side, 0xff000000);
  for (size_t i = 0; i < pixels.size(); ++i) {
    const spvdsl::vec3 colour = pictures[i / side % count][i / (count * side) * side + i % side];
    for (int c = 0; c < 3; ++c) pixels[i] |= std::lround(255 * std::clamp(colour[c], 0.0f, 1.0f)) << (8 * c);
  }
  write_png(path, count * side, side, pixels);
}

}  // namespace example

// Times launches on the device: ours beside the peer's.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "harness.hpp"
#include "spvdsl/runtime.hpp"

namespace spvdsl::bench {

class Race {
 public:
  explicit Race(const Device& gpu) : gpu_(gpu) {}

  /// A new stream to record a launch in. Each side may have several.
  Stream& ours() { return ours_.emplace_back(gpu_); }
  Stream& peer() { return peers_.emplace_back(gpu_); }

  /// The least device time on each side, taken in turns.
  Measured run(int turns) {
    Measured least{INFINITY, INFINITY};
    for (int turn = 0; turn < turns; ++turn) {
      for (Stream& each : ours_) least.ours = std::min(least.ours, each.time());
      for (Stream& each : peers_) least.peer = std::min(least.peer, each.time());
    }
    return least;
  }

 private:
  Device gpu_;
  std::vector<Stream> ours_, peers_;
};

template <class T>
std::vector<T> random_reals(size_t count, float largest = 1) {
  std::mt19937 engine(count);
  std::uniform_real_distribution<float> number(-largest, largest);
  std::vector<T> values(count);
  for (T& each : values) each = T(number(engine));
  return values;
}

}  // namespace spvdsl::bench

// The ways in which random programs are compiled and run. All must give the same results.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "random/program.hpp"
#include "spvdsl/runtime/device.hpp"

namespace spvdsl::test::random {

/// Programs that share one shader, since starting glslc and making a pipeline cost more than one program does.
using Batch = std::span<const Program>;
/// Each run of this many seeds is one batch, with its own choice of target, options and lowered types.
inline constexpr uint64_t batch_size = 16;

struct Way {
  std::string name;
  /// Runs a batch, and gives a hash for each program and lane.
  std::function<std::vector<uint32_t>(Batch)> hashes;
};

/// As glslc compiles them, and as we do without -O, with it, and with calls inlined and loops unrolled.
std::vector<Way> ways_to_compile(const Device& device);
/// Unchecked, checked, and with narrow and wide types lowered.
std::vector<Way> ways_to_launch(const Device& device);
/// On a device that may lack doubles, checked in every second pair of batches.
Way on_another_driver(const Device& device);

}  // namespace spvdsl::test::random

// Random GLSL programs of the kind that computes indices: small integers from the built-in inputs, which branches and
// loops then test. Their control flow is uniform at every scope, and at none.
#pragma once

#include <cstdint>
#include <string>

namespace spvdsl::test::random {

std::string make_index_program(uint64_t seed);

/// One without subgroup operations, which also reads the push constants `n` and `m`. Its lines `PROBE(K, INDEX)` number
/// from 0 to `probes` - 1, and the caller defines that macro at the line `DEFINITIONS`.
struct ProbedProgram {
  std::string text;
  unsigned probes = 0;
};

ProbedProgram make_probed_program(uint64_t seed);

}  // namespace spvdsl::test::random

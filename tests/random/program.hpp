// Random GLSL programs whose results the language defines exactly.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "spvdsl/emit_options.hpp"

namespace spvdsl::test::random {

/// The invocations that run each program, each on four words of binding 0.
inline constexpr unsigned lanes = 8;
/// Programs with consecutive seeds can share a shader, up to this many.
inline constexpr unsigned most_programs = 64;
/// Of binding 2, where some programs keep a variable.
inline constexpr unsigned scratch_bytes = 4096 * most_programs;

struct Program {
  uint64_t seed = 0;
  /// Without any line that ends in ';', or any block from a line that ends in '{' to the one that closes it, the
  /// program either does not compile or is still well defined.
  std::vector<std::string> lines{};
  std::vector<SpecValue> constants{};
};

Program make_program(uint64_t seed);

/// No choice here changes a program's results.
struct Spelling {
  /// Computed indices depend on a zero, which follows the lanes' words in binding 0. So only the device can check them.
  bool hides_lengths = false;
  /// If not, floats take their place.
  bool has_doubles = true;
};

/// A shader that runs the programs in turn. Binding 1 gets a word for each program and lane: a hash of what it
/// computed. glslc must be given -DPEER.
std::string shader_of(std::span<const Program> programs, Spelling spelling = {});

}  // namespace spvdsl::test::random

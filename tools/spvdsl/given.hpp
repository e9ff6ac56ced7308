// One argument of `spvdsl run`: NAME=[DESTINATION:]SOURCE
#pragma once

#include <string>
#include <string_view>

#include "array.hpp"

namespace spvdsl::tool {

struct Given {
  /// Throws Error if the text has no such form.
  explicit Given(std::string_view text);

  /// Reads the source as elements of `wanted`, or if that is null, of the type that the source names.
  /// A TYPE[SHAPE] of more than `most_bytes` is refused. Throws Error.
  Array read(const Scalar* wanted, uint64_t most_bytes) const;
  /// Reads it in the type that it names. Numbers and a bare [SHAPE] name none, and take `otherwise`.
  Array read_as_given(const Scalar* otherwise, uint64_t most_bytes) const;
  bool is_numbers() const;
  bool is_zeros() const;

  std::string name;
  /// A .npy file, "-" for standard output, or empty.
  std::string destination;
  /// A .npy file, TYPE[SHAPE] for zeros, or numbers with commas between.
  std::string source;
};

}  // namespace spvdsl::tool

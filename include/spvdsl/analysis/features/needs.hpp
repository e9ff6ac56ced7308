#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "spvdsl/feature.hpp"
#include "spvdsl/ir/core/instruction.hpp"

namespace spvdsl::detail::analysis {

/// The newest SPIR-V that something in a module asks for. `minor` is 0 when the target's version is enough.
struct VersionNeed {
  uint32_t minor = 0;
  std::string cause;
  ir::Place place;
};

/// What a module asks of a device, once it is written as SPIR-V for some target.
struct Needs {
  Features features;
  std::vector<spv::Capability> capabilities;
  VersionNeed version;
};

/// The order of the capabilities does not count, nor which of several causes is given for the version.
inline bool are_same(const Needs& a, const Needs& b) {
  return a.features == b.features && a.version.minor == b.version.minor &&
         std::is_permutation(a.capabilities.begin(), a.capabilities.end(), b.capabilities.begin(),
                             b.capabilities.end());
}

}  // namespace spvdsl::detail::analysis

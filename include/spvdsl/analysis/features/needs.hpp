#pragma once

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

}  // namespace spvdsl::detail::analysis

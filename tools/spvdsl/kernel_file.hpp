// The kernel that a command names, and the options that say how to compile it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "commands.hpp"
#include "spvdsl/runtime/any_kernel.hpp"
#include "spvdsl/spirv/reflect.hpp"

namespace spvdsl::tool {

struct Loaded {
  AnyKernel kernel;
  bool is_spirv;
  std::vector<std::string> files;
  /// As it was written, with nothing lowered.
  std::function<std::vector<uint32_t>()> words;
};

Loaded load_kernel(const KernelCommand& command);
/// From the text of a --spec.
SpecValue spec_value(const Reflection& kernel, const std::string& text);
/// The features of the families that --lower names.
Features masked_by(const KernelCommand& command);

}  // namespace spvdsl::tool

// What a launch keeps of a kernel.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "spvdsl/module.hpp"

namespace spvdsl::detail::runtime {

/// An IR module or SPIR-V words. The address in `owner` identifies the kernel.
struct Code {
  std::shared_ptr<const void> owner;
  bool is_precompiled = false;

  const ir::Module& module() const { return *static_cast<const ir::Module*>(owner.get()); }
  const std::vector<uint32_t>& words() const { return *static_cast<const std::vector<uint32_t>*>(owner.get()); }
};

}  // namespace spvdsl::detail::runtime

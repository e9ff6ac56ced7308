// Which of a kernel's arguments its cooperative vector products and outer products take as matrices, and in what form.
#pragma once

#include <optional>
#include <vector>

#include "spvdsl/emit_options.hpp"
#include "spvdsl/ir/core/module.hpp"
#include "spvdsl/runtime/internal/held_layouts.hpp"

namespace spvdsl::detail::runtime {

struct ArgumentUse {
  uint32_t set = 0, binding = 0;
  /// Of an array of buffers, if it is a constant.
  std::optional<uint32_t> element{};
  /// In place of a binding: where the buffer's address lies in the push constants.
  std::optional<uint32_t> address_at{};
  /// Its driver and size are left for the launch.
  MatrixUse use{};
};

/// It leaves out matrices at an address that is no argument.
std::vector<ArgumentUse> matrix_uses(const ir::Module& source, const std::vector<SpecValue>& constants);

}  // namespace spvdsl::detail::runtime

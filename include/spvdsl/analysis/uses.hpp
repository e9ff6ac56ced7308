// Every use of every value. Like each analysis, it is a table beside the module: a pass that edits the module makes a
// new one. Only the functions that the entry point can reach are looked at.
#pragma once

#include <vector>

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::analysis {

struct Use {
  ir::Value user;
  /// Which operand of `user` it is.
  uint32_t position = 0;
  friend constexpr bool operator==(Use, Use) = default;
};

class Uses {
 public:
  SPVDSL_INLINE explicit Uses(const ir::Module& module);

  /// In the order of the program, callees first. Types, constants and decorations do not count as users.
  ir::List<Use> of(ir::Value value) const {
    return {uses_.data() + starts_[value.index], starts_[value.index + 1] - starts_[value.index]};
  }

 private:
  std::vector<uint32_t> starts_;
  ir::Pool<Use> uses_;
};

}  // namespace spvdsl::detail::analysis

#ifndef SPVDSL_COMPILED
#include "spvdsl/analysis/uses.ipp"
#endif

// Which invocations agree on a value, and which run an instruction together.
//
// Invocations are compared at one instance of an instruction: through the same calls, and in the same iteration of each
// loop around it. The answers hold for a program that reads nothing undefined and has no data race.
#pragma once

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::analysis {

/// The scope across which something is uniform. Each includes those before it.
enum class Across : uint8_t { nothing, subgroup, workgroup, dispatch };

class Uniformity {
 public:
  SPVDSL_INLINE explicit Uniformity(const ir::Module& module);

  /// The widest scope in which all invocations that compute the value get the same.
  Across of(ir::Value value) const { return values_[value.index]; }
  /// The widest scope in which either all invocations run the instruction, or none does.
  Across of_control(ir::Value instruction) const { return control_[instruction.index]; }

 private:
  ir::Pool<Across> values_, control_;
};

}  // namespace spvdsl::detail::analysis

#ifndef SPVDSL_COMPILED
#include "spvdsl/analysis/uniformity.ipp"
#endif

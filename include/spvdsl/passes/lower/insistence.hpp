// Refuses to lower a feature that a launch insists on, and says which operation would have been lowered.
#pragma once

#include <optional>

#include "spvdsl/passes/compilation.hpp"

namespace spvdsl::detail::passes {

class Insistence {
 public:
  /// Make it before lowering, while the operations are still there.
  SPVDSL_INLINE explicit Insistence(const Compilation& work);

  /// Throws ir::Refusal if one of these features was to stay native.
  SPVDSL_INLINE void check(Features lowered) const;

 private:
  const Compilation& work_;
  /// None unless the launch insists on something.
  std::optional<ir::Module> module_;
};

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/insistence.ipp"
#endif

// Keeps a user's function from jumping out of the code that it is traced into.
#pragma once

#include <cstdint>

#include "spvdsl/config.hpp"

namespace spvdsl::detail::dsl {

class Trace;

/// While it lives, nothing may leave the function or the loop that is being traced. Those that begin later may be left.
/// It is defined in control_flow.ipp.
class JumpFence {
 public:
  SPVDSL_INLINE JumpFence();
  SPVDSL_INLINE ~JumpFence();
  JumpFence(const JumpFence&) = delete;
  JumpFence& operator=(const JumpFence&) = delete;

  /// Refuses a jump from the current scope, out of its function or else its loop, that would cross a fence.
  static SPVDSL_INLINE void check(Trace& t, bool leaves_function);

 private:
  static inline thread_local const JumpFence* innermost_ = nullptr;

  const JumpFence* outer_;
  const Trace* trace_;
  uint32_t scope_;
};

}  // namespace spvdsl::detail::dsl

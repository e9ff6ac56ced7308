// Catches a host variable that a body changes and later code uses, as in `if_(c, [&] { sign = -1; }); y *= sign;`.
//
// Such a body has captured something that is neither traced nor captured by the kernel's own lambda. Only a kernel that
// has one is traced again, with those bodies skipped. What is recorded outside them must then stay the same.
#pragma once

#include <vector>

#include "spvdsl/dsl/internal/callback.hpp"
#include "spvdsl/dsl/internal/closure.hpp"
#include "spvdsl/dsl/internal/trace.hpp"

namespace spvdsl::detail::dsl {

/// Whether a body that has just run captures more than traced objects and what the kernel's lambda captures.
/// `first_object` is where its uses begin in Trace::objects.
SPVDSL_INLINE bool captures_host_variable(const Trace& t, Closure closure, size_t first_object);

/// Lists the bodies of one run of a kernel, or skips some of those that another run has listed.
class BodyWatch {
 public:
  struct Body {
    CallSite at;
    uint32_t depth = 0;
    /// What it added to the module, to the lvalues and to those assigned. `end` is the first body after it and its own.
    uint32_t first_value = 0, end_value = 0, first_lvalue = 0, end_lvalue = 0, first_write = 0, end_write = 0, end = 0;
    /// Of Trace::writes: its value before, and then how much it grew.
    uint32_t memory_writes = 0;
    bool is_suspect = false;
  };

  BodyWatch() = default;
  BodyWatch(const BodyWatch& baseline, std::vector<uint8_t> skipped)
      : baseline_(&baseline), skipped_(std::move(skipped)) {}

  /// Says whether to run the body. If so, close() must follow.
  SPVDSL_INLINE bool open(Trace& t, CallSite at);
  SPVDSL_INLINE void close(Trace& t, bool is_suspect);
  /// Call it when the kernel's lambda has returned.
  SPVDSL_INLINE void finish(Trace& t);

  /// In the order in which they began.
  ir::Pool<Body> bodies;

 private:
  SPVDSL_INLINE void acquit_makers(Trace& t);
  /// Leaves the trace as the body would have, so that a variable which it assigns does not fold to its first value.
  SPVDSL_INLINE void stand_in_for(Trace& t, const Body& body) const;

  const BodyWatch* baseline_ = nullptr;
  std::vector<uint8_t> skipped_;
  uint32_t next_ = 0;
  std::vector<uint32_t> open_, assigned_;
  /// For each lvalue, the innermost body that made it, counted from 1; 0 for the kernel itself.
  std::vector<uint32_t> makers_;
  /// For each body, the one around it, counted likewise.
  std::vector<uint32_t> parents_;
};

/// One run of a user's body, which a check may leave out.
class BodyRun {
 public:
  BodyRun(Trace& t, CallSite at)
      : t_(t), first_object_(t.objects.size()), is_wanted_(t.watch == nullptr || t.watch->open(t, at)) {}

  bool is_wanted() const { return is_wanted_; }
  /// Call it after a wanted run. Without closures, the body is never left out.
  void end(ir::List<Closure> closures) {
    if (t_.watch == nullptr && (!t_.retrace_loops || t_.has_suspect_body)) return;
    bool is_suspect = false;
    for (const Closure each : closures) is_suspect = is_suspect || captures_host_variable(t_, each, first_object_);
    t_.has_suspect_body |= is_suspect;
    if (t_.watch != nullptr) t_.watch->close(t_, is_suspect);
  }

 private:
  Trace& t_;
  size_t first_object_;
  bool is_wanted_;
};

/// `record` traces the whole kernel into a new Trace. A kernel that records something else each time is let be.
SPVDSL_INLINE void refuse_host_changes(Callback<void(Trace&)> record, CallSite at);

}  // namespace spvdsl::detail::dsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/host_changes.ipp"
#endif

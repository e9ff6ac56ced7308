// Where a module writes or orders memory that other invocations can see, and what lies between two instructions.
#pragma once

#include <optional>
#include <vector>

#include "spvdsl/analysis/effects.hpp"

namespace spvdsl::detail::passes {

class MemoryEvents {
 public:
  /// Writes to the buffer at `log_binding` do not count.
  SPVDSL_INLINE MemoryEvents(const ir::Module& module, std::optional<uint32_t> log_binding);

  /// Whether the instruction itself, with what it calls, writes or orders such memory.
  bool is_event(ir::Value id) const { return places_[id.index].is_event; }
  SPVDSL_INLINE bool is_workgroup_barrier(ir::Value id) const;
  /// Whether two pointers may lead to the same memory, in some launch.
  SPVDSL_INLINE bool may_share_memory(ir::Value pointer, ir::Value other) const;

  /// Whether memory may hold something else at `later` than at `earlier`, whose value is visible there.
  SPVDSL_INLINE bool may_change(ir::Value pointer, ir::Value earlier, ir::Value later) const;
  /// Whether the module's stores of matrices, or else its other writes, may reach memory that it declares the same.
  SPVDSL_INLINE bool is_ever_written(ir::Value pointer, bool by_matrices) const;
  /// Whether the next event after an instruction is sure to be a barrier of the workgroup.
  SPVDSL_INLINE bool is_followed_by_barrier(ir::Value id) const;

 private:
  struct Position {
    /// In the order of the text. A construct's `end` is the number of the last instruction within it.
    uint32_t number = 0, end = 0;
    ir::Value parent;
    bool is_event = false;
  };
  struct Event {
    ir::Value id;
    /// After it, this invocation may see what others wrote.
    bool orders;
    /// Origins in device or shared memory.
    std::vector<ir::Value> writes;
  };

  SPVDSL_INLINE void survey(ir::RegionId region, ir::Value parent);
  SPVDSL_INLINE void note_event(ir::Value id);
  SPVDSL_INLINE bool contains(ir::Value construct, ir::Value id) const;
  SPVDSL_INLINE std::vector<Event>::const_iterator first_event_after(uint32_t number) const;

  const ir::Module& module_;
  const analysis::Effects effects_;
  std::optional<uint32_t> log_binding_;
  ir::Pool<Position> places_;
  /// In order.
  std::vector<Event> events_;
  uint32_t count_ = 0;
};

/// Whether an instruction may go elsewhere than to the next, or to the end of its own construct.
SPVDSL_INLINE bool may_jump(const ir::Module& module, ir::Value id);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/matrix/memory_events.ipp"
#endif

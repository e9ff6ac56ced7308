// What an instruction, a region or a function may do besides giving a value, with all that it contains and calls.
#pragma once

#include <vector>

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::analysis {

/// What a pointer, image or tensor was taken from: a variable or a parameter. None stands for whatever device addresses
/// reach.
SPVDSL_INLINE ir::Value origin_of(const ir::Module& module, ir::Value pointer);

/// Whether two origins may be the same memory, as far as the module says. Two bindings that a launch gives one buffer
/// count as separate: their accesses race unless a barrier orders them, and Footprint::traits tells of that.
SPVDSL_INLINE bool may_overlap(const ir::Module& module, ir::Value origin, ir::Value other);

struct Footprint {
  /// The ir::Trait bits of all its operations, leaving out those of jumps and constructs.
  unsigned traits = 0;
  /// It holds a SPIR-V intrinsic, which may touch any memory.
  bool is_opaque = false;
  /// Origins, each once.
  std::vector<ir::Value> reads, writes;
};

class Effects {
 public:
  SPVDSL_INLINE explicit Effects(const ir::Module& module);

  /// Of a function that the entry point can reach. Its own local variables are left out.
  const Footprint& of(ir::FunctionId function) const { return functions_[function.index]; }
  /// These two walk what they are given.
  SPVDSL_INLINE Footprint of(ir::Value instruction) const;
  SPVDSL_INLINE Footprint of(ir::RegionId region) const;

  SPVDSL_INLINE bool may_read(const Footprint& code, ir::Value pointer) const;
  SPVDSL_INLINE bool may_write(const Footprint& code, ir::Value pointer) const;

 private:
  SPVDSL_INLINE void add(Footprint& to, ir::Value instruction) const;
  SPVDSL_INLINE void add_call(Footprint& to, ir::Value call, ir::FunctionId callee) const;

  const ir::Module& module_;
  std::vector<Footprint> functions_;
};

}  // namespace spvdsl::detail::analysis

#ifndef SPVDSL_COMPILED
#include "spvdsl/analysis/effects.ipp"
#endif

// From a front end's IR to the words for one target.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "spvdsl/config.hpp"
#include "spvdsl/emit_options.hpp"
#include "spvdsl/ir/core/module.hpp"
#include "spvdsl/passes/lower/memory/addressed_buffer.hpp"
#include "spvdsl/target.hpp"

namespace spvdsl::detail {

struct ConstantTables;
struct KernelLog;

/// What only the runtime asks for.
struct LaunchNeeds {
  /// Constants that EmitOptions leaves open take their defaults, and ids that the module lacks are errors either way.
  bool fix_all_constants = false;
  /// Buffers that cannot be bound: too large, or not aligned for a descriptor.
  std::vector<AddressedBuffer> by_address{};
  /// Prints and assertions go to a log, and not to the validation layer.
  bool log = false;
  /// Indices are checked, and reported in the log.
  bool checked = false;
  /// Large constants go to a buffer. It takes `fix_all_constants`.
  bool move_tables = false;
  /// See guard_loads.hpp.
  bool guard_address_loads = false;
};

struct Compiled {
  std::vector<uint32_t> words;
  /// What the words need of a device; all of it is in the target.
  Features needs;
  /// What the source used and the words do without.
  Features lowered;
  /// The pipeline must run in full subgroups.
  bool full_subgroups = false;
  /// If not null, the words have one more buffer, which this describes.
  std::shared_ptr<const KernelLog> log{};
  /// Likewise.
  std::shared_ptr<const ConstantTables> tables{};
};

/// Specialises, lowers, simplifies and emits. Throws Error, naming the features, if the target lacks some that cannot
/// be lowered, and ir::Refusal, which has a place, for a construct that it cannot express.
SPVDSL_INLINE Compiled compile(const ir::Module& module, const Target& target, const EmitOptions& options,
                               const LaunchNeeds& launch = {});

}  // namespace spvdsl::detail

#ifndef SPVDSL_COMPILED
#include "spvdsl/compiler/compile.ipp"
#endif

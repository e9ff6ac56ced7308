// Moves large constants into a storage buffer. Drivers turn a table into one store for each number, and take time that
// grows faster than its length to compile those.
//   before:  table[i].y
//   after:   bitcast(words[start + i * words_per_element + 1])
// Each number keeps its value in a word, or in two if it has 64 bits, so no device lacks the storage.
// A variable that starts as a table
// and is then written, or a table that is used whole, is filled from the buffer by a loop.
#pragma once

#include <cstdint>
#include <vector>

#include "spvdsl/config.hpp"
#include "spvdsl/feature.hpp"
#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail {

/// What a module expects in one more storage buffer.
struct ConstantTables {
  /// In set 0.
  uint32_t binding = 0;
  std::vector<uint32_t> words;
};

namespace passes {

/// Constants that nothing uses count too.
SPVDSL_INLINE bool has_large_constants(const ir::Module& module);

/// The module's specialisation constants must have been fixed. It gains no buffer if `tables` stays empty.
SPVDSL_INLINE ir::Module move_large_constants(const ir::Module& module, Features available, ConstantTables& tables);

}  // namespace passes
}  // namespace spvdsl::detail

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/memory/constant_tables.ipp"
#endif

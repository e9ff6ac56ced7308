// Where the values come from that no operand explains: OpPhis, the parameters of functions, and the results of calls.
#pragma once

#include <vector>

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::analysis {

struct Source {
  /// None where the device supplies it, as for the parameters of a function that a matrix operation calls.
  ir::Value value;
  /// The construct, exit, test, call or return that passes it on.
  ir::Value passed_by;
};

class Sources {
 public:
  SPVDSL_INLINE explicit Sources(const ir::Module& module);

  /// Whether the value is of one of those three kinds.
  SPVDSL_INLINE bool has_sources(ir::Value value) const;
  SPVDSL_INLINE ir::List<Source> of(ir::Value value) const;

 private:
  SPVDSL_INLINE void add(ir::Value to, Source source);
  SPVDSL_INLINE void add_arguments(ir::Value call, ir::FunctionId callee);

  const ir::Module& module_;
  /// For each value, its entry of `lists_`. The first entry is empty.
  std::vector<uint32_t> entries_;
  std::vector<std::vector<Source>> lists_{1}, returns_;
};

}  // namespace spvdsl::detail::analysis

#ifndef SPVDSL_COMPILED
#include "spvdsl/analysis/sources.ipp"
#endif

// IR to SPIR-V, in one walk. Nothing is lowered here: the result says what it needs, and the caller judges that.
#pragma once

#include <cstdint>
#include <vector>

#include "spvdsl/analysis/features/needs.hpp"
#include "spvdsl/ir/core/module.hpp"
#include "spvdsl/target.hpp"

namespace spvdsl::detail::spirv {

struct Emitted {
  std::vector<uint32_t> words;
  analysis::Needs needs;
};

SPVDSL_INLINE Emitted emit(const ir::Module& module, const Target& target, bool debug_info);

}  // namespace spvdsl::detail::spirv

#ifndef SPVDSL_COMPILED
#include "spvdsl/spirv/emit/emit.ipp"
#endif

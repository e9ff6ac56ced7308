// IR to SPIR-V, in one walk. Nothing is lowered here: the result says what it needs, and the caller judges that.
#pragma once

#include <cstdint>
#include <vector>

#include "spvdsl/analysis/features/requirements.hpp"
#include "spvdsl/target.hpp"

namespace spvdsl::detail::spirv {

struct Emitted {
  std::vector<uint32_t> words;
  Features features;
  /// Its `minor` is 0 when the target's version is enough.
  analysis::VersionNeed version;
};

SPVDSL_INLINE Emitted emit(const ir::Module& module, const Target& target, bool debug_info);

}  // namespace spvdsl::detail::spirv

#ifndef SPVDSL_COMPILED
#include "spvdsl/spirv/emit/emit.ipp"
#endif

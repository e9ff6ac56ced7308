// All that a Module needs of the passes and the emitter.
//
// Without the compiled library, these are half of what the C++ compiler reads. A program that uses the runtime already
// has them in the runtime's source file, so runtime.hpp leaves them out of its other files. The class is a template
// because C++ lets a template, unlike an inline function, be defined in only some of the files that use it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "spvdsl/emit_options.hpp"
#include "spvdsl/ir/core/module.hpp"
#include "spvdsl/target.hpp"

namespace spvdsl::detail {

template <class = void>
struct BackEnd {
  static std::vector<uint32_t> spirv(const ir::Module& module, const Target& target, const EmitOptions& options);
  static std::string dump(const ir::Module& module);
  static ir::Module specialize(const ir::Module& module, const std::vector<SpecValue>& values);
};

}  // namespace spvdsl::detail

#if !defined(SPVDSL_COMPILED) && !defined(SPVDSL_BACK_END_IS_IN_RUNTIME)
#include "spvdsl/compiler/back_end.ipp"
#endif

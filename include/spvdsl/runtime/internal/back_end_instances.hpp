// Compiles into the runtime's source file what runtime.hpp leaves out of the program's other files.
#pragma once

#include "spvdsl/compiler/back_end.hpp"
#include "spvdsl/dsl/kernel.hpp"

namespace spvdsl::detail {

// The compiled library has them already.
#ifndef SPVDSL_COMPILED
template struct BackEnd<>;
template std::vector<ArgumentBinding> dsl::match_signature<>(const Module&, dsl::Signature);
#endif

}  // namespace spvdsl::detail

#pragma once

#include <string>

#include "spvdsl/runtime/internal/code.hpp"

namespace spvdsl::detail::runtime {

/// What to call a kernel that was given no name: the file and line where a C++ kernel is made or a shader's `main`
/// begins, or a hash of precompiled words.
std::string kernel_name(const Code& code);

}  // namespace spvdsl::detail::runtime

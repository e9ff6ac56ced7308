// volk's definitions, in the namespace that private_volk.hpp explains. One translation unit includes this.
#pragma once
#pragma GCC system_header

// What volk.c includes must come first, to stay out of the namespace.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "spvdsl/runtime/internal/private_volk.hpp"

#pragma push_macro("__cplusplus")
#undef __cplusplus
namespace spvdsl::detail::runtime {
#include <volk.c>
}
#pragma pop_macro("__cplusplus")

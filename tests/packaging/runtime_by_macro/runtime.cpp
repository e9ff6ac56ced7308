#include "min_max.hpp"
// Our headers must survive those macros.
#define SPVDSL_RUNTIME_IMPLEMENTATION
#include <spvdsl/runtime.hpp>

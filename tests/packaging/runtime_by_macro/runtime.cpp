#define SPVDSL_RUNTIME_IMPLEMENTATION
#include <spvdsl/runtime.hpp>

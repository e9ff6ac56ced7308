// Structs in kernels.
#pragma once

#include "spvdsl/dsl/internal/struct.hpp"

/// SPVDSL_STRUCT(Particle, position, mass) lets kernels use a struct. Write it in the struct's namespace or in the
/// global one, and name every member in order (at most 64). A Var<Particle> then has a traced member of each name, and
/// the kernel uses the host's offsets. A list that misses a member, or has them out of order, does not compile.
///
/// A type with a comma stands in parentheses, unless its last argument is a built-in number type:
///   SPVDSL_STRUCT((Pair<float, vec3>), key, value);
///   SPVDSL_STRUCT(Pair<uint32_t, float>, key, value);
/// After a template's head, it describes every instance:
///   template <class K, class V> SPVDSL_STRUCT((Pair<K, V>), key, value);
#define SPVDSL_STRUCT(...) SPVDSL_WITH_TYPE(SPVDSL_DESCRIBE, __VA_ARGS__)

// glm's vectors and matrices as elements of buffers, members of structs, arguments and constants. A kernel sees a
// glm::vec3 as a Vec3, with the host's layout whether that is packed or aligned.
#pragma once

#include <glm/glm.hpp>

#include "spvdsl/dsl/adapter.hpp"
#include "spvdsl/dsl/internal/glm_overloads.hpp"

namespace spvdsl {

template <glm::length_t N, class T, glm::qualifier Q>
  requires(N >= 2)
struct Adapter<glm::vec<N, T, Q>> : LaidOutAs<vec<T, N>> {};

template <glm::length_t Columns, glm::length_t Rows, class T, glm::qualifier Q>
struct Adapter<glm::mat<Columns, Rows, T, Q>> : LaidOutAs<mat<T, Columns, Rows>> {};

// Quaternions are left out, since `*` would silently multiply them by component.

}  // namespace spvdsl

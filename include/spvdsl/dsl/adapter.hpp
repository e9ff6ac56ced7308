// Lets kernels use another library's vectors and matrices. <spvdsl/glm.hpp> does so for glm.
#pragma once

#include <type_traits>

#include "spvdsl/dsl/host_types.hpp"

namespace spvdsl {

/// The base of an Adapter. `Own` is a vec, a mat or a scalar.
template <class Own>
struct LaidOutAs {
  using type = Own;
};

/// Says that a T holds the same numbers, in the same order, as one of our types. Kernels then see it as that type.
/// Specialise it outside any namespace, before T is used with spvdsl:
///
///   template <> struct spvdsl::Adapter<Vector3> : spvdsl::LaidOutAs<spvdsl::vec3> {};
///
/// A vector or a column of three numbers may be padded to four. Any other size does not compile.
template <class T>
struct Adapter {};

/// An enum is its underlying integer.
template <class T>
  requires std::is_enum_v<T>
struct Adapter<T> : LaidOutAs<std::underlying_type_t<T>> {};

}  // namespace spvdsl

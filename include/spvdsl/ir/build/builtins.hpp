// Calling the built-in functions of builtin_table.hpp.
#pragma once

#include <optional>

#include "spvdsl/ir/build/builder.hpp"
#include "spvdsl/ir/ops/builtin_table.hpp"

namespace spvdsl::detail::ir {

/// The rows with one name.
using Overloads = List<Builtin>;

/// Empty if there is no such built-in.
constexpr Overloads find_builtin(std::string_view name) {
  const Builtin* first = std::begin(builtin_table);
  while (first != std::end(builtin_table) && first->name != name) ++first;
  const Builtin* last = first;
  while (last != std::end(builtin_table) && last->name == name) ++last;
  return {first, static_cast<size_t>(last - first)};
}

/// A misspelt name does not compile.
consteval Overloads builtin(std::string_view name) {
  const Overloads found = find_builtin(name);
  if (found.empty()) throw Error("no such built-in");
  return found;
}

SPVDSL_INLINE TypeId type_of(Module& module, Scalar scalar);
/// Which Scalar a scalar, vector, matrix or cooperative type is made of; Scalar::none for other types.
SPVDSL_INLINE Scalar scalar_in(const Type& type);

struct Signature {
  TypeId result{};
  std::array<TypeId, 8> params{};
};

/// A row's types for one generic scalar (any, if it has no generic type), with shapes taken from the arguments. There
/// is one argument for each parameter, `out` ones too; a `memory` one is given as the type pointed to. Nothing if the
/// count or the shapes do not fit. The arguments' scalars are not looked at: converting them is up to the caller.
SPVDSL_INLINE std::optional<Signature> instantiate(Module& module, const Builtin& row, Scalar generic,
                                                   List<TypeId> arguments);

struct Match {
  const Builtin* row;
  Scalar generic;
  Signature signature;
};

/// The row that takes exactly these values, as call() is given them. Refuses if there is none.
SPVDSL_INLINE Match match(Module& module, Overloads overloads, Values arguments);

struct Results {
  /// None for void.
  Value value{};
  /// The values of the `out` parameters, in order.
  std::array<Value, 2> out{};
};

/// Calls the row that takes exactly these types; `out` parameters are left out. An atomic takes a pointer.
SPVDSL_INLINE Results call(Builder& b, Overloads overloads, Values arguments);

}  // namespace spvdsl::detail::ir

#ifndef SPVDSL_COMPILED
#include "spvdsl/ir/build/builtin_calls.ipp"
#include "spvdsl/ir/build/builtin_signatures.ipp"
#endif

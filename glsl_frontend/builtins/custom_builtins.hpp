// Custom built-in functions: those that no row of ir/ops/builtin_table.hpp can describe, so that each checks its own
// arguments. Related ones share a file and a table.
#pragma once

#include "check/expr.hpp"
#include "spvdsl/ir/build/cooperative.hpp"

namespace spvdsl::glsl::detail {

/// The caller checks `since` and `stages`, and `check` all else.
struct CustomBuiltin {
  std::string_view name;
  Since since;
  Expr (*check)(Checker&, const Call&);
  uint32_t variant = 0;
  Stages stages = in_any_stage;
};

struct CustomBuiltinTable {
  std::span<const CustomBuiltin> rows;
  const CustomBuiltin* (*find)(const Names&, Name);
};

template <const auto& rows>
consteval CustomBuiltinTable table_of() {
  return {rows, [](const Names& names, Name name) {
            static constexpr NameIndex index(rows);
            return index.find(names, name);
          }};
}

// A new table is declared here, and listed in calls.cpp.
extern const CustomBuiltinTable matrix_functions;
extern const CustomBuiltinTable vector_functions;
extern const CustomBuiltinTable tensor_functions;
extern const CustomBuiltinTable number_functions;
extern const CustomBuiltinTable texture_functions;
extern const CustomBuiltinTable image_functions;
extern const CustomBuiltinTable fragment_functions;
extern const CustomBuiltinTable ray_query_functions;
extern const CustomBuiltinTable ray_tracing_functions;
extern const CustomBuiltinTable primitive_functions;
extern const CustomBuiltinTable group_functions;
extern const CustomBuiltinTable debug_functions;

/// The constructor of a combined sampler or an acceleration structure.
Expr construct_opaque(Checker& c, ir::TypeId type, const Call& call);
/// Converts a cooperative matrix to one of the same size with another use.
ir::Value change_use(Checker& c, ir::Value matrix, ir::TypeId type, Location at);

/// A pointer to an array, in a buffer or else in shared memory, that a cooperative operation reads or writes.
ir::Value array_argument(Checker& c, const Call& call, size_t i, ir::Reach reach, bool is_written);
/// A uint, or with 64-bit indexing a uint64_t.
ir::Value offset_argument(Checker& c, const Expr& e);
/// Fails unless the argument is of this kind. `wanted` describes it, as in "a cooperative matrix".
const Expr& argument_of_kind(Checker& c, const Call& call, size_t i, ir::Kind kind, std::string_view wanted);
/// Writes a void function's result to its `out` argument.
Expr give_through(Checker& c, const Call& call, size_t i, ir::Value result);

/// Checks the constant storage semantics and semantics that an atomic or a barrier with this opcode was given.
void check_semantics(Checker& c, const Call& call, spv::Op op, ir::Values storage_and_semantics);
/// Checks a constant scope, and that of a control barrier's invocations if `of_execution`.
void check_scope(Checker& c, const Call& call, ir::Value scope, bool of_execution = false);
/// Reports an atomic operation on a type whose extension is not enabled.
void require_atomic_type(Checker& c, const Call& call, spv::Op op, ir::TypeId type);
/// Whether the present statement is in main(), outside control flow and before any return.
bool is_always_reached(const Checker& c);
/// Whether the shader has derivatives, even if the layout that gives them comes later.
bool has_derivatives(Checker& c);
/// Reports a derivative, explicit or not, in a stage that has none.
void require_derivatives(Checker& c, const Call& call);

}  // namespace spvdsl::glsl::detail

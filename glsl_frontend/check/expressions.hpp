// The expression grammar, and the rules of each kind of expression.
#pragma once

#include "check/expr.hpp"

namespace spvdsl::glsl::detail {

// expressions.cpp
Expr parse_expression(Checker& c);
Expr parse_assignment(Checker& c);
Expr parse_conditional(Checker& c);
/// An expression that ends before any relational operator, so that `>` can close a list of type parameters.
Expr parse_type_argument(Checker& c);
/// A value of type bool.
ir::Value condition_of(Checker& c, const Expr& e);
/// Evaluates an expression whose result goes unused.
void discard(Checker& c, const Expr& e);
[[noreturn]] void fail_undeclared(Checker& c, const Token& token, std::string_view kind);

// operators.cpp
Expr unary_operation(Checker& c, const Token& op, const Expr& operand);
/// `left` is already read. `op` is not `&&` or `||`.
Expr binary_operation(Checker& c, TokenKind op, Location at, const Expr& left, const Expr& right);
Expr assignment(Checker& c, const Token& op, const Expr& target, const Expr& source);
Expr increment(Checker& c, const Token& op, const Expr& target, bool gives_old_value);
/// A buffer reference moved by a number of its blocks.
ir::Value offset_reference(Checker& c, ir::Value reference, ir::Value count, bool backwards, Location at);

/// An operand that is evaluated only under a condition, recorded in a region of its own.
struct Arm {
  Expr result;
  ir::RegionId region;
};
Expr logical_operation(Checker& c, const Token& op, ir::Value left, const Arm& right);
Expr conditional_operation(Checker& c, Location at, ir::Value condition, Arm yes, Arm no);

// lvalues.cpp
Expr symbol_expr(Checker& c, SymbolId id, Location at);
Expr subscript(Checker& c, const Expr& base, const Expr& index);
Expr select_field(Checker& c, const Expr& base, const Token& field);
Expr call_method(Checker& c, const Expr& base, const Token& method);

// constructors.cpp
Expr construct(Checker& c, ir::TypeId type, const Call& call);

// calls.cpp
Expr call_function(Checker& c, const Token& name, const Call& call);
/// A function that is passed by its bare name. Its parameters must all be `const in`.
const UserFunction& callback_of(Checker& c, const Expr& e, std::string_view role);
/// As in "vec3 shade(in vec3, out float)".
std::string describe(const Checker& c, const UserFunction& function);

// builtins/calls.cpp
/// Whether the shader's version and extensions have a built-in function of this name.
bool has_builtin_function(const Checker& c, Name name);
bool builtin_matches_exactly(Checker& c, Name name, const Call& call);
/// Nothing if no version has a built-in of this name.
std::optional<Expr> call_builtin(Checker& c, Name name, const Call& call);
void suggest_builtin_functions(NearestName& nearest);

// builtins/variables.cpp
/// The symbol of a built-in variable or constant, which is declared at its first use; none if there is no such thing.
SymbolId declare_builtin(Checker& c, const Token& name);
void suggest_builtin_variables(NearestName& nearest);
/// The value of a built-in that SPIR-V has only in another form, such as a transposed matrix.
ir::Value derived_builtin(Checker& c, const Symbol& symbol);
/// Using some built-in outputs sets an execution mode.
void note_output_use(Checker& c, Name name, Location at);

}  // namespace spvdsl::glsl::detail

// From a row of the built-in table to a C++ function. The row says which types the function takes.
#pragma once

#include <initializer_list>

#include "spvdsl/dsl/internal/promotion.hpp"
#include "spvdsl/ir/build/builtins.hpp"

namespace spvdsl::detail::dsl {

struct CallResults {
  Handle value;
  Handle out[2];
};

inline Handle first_traced(std::initializer_list<Arg> arguments) {
  for (const Arg& argument : arguments) {
    if (argument.is_traced()) return argument.handle;
  }
  return {};
}

/// The first `alike` arguments have one type, to which any scalars among them are broadcast.
SPVDSL_INLINE CallResults call_builtin(ir::Overloads rows, size_t alike, std::initializer_list<Arg> arguments,
                                       CallSite at);
/// Calls a subgroup's shuffle on each scalar and vector in the first argument.
SPVDSL_INLINE Handle call_shuffle(ir::Overloads rows, std::initializer_list<Arg> arguments, CallSite at);
/// Calls an atomic on a place in memory, or on each component of a vector there. `flags` are SPIR-V's scope and
/// semantics.
SPVDSL_INLINE Handle call_atomic(ir::Overloads rows, const Handle& target, std::initializer_list<Arg> arguments,
                                 ir::List<uint32_t> flags, CallSite at);
SPVDSL_INLINE void call_barrier(ir::Overloads rows, ir::List<uint32_t> flags, CallSite at);
SPVDSL_INLINE Handle read_builtin(spv::BuiltIn which, const TypeInfo& type, CallSite at);
SPVDSL_INLINE Handle read_workgroup_size(CallSite at);
SPVDSL_INLINE uint32_t count_workgroup_invocations(CallSite at);
SPVDSL_INLINE Handle derivative(spv::Op op, const Arg& x);
/// Whether the predicate holds in all, or else in any, of the quad's active invocations.
SPVDSL_INLINE Handle vote_in_quad(const Arg& predicate, bool all);

constexpr unsigned shape_bits(const TypeInfo& type) {
  switch (type.kind) {
    case TypeKind::scalar: return ir::shape_scalar;
    case TypeKind::vector: return ir::shape_vector | (type.count == 3 ? ir::shape_vec3 : 0);
    case TypeKind::coop_vector: return ir::shape_coop_vector | ir::shape_vector;
    case TypeKind::matrix: return ir::shape_matrix | (type.count == type.element->count ? ir::shape_square : 0);
    default: return 0;
  }
}

/// Whether the result and all the parameters have one type, and each component is worked out by itself.
constexpr bool maps_components(const ir::Builtin& row) {
  for (unsigned i = 0; i < row.arity(); ++i) {
    if (row.params[i].scalar != ir::Scalar::generic) return false;
  }
  if ((row.generic.shapes & ir::shape_scalar) == 0) return false;
  if (row.expansion != ir::Expansion::extended)
    return row.op.floating == spv::OpFMod && row.expansion == ir::Expansion::core;
  return row.op.floating < GLSLstd450Length || row.op.floating > GLSLstd450Refract;
}

constexpr bool takes(const ir::Builtin& row, const TypeInfo& type) {
  if (holds_normalized(type) || (row.generic.scalars & ir::scalar_set(type.scalar)) == 0) return false;
  return type.kind == TypeKind::coop_matrix ? maps_components(row) : (row.generic.shapes & shape_bits(type)) != 0;
}

/// Whether a row with this many parameters has the type as its generic one.
constexpr bool takes(ir::Overloads rows, unsigned arity, const TypeInfo& type) {
  for (const ir::Builtin& row : rows) {
    if (row.arity() == arity && row.expansion != ir::Expansion::select && takes(row, type)) return true;
  }
  return false;
}

constexpr bool can_be_shuffled(const TypeInfo& type) {
  return !any_part(type, [](const TypeInfo& part) {
    return part.kind >= TypeKind::coop_vector ||
           (ir::is_floating(part.scalar) && bits_of(ir::format_of(part.scalar)) < 8);
  });
}

/// Finds a built-in's rows. It is a template so that the search happens only when the built-in is used, which makes the
/// header cheaper to include.
template <class Deferred>
consteval ir::Overloads rows_named(std::string_view name) {
  return ir::builtin(name);
}

/// Takes any integer and converts it to T, for a parameter that GLSL declares as T.
template <class T>
struct IntegerAs : Arg {
  template <ValueLike U>
  IntegerAs(const U& value, CallSite at = CallSite::current()) : Arg(make(value, at)) {}

 private:
  template <class U>
  static Arg make(const U& value, CallSite at) {
    if constexpr (Traced<U>) {
      return Arg::traced(convert(type_info<T>, Index(value, at)), at);
    } else {
      return operand<T>(value, at);
    }
  }
};

}  // namespace spvdsl::detail::dsl

// The parentheses around each name keep `min` and `max` macros away. `Result` is written in terms of T.

#define SPVDSL_ROWS(name, glsl, arity)                               \
  using namespace detail::dsl;                                       \
  static constexpr detail::ir::Overloads rows = rows_named<T>(glsl); \
  static_assert(takes(rows, arity, type_info<T>), "spvdsl: " #name "() does not take this type")

#define SPVDSL_BUILTIN_1(name, glsl, ...)                                \
  template <detail::dsl::Traced Given>                                   \
  auto(name)(const Given& x, SPVDSL_AT) {                                \
    using T = detail::dsl::HeldBy<Given>;                                \
    SPVDSL_ROWS(name, glsl, 1);                                          \
    using Result = typename Common<Given>::template Result<__VA_ARGS__>; \
    return Result(call_builtin(rows, 1, {operand<T>(x, at)}, at).value); \
  }

#define SPVDSL_BUILTIN_2(name, glsl, ...)                                                           \
  template <class A, class B>                                                                       \
    requires detail::dsl::AnyTraced<A, B>                                                           \
  auto(name)(const A& a, const B& b, SPVDSL_AT) {                                                   \
    using Operands = detail::dsl::Common<A, B>;                                                     \
    using T = typename Operands::Type;                                                              \
    SPVDSL_ROWS(name, glsl, 2);                                                                     \
    using Result = typename Operands::template Result<__VA_ARGS__>;                                 \
    return Result(call_builtin(rows, 2, {Operands::take(a, at), Operands::take(b, at)}, at).value); \
  }

#define SPVDSL_BUILTIN_3(name, glsl)                                                                             \
  template <class A, class B, class C>                                                                           \
    requires(detail::dsl::AnyTraced<A, B, C> && detail::dsl::Constituent<C>)                                     \
  auto(name)(const A& a, const B& b, const C& c, SPVDSL_AT) {                                                    \
    using Operands = detail::dsl::Common<A, B, C>;                                                               \
    using T = typename Operands::Type;                                                                           \
    SPVDSL_ROWS(name, glsl, 3);                                                                                  \
    using Result = typename Operands::template Result<T>;                                                        \
    return Result(                                                                                               \
        call_builtin(rows, 3, {Operands::take(a, at), Operands::take(b, at), Operands::take(c, at)}, at).value); \
  }

// A function without a generic type. It is a template only so that it costs nothing until it is used.
#define SPVDSL_BUILTIN_FIXED(name, glsl, Result, Parameter)                                   \
  template <class R = Result>                                                                 \
  Var<R> name(const detail::dsl::Operand<std::conditional_t<true, Parameter, R>>& x) {        \
    static constexpr detail::ir::Overloads rows = detail::dsl::rows_named<R>(glsl);           \
    const Var<std::conditional_t<true, Parameter, R>> whole =                                 \
        detail::dsl::fill(detail::dsl::type_info<Parameter>, {}, x);                          \
    return call_builtin(rows, 0, {detail::dsl::operand<Parameter>(whole, x.at)}, x.at).value; \
  }

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/builtin_call.ipp"
#endif

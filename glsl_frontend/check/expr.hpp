// What an expression yields, and how it is read, written and converted.
#pragma once

#include <optional>
#include <span>

#include "check/checker.hpp"
#include "spvdsl/ir/ops/queries.hpp"

namespace spvdsl::glsl::detail {

struct Expr {
  enum class Category : uint8_t {
    value,
    lvalue,    // Not read until value_of(), so it can be written or passed instead.
    function,  // A function's bare name: `symbol` has it.
    string,    // `id` holds the Name of its spelling.
  };

  /// The value, or a pointer to the lvalue.
  ir::Value id{};
  /// It has no layout, unless it is a block.
  ir::TypeId type = ir::void_type;
  Location at = Location::none;
  Category category = Category::value;
  Precision precision = Precision::none;
  bool non_uniform = false;
  /// A swizzle of several components of the lvalue.
  uint8_t picked_count = 0;
  std::array<uint8_t, 4> picked{};
  /// The variable that this is, or is part of.
  SymbolId symbol{};
  /// Set for an array whose size follows from its use.
  DeferredId deferred_id{};
  /// The point at which an argument must be loaded, if a later argument may write to it.
  ir::Cursor read_at{};
  /// Of a float constant that comes from literals without a suffix: see unrounded.hpp.
  std::optional<double> unrounded{};

  bool is_lvalue() const { return category == Category::lvalue; }
};

/// No value stands for void.
inline Expr value_expr(const Checker& c, ir::Value value, Location at) {
  return {.id = value, .type = value ? c.module.type_id(value) : ir::void_type, .at = at};
}

/// Fails on what is no lvalue, or cannot be read.
ir::Value read_lvalue(Checker& c, const Expr& e);
/// Reads an lvalue, or gives the value that is there. Fails on void.
SPVDSL_HOT ir::Value value_of(Checker& c, const Expr& e) {
  return e.category == Expr::Category::value && e.type != ir::void_type ? e.id : read_lvalue(c, e);
}
/// The same, keeping the expression's precision and uniformity.
Expr loaded(Checker& c, const Expr& e);
/// The value after an implicit conversion. `role` names the value in the error, as in "the stride".
ir::Value value_as(Checker& c, const Expr& e, ir::TypeId type, std::string_view role);
/// The same for a constant or specialisation constant.
ir::Value static_as(Checker& c, const Expr& e, ir::TypeId type, std::string_view role);
/// A constant or specialisation constant of any integer type.
ir::Value static_integer(Checker& c, const Expr& e, std::string_view role);
/// A constant of any integer type that is no specialisation constant.
int64_t constant_integer(Checker& c, const Expr& e, std::string_view role);
/// The same value, but no longer a constant expression.
inline ir::Value as_run_time(Checker& c, ir::Value value) {
  return c.b.emit(spv::OpCopyObject, c.module.type_id(value), {value});
}
/// The contents of a string literal.
std::string string_of(Checker& c, const Expr& e, std::string_view role);

/// The memory qualifiers of an lvalue, as ir::Access bits.
uint16_t access_of(const Checker& c, const Expr& e);
/// glslc lets a compound assignment, an `inout` argument or a built-in function read a writeonly buffer, and shaders
/// rely on it. The buffer then stops promising the driver that it is never read.
void make_readable(Checker& c, const Expr& e);
/// Fails unless the expression can be written.
void require_writable(Checker& c, const Expr& e);
/// Converts `value` implicitly and writes it to an lvalue.
void assign(Checker& c, const Expr& lvalue, ir::Value value);
/// Gives a result the precision and uniformity that its expression has.
void mark(Checker& c, const Expr& e);

/// Whether there is an implicit conversion, or none is needed.
bool converts(const Checker& c, ir::TypeId from, ir::TypeId to);
bool scalar_converts(const Checker& c, const ir::Type& from, const ir::Type& to);
/// Whether converting `from` to `a` is a better match than converting it to `b`.
bool converts_better(const Checker& c, ir::TypeId from, ir::TypeId a, ir::TypeId b);
/// Brings two values to the scalar type that both convert to, if there is one.
bool unify_scalars(Checker& c, ir::Value& a, ir::Value& b);
/// Reports an 8- or 16-bit type of which the shader has enabled only the storage.
void require_narrow_arithmetic(Checker& c, ir::TypeId type, Location at, std::string_view what);
/// The same for a type that may hold no such type.
SPVDSL_HOT void require_arithmetic(Checker& c, ir::TypeId type, Location at, std::string_view what) {
  if ((c.module[type].contents & ir::holds_narrow) != 0) require_narrow_arithmetic(c, type, at, what);
}
bool has_arithmetic(const Checker& c, ir::TypeId type);

/// A scalar, vector or matrix.
constexpr bool is_basic(const ir::Type& type) {
  return type.is_scalar() || type.is_vector() || type.kind == ir::Kind::matrix;
}
constexpr bool is_integer(const ir::Type& type) { return type.kind == ir::Kind::integer; }
/// An image, sampler, tensor or acceleration structure, or an array of them: what a descriptor binds.
bool is_handle(const ir::Module& module, ir::TypeId type);
/// A ray query or a hit object, or an array of them.
bool is_ray_object(const ir::Module& module, ir::TypeId type);
/// A handle or a ray object, or something that holds one: it is passed by reference and never copied.
bool is_uncopyable(const ir::Module& module, ir::TypeId type);

/// The arguments of a function or a constructor, not yet read.
struct Call {
  std::string_view name;
  Location at;
  std::span<const Expr> arguments;
  /// From a built-in's row.
  uint32_t variant = 0;

  size_t size() const { return arguments.size(); }
  const Expr& operator[](size_t i) const { return arguments[i]; }
};

/// As in "mix(vec3, int)".
std::string describe(const Checker& c, const Call& call);
/// Fails unless there are from `least` to `most` arguments.
void expect_arguments(Checker& c, const Call& call, size_t least, size_t most);
inline void expect_arguments(Checker& c, const Call& call, size_t count) { expect_arguments(c, call, count, count); }
/// Fails, saying that no overload takes these arguments.
[[noreturn]] void fail_no_overload(Checker& c, const Call& call);

}  // namespace spvdsl::glsl::detail

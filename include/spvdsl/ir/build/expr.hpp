// Operators on IR values, so that a pass's code reads like the arithmetic that it records. A host number takes the
// other operand's scalar type. C++ leaves the order of operands open: keep side effects in statements of their own.
#pragma once

#include <bit>
#include <type_traits>

#include "spvdsl/ir/build/builder.hpp"

namespace spvdsl::detail::ir {

class Expr {
 public:
  Expr() = default;
  Expr(Builder& builder, Value id) : builder_(&builder), id_(id) {}

  operator Value() const { return id_; }
  Value id() const { return id_; }
  Builder& builder() const { return *builder_; }
  Module& module() const { return builder_->module; }
  TypeId type_id() const { return module().type_id(id_); }
  Type type() const { return module().type_of(id_); }
  std::optional<int64_t> known() const { return module().known(id_); }

  Expr with(Value other) const { return {*builder_, other}; }
  Expr like(Expr other) const { return other; }
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Expr like(Number number) const {
    const TypeId scalar = module().scalar_of(type_id());
    if (std::is_integral_v<Number> && !type().of_floats())
      return with(module().constant(scalar, static_cast<uint64_t>(number)));
    return with(module().number(scalar, static_cast<double>(number)));
  }

  /// Converts each component by value.
  Expr to(TypeId scalar) const { return with(builder_->convert_scalars(id_, scalar)); }
  /// Reinterprets each component.
  Expr as(TypeId scalar) const { return with(builder_->bitcast(id_, module().with_scalar(type_id(), scalar))); }
  /// A scalar takes the shape of another value.
  Expr shaped_as(Expr shape) const {
    return type().is_scalar() ? with(builder_->splat(module().with_scalar(shape.type_id(), type_id()), id_)) : *this;
  }

  /// A part of a value, or a pointer to a part of what a pointer points to.
  Expr operator[](Value index) const {
    return with(type().kind == Kind::pointer ? builder_->access(id_, index) : builder_->extract(id_, index));
  }
  Expr operator[](uint32_t index) const { return (*this)[module().u32(index)]; }
  Expr load() const { return with(builder_->load(id_)); }
  void store(Value value) const { builder_->store(id_, value); }

  Expr operator-() const { return with(builder_->unary(Unary::negate, id_)); }
  Expr operator~() const { return with(builder_->unary(Unary::complement, id_)); }

  /// Index arithmetic is full of zeros and ones, which are dropped here.
  Expr apply(Binary op, Expr right) const {
    if (type_id() == right.type_id() && type().kind == Kind::integer) {
      const auto x = known();
      const auto y = right.known();
      const bool scales = op == Binary::multiply || op == Binary::divide;
      const bool offsets = op == Binary::add || op == Binary::subtract || op == Binary::shift_left ||
                           op == Binary::shift_right || op == Binary::bit_or;
      if ((scales && (y == 1 || x == 0)) || (offsets && y == 0)) return *this;
      if ((op == Binary::multiply && (x == 1 || y == 0)) || (op == Binary::add && x == 0)) return right;
      if (op == Binary::remainder && y == 1) return like(0);
    }
    return with(builder_->binary(op, id_, right.id_));
  }

 private:
  Builder* builder_ = nullptr;
  Value id_;
};

#define SPVDSL_EXPR_OPERATOR(symbol, op)                                     \
  template <class Right>                                                     \
  auto operator symbol(Expr left, Right right)->decltype(left.like(right)) { \
    return left.apply(Binary::op, left.like(right));                         \
  }
SPVDSL_EXPR_OPERATOR(+, add)
SPVDSL_EXPR_OPERATOR(-, subtract)
SPVDSL_EXPR_OPERATOR(*, multiply)
SPVDSL_EXPR_OPERATOR(/, divide)
SPVDSL_EXPR_OPERATOR(%, remainder)
SPVDSL_EXPR_OPERATOR(<<, shift_left)
SPVDSL_EXPR_OPERATOR(>>, shift_right)
SPVDSL_EXPR_OPERATOR(&, bit_and)
SPVDSL_EXPR_OPERATOR(|, bit_or)
SPVDSL_EXPR_OPERATOR(^, bit_xor)
SPVDSL_EXPR_OPERATOR(<, less)
SPVDSL_EXPR_OPERATOR(<=, less_equal)
SPVDSL_EXPR_OPERATOR(>, greater)
SPVDSL_EXPR_OPERATOR(>=, greater_equal)
#undef SPVDSL_EXPR_OPERATOR

template <class Right>
Expr equal(Expr left, Right right) {
  return left.apply(Binary::equal, left.like(right));
}

/// Either choice may be a scalar under a vector condition.
inline Expr choose(Expr condition, Expr if_true, Expr if_false) {
  const Expr first = if_true.shaped_as(condition);
  return condition.with(condition.builder().select(condition, first, if_false.shaped_as(condition)));
}

/// Records `body` under a condition; directly, or not at all, if the condition is known.
template <class Body>
void when(Expr condition, Body&& body) {
  if (const auto known = condition.known()) {
    if (*known != 0) body();
  } else {
    condition.builder().inside(condition.builder().branch(condition).then, body);
  }
}

/// Evaluates `body` only under the condition, and gives `otherwise` if not.
template <class Body>
Expr guarded(Expr condition, Expr otherwise, Body&& body) {
  if (const auto known = condition.known()) return *known != 0 ? body() : otherwise;
  const Expr result = otherwise.with(otherwise.builder().variable(otherwise.type_id(), otherwise));
  when(condition, [&] { result.store(body()); });
  return result.load();
}

/// One instruction of GLSL.std.450 whose result has the first argument's type.
template <class... Rest>
Expr extended(GLSLstd450 op, Expr first, Rest... rest) {
  return first.with(
      first.builder().compute(spv::OpExtInst, first.type_id(),
                              {glsl_std_450, literal(op), first.id(), first.like(rest).shaped_as(first).id()...}));
}

}  // namespace spvdsl::detail::ir

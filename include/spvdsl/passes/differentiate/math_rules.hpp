// The derivatives of arithmetic and of the built-in functions that work by component.
//
// At a tie, min, max and clamp give each side half, as abs gives 0 at 0. That is the mean of the two one-sided
// derivatives, so kinks that cancel, as in a softmax with a running maximum, still do.
#pragma once

#include <numbers>

#include "spvdsl/ir/build/math/angles.hpp"
#include "spvdsl/ir/build/math/error_function.hpp"
#include "spvdsl/ir/build/math/named_function.hpp"
#include "spvdsl/passes/differentiate/singularities.hpp"

namespace spvdsl::detail::passes::gradients {

class MathRules {
 public:
  MathRules(Direction& direction, const Singularities& singularities, Value id)
      : d_(direction),
        module_(direction.work.module),
        id_(id),
        is_guarded_(singularities.needs_guard(id)),
        arguments_(module_.operands(id).from(module_[id].op() == spv::OpExtInst        ? 2
                                             : module_[id].op() == spv::OpFunctionCall ? 1
                                                                                       : 0)) {}

  /// False if it has no rule for the instruction.
  bool apply() {
    switch (d_.work.op_of(id_)) {
      case spv::OpFAdd: unchanged(0), unchanged(1); return true;
      case spv::OpFSub: unchanged(0), negated(1); return true;
      case spv::OpFNegate: negated(0); return true;
      case spv::OpFMul: product(); return true;
      case spv::OpFDiv:
        map(0, [&](Expr d) { return d / x(1); });
        times(1, [&] { return -(result() / x(1)); });
        return true;
      case spv::OpFMod:
        unchanged(0);
        // Taken from the remainder, the quotient agrees with it at a jump.
        times(1, [&] { return extended(GLSLstd450RoundEven, (result() - x()) / x(1)); });
        return true;
      case spv::OpFConvert: conversion(); return true;
      default: break;
    }
    const GLSLstd450 op = function_of(module_, id_);
    if (const std::optional<Partial> partial = partial_of(op)) return times(0, *partial), true;
    return of_several(op);
  }

 private:
  using Partial = std::function<Expr()>;

  Expr x(uint32_t i = 0) {
    if (!widened_[i].id()) widened_[i] = d_.wide(arguments_.value(i));
    return widened_[i];
  }
  Expr result() { return d_.wide(id_); }
  Expr number(double value) { return x().like(value).shaped_as(x()); }

  void map(uint32_t i, const Direction::Map& change) {
    d_.link(arguments_.value(i), id_, [&](Expr d) { return is_guarded_ ? unless_zero(d, change(d)) : change(d); });
  }
  void times(uint32_t i, const Partial& partial) {
    map(i, [&](Expr d) { return d * partial(); });
  }
  void unchanged(uint32_t i) { d_.link_unchanged(arguments_.value(i), id_); }
  void negated(uint32_t i) {
    d_.link(arguments_.value(i), id_, [](Expr d) { return -d; });
  }
  void product() {
    times(0, [&] { return x(1); });
    times(1, [&] { return x(0); });
  }

  /// Rounding counts as no change, but saturating does not.
  void conversion() {
    const auto scalar_of = [&](Value of) { return working_type(module_, module_.scalar_of(module_.type_id(of))); };
    if ((module_[id_].marks & ir::mark_saturated) == 0) {
      return d_.link(
          arguments_.value(0), id_, [&](Expr d) { return d.to(scalar_of(id_)); },
          [&](Expr d) { return d.to(scalar_of(arguments_.value(0))); });
    }
    if (module_.type_of(id_).is_cooperative()) refuse(module_, id_, "a saturating conversion of a cooperative type");
    const double largest = module_.type_of(id_).format == FloatFormat::e4m3 ? 448 : 57344;
    const auto unless_clipped = [&](Expr d) { return choose(extended(GLSLstd450FAbs, x()) <= largest, d, d.like(0)); };
    d_.link(
        arguments_.value(0), id_, [&](Expr d) { return unless_clipped(d).to(ir::float_type); },
        [&](Expr d) { return unless_clipped(d).to(scalar_of(arguments_.value(0))); });
  }

  static Expr call(GLSLstd450 op, Expr x) {
    if (x.type().bits != 64 || op == GLSLstd450InverseSqrt) return extended(op, x);
    const auto own = [&](std::string_view name, ir::math::Body body) {
      return x.with(ir::math::call_named(x.builder(), name, body, {x.id()}));
    };
    switch (op) {
      case GLSLstd450Sin: return own("sin", [](const Expr* given) { return ir::math::sin(*given); });
      case GLSLstd450Cos: return own("cos", [](const Expr* given) { return ir::math::cos(*given); });
      case GLSLstd450Sinh: return own("sinh", [](const Expr* given) { return ir::math::sinh(*given); });
      case GLSLstd450Cosh: return own("cosh", [](const Expr* given) { return ir::math::cosh(*given); });
      case GLSLstd450Exp: return own("exp", [](const Expr* given) { return ir::math::exp(*given); });
      default: return own("log", [](const Expr* given) { return ir::math::log(*given); });
    }
  }

  static Expr power(Expr base, Expr exponent) {
    if (base.type().bits != 64) return base.with(ir::as_in_cmath(base.builder(), GLSLstd450Pow, {base, exponent}));
    const ir::math::Body body = [](const Expr* given) { return ir::math::pow(given[0], given[1]); };
    return base.with(ir::math::call_named(base.builder(), "pow", body, {base, exponent}));
  }

  Expr one_minus_square() {
    const Expr below = number(1) - x();
    return below * (x() + 1);
  }

  /// For the functions of one argument.
  std::optional<Partial> partial_of(GLSLstd450 op) {
    using std::numbers::ln2, std::numbers::pi;
    const auto inverse = [](Expr of) { return of.like(1) / of; };
    switch (static_cast<uint32_t>(op)) {
      case GLSLstd450FAbs: return [&] { return extended(GLSLstd450FSign, x()); };
      case GLSLstd450Fract: return [&] { return number(1); };
      case GLSLstd450Radians: return [&] { return number(pi / 180); };
      case GLSLstd450Degrees: return [&] { return number(180 / pi); };
      case GLSLstd450Sin: return [&] { return call(GLSLstd450Cos, x()); };
      case GLSLstd450Cos: return [&] { return -call(GLSLstd450Sin, x()); };
      case GLSLstd450Tan: return [&] { return square(result()) + 1; };
      case GLSLstd450Asin: return [&] { return call(GLSLstd450InverseSqrt, one_minus_square()); };
      case GLSLstd450Acos: return [&] { return -call(GLSLstd450InverseSqrt, one_minus_square()); };
      case GLSLstd450Atan: return [=, this] { return inverse(square(x()) + 1); };
      case GLSLstd450Sinh: return [&] { return call(GLSLstd450Cosh, x()); };
      case GLSLstd450Cosh: return [&] { return call(GLSLstd450Sinh, x()); };
      case GLSLstd450Tanh: return [&] { return -square(result()) + 1; };
      case GLSLstd450Asinh: return [&] { return call(GLSLstd450InverseSqrt, square(x()) + 1); };
      case GLSLstd450Acosh: return [&] { return call(GLSLstd450InverseSqrt, -one_minus_square()); };
      case GLSLstd450Atanh: return [=, this] { return inverse(one_minus_square()); };
      case GLSLstd450Exp: return [&] { return result(); };
      case GLSLstd450Exp2: return [&] { return result() * ln2; };
      case GLSLstd450Log: return [=, this] { return inverse(x()); };
      case GLSLstd450Log2: return [=, this] { return inverse(x() * ln2); };
      case GLSLstd450Sqrt: return [=, this] { return inverse(result() * 2); };
      case GLSLstd450InverseSqrt: return [&] { return (result() * -0.5) / x(); };
      case own_erf: return [&] { return call(GLSLstd450Exp, -square(x())) * (2 * std::numbers::inv_sqrtpi); };
      case own_expm1: return [&] { return call(GLSLstd450Exp, x()); };
      case own_log1p: return [=, this] { return inverse(x() + 1); };
      default: return std::nullopt;
    }
  }

  static Expr square(Expr x) { return x * x; }

  /// The part of `d` that goes to `own`, where `chosen` is the larger or the smaller of it and `other`.
  static Expr share_of_choice(Expr d, Expr own, Expr other, Expr chosen, bool is_larger) {
    if (!d.type().is_cooperative()) {
      const Expr is_tie = equal(other, chosen);
      const Expr taken = choose(is_tie, d * 0.5, d);
      return choose(equal(own, chosen), taken, d.like(0));
    }
    // Cooperative vectors have no comparisons.
    const auto is_chosen = [&](Expr side) {
      return is_larger ? extended(GLSLstd450Step, chosen, side) : extended(GLSLstd450Step, side, chosen);
    };
    const Expr weight = (is_chosen(other) * -0.5) + 1;
    return d * (weight * is_chosen(own));
  }

  void choice(bool is_larger) {
    for (const uint32_t i : {0U, 1U}) {
      map(i, [&](Expr d) {
        const Expr own = x(i), other = x(1 - i);
        return share_of_choice(d, own, other, result(), is_larger);
      });
    }
  }

  void clamp(GLSLstd450 larger) {
    for (const uint32_t i : {0U, 1U, 2U}) {
      map(i, [&](Expr d) {
        const Expr value = x(0), low = x(1), high = x(2), clamped = result(), raised = extended(larger, value, low);
        if (i == 2) return share_of_choice(d, high, raised, clamped, false);
        return share_of_choice(share_of_choice(d, raised, high, clamped, false), x(i), x(1 - i), raised, true);
      });
    }
  }

  void smooth_step() {
    for (const uint32_t i : {0U, 1U, 2U}) {
      times(i, [&] {
        const Expr low = x(0), width = x(1) - low;
        const Expr t = extended(GLSLstd450FClamp, (x(2) - low) / width, 0, 1);
        const Expr rest = -t + 1;
        const Expr slope = (t * rest * 6) / width;
        return i == 2 ? slope : -(slope * (i == 0 ? rest : t));
      });
    }
  }

  void angle() {
    for (const uint32_t i : {0U, 1U}) {
      times(i, [&] {
        const Expr up = square(x(0));
        const Expr squared = up + square(x(1));
        const Expr slope = (i == 0 ? x(1) : -x(0)) / squared;
        return choose(equal(squared, 0), slope.like(0), slope);
      });
    }
  }

  void powers() {
    times(0, [&] {
      const Expr base = x(0), exponent = x(1);
      const Expr slope = exponent * power(base, exponent - 1);
      return choose(equal(exponent, 0), slope.like(0), slope);
    });
    times(1, [&] {
      const Expr base = x(0), whole = power(base, x(1));
      const Expr slope = whole * call(GLSLstd450Log, base);
      return choose(equal(base, 0), slope.like(0), slope);
    });
  }

  Expr scaled(Expr d, Expr exponent) {
    return d.with(d_.work.b.compute(spv::OpExtInst, d.type_id(),
                                    {ir::glsl_std_450, ir::literal(GLSLstd450Ldexp), d.id(), exponent.id()}));
  }

  /// For a function that gives a pair, of which only the first varies smoothly.
  void first_of_pair(const Direction::Map& change) {
    const auto paired = [&](Expr d) {
      const Expr first = change(d);
      return d.with(d_.work.b.insert(d_.work.numbers.zero(module_.type_id(id_)), 0, first));
    };
    d_.link(arguments_.value(0), id_, paired, [&](Expr d) { return change(d[0U]); });
  }

  bool of_several(GLSLstd450 op) {
    switch (op) {
      case GLSLstd450FMin:
      case GLSLstd450NMin: choice(false); return true;
      case GLSLstd450FMax:
      case GLSLstd450NMax: choice(true); return true;
      case GLSLstd450FClamp: clamp(GLSLstd450FMax); return true;
      case GLSLstd450NClamp: clamp(GLSLstd450NMax); return true;
      case GLSLstd450Fma: product(), unchanged(2); return true;
      case GLSLstd450SmoothStep: smooth_step(); return true;
      case GLSLstd450Atan2: angle(); return true;
      case GLSLstd450Pow: powers(); return true;
      case GLSLstd450FMix:
        times(0, [&] { return -x(2) + 1; });
        times(1, [&] { return x(2); });
        times(2, [&] { return -x(0) + x(1); });
        return true;
      case GLSLstd450Ldexp: map(0, [&](Expr d) { return scaled(d, x(1)); }); return true;
      case GLSLstd450ModfStruct: first_of_pair([](Expr d) { return d; }); return true;
      case GLSLstd450FrexpStruct: first_of_pair([&](Expr d) { return scaled(d, -d_.primal(id_)[1U]); }); return true;
      default: return false;
    }
  }

  Direction& d_;
  ir::Module& module_;
  Value id_;
  bool is_guarded_;
  ir::OperandView arguments_;
  std::array<Expr, 3> widened_{};
};

}  // namespace spvdsl::detail::passes::gradients

// The derivatives of what works across the components of vectors and matrices.
#pragma once

#include "spvdsl/passes/differentiate/math_rules.hpp"

namespace spvdsl::detail::passes::gradients {

class GeometryRules {
 public:
  GeometryRules(Direction& direction, const Singularities& singularities, Value id)
      : d_(direction),
        b_(direction.work.b),
        module_(b_.module),
        id_(id),
        is_guarded_(singularities.needs_guard(id)),
        arguments_(module_.operands(id).from(module_[id].op() == spv::OpExtInst ? 2 : 0)) {}

  /// False if it has no rule for the instruction.
  bool apply() {
    const auto left = [&](Expr d) { return d * x(1); };
    const auto right = [&](Expr d) { return x(0) * d; };
    switch (d_.work.op_of(id_)) {
      case spv::OpVectorTimesScalar:
      case spv::OpMatrixTimesScalar:
        link(0, left, left);
        link(1, right, [&](Expr d) { return inner(d, x(0)); });
        return true;
      case spv::OpDot:
        link(0, [&](Expr d) { return inner(d, x(1)); }, left);
        link(1, [&](Expr d) { return inner(d, x(0)); }, right);
        return true;
      case spv::OpVectorTimesMatrix:
        link(0, left, [&](Expr d) { return x(1) * d; });
        link(1, right, [&](Expr d) { return outer(x(0), d); });
        return true;
      case spv::OpMatrixTimesVector:
        link(0, left, [&](Expr d) { return outer(d, x(1)); });
        link(1, right, [&](Expr d) { return d * x(0); });
        return true;
      case spv::OpMatrixTimesMatrix:
        link(0, left, [&](Expr d) { return d * transposed(x(1)); });
        link(1, right, [&](Expr d) { return transposed(x(0)) * d; });
        return true;
      case spv::OpOuterProduct:
        link(0, [&](Expr d) { return outer(d, x(1)); }, left);
        link(1, [&](Expr d) { return outer(x(0), d); }, right);
        return true;
      case spv::OpTranspose: d_.link(arguments_.value(0), id_, [&](Expr d) { return transposed(d); }); return true;
      default: return of_function(extended_op(module_, id_));
    }
  }

 private:
  Expr x(uint32_t i) {
    if (!widened_[i].id()) widened_[i] = d_.wide(arguments_.value(i));
    return widened_[i];
  }

  void link(uint32_t i, const Direction::Map& forward, const Direction::Map& backward) {
    const auto guarded = [&](const Direction::Map& map) {
      return [&](Expr d) { return is_guarded_ ? unless_zero(d, map(d)) : map(d); };
    };
    d_.link(arguments_.value(i), id_, guarded(forward), guarded(backward));
  }
  void link(uint32_t i, const Direction::Map& either) { link(i, either, either); }

  /// For a number whose gradient is this.
  void link_gradient(uint32_t i, const std::function<Expr()>& gradient) {
    link(i, [&](Expr d) { return inner(d, gradient()); }, [&](Expr d) { return gradient() * d; });
  }

  /// The sum of the products of matching numbers.
  Expr inner(Expr first, Expr second) {
    const ir::Type type = first.type();
    if (type.is_cooperative()) return d_.work.numbers.total(first * second);
    if (type.kind != ir::Kind::matrix) return float_dot(first, second);
    Expr sum = first.like(0);
    for (uint32_t i = 0; i < type.length; ++i) {
      const Expr column = first[i];
      sum = sum + float_dot(column, second[i]);
    }
    return sum;
  }

  Expr outer(Expr column, Expr row) {
    const TypeId type = module_.matrix(column.type_id(), row.type().length);
    return column.with(b_.compute(spv::OpOuterProduct, type, {column.id(), row.id()}));
  }

  Expr transposed(Expr matrix) {
    const ir::Type column = module_[matrix.type().element];
    const TypeId type = module_.matrix(module_.vector(column.element, matrix.type().length), column.length);
    return matrix.with(b_.compute(spv::OpTranspose, type, {matrix.id()}));
  }

  Expr to_scalar(GLSLstd450 op, Expr of) {
    return of.with(
        b_.compute(spv::OpExtInst, module_.scalar_of(of.type_id()), {ir::glsl_std_450, ir::literal(op), of.id()}));
  }

  /// A vector of no length has no direction, and its length gets a gradient of zero.
  Expr direction_of(Expr vector) {
    const Expr length = to_scalar(GLSLstd450Length, vector);
    const Expr unit = vector / length;
    return vector.with(b_.select(equal(length, 0), b_.zero(vector.type_id()), unit));
  }

  /// Unlike the inverse, these exist for a singular matrix too.
  Expr cofactors(Expr matrix) {
    const uint32_t size = matrix.type().length;
    const auto cofactor = [&](uint32_t column, uint32_t row) {
      ir::SmallList<Value> columns;
      for (uint32_t i = 0; i < size; ++i) {
        if (i == column) continue;
        const Expr whole = matrix[i];
        columns.push_back(gather(b_, size - 1, [&](uint32_t k) { return whole[k < row ? k : k + 1]; }));
      }
      Expr minor = matrix.with(columns[0]);
      if (size > 2) {
        const Value rest = b_.construct(module_.matrix(minor.type_id(), size - 1), columns);
        minor = to_scalar(GLSLstd450Determinant, matrix.with(rest));
      }
      return (column + row) % 2 == 0 ? minor : -minor;
    };
    ir::SmallList<Value> columns;
    for (uint32_t i = 0; i < size; ++i) columns.push_back(gather(b_, size, [&](uint32_t k) { return cofactor(i, k); }));
    return matrix.with(b_.construct(matrix.type_id(), columns));
  }

  /// The result is `ratio * incident - bend * normal`, where `slope` is the derivative of `bend` by the cosine.
  void link_ray(Expr ratio, Expr bend, Expr slope, const Direction::Map& finish) {
    const Expr incident = x(0), normal = x(1);
    link(0, [&](Expr d) {
      const Expr straight = d * ratio;
      return finish(straight - (normal * (slope * inner(normal, d))));
    });
    const auto turned = [&](Expr d, Expr along, Expr measured) {
      const Expr straight = d * bend;
      return finish(-(straight + (along * (slope * inner(measured, d)))));
    };
    link(1, [&](Expr d) { return turned(d, normal, incident); }, [&](Expr d) { return turned(d, incident, normal); });
  }

  void refraction() {
    const Expr incident = x(0), normal = x(1), ratio = x(2), cosine = inner(normal, incident);
    const Expr sine_squared = -(cosine * cosine) + 1;
    const Expr radicand = -(ratio * ratio * sine_squared) + 1, root = extended(GLSLstd450Sqrt, radicand);
    const auto unless_reflected = [&](Expr d) { return d.with(b_.select(radicand < 0, b_.zero(d.type_id()), d)); };
    const Expr bend = (ratio * cosine) + root;
    link_ray(ratio, bend, ratio * bend / root, unless_reflected);
    const auto by_ratio = [&] {
      return unless_reflected(incident - (normal * (cosine - (ratio * sine_squared / root))));
    };
    link(2, [&](Expr d) { return by_ratio() * d; }, [&](Expr d) { return inner(by_ratio(), d); });
  }

  bool of_function(GLSLstd450 op) {
    const auto cross = [](Expr first, Expr second) { return extended(GLSLstd450Cross, first, second); };
    switch (op) {
      case GLSLstd450Length: link_gradient(0, [&] { return direction_of(x(0)); }); return true;
      case GLSLstd450Distance:
        link_gradient(0, [&] { return direction_of(-x(1) + x(0)); });
        link_gradient(1, [&] { return direction_of(-x(0) + x(1)); });
        return true;
      case GLSLstd450Normalize:
        link(0, [&](Expr d) {
          const Expr length = to_scalar(GLSLstd450Length, x(0)), unit = x(0) / length;
          return (d - (unit * inner(unit, d))) / length;
        });
        return true;
      case GLSLstd450Cross:
        link(0, [&](Expr d) { return cross(d, x(1)); }, [&](Expr d) { return cross(x(1), d); });
        link(1, [&](Expr d) { return cross(x(0), d); }, [&](Expr d) { return cross(d, x(0)); });
        return true;
      case GLSLstd450FaceForward:
        link(0, [&](Expr d) {
          const Expr incident = x(1);
          return extended(GLSLstd450FaceForward, d, incident, x(2));
        });
        return true;
      case GLSLstd450Reflect: {
        const Expr incident = x(0);
        link_ray(incident.like(1), inner(incident, x(1)) * 2, incident.like(2), [](Expr d) { return d; });
        return true;
      }
      case GLSLstd450Refract: refraction(); return true;
      case GLSLstd450Determinant: link_gradient(0, [&] { return cofactors(x(0)); }); return true;
      case GLSLstd450MatrixInverse: {
        const auto between = [](Expr d, Expr side) { return -(side * d * side); };
        link(
            0, [&](Expr d) { return between(d, d_.wide(id_)); },
            [&](Expr d) { return between(d, transposed(d_.wide(id_))); });
        return true;
      }
      default: return false;
    }
  }

  Direction& d_;
  ir::Builder& b_;
  ir::Module& module_;
  Value id_;
  bool is_guarded_;
  ir::OperandView arguments_;
  std::array<Expr, 3> widened_{};
};

}  // namespace spvdsl::detail::passes::gradients

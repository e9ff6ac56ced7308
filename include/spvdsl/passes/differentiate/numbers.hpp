// The values that tangents and adjoints are made of. A derivative has its primal's shape, with floats of at least 32
// bits. That of a cooperative matrix is an accumulator, whatever the matrix's use. Parts that are no floats stay zero.
#pragma once

#include <functional>
#include <map>

#include "spvdsl/ir/build/cooperative.hpp"
#include "spvdsl/passes/rewrite/idioms.hpp"

namespace spvdsl::detail::passes::gradients {

/// Whether a value of the type has scalars of this kind.
inline bool holds(const ir::Module& module, TypeId id, ir::Kind scalar) {
  const ir::Type type = module[id];
  if (type.is_array()) return holds(module, type.element, scalar);
  if (type.kind != ir::Kind::structure) return type.kind != ir::Kind::tensor && type.scalar_kind == scalar;
  for (uint32_t i = 0; i < type.length; ++i) {
    if (holds(module, module.part_type(id, i), scalar)) return true;
  }
  return false;
}

inline bool holds_floats(const ir::Module& module, TypeId id) { return holds(module, id, ir::Kind::floating); }
inline bool is_aggregate(const ir::Type& type) { return type.is_array() || type.kind == ir::Kind::structure; }

class Numbers {
 public:
  explicit Numbers(ir::Builder& builder) : b_(builder), module_(builder.module) {}

  /// The type of a derivative.
  TypeId wide(TypeId primal) {
    const TypeId id = module_.plain(primal);
    const ir::Type type = module_[id];
    if (!holds_floats(module_, id)) return id;
    if (type.kind == ir::Kind::array) return module_.array(wide(type.element), module_.length_of(id));
    if (type.kind == ir::Kind::structure) return wide_struct(id);
    const TypeId widened = module_.with_scalar(id, working_type(module_, module_.scalar_of(id)));
    return type.kind == ir::Kind::coop_matrix ? with_use(widened, accumulator) : widened;
  }

  Expr zero(TypeId primal) { return {b_, b_.zero(wide(primal))}; }
  Expr widened(Expr x) { return converted(x, wide(x.type_id())); }

  /// Between a type and that of its derivative, either way.
  Expr converted(Expr x, TypeId to) {
    x = x.with(b_.relayout(x, module_.plain(x.type_id())));
    if (x.type_id() == to) return x;
    return zip(to, x, x, [&](TypeId leaf, Expr part, Expr) {
      return part.with(b_.convert(part.type().kind == ir::Kind::coop_matrix ? as_accumulator(part) : part, leaf));
    });
  }

  Expr sum(Expr x, Expr y) {
    return zip(x.type_id(), x, y, [](TypeId, Expr left, Expr right) { return left + right; });
  }

  /// Combines the components of a vector, or this invocation's elements of a cooperative matrix, starting from zero.
  Expr folded(Expr x, const std::function<Expr(Expr, Expr)>& combine) {
    const ir::Type type = x.type();
    Expr result = x.like(0);
    if (type.is_scalar()) return combine(result, x);
    if (type.kind != ir::Kind::coop_matrix && is_short(type, longest_unrolled_vector)) {
      for (uint32_t i = 0; i < type.length; ++i) result = combine(result, x[i]);
      return result;
    }
    const Expr parts = spill(x);
    result = spill(result);
    repeat(count_of_parts(x.type_id()), type.kind == ir::Kind::coop_matrix, [&](Expr i) {
      const Expr so_far = result.load();
      result.store(combine(so_far, parts[i].load()));
    });
    return result.load();
  }

  /// The sum of all the numbers that folded() visits, or of a matrix's.
  Expr total(Expr x) {
    if (x.type().kind != ir::Kind::matrix) return folded(x, std::plus());
    Expr columns = x[0U];
    for (uint32_t i = 1; i < x.type().length; ++i) columns = columns + x[i];
    return total(columns);
  }

  /// Of an array, a vector or a cooperative type.
  Expr count_of_parts(TypeId type) {
    return {b_, module_[type].kind == ir::Kind::coop_matrix ? ir::matrix_length(b_, type) : module_.length_of(type)};
  }

  static constexpr auto accumulator = spv::CooperativeMatrixUseMatrixAccumulatorKHR;

  TypeId with_use(TypeId matrix, spv::CooperativeMatrixUse use) {
    ir::MatrixShape shape = module_.shape_of(matrix);
    shape.use = module_.u32(use);
    return module_.coop_matrix(module_[matrix].element, shape);
  }

  /// The builder refuses this change of use, which few devices have, but lowering provides it.
  Expr as_accumulator(Expr matrix) {
    if (module_.known(module_.shape_of(matrix.type_id()).use) == accumulator) return matrix;
    return matrix.with(
        b_.emit(spv::OpCooperativeMatrixConvertNV, with_use(matrix.type_id(), accumulator), {matrix.id()}));
  }

  static constexpr uint32_t longest_unrolled_array = 16, longest_unrolled_vector = 64;
  static bool is_short(const ir::Type& type, uint32_t longest) { return !type.extent && type.length <= longest; }

 private:
  using Leaf = std::function<Expr(TypeId, Expr, Expr)>;

  TypeId wide_struct(TypeId plain) {
    if (const auto known = structs_.find(plain.index); known != structs_.end()) return known->second;
    ir::Struct declaration{.name = module_.declaration(plain).name};
    bool differs = false;
    for (uint32_t i = 0; i < module_[plain].length; ++i) {
      const TypeId member = module_.part_type(plain, i);
      declaration.members.push_back({.type = wide(member)});
      differs = differs || declaration.members.back().type != member;
    }
    return structs_[plain.index] = differs ? module_.structure(std::move(declaration)) : plain;
  }

  /// Builds a value from the matching parts of two, down to what is no array or struct.
  Expr zip(TypeId result, Expr x, Expr y, const Leaf& leaf) {
    const ir::Type type = module_[result];
    if (!holds_floats(module_, result)) return x;
    if (!is_aggregate(type)) return leaf(result, x, y);
    if (type.is_array() && !is_short(type, longest_unrolled_array)) {
      const Expr left = spill(x), right = spill(y), made = local(b_, result);
      repeat(count_of_parts(result), false, [&](Expr i) {
        const Expr first = left[i].load();
        const Expr part = zip(type.element, first, right[i].load(), leaf);
        made[i].store(part);
      });
      return made.load();
    }
    ir::SmallList<Value> parts;
    for (uint32_t i = 0; i < type.length; ++i) {
      const Expr first = x[i];
      parts.push_back(zip(module_.part_type(result, i), first, y[i], leaf));
    }
    return x.with(b_.construct(result, parts));
  }

  ir::Builder& b_;
  ir::Module& module_;
  std::map<uint32_t, TypeId> structs_;
};

}  // namespace spvdsl::detail::passes::gradients

#include "spvdsl/passes/lower/fit.hpp"

#include <algorithm>
#include <bit>

#include "spvdsl/ir/build/cooperative.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/lower/widths.hpp"

namespace spvdsl::detail::passes {

using ir::Role;

SPVDSL_INLINE bool is_lost(const ir::Type& scalar, const Target& target) {
  const Features native = with_their_widths(target.features);
  return scalar.of_small_floats() ? !native.has(feature_of(scalar.format)) : changes_width(scalar, native);
}

SPVDSL_INLINE std::vector<ir::TypeId> matrix_types(const ir::Module& module) {
  std::vector<ir::TypeId> found;
  for (ir::TypeId id{1}; id.index < module.type_count(); ++id.index) {
    if (module[id].kind == ir::Kind::coop_matrix) found.push_back(id);
  }
  return found;
}

SPVDSL_INLINE MatrixJudge::MatrixJudge(const ir::Module& module, const Target& target) : target_(&target) {
  for (const ir::Value side : module.header.workgroup_size) workgroup_ *= side ? by_default(module, side) : 1;
  const uint32_t size = target.subgroup_size;
  const ir::Value width = module.header.workgroup_size[0];
  is_whole_subgroups_ =
      size == 0 || (width && by_default(module, width) % size == 0 && std::has_single_bit(workgroup_ / size));
}

SPVDSL_INLINE bool MatrixJudge::suits(const MatrixSupport& entry, const MatrixKind& kind) const {
  const Component listed[] = {entry.a, entry.b, kind.element == entry.result ? entry.result : entry.c};
  if (kind.use > 2 || listed[kind.use] != kind.element) return false;
  if (entry.workgroup_invocations != (kind.in_workgroup ? workgroup_ : 0)) return false;
  if (kind.in_workgroup && !is_whole_subgroups_) return false;
  const bool flexible = entry.flexible && target_->features.has(Feature::matrix_flexible_dimensions);
  const auto fits = [&](uint32_t length, uint32_t native) {
    const bool in_limit = target_->max_flexible_dimension == 0 || length <= target_->max_flexible_dimension;
    return flexible ? length % native == 0 && in_limit : length == native && !entry.flexible;
  };
  const Sides sides = sides_for(entry, kind.use);
  return fits(kind.sides.rows, sides.rows) && fits(kind.sides.columns, sides.columns);
}

SPVDSL_INLINE bool MatrixJudge::offers(const MatrixKind& kind) const {
  return std::ranges::any_of(target_->matrices, [&](const MatrixSupport& entry) { return suits(entry, kind); });
}

SPVDSL_INLINE bool MatrixJudge::multiplies(const MatrixKind& left, const MatrixKind& right, const MatrixKind& sum,
                                           bool saturates) const {
  return std::ranges::any_of(target_->matrices, [&](const MatrixSupport& entry) {
    return entry.saturating == saturates && entry.c == sum.element && entry.result == sum.element &&
           suits(entry, left) && suits(entry, right) && suits(entry, sum);
  });
}

SPVDSL_INLINE bool matrices_fit(const ir::Module& module, const Target& target) {
  if (target.matrices.empty()) return true;
  const MatrixJudge judge(module, target);
  const auto kind_of = [&](ir::TypeId type) {
    const ir::MatrixShape shape = module.shape_of(type);
    return MatrixKind{{by_default(module, shape.rows), by_default(module, shape.columns)},
                      by_default(module, shape.use),
                      ir::component_of(module, module[type].element),
                      by_default(module, shape.scope) == spv::ScopeWorkgroup};
  };
  const auto is_lacking_product = [&](ir::Value id) {
    const auto kind = [&](Role role) { return kind_of(module.type_id(ir::input(module, id, role))); };
    return module[id].op() == spv::OpCooperativeMatrixMulAddKHR &&
           !judge.multiplies(kind(Role::x), kind(Role::y), kind(Role::addend), is_saturating(module, id));
  };
  return std::ranges::all_of(matrix_types(module), [&](ir::TypeId type) { return judge.offers(kind_of(type)); }) &&
         !ir::any_instruction(module, is_lacking_product);
}

inline uint32_t operand_by_default(const ir::Module& module, ir::Value id, Role role) {
  return by_default(module, ir::input(module, id, role));
}

inline Component component_in(const ir::Module& module, ir::Value vector) {
  return ir::component_of(module, module.type_of(vector).element);
}

inline bool has_optimal_layout(const ir::Module& module, ir::Value id) {
  return ir::operation_of(module, id).group == ir::Group::vector_access && ir::has_operand(module, id, Role::layout) &&
         operand_by_default(module, id, Role::layout) > spv::CooperativeVectorMatrixLayoutColumnMajorNV;
}

inline bool product_fits(const ir::Module& module, ir::Value id, const Target& target) {
  const auto named = [&](Role role) { return static_cast<Component>(operand_by_default(module, id, role)); };
  const Component weights = named(Role::interpretation);
  const bool transposes = operand_by_default(module, id, Role::transpose) != 0;
  const bool needs_optimal_layout = transposes || weights == Component::e4m3 || weights == Component::e5m2;
  if (needs_optimal_layout && !has_optimal_layout(module, id)) return false;
  return std::any_of(target.vectors.begin(), target.vectors.end(), [&](const VectorSupport& entry) {
    return entry.input == component_in(module, ir::input(module, id, Role::vector)) &&
           entry.input_interpretation == named(Role::input_interpretation) && entry.matrix == weights &&
           (!ir::has_operand(module, id, Role::bias) || entry.bias == named(Role::bias_interpretation)) &&
           entry.result == component_in(module, id) && (entry.transpose || !transposes);
  });
}

inline bool trains_in(const Target& target, Component sum) {
  return (sum == Component::float16 && target.trains_in_float16) ||
         (sum == Component::float32 && target.trains_in_float32);
}

SPVDSL_INLINE bool vector_operation_fits(const ir::Module& module, ir::Value id, const Target& target) {
  if (target.vectors.empty()) return true;
  switch (module[id].op()) {
    case spv::OpCooperativeVectorMatrixMulNV:
    case spv::OpCooperativeVectorMatrixMulAddNV: return product_fits(module, id, target);
    case spv::OpCooperativeVectorReduceSumAccumulateNV:
      return trains_in(target, component_in(module, ir::input(module, id, Role::vector)));
    case spv::OpCooperativeVectorOuterProductAccumulateNV:
      return component_in(module, ir::input(module, id, Role::rows)) == Component::float16 &&
             operand_by_default(module, id, Role::layout) == spv::CooperativeVectorMatrixLayoutTrainingOptimalNV &&
             trains_in(target, static_cast<Component>(operand_by_default(module, id, Role::interpretation)));
    default: return true;
  }
}

SPVDSL_INLINE bool vector_type_fits(const ir::Module& module, const ir::Type& vector, const Target& target) {
  if (target.vectors.empty()) return true;
  const uint32_t length = vector.extent ? by_default(module, vector.extent) : vector.length;
  if (vector.of_small_floats() ||
      (target.max_cooperative_vector_length != 0 && length > target.max_cooperative_vector_length))
    return false;
  const Component element = ir::component_of(module, vector.element);
  return std::any_of(target.vectors.begin(), target.vectors.end(),
                     [&](const VectorSupport& entry) { return entry.input == element || entry.result == element; });
}

SPVDSL_INLINE bool cooperative_vectors_fit(const ir::Module& module, const Target& target) {
  return !ir::any_type(module, [&](const ir::Type& type) {
    return type.kind == ir::Kind::coop_vector && !vector_type_fits(module, type, target);
  }) && !ir::any_instruction(module, [&](ir::Value id) { return !vector_operation_fits(module, id, target); });
}

SPVDSL_INLINE std::string misfit_in(const ir::Module& module, const Target& target) {
  const auto listed = [&](ir::Kind kind) {
    std::string names;
    for (ir::TypeId id{1}; id.index < module.type_count(); ++id.index) {
      if (module[id].kind == kind) names.append(names.empty() ? "" : ", ") += module.name_of(id);
    }
    return names;
  };
  const auto is_beyond = [&](ir::Kind kind, uint32_t limit) {
    return limit != 0 &&
           ir::any_type(module, [&](const ir::Type& type) { return type.kind == kind && type.length > limit; });
  };
  if (!matrices_fit(module, target)) {
    return "cooperative matrix shapes or types, in a workgroup of this size: " + listed(ir::Kind::coop_matrix);
  }
  if (!cooperative_vectors_fit(module, target)) {
    return "cooperative vector types or operations: " + listed(ir::Kind::coop_vector);
  }
  if (is_beyond(ir::Kind::vector, target.max_long_vector_length)) return "length of vector (maxVectorComponents)";
  return is_beyond(ir::Kind::tensor, target.max_tensor_rank) ? "rank of tensor (maxTensorDimensionCount)" : "";
}

}  // namespace spvdsl::detail::passes

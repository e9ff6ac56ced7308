#include "spvdsl/passes/lower/fit.hpp"

#include <algorithm>
#include <bit>

#include "spvdsl/ir/build/cooperative.hpp"
#include "spvdsl/ir/ops/queries.hpp"

namespace spvdsl::detail::passes {

using ir::Role;

inline uint32_t by_default(const ir::Module& module, ir::Value number) {
  return static_cast<uint32_t>(module.bits_of(module.default_of(number)));
}

SPVDSL_INLINE std::vector<ir::TypeId> matrix_types(const ir::Module& module) {
  std::vector<ir::TypeId> found;
  for (ir::TypeId id{1}; id.index < module.type_count(); ++id.index) {
    if (module[id].kind == ir::Kind::coop_matrix) found.push_back(id);
  }
  return found;
}

/// Judges a module's matrices against a target's list: as they are, or cut into tiles of one shape.
class MatrixJudge {
 public:
  MatrixJudge(const ir::Module& module, const Target& target, const MatrixSupport* tile)
      : module_(module), target_(target), tile_(tile) {
    for (const ir::Value side : module.header.workgroup_size) workgroup_ *= side ? by_default(module, side) : 1;
  }

  bool run() const {
    const auto types = matrix_types(module_);
    return std::all_of(types.begin(), types.end(), [&](ir::TypeId type) { return is_offered(type); }) &&
           !ir::any_instruction(module_, [&](ir::Value id) { return !can_run(id); });
  }

 private:
  /// Vulkan's rule for workgroup scope: whole subgroups along x, and a power of two of them in all.
  bool is_whole_subgroups() const {
    const uint32_t size = target_.subgroup_size;
    const ir::Value width = module_.header.workgroup_size[0];
    return size == 0 || (width && by_default(module_, width) % size == 0 && std::has_single_bit(workgroup_ / size));
  }

  bool suits(const MatrixSupport& entry, ir::TypeId type) const {
    const ir::MatrixShape shape = module_.shape_of(type);
    const uint32_t use = by_default(module_, shape.use);
    const Component element = ir::component_of(module_, module_[type].element);
    const Component listed[] = {entry.a, entry.b, element == entry.result ? entry.result : entry.c};
    const bool in_workgroup = by_default(module_, shape.scope) == spv::ScopeWorkgroup;
    if (use > 2 || listed[use] != element || entry.workgroup_invocations != (in_workgroup ? workgroup_ : 0))
      return false;
    if (in_workgroup && !is_whole_subgroups()) return false;
    if (tile_ != nullptr && (entry.flexible || entry.m != tile_->m || entry.n != tile_->n || entry.k != tile_->k))
      return false;
    const bool flexible = entry.flexible && target_.features.has(Feature::matrix_flexible_dimensions);
    const auto fits = [&](ir::Value side, uint32_t native) {
      const uint32_t length = by_default(module_, side);
      if (tile_ != nullptr) return length % native == 0;
      const bool in_limit = target_.max_flexible_dimension == 0 || length <= target_.max_flexible_dimension;
      return flexible ? length % native == 0 && in_limit : length == native && !entry.flexible;
    };
    const Sides sides = sides_for(entry, use);
    return fits(shape.rows, sides.rows) && fits(shape.columns, sides.columns);
  }

  template <class Test>
  bool any_entry(Test test) const {
    return std::any_of(target_.matrices.begin(), target_.matrices.end(), test);
  }

  bool is_offered(ir::TypeId type) const {
    return any_entry([&](const MatrixSupport& entry) { return suits(entry, type); });
  }

  bool can_multiply(ir::Value id) const {
    const bool saturates = is_saturating(module_, id);
    const auto type = [&](Role role) { return module_.type_id(ir::input(module_, id, role)); };
    // Tiles along K would saturate at each step.
    if (tile_ != nullptr && saturates && by_default(module_, module_.shape_of(type(Role::x)).columns) != tile_->k)
      return false;
    const Component addend = ir::component_of(module_, module_[type(Role::addend)].element);
    const Component result = ir::component_of(module_, module_.type_of(id).element);
    return any_entry([&](const MatrixSupport& entry) {
      return entry.saturating == saturates && entry.c == addend && entry.result == result &&
             suits(entry, type(Role::x)) && suits(entry, type(Role::y)) && suits(entry, type(Role::addend));
    });
  }

  /// Each tile must start on an element of the array.
  bool can_address_tiles(ir::Value id, ir::TypeId matrix) const {
    const auto layout = module_.known(ir::input(module_, id, Role::layout));
    if (!layout || *layout > spv::CooperativeMatrixLayoutColumnMajorKHR) return false;
    const Sides sides = sides_for(*tile_, by_default(module_, module_.shape_of(matrix).use));
    const ir::Type element = module_[module_.type_of(ir::input(module_, id, Role::pointer)).element];
    const uint32_t line_bits =
        module_[matrix].bits * (*layout == spv::CooperativeMatrixLayoutRowMajorKHR ? sides.columns : sides.rows);
    return !element.extent && line_bits % (element.bits * (element.is_scalar() ? 1 : element.length)) == 0;
  }

  bool can_run(ir::Value id) const {
    const spv::Op op = module_[id].op();
    if (op == spv::OpCooperativeMatrixMulAddKHR) return can_multiply(id);
    if (tile_ == nullptr) return true;
    if (op == spv::OpCooperativeMatrixLoadKHR) return can_address_tiles(id, module_.type_id(id));
    return op != spv::OpCooperativeMatrixStoreKHR ||
           can_address_tiles(id, module_.type_id(ir::input(module_, id, Role::matrix)));
  }

  const ir::Module& module_;
  const Target& target_;
  const MatrixSupport* tile_;
  uint32_t workgroup_ = 1;
};

SPVDSL_INLINE bool matrices_fit(const ir::Module& module, const Target& target) {
  return target.matrices.empty() || MatrixJudge(module, target, nullptr).run();
}

SPVDSL_INLINE std::optional<MatrixSupport> tile_for(const ir::Module& module, const Target& target) {
  const auto volume = [](const MatrixSupport& entry) { return uint64_t{entry.m} * entry.n * entry.k; };
  std::optional<MatrixSupport> best;
  for (const MatrixSupport& entry : target.matrices) {
    if (entry.flexible || entry.workgroup_invocations != 0 || (best && volume(entry) <= volume(*best))) continue;
    if (MatrixJudge(module, target, &entry).run()) best = entry;
  }
  return best;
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

inline bool vector_operation_fits(const ir::Module& module, ir::Value id, const Target& target) {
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

SPVDSL_INLINE bool cooperative_vectors_fit(const ir::Module& module, const Target& target) {
  if (target.vectors.empty()) return true;
  const auto is_offered = [&](const ir::Type& vector) {
    const uint32_t length = vector.extent ? by_default(module, vector.extent) : vector.length;
    if (vector.of_small_floats() ||
        (target.max_cooperative_vector_length != 0 && length > target.max_cooperative_vector_length))
      return false;
    const Component element = ir::component_of(module, vector.element);
    return std::any_of(target.vectors.begin(), target.vectors.end(),
                       [&](const VectorSupport& entry) { return entry.input == element || entry.result == element; });
  };
  return !ir::any_type(module, [&](const ir::Type& type) {
    return type.kind == ir::Kind::coop_vector && !is_offered(type);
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

SPVDSL_INLINE bool uses_optimal_layouts(const ir::Module& module) {
  return ir::any_instruction(module, [&](ir::Value id) { return has_optimal_layout(module, id); });
}

}  // namespace spvdsl::detail::passes

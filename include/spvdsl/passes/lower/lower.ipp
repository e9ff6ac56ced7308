#include "spvdsl/passes/lower/lower.hpp"

#include "spvdsl/analysis/features.hpp"
#include "spvdsl/ir/ops/families.hpp"
#include "spvdsl/ir/ops/opcodes.hpp"
#include "spvdsl/passes/lower/fit.hpp"
#include "spvdsl/passes/lower/memory/buffer_addresses.hpp"
#include "spvdsl/passes/lower/passes.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"

namespace spvdsl::detail::passes {

inline bool limits_tensor_accesses(const Target& target) {
  return target.max_tensor_access_length != 0 || target.max_tensor_access_bytes != 0;
}

SPVDSL_INLINE bool may_need_lowering(Features needs, const Target& target) {
  return !(needs - target.features).empty() || (needs.has(Feature::cooperative_matrix) && !target.matrices.empty()) ||
         (needs.has(Feature::cooperative_vector) && !target.vectors.empty()) ||
         (needs.has(Feature::long_vector) && target.max_long_vector_length != 0) ||
         (needs.has(Feature::tensors) && (limits_tensor_accesses(target) || target.max_tensor_rank != 0));
}

class LoweringPlan {
 public:
  LoweringPlan(const ir::Module& source, const Target& target) : target_(target), native_(target.features) {
    // A plain copy sheds the types and instructions that nothing uses, which must not sway a choice.
    set(Rewriter(source).run());
    first_needs_ = needs_;
  }

  // Each pass may leave what a later one lowers, but nothing for an earlier one.
  ir::Module run(const std::vector<AddressedBuffer>& by_address, LoweringReport& report) {
    report.full_subgroups = has_subgroup_matrices();
    tensors();
    matrices(report);
    report.full_subgroups = report.full_subgroups || needs_.has(Feature::cooperative_matrix);
    cooperative_vectors();
    if (lacks({Feature::expect_assume})) set(lower_hints(module_));
    if (lacks({Feature::integer_dot_product}) || (lowers_long_vectors() && has_long_dots()))
      set(lower_integer_dots(module_));
    // Vectors of fp4 and fp6 cannot be cast a few components at a time.
    if (lowers_long_vectors()) native_ = native_ - Features{Feature::float4, Feature::float6};
    if (lacks(family::brain_float | family::fp8 | family::microscaling)) set(lower_small_floats(module_, native_));
    if (lowers_long_vectors()) set(lower_long_vectors(module_));
    if (lacks({Feature::replicated_composites})) set(lower_replication(module_));
    if (lacks(family::float_atomics)) set(lower_float_atomics(module_, native_));
    if (lacks({Feature::scalar_block_layout})) set(lower_scalar_layout(module_));
    if (!by_address.empty()) set(reach_by_address(module_, by_address));
    if (lacks({Feature::indexing_64bit})) set(lower_wide_indices(module_));
    for (const Family& each : families) report.lowered = report.lowered | ((first_needs_ - needs_) & each.features);
    return std::move(module_);
  }

 private:
  void set(ir::Module module) {
    module_ = std::move(module);
    needs_ = analysis::needs_of(module_, target_).features;
  }

  bool lacks(Features some) const { return !((needs_ & some) - native_).empty(); }

  /// Whether some type of this kind has elements that will become integers.
  bool loses_elements(ir::Kind kind) const {
    return ir::any_type(module_, [&](const ir::Type& type) {
      return type.kind == kind && module_[type.element].of_small_floats() &&
             !native_.has(feature_of(module_[type.element].format));
    });
  }

  bool lowers_long_vectors() const {
    const auto is_too_long = [&](const ir::Type& type) {
      const uint64_t length = type.extent ? module_.bits_of(module_.default_of(type.extent)) : type.length;
      return type.is_long_vector() && length > target_.max_long_vector_length;
    };
    return lacks({Feature::long_vector}) || (target_.max_long_vector_length != 0 && ir::any_type(module_, is_too_long));
  }

  bool has_long_dots() const {
    return ir::any_instruction(module_, [&](Value id) {
      return ir::operation_of(module_, id).group == Group::integer_dot &&
             module_.type_of(ir::input(module_, id, Role::x)).is_long_vector();
    });
  }

  /// Whether a native operation of this class would find that a later pass has changed its array's element type.
  bool loses_arrays(Group access) const {
    const auto changes = [&](const ir::Type& pointer) {
      const ir::Type element = module_[ir::innermost(module_, pointer.element)];
      return (element.is_vector() && lacks({Feature::scalar_block_layout})) ||
             (element.is_long_vector() && lowers_long_vectors()) ||
             (pointer.storage == spv::StorageClassWorkgroup && element.bits == 16 && lacks(family::float_atomics));
    };
    return ir::any_instruction(module_, [&](Value id) {
      if (ir::operation_of(module_, id).group != access) return false;
      for (const ir::Operand each : module_.operands(id)) {
        if (each.is_value() && module_.type_of(each.value()).kind == ir::Kind::pointer &&
            changes(module_.type_of(each.value())))
          return true;
      }
      return false;
    });
  }

  // The host makes a tensor before any kernel is known, so a device has all of them native or none.
  void tensors() {
    if (!needs_.has(Feature::tensors)) return;
    if (!native_.has(Feature::tensors)) return set(lower_tensors(module_));
    const auto is_too_high = [&](const ir::Type& type) {
      return type.kind == ir::Kind::tensor && type.length > target_.max_tensor_rank;
    };
    if (loses_elements(ir::Kind::tensor) || (target_.max_tensor_rank != 0 && ir::any_type(module_, is_too_high))) {
      throw Error(
          "the target's tensors lack this kernel's rank or element type: mask the feature 'tensors' to lower them all");
    }
    if (limits_tensor_accesses(target_)) set(split_tensor_accesses(module_, target_));
  }

  bool has_subgroup_matrices() const {
    for (const TypeId matrix : matrix_types(module_)) {
      if (module_.known(module_.default_of(module_.shape_of(matrix).scope)) == spv::ScopeSubgroup) return true;
    }
    return false;
  }

  /// SPIR-V allows a matrix's length to size a type, but Mesa's compiler fails on it.
  bool is_sized_by_matrices() const {
    return ir::any_type(module_, [&](const ir::Type& type) {
      return type.extent && (module_[type.extent].marks & ir::mark_device_sized) != 0;
    });
  }

  void check_whole_subgroups() const {
    const Value width = module_.header.workgroup_size[0];
    const int64_t invocations = width ? module_.known(width).value_or(0) : 1;
    if (target_.subgroup_size == 0 || invocations % target_.subgroup_size == 0 || !has_subgroup_matrices()) return;
    throw Error("cooperative matrices need whole subgroups, but the workgroup's width, " + std::to_string(invocations) +
                ", is no multiple of the subgroup size, " + std::to_string(target_.subgroup_size));
  }

  // Native and lowered matrices could meet only in memory, so all of a module's go one way.
  void matrices(LoweringReport& report) {
    if ((needs_ & family::matrix).empty()) return;
    check_whole_subgroups();
    if (!lacks(family::matrix) && !loses_elements(ir::Kind::coop_matrix) && !loses_arrays(Group::matrix_access) &&
        (target_.matrices.empty() || !is_sized_by_matrices())) {
      if (matrices_fit(module_, target_)) return;
      if (const auto tile = (needs_ & family::matrix2).empty() ? tile_for(module_, target_) : std::nullopt) {
        report.lowered.add(Feature::matrix_flexible_dimensions);
        return set(tile_matrices(module_, *tile));
      }
    }
    set(spread_matrices(module_, target_));
  }

  void cooperative_vectors() {
    if (!needs_.has(Feature::cooperative_vector)) return;
    if (!lacks(family::vector) && !loses_elements(ir::Kind::coop_vector) && !loses_arrays(Group::vector_access) &&
        cooperative_vectors_fit(module_, target_)) {
      return;
    }
    if (native_.has(Feature::cooperative_vector) && uses_optimal_layouts(module_)) {
      throw Error(
          "the target has cooperative vectors, but not all that this kernel asks of them, and lowered code cannot read "
          "weights in the driver's layout: mask the feature 'cooperative_vector' for the kernel and its weights alike");
    }
    set(lower_cooperative_vectors(module_));
  }

  const Target& target_;
  Features native_, first_needs_, needs_;
  ir::Module module_;
};

SPVDSL_INLINE ir::Module lower(const ir::Module& module, const Target& target,
                               const std::vector<AddressedBuffer>& by_address, LoweringReport& report) {
  return LoweringPlan(module, target).run(by_address, report);
}

}  // namespace spvdsl::detail::passes

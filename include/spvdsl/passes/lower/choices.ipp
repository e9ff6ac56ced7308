#include "spvdsl/passes/lower/choices.hpp"

#include "spvdsl/ir/ops/families.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/lower/fit.hpp"
#include "spvdsl/passes/lower/widths.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE bool may_need_lowering(const Compilation& work) {
  const Target& target = work.target;
  const Features needs = work.needs_among(work.may_need());
  return !(needs - target.features).empty() || !work.launch.by_address.empty() || !work.launch.ragged.empty() ||
         (needs.has(Feature::cooperative_matrix) && !target.matrices.empty()) ||
         (needs.has(Feature::cooperative_vector) && !target.vectors.empty()) ||
         (needs.has(Feature::long_vector) && target.max_long_vector_length != 0) ||
         (needs.has(Feature::tensors) && (limits_tensor_accesses(target) || target.max_tensor_rank != 0));
}

/// Whether some type of this kind has elements that will be lowered to another type.
inline bool loses_elements(const Compilation& work, ir::Kind kind) {
  const ir::Module& module = work.module();
  return ir::any_type(
      module, [&](const ir::Type& type) { return type.kind == kind && is_lost(module[type.element], work.target); });
}

SPVDSL_INLINE bool loses_array(const Compilation& work, ir::Value access) {
  const ir::Module& module = work.module();
  const auto changes = [&](const ir::Type& pointer) {
    const ir::Type element = module[ir::innermost(module, pointer.element)];
    return (element.is_vector() && work.lacks({Feature::scalar_block_layout})) ||
           (element.is_long_vector() && must_lower_long_vectors(work)) ||
           (pointer.storage == spv::StorageClassWorkgroup && element.bits == 16 && work.lacks(family::float_atomics));
  };
  for (const ir::Operand each : module.operands(access)) {
    if (!each.is_value()) continue;
    const ir::Type type = module.type_of(each.value());
    if (type.kind == ir::Kind::pointer &&
        (changes(type) || may_lose_its_type(module, each.value(), work.target.features)))
      return true;
  }
  return false;
}

inline bool loses_arrays(const Compilation& work, ir::Group access) {
  return ir::any_instruction(work.module(), [&](ir::Value id) {
    return ir::operation_of(work.module(), id).group == access && loses_array(work, id);
  });
}

// The host makes a tensor before any kernel is known, so on one device all tensors are native or none is.
inline void require_fitting_tensors(const Compilation& work) {
  const Target& target = work.target;
  if (!work.needs(Feature::tensors) || !target.features.has(Feature::tensors)) return;
  const auto is_too_high = [&](const ir::Type& type) {
    return type.kind == ir::Kind::tensor && type.length > target.max_tensor_rank;
  };
  if (loses_elements(work, ir::Kind::tensor) ||
      (target.max_tensor_rank != 0 && ir::any_type(work.module(), is_too_high))) {
    throw Error(
        "the target's tensors lack this kernel's rank or element type: mask the feature 'tensors' to lower them all");
  }
}

inline void require_whole_subgroups(const ir::Module& module, uint32_t subgroup_size) {
  const ir::Value width = module.header.workgroup_size[0];
  const int64_t invocations = width ? module.known(width).value_or(0) : 1;
  if (subgroup_size == 0 || invocations % subgroup_size == 0 || !has_subgroup_matrices(module)) return;
  throw Error("cooperative matrices need whole subgroups, but the workgroup's width, " + std::to_string(invocations) +
              ", is no multiple of the subgroup size, " + std::to_string(subgroup_size));
}

SPVDSL_INLINE void refuse_what_cannot_be_lowered(const Compilation& work) {
  require_fitting_tensors(work);
  if (work.needs(Feature::cooperative_matrix)) require_whole_subgroups(work.module(), work.target.subgroup_size);
}

SPVDSL_INLINE bool has_subgroup_matrices(const ir::Module& module) {
  for (const ir::TypeId matrix : matrix_types(module)) {
    if (module.known(module.default_of(module.shape_of(matrix).scope)) == spv::ScopeSubgroup) return true;
  }
  return false;
}

/// SPIR-V allows a matrix's length to size a type, but Mesa's compiler fails on it.
inline bool is_sized_by_matrices(const ir::Module& module) {
  return ir::any_type(module, [&](const ir::Type& type) {
    return type.extent && (module[type.extent].marks & ir::mark_device_sized) != 0;
  });
}

SPVDSL_INLINE bool must_change_matrices(const Compilation& work) {
  const ir::Module& module = work.module();
  if (work.needs_among(family::matrix).empty()) return false;
  return work.lacks(family::matrix) || loses_elements(work, ir::Kind::coop_matrix) ||
         loses_arrays(work, ir::Group::matrix_access) ||
         (!work.target.matrices.empty() && is_sized_by_matrices(module)) || !matrices_fit(module, work.target);
}

// A target that lists no shapes gives no way to tell which products a device would take. Nor does a native matrix
// tell where its elements lie.
SPVDSL_INLINE bool may_keep_matrices(const Compilation& work) {
  return work.target.features.has(Feature::cooperative_matrix) && !work.target.matrices.empty() &&
         must_change_matrices(work) && !is_sized_by_matrices(work.module()) &&
         !ir::has_instruction(work.module(), newer::OpCooperativeMatrixGetCoordinate);
}

SPVDSL_INLINE bool must_lower_cooperative_vectors(const Compilation& work) {
  return work.needs(Feature::cooperative_vector) &&
         (work.lacks(family::vector) || loses_elements(work, ir::Kind::coop_vector) ||
          loses_arrays(work, ir::Group::vector_access) || !cooperative_vectors_fit(work.module(), work.target));
}

// A native dot product cannot take the array that a long vector becomes, nor integers that are held in another width.
SPVDSL_INLINE bool must_lower_integer_dots(const Compilation& work) {
  const ir::Module& module = work.module();
  const auto is_long_dot = [&](ir::Value id) {
    return ir::operation_of(module, id).group == ir::Group::integer_dot &&
           module.type_of(ir::input(module, id, ir::Role::x)).is_long_vector();
  };
  const auto is_of_lowered_type = [&](ir::Value id) {
    return ir::operation_of(module, id).group == ir::Group::integer_dot &&
           (changes_width(module.type_of(id), work.target.features) ||
            changes_width(module.type_of(ir::input(module, id, ir::Role::x)), work.target.features));
  };
  return work.lacks({Feature::integer_dot_product}) || ir::any_instruction(module, is_of_lowered_type) ||
         (must_lower_long_vectors(work) && ir::any_instruction(module, is_long_dot));
}

SPVDSL_INLINE bool must_lower_long_vectors(const Compilation& work) {
  const ir::Module& module = work.module();
  const uint32_t longest = work.target.max_long_vector_length;
  const auto is_too_long = [&](const ir::Type& type) {
    const uint64_t length = type.extent ? module.bits_of(module.default_of(type.extent)) : type.length;
    return type.is_long_vector() && length > longest;
  };
  // The lowerings of other widths take vectors a component at a time.
  const Features widths{Feature::int8, Feature::int16, Feature::int64, Feature::float16};
  const auto is_odd_width = [](const ir::Type& type) {
    return type.is_scalar() && !type.of_bools() && type.bits != 32;
  };
  if (!(widths - work.target.features).empty() && work.needs(Feature::long_vector) &&
      ir::any_type(module, is_odd_width)) {
    return true;
  }
  return work.lacks({Feature::long_vector}) || (longest != 0 && ir::any_type(module, is_too_long));
}

// A lowered long vector is cast a few components at a time, which vectors of fp4 and fp6 do not allow.
SPVDSL_INLINE Features native_small_floats(const Compilation& work) {
  const Features sub_byte{Feature::float4, Feature::float6};
  const Features native = with_their_widths(work.target.features);
  return must_lower_long_vectors(work) ? native - sub_byte : native;
}

}  // namespace spvdsl::detail::passes

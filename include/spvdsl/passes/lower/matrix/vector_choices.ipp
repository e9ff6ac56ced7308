#include "spvdsl/passes/lower/matrix/vector_choices.hpp"

#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/lower/choices.hpp"
#include "spvdsl/passes/lower/fit.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE Features vector_feature_of(const ir::Module& module, ir::Value id) {
  switch (ir::operation_of(module, id).op()) {
    case spv::OpCooperativeVectorMatrixMulNV:
    case spv::OpCooperativeVectorMatrixMulAddNV: return {Feature::cooperative_vector};
    case spv::OpCooperativeVectorOuterProductAccumulateNV:
    case spv::OpCooperativeVectorReduceSumAccumulateNV: return {Feature::cooperative_vector_training};
    default: return {};
  }
}

SPVDSL_INLINE VectorChoices::VectorChoices(const Compilation& work)
    : kept_types_(work.module().type_count()), lowered_(work.module().value_count()) {
  const ir::Module& module = work.module();
  const bool has_vectors = work.target.features.has(Feature::cooperative_vector);
  for (ir::TypeId id{1}; has_vectors && id.index < module.type_count(); ++id.index) {
    const ir::Type type = module[id];
    kept_types_[id.index] = type.kind == ir::Kind::coop_vector && !is_lost(module[type.element], work.target) &&
                            vector_type_fits(module, type, work.target);
  }
  const bool keeps_any = has_vectors && ir::any_instruction(module, [&](ir::Value id) {
                           return !vector_feature_of(module, id).empty() && !must_lower(work, id);
                         });
  if (!keeps_any) kept_types_.assign(kept_types_.size(), false);
  for (ir::Value id{1}; id.index < module.value_count(); ++id.index) {
    lowered_[id.index] = must_lower(work, id);
    if (lowered_[id.index]) features_ = features_ | vector_feature_of(module, id);
  }
  if (features_.empty()) features_.add(Feature::cooperative_vector);
  if (has_vectors) settle_layouts(module, keeps_any);
}

SPVDSL_INLINE bool VectorChoices::must_lower(const Compilation& work, ir::Value id) const {
  const ir::Module& module = work.module();
  bool has_kept = false, has_lowered = false;
  const auto note = [&](ir::Value each) {
    if (module.type_of(each).kind == ir::Kind::coop_vector)
      (keeps(module.type_id(each)) ? has_kept : has_lowered) = true;
  };
  const ir::Operation& row = ir::operation_of(module, id);
  const bool is_access = row.group == ir::Group::vector_access;
  if (!is_access && (!row.is_pure() || module.type_of(id).kind != ir::Kind::coop_vector)) return false;
  note(id);
  for (const ir::Operand each : module.operands(id)) {
    if (each.is_value()) note(each.value());
  }
  if (!is_access) return has_kept && has_lowered;
  return has_lowered || !(vector_feature_of(module, id) - work.target.features).empty() ||
         !vector_operation_fits(module, id, work.target) || loses_array(work, id);
}

// Weights are shared between kernels, so on a device with native vectors a product never reads a layout of ours. Sums
// of outer products may lie in one, if no native operation uses that layout: convert_layout reads them by the report.
SPVDSL_INLINE void VectorChoices::settle_layouts(const ir::Module& module, bool keeps_any) {
  const auto layout_of = [&](ir::Value id) {
    const bool has_layout = !vector_feature_of(module, id).empty() && ir::has_operand(module, id, ir::Role::layout);
    return has_layout ? by_default(module, ir::input(module, id, ir::Role::layout)) : 0;
  };
  const uint32_t for_training = spv::CooperativeVectorMatrixLayoutTrainingOptimalNV;
  const bool is_drivers =
      ir::any_instruction(module, [&](ir::Value id) { return layout_of(id) == for_training && !lowers(id); });
  for (ir::Value id{1}; id.index < module.value_count(); ++id.index) {
    if (!lowers(id) || layout_of(id) <= spv::CooperativeVectorMatrixLayoutColumnMajorNV) continue;
    if (is_drivers || layout_of(id) != for_training ||
        module[id].op() != spv::OpCooperativeVectorOuterProductAccumulateNV) {
      module.refuse(
          "the target has cooperative vectors, but not this operation, and lowered code cannot read weights in the "
          "driver's layout: mask the feature 'cooperative_vector' for the kernel and its weights alike",
          module.details(id).place);
    }
    claims_training_layout_ = keeps_any;
  }
}

}  // namespace spvdsl::detail::passes

#include "spvdsl/passes/lower/insistence.hpp"

#include <string>

#include "spvdsl/analysis/features/requirements.hpp"
#include "spvdsl/ir/ops/families.hpp"
#include "spvdsl/passes/lower/matrix/matrix_forms.hpp"
#include "spvdsl/passes/lower/matrix/vector_choices.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE Insistence::Insistence(const Compilation& work) : work_(work) {
  if (!work.launch.native.empty()) module_ = work.module();
}

template <class Test>
ir::Value first_operation(const ir::Module& module, Test&& test) {
  ir::Value found;
  for (const ir::FunctionId function : module.reachable_functions()) {
    module.walk(module[function].body, [&](ir::Value id) {
      if (!found && test(id)) found = id;
    });
  }
  return found;
}

/// The first operation that needs the feature by itself, or for the type of its result or of an operand.
inline ir::Value first_to_need(const ir::Module& module, const Target& target, Feature feature) {
  analysis::Requirements needs(module, target);
  return first_operation(module, [&](ir::Value id) {
    if (ir::operation_of(module, id).is_in(ir::Group::variable, ir::Group::unknown)) return false;
    unsigned contents = 0;
    const auto note = [&](ir::Value each) {
      const ir::TypeId type = module.type_id(each);
      if (!type || module[type].kind == ir::Kind::pointer) return;
      contents |= module[type].contents;
      for (ir::TypeId part = type; part; part = module[part].element) needs.note_type(part);
    };
    note(id);
    for (const ir::Operand each : module.operands(id)) {
      if (each.is_value()) note(each.value());
    }
    needs.note_instruction(id, contents);
    return needs.features.has(feature);
  });
}

/// The operation that says most of why matrices are lowered: a product that the target lacks, or else any product.
inline ir::Value product_to_blame(const ir::Module& module, const Target& target, Feature feature) {
  const auto is_product = [&](ir::Value id) { return module[id].op() == spv::OpCooperativeMatrixMulAddKHR; };
  const std::vector<MatrixForms> ways = ways_to_keep_matrices(module, target);
  const ir::Value lacking = first_operation(module, [&](ir::Value id) {
    if (ways.empty() || module.type_of(id).kind != ir::Kind::coop_matrix) return false;
    if (feature == Feature::matrix_flexible_dimensions) return !ways[0].of(module.type_id(id)).is_as_written();
    return is_product(id) && !ways[0].multiplies_natively(id);
  });
  return lacking ? lacking : first_operation(module, is_product);
}

SPVDSL_INLINE ir::Value Insistence::operation_behind(Feature feature) const {
  const ir::Module& module = *module_;  // NOLINT(bugprone-unchecked-optional-access): there is a feature to insist on.
  ir::Value found;
  if (feature == Feature::cooperative_matrix || feature == Feature::matrix_flexible_dimensions) {
    found = product_to_blame(module, work_.target, feature);
  } else if (family::vector.has(feature)) {
    const Compilation before(module, work_.target, work_.options, work_.launch);
    const VectorChoices choices(before);
    found = first_operation(
        module, [&](ir::Value id) { return choices.lowers(id) && vector_feature_of(module, id).has(feature); });
    if (!found) found = first_operation(module, [&](ir::Value id) { return choices.lowers(id); });
  }
  return found ? found : first_to_need(module, work_.target, feature);
}

SPVDSL_INLINE void Insistence::check(Features lowered) const {
  if (!module_) return;
  for (unsigned i = 0; i < feature_count; ++i) {
    const auto feature = static_cast<Feature>(i);
    if (!(lowered & work_.launch.native).has(feature)) continue;
    const ir::Value id = operation_behind(feature);
    const std::string what =
        id ? "this " + std::string(ir::opcode_name((*module_)[id].op())) : "the kernel's use of it";
    const char* cause = work_.target.features.has(feature)
                            ? "the device has the feature, but not for these shapes and types, or not beside the "
                              "kernel's other operations and shared memory"
                            : "the device lacks the feature, or the options turn it off";
    module_->refuse("the launch insists on native " + to_string(Features{feature}) + ", and " + what +
                        " would be lowered: " + cause,
                    id ? module_->details(id).place : ir::Place{});
  }
}

}  // namespace spvdsl::detail::passes

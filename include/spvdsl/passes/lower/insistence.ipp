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

struct Culprit {
  ir::Value operation;
  std::string cause;
};

inline constexpr const char* lacks_these_types = "the device has the feature, but not for these shapes and types";

/// The operation that says most of why a target that has cooperative matrices does not run a module's.
inline Culprit matrix_culprit(const ir::Module& module, const Target& target, Feature feature) {
  const auto is_product = [&](ir::Value id) { return module[id].op() == spv::OpCooperativeMatrixMulAddKHR; };
  const std::vector<MatrixForms> ways = ways_to_keep_matrices(module, target);
  if (feature == Feature::matrix_flexible_dimensions) {
    const ir::Value reshaped = first_operation(module, [&](ir::Value id) {
      return module.type_of(id).kind == ir::Kind::coop_matrix && !ways.empty() &&
             !ways[0].of(module.type_id(id)).is_as_written();
    });
    return {reshaped, "the device has no matrix of just this shape and type"};
  }
  const ir::Value lacking = first_operation(
      module, [&](ir::Value id) { return is_product(id) && (ways.empty() || !ways[0].multiplies_natively(id)); });
  if (!lacking) {
    return {first_operation(module, is_product),
            ways.empty() ? lacks_these_types
                         : "the kernel's other matrix operations need more shared memory than it leaves, or its "
                           "types or arrays cannot be native ones"};
  }
  const auto name = [&](ir::Role role) { return module.name_of(module.type_id(ir::input(module, lacking, role))); };
  for (const MatrixSupport& tile : target.matrices) {
    if (!is_workgroup_matrix(module, module.type_id(lacking)) || tile.workgroup_invocations != 0) continue;
    if (MatrixForms(module, target, &tile).indexing_of_copies())
      return {lacking, "the kernel indexes a matrix of workgroup scope that several subgroups would have to hold"};
  }
  return {lacking, "the device has no product of " + name(ir::Role::x) + " and " + name(ir::Role::y) + " into " +
                       name(ir::Role::addend) + ", whole or in tiles"};
}

inline ir::Value first_lowered_vector_operation(const Compilation& work, Feature feature) {
  const ir::Module& module = work.module();
  const VectorChoices choices(work);
  const ir::Value found = first_operation(
      module, [&](ir::Value id) { return choices.lowers(id) && vector_feature_of(module, id).has(feature); });
  return found ? found : first_operation(module, [&](ir::Value id) { return choices.lowers(id); });
}

/// `before` is the compilation as it was before lowering.
inline Culprit culprit_for(const Compilation& before, Feature feature) {
  const ir::Module& module = before.module();
  Culprit found{{}, lacks_these_types};
  if (feature == Feature::cooperative_matrix || feature == Feature::matrix_flexible_dimensions) {
    found = matrix_culprit(module, before.target, feature);
  } else if (family::vector.has(feature)) {
    found = {first_lowered_vector_operation(before, feature),
             "the device has the feature, but not for these types and this layout"};
  }
  if (!found.operation) found.operation = first_to_need(module, before.target, feature);
  if (!before.target.features.has(feature)) found.cause = "the device lacks the feature, or the options turn it off";
  return found;
}

SPVDSL_INLINE void Insistence::check(Features lowered) const {
  if (!module_) return;
  for (unsigned i = 0; i < feature_count; ++i) {
    const auto feature = static_cast<Feature>(i);
    if (!(lowered & work_.launch.native).has(feature)) continue;
    const auto [id, cause] = culprit_for(Compilation(*module_, work_.target, work_.options, work_.launch), feature);
    std::string message = "the launch insists on native " + to_string(Features{feature}) + ", and ";
    message += id ? "this " + std::string(ir::opcode_name((*module_)[id].op())) : "the kernel's use of it";
    module_->refuse(message.append(" would be lowered: ") + cause, id ? module_->details(id).place : ir::Place{});
  }
}

}  // namespace spvdsl::detail::passes

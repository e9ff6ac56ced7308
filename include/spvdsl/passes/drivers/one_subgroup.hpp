// lavapipe runs a workgroup that fits one subgroup as one CPU vector, but compiles it for any number of subgroups. Code
// that combines the results of several, as workgroup_add has, can then be most of its work.
#pragma once

#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/limits/grid_inputs.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"

namespace spvdsl::detail::passes {

inline bool counts_subgroups(const ir::Module& module, Value id) {
  return ir::operation_of(module, id).op() == spv::OpLoad &&
         builtin_of(module, ir::input(module, id, Role::pointer)) == spv::BuiltInNumSubgroups;
}

inline bool counts_one_subgroup(const ir::Module& module, uint32_t subgroup_size) {
  const auto [width, height, depth] = workgroup_size_of(module);
  return width != 0 && width <= subgroup_size && height == 1 && depth == 1 &&
         ir::any_instruction(module, [&](Value id) { return counts_subgroups(module, id); });
}

inline void assume_one_subgroup(ir::Module& module) {
  for (Value id{1}; id.index < module.value_count(); ++id.index) {
    if (counts_subgroups(module, id)) module.change(id, spv::OpCopyObject, {module.constant(module.type_id(id), 1)});
  }
  number_values(module);
  remove_dead_code(module);
}

}  // namespace spvdsl::detail::passes

// Which products of cooperative vectors can be lowered as one loop, which reads each weight once for all of them.
#pragma once

#include <algorithm>
#include <initializer_list>

#include "spvdsl/ir/ops/operation.hpp"
#include "spvdsl/target.hpp"

namespace spvdsl::detail::passes {

/// Subgroups this small are a CPU's, which has no registers to run out of, and indexes a variable without a spill.
inline bool has_subgroups_of_cpu(const Target& target) {
  return target.subgroup_size != 0 && target.subgroup_size <= 8;
}

inline bool is_vector_product(const ir::Module& module, ir::Value id) {
  const spv::Op op = ir::operation_of(module, id).op();
  return op == spv::OpCooperativeVectorMatrixMulNV || op == spv::OpCooperativeVectorMatrixMulAddNV;
}

inline bool agree_on(const ir::Module& module, ir::Value id, ir::Value other, std::initializer_list<ir::Role> roles) {
  return std::ranges::all_of(roles, [&](ir::Role role) {
    return ir::has_operand(module, id, role) && ir::has_operand(module, other, role) &&
           ir::input(module, id, role) == ir::input(module, other, role);
  });
}

/// Whether `other` is a product that reads the same weights in the same way. Its input and its bias may differ.
inline bool shares_weights(const ir::Module& module, ir::Value product, ir::Value other) {
  using enum ir::Role;
  const auto input_type = [&](ir::Value each) { return module.type_id(ir::input(module, each, vector)); };
  return is_vector_product(module, other) && module.type_id(product) == module.type_id(other) &&
         input_type(product) == input_type(other) &&
         (module.type_of(ir::input(module, product, weights)).access & ir::access_volatile) == 0 &&
         agree_on(module, product, other,
                  {weights, offset, interpretation, input_interpretation, rows, columns, layout, transpose, stride});
}

/// The inputs and sums of merged products are all live at once, so on a GPU they must fit its registers. The widest
/// product decides, since the samples go through each layer together. On a CPU, merging more than four gains little
/// speed and takes the driver seconds.
inline uint32_t most_merged_products(const ir::Module& module, const Target& target) {
  int64_t widest = 1;
  for (ir::Value id{1}; id.index < module.value_count(); ++id.index) {
    if (!is_vector_product(module, id)) continue;
    const auto extent = [&](ir::Role role) { return module.known(ir::input(module, id, role)).value_or(0); };
    widest = (std::max)(widest, extent(ir::Role::rows) + extent(ir::Role::columns));
  }
  return static_cast<uint32_t>(std::clamp<int64_t>((has_subgroups_of_cpu(target) ? 512 : 64) / widest, 1, 4));
}

}  // namespace spvdsl::detail::passes

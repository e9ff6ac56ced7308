// Works round a fault of lavapipe. It splits a product that is deeper than its own shape into steps, and sums the first
// steps into the addend itself. So a product gets a copy of an addend that anything may read again.
#pragma once

#include <algorithm>
#include <vector>

#include "spvdsl/analysis/uses.hpp"
#include "spvdsl/ir/build/expr.hpp"
#include "spvdsl/ir/ops/queries.hpp"

namespace spvdsl::detail::passes {

inline void spare_addends_in(ir::Builder& b, const analysis::Uses& uses, ir::RegionId region) {
  ir::Module& module = b.module;
  constexpr spv::Op product = spv::OpCooperativeMatrixMulAddKHR;
  // An addend from outside the region may serve each pass of a loop.
  std::vector<ir::Value> matrices_here;
  for (ir::Value before, id; (id = module.following(region, before)); before = id) {
    for (const ir::RegionId inner : module.regions_of(id)) {
      if (inner) spare_addends_in(b, uses, inner);
    }
    if (module.type_of(id).kind == ir::Kind::coop_matrix) matrices_here.push_back(id);
    if (ir::operation_of(module, id).op() != product) continue;
    const ir::Value addend = ir::input(module, id, ir::Role::addend);
    if (std::ranges::count(matrices_here, addend) != 0 && uses.of(addend).size() == 1) continue;
    b.cursor = {region, before};
    const ir::Expr one = ir::Expr(b, module.zero(module.type_of(addend).element)).like(1);
    const ir::Value copy = b.emit(spv::OpMatrixTimesScalar, module.type_id(addend), {addend, one.id()});
    module.set_operand(id, ir::position_of(product, ir::Role::addend), copy);
  }
}

inline void spare_addends(ir::Module& module) {
  const analysis::Uses uses(module);
  ir::Builder b(module);
  for (const ir::FunctionId function : module.reachable_functions()) spare_addends_in(b, uses, module[function].body);
}

}  // namespace spvdsl::detail::passes

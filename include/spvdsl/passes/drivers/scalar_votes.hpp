// Works round a fault of SwiftShader. Asked whether a vector is equal across a subgroup, it compares only the first
// components. So each component gets a vote of its own. Lowered 64-bit integers are such vectors too.
#pragma once

#include "spvdsl/passes/rewrite/idioms.hpp"

namespace spvdsl::detail::passes {

class ScalarVotes final : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  Value rewrite(Value old) override {
    if (op_of(old) != spv::OpGroupNonUniformAllEqual) return copy(old);
    return all_components(operand(old, Role::value), [&](Expr each) {
      return expr(b.emit(op_of(old), ir::bool_type, {operand(old, Role::execution_scope).id(), each.id()}));
    });
  }
};

inline ir::Module vote_by_component(const ir::Module& module) { return ScalarVotes(module).run(); }

}  // namespace spvdsl::detail::passes

// Lowers splats whose components cannot be listed, because their number is a specialisation constant or is huge. A loop
// stores the scalar in each component of a variable, which gives the same vector at any length.
#include "spvdsl/passes/lower/passes.hpp"
#include "spvdsl/passes/rewrite/idioms.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE ir::Module lower_replication(const ir::Module& module) {
  struct Lowering final : Rewriter {
    using Rewriter::Rewriter;
    Value rewrite(Value old) override {
      if (op_of(old) != spv::OpCompositeConstructReplicateEXT || in.type_of(old).can_list_components())
        return copy(old);
      const TypeId vector = type(in.type_id(old));
      const Expr scalar = operand(old, Role::x);
      const Expr filled = local(b, vector);
      repeat(expr(out.length_of(vector)), true, [&](Expr i) { filled[i].store(scalar); });
      return filled.load();
    }
  };
  return Lowering(module).run();
}

}  // namespace spvdsl::detail::passes

// A splat whose components cannot be listed, because their number is open or huge, is filled in a loop.
#include "spvdsl/passes/lower/numeric/arithmetic.hpp"
#include "spvdsl/passes/lower/passes.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE ir::Module lower_replication(const ir::Module& module) {
  struct Lowering final : Rewriter {
    using Rewriter::Rewriter;
    Value rewrite(Value old) override {
      if (op_of(old) != spv::OpCompositeConstructReplicateEXT || in.type_of(old).can_list_components())
        return copy(old);
      const TypeId vector = type(in.type_id(old));
      const Expr scalar = operand(old, 0);
      const Expr filled = local(b, vector);
      repeat(expr(out.length_of(vector)), true, [&](Expr i) { filled[i].store(scalar); });
      return filled.load();
    }
  };
  return Lowering(module).run();
}

}  // namespace spvdsl::detail::passes

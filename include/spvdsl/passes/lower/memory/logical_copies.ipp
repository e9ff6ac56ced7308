// Lowers OpCopyLogical, which SPIR-V lacks before 1.4. It copies a value to a type that differs only in layout, so
// taking the value apart and putting the parts together again as the other type gives the same result.
#include "spvdsl/passes/lower/passes.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE ir::Module lower_logical_copies(const ir::Module& module) {
  struct Lowering final : Rewriter {
    using Rewriter::Rewriter;
    Value rewrite(Value old) override {
      if (op_of(old) != spv::OpCopyLogical) return copy(old);
      const Expr source = operand(old, Role::x);
      return b.relayout_by_parts(source, type(in.type_id(old)));
    }
  };
  return Lowering(module).run();
}

}  // namespace spvdsl::detail::passes

// Lowers `expect` and `assume`: an expectation becomes its first argument, and an assumption is dropped.
// Both only advise the driver, so no result changes.
#include "spvdsl/passes/lower/passes.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE ir::Module lower_hints(const ir::Module& module) {
  struct Lowering final : Rewriter {
    using Rewriter::Rewriter;
    Value rewrite(Value old) override {
      if (op_of(old) == spv::OpExpectKHR) return operand(old, Role::x);
      return op_of(old) == spv::OpAssumeTrueKHR ? Value{} : copy(old);
    }
  };
  return Lowering(module).run();
}

}  // namespace spvdsl::detail::passes

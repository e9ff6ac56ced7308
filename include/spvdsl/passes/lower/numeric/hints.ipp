// Expectations and assumptions only advise the driver: an expectation becomes its value, and an assumption nothing.
#include "spvdsl/passes/lower/passes.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE ir::Module lower_hints(const ir::Module& module) {
  struct Lowering final : Rewriter {
    using Rewriter::Rewriter;
    Value rewrite(Value old) override {
      if (op_of(old) == spv::OpExpectKHR) return operand(old, 0);
      return op_of(old) == spv::OpAssumeTrueKHR ? Value{} : copy(old);
    }
  };
  return Lowering(module).run();
}

}  // namespace spvdsl::detail::passes

// Works round a fault of SwiftShader. Its logarithms are finite at 0 and below, and its exponentials make a number of
// NaN, even where the module asks for special values to be kept. So the argument chooses those results.
#pragma once

#include <limits>

#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"

namespace spvdsl::detail::passes {

inline bool is_extended(const ir::Module& module, Value id, GLSLstd450 natural, GLSLstd450 binary) {
  if (ir::operation_of(module, id).op() != spv::OpExtInst) return false;
  const auto function = static_cast<GLSLstd450>(ir::operand(module, id, Role::instruction).word);
  return function == natural || function == binary;
}
inline bool is_logarithm(const ir::Module& module, Value id) {
  return is_extended(module, id, GLSLstd450Log, GLSLstd450Log2);
}
inline bool is_exponential(const ir::Module& module, Value id) {
  return is_extended(module, id, GLSLstd450Exp, GLSLstd450Exp2);
}

inline bool may_lose_special_values(const ir::Module& module) {
  return module.header.float_rules != FloatRules::fast &&
         ir::any_instruction(module, [&](Value id) { return is_logarithm(module, id) || is_exponential(module, id); });
}

class SpecialValues final : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  Value rewrite(Value old) override {
    if (!is_logarithm(in, old) && !is_exponential(in, old)) return copy(old);
    using Limits = std::numeric_limits<double>;
    const Expr result = expr(copy(old)), x = value(in.operands(old).value(2));
    const Expr nan = x.like(Limits::quiet_NaN());
    if (is_exponential(in, old)) return choose(x >= -Limits::infinity(), result, nan);
    const Expr outside = choose(equal(x, 0), x.like(-Limits::infinity()), nan);
    return choose(x > 0, result, outside);
  }
};

inline ir::Module keep_special_values(const ir::Module& module) { return SpecialValues(module).run(); }

}  // namespace spvdsl::detail::passes

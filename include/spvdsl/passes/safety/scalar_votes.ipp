#include "spvdsl/passes/safety/scalar_votes.hpp"

#include "spvdsl/passes/rewrite/idioms.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"

namespace spvdsl::detail::passes {

class ScalarVotes : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  Value rewrite(Value old) override {
    if (op_of(old) != spv::OpGroupNonUniformAllEqual) return copy(old);
    const Expr whole = operand(old, Role::value);
    if (whole.type().is_scalar()) return copy(old);
    const auto vote = [&](uint32_t i) {
      return expr(b.emit(op_of(old), ir::bool_type, {operand(old, Role::execution_scope).id(), whole[i].id()}));
    };
    Expr all = vote(0);
    for (uint32_t i = 1; i < whole.type().length; ++i) all = both(all, vote(i));
    return all.id();
  }
};

SPVDSL_INLINE ir::Module vote_by_component(const ir::Module& module) { return ScalarVotes(module).run(); }

}  // namespace spvdsl::detail::passes

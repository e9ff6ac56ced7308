// Before SPIR-V 1.4 there is no OpCopyLogical, so a value changes layout a part at a time.
#pragma once

#include "spvdsl/ir/ops/opcodes.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"

namespace spvdsl::detail::passes {

inline bool has_logical_copies(const ir::Module& module) {
  return ir::any_instruction(module, [&](Value id) { return module[id].op() == spv::OpCopyLogical; });
}

inline ir::Module expand_copies(const ir::Module& module) {
  struct Expansion final : Rewriter {
    using Rewriter::Rewriter;
    Value rewrite(Value old) override {
      return in[old].op() == spv::OpCopyLogical ? b.relayout_by_parts(operand(old, 0), type(in.type_id(old)))
                                                : copy(old);
    }
  };
  return Expansion(module).run();
}

}  // namespace spvdsl::detail::passes

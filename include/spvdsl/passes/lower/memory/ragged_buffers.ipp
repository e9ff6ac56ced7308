#include "spvdsl/passes/lower/memory/ragged_buffers.hpp"

#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/lower/memory/raw_memory.hpp"

namespace spvdsl::detail::passes {

class RaggedBufferLengths final : public Rewriter {
 public:
  RaggedBufferLengths(const ir::Module& source, std::span<const RaggedBuffer> buffers)
      : Rewriter(source), buffers_(buffers) {}

 private:
  TypeId rewrite_type(TypeId old) override { return aliases_.without_restrict(copy_type(old)); }

  Expr spare_bytes(Value block) {
    const Value variable = ir::root_of(in, block);
    const auto number = [&](spv::Decoration which) {
      return in.find_decoration(in.details(variable).decorations, which).value_or(0);
    };
    Expr spare = u32(0);
    for (const RaggedBuffer& each : buffers_) {
      if (each.set != number(spv::DecorationDescriptorSet) || each.binding != number(spv::DecorationBinding)) continue;
      const Expr element = block == variable ? u32(0) : operand(block, Role::index);
      spare = choose(equal(element, each.element), u32(each.spare), spare);
    }
    return spare;
  }

  Value rewrite(Value old) override {
    if (op_of(old) != spv::OpArrayLength) return copy(old);
    const Value block = ir::input(in, old, Role::pointer);
    const Expr spare = spare_bytes(block).to(type(in.type_id(old)));
    if (spare.known() == 0) return copy(old);
    const ir::Member array = in.declaration(in.type_of(block).element).members[ir::operand(in, old, Role::member).word];
    const Expr words = aliases_.view(value(block), ir::uint_type, ir::access_read_only);
    const Expr bytes = (expr(b.array_length(words, in.type_of(old).bits)) * 4) - spare;
    return (extended(GLSLstd450UMax, bytes, array.offset) - array.offset) / in[array.type].stride;
  }

  std::span<const RaggedBuffer> buffers_;
  BufferAliases aliases_{b};
};

SPVDSL_INLINE ir::Module measure_ragged_buffers(const ir::Module& module, std::span<const RaggedBuffer> buffers) {
  return RaggedBufferLengths(module, buffers).run();
}

}  // namespace spvdsl::detail::passes

// Lowers 64-bit indexing. On a device without it no bound buffer passes 4 GiB, so narrowing an index and widening a
// length lose nothing. An array behind a device address may be larger, and an access chain might not reach that far, so
// there the index moves the address itself.
#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/passes/lower/passes.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"

namespace spvdsl::detail::passes {

class WideIndexLowering final : public Rewriter {
 public:
  explicit WideIndexLowering(const ir::Module& source) : Rewriter(source) { out.header.indexing_64bit = false; }

 private:
  /// The same pointer, derived from an address that is `bytes` further on.
  Expr moved(Expr pointer, Expr bytes) {
    if (out[pointer.id()].op() != spv::OpAccessChain) return expr(b.offset_address(pointer, bytes));
    return moved(expr(ir::input(out, pointer, Role::pointer)), bytes)[ir::input(out, pointer, Role::index)];
  }

  Value access(Value old) {
    const Expr base = operand(old, Role::pointer);
    const Expr index = operand(old, Role::index);
    const ir::Type whole = out[base.type().element];
    if (base.type().is_address() && whole.kind == ir::Kind::runtime_array &&
        (!index.known() || index.type().bits == 64)) {
      const Expr element = moved(base, index.to(out.integer(64, index.type().is_signed)) * whole.stride)[0U];
      // The pointer names element 0 of the moved array, but has only the alignment that every element has.
      ir::Type pointer = element.type();
      pointer.stride = ir::alignment_after(pointer.stride, whole.stride);
      const TypeId any_element = out.intern(pointer);
      out.edit(element).type = any_element;
      return element;
    }
    if (index.type().bits != 64) return copy(old);
    const Expr element = base[index.to(ir::uint_type)];
    out.edit(element).marks |= in[old].marks;
    return element;
  }

  /// Cooperative vector operations take offsets and strides as operands. Each offset directly follows its array.
  Value with_narrow_operands(Value old) {
    auto with = operands(in.operands(old));
    for (size_t i = 1; i < with.size(); ++i) {
      if (!with[i].is_value()) continue;
      const Expr number = expr(with[i].value());
      if (number.type().kind != ir::Kind::integer || number.type().bits != 64) continue;
      if (with[i - 1].is_value() && out.type_of(with[i - 1].value()).is_address()) {
        with[i - 1] = moved(expr(with[i - 1].value()), number).id();
        with[i] = out.u32(0);
      } else {
        with[i] = number.to(ir::uint_type).id();
      }
    }
    return copy_as(old, in[old].op(), type(in.type_id(old)), with);
  }

  Value rewrite(Value old) override {
    const spv::Op op = op_of(old);
    if (op == spv::OpAccessChain) return access(old);
    if (op == spv::OpArrayLength) {
      return b.convert(b.emit(op, ir::uint_type, operands(in.operands(old))), type(in.type_id(old)));
    }
    return group_of(old) == Group::vector_access ? with_narrow_operands(old) : copy(old);
  }
};

SPVDSL_INLINE ir::Module lower_wide_indices(const ir::Module& module) { return WideIndexLowering(module).run(); }

}  // namespace spvdsl::detail::passes

// Lowers tensors. A tensor becomes a storage buffer at the same binding, which holds its sizes as uints, padded to a
// multiple of 16 bytes, and then its packed elements. A bool takes one byte.
//
// Each coordinate is checked against its size, so an access never spills into the next row. As with native tensors, a
// read that is out of bounds gives the value asked for, or zero, and such a write does nothing.
#include "spvdsl/ir/build/tensors.hpp"
#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/lower/passes.hpp"
#include "spvdsl/passes/rewrite/idioms.hpp"
#include "spvdsl/passes/rewrite/inlining.hpp"

namespace spvdsl::detail::passes {

/// Where a run of elements starts in a lowered tensor.
class TensorRun {
 public:
  TensorRun(Expr tensor, Expr coordinates) : elements_(tensor[1U]) {
    const uint32_t rank = coordinates.type().length;
    inside_ = tensor.with(tensor.module().boolean(true));
    for (uint32_t i = 0; i < rank; ++i) {
      const Expr size = tensor[0U][i].load();
      const Expr at = coordinates[i];
      inside_ = i == 0 ? at < size : inside_ & (at < size);
      first_ = i == 0 ? at : (first_ * size) + at;
      room_ = size - at;
    }
  }

  Expr holds(Expr i) const { return i.known() == 0 ? inside_ : inside_ & (i < room_); }
  Expr element(Expr i) const { return elements_[first_ + i]; }

 private:
  Expr elements_, inside_, first_, room_;
};

class TensorLowering final : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  bool holds_tensors(TypeId old) const {
    return in[ir::innermost(in, in[old].kind == ir::Kind::pointer ? in[old].element : old)].kind == ir::Kind::tensor;
  }

  TypeId rewrite_type(TypeId old) override {
    const ir::Type source = in[old];
    if (source.kind == ir::Kind::pointer && holds_tensors(old)) {
      if (source.storage != spv::StorageClassUniformConstant) out.refuse("a tensor in a variable cannot be lowered");
      return out.pointer(type(source.element), spv::StorageClassStorageBuffer, source.access);
    }
    if (source.kind != ir::Kind::tensor) return copy_type(old);
    const TypeId element = source.element == ir::bool_type ? out.integer(8, false) : type(source.element);
    const auto header = static_cast<uint32_t>(ir::round_up(uint64_t{4} * source.length, 16));
    return out.structure(
        {.name = out.add_text("tensor"),
         .members = {{out.array(ir::uint_type, source.length, 4), out.add_text("sizes"), 0},
                     {out.runtime_array(element, out[element].bits / 8U), out.add_text("elements"), header}},
         .is_block = true});
  }

  TensorRun run_of(Value old) {
    const Expr tensor = operand(old, Role::tensor);
    return {tensor, operand(old, Role::coordinates)};
  }

  bool unrolls(TypeId array) const { return out[array].length <= 16; }

  Value read(Value old) {
    const TensorRun run = run_of(old);
    const TypeId result = type(in.type_id(old));
    const TypeId scalar = ir::innermost(out, result);
    // A read's only option is the value for elements that are out of bounds.
    const Expr outside = ir::has_operand(in, old, Role::options) ? operand(old, Role::options) : expr(out.zero(scalar));
    const auto element = [&](Expr i) {
      return guarded(run.holds(i), outside, [&] { return run.element(i).load().to(scalar); });
    };
    if (result == scalar) return element(u32(0));
    const Expr elements = local(b, result);
    repeat(expr(out.length_of(result)), unrolls(result), [&](Expr i) {
      const Expr found = element(i);
      elements[i].store(found);
    });
    return elements.load();
  }

  void write(Value old) {
    const TensorRun run = run_of(old);
    const Expr data = operand(old, Role::value);
    const auto put = [&](Expr i, Expr element) {
      when(run.holds(i), [&] {
        const Expr place = run.element(i);
        place.store(element.to(place.type().element));
      });
    };
    if (!data.type().is_array()) return put(u32(0), data);
    const Expr elements = spill(data);
    repeat(expr(out.length_of(data.type_id())), unrolls(data.type_id()), [&](Expr i) { put(i, elements[i].load()); });
  }

  /// A buffer cannot be passed to a function, so a function that takes a tensor is inlined.
  Value call(Value old) {
    const ir::OperandView arguments = ir::operands_from(in, old, Role::arguments);
    bool takes_tensors = false;
    for (const ir::Operand each : arguments) takes_tensors = takes_tensors || holds_tensors(in.type_id(each.value()));
    return takes_tensors ? inline_call(*this, ir::operand(in, old, Role::callee).function(), values(arguments))
                         : copy(old);
  }

  Value rewrite(Value old) override {
    switch (op_of(old)) {
      case spv::OpLoad: return holds_tensors(in.type_id(old)) ? operand(old, Role::pointer).id() : copy(old);
      case spv::OpFunctionCall: return call(old);
      case spv::OpTensorQuerySizeARM: {
        const Expr sizes = operand(old, Role::tensor)[0U];
        return sizes[operand(old, Role::dimension)].load();
      }
      case spv::OpTensorReadARM: return read(old);
      case spv::OpTensorWriteARM: write(old); return {};
      default: return copy(old);
    }
  }
};

SPVDSL_INLINE ir::Module lower_tensors(const ir::Module& module) { return TensorLowering(module).run(); }

}  // namespace spvdsl::detail::passes

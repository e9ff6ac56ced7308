// A tensor becomes a storage buffer at the same binding: its sizes as uints, padded to a multiple of 16 bytes, then its
// packed elements, a bool taking one byte. Each coordinate is checked, so that no access spills into the next row.
#include "spvdsl/ir/build/tensors.hpp"
#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/ir/ops/opcodes.hpp"
#include "spvdsl/passes/lower/numeric/arithmetic.hpp"
#include "spvdsl/passes/lower/passes.hpp"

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
    const Expr tensor = operand(old, 0);
    return {tensor, operand(old, 1)};
  }

  bool unrolls(TypeId array) const { return out[array].length <= 16; }

  Value read(Value old) {
    const TensorRun run = run_of(old);
    const TypeId result = type(in.type_id(old));
    const TypeId scalar = ir::innermost(out, result);
    const Expr outside = in.operands(old).size() > 3 ? operand(old, 3) : expr(out.zero(scalar));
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
    const Expr data = operand(old, 2);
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

  /// Buffers cannot be passed to functions.
  Value call(Value old) {
    const ir::OperandView with = in.operands(old);
    bool takes_tensors = false;
    for (const ir::Operand each : with.from(1))
      takes_tensors = takes_tensors || holds_tensors(in.type_id(each.value()));
    return takes_tensors ? inline_call(with[0].function(), values(with.from(1))) : copy(old);
  }

  Value rewrite(Value old) override {
    switch (op_of(old)) {
      case spv::OpLoad: return holds_tensors(in.type_id(old)) ? operand(old, 0).id() : copy(old);
      case spv::OpFunctionCall: return call(old);
      case spv::OpTensorQuerySizeARM: {
        const Expr sizes = operand(old, 0)[0U];
        return sizes[operand(old, 1)].load();
      }
      case spv::OpTensorReadARM: return read(old);
      case spv::OpTensorWriteARM: write(old); return {};
      default: return copy(old);
    }
  }
};

SPVDSL_INLINE ir::Module lower_tensors(const ir::Module& module) { return TensorLowering(module).run(); }

class TensorSplitting final : public Rewriter {
 public:
  TensorSplitting(const ir::Module& source, const Target& target) : Rewriter(source), target_(target) {}

 private:
  bool is_too_long(TypeId data) const {
    if (!in[data].is_array()) return false;
    const uint32_t length = fixed_length(data);
    const uint32_t bytes = length * (in[data].element == ir::bool_type ? 1U : in[in[data].element].bits / 8U);
    return (target_.max_tensor_access_length != 0 && length > target_.max_tensor_access_length) ||
           (target_.max_tensor_access_bytes != 0 && bytes > target_.max_tensor_access_bytes);
  }

  /// A coordinate that would wrap stays out of bounds.
  Value moved(Expr coordinates, Expr by) {
    const uint32_t last = coordinates.type().length - 1;
    return b.insert(coordinates, last, saturating_add(coordinates[last], by));
  }

  Value rewrite(Value old) override {
    const bool reads = op_of(old) == spv::OpTensorReadARM;
    if (!reads && op_of(old) != spv::OpTensorWriteARM) return copy(old);
    const TypeId data = in.type_id(reads ? old : in.operands(old).value(2));
    if (!is_too_long(data)) return copy(old);
    auto with = operands(in.operands(old));
    const Expr coordinates = expr(with[1].value());
    const Expr elements = local(b, type(data), reads ? Value{} : with[2].value());
    repeat(u32(fixed_length(data)), true, [&](Expr i) {
      with[1] = moved(coordinates, i);
      if (!reads) with[2] = elements[i].load().id();
      const Value made = b.emit(in[old].op(), reads ? type(in[data].element) : TypeId{}, with);
      if (reads) elements[i].store(made);
    });
    return reads ? elements.load().id() : Value{};
  }

  const Target& target_;
};

SPVDSL_INLINE ir::Module split_tensor_accesses(const ir::Module& module, const Target& target) {
  return TensorSplitting(module, target).run();
}

}  // namespace spvdsl::detail::passes

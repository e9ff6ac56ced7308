// Turns prints and assertions into records in a log and, in checked mode, checks every index and cooperative access.
// A kernel that stays in bounds computes what it did before.
//
// A bad index is replaced by 0, so that the pointer is valid, and writes through that pointer are skipped. Nothing
// returns early, so barriers are still reached. Plain loads go ahead: under a branch, lavapipe would drop the
// replacement as redundant, and then load from a uniform address although no invocation took the branch.
#include "spvdsl/passes/safety/instrument.hpp"

#include <vector>

#include "spvdsl/ir/build/cooperative.hpp"
#include "spvdsl/ir/build/debugging.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"
#include "spvdsl/passes/rewrite/idioms.hpp"
#include "spvdsl/passes/safety/log_writer.hpp"

namespace spvdsl::detail::passes {

class Instrumentation : public Rewriter {
 public:
  Instrumentation(const ir::Module& source, bool checked, KernelLog& log)
      : Rewriter(source), checked_(checked), log_(b, log), in_range_(source.value_count()) {}

 private:
  Value rewrite(Value old) override {
    if (ir::is_print(in, old)) {
      log_.write(in[old].op() == ir::own::OpFailure, in[ir::Text{ir::operand(in, old, Role::format).word}],
                 values(ir::operands_from(in, old, Role::arguments)));
      return {};
    }
    if (ir::is_bounds_note(in, old)) return checked_ ? position_in_view(old) : operand(old, Role::position);
    if (!checked_ || in[old].phase != ir::Phase::run_time) return copy(old);
    switch (const spv::Op op = op_of(old)) {
      case spv::OpAccessChain: return access(old);
      case spv::OpVectorExtractDynamic: return component(old);
      case spv::OpCooperativeMatrixLoadKHR: return matrix_access(old, in.type_id(old));
      case spv::OpCooperativeMatrixStoreKHR: return matrix_access(old, in.type_id(ir::input(in, old, Role::matrix)));
      case spv::OpCooperativeVectorLoadNV: return vector_access(old, in.type_id(old));
      case spv::OpCooperativeVectorStoreNV: return vector_access(old, in.type_id(ir::input(in, old, Role::vector)));
      case spv::OpCooperativeVectorMatrixMulNV:
      case spv::OpCooperativeVectorMatrixMulAddNV: return product(old);
      case spv::OpCooperativeVectorOuterProductAccumulateNV:
      case spv::OpCooperativeVectorReduceSumAccumulateNV:
        return copy_if(check_multiple(operand(old, Role::offset), u32(16), "offset"), old);
      default:
        return op == spv::OpStore || group_of(old) == Group::atomic ? copy_if(in_range(old, Role::pointer), old)
                                                                    : copy(old);
    }
  }

  /// Whether all indices behind an operand, which is a pointer or a position, were in range.
  Expr in_range(Value old, Role role) {
    const Value known = in_range_[ir::input(in, old, role).index];
    return expr(known ? known : out.boolean(true));
  }

  Expr check(Expr index, Expr length) {
    const TypeId common = out.integer(index.type().bits == 64 ? 64 : length.type().bits, false);
    const Expr unsigned_index = index.to(common);
    const Expr ok = unsigned_index < length.to(common);
    when(~ok, [&] { log_.write(true, "index %d is out of range for a length of %u", {as_written(index), length}); });
    return ok;
  }

  Expr check_multiple(Expr bytes, Expr alignment, const std::string& what) {
    const Expr ok = equal(bytes % alignment.to(bytes.type_id()), 0);
    when(~ok,
         [&] { log_.write(true, "the " + what + " is %u bytes, and must be a multiple of %u", {bytes, alignment}); });
    return ok;
  }

  /// The C++ front end casts every index to unsigned. A report shows it from before the cast, so that -1 reads as -1.
  Expr as_written(Expr index) {
    if (out[index.id()].op() != spv::OpBitcast) return index;
    const Expr source = expr(ir::input(out, index, Role::x));
    return source.type().kind == ir::Kind::integer ? source : index;
  }

  /// None for a struct, for an array behind a device address, and for an unsized array of resources.
  Value length_of(Expr pointer) {
    const TypeId whole = pointer.type().element;
    switch (out[whole].kind) {
      case ir::Kind::structure: return {};
      case ir::Kind::coop_matrix: return ir::matrix_length(b, whole);
      case ir::Kind::runtime_array:
        if (pointer.type().is_address() || out[pointer.id()].op() != spv::OpAccessChain) return {};
        return b.array_length(pointer, out.header.indexing_64bit ? 64 : 32);
      default: return out.length_of(whole);
    }
  }

  Expr check_in(Expr pointer, Expr index) {
    const Value length = length_of(pointer);
    return length ? check(index, expr(length)) : expr(out.boolean(true));
  }

  Expr position_in_view(Value old) {
    const Expr position = operand(old, Role::position);
    const Expr index = operand(old, Role::index);
    const Expr ok = check(index, operand(old, Role::length));
    in_range_[old.index] = ok;
    return choose(ok, position, position - index.to(position.type_id()));
  }

  Value access(Value old) {
    const Expr base = operand(old, Role::pointer);
    const Expr index = operand(old, Role::index);
    const Expr ok = check_in(base, index);
    in_range_[old.index] = both(both(in_range(old, Role::pointer), in_range(old, Role::index)), ok);
    const Value made = b.access(base, ok.known() == 1 ? index : choose(ok, index, index.like(0)));
    out.edit(made).marks |= in[old].marks;
    return made;
  }

  Value component(Value old) {
    const Expr vector = operand(old, Role::composite);
    const Expr index = operand(old, Role::index);
    return b.extract(vector, choose(check(index, expr(out.length_of(vector.type_id()))), index, index.like(0)));
  }

  Value copy_if(Expr ok, Value old) {
    if (ok.known() == 1) return copy(old);
    const TypeId result = type(in.type_id(old));
    if (!result) {
      when(ok, [&] { copy(old); });
      return {};
    }

    return guarded(ok, expr(b.zero(result)), [&] { return expr(copy(old)); });
  }

  uint32_t element_bytes(Expr array) const {
    const ir::Type whole = out[array.type().element];
    const ir::Type element = out[whole.element];
    return whole.stride != 0 ? whole.stride : element.bits / 8U * (element.is_vector() ? element.length : 1);
  }

  /// The pointer to the first element has been checked already. This checks the last element, and the alignment.
  Value matrix_access(Value old, TypeId old_matrix) {
    const Value first = ir::input(in, old, Role::pointer);
    if (op_of(first) != spv::OpAccessChain) return copy(old);
    const Expr array = operand(first, Role::pointer);
    const Expr start = operand(first, Role::index);
    const ir::MatrixShape shape = out.shape_of(type(old_matrix));
    const Expr by_rows = equal(operand(old, Role::layout), 0);
    const Expr rows = expr(shape.rows).to(start.type_id());
    const Expr columns = expr(shape.columns).to(start.type_id());
    const Expr stride = operand(old, Role::stride).to(start.type_id());
    const Expr last_run = start + (choose(by_rows, rows, columns) - 1) * stride;
    const Expr run_bytes = choose(by_rows, columns, rows) * (in[old_matrix].bits / 8U);
    Expr ok = both(in_range(old, Role::pointer), check_in(array, last_run + (run_bytes - 1) / element_bytes(array)));
    const Expr alignment = choose(run_bytes < 16, run_bytes, run_bytes.like(16));
    ok = both(ok, check_multiple(start * element_bytes(array), alignment, "offset"));
    return copy_if(both(ok, check_multiple(stride * element_bytes(array), alignment, "stride")), old);
  }

  Value vector_access(Value old, TypeId old_vector) {
    const Expr bytes = expr(out.length_of(type(old_vector))) * (in[old_vector].bits / 8U);
    return copy_if(check_bytes(old, Role::pointer, Role::offset, bytes, 16), old);
  }

  /// Checks that the offset is aligned, and that the array has this many bytes from there on.
  Expr check_bytes(Value old, Role array_role, Role offset_role, Expr bytes, uint32_t alignment) {
    const Expr array = operand(old, array_role);
    const Expr offset = operand(old, offset_role);
    const Expr fits = check_in(array, (offset + bytes.to(offset.type_id()) - 1) / element_bytes(array));
    return both(both(in_range(old, array_role), fits), check_multiple(offset, u32(alignment), "offset"));
  }

  /// The size of one element. An interpretation that is still a specialisation constant counts as the smallest, a byte.
  uint32_t interpreted_bytes(Value old, Role interpretation) {
    const auto known = operand(old, interpretation).known();
    return known ? out[ir::type_of(out, static_cast<Component>(*known))].bits / 8U : 1;
  }

  /// Only the driver knows the size of an optimal layout, so the check asks only for room for every element.
  Value product(Value old) {
    const auto number = [&](Role role) { return operand(old, role).to(ir::uint_type); };
    const Expr rows = number(Role::rows), depth = number(Role::columns), layout = number(Role::layout);
    const Expr by_rows = equal(layout, u32(spv::CooperativeVectorMatrixLayoutRowMajorNV));
    const Expr line = choose(by_rows, depth, rows) * interpreted_bytes(old, Role::interpretation);
    const Expr is_plain = layout <= u32(spv::CooperativeVectorMatrixLayoutColumnMajorNV);
    const Expr stride = number(Role::stride);
    const Expr last_line = (choose(by_rows, rows, depth) - 1) * choose(is_plain, stride, line);
    Expr ok = check_bytes(old, Role::weights, Role::offset, last_line + line, 64);
    ok = both(ok, check_multiple(choose(is_plain, stride, u32(0)), u32(16), "stride"));
    if (ir::has_operand(in, old, Role::bias))
      ok = both(ok, check_bytes(old, Role::bias, Role::bias_offset,
                                rows * interpreted_bytes(old, Role::bias_interpretation), 16));
    return copy_if(ok, old);
  }

  bool checked_;
  LogWriter log_;
  /// For a pointer or a position of `in`, a bool of `out`; none where it is certain.
  std::vector<Value> in_range_;
};

SPVDSL_INLINE bool prints(const ir::Module& module) {
  return ir::any_instruction(module, [&](Value id) { return ir::is_print(module, id); });
}

SPVDSL_INLINE ir::Module instrument(const ir::Module& module, bool checked, KernelLog& log) {
  return Instrumentation(module, checked, log).run();
}

SPVDSL_INLINE void remove_bounds_notes(ir::Module& module) {
  for (Value id{1}; id.index < module.value_count(); ++id.index) {
    const ir::OperandView operands = module.operands(id);
    for (uint32_t i = 0; i < operands.size(); ++i) {
      if (!operands[i].is_value() || !ir::is_bounds_note(module, operands.value(i))) continue;
      module.set_operand(id, i, ir::operand(module, operands.value(i), Role::position));
    }
  }
  for (Value id{1}; id.index < module.value_count(); ++id.index) {
    if (ir::is_bounds_note(module, id)) module.edit(id).code = spv::OpCopyObject;  // unused, and so removed
  }
  remove_dead_code(module);
}

}  // namespace spvdsl::detail::passes

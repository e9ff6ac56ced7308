// How far an access through a tensor layout reaches. A layout or a view is opaque, so each gets a twin made of numbers,
// which follows it through variables.
#pragma once

#include <map>
#include <optional>

#include "spvdsl/ir/build/cooperative.hpp"
#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/passes/lower/matrix/tensor_addressing.hpp"
#include "spvdsl/passes/safety/checks/demand.hpp"

namespace spvdsl::detail::passes {

class TensorReach {
 public:
  /// With `only_bounds`, a demand is one that suffices for the access, and may ask for more than it needs.
  TensorReach(Rewriter& pass, bool only_bounds) : pass_(pass), only_bounds_(only_bounds) {}

  /// Such a call must be inlined, since a twin has no parameter to travel in.
  bool passes_addressing(Value call) const {
    const auto carries = [&](Value each) {
      const ir::Type type = pass_.in.type_of(each);
      return is_addressing(type.kind == ir::Kind::pointer ? pass_.in[type.element] : type);
    };
    bool found = carries(call);
    for (const ir::Operand each : ir::operands_from(pass_.in, call, Role::arguments)) found |= carries(each.value());
    return found;
  }

  /// Call it with each copied instruction.
  void follow(Value old, Value made) {
    const spv::Op op = pass_.op_of(old);
    const ir::Type type = pass_.in.type_of(old);
    if (op == spv::OpStore) {
      const Expr stored = pass_.operand(old, Role::stored);
      const auto variable = twins_.find(pass_.operand(old, Role::pointer).id().index);
      if (variable != twins_.end()) variable->second.store(twin_of(stored));
    } else if (op == spv::OpVariable && is_addressing(pass_.in[type.element])) {
      const TypeId held = pass_.out.type_of(made).element;
      const Expr first = pass_.in.operands(old).empty() ? initial(held) : twin_of(pass_.operand(old, Role::initial));
      twins_[made.index] = pass_.in[old].phase == ir::Phase::run_time
                               ? spill(first)
                               : first.with(pass_.b.global(first.type_id(), spv::StorageClassPrivate, {}, 0, first));
    } else if (is_addressing(type)) {
      follow_value(old, made);
    }
  }

  /// `start` is the element of the array that the access counts from.
  std::optional<Demand> demand_of(Value old, Expr start, Expr length, uint32_t element_bytes) {
    const std::optional<TensorAccess> access = access_of(old);
    if (!access) return std::nullopt;
    const auto last_element = [&](Expr index) {
      const Expr unit = start.like(unit_bytes(old));
      const Expr last_byte = saturating_reach(unit - 1, index.to(start.type_id()), unit);
      return saturating_reach(start, start.like(1), last_byte / element_bytes);
    };
    Demand whole = demand_index(last_element(farthest(*access)), length);
    if (only_bounds_) return whole;
    // A tensor may be declared larger than its memory, and be accessed only where it has some.
    const Expr last = guarded(~whole.holds, start, [&] { return last_element(farthest_accessed(*access, old)); });
    return demand_index(last, length);
  }

 private:
  static bool is_addressing(const ir::Type& type) {
    return type.op() == spv::OpTypeTensorLayoutNV || type.op() == spv::OpTypeTensorViewNV;
  }

  uint32_t number(Value constant) const { return static_cast<uint32_t>(pass_.out.known(constant).value_or(0)); }
  uint32_t rank_of(TypeId made) const { return number(ir::addressing_type(pass_.out, made).rank); }

  Expr initial(TypeId made) {
    return initial_addressing(pass_.b, pass_.out[made].op() == spv::OpTypeTensorViewNV, rank_of(made));
  }

  /// One that was kept in an array has none. It counts as new, and so as reaching only the first element.
  Expr twin_of(Expr made) {
    const auto found = twins_.find(made.id().index);
    return found != twins_.end() ? found->second : initial(made.type_id());
  }

  void follow_value(Value old, Value made) {
    const spv::Op op = pass_.op_of(old);
    if (op == spv::OpLoad) {
      const auto variable = twins_.find(pass_.operand(old, Role::pointer).id().index);
      if (variable != twins_.end()) twins_[made.index] = variable->second.load();
    } else if (op == spv::OpCopyObject) {
      twins_[made.index] = twin_of(pass_.operand(old, Role::x));
    } else if (op == spv::OpSelect) {
      const Expr if_true = twin_of(pass_.operand(old, Role::if_true));
      const Expr if_false = twin_of(pass_.operand(old, Role::if_false));
      twins_[made.index] = if_true.with(pass_.b.select(pass_.operand(old, Role::condition), if_true, if_false));
    } else if (pass_.group_of(old) == Group::tensor_addressing && ir::has_operand(pass_.in, old, Role::addressing)) {
      twins_[made.index] =
          changed_addressing(op, twin_of(pass_.operand(old, Role::addressing)), rank_of(pass_.out.type_id(made)),
                             pass_.values(ir::operands_from(pass_.in, old, Role::arguments)));
    }
  }

  bool has_view(Value old) const {
    return (ir::flags_of(pass_.in, old) & spv::TensorAddressingOperandsTensorViewMask) != 0;
  }

  std::optional<TensorAccess> access_of(Value old) {
    const Expr layout = pass_.operand(old, Role::addressing);
    TensorAccess access{twin_of(layout), rank_of(layout.type_id())};
    access.clamp =
        static_cast<spv::TensorClampMode>(number(ir::addressing_type(pass_.out, layout.type_id()).clamp_mode));
    access.writes = pass_.op_of(old) == spv::OpCooperativeMatrixStoreTensorNV;
    if (!has_view(old)) return access;
    const Expr view = pass_.operand(old, Role::options);
    const ir::AddressingType form = ir::addressing_type(pass_.out, view.type_id());
    access.view = twin_of(view);
    access.view_has_dimensions = number(form.has_dimensions) != 0;
    for (const Value each : form.permutation) access.permutation.push_back(number(each));
    // Lowering refuses such a view.
    if (!access.view_has_dimensions && access.permutation.size() != access.rank) return std::nullopt;
    return access;
  }

  /// Of a component, or of a block if the access decodes.
  uint64_t unit_bytes(Value old) const {
    const ir::Module& in = pass_.in;
    if ((ir::flags_of(in, old) & spv::TensorAddressingOperandsDecodeFuncMask) == 0)
      return in.type_of(ir::input(in, old, Role::matrix)).bits / 8U;
    const ir::FunctionId decode = ir::operands_from(in, old, Role::options)[has_view(old) ? 1 : 0].function();
    const TypeId block = in.type_of(in[decode].parameter(0)).element;
    return ir::round_up(ir::size_of(in, block), ir::alignment_of(in, block, in.declaration(block).packing));
  }

  /// The greatest index in the slice, or in the tensor if coordinates are clamped to that.
  static Expr farthest(const TensorAccess& access) {
    Expr index = access.layout[0U].like(0);
    for (uint32_t i = 0; i < access.rank; ++i) {
      const TensorAxis axis = axis_of(access, i);
      const auto last_of = [](Expr count) { return extended(GLSLstd450UMax, count, 1) - 1; };
      const Expr last = access.clamp == spv::TensorClampModeUndefined
                            ? saturating_reach(axis.offset, index.like(1), last_of(axis.span))
                            : last_of(axis.size);
      index = saturating_reach(index, axis.stride, last / extended(GLSLstd450UMax, axis.block_size, 1));
    }
    return index;
  }

  Expr farthest_accessed(const TensorAccess& access, Value old) {
    const ir::MatrixShape shape = pass_.out.shape_of(pass_.operand(old, Role::matrix).type_id());
    const Expr rows = pass_.expr(shape.rows).to(ir::uint_type), columns = pass_.expr(shape.columns).to(ir::uint_type);
    const Expr greatest = spill(pass_.u32(0));
    repeat(rows * columns, false, [&](Expr cell) {
      const Expr row = cell / columns;
      const TensorPosition place = locate(access, row, cell % columns, columns);
      const Expr index = choose(both(place.in_view, place.in_tensor), place.index, cell.like(0));
      greatest.store(extended(GLSLstd450UMax, greatest.load(), index));
    });
    return greatest.load();
  }

  Rewriter& pass_;
  bool only_bounds_;
  /// By the index of a layout, a view, or a variable that holds one, in the pass's result.
  std::map<uint32_t, Expr> twins_;
};

}  // namespace spvdsl::detail::passes

// Lowers cooperative matrices by spreading them over the invocations of their scope. In each invocation a matrix
// becomes an array of the elements that it holds, and matrix_grid.hpp says which those are. SPIR-V leaves that choice
// to the driver, so any choice is correct.
//
// Element access and arithmetic stay within the invocation, and so may run under divergent control flow. Products are
// summed in at least 32 bits and rounded once, and only the addition of C saturates.
#include <algorithm>
#include <bit>

#include "spvdsl/passes/lower/fit.hpp"
#include "spvdsl/passes/lower/matrix/decoding.hpp"
#include "spvdsl/passes/lower/matrix/matrix_algebra.hpp"
#include "spvdsl/passes/lower/matrix/tensor_addressing.hpp"
#include "spvdsl/passes/lower/passes.hpp"

namespace spvdsl::detail::passes {

class MatrixSpreading final : public Rewriter {
 public:
  MatrixSpreading(const ir::Module& source, const Target& target) : Rewriter(source) {
    const uint32_t certain_size = target.subgroup_size_is_certain ? target.subgroup_size : in.header.subgroup_size;
    subgroup_.size = subgroup_.smallest_size = certain_size != 0 ? certain_size : smallest_subgroup;
    bool shuffles = false;
    workgroup_.is_workgroup = true;
    for (const TypeId matrix : matrix_types(in)) {
      const Sides sides = sides_of(matrix);
      TeamShape& team = sides.in_workgroup ? workgroup_ : subgroup_;
      team.width_limit = grid_width_for(team.width_limit, sides.width);
      if (sides.in_workgroup) team.size = team.smallest_size = workgroup_size();
      shuffles = shuffles || !sides.in_workgroup;
    }
    if (!shuffles) return;
    serves_any_subgroup_ = certain_size == 0;
    out.header.subgroup_size = certain_size;
    out.header.full_subgroups = true;
    ask_to_reconverge(target.reconvergence);
  }

 private:
  static constexpr uint32_t smallest_subgroup = 4, largest_subgroup = 128;

  struct Sides {
    uint32_t height, width;
    bool in_workgroup;
  };

  // A shuffle reads nothing from an invocation that is still in a branch, and Vulkan by itself promises that they meet
  // again only where the whole workgroup does.
  void ask_to_reconverge(Reconvergence offered) {
    if (offered == Reconvergence::none) return;
    const spv::ExecutionMode mode = offered == Reconvergence::maximal ? spv::ExecutionModeMaximallyReconvergesKHR
                                                                      : spv::ExecutionModeSubgroupUniformControlFlowKHR;
    std::vector<ir::ExecutionMode>& modes = out.header.modes;
    if (std::ranges::count(modes, mode, &ir::ExecutionMode::mode) == 0) modes.push_back({mode});
  }

  Sides sides_of(TypeId old) const {
    const ir::MatrixShape shape = in.shape_of(old);
    const auto number = [&](Value each) {
      return in.is_constant(each) ? fixed(each, {}) : fixed(each, "the shape of " + in.name_of(old));
    };
    return {number(shape.rows), number(shape.columns), number(shape.scope) == spv::ScopeWorkgroup};
  }

  uint32_t workgroup_size() const {
    uint32_t size = 1;
    for (const Value side : in.header.workgroup_size)
      size *= side ? fixed(side, "the size of a workgroup that shares a matrix") : 1;
    return size;
  }

  const TeamShape& team_shape(TypeId old) const { return sides_of(old).in_workgroup ? workgroup_ : subgroup_; }
  Team team_for(TypeId old) { return {b, team_shape(old), scratch_}; }
  bool is_matrix(Value old) const { return in.type_of(old).kind == ir::Kind::coop_matrix; }
  uint32_t rank_of(TypeId addressing) const {
    return fixed(ir::addressing_type(in, addressing).rank, "a number of dimensions");
  }

  TypeId rewrite_type(TypeId old) override {
    const ir::Type source = in[old];
    if (source.op() == spv::OpTypeTensorLayoutNV || source.op() == spv::OpTypeTensorViewNV) {
      return out.array(ir::uint_type, addressing_length(source.op() == spv::OpTypeTensorViewNV, rank_of(old)));
    }
    if (source.kind != ir::Kind::coop_matrix) return aliases_.without_restrict(copy_type(old));
    const Sides sides = sides_of(old);
    return out.array(type(source.element), team_shape(old).capacity(sides.height, sides.width));
  }

  /// The most invocations that can share a matrix. In a workgroup that is smaller than a subgroup, that is all of them.
  uint32_t largest_team() const {
    uint64_t invocations = 1;
    for (const Value side : in.header.workgroup_size) {
      invocations *= side ? std::min<uint64_t>(in.known(side).value_or(largest_subgroup), largest_subgroup) : 1;
    }
    const bool is_a_size = std::has_single_bit(invocations) && invocations >= smallest_subgroup;
    return is_a_size && invocations < largest_subgroup ? static_cast<uint32_t>(invocations) : largest_subgroup;
  }

  // Slots stay in registers only if the loops over them have literal bounds, and not every driver folds the subgroup
  // size before it unrolls. So where the size is not known, the whole program is copied once for each possible size,
  // and the entry point chooses a copy.
  ir::FunctionId rewrite_program() override {
    if (!serves_any_subgroup_) return copy_program();
    const ir::FunctionId entry = out.add_function("main", ir::void_type, {});
    b.cursor = b.end_of(out[entry].body);
    const uint32_t largest = largest_team();
    const Expr size = expr(b.load(b.builtin_input(spv::BuiltInSubgroupSize, ir::uint_type)));
    const ir::RegionId cases = b.switch_on(largest < largest_subgroup ? least(size, u32(largest)) : size);
    for (; subgroup_.size <= largest; subgroup_.size *= 2) {
      const ir::FunctionId version = copy_program();
      b.inside(b.add_case(cases, {out.u32(subgroup_.size)}, false), [&] {
        b.call(version, {});
        b.leave(cases);
      });
    }
    return entry;
  }

  Share share_of(Value old) {
    const Sides sides = sides_of(in.type_id(old));
    return {spill(value(old)), u32(sides.height), u32(sides.width)};
  }
  Share share_at(Value old, Role role) { return share_of(ir::input(in, old, role)); }

  /// Builds the matrix that `old` gives, by calling `element(cell)` for each of this invocation's elements.
  template <class Element>
  Value result_of(Value old, const Team& team, Element&& element) {
    const Sides sides = sides_of(in.type_id(old));
    return generate(team, type(in.type_of(old).element), sides.height, sides.width, element).slots.load();
  }

  Value splat(Value old) {
    const Expr scalar = operand(old, Role::x);
    const TypeId array = type(in.type_id(old));
    if (out.is_constant(scalar) && out.bits_of(scalar) == 0) return out.zero(array);
    if (out.is_static(scalar)) return b.construct(array, std::vector<Value>(out[array].length, scalar));
    return result_of(old, team_for(in.type_id(old)), [&](const Cell&) { return scalar; });
  }

  /// The instruction's operands, each matrix in a variable.
  ir::SmallList<ir::Operand> spilled_operands(Value old) {
    auto with = operands(in.operands(old));
    for (uint32_t i = 0; i < with.size(); ++i) {
      if (with[i].is_value() && is_matrix(in.operands(old).value(i))) with[i] = spill(expr(with[i].value())).id();
    }
    return with;
  }

  ir::SmallList<ir::Operand> in_slot(Value old, ir::SmallList<ir::Operand> spilled, Expr slot) {
    for (uint32_t i = 0; i < spilled.size(); ++i) {
      if (spilled[i].is_value() && is_matrix(in.operands(old).value(i)))
        spilled[i] = expr(spilled[i].value())[slot].load().id();
    }
    return spilled;
  }

  Value by_element(Value old) {
    const TypeId scalar = type(in.type_of(old).element);
    const spv::Op product = out[scalar].of_floats() ? spv::OpFMul : spv::OpIMul;
    const spv::Op op = in[old].op() == spv::OpMatrixTimesScalar ? product : in[old].op();
    const auto spilled = spilled_operands(old);
    return result_of(old, team_for(in.type_id(old)), [&](const Cell& cell) {
      return expr(copy_as(old, op, scalar, in_slot(old, spilled, cell.slot)));
    });
  }

  Value per_element(Value old) {
    const Team team = team_for(in.type_id(old));
    const auto spilled = spilled_operands(old);
    const Share source = share_at(old, Role::matrix);
    const auto at = [&](Role role) { return ir::position_of(spv::OpCooperativeMatrixPerElementOpNV, role); };
    return result_of(old, team, [&](const Cell& cell) {
      const auto with = in_slot(old, spilled, cell.slot);
      const Expr element = expr(with[at(Role::matrix)].value());
      ir::SmallList<Value> arguments{cell.row, cell.column, element};
      for (size_t i = at(Role::arguments); i < with.size(); ++i) arguments.push_back(with[i].value());
      // The function may write to memory, so it is called only for elements that exist.
      return guarded(team.has_row(source, cell.row), element,
                     [&] { return expr(b.call(with[at(Role::callee)].function(), arguments)); });
    });
  }

  Value mul_add(Value old) {
    const Team team = team_for(in.type_id(old));
    const TypeId scalar = type(in.type_of(old).element);
    const TypeId work = working_type(out, scalar);
    const bool saturates = is_saturating(in, old);
    const Share left = converted(team, share_at(old, Role::x), work);
    const Share right = converted(team, share_at(old, Role::y), work);
    const Share addend = share_at(old, Role::addend);
    const Share sums = generate(team, work, known_side(addend.height), known_side(addend.width), [&](const Cell& cell) {
      return saturates ? expr(out.zero(work)) : addend.slots[cell.slot].load().to(work);
    });
    accumulate_product(team, left, right, sums);
    return result_of(old, team, [&](const Cell& cell) {
      const Expr sum = sums.slots[cell.slot].load();
      return saturates ? saturating_add(addend.slots[cell.slot].load(), sum) : sum.to(scalar);
    });
  }

  Value reduce(Value old) {
    const Team team = team_for(in.type_id(old));
    const Sides sides = sides_of(in.type_id(old));
    const TypeId scalar = type(in.type_of(old).element);
    const uint32_t mask = ir::operand(in, old, Role::flags).word;
    const ir::FunctionId combiner = function(ir::operand(in, old, Role::callee).function());
    const auto combine = [&](Expr x, Expr y) { return expr(b.call(combiner, {x, y})); };
    Share share = share_at(old, Role::matrix);
    if (mask == spv::CooperativeMatrixReduce2x2Mask) share = reduce_quads(team, share, scalar, combine);
    // For the whole matrix, columns of equal row totals are combined in turn.
    if ((mask & spv::CooperativeMatrixReduceRowMask) != 0)
      share = reduce_rows(team, share, scalar, sides.width, combine);
    if ((mask & spv::CooperativeMatrixReduceColumnMask) != 0)
      share = reduce_columns(team, share, scalar, sides.height, combine);
    if (share.height.known() != sides.height || share.width.known() != sides.width) {
      out.refuse("this reduction cannot make " + in.name_of(in.type_id(old)));
    }
    return share.slots.load();
  }

  /// `place(cell)` gives whether to store an element, and at which byte.
  template <class Locate>
  void store_elements(const Team& team, const Share& share, const RawMemory& memory, Locate&& place) {
    const TypeId scalar = out[share.slots.type().element].element;
    const uint32_t sharers = memory.sharers(scalar);
    repeat(u32(sharers), false, [&](Expr turn) {
      team.each_cell(share, [&](const Cell& cell) {
        const std::pair<Expr, Expr> found = place(cell);
        Expr stores = both(found.first, team.has_row(share, cell.row));
        if (sharers > 1)
          stores = both(stores, equal(memory.position(found.second) / bytes_of(out[scalar]) % sharers, turn));
        when(stores, [&] { memory.store(share.slots[cell.slot].load(), found.second); });
      });
      if (sharers > 1) team.wait();
    });
  }

  /// Loads if `matrix` is the instruction itself, and stores otherwise.
  Value strided_access(Value old, Value matrix) {
    const bool loads = matrix == old;
    const uint32_t layout = fixed(ir::input(in, old, Role::layout), "a matrix's layout");
    if (layout > spv::CooperativeMatrixLayoutColumnMajorKHR)
      out.refuse("only row-major and column-major matrices can be lowered");
    const Expr pointer = operand(old, Role::pointer);
    const RawMemory memory(aliases_, pointer);
    const Expr stride = operand(old, Role::stride).to(ir::uint_type) * bytes_of(out[pointer.type().element]);
    const TypeId scalar = type(in.type_of(matrix).element);
    const auto offset = [&](Expr row, Expr column) {
      const Expr line = (layout == spv::CooperativeMatrixLayoutRowMajorKHR ? row : column) * stride;
      return line + ((layout == spv::CooperativeMatrixLayoutRowMajorKHR ? column : row) * bytes_of(out[scalar]));
    };
    const Team team = team_for(in.type_id(matrix));
    if (!loads) {
      store_elements(team, share_of(matrix), memory, [&](const Cell& cell) {
        return std::pair(expr(out.boolean(true)), offset(cell.row, cell.column));
      });
      return {};
    }
    const Share shape{{}, u32(sides_of(in.type_id(old)).height), {}};
    return result_of(old, team, [&](const Cell& cell) {
      return memory.load(scalar, offset(choose(team.has_row(shape, cell.row), cell.row, u32(0)), cell.column));
    });
  }

  TensorAccess tensor_access(Value old, bool writes) {
    const TypeId layout = in.type_id(ir::input(in, old, Role::addressing));
    TensorAccess access{
        operand(old, Role::addressing), rank_of(layout),
        static_cast<spv::TensorClampMode>(fixed(ir::addressing_type(in, layout).clamp_mode, "a clamp mode"))};
    access.writes = writes;
    if ((ir::flags_of(in, old) & spv::TensorAddressingOperandsTensorViewMask) == 0) return access;
    // The view is the first of the options.
    const ir::AddressingType view = ir::addressing_type(in, in.type_id(ir::input(in, old, Role::options)));
    access.view = operand(old, Role::options);
    access.view_has_dimensions = fixed(view.has_dimensions, "whether a view has dimensions") != 0;
    for (const Value each : view.permutation) access.permutation.push_back(fixed(each, "a permutation"));
    if (!access.view_has_dimensions && access.permutation.size() != access.rank) {
      out.refuse("a view without dimensions must have as many as its layout");
    }
    return access;
  }

  Value load_tensor(Value old) {
    const TensorAccess access = tensor_access(old, false);
    const bool decodes = (ir::flags_of(in, old) & spv::TensorAddressingOperandsDecodeFuncMask) != 0;
    const RawMemory memory(aliases_, operand(old, Role::pointer));
    const TypeId scalar = type(in.type_of(old).element);
    const Expr outside = clamp_bits(access).to(out.integer(out[scalar].bits, false)).as(scalar);
    const Share before = share_at(old, Role::matrix);
    const Team team = team_for(in.type_id(old));
    return result_of(old, team, [&](const Cell& cell) {
      const TensorPosition place = locate(access, cell.row, cell.column, before.width);
      const auto element = [&] {
        if (!decodes) return memory.load(scalar, place.index * bytes_of(out[scalar]));
        const TypeId coordinates = out.array(ir::uint_type, access.rank);
        const Value block = b.construct(coordinates, place.block);
        // Among the options, the function follows the view if there is one.
        const ir::Operand function = ir::operands_from(in, old, Role::options)[access.permutation.empty() ? 0 : 1];
        return decoder_.decode(function.function(), memory, place.index, block,
                               b.construct(coordinates, place.within_block));
      };
      const Expr loads = both(place.in_view, team.has_row(before, cell.row));
      return guarded(loads, before.slots[cell.slot].load(), [&] { return guarded(place.in_tensor, outside, element); });
    });
  }

  void store_tensor(Value old) {
    const TensorAccess access = tensor_access(old, true);
    const RawMemory memory(aliases_, operand(old, Role::pointer));
    const Value matrix = ir::input(in, old, Role::matrix);
    const Share share = share_of(matrix);
    store_elements(team_for(in.type_id(matrix)), share, memory, [&](const Cell& cell) {
      const TensorPosition place = locate(access, cell.row, cell.column, share.width);
      const Expr stores = both(place.in_view, place.in_tensor);
      return std::pair(stores, place.index * (in.type_of(matrix).bits / 8U));
    });
  }

  Value length(TypeId old) {
    const Sides sides = sides_of(old);
    const TeamShape& shape = team_shape(old);
    if (!b.cursor.region || is_making_type()) return u32(shape.capacity(sides.height, sides.width));
    const uint32_t slots = slots_for(shape.size, shape.width_limit, sides.height, sides.width);
    return slots * shape.size == sides.height * sides.width ? u32(slots)
                                                            : team_for(old).length(sides.height, sides.width);
  }

  Value rewrite(Value old) override {
    const spv::Op op = op_of(old);
    switch (op) {
      case spv::OpCooperativeMatrixLoadKHR: return strided_access(old, old);
      case spv::OpCooperativeMatrixStoreKHR: return strided_access(old, ir::input(in, old, Role::matrix));
      case spv::OpCooperativeMatrixMulAddKHR: return mul_add(old);
      case spv::OpCooperativeMatrixLengthKHR: return length(ir::operand(in, old, Role::type).type());
      case spv::OpCooperativeMatrixConvertNV: return operand(old, Role::matrix);
      case spv::OpCooperativeMatrixReduceNV: return reduce(old);
      case spv::OpCooperativeMatrixPerElementOpNV: return per_element(old);
      case spv::OpCooperativeMatrixTransposeNV: {
        const Team team = team_for(in.type_id(old));
        return transposed(team, share_at(old, Role::matrix), type(in.type_of(old).element)).slots.load();
      }
      case spv::OpCooperativeMatrixLoadTensorNV: return load_tensor(old);
      case spv::OpCooperativeMatrixStoreTensorNV: store_tensor(old); return {};
      case spv::OpCreateTensorLayoutNV:
      case spv::OpCreateTensorViewNV:
        return initial_addressing(b, op == spv::OpCreateTensorViewNV, rank_of(in.type_id(old)));
      default: break;
    }
    if (group_of(old) == Group::tensor_addressing) {
      const Expr before = operand(old, Role::addressing);
      return changed_addressing(op, before, rank_of(in.type_id(old)),
                                values(ir::operands_from(in, old, Role::arguments)));
    }
    if (is_matrix(old) && op == spv::OpCompositeConstructReplicateEXT) return splat(old);
    if (is_matrix(old) && works_by_element(in, old)) return by_element(old);
    const std::optional<Value> decoded = decoder_.rewrite(old);
    return decoded ? *decoded : copy(old);
  }

  TeamShape subgroup_, workgroup_;
  bool serves_any_subgroup_ = false;
  Scratch scratch_;
  BufferAliases aliases_{b};
  BlockDecoder decoder_{*this};
};

SPVDSL_INLINE ir::Module spread_matrices(const ir::Module& module, const Target& target) {
  return MatrixSpreading(module, target).run();
}

}  // namespace spvdsl::detail::passes

// Lowers cooperative matrices by spreading them over the invocations of their scope. In each invocation a matrix
// becomes an array of the elements that it holds, and matrix_grid.hpp says which those are. SPIR-V leaves that choice
// to the driver, so any choice is correct.
//
// product_plan.hpp says where products find their factors, and team_shapes.hpp how invocations exchange elements.
//
// Element access and arithmetic stay within the invocation, and so may run under divergent control flow. Products are
// summed in at least 32 bits and rounded once, and only the addition of C saturates.
#include <algorithm>
#include <bit>

#include "spvdsl/analysis/uniformity.hpp"
#include "spvdsl/ir/build/cooperative.hpp"
#include "spvdsl/ir/core/verify.hpp"
#include "spvdsl/passes/lower/fit.hpp"
#include "spvdsl/passes/lower/matrix/emulated_subgroups.hpp"
#include "spvdsl/passes/lower/matrix/exposed_matrices.hpp"
#include "spvdsl/passes/lower/matrix/matrix_accesses.hpp"
#include "spvdsl/passes/lower/matrix/matrix_algebra.hpp"
#include "spvdsl/passes/lower/matrix/matrix_products.hpp"
#include "spvdsl/passes/lower/matrix/product_plan.hpp"
#include "spvdsl/passes/lower/matrix/team_shapes.hpp"
#include "spvdsl/passes/lower/passes.hpp"

namespace spvdsl::detail::passes {

class MatrixSpreading final : public Rewriter {
 public:
  MatrixSpreading(const ir::Module& source, const ProductPlan& plan, const Target& target, uint32_t buffer_alignment)
      : Rewriter(source),
        plan_(plan),
        buffer_alignment_(buffer_alignment),
        shapes_(*this, target),
        workgroup_(shapes_.of_workgroup()) {
    if (!shapes_.has_subgroup_matrices) return;
    smallest_ = subgroup_ =
        shapes_.of_subgroup(shapes_.subgroup_size != 0 ? shapes_.subgroup_size : TeamShapes::smallest_subgroup);
    if (shapes_.is_emulated) return;
    out.header.subgroup_size = shapes_.subgroup_size;
    out.header.full_subgroups = true;
    ask_to_reconverge(target.reconvergence);
  }

  ir::Module spread() { return shapes_.is_emulated ? emulate_subgroups(run(), shapes_.subgroup_size) : run(); }

 private:
  // An exchange misses an invocation that is still in a branch, and Vulkan by itself promises that they meet
  // again only where the whole workgroup does.
  void ask_to_reconverge(Reconvergence offered) {
    if (offered == Reconvergence::none) return;
    const spv::ExecutionMode mode = offered == Reconvergence::maximal ? spv::ExecutionModeMaximallyReconvergesKHR
                                                                      : spv::ExecutionModeSubgroupUniformControlFlowKHR;
    std::vector<ir::ExecutionMode>& modes = out.header.modes;
    if (std::ranges::count(modes, mode, &ir::ExecutionMode::mode) == 0) modes.push_back({mode});
  }

  MatrixSides sides_of(TypeId old) const { return matrix_sides(*this, old); }
  const TeamShape& team_shape(TypeId old) const { return sides_of(old).in_workgroup ? workgroup_ : subgroup_; }
  Team team_for(TypeId old) {
    const TeamShape& shape = team_shape(old);
    return {b, shape, shape.is_workgroup ? workgroup_scratch_ : subgroup_scratch_};
  }
  bool is_matrix(Value old) const { return in.type_of(old).kind == ir::Kind::coop_matrix; }

  TypeId rewrite_type(TypeId old) override {
    const ir::Type source = in[old];
    if (is_addressing(source)) return lowered_addressing_type(*this, old);
    if (source.kind != ir::Kind::coop_matrix) return aliases_.without_restrict(copy_type(old));
    const MatrixSides sides = sides_of(old);
    return out.array(type(source.element), team_shape(old).grid().slots(sides.height, sides.width));
  }

  // Slots stay in registers only if the loops over them have literal bounds, and not every driver folds the subgroup
  // size before it unrolls. So where the size is not known, the whole program is copied once for each possible size,
  // and the entry point chooses a copy.
  ir::FunctionId rewrite_program() override {
    if (!shapes_.has_subgroup_matrices || shapes_.subgroup_size != 0) return copy_program();
    const ir::FunctionId entry = out.add_function("main", ir::void_type, {});
    b.cursor = b.end_of(out[entry].body);
    const uint32_t largest = shapes_.largest_team();
    const Expr size = expr(b.load(b.builtin_input(spv::BuiltInSubgroupSize, ir::uint_type)));
    const ir::RegionId cases = b.switch_on(largest < TeamShapes::largest_subgroup ? least(size, u32(largest)) : size);
    for (uint32_t each = smallest_.size; each <= largest; each *= 2) {
      subgroup_ = shapes_.of_subgroup(each);
      subgroup_scratch_.start_anew();
      if (each != smallest_.size) forget_types([&](TypeId old) { return involves_matrices(in, old); });
      const ir::FunctionId version = copy_program();
      b.inside(b.add_case(cases, {out.u32(each)}, false), [&] {
        b.call(version, {});
        b.leave(cases);
      });
    }
    return entry;
  }

  /// A share with the shape of a matrix, and no slots.
  Share shape_of(const Team& team, Value old) const {
    const MatrixSides sides = sides_of(in.type_id(old));
    return team.share({}, sides.height, sides.width);
  }
  Share share_of(const Team& team, Value old) {
    Share share = shape_of(team, old);
    share.slots = spill(value(old));
    return share;
  }
  Share share_at(const Team& team, Value old, Role role) { return share_of(team, ir::input(in, old, role)); }

  /// Builds the matrix that `old` gives, by calling `element(cell)` for each of this invocation's elements.
  template <class Element>
  Value result_of(Value old, const Team& team, Element&& element) {
    const MatrixSides sides = sides_of(in.type_id(old));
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
    const Team team = team_for(in.type_id(old));
    const Share shape = shape_of(team, old);
    return result_of(old, team, [&](const Cell& cell) {
      return expr(copy_as(old, op, scalar, in_slot(old, spilled, shape.slot_of(cell))));
    });
  }

  Value per_element(Value old) {
    const Team team = team_for(in.type_id(old));
    const auto spilled = spilled_operands(old);
    const Share shape = shape_of(team, old);
    const auto at = [&](Role role) { return ir::position_of(spv::OpCooperativeMatrixPerElementOpNV, role); };
    return result_of(old, team, [&](const Cell& cell) {
      const auto with = in_slot(old, spilled, shape.slot_of(cell));
      const Expr element = expr(with[at(Role::matrix)].value());
      ir::SmallList<Value> arguments{shape.rows.position(cell.down), shape.columns.position(cell.across), element};
      for (size_t i = at(Role::arguments); i < with.size(); ++i) arguments.push_back(with[i].value());
      // The function may write to memory, so it is called only for elements that exist.
      return guarded(shape.rows.has(cell.down), element,
                     [&] { return expr(b.call(with[at(Role::callee)].function(), arguments)); });
    });
  }

  Value coordinate(Value old) {
    const Value matrix = ir::input(in, old, Role::matrix);
    const Share shape = shape_of(team_for(in.type_id(matrix)), matrix);
    const Expr slot = operand(old, Role::index);
    const Expr row = shape.rows.position(slot / shape.columns.axis.slots());
    return b.construct(type(in.type_id(old)), {row, shape.columns.position(slot % shape.columns.axis.slots())});
  }

  /// For the waits of the ProductPlan. An emulated subgroup cannot wait by itself, and a kernel with no race needs
  /// none.
  void wait_if_able(const Team& team, Value old) {
    if (shapes_.is_emulated && !team.shape.is_workgroup) {
      if (!uniformity_) uniformity_.emplace(in);
      if (uniformity_->of_control(old) < analysis::Across::workgroup) return;
    }
    team.keep_order();
  }

  Factor factor_for(const Team& team, Value old, bool is_left, const std::optional<LateLoad>& late) {
    if (!late) return {is_left, share_of(team, old)};
    const Expr condition = late->condition ? value(late->condition) : expr(out.boolean(true));
    return {is_left, shape_of(team, old), strided_matrix(late->load, old), late->loads_if ? condition : ~condition,
            late->is_check};
  }

  /// Makes all of a group's products, and gives their sums.
  std::vector<Share> multiply(const Team& team, const ProductGroup& group) {
    const TypeId work = working_type(out, type(in.type_of(group.members[0].product).element));
    std::vector<Factor> factors;
    std::vector<Value> sources;
    const auto factor_at = [&](Value product, Role role, const std::optional<LateLoad>& late) {
      const Value old = ir::input(in, product, role);
      const auto position = static_cast<size_t>(std::ranges::find(sources, old) - sources.begin());
      if (position == sources.size())
        factors.push_back(factor_for(team, sources.emplace_back(old), role == Role::x, late));
      return position;
    };
    std::vector<Product> products;
    std::vector<Share> sums;
    for (const auto& [product, left, right] : group.members) {
      Share start = shape_of(team, product);
      if (is_saturating(in, product)) {
        start.slots = spill(expr(out.zero(out.array(work, start.slot_count()))));
      } else {
        start = converted(team, share_at(team, product, Role::addend), work);
      }
      products.push_back(
          {factor_at(product, Role::x, left), factor_at(product, Role::y, right), sums.emplace_back(start)});
    }
    accumulate_products(team, factors, products);
    return sums;
  }

  Value mul_add(Value old) {
    const Team team = team_for(in.type_id(old));
    const ProductGroup& group = plan_.group_of(old);
    const auto position = std::ranges::find(group.members, old, &ProductGroup::Member::product) - group.members.begin();
    if (plan_.waits_before(old)) wait_if_able(team, old);
    if (position == 0) sums_ = multiply(team, group);
    if (plan_.waits_after(old)) wait_if_able(team, old);
    const Share& sums = sums_[static_cast<size_t>(position)];
    if (!is_saturating(in, old)) return converted(team, sums, type(in.type_of(old).element)).slots.load();
    const Share addend = share_at(team, old, Role::addend);
    return result_of(old, team, [&](const Cell& cell) {
      const Expr sum = sums[cell].load();
      return saturating_add(addend[cell].load(), sum);
    });
  }

  Value reduce(Value old) {
    const Team team = team_for(in.type_id(old));
    const MatrixSides sides = sides_of(in.type_id(old));
    const uint32_t mask = ir::operand(in, old, Role::flags).word;
    const ir::FunctionId combiner = function(ir::operand(in, old, Role::callee).function());
    const auto combine = [&](Expr x, Expr y) { return expr(b.call(combiner, {x, y})); };
    Share share = share_at(team, old, Role::matrix);
    if (mask == spv::CooperativeMatrixReduce2x2Mask) share = reduce_quads(team, share, combine);
    // For the whole matrix, columns of equal row totals are combined in turn.
    if ((mask & spv::CooperativeMatrixReduceRowMask) != 0)
      share = reduce_lines(team, share, true, sides.width, combine);
    if ((mask & spv::CooperativeMatrixReduceColumnMask) != 0)
      share = reduce_lines(team, share, false, sides.height, combine);
    if (share.height() != sides.height || share.width() != sides.width)
      out.refuse("this reduction cannot make " + in.name_of(in.type_id(old)));
    return share.slots.load();
  }

  /// `place(cell)` gives whether to store an element, and at which byte.
  template <class Locate>
  void store_elements(const Team& team, const Share& share, const RawMemory& memory, Locate&& place) {
    const uint32_t sharers = memory.sharers(share.scalar());
    repeat(u32(sharers), false, [&](Expr turn) {
      team.each_cell(share, [&](const Cell& cell) {
        const std::pair<Expr, Expr> found = place(cell);
        Expr stores = both(found.first, share.rows.has(cell.down));
        if (sharers > 1)
          stores = both(stores, equal(memory.position(found.second) / bytes_of(out[share.scalar()]) % sharers, turn));
        when(stores, [&] { memory.store(share[cell].load(), found.second); });
      });
      if (sharers > 1) team.wait();
    });
  }

  StridedMatrix strided_matrix(Value access, Value matrix) {
    const MatrixSides sides = sides_of(in.type_id(matrix));
    StridedMatrix found =
        strided_matrix_of(*this, aliases_, access, type(in.type_of(matrix).element), {sides.height, sides.width});
    found.memory.limit_alignment(buffer_alignment_);
    return found;
  }

  Value load_strided(Value old) {
    if (plan_.is_unneeded(old)) return out.zero(type(in.type_id(old)));
    const MatrixSides sides = sides_of(in.type_id(old));
    const StridedMatrix matrix = strided_matrix(old, old);
    return load_share(team_for(in.type_id(old)), matrix, sides.height, sides.width).slots.load();
  }

  void store_strided(Value old) {
    const Value stored = ir::input(in, old, Role::matrix);
    const StridedMatrix matrix = strided_matrix(old, stored);
    const Team team = team_for(in.type_id(stored));
    const Share share = share_of(team, stored);
    if (plan_.waits_before(old)) wait_if_able(team, old);
    if (store_share_in_runs(team, matrix, share)) return;
    store_elements(team, share, matrix.memory, [&](const Cell& cell) {
      const Expr row = share.rows.position(cell.down), column = share.columns.position(cell.across);
      return std::pair(expr(out.boolean(true)),
                       matrix.by_rows ? matrix.offset_of(row, column) : matrix.offset_of(column, row));
    });
  }

  TensorPosition locate_cell(const TensorAccess& access, const Share& share, const Cell& cell) {
    const Expr row = share.rows.position(cell.down);
    return locate(access, row, share.columns.position(cell.across), u32(share.width()));
  }

  Value load_tensor(Value old) {
    const TensorAccess access = tensor_access_of(*this, old);
    const RawMemory memory(aliases_, operand(old, Role::pointer));
    const Team team = team_for(in.type_id(old));
    const Share before = share_at(team, old, Role::matrix);
    return result_of(old, team, [&](const Cell& cell) {
      const TensorPosition place = locate_cell(access, before, cell);
      const Expr loads = both(place.in_view, before.rows.has(cell.down));
      return guarded(loads, before[cell].load(),
                     [&] { return tensor_element(*this, decoder_, old, access, memory, place); });
    });
  }

  void store_tensor(Value old) {
    const TensorAccess access = tensor_access_of(*this, old);
    const RawMemory memory(aliases_, operand(old, Role::pointer));
    const Value matrix = ir::input(in, old, Role::matrix);
    Team team = team_for(in.type_id(matrix));
    team.forget_place();
    const Share share = share_of(team, matrix);
    if (plan_.waits_before(old)) wait_if_able(team, old);
    store_elements(team, share, memory, [&](const Cell& cell) {
      const TensorPosition place = locate_cell(access, share, cell);
      const Expr stores = both(place.in_view, place.in_tensor);
      return std::pair(stores, place.index * (in.type_of(matrix).bits / 8U));
    });
  }

  Value length(TypeId old) {
    const MatrixSides sides = sides_of(old);
    // What sizes a type is shared by the copies for all subgroup sizes.
    if (!b.cursor.region || is_making_type())
      return u32((sides.in_workgroup ? workgroup_ : smallest_).grid().slots(sides.height, sides.width));
    const Grid grid = team_shape(old).grid();
    return grid.down(sides.height).is_ragged() ? team_for(old).length(sides.height, sides.width)
                                               : u32(grid.slots(sides.height, sides.width));
  }

  Value rewrite(Value old) override {
    const spv::Op op = op_of(old);
    switch (op) {
      case spv::OpCooperativeMatrixLoadKHR: return load_strided(old);
      case spv::OpCooperativeMatrixStoreKHR: store_strided(old); return {};
      case spv::OpCooperativeMatrixMulAddKHR: return mul_add(old);
      case spv::OpCooperativeMatrixLengthKHR: return length(ir::operand(in, old, Role::type).type());
      case spv::OpCooperativeMatrixConvertNV: return operand(old, Role::matrix);
      case spv::OpCooperativeMatrixReduceNV: return reduce(old);
      case spv::OpCooperativeMatrixPerElementOpNV: return per_element(old);
      case spv::OpCooperativeMatrixTransposeNV: {
        const Team team = team_for(in.type_id(old));
        return transposed(team, share_at(team, old, Role::matrix)).slots.load();
      }
      case spv::OpCooperativeMatrixLoadTensorNV: return load_tensor(old);
      case spv::OpCooperativeMatrixStoreTensorNV: store_tensor(old); return {};
      default: break;
    }
    if (op == newer::OpCooperativeMatrixGetCoordinate) return coordinate(old);
    if (group_of(old) == Group::tensor_addressing) return lowered_addressing(*this, old);
    if (is_matrix(old) && op == spv::OpCompositeConstructReplicateEXT) return splat(old);
    if (is_matrix(old) && works_by_element(in, old)) return by_element(old);
    const std::optional<Value> decoded = decoder_.rewrite(old);
    return decoded ? *decoded : copy(old);
  }

  const ProductPlan& plan_;
  const uint32_t buffer_alignment_;
  const TeamShapes shapes_;
  /// `subgroup_` is for the copy that is being made, and `smallest_` for the first.
  TeamShape workgroup_, subgroup_, smallest_;
  Scratch workgroup_scratch_, subgroup_scratch_;
  /// Those of the latest group of products.
  std::vector<Share> sums_;
  std::optional<analysis::Uniformity> uniformity_;
  BufferAliases aliases_{b};
  BlockDecoder decoder_{*this};
};

SPVDSL_INLINE ir::Module spread_matrices(const ir::Module& module, const Target& target, const LaunchBuffers& buffers) {
  ir::Module exposed = module;
  expose_matrices(exposed);
  // On a CPU, a shuffle is cheaper than widening the same element in every lane. It needs its loops unrolled.
  const bool is_for_cpu =
      target.subgroup_size_is_certain && target.subgroup_size != 0 && target.subgroup_size <= largest_cpu_team;
  const bool can_shuffle = has_full_subgroups(target) && target.features.has(Feature::subgroup_shuffle);
  const ProductPlan plan(exposed, buffers.log_binding, is_for_cpu && can_shuffle && target.unrolls_loops);
  ir::verify_if_asked(exposed);
  return MatrixSpreading(exposed, plan, target, buffers.alignment).spread();
}

}  // namespace spvdsl::detail::passes

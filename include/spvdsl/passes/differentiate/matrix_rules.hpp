// The derivatives of cooperative matrix operations. A multiply-add gives two transposed products. Per-element
// operations have become loops by now.
#pragma once

#include "spvdsl/passes/differentiate/matrix_elements.hpp"
#include "spvdsl/passes/differentiate/memory_rules.hpp"
#include "spvdsl/passes/lower/matrix/tensor_addressing.hpp"

namespace spvdsl::detail::passes::gradients {

class MatrixRules {
 public:
  MatrixRules(Direction& direction, Value id)
      : d_(direction), work_(direction.work), b_(work_.b), module_(work_.module), numbers_(work_.numbers), id_(id) {}

  /// False if it has no rule for the instruction.
  bool apply() {
    switch (work_.op_of(id_)) {
      case spv::OpCooperativeMatrixLoadKHR: strided(Transfer::load, id_); return true;
      case spv::OpCooperativeMatrixStoreKHR: strided(Transfer::store, input(Role::matrix)); return true;
      case spv::OpCooperativeMatrixLoadTensorNV: through_layout(Transfer::load, id_); return true;
      case spv::OpCooperativeMatrixStoreTensorNV: through_layout(Transfer::store, input(Role::matrix)); return true;
      case spv::OpCooperativeMatrixMulAddKHR: product(); return true;
      case spv::OpCooperativeMatrixReduceNV: reduction(); return true;
      case spv::OpCooperativeMatrixConvertNV: d_.link_unchanged(input(Role::matrix), id_); return true;
      case spv::OpCooperativeMatrixTransposeNV:
        d_.link(input(Role::matrix), id_, [&](Expr d) { return numbers_.as_accumulator(transposed(d, use_b)); });
        return true;
      default: return false;
    }
  }

 private:
  static constexpr auto use_a = spv::CooperativeMatrixUseMatrixAKHR, use_b = spv::CooperativeMatrixUseMatrixBKHR;
  static constexpr uint32_t whole_matrix =
      uint32_t{spv::CooperativeMatrixReduceRowMask} | uint32_t{spv::CooperativeMatrixReduceColumnMask};

  Value input(Role role) const { return work_.input(id_, role); }
  TypeId wide_type(Value of) { return numbers_.wide(module_.type_id(of)); }

  uint32_t fixed(Value number) const {
    const auto known = module_.known(number);
    if (!known) refuse(module_, id_, "an access whose layout is a specialisation constant");
    return static_cast<uint32_t>(*known);
  }

  // Products.

  Expr transposed(Expr matrix, spv::CooperativeMatrixUse use) {
    const ir::MatrixShape from = module_.shape_of(matrix.type_id());
    const TypeId type =
        module_.coop_matrix(matrix.type().element, {from.scope, from.columns, from.rows, module_.u32(use)});
    return matrix.with(ir::transpose_matrix(b_, type, numbers_.as_accumulator(matrix)));
  }

  Expr as_factor(Expr matrix, TypeId scalar, spv::CooperativeMatrixUse use) {
    const TypeId type = numbers_.with_use(module_.with_scalar(matrix.type_id(), scalar), use);
    return matrix.with(b_.convert(matrix, type));
  }

  Expr reduced(Expr matrix, TypeId result, uint32_t mask, std::string_view name,
               const std::function<Expr(Expr, Expr)>& combine) {
    const TypeId scalar = matrix.type().element;
    const ir::FunctionId function = element_function(module_, name, scalar, {scalar, scalar},
                                                     [&](const Expr* given) { return combine(given[0], given[1]); });
    return matrix.with(ir::reduce_matrix(b_, result, matrix, mask, function));
  }

  /// The product of a derivative and a primal factor. It is in the factor's type, so that it stays native. Without a
  /// loss scale, the derivative is first brought into the range of a half.
  Expr times(Expr d, bool is_left, Expr factor, TypeId result) {
    const TypeId half = module_.floating(FloatFormat::float16);
    const TypeId scalar = factor.type().bits < 16 || !factor.type().of_floats() ? half : factor.type().element;
    factor = factor.to(scalar);
    const bool rescales = scalar == half && !work_.shadows.is_scaled();
    const auto unit = [&](TypeId shape) {
      const Expr largest = reduced(d, shape, whole_matrix, "spvdsl_larger_magnitude", [](Expr x, Expr y) {
        const Expr first = extended(GLSLstd450FMax, extended(GLSLstd450FAbs, x), 1e-30);
        return extended(GLSLstd450FMax, first, extended(GLSLstd450FAbs, y));
      });
      return largest * 0x1p-12;
    };
    const Expr narrow = as_factor(rescales ? d / unit(d.type_id()) : d, scalar, is_left ? use_a : use_b);
    const Expr made = d.with(ir::mul_add(b_, is_left ? narrow : factor, is_left ? factor : narrow, b_.zero(result)));
    return rescales ? made * unit(result) : made;
  }

  void product() {
    const Value left = input(Role::x), right = input(Role::y);
    d_.link_unchanged(input(Role::addend), id_);
    d_.link(
        left, id_, [&](Expr d) { return times(d, true, d_.primal(right), wide_type(id_)); },
        [&](Expr d) { return times(d, true, transposed(d_.primal(right), use_b), wide_type(left)); });
    d_.link(
        right, id_, [&](Expr d) { return times(d, false, d_.primal(left), wide_type(id_)); },
        [&](Expr d) { return times(d, false, transposed(d_.primal(left), use_a), wide_type(right)); });
  }

  // Reductions.

  /// The instruction that a combining function applies to its two parameters; none if it does anything else.
  Value combination() const {
    const ir::Function function = module_[ir::operand(module_, id_, Role::callee).function()];
    const Value first = module_[function.body].first, last = module_[function.body].last;
    if (module_[first].next != last || work_.input(last, Role::value) != first) return {};
    const ir::OperandView with = module_.operands(first).from(module_[first].op() == spv::OpExtInst ? 2 : 0);
    const bool takes_both = with.size() == 2 && with[0] != with[1] &&
                            module_[with.value(0)].op() == spv::OpFunctionParameter &&
                            module_[with.value(1)].op() == spv::OpFunctionParameter;
    return takes_both ? first : Value{};
  }

  /// A matrix of what each element of `x` gives to a maximum or a minimum. Those that tie share it equally.
  Expr weights_of_extreme(Expr x, uint32_t mask, GLSLstd450 op) {
    const bool is_larger = op == GLSLstd450FMax || op == GLSLstd450NMax;
    const Expr extreme =
        reduced(x, x.type_id(), mask, is_larger ? "spvdsl_larger" : "spvdsl_smaller",
                [&](Expr a, Expr c) { return extended(is_larger ? GLSLstd450NMax : GLSLstd450NMin, a, c); });
    const TypeId scalar = x.type().element;
    const ir::FunctionId compare = element_function(
        module_, "spvdsl_is_equal", scalar, {ir::uint_type, ir::uint_type, scalar, scalar},
        [](const Expr* given) { return choose(equal(given[2], given[3]), given[2].like(1), given[2].like(0)); });
    const Expr is_chosen = x.with(ir::per_element(b_, x, compare, {extreme.id()}));
    return is_chosen / summed(is_chosen, x.type_id(), mask);
  }

  Expr summed(Expr matrix, TypeId result, uint32_t mask) {
    return reduced(matrix, result, mask, "spvdsl_sum", std::plus());
  }

  void reduction() {
    const Value source = input(Role::matrix), combined = combination();
    const uint32_t mask = ir::flags_of(module_, id_);
    const GLSLstd450 op = extended_op(module_, combined);
    const bool chooses = op == GLSLstd450FMax || op == GLSLstd450NMax || op == GLSLstd450FMin || op == GLSLstd450NMin;
    if ((!chooses && module_[combined].op() != spv::OpFAdd) || mask == spv::CooperativeMatrixReduce2x2Mask)
      refuse(module_, id_, "this reduction: it must be a plain sum, max or min, of rows, columns or the whole matrix");
    const auto weighed = [&](Expr d) { return chooses ? d * weights_of_extreme(d_.wide(source), mask, op) : d; };
    d_.link(
        source, id_, [&](Expr d) { return summed(weighed(d), wide_type(id_), mask); },
        [&](Expr d) { return weighed(summed(d, wide_type(source), mask)); });
  }

  // Loads and stores.

  /// Calls `visit` with the index, row and column of each of this invocation's elements.
  void each_element(Value matrix, const std::function<void(Expr, Expr, Expr)>& visit) {
    const TypeId type = wide_type(matrix);
    Value& positions = work_.positions[type.index];
    if (!positions) b_.inside(work_.prologue, [&] { positions = positions_in(b_, type); });
    repeat(numbers_.count_of_parts(type), true, [&](Expr i) {
      const auto [row, column] = position_of(work_.expr(positions), i);
      visit(i, row, column);
    });
  }

  /// `locate` gives whether an element is in memory, and how many numbers after the pointer.
  void transfer_elements(Transfer transfer, Value matrix,
                         const std::function<std::pair<Expr, Expr>(Expr, Expr, uint32_t)>& locate) {
    const Value pointer = input(Role::pointer);
    const NumberArray array(d_, work_.input(pointer, Role::pointer), module_.type_of(matrix).element, id_);
    const Expr first = d_.primal(work_.input(pointer, Role::index)).to(ir::uint_type) * array.per_element;
    // A store and a load of one matrix need no barrier between them, but the invocations that hold its parts do.
    const bool waits = transfer == Transfer::store && std::ranges::any_of(work_.outline.inside(), [&](Value other) {
                         return has(work_.outline[other].reads, array.whole().root);
                       });
    if (waits) work_.team.wait(work_.team.joins(id_), true);
    transfer_numbers(d_, transfer, matrix, [&](const auto& visit) {
      each_element(matrix, [&](Expr i, Expr row, Expr column) {
        const std::pair<Expr, Expr> found = locate(row, column, array.per_element);
        when(found.first, [&] { visit(i, array.number(first + found.second)); });
      });
    });
    if (waits) work_.team.wait(work_.team.joins(id_), true);
  }

  void strided(Transfer transfer, Value matrix) {
    const uint32_t layout = fixed(input(Role::layout));
    if (layout > spv::CooperativeMatrixLayoutColumnMajorKHR) refuse(module_, id_, "an access to an interleaved matrix");
    const Expr stride = d_.primal(input(Role::stride)).to(ir::uint_type);
    transfer_elements(transfer, matrix, [&](Expr row, Expr column, uint32_t per_element) {
      if (layout == spv::CooperativeMatrixLayoutColumnMajorKHR) std::swap(row, column);
      return std::pair(work_.expr(module_.boolean(true)), (row * stride * per_element) + column);
    });
  }

  /// The numbers that a layout or a view stands for.
  Expr fields_of(Value addressing) {
    const ir::Operation& row = ir::operation_of(module_, addressing);
    if (row.group != ir::Group::tensor_addressing)
      refuse(module_, id_, "an access through a layout or view that a loop or a branch assigns; slice a fixed one");
    const uint32_t rank = ir::rank_of_addressing(module_, module_.type_id(addressing));
    if (!row.takes(Role::addressing)) return initial_addressing(b_, row.result == ir::Expect::tensor_view, rank);
    const Expr before = fields_of(work_.input(addressing, Role::addressing));
    ir::SmallList<Value> given;
    for (const ir::Operand each : ir::operands_from(module_, addressing, Role::arguments))
      given.push_back(d_.primal(each.value()));
    return changed_addressing(row.op(), before, rank, given);
  }

  TensorAccess tensor_access(bool writes) {
    const Value layout = input(Role::addressing);
    const ir::AddressingType type = ir::addressing_type(module_, module_.type_id(layout));
    TensorAccess access{fields_of(layout), fixed(type.rank), static_cast<spv::TensorClampMode>(fixed(type.clamp_mode))};
    access.writes = writes;
    if ((ir::flags_of(module_, id_) & spv::TensorAddressingOperandsTensorViewMask) == 0) return access;
    const ir::AddressingType view = ir::addressing_type(module_, module_.type_id(input(Role::options)));
    access.view = fields_of(input(Role::options));
    access.view_has_dimensions = fixed(view.has_dimensions) != 0;
    for (const Value each : view.permutation) access.permutation.push_back(fixed(each));
    return access;
  }

  void through_layout(Transfer transfer, Value matrix) {
    const uint32_t flags = ir::flags_of(module_, id_);
    const bool reads_active =
        std::ranges::any_of(work_.outline[id_].reads, [&](Value root) { return d_.is_active(root); });
    if (reads_active && (flags & spv::TensorAddressingOperandsDecodeFuncMask) != 0)
      refuse(module_, id_, "what a decode function reads; load the numbers, and use per_element");
    // What the view clips keeps the value that it had.
    const bool keeps = transfer == Transfer::load && (flags & spv::TensorAddressingOperandsTensorViewMask) != 0 &&
                       d_.is_active(input(Role::matrix));
    const bool moves = transfer == Transfer::store || reads_active;
    if (!keeps && !moves) return;
    const TensorAccess access = tensor_access(transfer == Transfer::store);
    const Expr width = columns_of(b_, module_.type_id(matrix));
    if (moves) {
      transfer_elements(transfer, matrix, [&](Expr row, Expr column, uint32_t) {
        const TensorPosition place = locate(access, row, column, width);
        return std::pair(both(place.in_view, place.in_tensor), place.index);
      });
    }
    if (!keeps) return;
    d_.link(input(Role::matrix), id_, [&](Expr d) {
      const Expr kept = spill(d);
      each_element(matrix, [&](Expr i, Expr row, Expr column) {
        when(locate(access, row, column, width).in_view, [&] { kept[i].store(d.like(0)); });
      });
      return kept.load();
    });
  }

  Direction& d_;
  Work& work_;
  ir::Builder& b_;
  ir::Module& module_;
  Numbers& numbers_;
  Value id_;
};

}  // namespace spvdsl::detail::passes::gradients

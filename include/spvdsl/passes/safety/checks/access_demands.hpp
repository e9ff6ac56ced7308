// What each kind of access demands of its indices, offsets and strides.
#pragma once

#include "spvdsl/ir/build/cooperative.hpp"
#include "spvdsl/ir/build/debugging.hpp"
#include "spvdsl/ir/build/images.hpp"
#include "spvdsl/passes/safety/checks/demand.hpp"
#include "spvdsl/passes/safety/checks/tensor_reach.hpp"

namespace spvdsl::detail::passes {

class AccessDemands {
 public:
  AccessDemands(Rewriter& pass, TensorReach& tensors) : pass_(pass), in_(pass.in), out_(pass.out), tensors_(tensors) {}

  /// Records the code that tests a bounds note, a texel buffer's index or a cooperative access of the pass's source.
  Demands of(Value old) {
    if ((in_[old].marks & ir::mark_in_range) != 0) return {};
    demands_.clear();
    const auto stored = [&](Role role) { return in_.type_id(ir::input(in_, old, role)); };
    if (ir::is_bounds_note(in_, old))
      return {demand_index(pass_.operand(old, Role::index), pass_.operand(old, Role::length))};
    switch (pass_.op_of(old)) {
      case spv::OpCooperativeMatrixLoadKHR: matrix(old, in_.type_id(old)); break;
      case spv::OpCooperativeMatrixStoreKHR: matrix(old, stored(Role::matrix)); break;
      case spv::OpCooperativeMatrixLoadTensorNV:
      case spv::OpCooperativeMatrixStoreTensorNV: through_layout(old); break;
      case spv::OpCooperativeVectorLoadNV: vector(old, in_.type_id(old)); break;
      case spv::OpCooperativeVectorStoreNV:
      case spv::OpCooperativeVectorReduceSumAccumulateNV: vector(old, stored(Role::vector)); break;
      case spv::OpCooperativeVectorMatrixMulNV:
      case spv::OpCooperativeVectorMatrixMulAddNV: product(old); break;
      case spv::OpCooperativeVectorOuterProductAccumulateNV:
        weights(old, Role::pointer, length_of(stored(Role::rows)), length_of(stored(Role::columns)), 16);
        break;
      case spv::OpImageFetch:
      case spv::OpImageRead:
      case spv::OpImageWrite: texel(old, Role::image); break;
      case spv::OpImageTexelPointer: texel(old, Role::pointer); break;
      default: break;
    }
    return demands_;
  }

  /// For an index into a vector, or into what a pointer points to.
  Demands of_index(Expr whole, Expr index) {
    const Value length = whole.type().kind == ir::Kind::pointer ? length_at(whole) : out_.length_of(whole.type_id());
    return length ? Demands{demand_index(index, pass_.expr(length))} : Demands{};
  }

  /// None for a struct, for an array behind a device address or in a heap, and for an unsized array of resources.
  Value length_at(Expr pointer) {
    const TypeId whole = pointer.type().element;
    switch (out_[whole].kind) {
      case ir::Kind::structure: return {};
      case ir::Kind::coop_matrix: return ir::matrix_length(pass_.b, whole);
      case ir::Kind::runtime_array:
        if (pointer.type().is_address() || pointer.type().storage == spv::StorageClassUniformConstant) return {};
        if (out_[pointer.id()].op() != spv::OpAccessChain) return {};
        return pass_.b.array_length(pointer, out_.header.indexing_64bit ? 64 : 32);
      default: return out_.length_of(whole);
    }
  }

 private:
  Expr length_of(TypeId old) { return pass_.expr(out_.length_of(pass_.type(old))).to(ir::uint_type); }

  void element(Expr array, Expr index) {
    if (const Value length = length_at(array)) demands_.push_back(demand_index(index, pass_.expr(length)));
  }

  /// Only for a texel buffer. Vulkan itself drops a write outside an image, and shaders count on that.
  void texel(Value old, Role role) {
    const TypeId given = in_.type_id(ir::input(in_, old, role));
    if (!ir::is_texel_buffer(in_, role == Role::pointer ? in_[given].element : given)) return;
    const Expr buffer = role == Role::pointer ? pass_.operand(old, role).load() : pass_.operand(old, role);
    const Expr length = pass_.expr(ir::image_size(pass_.b, buffer)).to(ir::uint_type);
    demands_.push_back(demand_index(pass_.operand(old, Role::coordinates), length));
  }

  void multiple(Expr bytes, Expr alignment, const std::string& what) {
    demands_.push_back({equal(bytes % alignment.to(bytes.type_id()), 0),
                        "the " + what + " is %u bytes, and must be a multiple of %u", bytes, alignment});
  }

  uint32_t element_bytes(Expr array) const {
    const ir::Type whole = out_[array.type().element];
    const ir::Type element = out_[whole.element];
    return whole.stride != 0 ? whole.stride : element.bits / 8U * (element.is_vector() ? element.length : 1);
  }

  static Expr without_sign(Expr number) { return number.to(unsigned_like(number)); }

  /// The pointer to the first element has a demand of its own. These are for the last element, and the alignment.
  void matrix(Value old, TypeId old_matrix) {
    const Value first = ir::input(in_, old, Role::pointer);
    if (pass_.op_of(first) != spv::OpAccessChain) return;
    const Expr array = pass_.operand(first, Role::pointer);
    const Expr start = without_sign(pass_.operand(first, Role::index));
    const ir::MatrixShape shape = out_.shape_of(pass_.type(old_matrix));
    const Expr by_rows = equal(pass_.operand(old, Role::layout), 0);
    const Expr rows = pass_.expr(shape.rows).to(start.type_id());
    const Expr columns = pass_.expr(shape.columns).to(start.type_id());
    const Expr stride = pass_.operand(old, Role::stride).to(start.type_id());
    const Expr run_bytes = choose(by_rows, columns, rows) * (in_[old_matrix].bits / 8U);
    // The first element is in range, so the end of its run cannot wrap.
    const Expr end_of_run = start + (run_bytes - 1) / element_bytes(array);
    element(array, saturating_reach(end_of_run, choose(by_rows, rows, columns) - 1, stride));
    // A run whose size is no power of two is aligned as the largest one that divides it.
    const Expr alignment = least(run_bytes & (run_bytes.like(0) - run_bytes), run_bytes.like(16));
    multiple(start * element_bytes(array), alignment, "offset");
    multiple(stride * element_bytes(array), alignment, "stride");
  }

  void through_layout(Value old) {
    const Value first = ir::input(in_, old, Role::pointer);
    if (pass_.op_of(first) != spv::OpAccessChain) return;
    const Expr array = pass_.operand(first, Role::pointer);
    const Value length = length_at(array);
    if (!length) return;
    const Expr start = without_sign(pass_.operand(first, Role::index));
    if (const auto demand = tensors_.demand_of(old, start, pass_.expr(length), element_bytes(array)))
      demands_.push_back(*demand);
  }

  /// The array must have `lines` lines of `line` bytes from the offset on, each `stride` after the one before.
  void bytes(Expr array, Expr offset, Expr line, Expr lines, Expr stride, uint32_t alignment) {
    offset = without_sign(offset);
    const TypeId type = offset.type_id();
    const Expr end_of_line = saturating_reach(offset, offset.like(1), line.to(type) - 1);
    element(array, saturating_reach(end_of_line, lines.to(type) - 1, stride.to(type)) / element_bytes(array));
    multiple(offset, pass_.u32(alignment), "offset");
  }

  void vector(Value old, TypeId old_vector) {
    const Expr line = length_of(old_vector) * (in_[old_vector].bits / 8U);
    bytes(pass_.operand(old, Role::pointer), pass_.operand(old, Role::offset), line, pass_.u32(1), pass_.u32(0), 16);
  }

  uint32_t interpreted_bytes(Value old, Role interpretation) {
    const auto known = pass_.operand(old, interpretation).known();
    return known ? out_[ir::type_of(out_, static_cast<Component>(*known))].bits / 8U : 1;
  }

  /// Only the driver knows the size of an optimal layout, so that is only asked to have room for every element.
  void weights(Value old, Role array, Expr rows, Expr depth, uint32_t alignment) {
    const Expr layout = pass_.operand(old, Role::layout).to(ir::uint_type);
    const Expr stride = pass_.operand(old, Role::stride).to(ir::uint_type);
    const Expr by_rows = equal(layout, uint32_t{spv::CooperativeVectorMatrixLayoutRowMajorNV});
    const Expr is_plain = layout <= uint32_t{spv::CooperativeVectorMatrixLayoutColumnMajorNV};
    const Expr line = choose(by_rows, depth, rows) * interpreted_bytes(old, Role::interpretation);
    bytes(pass_.operand(old, array), pass_.operand(old, Role::offset), line, choose(by_rows, rows, depth),
          choose(is_plain, stride, line), alignment);
    if (array == Role::weights) multiple(choose(is_plain, stride, pass_.u32(0)), pass_.u32(16), "stride");
  }

  void product(Value old) {
    const Expr rows = pass_.operand(old, Role::rows).to(ir::uint_type);
    weights(old, Role::weights, rows, pass_.operand(old, Role::columns).to(ir::uint_type), 64);
    if (!ir::has_operand(in_, old, Role::bias)) return;
    const Expr line = rows * interpreted_bytes(old, Role::bias_interpretation);
    bytes(pass_.operand(old, Role::bias), pass_.operand(old, Role::bias_offset), line, pass_.u32(1), pass_.u32(0), 16);
  }

  Rewriter& pass_;
  const ir::Module& in_;
  ir::Module& out_;
  TensorReach& tensors_;
  Demands demands_;
};

}  // namespace spvdsl::detail::passes

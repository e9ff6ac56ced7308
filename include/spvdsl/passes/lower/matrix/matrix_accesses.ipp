#include "spvdsl/passes/lower/matrix/matrix_accesses.hpp"

#include "spvdsl/ir/build/cooperative.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE StridedMatrix strided_matrix_of(Rewriter& pass, BufferAliases& aliases, Value access, TypeId scalar,
                                              Sides sides) {
  const ir::Place place = pass.in.details(access).place;
  const uint32_t layout = pass.fixed(ir::input(pass.in, access, Role::layout), "a matrix's layout");
  if (layout > spv::CooperativeMatrixLayoutColumnMajorKHR)
    pass.out.refuse("only row-major and column-major matrices can be lowered", place);
  const bool by_rows = layout == spv::CooperativeMatrixLayoutRowMajorKHR;
  const Expr pointer = pass.operand(access, Role::pointer);
  const ir::Place here = std::exchange(pass.out.place, place);
  const RawMemory memory(aliases, pointer);
  pass.out.place = here;
  const Expr stride = pass.operand(access, Role::stride).to(ir::uint_type) * bytes_of(pass.out[pointer.type().element]);
  return {memory, scalar, by_rows, by_rows ? sides.columns : sides.rows, stride};
}

inline uint32_t fixed_rank(const Rewriter& pass, TypeId addressing) {
  return pass.fixed(ir::addressing_type(pass.in, addressing).rank, "a number of dimensions");
}

SPVDSL_INLINE TypeId lowered_addressing_type(Rewriter& pass, TypeId old) {
  const bool is_view = pass.in[old].op() == spv::OpTypeTensorViewNV;
  return pass.out.array(ir::uint_type, addressing_length(is_view, fixed_rank(pass, old)));
}

SPVDSL_INLINE Value lowered_addressing(Rewriter& pass, Value old) {
  const spv::Op op = pass.op_of(old);
  const uint32_t rank = fixed_rank(pass, pass.in.type_id(old));
  if (op == spv::OpCreateTensorLayoutNV || op == spv::OpCreateTensorViewNV)
    return initial_addressing(pass.b, op == spv::OpCreateTensorViewNV, rank);
  const Expr before = pass.operand(old, Role::addressing);
  return changed_addressing(op, before, rank, pass.values(ir::operands_from(pass.in, old, Role::arguments)));
}

SPVDSL_INLINE TensorAccess tensor_access_of(Rewriter& pass, Value old) {
  const ir::Module& in = pass.in;
  const TypeId layout = in.type_id(ir::input(in, old, Role::addressing));
  TensorAccess access{
      pass.operand(old, Role::addressing), fixed_rank(pass, layout),
      static_cast<spv::TensorClampMode>(pass.fixed(ir::addressing_type(in, layout).clamp_mode, "a clamp mode"))};
  access.writes = in[old].op() == spv::OpCooperativeMatrixStoreTensorNV;
  if ((ir::flags_of(in, old) & spv::TensorAddressingOperandsTensorViewMask) == 0) return access;
  // The view is the first of the options.
  const ir::AddressingType view = ir::addressing_type(in, in.type_id(ir::input(in, old, Role::options)));
  access.view = pass.operand(old, Role::options);
  access.view_has_dimensions = pass.fixed(view.has_dimensions, "whether a view has dimensions") != 0;
  for (const Value each : view.permutation) access.permutation.push_back(pass.fixed(each, "a permutation"));
  if (!access.view_has_dimensions && access.permutation.size() != access.rank)
    pass.out.refuse("a view without dimensions must have as many as its layout");
  return access;
}

SPVDSL_INLINE Expr tensor_element(Rewriter& pass, BlockDecoder& decoder, Value old, const TensorAccess& access,
                                  const RawMemory& memory, const TensorPosition& place) {
  const TypeId scalar = pass.type(pass.in.type_of(old).element);
  const Expr outside = clamp_bits(access).to(pass.out.integer(pass.out[scalar].bits, false)).as(scalar);
  return guarded(place.in_tensor, outside, [&] {
    if ((ir::flags_of(pass.in, old) & spv::TensorAddressingOperandsDecodeFuncMask) == 0)
      return memory.load(scalar, place.index * bytes_of(pass.out[scalar]));
    const TypeId coordinates = pass.out.array(ir::uint_type, access.rank);
    const Value block = pass.b.construct(coordinates, place.block);
    // Among the options, the function follows the view if there is one.
    const ir::Operand function = ir::operands_from(pass.in, old, Role::options)[access.permutation.empty() ? 0 : 1];
    return decoder.decode(function.function(), memory, place.index, block,
                          pass.b.construct(coordinates, place.within_block));
  });
}

}  // namespace spvdsl::detail::passes

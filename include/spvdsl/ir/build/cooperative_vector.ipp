#include "spvdsl/ir/build/builtins.hpp"
#include "spvdsl/ir/build/cooperative.hpp"
#include "spvdsl/ir/build/cooperative_operands.hpp"
#include "spvdsl/ir/ops/components.hpp"

namespace spvdsl::detail::ir {

SPVDSL_INLINE Component component_of(const Module& module, TypeId scalar) {
  const uint32_t floating = row_of(module[scalar].format).vulkan.component_type;
  if (module[scalar].of_floats() && floating != no_enumerant) return static_cast<Component>(floating);
  for (const ComponentRow& row : integer_components) {
    if (row.scalar == scalar_in(module[scalar])) return row.component;
  }
  module.refuse({"no interpretation names ", scalar});
}

SPVDSL_INLINE TypeId type_of(Module& module, Component component) {
  return type_of(module, scalar_of(module, component));
}

inline Value interpretation_operand(Builder& b, Value number) { return static_operand(b, number, "an interpretation"); }
inline Value layout_operand(Builder& b, Value number) { return static_operand(b, number, "a matrix's layout"); }

inline Value stride_operand(Builder& b, const Weights& weights) {
  if (weights.stride) return b.convert(integer_operand(b, weights.stride, "a stride"), uint_type);
  const auto layout = b.module.known(weights.layout);
  if (layout && *layout <= spv::CooperativeVectorMatrixLayoutColumnMajorNV) {
    b.module.refuse("a row-major or column-major matrix needs a stride");
  }
  return b.module.u32(0);
}

inline Value byte_offset(Builder& b, Value array, Value offset, Reach reach, bool writes) {
  expect_array(b, array, reach, writes);
  if (!is_array_of_numbers(b.module, b.module.type_of(array).element)) {
    b.module.refuse("a cooperative vector operation needs an array of numbers or vectors");
  }
  return integer_operand(b, offset, "an offset");
}

SPVDSL_INLINE Value load_vector(Builder& b, TypeId type, Value array, Value offset) {
  expect_kind(b.module, type, Kind::coop_vector);
  const Value bytes = byte_offset(b, array, offset, Reach::buffers_and_shared, false);
  return b.emit(spv::OpCooperativeVectorLoadNV, type, {array, bytes, reads_operand(0)});
}

SPVDSL_INLINE void store_vector(Builder& b, Value vector, Value array, Value offset) {
  expect_kind(b.module, b.module.type_id(vector), Kind::coop_vector);
  const Value bytes = byte_offset(b, array, offset, Reach::buffers_and_shared, true);
  b.emit(spv::OpCooperativeVectorStoreNV, {}, {array, bytes, vector, writes_operand(0)});
}

SPVDSL_INLINE Value matrix_times_vector(Builder& b, TypeId result, Value input, Value input_interpretation,
                                        const Weights& weights, Value m, Value k, const Bias& bias) {
  Module& module = b.module;
  expect_kind(module, result, Kind::coop_vector);
  expect_kind(module, module.type_id(input), Kind::coop_vector);
  const Type sum = module[module[result].element];
  if (sum.of_small_floats() || (sum.bits != 32 && (sum.bits != 16 || !sum.of_floats()))) {
    module.refuse({"a product holds 32-bit integers, halves or floats, unlike ", result});
  }
  const Value read_as = interpretation_operand(b, input_interpretation);
  const Value rows = static_operand(b, m, "M");
  const Value depth = static_operand(b, k, "K");
  const Value transpose = weights.transpose ? weights.transpose : module.boolean(false);
  b.expect(transpose, bool_type, "'transpose'");
  if (!module.is_static(transpose)) module.refuse("'transpose' must be a constant");

  SmallList<Operand, 16> operands{input, read_as, weights.array,
                                  byte_offset(b, weights.array, weights.offset, Reach::buffers, false),
                                  interpretation_operand(b, weights.interpretation)};
  if (bias.array) {
    operands.append({bias.array, byte_offset(b, bias.array, bias.offset, Reach::buffers, false),
                     interpretation_operand(b, bias.interpretation)});
  }
  operands.append({rows, depth, layout_operand(b, weights.layout), transpose, stride_operand(b, weights)});
  const uint32_t flags =
      bit_if(is_signed_integer(module.type_of(input)), spv::CooperativeMatrixOperandsMatrixBSignedComponentsKHRMask) |
      bit_if(is_signed_integer(module[result]), spv::CooperativeMatrixOperandsMatrixResultSignedComponentsKHRMask);
  if (flags != 0) operands.push_back(literal(flags));
  return b.emit_checked(bias.array ? spv::OpCooperativeVectorMatrixMulAddNV : spv::OpCooperativeVectorMatrixMulNV,
                        result, operands);
}

inline void expect_gradient(const Module& module, Value vector) {
  expect_kind(module, module.type_id(vector), Kind::coop_vector);
  if (!module.type_of(vector).of_floats() || module.type_of(vector).of_small_floats()) {
    module.refuse({module.type_id(vector), " cannot be accumulated: use halves or floats"});
  }
}

SPVDSL_INLINE void outer_product_accumulate(Builder& b, Value column, Value row, const Weights& into) {
  expect_gradient(b.module, column);
  expect_gradient(b.module, row);
  if (!have_outer_product(b.module, b.module.type_id(column), b.module.type_id(row))) {
    b.module.refuse("the vectors of an outer product must have one element type");
  }
  b.emit_checked(
      spv::OpCooperativeVectorOuterProductAccumulateNV, {},
      {into.array, byte_offset(b, into.array, into.offset, Reach::buffers, true), column, row,
       layout_operand(b, into.layout), interpretation_operand(b, into.interpretation), stride_operand(b, into)});
}

SPVDSL_INLINE void reduce_sum_accumulate(Builder& b, Value vector, Value array, Value offset) {
  expect_gradient(b.module, vector);
  b.emit(spv::OpCooperativeVectorReduceSumAccumulateNV, {},
         {array, byte_offset(b, array, offset, Reach::buffers, true), vector});
}

}  // namespace spvdsl::detail::ir

#include "spvdsl/ir/build/cooperative.hpp"
#include "spvdsl/ir/ops/cooperative_checks.hpp"
#include "spvdsl/ir/ops/operand_rules.hpp"

namespace spvdsl::detail::ir {

inline MatrixShape matrix_shape(const Module& module, TypeId type) {
  expect_kind(module, type, Kind::coop_matrix);
  return module.shape_of(type);
}

inline void expect_use(const Module& module, TypeId type, spv::CooperativeMatrixUse use) {
  constexpr const char* names[] = {"an A matrix", "a B matrix", "an accumulator"};
  if (module.known(matrix_shape(module, type).use).value_or(use) != use) {
    module.refuse(std::string(names[use]) + " is needed here, not " + module.name_of(type));
  }
}

/// The pointer, layout and stride.
inline std::array<Value, 3> matrix_place(Builder& b, const MatrixMemory& memory, bool writes) {
  Module& module = b.module;
  expect_array(b, memory.array, Reach::buffers_and_shared, writes);
  const Value pointer = b.access(memory.array, memory.element);
  const Type element = module[module.type_of(pointer).element];
  if ((!element.is_scalar() && !element.is_vector()) || element.of_bools()) {
    module.refuse("a cooperative matrix lies in an array of numbers or vectors, not " +
                  module.name_of(module.type_of(memory.array).element));
  }
  const Value layout = static_operand(b, memory.layout, "a matrix's layout");
  return {pointer, layout, integer_operand(b, memory.stride, "a stride")};
}

SPVDSL_INLINE Value load_matrix(Builder& b, TypeId type, const MatrixMemory& memory) {
  expect_kind(b.module, type, Kind::coop_matrix);
  const auto [pointer, layout, stride] = matrix_place(b, memory, false);
  return checked_operands(b.module,
                          b.emit(spv::OpCooperativeMatrixLoadKHR, type, {pointer, layout, stride, reads_operand(0)}));
}

SPVDSL_INLINE void store_matrix(Builder& b, Value matrix, const MatrixMemory& memory) {
  expect_kind(b.module, b.module.type_id(matrix), Kind::coop_matrix);
  const auto [pointer, layout, stride] = matrix_place(b, memory, true);
  checked_operands(b.module,
                   b.emit(spv::OpCooperativeMatrixStoreKHR, {}, {pointer, matrix, layout, stride, writes_operand(0)}));
}

SPVDSL_INLINE Value mul_add(Builder& b, Value left, Value right, Value addend, bool saturate) {
  Module& module = b.module;
  const TypeId types[] = {module.type_id(left), module.type_id(right), module.type_id(addend)};
  uint32_t flags = bit_if(saturate, spv::CooperativeMatrixOperandsSaturatingAccumulationKHRMask);
  for (uint32_t i = 0; i < 3; ++i) {
    expect_use(module, types[i], static_cast<spv::CooperativeMatrixUse>(i));
    if (is_signed_integer(module[types[i]])) flags |= 1U << i;
  }
  if (is_signed_integer(module[types[2]])) flags |= spv::CooperativeMatrixOperandsMatrixResultSignedComponentsKHRMask;
  const MatrixShape x = module.shape_of(types[0]);
  const MatrixShape y = module.shape_of(types[1]);
  const MatrixShape z = module.shape_of(types[2]);
  if (!may_agree(module, x.columns, y.rows) || !may_agree(module, x.rows, z.rows) ||
      !may_agree(module, y.columns, z.columns) || !may_agree(module, x.scope, z.scope) ||
      !may_agree(module, y.scope, z.scope)) {
    module.refuse("the shapes of " + module.name_of(types[0]) + " * " + module.name_of(types[1]) + " + " +
                  module.name_of(types[2]) + " do not agree");
  }
  if (saturate && !module[types[2]].of_integers()) module.refuse("only integer matrices saturate");
  SmallList<Operand> operands{left, right, addend};
  if (flags != 0) operands.push_back(literal(flags));
  return b.emit(spv::OpCooperativeMatrixMulAddKHR, types[2], operands);
}

SPVDSL_INLINE Value matrix_length(Builder& b, TypeId type) {
  expect_kind(b.module, type, Kind::coop_matrix);
  // Only the driver knows it, but it may size an array. Any default would be a guess.
  const Value guess = b.module.u32(1);
  const Value length = b.module.intern(spv::OpCooperativeMatrixLengthKHR, uint_type, {type}, Phase::specialization);
  b.module.edit(length).next = guess;
  b.module.edit(length).marks = mark_device_sized;
  return length;
}

inline void expect_signature(const Module& module, FunctionId id, TypeId result, List<TypeId> parameters,
                             const char* role) {
  const Function function = module[id];
  bool fits = function.result == result && function.parameter_count == parameters.size();
  std::string wanted;
  for (uint32_t i = 0; i < parameters.size(); ++i) {
    fits = fits && module.type_id(function.parameter(i)) == parameters[i];
    wanted.append(i == 0 ? "" : ", ") += module.name_of(parameters[i]);
  }
  if (!fits)
    module.refuse(std::string(role) + " must take (" + wanted + ") by value and return " + module.name_of(result));
}

inline bool reduces_to(Module& module, const MatrixShape& from, const MatrixShape& to, uint32_t mask) {
  const auto halves = [&](Value whole, Value half) {
    return !module.known(whole) || !module.known(half) || *module.known(whole) == 2 * *module.known(half);
  };
  switch (mask) {
    case spv::CooperativeMatrixReduceRowMask: return may_agree(module, from.rows, to.rows);
    case spv::CooperativeMatrixReduceColumnMask: return may_agree(module, from.columns, to.columns);
    case spv::CooperativeMatrixReduce2x2Mask: return halves(from.rows, to.rows) && halves(from.columns, to.columns);
    default: return mask == (uint32_t{spv::CooperativeMatrixReduceRowMask} | spv::CooperativeMatrixReduceColumnMask);
  }
}

SPVDSL_INLINE Value reduce_matrix(Builder& b, TypeId type, Value matrix, uint32_t mask, FunctionId combine) {
  Module& module = b.module;
  const TypeId from = module.type_id(matrix);
  expect_use(module, from, spv::CooperativeMatrixUseMatrixAccumulatorKHR);
  expect_use(module, type, spv::CooperativeMatrixUseMatrixAccumulatorKHR);
  const TypeId element = module[from].element;
  if (module[type].element != element || !may_agree(module, module.shape_of(from).scope, module.shape_of(type).scope) ||
      !reduces_to(module, module.shape_of(from), module.shape_of(type), mask)) {
    module.refuse("this reduction cannot make " + module.name_of(type) + " of " + module.name_of(from));
  }
  expect_signature(module, combine, element, {element, element}, "the combining function");
  return b.emit(spv::OpCooperativeMatrixReduceNV, type, {matrix, literal(mask), combine});
}

SPVDSL_INLINE Value per_element(Builder& b, Value matrix, FunctionId function, Values extra) {
  Module& module = b.module;
  const TypeId type = module.type_id(matrix);
  expect_kind(module, type, Kind::coop_matrix);
  const TypeId element = module[type].element;
  SmallList<TypeId> parameters{uint_type, uint_type, element};
  SmallList<Operand> operands{matrix, function};
  for (const Value argument : extra) {
    const bool is_matrix = module.type_of(argument).kind == Kind::coop_matrix;
    if (is_matrix) b.expect(argument, type, "a further matrix");
    parameters.push_back(is_matrix ? element : module.type_id(argument));
    operands.push_back(argument);
  }
  expect_signature(module, function, element, parameters, "the per-element function");
  return b.emit(spv::OpCooperativeMatrixPerElementOpNV, type, operands);
}

SPVDSL_INLINE Value transpose_matrix(Builder& b, TypeId type, Value matrix) {
  Module& module = b.module;
  const TypeId from = module.type_id(matrix);
  expect_use(module, from, spv::CooperativeMatrixUseMatrixAccumulatorKHR);
  expect_use(module, type, spv::CooperativeMatrixUseMatrixBKHR);
  const MatrixShape x = module.shape_of(from);
  const MatrixShape y = module.shape_of(type);
  if (module[from].element != module[type].element || !may_agree(module, x.scope, y.scope) ||
      !may_agree(module, x.rows, y.columns) || !may_agree(module, x.columns, y.rows)) {
    module.refuse(module.name_of(type) + " is not the transpose of " + module.name_of(from));
  }
  return b.emit(spv::OpCooperativeMatrixTransposeNV, type, {matrix});
}

inline Value addressing_rank(Builder& b, Value rank) {
  const Value checked = static_operand(b, rank, "a number of dimensions");
  const int64_t known = b.module.known(b.module.default_of(checked)).value_or(0);
  if (known < 1 || known > 5) b.module.refuse("tensor layouts and views have 1 to 5 dimensions");
  return checked;
}

inline uint32_t rank_of_addressing(const Module& module, TypeId type) {
  return static_cast<uint32_t>(module.bits_of(module.default_of(module.operands(type).value(0))));
}

SPVDSL_INLINE TypeId tensor_layout_type(Module& module, Value rank, Value clamp_mode) {
  Builder b(module);
  const Value mode = static_operand(b, clamp_mode, "a clamp mode");
  if (module.known(mode) > int64_t{spv::TensorClampModeRepeatMirrored}) module.refuse("there is no such clamp mode");
  return module.opaque(spv::OpTypeTensorLayoutNV, {addressing_rank(b, rank), mode});
}

SPVDSL_INLINE TypeId tensor_view_type(Module& module, Value rank, Value has_dimensions, Values permutation) {
  Builder b(module);
  if (!module.is_static(has_dimensions)) module.refuse("whether a view has dimensions must be a constant");
  const Value checked = addressing_rank(b, rank);
  const uint64_t count = module.bits_of(module.default_of(checked));
  SmallList<Operand> operands{checked, b.convert(has_dimensions, bool_type)};
  uint64_t seen = 0;
  for (const Value index : permutation) {
    operands.push_back(static_operand(b, index, "a permutation"));
    const uint64_t place = module.bits_of(module.default_of(operands.back().value()));
    if (place < count) seen |= uint64_t{1} << place;
  }
  if (permutation.size() != count || seen + 1 != uint64_t{1} << count) {
    module.refuse("a view's permutation must name each dimension once");
  }
  return module.opaque(spv::OpTypeTensorViewNV, operands);
}

SPVDSL_INLINE Value create_addressing(Builder& b, TypeId type) {
  const bool is_view = b.module[type].op() == spv::OpTypeTensorViewNV;
  return b.emit(is_view ? spv::OpCreateTensorViewNV : spv::OpCreateTensorLayoutNV, type, {});
}

inline void expect_addressing(const Builder& b, Value addressing, bool is_view) {
  if (b.module.type_of(addressing).op() != (is_view ? spv::OpTypeTensorViewNV : spv::OpTypeTensorLayoutNV)) {
    b.refuse_type(addressing, is_view ? "a tensor view" : "a tensor layout", "this argument");
  }
}

SPVDSL_INLINE Value set_addressing(Builder& b, spv::Op setter, Value layout_or_view, Values numbers) {
  expect_addressing(b, layout_or_view,
                    setter == spv::OpTensorViewSetDimensionNV || setter == spv::OpTensorViewSetStrideNV ||
                        setter == spv::OpTensorViewSetClipNV);
  const TypeId type = b.module.type_id(layout_or_view);
  uint32_t count = rank_of_addressing(b.module, type);
  if (setter == spv::OpTensorLayoutSliceNV) count *= 2;
  if (setter == spv::OpTensorLayoutSetClampValueNV) count = 1;
  if (setter == spv::OpTensorViewSetClipNV) count = 4;
  if (numbers.size() != count) b.module.refuse("this takes " + std::to_string(count) + " numbers");
  SmallList<Operand> operands{layout_or_view};
  for (const Value number : numbers)
    operands.push_back(b.convert(integer_operand(b, number, "this argument"), uint_type));
  return b.emit(setter, type, operands);
}

inline void expect_decoder(Module& module, FunctionId id, TypeId result, uint32_t rank) {
  const TypeId block = module[id].parameter_count == 0 ? void_type : module.type_id(module[id].parameter(0));
  if (!module[block].is_address()) module.refuse("a decode function takes a buffer reference first");
  const TypeId coordinates = module.array(uint_type, rank);
  expect_signature(module, id, result, {block, coordinates, coordinates}, "the decode function");
}

inline SmallList<Operand> tensor_operands(Builder& b, Value matrix, const TensorMemory& memory, bool writes) {
  Module& module = b.module;
  expect_kind(module, module.type_id(matrix), Kind::coop_matrix);
  expect_array(b, memory.array, memory.decode ? Reach::buffers : Reach::buffers_and_shared, writes);
  expect_addressing(b, memory.layout, false);
  if (memory.view) expect_addressing(b, memory.view, true);
  const uint32_t flags = bit_if(bool{memory.view}, spv::TensorAddressingOperandsTensorViewMask) |
                         bit_if(bool{memory.decode}, spv::TensorAddressingOperandsDecodeFuncMask) |
                         bit_if(bool{memory.decode_vector}, newer::DecodeVectorFuncMask);
  SmallList<Operand> operands{b.access(memory.array, memory.element), matrix, memory.layout,
                              writes ? writes_operand(0) : reads_operand(0), literal(flags)};
  if (memory.view) operands.push_back(memory.view);
  return operands;
}

SPVDSL_INLINE Value load_matrix(Builder& b, Value before, const TensorMemory& memory) {
  Module& module = b.module;
  SmallList<Operand> operands = tensor_operands(b, before, memory, false);
  const TypeId element = module.type_of(before).element;
  const uint32_t rank = rank_of_addressing(module, module.type_id(memory.layout));
  if (memory.decode) {
    expect_decoder(module, memory.decode, element, rank);
    operands.push_back(memory.decode);
  }
  if (memory.decode_vector) {
    const uint32_t length = module[module[memory.decode_vector].result].length;
    if (!memory.decode || (length != 2 && length != 4 && length != 8)) {
      module.refuse("a vector decode function returns 2, 4 or 8 elements, and comes with a scalar one");
    }
    expect_decoder(module, memory.decode_vector, module.vector(element, length), rank);
    operands.push_back(memory.decode_vector);
  }
  return b.emit(spv::OpCooperativeMatrixLoadTensorNV, module.type_id(before), operands);
}

SPVDSL_INLINE void store_matrix(Builder& b, Value matrix, const TensorMemory& memory) {
  if (memory.decode || memory.decode_vector) b.module.refuse("a store takes no decode function");
  b.emit(spv::OpCooperativeMatrixStoreTensorNV, {}, tensor_operands(b, matrix, memory, true));
}

}  // namespace spvdsl::detail::ir

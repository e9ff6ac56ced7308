#include "spvdsl/ir/build/cooperative.hpp"
#include "spvdsl/ir/build/cooperative_operands.hpp"
#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::detail::ir {

/// The pointer, layout and stride.
inline std::array<Value, 3> matrix_place(Builder& b, const MatrixMemory& memory, bool writes) {
  Module& module = b.module;
  expect_array(b, memory.array, Reach::buffers_and_shared, writes);
  const Value pointer = b.access(memory.array, memory.element);
  if (!is_array_of_numbers(module, module.type_of(memory.array).element)) {
    module.refuse(
        {"a cooperative matrix lies in an array of numbers or vectors, not ", module.type_of(memory.array).element});
  }
  const Value layout = static_operand(b, memory.layout, "a matrix's layout");
  return {pointer, layout, integer_operand(b, memory.stride, "a stride")};
}

SPVDSL_INLINE Value load_matrix(Builder& b, TypeId type, const MatrixMemory& memory) {
  expect_kind(b.module, type, Kind::coop_matrix);
  const auto [pointer, layout, stride] = matrix_place(b, memory, false);
  return b.emit_checked(spv::OpCooperativeMatrixLoadKHR, type, {pointer, layout, stride, reads_operand(0)});
}

SPVDSL_INLINE void store_matrix(Builder& b, Value matrix, const MatrixMemory& memory) {
  expect_kind(b.module, b.module.type_id(matrix), Kind::coop_matrix);
  const auto [pointer, layout, stride] = matrix_place(b, memory, true);
  b.emit_checked(spv::OpCooperativeMatrixStoreKHR, {}, {pointer, matrix, layout, stride, writes_operand(0)});
}

SPVDSL_INLINE Value mul_add(Builder& b, Value left, Value right, Value addend, bool saturate) {
  Module& module = b.module;
  const TypeId types[] = {module.type_id(left), module.type_id(right), module.type_id(addend)};
  uint32_t flags = bit_if(saturate, spv::CooperativeMatrixOperandsSaturatingAccumulationKHRMask);
  for (uint32_t i = 0; i < 3; ++i) {
    expect_kind(module, types[i], Kind::coop_matrix);
    if (is_signed_integer(module[types[i]])) flags |= 1U << i;
  }
  if (is_signed_integer(module[types[2]])) flags |= spv::CooperativeMatrixOperandsMatrixResultSignedComponentsKHRMask;
  SmallList<Operand> operands{left, right, addend};
  if (flags != 0) operands.push_back(literal(flags));
  return b.emit_checked(spv::OpCooperativeMatrixMulAddKHR, types[2], operands);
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

inline bool starts_with_parameters(const Module& module, FunctionId id, List<TypeId> parameters) {
  const Function function = module[id];
  bool fits = function.parameter_count >= parameters.size();
  for (uint32_t i = 0; i < parameters.size(); ++i)
    fits = fits && module.type_id(function.parameter(i)) == parameters[i];
  return fits;
}

SPVDSL_INLINE bool is_combiner(const Module& module, FunctionId function, TypeId element) {
  return module[function].result == element && module[function].parameter_count == 2 &&
         starts_with_parameters(module, function, {element, element});
}

SPVDSL_INLINE bool is_element_function(const Module& module, FunctionId function, TypeId element, size_t more) {
  return module[function].result == element && module[function].parameter_count == 3 + more &&
         starts_with_parameters(module, function, {uint_type, uint_type, element});
}

SPVDSL_INLINE Value reduce_matrix(Builder& b, TypeId type, Value matrix, uint32_t mask, FunctionId combine) {
  Module& module = b.module;
  expect_kind(module, module.type_id(matrix), Kind::coop_matrix);
  expect_kind(module, type, Kind::coop_matrix);
  const TypeId element = module.type_of(matrix).element;
  if (!is_combiner(module, combine, element)) {
    module.refuse({"the combining function must take two of ", element, " by value, and return one"});
  }
  return b.emit_checked(spv::OpCooperativeMatrixReduceNV, type, {matrix, literal(mask), combine});
}

SPVDSL_INLINE Value per_element(Builder& b, Value matrix, FunctionId function, Values extra) {
  Module& module = b.module;
  const TypeId type = module.type_id(matrix);
  expect_kind(module, type, Kind::coop_matrix);
  const TypeId element = module[type].element;
  if (!is_element_function(module, function, element, extra.size())) {
    module.refuse(
        {"the per-element function must take a row, a column, an element and the further arguments by value, "
         "and return ",
         element});
  }
  SmallList<Operand> operands{matrix, function};
  for (uint32_t i = 0; i < extra.size(); ++i) {
    // A further matrix is passed an element at a time.
    const TypeId parameter = module.type_id(module[function].parameter(3 + i));
    const bool is_matrix = module.type_of(extra[i]).kind == Kind::coop_matrix;
    if (is_matrix && parameter != element) module.refuse("a further matrix needs a parameter of its element's type");
    b.expect(extra[i], is_matrix ? type : parameter, is_matrix ? "a further matrix" : "a further argument");
    operands.push_back(extra[i]);
  }
  return b.emit(spv::OpCooperativeMatrixPerElementOpNV, type, operands);
}

SPVDSL_INLINE Value transpose_matrix(Builder& b, TypeId type, Value matrix) {
  expect_kind(b.module, b.module.type_id(matrix), Kind::coop_matrix);
  expect_kind(b.module, type, Kind::coop_matrix);
  return b.emit_checked(spv::OpCooperativeMatrixTransposeNV, type, {matrix});
}

inline Value addressing_rank(Builder& b, Value rank) {
  const Value checked = static_operand(b, rank, "a number of dimensions");
  const int64_t known = b.module.known(b.module.default_of(checked)).value_or(0);
  if (known < 1 || known > 5) b.module.refuse("tensor layouts and views have 1 to 5 dimensions");
  return checked;
}

SPVDSL_INLINE AddressingType addressing_type(const Module& module, TypeId layout_or_view) {
  const OperandView with = module.operands(layout_or_view);
  if (module[layout_or_view].op() == spv::OpTypeTensorLayoutNV)
    return {.rank = with.value(0), .clamp_mode = with.value(1)};
  AddressingType view{.rank = with.value(0), .has_dimensions = with.value(1)};
  for (const Operand each : with.from(2)) view.permutation.push_back(each.value());
  return view;
}

SPVDSL_INLINE uint32_t rank_of_addressing(const Module& module, TypeId type) {
  return static_cast<uint32_t>(module.bits_of(module.default_of(addressing_type(module, type).rank)));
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

SPVDSL_INLINE bool sets_each_dimension(spv::Op op) {
  return operation(op).group == Group::tensor_addressing && operation(op).takes(Role::arguments) &&
         op != spv::OpTensorLayoutSetClampValueNV && op != spv::OpTensorViewSetClipNV;
}

SPVDSL_INLINE uint32_t count_of_settings(const Module& module, spv::Op setter, TypeId layout_or_view) {
  if (!sets_each_dimension(setter)) return setter == spv::OpTensorViewSetClipNV ? 4 : 1;
  return rank_of_addressing(module, layout_or_view) * (setter == spv::OpTensorLayoutSliceNV ? 2 : 1);
}

SPVDSL_INLINE Value set_addressing(Builder& b, spv::Op setter, Value layout_or_view, Values numbers) {
  expect_addressing(b, layout_or_view, operation(setter).result == Expect::tensor_view);
  const TypeId type = b.module.type_id(layout_or_view);
  const uint32_t count = count_of_settings(b.module, setter, type);
  if (numbers.size() != count) b.module.refuse({"this takes ", count, " numbers"});
  SmallList<Operand> operands{layout_or_view};
  for (const Value number : numbers)
    operands.push_back(b.convert(integer_operand(b, number, "this argument"), uint_type));
  return b.emit(setter, type, operands);
}

SPVDSL_INLINE bool takes_block_and_coordinates(Module& module, FunctionId function, TypeId layout) {
  if (module[function].parameter_count != 3) return false;
  const TypeId block = module.type_id(module[function].parameter(0));
  const TypeId coordinates = module.array(uint_type, rank_of_addressing(module, layout));
  return module[block].is_address() && starts_with_parameters(module, function, {block, coordinates, coordinates});
}

SPVDSL_INLINE bool is_decoded_vector(const Module& module, TypeId result, TypeId element) {
  const Type type = module[result];
  return type.is_vector() && type.element == element && (type.length == 2 || type.length == 4 || type.length == 8);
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
  if (memory.decode && module[memory.decode].result != element) {
    module.refuse({"the decode function must return ", element});
  }
  if (memory.decode_vector &&
      (!memory.decode || !is_decoded_vector(module, module[memory.decode_vector].result, element))) {
    module.refuse("a vector decode function returns 2, 4 or 8 elements, and comes with a scalar one");
  }
  for (const FunctionId decode : {memory.decode, memory.decode_vector}) {
    if (!decode) continue;
    if (!takes_block_and_coordinates(module, decode, module.type_id(memory.layout))) {
      module.refuse("a decode function takes a buffer reference, then two arrays with a uint for each dimension");
    }
    operands.push_back(decode);
  }
  return b.emit(spv::OpCooperativeMatrixLoadTensorNV, module.type_id(before), operands);
}

SPVDSL_INLINE void store_matrix(Builder& b, Value matrix, const TensorMemory& memory) {
  if (memory.decode || memory.decode_vector) b.module.refuse("a store takes no decode function");
  b.emit(spv::OpCooperativeMatrixStoreTensorNV, {}, tensor_operands(b, matrix, memory, true));
}

}  // namespace spvdsl::detail::ir

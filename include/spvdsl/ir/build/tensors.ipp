#include "spvdsl/ir/build/tensors.hpp"

#include "spvdsl/ir/ops/type_rules.hpp"

namespace spvdsl::detail::ir {

inline Type checked_tensor_type(const Builder& b, Value tensor) {
  const Type type = b.module.type_of(tensor);
  if (type.kind != Kind::tensor) b.refuse_type(tensor, "a tensor", "the first argument");
  return type;
}

inline void check_tensor_access(Builder& b, Value tensor, Value coordinates, TypeId data, Access forbidden) {
  Module& module = b.module;
  const Type type = checked_tensor_type(b, tensor);
  b.expect(coordinates, module.array(uint_type, type.length), "the coordinates");
  if (!is_tensor_data(module, module.type_id(tensor), data)) {
    module.refuse({"a tensor of ", type.element, " cannot be accessed as ", data});
  }
  if (module[tensor].op() == spv::OpLoad &&
      (module.type_of(input(module, tensor, Role::pointer)).access & forbidden) != 0) {
    module.refuse(forbidden == access_read_only ? "this tensor is read-only" : "this tensor is write-only");
  }
}

SPVDSL_INLINE Value tensor_size(Builder& b, Value tensor, Value dimension) {
  Module& module = b.module;
  checked_tensor_type(b, tensor);
  if (!module.is_static(dimension) || module.type_of(dimension).kind != Kind::integer) {
    module.refuse("a tensor's dimension must be chosen by a constant integer");
  }
  return b.emit_checked(spv::OpTensorQuerySizeARM, uint_type, {tensor, b.convert(dimension, uint_type)});
}

SPVDSL_INLINE Value read_tensor(Builder& b, TypeId type, Value tensor, Value coordinates, Value outside,
                                bool non_temporal) {
  check_tensor_access(b, tensor, coordinates, type, access_write_only);
  const uint32_t flags = bit_if(non_temporal, spv::TensorOperandsNontemporalARMMask) |
                         bit_if(bool{outside}, spv::TensorOperandsOutOfBoundsValueARMMask);
  SmallList<Operand> operands{tensor, coordinates};
  if (flags != 0) operands.push_back(literal(flags));
  if (outside) {
    b.expect(outside, b.module.type_of(tensor).element, "the out-of-bounds value");
    if (!b.module.is_static(outside)) b.module.refuse("the out-of-bounds value must be a constant");
    operands.push_back(outside);
  }
  return b.emit(spv::OpTensorReadARM, type, operands);
}

SPVDSL_INLINE void write_tensor(Builder& b, Value tensor, Value coordinates, Value data, bool non_temporal) {
  check_tensor_access(b, tensor, coordinates, b.module.type_id(data), access_read_only);
  SmallList<Operand> operands{tensor, coordinates, data};
  if (non_temporal) operands.push_back(literal(spv::TensorOperandsNontemporalARMMask));
  b.emit(spv::OpTensorWriteARM, {}, operands);
}

}  // namespace spvdsl::detail::ir

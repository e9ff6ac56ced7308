// Small questions about instructions and types that several layers ask.
#pragma once

#include "spvdsl/feature.hpp"
#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::detail::ir {

/// Whether an instruction may run even where the program would have skipped it: it has no effect, and a defined result
/// for its operands. Both front ends use this to leave out the branch of `&&`, `||` and `?:`.
inline bool is_harmless(const Module& module, Value id) {
  const Operation& row = operation_of(module, id);
  if (row.op() == spv::OpLoad) {
    const Value pointer = input(module, id, Role::pointer);
    return module[pointer].op() == spv::OpVariable && (module.type_of(pointer).access & access_volatile) == 0;
  }
  if (row.group == Group::shift) {
    const int64_t count = module.known(input(module, id, Role::y)).value_or(-1);
    return count >= 0 && count < module.type_of(id).bits;
  }
  return row.is_pure() && !row.has(partial);
}

constexpr bool is_of_workgroup(spv::StorageClass storage) {
  return storage == spv::StorageClassWorkgroup || storage == spv::StorageClassTaskPayloadWorkgroupEXT;
}

/// Whether another shader, which is compiled apart, must declare variables of this kind with the same types.
constexpr bool passes_between_stages(spv::StorageClass storage) {
  return storage == spv::StorageClassInput || storage == spv::StorageClassOutput ||
         (storage >= spv::StorageClassCallableDataKHR && storage <= spv::StorageClassIncomingRayPayloadKHR) ||
         storage == spv::StorageClassTaskPayloadWorkgroupEXT || storage == spv::StorageClassHitObjectAttributeEXT;
}

/// The device feature that an atomic on floats needs, given its pointer's type.
inline Feature float_atomic_feature(const Module& module, spv::Op op, const Type& pointer) {
  // Feature lists them by storage, then width, then operation.
  const bool shared = is_of_workgroup(pointer.storage);
  const unsigned width = module[pointer.element].bits / 32U;
  const unsigned min_max = op == spv::OpAtomicFMinEXT || op == spv::OpAtomicFMaxEXT ? 2 : 0;
  const auto first = static_cast<unsigned>(shared ? Feature::shared_float16_atomics : Feature::buffer_float16_atomics);
  return static_cast<Feature>(first + (3 * width) + (op == spv::OpAtomicFAddEXT ? 1 : min_max));
}

/// Whether a conversion or a transposition of a cooperative matrix changes its use in a way that only
/// SPV_EXT_cooperative_matrix_maintenance1 has: back to an accumulator, or transposed to an A matrix.
inline bool takes_maintenance1(const Module& module, Value change) {
  const std::optional<int64_t> use = module.known(module.shape_of(module.type_id(change)).use);
  return use == (module[change].op() == spv::OpCooperativeMatrixTransposeNV
                     ? spv::CooperativeMatrixUseMatrixAKHR
                     : spv::CooperativeMatrixUseMatrixAccumulatorKHR);
}

/// An index that has become a constant may be out of range, in code that will not run. Passes then use 0 instead.
inline bool is_in_range(const Type& whole, int64_t index) {
  return index >= 0 && (whole.length == 0 || index < whole.length);
}

/// The variable, parameter or address that a pointer was derived from.
inline Value root_of(const Module& module, Value pointer) {
  while (module[pointer].op() == spv::OpAccessChain) pointer = input(module, pointer, Role::pointer);
  return pointer;
}

/// Over all that the module holds, in use or not.
template <class Test>
bool any_instruction(const Module& module, Test&& test) {
  for (Value id{1}; id.index < module.value_count(); ++id.index) {
    if ((module[id].marks & mark_opaque) == 0 && test(id)) return true;
  }
  return false;
}

/// The same for one opcode, and quicker.
inline bool has_instruction(const Module& module, spv::Op op) {
  for (Value id{1}; id.index < module.value_count(); ++id.index) {
    if (module[id].op() == op && (module[id].marks & mark_opaque) == 0) return true;
  }
  return false;
}

template <class Test>
bool any_type(const Module& module, Test&& test) {
  for (TypeId id{1}; id.index < module.type_count(); ++id.index) {
    if (test(module[id])) return true;
  }
  return false;
}

/// The descriptor of a buffer in a heap. Its operands are the buffer's storage class, and in the IR its block too.
inline bool is_buffer_descriptor(const Module& module, TypeId type) {
  return module[type].op() == spv::OpTypeBufferEXT && module.operands(type).size() == 2;
}

/// The type without its array dimensions.
inline TypeId innermost(const Module& module, TypeId type) {
  while (module[type].is_array()) type = module[type].element;
  return type;
}

}  // namespace spvdsl::detail::ir

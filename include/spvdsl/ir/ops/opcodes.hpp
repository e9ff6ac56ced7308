// Classes of opcodes.
#pragma once

#include "spvdsl/feature.hpp"
#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::detail::ir {

constexpr bool within(spv::Op op, spv::Op first, spv::Op last) { return op >= first && op <= last; }

constexpr bool is_atomic(spv::Op op) {
  return within(op, spv::OpAtomicLoad, spv::OpAtomicXor) || op == spv::OpAtomicFAddEXT || op == spv::OpAtomicFMinEXT ||
         op == spv::OpAtomicFMaxEXT;
}

constexpr bool is_conversion(spv::Op op) { return within(op, spv::OpConvertFToU, spv::OpFConvert); }
constexpr bool is_integer_dot(spv::Op op) { return within(op, spv::OpSDot, spv::OpSUDotAccSat); }

constexpr bool is_subgroup_operation(spv::Op op) {
  return within(op, spv::OpGroupNonUniformElect, spv::OpGroupNonUniformQuadSwap) ||
         op == spv::OpGroupNonUniformRotateKHR;
}

constexpr bool is_image_access(spv::Op op) {
  return within(op, spv::OpImageSampleImplicitLod, spv::OpImageQuerySamples) || op == spv::OpImageSparseRead ||
         within(op, spv::OpImageSparseSampleImplicitLod, spv::OpImageSparseTexelsResident);
}

/// A cooperative vector operation on memory: each array that it takes is followed by a byte offset.
constexpr bool is_vector_access(spv::Op op) {
  return within(op, spv::OpCooperativeVectorMatrixMulNV, spv::OpCooperativeVectorMatrixMulAddNV) ||
         within(op, spv::OpCooperativeVectorLoadNV, spv::OpCooperativeVectorStoreNV);
}

constexpr bool is_matrix_access(spv::Op op) {
  return within(op, spv::OpCooperativeMatrixLoadKHR, spv::OpCooperativeMatrixStoreKHR) ||
         within(op, spv::OpCooperativeMatrixLoadTensorNV, spv::OpCooperativeMatrixStoreTensorNV);
}

/// Nothing after it in its region runs.
constexpr bool is_terminator(spv::Op op) {
  return op == spv::OpBranch || within(op, spv::OpReturn, spv::OpUnreachable) || op == spv::OpTerminateInvocation ||
         op == spv::OpAbortKHR;
}

/// Has no effect but its result, and reads no memory that may change.
constexpr bool is_computation(spv::Op op) {
  return within(op, spv::OpVectorExtractDynamic, spv::OpTranspose) || within(op, spv::OpConvertFToU, spv::OpBitCount) ||
         op == spv::OpCopyLogical || op == spv::OpCompositeConstructReplicateEXT;
}

/// The device feature that an atomic on floats needs, given its pointer's type.
inline Feature float_atomic_feature(const Module& module, spv::Op op, const Type& pointer) {
  // Feature lists them by storage, then width, then operation.
  const bool shared = pointer.storage == spv::StorageClassWorkgroup;
  const unsigned width = module[pointer.element].bits / 32U;
  const unsigned min_max = op == spv::OpAtomicFMinEXT || op == spv::OpAtomicFMaxEXT ? 2 : 0;
  const auto first = static_cast<unsigned>(shared ? Feature::shared_float16_atomics : Feature::buffer_float16_atomics);
  return static_cast<Feature>(first + (3 * width) + (op == spv::OpAtomicFAddEXT ? 1 : min_max));
}

/// The variable, parameter or address that a pointer was derived from.
inline Value root_of(const Module& module, Value pointer) {
  while (module[pointer].op() == spv::OpAccessChain) pointer = module.operands(pointer).value(0);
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

template <class Test>
bool any_type(const Module& module, Test&& test) {
  for (TypeId id{1}; id.index < module.type_count(); ++id.index) {
    if (test(module[id])) return true;
  }
  return false;
}

/// The type without its array dimensions.
inline TypeId innermost(const Module& module, TypeId type) {
  while (module[type].is_array()) type = module[type].element;
  return type;
}

}  // namespace spvdsl::detail::ir

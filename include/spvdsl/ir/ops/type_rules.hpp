// Checks an instruction's operands and result against its row in the table of operations.
#pragma once

#include <string>

#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::detail::ir {

/// What is wrong with the number, kinds or types of an instruction's operands, or with its result; empty if nothing
/// is. Its handles must be good.
SPVDSL_INLINE std::string fault_in_types(const Module& module, Value id);

/// Whether SPIR-V has one type for the two. Qualifiers on a pointer, and a matrix's layout, are no part of its types.
SPVDSL_INLINE bool are_alike(const Module& module, TypeId first, TypeId second);

/// Whether two types of numbers or bools differ in nothing but their scalars.
inline bool same_shape(const Module& module, TypeId first, TypeId second) {
  const Type a = module[first];
  const Type b = module[second];
  if (a.is_scalar() || b.is_scalar()) return a.is_scalar() && b.is_scalar();
  if (a.scalar_kind == Kind::none || a.kind != b.kind || a.length != b.length || a.extent != b.extent) return false;
  if (a.kind == Kind::coop_matrix) return module.shape_of(first) == module.shape_of(second);
  return a.kind != Kind::matrix || module[a.element].length == module[b.element].length;
}

/// Both are cooperative matrices. Their scalars may differ too.
inline bool differ_in_use_at_most(const Module& module, TypeId first, TypeId second) {
  const MatrixShape a = module.shape_of(first);
  const MatrixShape b = module.shape_of(second);
  return a.scope == b.scope && a.rows == b.rows && a.columns == b.columns;
}

/// Whether the bits of one type can be read as the other: component by component, or as a whole of the same size.
SPVDSL_INLINE bool can_reinterpret(const Module& module, TypeId from, TypeId to);

/// Whether atomics work on memory of this kind.
constexpr bool has_atomics(spv::StorageClass storage) {
  return storage == spv::StorageClassStorageBuffer || storage == spv::StorageClassPhysicalStorageBuffer ||
         storage == spv::StorageClassWorkgroup || storage == spv::StorageClassImage ||
         storage == spv::StorageClassTaskPayloadWorkgroupEXT;
}

/// Whether a tensor is read or written as this type: its element, or an array of them.
inline bool is_tensor_data(const Module& module, TypeId tensor, TypeId data) {
  return (module[data].kind == Kind::array ? module[data].element : data) == module[tensor].element;
}

}  // namespace spvdsl::detail::ir

#ifndef SPVDSL_COMPILED
#include "spvdsl/ir/ops/type_rules.ipp"
#endif

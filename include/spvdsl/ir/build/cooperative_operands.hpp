// Checks and conversions of operands that the cooperative matrix and vector operations share.
#pragma once

#include "spvdsl/ir/build/cooperative.hpp"

namespace spvdsl::detail::ir {

inline constexpr Operand reads_operand(uint32_t position) { return {Operand::Kind::reads, position}; }
inline constexpr Operand writes_operand(uint32_t position) { return {Operand::Kind::writes, position}; }

inline void expect_kind(const Module& module, TypeId type, Kind kind) {
  if (module[type].kind == kind) return;
  module.refuse(
      {kind == Kind::coop_matrix ? "a cooperative matrix" : "a cooperative vector", " is needed here, not ", type});
}

inline void expect_array(const Builder& b, Value array, Reach reach, bool writes) {
  const Type pointer = b.module.type_of(array);
  if (!is_array_in(b.module, array, reach)) {
    b.module.refuse(reach == Reach::buffers ? "this needs an array in a buffer"
                                            : "this needs an array in a buffer or in shared memory");
  }
  if (writes && (pointer.access & access_read_only) != 0) b.module.refuse("this memory is read-only");
}

inline Value integer_operand(Builder& b, Value number, std::string_view role) {
  const Type type = b.module.type_of(number);
  if (type.kind != Kind::integer) b.refuse_type(number, "an integer", role);
  return type.bits < 32 ? b.convert(number, uint_type) : number;
}

/// Constants become uints, so that equal numbers are equal values.
inline Value static_operand(Builder& b, Value number, std::string_view role) {
  if (!number || !b.module.is_static(number)) b.module.refuse({role, " must be a constant"});
  const Value integer = integer_operand(b, number, role);
  return b.module.is_constant(integer) || b.module.type_of(integer).bits != 32 ? b.convert(integer, uint_type)
                                                                               : integer;
}

inline bool is_signed_integer(const Type& type) { return type.of_integers() && type.is_signed; }

}  // namespace spvdsl::detail::ir

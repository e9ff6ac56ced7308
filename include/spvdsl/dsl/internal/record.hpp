// The operations behind Var<T>. Each records into this thread's current trace. The calling template has checked the
// types, except for extents that are `dynamic`.
#pragma once

#include <cstddef>

#include "spvdsl/dsl/internal/handle.hpp"
#include "spvdsl/ir/build/builder.hpp"

namespace spvdsl::detail::dsl {

/// The user's line that recorded last. It stands in for the line of `a = b` or `++a`, which C++ gives no way to learn.
SPVDSL_INLINE CallSite last_call_site();
/// Memory that lasts as long as the trace, aligned for a Handle.
SPVDSL_INLINE void* allocate(size_t size);

// New variables.
SPVDSL_INLINE Handle zero(const TypeInfo& type, Args extents, CallSite at);
/// A scalar gives every component, or a matrix's diagonal.
SPVDSL_INLINE Handle fill(const TypeInfo& type, Args extents, const Arg& value);
SPVDSL_INLINE Handle copy(const Arg& value);
SPVDSL_INLINE Handle convert(const TypeInfo& type, const Arg& value);
SPVDSL_INLINE Handle convert_saturating(const TypeInfo& type, const Arg& value);
/// Floats to the integers of a unorm or snorm, and back.
SPVDSL_INLINE Handle encode_normalized(const TypeInfo& scalar, const Arg& value);
SPVDSL_INLINE Handle decode_normalized(const Arg& value);
SPVDSL_INLINE Handle reinterpret_bits(const TypeInfo& type, const Arg& value);
SPVDSL_INLINE Handle extract_bits(const TypeInfo& scalar, const Arg& bits, const Arg& offset);
SPVDSL_INLINE Handle construct(const TypeInfo& type, Args parts, CallSite at);
/// Broadcasts a scalar to the shape of `model`. Any other value is left as it is.
SPVDSL_INLINE Handle broadcast_like(const Arg& model, const Arg& value);
SPVDSL_INLINE Handle unary(ir::Unary op, const Arg& x);
SPVDSL_INLINE Handle binary(ir::Binary op, const Arg& left, const Arg& right);
SPVDSL_INLINE Handle compare_whole(const Arg& left, const Arg& right, bool equal);
/// Of an array, a span or a vector.
SPVDSL_INLINE Handle length_of(const Handle& sequence, bool wide, CallSite at);

// Stores.
SPVDSL_INLINE void assign(const Handle& target, const Arg& value);
SPVDSL_INLINE void update(const Handle& target, ir::Binary op, const Arg& value);

// Parts of other lvalues. These load nothing yet, but they read an index now.
SPVDSL_INLINE Handle member(const Handle& whole, uint32_t index);
SPVDSL_INLINE Handle element(const Handle& whole, const Arg& index);
SPVDSL_INLINE Handle swizzle(const Handle& vector, const uint8_t* components, uint32_t count, CallSite at);

// Device addresses.
SPVDSL_INLINE Handle advance(const Handle& address, ir::Binary op, const Arg& elements, size_t element_size);
SPVDSL_INLINE Handle pointee(const Handle& address, const TypeInfo& type, bool read_only, const Arg& index);
SPVDSL_INLINE uint32_t alignment_of(const TypeInfo& type);

/// The branch of a && or ||, in which its right operand is recorded.
class OpenBranch {
 public:
  SPVDSL_INLINE OpenBranch(const Arg& left, bool go_on_if);
  SPVDSL_INLINE ~OpenBranch();
  OpenBranch(const OpenBranch&) = delete;
  OpenBranch& operator=(const OpenBranch&) = delete;

  SPVDSL_INLINE Handle close(const Arg& right);

 private:
  ir::Value left_;
  bool go_on_if_;
  uint32_t scope_;
};

}  // namespace spvdsl::detail::dsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/record.ipp"
#endif

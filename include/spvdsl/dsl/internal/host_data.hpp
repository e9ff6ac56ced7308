// The IR's types and constants for C++ types and host values.
#pragma once

#include <vector>

#include "spvdsl/dsl/internal/handle.hpp"
#include "spvdsl/ir/build/builder.hpp"

namespace spvdsl::detail::dsl {

class HostData {
 public:
  explicit HostData(ir::Builder& builder) : b_(builder) {}

  /// The type of values. `extents` holds the length, or the rows and columns, where any is `dynamic`.
  SPVDSL_INLINE ir::TypeId plain(const TypeInfo& type, ir::Values extents = {});
  /// The same, with the `dynamic` extents of another type.
  SPVDSL_INLINE ir::TypeId plain_like(const TypeInfo& type, ir::TypeId model);
  /// The type of memory, with the host's offsets and strides.
  SPVDSL_INLINE ir::TypeId laid(const TypeInfo& type);
  /// An interface block with this one member.
  SPVDSL_INLINE ir::TypeId block_of(ir::TypeId member);

  SPVDSL_INLINE ir::Value constant(const TypeInfo& type, const void* bytes);
  /// Refuses a number that the type cannot hold.
  SPVDSL_INLINE ir::Value number(const Arg& value, ir::TypeId scalar);

 private:
  struct KnownStruct {
    const TypeInfo* info;
    bool is_laid;
    ir::TypeId type;
  };

  SPVDSL_INLINE ir::TypeId structure(const TypeInfo& type, bool is_laid);
  SPVDSL_INLINE ir::Value extent(uint32_t fixed, ir::Values extents, size_t position, size_t rank);

  ir::Builder& b_;
  ir::Pool<KnownStruct> structs_;
  std::vector<ir::TypeId> blocks_;
};

}  // namespace spvdsl::detail::dsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/host_data.ipp"
#endif

// The operations behind Span, Shared, Array and Spec.
#pragma once

#include <initializer_list>
#include <vector>

#include "spvdsl/dsl/internal/promotion.hpp"

namespace spvdsl {
enum class Scope : uint32_t;
}  // namespace spvdsl

namespace spvdsl::detail::dsl {

SPVDSL_INLINE Handle array_at(const Handle& address, const TypeInfo& element, bool read_only, const Arg& count);
/// A subspan. If `count` is null, it runs to the end of the array.
SPVDSL_INLINE Handle window(const Handle& array, const Arg& offset, const Arg* count);
SPVDSL_INLINE Handle last_window(const Handle& array, const Arg& count);
/// Refuses a length that is not a host number.
SPVDSL_INLINE uint64_t known_length(const Handle& array, CallSite at);
SPVDSL_INLINE Handle alias(const Handle& span, const TypeInfo& from, const TypeInfo& to, CallSite at);
SPVDSL_INLINE Handle coherent_alias(const Handle& buffer, const TypeInfo& element, const Scope* scope, CallSite at);
SPVDSL_INLINE Handle shared_array(const TypeInfo& element, const Arg& size);
SPVDSL_INLINE Handle local_array(const TypeInfo& element, const Arg& size, const Arg* fill);
template <class T>
Handle listed_array(const TypeInfo& element, std::initializer_list<Taken<Operand<T>>> values, CallSite at) {
  const std::vector<Arg> parts(values.begin(), values.end());
  return construct({.kind = TypeKind::array, .count = static_cast<uint32_t>(parts.size()), .element = &element}, parts,
                   at);
}
SPVDSL_INLINE Handle table(const TypeInfo& element, const void* values, size_t count, CallSite at);
SPVDSL_INLINE Handle spec_constant(uint32_t id, const Arg& default_value);

}  // namespace spvdsl::detail::dsl

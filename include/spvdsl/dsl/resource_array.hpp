// Several buffers or images at one binding.
#pragma once

#include "spvdsl/dsl/internal/parameter.hpp"
#include "spvdsl/dsl/internal/resource_array.hpp"

namespace spvdsl {

/// A kernel's parameter that is `Count` of one kind of Span, ImageSpan, Texture or TexelSpan. Their sizes may differ,
/// and different invocations may index different ones. An index out of range is a fault.
template <class Resource, uint32_t Count>
class ResourceArray : public detail::dsl::Cell {
  static constexpr detail::ParameterKind kind = detail::ParameterTraits<Resource>::kind;
  static_assert(Count >= 1, "spvdsl: an array has at least one resource");
  static_assert((kind == detail::ParameterKind::storage || kind >= detail::ParameterKind::image) &&
                    detail::ParameterTraits<Resource>::count == 0,
                "spvdsl: a ResourceArray holds Spans, ImageSpans, Textures or TexelSpans");

 public:
  /// For the library's own use.
  ResourceArray(const detail::dsl::Handle& array) : Cell(array) {}
  ResourceArray(const ResourceArray&) = default;
  ResourceArray& operator=(const ResourceArray&) = delete;

  static constexpr uint32_t size() { return Count; }
  Resource operator[](const detail::dsl::Index& i) const {
    const detail::dsl::Handle chosen = resource_in(handle_of(*this), i);
    // A buffer is a block, whose one member is the array.
    return kind == detail::ParameterKind::storage ? member(chosen, 0) : chosen;
  }
};

}  // namespace spvdsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/resource_array.ipp"
#endif

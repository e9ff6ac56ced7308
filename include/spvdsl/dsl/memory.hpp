// Buffers, shared memory, local arrays, uniform blocks and specialisation constants.
#pragma once

#include <initializer_list>
#include <iterator>
#include <vector>

#include "spvdsl/dsl/internal/promotion.hpp"

namespace spvdsl {

/// A set of invocations. The numbers are SPIR-V's.
enum class Scope : uint32_t { device = 1, workgroup = 2, subgroup = 3, invocation = 4, queue_family = 5 };

namespace detail::dsl {

SPVDSL_INLINE Handle array_at(const Handle& address, const TypeInfo& element, bool read_only, const Arg& count);
/// Without a count, it runs to the end.
SPVDSL_INLINE Handle window(const Handle& array, const Arg& offset, const Arg* count);
SPVDSL_INLINE Handle last_window(const Handle& array, const Arg& count);
SPVDSL_INLINE Handle alias(const Handle& buffer, const TypeInfo& element, CallSite at);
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

}  // namespace detail::dsl

/// A view of an array in a buffer, in shared memory or in a local Array, which behaves as std::span does, except that
/// it cannot be assigned. As a kernel's parameter it is a storage buffer, read-only if T is const.
template <class T>
class Span : public detail::dsl::Cell {
  using CallSite = detail::dsl::CallSite;

 public:
  using value_type = std::remove_const_t<T>;

  Span(const detail::dsl::Handle& array) : Cell(array) {}
  Span(const Span&) = default;
  template <class U>
    requires(std::is_const_v<T> && std::is_same_v<U, value_type>)
  Span(const Span<U>& other) : Cell(handle_of(other)) {}
  /// The `count` elements at a device address.
  Span(const Ptr<T>& first, const detail::dsl::Index& count)
      : Cell(detail::dsl::array_at(handle_of(first), detail::dsl::type_info<value_type>, std::is_const_v<T>, count)) {
    static_assert(detail::dsl::is_storable<value_type>());
  }

  /// A traced branch or loop could not rebind it.
  Span& operator=(const Span&) = delete;

  detail::dsl::ReferenceTo<T> operator[](const detail::dsl::Index& i) const {
    return detail::dsl::reference_to<T>(detail::dsl::element(handle_of(*this), i));
  }

  UInt size(CallSite at = CallSite::current()) const { return detail::dsl::length_of(handle_of(*this), false, at); }
  UInt64 size64(CallSite at = CallSite::current()) const { return detail::dsl::length_of(handle_of(*this), true, at); }

  Var<bool> empty(CallSite at = CallSite::current()) const { return size(at) == 0; }
  detail::dsl::ReferenceTo<T> front(CallSite at = CallSite::current()) const { return (*this)[{0, at}]; }
  detail::dsl::ReferenceTo<T> back(CallSite at = CallSite::current()) const { return last({1, at}).front(at); }

  Span first(const detail::dsl::Index& count) const { return subspan({0, count.at}, count); }
  Span last(const detail::dsl::Index& count) const { return detail::dsl::last_window(handle_of(*this), count); }
  Span subspan(const detail::dsl::Index& offset) const {
    return detail::dsl::window(handle_of(*this), offset, nullptr);
  }
  Span subspan(const detail::dsl::Index& offset, const detail::dsl::Index& count) const {
    return detail::dsl::window(handle_of(*this), offset, &count);
  }
};

/// The same buffer as an array of U.
template <class U, class T>
auto reinterpret(const Span<T>& buffer, detail::dsl::CallSite at = detail::dsl::CallSite::current()) {
  using Element = std::remove_const_t<U>;
  static_assert(detail::dsl::is_storable<Element>());
  return Span<std::conditional_t<std::is_const_v<T>, const U, U>>(
      detail::dsl::alias(handle_of(buffer), detail::dsl::type_info<Element>, at));
}

/// The same buffer, with GLSL's `coherent`: other invocations can see what is written through it, after a barrier.
template <class T>
Span<T> coherent(const Span<T>& buffer, detail::dsl::CallSite at = detail::dsl::CallSite::current()) {
  return detail::dsl::coherent_alias(handle_of(buffer), detail::dsl::type_info<std::remove_const_t<T>>, nullptr, at);
}
/// Coherent within a scope of the Vulkan memory model.
template <class T>
Span<T> coherent(const Span<T>& buffer, Scope scope, detail::dsl::CallSite at = detail::dsl::CallSite::current()) {
  return detail::dsl::coherent_alias(handle_of(buffer), detail::dsl::type_info<std::remove_const_t<T>>, &scope, at);
}

/// An array that a workgroup shares. Its contents are undefined until written. The size is a host number, a Spec, or
/// an expression of those.
template <class T>
class Shared : public Span<T> {
  static_assert(detail::dsl::is_shareable<T>());

 public:
  explicit Shared(const detail::dsl::Index& size)
      : Span<T>(detail::dsl::shared_array(detail::dsl::type_info<T>, size)) {}
  Shared(const Shared&) = delete;
};

/// Shared<Float> is Shared<float>.
template <class T>
class Shared<Var<T>> : public Shared<T> {
 public:
  using Shared<T>::Shared;
};

/// An array of one invocation's own, which starts as zeros. As with std::vector, braces list its elements.
/// Array<const T> is a constant table of host values.
template <class T>
class Array : public Span<T> {
  using CallSite = detail::dsl::CallSite;
  using Element = std::remove_const_t<T>;

 public:
  explicit Array(const detail::dsl::Index& size)
    requires(!std::is_const_v<T>)
      : Span<T>(detail::dsl::local_array(detail::dsl::type_info<Element>, size, nullptr)) {
    static_assert(!detail::dsl::Traits<T>::is_dynamic, "spvdsl: give a value to fill the array with, for its shape");
  }
  Array(const detail::dsl::Index& size, const detail::dsl::Operand<Element>& fill)
    requires(!std::is_const_v<T>)
      : Span<T>(detail::dsl::local_array(detail::dsl::type_info<Element>, size, &fill)) {}
  Array(std::initializer_list<detail::dsl::Taken<detail::dsl::Operand<Element>>> values,
        CallSite at = CallSite::current())
    requires(!std::is_const_v<T> && !detail::dsl::Traits<T>::is_dynamic)
      : Span<T>(detail::dsl::listed_array<Element>(detail::dsl::type_info<Element>, values, at)) {}

  template <class Range>
    requires(std::is_const_v<T> && requires(const Range& range) { std::data(range); })
  explicit Array(const Range& values, CallSite at = CallSite::current())
      : Span<T>(detail::dsl::table(detail::dsl::type_info<Element>, std::data(values), std::size(values), at)) {
    static_assert(std::is_same_v<std::remove_cvref_t<decltype(*std::data(values))>, Element>,
                  "spvdsl: the table's values must have its element type");
  }
  Array(std::initializer_list<Element> values, CallSite at = CallSite::current())
    requires std::is_const_v<T>
      : Span<T>(detail::dsl::table(detail::dsl::type_info<Element>, values.begin(), values.size(), at)) {}

  Array(const Array&) = delete;
};

/// Array<Float> is Array<float>. Cooperative types have only this name: Array<Accumulator<float, 16, 16>>.
template <class T>
class Array<Var<T>> : public Array<T> {
 public:
  using Array<T>::Array;
};

/// A kernel's parameter that is a uniform buffer holding one T. It is read as a Var<T> is, and cannot be written.
template <class T>
class Uniform : public Var<T> {
 public:
  Uniform(const detail::dsl::Handle& block) : Var<T>(block) {}
  Uniform(const Uniform& other) : Var<T>(handle_of(other)) {}
  Uniform& operator=(const Uniform&) = delete;
};

/// A specialisation constant. It and expressions of it serve as values, sizes and extents.
template <class T>
class Spec : public Var<T> {
  static_assert(detail::dsl::is_scalar<T>, "spvdsl: a specialisation constant is a scalar");

 public:
  template <detail::dsl::HostNumber U>
  Spec(uint32_t id, const U& default_value, detail::dsl::CallSite at = detail::dsl::CallSite::current())
      : Var<T>(detail::dsl::spec_constant(id, detail::dsl::operand<T>(default_value, at))) {}
  Spec(const Spec& other) : Var<T>(handle_of(other)) {}
  Spec& operator=(const Spec&) = delete;
};

}  // namespace spvdsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/memory.ipp"
#endif

// Buffers, shared memory, local arrays, uniform blocks and specialisation constants.
#pragma once

#include <initializer_list>
#include <iterator>

#include "spvdsl/dsl/internal/memory.hpp"

namespace spvdsl {

/// A set of invocations. The numbers are SPIR-V's.
enum class Scope : uint32_t { device = 1, workgroup = 2, subgroup = 3, invocation = 4, queue_family = 5 };

/// A view of an array in a buffer, in shared memory or in a local Array, which behaves as std::span does, except that
/// it cannot be assigned. As a kernel's parameter it is a storage buffer, read-only if T is const.
template <class T>
class Span : public detail::dsl::Cell {
  using Index = detail::dsl::Index;
  using Reference = detail::dsl::ReferenceTo<T>;

 public:
  using value_type = std::remove_const_t<T>;

  /// For the library's own use.
  Span(const detail::dsl::Handle& array) : Cell(array) {}
  Span(const Span&) = default;
  /// A read-only view of the same elements, or one of an adapted type that has the same layout.
  template <class U>
    requires((std::is_const_v<T> || !std::is_const_v<U>) && detail::dsl::SameLayout<std::remove_const_t<U>, value_type>)
  Span(const Span<U>& other) : Cell(handle_of(other)) {}
  /// The `count` elements at a device address.
  Span(const Ptr<T>& first, const Index& count)
      : Cell(detail::dsl::array_at(handle_of(first), detail::dsl::type_info<value_type>, std::is_const_v<T>, count)) {
    static_assert(detail::dsl::is_storable<value_type>());
  }

  /// Deleted, since a traced branch or loop could not make a span refer to another array.
  Span& operator=(const Span&) = delete;

  /// A Var<T>& to an element, const if T is. The index is any integer, traced or not.
  Reference operator[](const Index& i) const {
    return detail::dsl::reference_to<T>(detail::dsl::element(handle_of(*this), i));
  }

  /// The number of elements.
  UInt size(SPVDSL_AT) const { return detail::dsl::length_of(handle_of(*this), false, at); }
  /// The same, for a kernel with KernelOptions::indexing_64bit.
  UInt64 size64(SPVDSL_AT) const { return detail::dsl::length_of(handle_of(*this), true, at); }

  /// These and the views below are as in std::span.
  Var<bool> empty(SPVDSL_AT) const { return size(at) == 0; }
  Reference front(SPVDSL_AT) const { return (*this)[{0, at}]; }
  Reference back(SPVDSL_AT) const { return last({1, at}).front(at); }

  Span first(const Index& count) const { return subspan({0, count.at}, count); }
  Span last(const Index& count) const { return detail::dsl::last_window(handle_of(*this), count); }
  Span subspan(const Index& offset) const { return detail::dsl::window(handle_of(*this), offset, nullptr); }
  Span subspan(const Index& offset, const Index& count) const {
    return detail::dsl::window(handle_of(*this), offset, &count);
  }

  /// For a range-for, which unrolls as any C++ loop does. They throw unless the size is a host number.
  detail::dsl::ElementIterator<T> begin(SPVDSL_AT) const { return {handle_of(*this), 0, at}; }
  detail::dsl::ElementIterator<T> end(SPVDSL_AT) const {
    return {handle_of(*this), detail::dsl::known_length(handle_of(*this), at), at};
  }
};

/// The same bytes as an array of as many whole U as fit. A subspan must start a multiple of sizeof(U) bytes into its
/// array: a constant offset that does not is an Error, and any other fails an assertion. In a shared or local array,
/// each access becomes accesses of the array's own numbers, so it cannot be atomic, or write a part of one.
template <class U, class T>
auto reinterpret(const Span<T>& span, SPVDSL_AT) {
  using Element = std::remove_const_t<U>;
  static_assert(detail::dsl::is_storable<Element>());
  return Span<std::conditional_t<std::is_const_v<T>, const U, U>>(detail::dsl::alias(
      handle_of(span), detail::dsl::type_info<std::remove_const_t<T>>, detail::dsl::type_info<Element>, at));
}

/// The same buffer, with GLSL's `coherent`: other invocations can see what is written through it, after a barrier.
template <class T>
Span<T> coherent(const Span<T>& buffer, SPVDSL_AT) {
  return detail::dsl::coherent_alias(handle_of(buffer), detail::dsl::type_info<std::remove_const_t<T>>, nullptr, at);
}
/// Coherent within a scope of the Vulkan memory model.
template <class T>
Span<T> coherent(const Span<T>& buffer, Scope scope, SPVDSL_AT) {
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
  using Element = std::remove_const_t<T>;

 public:
  /// This many zeros.
  explicit Array(const detail::dsl::Index& size)
    requires(!std::is_const_v<T>)
      : Span<T>(detail::dsl::local_array(detail::dsl::type_info<Element>, size, nullptr)) {
    static_assert(!detail::dsl::Traits<T>::is_dynamic, "spvdsl: give a value to fill the array with, for its shape");
  }
  /// This many copies of `fill`.
  Array(const detail::dsl::Index& size, const detail::dsl::Operand<Element>& fill)
    requires(!std::is_const_v<T>)
      : Span<T>(detail::dsl::local_array(detail::dsl::type_info<Element>, size, &fill)) {}
  /// These values, traced or not.
  Array(std::initializer_list<detail::dsl::Taken<detail::dsl::Operand<Element>>> values, SPVDSL_AT)
    requires(!std::is_const_v<T> && !detail::dsl::Traits<T>::is_dynamic)
      : Span<T>(detail::dsl::listed_array<Element>(detail::dsl::type_info<Element>, values, at)) {}

  /// A constant table of the host values in a contiguous range, or in braces.
  template <class Range>
    requires(std::is_const_v<T> && requires(const Range& range) { std::data(range); })
  explicit Array(const Range& values, SPVDSL_AT)
      : Span<T>(detail::dsl::table(detail::dsl::type_info<Element>, std::data(values), std::size(values), at)) {
    static_assert(detail::dsl::SameLayout<std::remove_cvref_t<decltype(*std::data(values))>, Element>,
                  "spvdsl: the table's values must have its element type");
  }
  Array(std::initializer_list<Element> values, SPVDSL_AT)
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
class Uniform : public Var<detail::dsl::Native<T>> {
  using Base = Var<detail::dsl::Native<T>>;

 public:
  /// For the library's own use.
  Uniform(const detail::dsl::Handle& block) : Base(block) {}
  Uniform(const Uniform& other) : Base(handle_of(other)) {}
  Uniform& operator=(const Uniform&) = delete;
};

/// A specialisation constant. It and expressions of it serve as values, sizes and extents.
template <class T>
class Spec : public Var<T> {
  static_assert(detail::dsl::is_scalar<T>, "spvdsl: a specialisation constant is a scalar");

 public:
  /// `id` is GLSL's constant_id, by which a SpecValue sets it.
  template <detail::dsl::HostNumber U>
  Spec(uint32_t id, const U& default_value, SPVDSL_AT)
      : Var<T>(detail::dsl::spec_constant(id, detail::dsl::operand<T>(default_value, at))) {}
  Spec(const Spec& other) : Var<T>(handle_of(other)) {}
  Spec& operator=(const Spec&) = delete;
};

}  // namespace spvdsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/memory.ipp"
#include "spvdsl/dsl/internal/reinterpret.ipp"
#endif

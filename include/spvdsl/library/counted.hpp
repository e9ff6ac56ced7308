// A buffer of which only the device knows how much is in use.
#pragma once

#include "spvdsl/library/internal/held.hpp"

namespace spvdsl {

/// The first count[0] elements of a buffer, as the count is when the work runs. An algorithm takes it in place of its
/// first input. A count beyond the buffer is a fault. T is const if the buffer is.
template <class T>
class Counted {
 public:
  using Element = std::remove_const_t<T>;

  Counted(const Buffer<Element>& elements, const Buffer<uint32_t>& count)
    requires std::is_const_v<T>
      : elements_(elements), count_(count) {}
  template <detail::runtime::WritableBuffer Given>
  Counted(Given&& elements, const Buffer<uint32_t>& count) : elements_(elements), count_(count) {}

  /// The whole buffer, and the one that holds the count.
  std::conditional_t<std::is_const_v<T>, const Buffer<Element>, Buffer<Element>> buffer() const {
    return elements_.buffer();
  }
  const Buffer<uint32_t> count() const { return count_.buffer(); }

 private:
  detail::library::Held<Element> elements_;
  detail::library::Held<uint32_t> count_;
};

template <detail::runtime::WritableBuffer Given>
Counted(Given&&, const Buffer<uint32_t>&) -> Counted<detail::runtime::ElementIn<Given>>;
template <class T>
Counted(const Buffer<T>&, const Buffer<uint32_t>&) -> Counted<const T>;

}  // namespace spvdsl

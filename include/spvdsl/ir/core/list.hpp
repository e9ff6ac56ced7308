#pragma once

#include <cstddef>
#include <initializer_list>
#include <type_traits>
#include <utility>

#include "spvdsl/config.hpp"

namespace spvdsl::detail::ir {

/// A parameter type: like std::span<const T>, but braces make one too.
template <class T>
class List {
 public:
  constexpr List() = default;
  constexpr List(const T* data, size_t size) : data_(data), size_(size) {}
  constexpr List(std::initializer_list<T> items) : List(std::data(items), items.size()) {}
  template <class Range>
    requires std::is_convertible_v<decltype(std::declval<const Range&>().data()), const T*>
  constexpr List(const Range& range) : List(range.data(), range.size()) {}

  constexpr const T* data() const { return data_; }
  constexpr size_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr const T* begin() const { return data_; }
  constexpr const T* end() const { return data_ + size_; }
  constexpr const T& operator[](size_t i) const { return data_[i]; }
  constexpr List from(size_t first) const { return List(data_ + first, size_ - first); }

 private:
  const T* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace spvdsl::detail::ir

// Short sequences that stay off the heap.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <type_traits>
#include <utility>
#include <vector>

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

/// A growing list whose first few items need no allocation.
template <class T, size_t Inline = 8>
class SmallList {
 public:
  SmallList() = default;
  SmallList(std::initializer_list<T> items) { append(items); }

  void push_back(T item) {
    if (size_ < Inline) {
      first_[size_++] = item;
    } else {
      spill(item);
    }
  }
  void append(List<T> items) {
    for (const T& item : items) push_back(item);
  }

  T* data() { return size_ <= Inline ? first_ : all_.data(); }
  const T* data() const { return size_ <= Inline ? first_ : all_.data(); }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }
  T& operator[](size_t i) { return data()[i]; }
  const T& operator[](size_t i) const { return data()[i]; }
  T& back() { return data()[size_ - 1]; }

 private:
  SPVDSL_COLD void spill(T item) {
    if (size_++ == Inline) all_.assign(first_, first_ + Inline);
    all_.push_back(item);
  }

  size_t size_ = 0;
  T first_[Inline]{};
  std::vector<T> all_;
};

}  // namespace spvdsl::detail::ir

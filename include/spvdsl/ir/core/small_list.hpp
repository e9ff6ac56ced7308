#pragma once

#include <initializer_list>
#include <type_traits>
#include <vector>

#include "spvdsl/ir/core/pool.hpp"

namespace spvdsl::detail::ir {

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
    if (size_++ == Inline) {
      for (const T& each : first_) all_.push_back(each);
    }
    all_.push_back(item);
  }

  size_t size_ = 0;
  T first_[Inline]{};
  std::conditional_t<std::is_trivially_copyable_v<T>, Pool<T>, std::vector<T>> all_;
};

}  // namespace spvdsl::detail::ir

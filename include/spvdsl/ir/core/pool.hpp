// A growing array of plain data. Unlike std::vector it hands out room for several items after one check, and grows in
// place where the allocator can.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <new>
#include <type_traits>
#include <utility>

#include "spvdsl/ir/core/list.hpp"

namespace spvdsl::detail::ir {

template <class T>
class Pool {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Pool() = default;
  Pool(const Pool& other) { append(other); }
  Pool(Pool&& other) noexcept { swap(other); }
  Pool& operator=(Pool other) noexcept {
    swap(other);
    return *this;
  }
  ~Pool() { std::free(data_); }

  const T* data() const { return data_; }
  size_t size() const { return size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  T& operator[](size_t i) { return data_[i]; }
  const T& operator[](size_t i) const { return data_[i]; }

  void clear() { size_ = 0; }
  void reserve(size_t room) {
    if (room > room_) grow(room);
  }
  /// Adds `count` items, which the caller must set.
  T* extend(size_t count) {
    reserve(size_ + count);
    return data_ + std::exchange(size_, size_ + count);
  }
  void push_back(T item) { *extend(1) = item; }
  /// The items lie outside this pool.
  void append(List<T> items) { std::copy(items.begin(), items.end(), extend(items.size())); }

 private:
  void swap(Pool& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(room_, other.room_);
  }

  SPVDSL_COLD void grow(size_t least) {
    const size_t room = (std::max)({least, 2 * room_, 512 / sizeof(T)});
    void* const moved = std::realloc(data_, room * sizeof(T));
    if (moved == nullptr) throw std::bad_alloc();
    data_ = static_cast<T*>(moved);
    room_ = room;
  }

  T* data_ = nullptr;
  size_t size_ = 0;
  size_t room_ = 0;
};

}  // namespace spvdsl::detail::ir

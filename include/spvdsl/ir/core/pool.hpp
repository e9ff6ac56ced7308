// A growing array of plain data. Unlike std::vector it hands out room for several items after one check, and grows in
// place where the allocator can. It is also far less work for the C++ compiler, which pays for each type of item.
#pragma once

#include <cstdlib>
#include <cstring>
#include <new>
#include <type_traits>
#include <utility>

#include "spvdsl/ir/core/list.hpp"

namespace spvdsl::detail::ir {

/// The part of a Pool that does not depend on its type. Sizes are in items.
class PoolMemory {
 public:
  PoolMemory(const PoolMemory&) = delete;
  PoolMemory& operator=(const PoolMemory&) = delete;

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  /// Whether this many more items fit without growing.
  bool has_room(size_t count) const { return size_ + count <= room_; }
  void clear() { size_ = 0; }
  void pop_back() { --size_; }

 protected:
  PoolMemory() = default;
  ~PoolMemory() {
    if (data_ != nullptr) std::free(data_);
  }

  void swap(PoolMemory& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(room_, other.room_);
  }

  SPVDSL_COLD void grow(size_t least, size_t item_bytes) {
    constexpr size_t first_bytes = 512;
    size_t room = room_ != 0 ? 2 * room_ : first_bytes / item_bytes;
    if (room < least) room = least;
    void* const moved = data_ != nullptr ? std::realloc(data_, room * item_bytes) : std::malloc(room * item_bytes);
    if (moved == nullptr) throw std::bad_alloc();
    data_ = moved;
    room_ = room;
  }

  void* data_ = nullptr;
  size_t size_ = 0;
  size_t room_ = 0;
};

template <class T>
class Pool : public PoolMemory {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Pool() = default;
  explicit Pool(size_t count) { resize(count); }
  Pool(size_t count, T item) { assign(count, item); }
  Pool(const Pool& other) : PoolMemory() { append(other); }
  Pool(Pool&& other) noexcept { swap(other); }
  Pool& operator=(Pool other) noexcept {
    swap(other);
    return *this;
  }
  ~Pool() = default;

  T* data() { return static_cast<T*>(data_); }
  const T* data() const { return static_cast<const T*>(data_); }
  T* begin() { return data(); }
  const T* begin() const { return data(); }
  T* end() { return data() + size_; }
  const T* end() const { return data() + size_; }
  T& operator[](size_t i) { return data()[i]; }
  const T& operator[](size_t i) const { return data()[i]; }
  T& back() { return data()[size_ - 1]; }
  const T& back() const { return data()[size_ - 1]; }

  void reserve(size_t room) {
    if (room > room_) grow(room, sizeof(T));  // NOLINT(bugprone-sizeof-expression): T may be a pointer.
  }
  /// Adds `count` items, which the caller must set.
  T* extend(size_t count) {
    reserve(size_ + count);
    return extend_in_room(count);
  }
  /// The same where has_room() holds.
  T* extend_in_room(size_t count) {
    size_ += count;
    return end() - count;
  }
  void push_back(T item) { *extend(1) = item; }
  /// The items lie outside this pool.
  void append(List<T> items) {
    if (!items.empty()) std::memcpy(extend(items.size()), items.data(), items.size() * sizeof(T));
  }
  /// New items are T().
  void resize(size_t count) {
    reserve(count);
    T* const items = data();
    for (size_t i = size_; i < count; ++i) new (items + i) T();
    size_ = count;
  }
  void assign(size_t count, T item) {
    clear();
    T* const items = extend(count);
    for (size_t i = 0; i < count; ++i) items[i] = item;
  }
};

}  // namespace spvdsl::detail::ir

#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <type_traits>

#include "spvdsl/runtime/internal/operands.hpp"

namespace spvdsl {

/// A value that a Stream reads at each submit, where it would copy a plain one when it records. Pass it for a number,
/// vector, struct or device_ptr, or for a count of Groups or Threads. Copies share the value, and a stream keeps it
/// alive. No thread may set it while another records or submits with it.
template <class T>
class Changing {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !std::is_array_v<T> &&
                    !std::is_convertible_v<T, std::span<const std::byte>> && !std::is_same_v<T, Sampler> &&
                    !detail::runtime::ResourceRange<T> && !detail::runtime::TensorRange<T>,
                "spvdsl: a Changing holds a number or plain data, and not a resource, a sampler or a view");

 public:
  explicit Changing(const T& value = {}) : state_(std::make_shared<Held>(value)) { note_number(); }
  /// A move is a copy, so a Changing is never empty.
  Changing(const Changing&) = default;
  /// Streams would go on reading the old value. Call set().
  Changing& operator=(const Changing&) = delete;

  const T& get() const { return static_cast<const Held&>(*state_).value; }
  /// Work that has been submitted keeps the value that it had.
  void set(const T& value) {
    T& held = static_cast<Held&>(*state_).value;
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the device is given the bytes, so -0 differs from 0.
    if (std::memcmp(std::as_bytes(std::span(&held, 1)).data(), &value, sizeof(T)) == 0) return;
    held = value;
    ++state_->version;
    note_number();
  }

 private:
  friend struct detail::runtime::Access;

  struct Held : detail::runtime::ChangingValue {
    explicit Held(const T& first) : value(first) {}
    T value;
  };

  void note_number() {
    if constexpr (detail::runtime::is_number<T>) state_->number = detail::runtime::number_of(get());
  }

  detail::runtime::ChangingHandle state_;
};

}  // namespace spvdsl

#pragma once

#include <cstddef>

#include "spvdsl/runtime/stream.hpp"

namespace spvdsl {

/// Lends a stream's spare memory to the commands that are recorded while it lives. After that, later commands get the
/// same memory, so a steady loop allocates nothing. The stream keeps the memory until it is destroyed.
class Scratch {
 public:
  explicit Scratch(Stream& stream) : stream_(stream.state()) {}
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  /// `count` elements with any contents. Use them only in this stream, and only while this object lives.
  template <class T>
  Buffer<T> take(size_t count) {
    return detail::runtime::Access::make<Buffer<T>>(take_raw(count, sizeof(T)));
  }

 private:
  detail::runtime::RawBuffer take_raw(size_t count, size_t element_size);

  detail::runtime::StreamState& stream_;
};

}  // namespace spvdsl

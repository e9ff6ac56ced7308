// Lets views such as Counted and Matrix be copied, and outlive a temporary slice.
#pragma once

#include "spvdsl/runtime.hpp"

namespace spvdsl::detail::library {

/// Another owner of a buffer's memory. Unlike a Buffer, it can be copied.
template <class T>
class Held {
 public:
  explicit Held(const Buffer<T>& buffer) : raw_(runtime::Access::raw(buffer)) {}
  Buffer<T> buffer() const { return runtime::Access::make<Buffer<T>>(raw_); }

 private:
  runtime::RawBuffer raw_;
};

}  // namespace spvdsl::detail::library

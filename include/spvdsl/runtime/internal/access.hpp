#pragma once

#include <utility>

namespace spvdsl::detail::runtime {

struct DeviceState;

/// The one friend of the runtime's public classes.
struct Access {
  template <class Resource>
  static const auto& raw(const Resource& resource) {
    return resource.raw_;
  }
  template <class Handle>
  static const auto& state(const Handle& handle) {
    return handle.state_;
  }
  template <class Handle, class... From>
  static Handle make(From&&... from) {
    return Handle(std::forward<From>(from)...);
  }
};

}  // namespace spvdsl::detail::runtime

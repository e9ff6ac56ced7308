// What a launch knows of a Changing, without its type.
#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>

#include "spvdsl/emit_options.hpp"
#include "spvdsl/runtime/internal/access.hpp"

namespace spvdsl {
template <class T>
class Changing;
}

namespace spvdsl::detail::runtime {

struct ChangingValue {
  /// It grows whenever the value changes.
  uint64_t version = 0;
  /// The value, if it is a number.
  SpecValue number{0, 0};
};

using ChangingHandle = std::shared_ptr<ChangingValue>;

template <class T>
inline constexpr bool is_changing = false;
template <class T>
inline constexpr bool is_changing<Changing<T>> = true;

/// The value of a Changing, or any other argument as it is.
template <class Given>
auto& present_value(Given& given) {
  if constexpr (is_changing<std::remove_const_t<Given>>) {
    return given.get();
  } else {
    return given;
  }
}

/// Null unless it is a Changing.
template <class Given>
const ChangingHandle* changing_in(const Given& given) {
  if constexpr (is_changing<Given>) {
    return &Access::state(given);
  } else {
    return nullptr;
  }
}

}  // namespace spvdsl::detail::runtime

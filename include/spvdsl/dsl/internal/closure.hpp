#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>

namespace spvdsl::detail::dsl {

/// The bytes of a user's lambda. What it captures by reference is there as an address.
struct Closure {
  const void* bytes = nullptr;
  size_t size = 0;
  /// True for a lambda without captures, and false for a plain function.
  bool captures_nothing = false;
};

template <class F>
Closure closure_of(const F& f) {
  if constexpr (std::is_class_v<F> && !std::is_empty_v<F>) {
    return {std::addressof(f), sizeof(F)};
  } else {
    return {.captures_nothing = std::is_empty_v<F>};
  }
}

}  // namespace spvdsl::detail::dsl

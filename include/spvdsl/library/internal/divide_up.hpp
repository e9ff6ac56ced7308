#pragma once

#include <type_traits>

namespace spvdsl::detail::library {

/// For host numbers and traced ones alike.
template <class Number>
Number divide_up(const Number& count, const std::type_identity_t<Number>& unit) {
  return (count + (unit - 1)) / unit;
}

}  // namespace spvdsl::detail::library

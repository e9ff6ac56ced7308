// Orders and operators for the collectives and algorithms. Any function of two traced values serves as well.
#pragma once

#include "spvdsl/spvdsl.hpp"

namespace spvdsl {

/// `a < b`, with NaN after every number.
struct Ascending {
  template <class T>
  Var<bool> operator()(const Var<T>& a, const Var<T>& b) const {
    if constexpr (std::is_integral_v<T>) {
      return a < b;
    } else {
      return a < b || (isnan(b) && !isnan(a));
    }
  }
};

/// `a > b`, with NaN after every number here too.
struct Descending {
  template <class T>
  Var<bool> operator()(const Var<T>& a, const Var<T>& b) const {
    if constexpr (std::is_integral_v<T>) {
      return a > b;
    } else {
      return a > b || (isnan(b) && !isnan(a));
    }
  }
};

/// min() and max(), as objects to pass where std::plus would go.
struct Minimum {
  template <class T>
  Var<T> operator()(const Var<T>& a, const Var<T>& b) const {
    return (min)(a, b);
  }
};
struct Maximum {
  template <class T>
  Var<T> operator()(const Var<T>& a, const Var<T>& b) const {
    return (max)(a, b);
  }
};

/// An index that stands for no value. It loses to every other.
inline constexpr uint32_t no_index = 0xffffffff;

/// A value, and where it was found.
template <class T>
struct Indexed {
  Var<T> value;
  UInt index;
};

}  // namespace spvdsl

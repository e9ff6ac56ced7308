// Counts the elements of a buffer by kind.
#pragma once

#include "spvdsl/library/internal/histogram.hpp"

namespace spvdsl {

/// Sets `bins[b]` to the number of elements for which `bin_of(element, arguments...)` is b. By default an element is
/// its own bin. One that belongs in no bin is a fault, so clamp it, or keep a bin for the rest.
template <detail::library::Input In, detail::library::Output Out, class F = std::identity, class... Arguments>
void histogram(Stream& stream, const In& in, Out&& bins, F bin_of = {}, Arguments&&... arguments) {
  using namespace detail::library;
  static_assert(std::is_same_v<ElementOf<Out>, uint32_t>, "spvdsl: a histogram's bins are a Buffer<uint32_t>");
  run_histogram(stream, in, bins, bin_of, extra_parameters<1, F, Arguments...>(), arguments...);
}

}  // namespace spvdsl

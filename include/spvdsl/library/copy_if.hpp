// Keeps some elements of a buffer, in their order.
#pragma once

#include "spvdsl/library/internal/copy_if.hpp"

namespace spvdsl {

/// Copies the elements for which `predicate(element, arguments...)` is true to the start of `out`, and sets the one
/// element of `kept` to their number. `out` is as long as `in`, and the rest of it is left alone.
template <detail::library::Input In, detail::library::Output Out, detail::library::Output Kept, class F,
          class... Arguments>
void copy_if(Stream& stream, const In& in, Out&& out, Kept&& kept, F predicate, Arguments&&... arguments) {
  using namespace detail::library;
  static_assert(std::is_same_v<ElementOf<In>, ElementOf<Out>> && std::is_same_v<ElementOf<Kept>, uint32_t>,
                "spvdsl: copy_if takes two buffers of one type, and a Buffer<uint32_t> for the count");
  run_copy_if(stream, in, out, kept, predicate, extra_parameters<1, F, Arguments...>(), arguments...);
}

}  // namespace spvdsl

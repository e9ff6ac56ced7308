// One invocation for each index or element. After the function come its further arguments, as in a launch.
#pragma once

#include "spvdsl/library/internal/for_each.hpp"

namespace spvdsl {

/// Runs `f(i, arguments...)` for each i below the count, which is a number, a Changing<uint32_t>, or a Buffer<uint32_t>
/// that holds one.
template <detail::library::CountLike Count, class F, class... Arguments>
void for_each(Stream& stream, const RunOptions& options, const Count& count, F f, Arguments&&... arguments) {
  using namespace detail::library;
  run_each(stream, options, count, f, extra_parameters<1, F, Arguments...>(), arguments...);
}
template <detail::library::CountLike Count, class F, class... Arguments>
void for_each(Stream& stream, const Count& count, F f, Arguments&&... arguments) {
  spvdsl::for_each(stream, {.name = "for_each"}, count, f, arguments...);
}

/// `out[i] = f(in[i], arguments...)`, converted to the output's type. The output may be the input.
template <detail::library::Input In, detail::library::Output Out, class F, class... Arguments>
  requires(!detail::library::Input<F>)
void transform(Stream& stream, const In& in, Out&& out, const F& f, Arguments&&... arguments) {
  using namespace detail::library;
  using Plain = std::decay_t<const F&>;
  run_transform(stream, in, std::tuple<>(), out, Plain(f), extra_parameters<1, Plain, Arguments...>(), arguments...);
}
/// `out[i] = f(a[i], b[i], arguments...)`.
template <detail::library::Input In, class B, detail::library::Output Out, class F, class... Arguments>
void transform(Stream& stream, const In& a, const Buffer<B>& b, Out&& out, F f, Arguments&&... arguments) {
  using namespace detail::library;
  run_transform(stream, a, std::tuple<const Buffer<B>&>(b), out, f, extra_parameters<2, F, Arguments...>(),
                arguments...);
}

}  // namespace spvdsl

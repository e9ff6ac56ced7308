// Running totals of a buffer, in the output's type. The output may be the input. An operator must be associative, and
// need not commute. The same sizes on the same device give the same bits.
#pragma once

#include "spvdsl/library/internal/scan.hpp"

namespace spvdsl {

/// `out[i]` is `in[0]` to `in[i]`, combined by `op(a, b)`.
template <detail::library::Input In, detail::library::Output Out, class Op = std::plus<>>
void inclusive_scan(Stream& stream, const In& in, Out&& out, Op op = {}) {
  detail::library::run_scan<detail::library::ElementOf<Out>>(stream, "inclusive_scan", in, out, nullptr, op);
}

/// `out[i]` is `initial` and `in[0]` to `in[i - 1]`, combined.
template <detail::library::Input In, detail::library::Output Out, class Op = std::plus<>>
void exclusive_scan(Stream& stream, const In& in, Out&& out, const detail::library::ElementOf<Out>& initial = {},
                    Op op = {}) {
  detail::library::run_scan(stream, "exclusive_scan", in, out, &initial, op);
}

}  // namespace spvdsl

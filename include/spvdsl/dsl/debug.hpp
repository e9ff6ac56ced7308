// Printing and assertions inside kernels.
#pragma once

#include <string_view>

#include "spvdsl/dsl/internal/debug.hpp"

namespace spvdsl {

/// Prints one line on the host once the launch has ended. Each `{}` takes the next value, traced or not; `{:08x}` and
/// `{:.3f}` choose a form, and `{{` is a brace.
template <class... Values>
void print(const detail::dsl::Format& format, const Values&... values) {
  detail::dsl::record_print(nullptr, format, {detail::dsl::printed(values, format.at)...});
}

/// If the condition is false in any invocation, the launch runs to its end and then throws KernelFault. The message is
/// written as for print().
template <class... Values>
void assert_(const detail::dsl::Operand<bool>& condition, std::string_view message = {}, const Values&... values) {
  detail::dsl::record_print(&condition, {message, condition.at}, {detail::dsl::printed(values, condition.at)...});
}

}  // namespace spvdsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/debug.ipp"
#endif

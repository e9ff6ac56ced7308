// How the library's kernels call a function of the user's.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include "spvdsl/dsl/internal/jump_fence.hpp"
#include "spvdsl/spvdsl.hpp"

namespace spvdsl::detail::library {

/// `f(arguments...)`. It may not jump out, since that would skip the kernel's stores and barriers.
template <class F, class... Arguments>
decltype(auto) call_given(const F& f, Arguments&&... arguments) {
  static_assert(std::is_invocable_v<const F&, Arguments...>,
                "spvdsl: the function that was passed cannot take what this call gives it. It needs a traced "
                "parameter for each element and each further argument, and cannot be mutable");
  static_assert(
      !requires {
        { f(std::forward<Arguments>(arguments)...) } -> std::same_as<void>;
      }, "spvdsl: the function that was passed must return its result");
  const dsl::JumpFence fence;
  return f(std::forward<Arguments>(arguments)...);
}

}  // namespace spvdsl::detail::library

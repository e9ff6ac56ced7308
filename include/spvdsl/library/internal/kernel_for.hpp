// Joins a user's function to the library's kernel, and keeps the result for later calls.
#pragma once

#include <functional>
#include <string>
#include <tuple>

#include "spvdsl/library/internal/call_given.hpp"
#include "spvdsl/library/order.hpp"

namespace spvdsl::detail::library {

/// The types of the parameters that take a call's further arguments.
template <class... P>
struct Extras {};

/// Wrapper is std::function or Function.
template <size_t Skipped, template <class> class Wrapper, class R, class... P>
auto parameters_after(const Wrapper<R(P...)>*) {
  using All = std::tuple<std::remove_cvref_t<P>...>;
  return []<size_t... I>(std::index_sequence<I...>) {
    return Extras<std::tuple_element_t<Skipped + I, All>...>();
  }(std::make_index_sequence<(std::max)(sizeof...(P), Skipped) - Skipped>());
}

/// The parameters of a user's function that take the call's last arguments, after the `Own` that the library gives.
template <size_t Own, class F, class... Arguments>
auto extra_parameters() {
  if constexpr (sizeof...(Arguments) == 0) {
    return Extras<>();
  } else if constexpr (requires(const F* f) { parameters_after<Own>(f); }) {
    return parameters_after<Own>(static_cast<const F*>(nullptr));
  } else if constexpr (requires(F f) { std::function(f); }) {
    using Wrapped = decltype(std::function(std::declval<F>()));
    return parameters_after<Own>(static_cast<const Wrapped*>(nullptr));
  } else {
    static_assert(sizeof(F*) == 0, "spvdsl: a lambda that takes further arguments must name its parameters' types");
  }
}

/// Functions that read nothing but their arguments, and index nothing.
template <class F>
inline constexpr bool is_ours = dsl::is_one_of<F, std::plus<>, std::multiplies<>, std::identity, Minimum, Maximum>;

template <class F>
concept Stateless = std::is_empty_v<F> && std::is_default_constructible_v<F>;

/// What a function without state records now, as text. That may differ from call to call, since it may read a global.
/// It takes elements of the types `In` and the further parameters. `Out` is void if it gives nothing and may return.
template <class Out, class... In, class F, class... P>
std::string code_of([[maybe_unused]] const F& f, Extras<P...> = {}) {
  if constexpr (is_ours<F> || !Stateless<F>) {
    return {};
  } else {
    using Stored = std::conditional_t<std::is_void_v<Out> || std::is_same_v<Out, bool>, uint32_t, Out>;
    const auto alone = [&]([[maybe_unused]] Span<Stored> out, Span<const In>... in, P... extra) {
      if constexpr (std::is_void_v<Out>) {
        f(Var<In>(in[0])..., extra...);
      } else {
        out[0] = Var<Stored>(Var<Out>(call_given(f, in[0]..., extra...)));
      }
    };
    return Kernel({.retrace_loops = false}, alone).module().dump();
  }
}

/// A key for kernels that have one form.
struct OneForm {
  uint32_t unused = 0;
};

/// `make(key, functions...)`. Functions without state are known by their types and by `code`, which is their code_of,
/// so their kernel is traced once for each key. With others it is traced at each call.
template <class Make, class Key, class... F>
decltype(auto) kernel_for([[maybe_unused]] const Make& make, const Key& key,
                          [[maybe_unused]] std::string_view code = {}, [[maybe_unused]] const F&... functions) {
  if constexpr ((Stateless<F> && ...)) {
    static const KernelFamily family([](Key wanted, std::string_view) { return Make()(wanted, F()...); });
    return family(key, code);
  } else {
    return make(key, functions...);
  }
}

}  // namespace spvdsl::detail::library

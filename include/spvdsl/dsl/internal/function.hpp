// How the arguments of a Function reach its body.
#pragma once

#include <memory>
#include <utility>

#include "spvdsl/dsl/control_flow.hpp"
#include "spvdsl/dsl/memory.hpp"

namespace spvdsl::detail::dsl {

enum class Passing : uint8_t {
  value,
  /// A reference or a span.
  place,
  /// A const reference. It is passed as a place if that could change during the call, and else as a value.
  either,
};

struct CallArgument {
  Passing passing;
  /// The parameter's type. A host number is a scalar, and is broadcast to it.
  const TypeInfo* type;
  Arg value;
};

/// Runs a body on the handles of its parameters, and gives the handle of its result, if it has one.
struct FunctionBody {
  Callback<Handle(const Handle*)> run;
  Closure closure;
};

/// Traces `body` as a function and calls it, or calls an earlier one of that `identity` which has the same code.
SPVDSL_INLINE Handle record_call(const std::shared_ptr<const void>& identity, FunctionBody body, const TypeInfo* result,
                                 std::initializer_list<CallArgument> arguments, CallSite at);

template <class P>
struct FunctionParameter {
  static_assert(sizeof(P*) == 0, "spvdsl: a Function's parameters are Var<T>, Var<T>& or Span<T>");
};

template <class T>
struct FunctionParameter<Var<T>> : CallArgument {
  template <class U>
    requires ValueLike<U> || StandsFor<U, T>
  FunctionParameter(const U& value, CallSite at = CallSite::current())
      : CallArgument{Passing::value, &type_info<T>, operand<T>(value, at)} {
    static_assert(!Traced<U> || kind_of<HeldBy<U>> == kind_of<T>,
                  "spvdsl: the argument's shape is not the parameter's");
  }
  static Var<T> bind(const Handle& place) { return place; }
};

template <class T>
struct FunctionParameter<const Var<T>&> : FunctionParameter<Var<T>> {
  template <class U>
    requires ValueLike<U> || StandsFor<U, T>
  FunctionParameter(const U& value, CallSite at = CallSite::current()) : FunctionParameter<Var<T>>(value, at) {
    if (Traced<U>) this->passing = Passing::either;
  }
};

template <class T>
struct FunctionParameter<Var<T>&> : CallArgument {
  FunctionParameter(Var<Native<T>>& value, CallSite at = CallSite::current())
      : CallArgument{Passing::place, nullptr, Arg::traced(handle_of(value), at)} {}
  static Var<T>& bind(const Handle& place) { return lasting<Var<T>>(place); }
};

template <class T>
struct FunctionParameter<Span<T>> : CallArgument {
  template <class U>
    requires std::is_convertible_v<Span<U>, Span<T>>
  FunctionParameter(const Span<U>& span, CallSite at = CallSite::current())
      : CallArgument{Passing::place, nullptr, Arg::traced(handle_of(span), at)} {}
  static Span<T> bind(const Handle& place) { return place; }
};

template <class P>
struct Unqualified {
  using Type = P;
};
template <class T>
struct Unqualified<const Span<T>&> {
  using Type = Span<T>;
};
template <class P>
using ParameterFor = FunctionParameter<typename Unqualified<P>::Type>;

template <class R>
constexpr const TypeInfo* result_info() {
  static_assert(std::is_void_v<R> || (Traced<R> && !std::is_reference_v<R>),
                "spvdsl: a Function returns nothing or one traced value; name it, as in [](Float x) -> Float");
  if constexpr (std::is_void_v<R>) {
    return nullptr;
  } else {
    return &type_info<HeldBy<R>>;
  }
}

template <class R, class... P, class F, size_t... I>
Handle invoke_traced(const F& body, [[maybe_unused]] const Handle* parameters, std::index_sequence<I...>) {
  if constexpr (std::is_void_v<R>) {
    body(ParameterFor<P>::bind(parameters[I])...);
    return {};
  } else {
    const R result = body(ParameterFor<P>::bind(parameters[I])...);
    return handle_of(result);
  }
}

}  // namespace spvdsl::detail::dsl

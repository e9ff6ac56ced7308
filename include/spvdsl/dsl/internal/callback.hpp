#pragma once

#include <type_traits>

namespace spvdsl::detail::dsl {

/// A reference to a callable that outlives it.
template <class Signature>
class Callback;
template <class R, class... P>
class Callback<R(P...)> {
 public:
  template <class F>
    requires(!std::is_same_v<std::remove_cvref_t<F>, Callback>)
  Callback(const F& f)
      : object_(&f), call_([](const void* object, P... p) -> R { return (*static_cast<const F*>(object))(p...); }) {}
  R operator()(P... p) const { return call_(object_, p...); }

 private:
  const void* object_;
  R (*call_)(const void*, P...);
};

}  // namespace spvdsl::detail::dsl

// The arguments of print and assert_.
#pragma once

#include <string_view>

#include "spvdsl/dsl/var.hpp"

namespace spvdsl::detail::dsl {

/// Text with a `{}` for each value, and the caller's place.
struct Format {
  template <class Text>
    requires std::is_convertible_v<const Text&, std::string_view>
  Format(const Text& given, CallSite place = CallSite::current()) : text(given), at(place) {}

  std::string_view text;
  CallSite at;
};

/// A value to print, or else text from the host.
struct Printed {
  Arg value{};
  const TypeInfo* type = nullptr;
  std::string_view text{};
};

template <class U>
Printed printed(const U& value, CallSite at) {
  if constexpr (std::is_convertible_v<const U&, std::string_view>) {
    return {.text = value};
  } else {
    using T = HeldBy<U>;
    static_assert(kind_of<T> != TypeKind::coop_matrix && kind_of<T> != TypeKind::opaque,
                  "spvdsl: a cooperative matrix, layout or view cannot be printed whole; print its elements");
    if constexpr (Traced<U>) {
      return {Arg::traced(handle_of(value), at), &type_info<T>};
    } else {
      return {Arg::host(type_info<U>, &value, at), &type_info<T>};
    }
  }
}

/// Records a print, or an assertion if `condition` is not null.
SPVDSL_INLINE void record_print(const Arg* condition, const Format& format, ir::List<Printed> values);

}  // namespace spvdsl::detail::dsl

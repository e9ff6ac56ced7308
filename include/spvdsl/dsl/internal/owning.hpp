// Whether a host type holds its whole value, or only refers to some of it. What it refers to may change or end.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <iterator>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

namespace spvdsl::detail::dsl {

/// True for raw and smart pointers, iterators, views and reference wrappers. Function pointers and smart pointers to
/// const are safe, since their targets can neither change nor end.
template <class T>
constexpr bool refers_elsewhere() {
  if constexpr (std::is_pointer_v<T>) {
    return !std::is_function_v<std::remove_pointer_t<T>>;
  } else if constexpr (std::ranges::enable_borrowed_range<T> || std::input_or_output_iterator<T>) {
    return true;
  } else if constexpr (requires { typename T::element_type; }) {
    return !std::is_const_v<typename T::element_type>;
  } else if constexpr (std::is_aggregate_v<T>) {
    // An aggregate is neither standard-layout nor assignable only if it has a reference member.
    return !std::is_standard_layout_v<T> && !std::is_copy_assignable_v<T>;
  } else {
    // The members of other classes cannot be inspected. But a trivially copyable class that can be made from text must
    // be a view of that text.
    return std::is_reference_v<T> || !std::is_same_v<std::unwrap_reference_t<T>, T> ||
           (std::is_class_v<T> && std::is_trivially_copyable_v<T> && alignof(T) >= alignof(void*) &&
            std::is_constructible_v<T, std::string_view>);
  }
}

/// Does not compile if T, or anything that can be seen inside it, refers elsewhere.
template <class T>
void require_owning();

/// Initialises a member of any type, and checks that type if the code is ever instantiated.
struct AnyMember {
  template <class T>
  operator T() const& {
    require_owning<T>();
    std::abort();
  }
};

template <class T, size_t... I>
constexpr bool takes_members(std::index_sequence<I...>) {
  return requires { T{(void(I), AnyMember{})...}; };
}

/// The most initialisers that an aggregate takes. Members without a default make some smaller counts fail too.
template <class T, size_t... Count>
constexpr size_t member_count(std::index_sequence<Count...>) {
  size_t most = 0;
  ((most = takes_members<T>(std::make_index_sequence<Count>{}) ? Count : most), ...);
  return most;
}

template <class T, size_t... I>
void check_members(std::index_sequence<I...>) {
  if constexpr (sizeof...(I) != 0) {
    [[maybe_unused]] const auto never_called = [] { return T{(void(I), AnyMember{})...}; };
  }
}

/// The types that a pair, tuple, optional, variant or container holds.
template <class T>
struct CheckArguments {
  static void run() {}
};
template <template <class...> class Template, class... Arguments>
  requires(!std::is_aggregate_v<Template<Arguments...>>)
struct CheckArguments<Template<Arguments...>> {
  static void run() { (require_owning<std::remove_cv_t<Arguments>>(), ...); }
};

template <class T>
void require_owning() {
  if constexpr (!std::is_void_v<T> && !std::is_function_v<T> && !std::is_arithmetic_v<T>) {
    static_assert(!refers_elsewhere<T>(),
                  "spvdsl: a family's key cannot hold a pointer, a reference or a view; give it a std::string or a "
                  "std::vector, or make the view a parameter by itself");
    if constexpr (refers_elsewhere<T>()) {
    } else if constexpr (requires {
                           std::tuple_size<T>::value;
                           typename T::value_type;
                         }) {
      require_owning<typename T::value_type>();
    } else if constexpr (std::is_aggregate_v<T>) {
      constexpr size_t most_members = 64;
      constexpr size_t tried = sizeof(T) < most_members ? sizeof(T) : most_members;
      check_members<T>(std::make_index_sequence<member_count<T>(std::make_index_sequence<tried + 1>{})>{});
    } else {
      CheckArguments<T>::run();
    }
  }
}

}  // namespace spvdsl::detail::dsl

// How a family keeps its kernels, and hashes and compares its keys.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "spvdsl/config.hpp"
#include "spvdsl/dsl/internal/callback.hpp"
#include "spvdsl/dsl/internal/owning.hpp"
#include "spvdsl/dsl/internal/traits.hpp"
#include "spvdsl/ir/core/list.hpp"

namespace spvdsl {
struct FamilyCounts;
}  // namespace spvdsl

namespace spvdsl::detail::dsl {

/// The untyped part of a family.
class FamilyCache {
 public:
  using Object = std::shared_ptr<const void>;

  struct Lookup {
    size_t hash;
    Callback<bool(const void* key)> matches;
    Callback<Object()> make_key;
    Callback<Object(const void* key)> trace;
  };

  SPVDSL_INLINE FamilyCache();
  /// A move is a copy, so a cache always has its state.
  FamilyCache(const FamilyCache&) = default;
  FamilyCache& operator=(const FamilyCache&) = default;
  /// The result lasts as long as the cache or a copy of it.
  SPVDSL_INLINE const void* find(const Lookup& lookup) const;
  SPVDSL_INLINE FamilyCounts counts() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

SPVDSL_INLINE size_t hash_bytes(size_t seed, const void* bytes, size_t size);

/// How a parameter of a family is kept, and how it is looked up without being copied.
template <class P>
struct Key {
  // These come before the assertions, since Clang drops the members after one that fails, and would report them
  // missing.
  using Stored = P;
  using View = const P&;

  /// Floats are compared by their bits, since a NaN key must match itself, and -0.0 gives another kernel than 0.0.
  static constexpr bool is_numbers = kind_of<P> <= TypeKind::matrix && SameLayout<P, Native<P>>;
  static constexpr bool is_bytes = is_numbers || std::has_unique_object_representations_v<P>;

  static constexpr bool is_view =
      std::is_trivially_copyable_v<P> && requires(const P& a) { a.end() - a.begin() + a.size(); };
  static_assert(!is_view, "spvdsl: this view cannot be a family's key; use a string_view, a span<const T> or a vector");
  static_assert(is_bytes || requires(const P& a) { bool(a == a); }, "spvdsl: a family's key needs an operator==");

  static Stored store(View value) { return value; }
  static size_t hash(size_t seed, View value) {
    // A key that is itself a pointer or a view is refused elsewhere, with a better message.
    if constexpr (!is_numbers && !is_view && !std::is_pointer_v<P>) require_owning<P>();
    return is_bytes ? hash_bytes(seed, &value, sizeof value) : seed;
  }
  static bool same(View a, View b) {
    if constexpr (is_numbers || !requires { bool(a == b); }) {
      using Bytes = std::array<std::byte, sizeof(P)>;
      return std::bit_cast<Bytes>(a) == std::bit_cast<Bytes>(b);
    } else {
      return a == b;
    }
  }
};

template <>
struct Key<std::string> {
  using Stored = std::string;
  using View = std::string_view;
  static Stored store(View text) { return Stored(text); }
  static size_t hash(size_t seed, View text) { return hash_bytes(seed, text.data(), text.size()); }
  static bool same(View a, View b) { return a == b; }
};
template <>
struct Key<std::string_view> : Key<std::string> {};

template <class T>
struct Key<std::vector<T>> {
  static_assert(std::is_same_v<typename Key<T>::Stored, T> && !std::is_pointer_v<T>,
                "spvdsl: the elements of a family's key cannot be pointers or views");
  using Stored = std::vector<T>;
  using View = ir::List<T>;
  static Stored store(View items) { return {items.begin(), items.end()}; }
  static size_t hash(size_t seed, View items) {
    for (const T& item : items) seed = Key<T>::hash(seed, item);
    return seed;
  }
  static bool same(View a, View b) {
    size_t i = 0;
    while (i < a.size() && i < b.size() && Key<T>::same(a[i], b[i])) ++i;
    return i == a.size() && i == b.size();
  }
};
template <class T, size_t N>
struct Key<std::array<T, N>> {
  using Stored = std::array<T, N>;
  using View = const Stored&;
  static Stored store(View items) { return items; }
  static size_t hash(size_t seed, View items) { return Key<std::vector<T>>::hash(seed, {items.data(), N}); }
  static bool same(View a, View b) { return Key<std::vector<T>>::same({a.data(), N}, {b.data(), N}); }
};
template <class T>
struct Key<std::span<const T>> : Key<std::vector<T>> {};

template <class Product, class F, class Keys>
std::shared_ptr<const void> make_product(const void* function, const Keys& keys) {
  return std::make_shared<const Product>(std::apply(*static_cast<const F*>(function), keys));
}

}  // namespace spvdsl::detail::dsl

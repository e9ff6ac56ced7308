// Kernel parameters that stand for several, as a Learned does for three buffers. The traits of such a bundle have
// `using Parts = std::tuple<...>`, and it is constructed from those parts. They take consecutive bindings.
#pragma once

#include <array>
#include <tuple>

#include "spvdsl/dsl/kernel.hpp"

namespace spvdsl::detail::dsl {

template <class P>
struct PartsOf : std::type_identity<std::tuple<P>> {};
template <Bundle P>
struct PartsOf<P> : std::type_identity<typename ParameterTraits<P>::Parts> {};

template <class P>
inline constexpr size_t part_count = std::tuple_size_v<typename PartsOf<P>::type>;
template <class P, size_t K>
using PartOf = std::tuple_element_t<K, typename PartsOf<P>::type>;

/// A signature with each bundle taken apart.
template <class... P>
struct Unbundled {
  static constexpr size_t count = (part_count<P> + ...);

  /// Where the parts of a parameter begin.
  static constexpr size_t first_part(size_t parameter) {
    constexpr size_t counts[] = {part_count<P>...};
    size_t first = 0;
    for (size_t i = 0; i < parameter; ++i) first += counts[i];
    return first;
  }

  static constexpr std::array<ParameterInfo, count> describe() {
    std::array<ParameterInfo, count> all{};
    size_t next = 0;
    const auto add = [&]<class... Part>(const std::tuple<Part...>*) {
      const size_t first = next;
      for (const ParameterInfo& each : {parameter_info<Part>()...}) {
        all[next] = each;
        all[next].is_later_part = next != first;
        ++next;
      }
    };
    (add(static_cast<const typename PartsOf<P>::type*>(nullptr)), ...);
    return all;
  }

  /// Parameter I, from the handles of all the parts.
  template <class Parameter, size_t I>
  static Parameter make(const Handle* parts) {
    if constexpr (Bundle<Parameter>) {
      return [&]<size_t... K>(std::index_sequence<K...>) {
        return Parameter(PartOf<Parameter, K>(parts[first_part(I) + K])...);
      }(std::make_index_sequence<part_count<Parameter>>());
    } else {
      return Parameter(parts[first_part(I)]);
    }
  }
};

template <class... P>
inline constexpr auto unbundled_infos = Unbundled<P...>::describe();

template <class... P>
  requires(Bundle<P> || ...)
inline constexpr Signature signature_of<P...> = {unbundled_infos<P...>.data(), Unbundled<P...>::count};

}  // namespace spvdsl::detail::dsl

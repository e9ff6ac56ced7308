// The operands of a launch whose kernel has a bundle among its parameters.
#pragma once

#include <tuple>

#include "spvdsl/dsl/internal/bundle.hpp"
#include "spvdsl/runtime/internal/operands.hpp"

namespace spvdsl::detail::runtime {

template <class... Parameters>
struct BundleOperands {
  template <size_t... I, class... Arguments>
  static auto of(const std::vector<ArgumentBinding>& bindings, Arguments&... arguments) {
    using Signature = dsl::Unbundled<Parameters...>;
    if constexpr ((IsResourceArray<Parameters> || ...)) {
      std::vector<PlacedOperand> placed;
      (append<Parameters, I + 1>(placed, &bindings[Signature::first_part(I)], arguments), ...);
      return placed;
    } else {
      return std::apply([](auto... each) { return std::array<PlacedOperand, sizeof...(each)>{std::move(each)...}; },
                        std::tuple_cat(parts<Parameters, I + 1>(&bindings[Signature::first_part(I)], arguments)...));
    }
  }

 private:
  /// A tuple, with an operand for each part.
  template <class Parameter, size_t Position, class Given>
  static auto parts(const ArgumentBinding* where, Given& given) {
    using Buffers = BuffersOf<std::remove_const_t<Given>>;
    if constexpr (!IsBundle<Parameter>) {
      return std::tuple(place<Parameter, Position>(*where, given));
    } else if constexpr (!requires { requires std::is_same_v<typename Buffers::Parameter, Parameter>; }) {
      SPVDSL_REFUSE_ARGUMENT("must be what its parameter takes: Parameters<T> for a Learned<T>");
      return std::tuple<>();
    } else {
      return [&]<size_t... K>(std::index_sequence<K...>) {
        std::tuple all(place<dsl::PartOf<Parameter, K>, Position>(where[K], Buffers::template part<K>(given))...);
        ((std::get<K>(all).is_later_part = K != 0), ...);
        return all;
      }(std::make_index_sequence<dsl::part_count<Parameter>>());
    }
  }

  template <class Parameter, size_t Position, class Given>
  static void append(std::vector<PlacedOperand>& placed, const ArgumentBinding* where, Given& given) {
    if constexpr (IsBundle<Parameter>) {
      std::apply([&](const auto&... each) { (placed.push_back(each), ...); }, parts<Parameter, Position>(where, given));
    } else {
      append_operands<Parameter, Position>(placed, *where, given);
    }
  }
};

}  // namespace spvdsl::detail::runtime

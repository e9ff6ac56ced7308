// What a pass promises: which features and forms of IR it removes, and which it may introduce.
#pragma once

#include <string_view>

#include "spvdsl/ir/core/module.hpp"
#include "spvdsl/target.hpp"

namespace spvdsl::detail::passes {

/// What a module can hold that some pass must remove, and that no device feature stands for.
enum class Construct : uint8_t { size_in_subgroups, bounds_note, print, logical_copy };

/// A set of features and constructs.
struct Usage {
  Features features;
  unsigned constructs = 0;

  constexpr Usage() = default;
  constexpr Usage(Features some) : features(some) {}
  constexpr Usage(Feature one) : features{one} {}
  constexpr Usage(Construct one) : constructs(1U << static_cast<unsigned>(one)) {}
  constexpr Usage(std::initializer_list<Usage> parts) {
    for (const Usage& part : parts) {
      features = features | part.features;
      constructs |= part.constructs;
    }
  }

  constexpr bool empty() const { return features.empty() && constructs == 0; }
  constexpr Usage without(Usage other) const {
    Usage rest(features - other.features);
    rest.constructs = constructs & ~other.constructs;
    return rest;
  }
  constexpr Usage within(Usage other) const { return without(without(other)); }
};

struct Contract {
  /// After the pass, the module has none of these constructs, and needs none of these features that the target lacks.
  Usage removes{};
  /// The module gains nothing but these two.
  Usage may_introduce{};
  /// Only those of them that the target has.
  Features may_use{};
};

/// The first of some passes that may introduce what an earlier one removes and no later one does; their number if
/// there is none. Such a pass could leave a module that the target cannot run.
template <class Pass, size_t Count>
constexpr size_t first_out_of_order(const Pass (&passes)[Count]) {
  Usage removed_after[Count];
  for (size_t i = Count - 1; i > 0; --i) removed_after[i - 1] = {removed_after[i], passes[i].contract.removes};
  Usage removed_so_far;
  for (size_t i = 0; i < Count; ++i) {
    removed_so_far = {removed_so_far, passes[i].contract.removes};
    if (!passes[i].contract.may_introduce.within(removed_so_far).without(removed_after[i]).empty()) return i;
  }
  return Count;
}

SPVDSL_INLINE Usage usage_of(const ir::Module& module, const Target& target);

/// Throws an internal error, which names the pass, unless it kept its contract in making `after` from a module with
/// the usage `before`.
SPVDSL_INLINE void check_contract(std::string_view pass, Contract contract, Usage before, const ir::Module& after,
                                  const Target& target);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/contract.ipp"
#endif

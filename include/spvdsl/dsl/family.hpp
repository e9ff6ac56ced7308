// Kernels that are made from host values, once for each set of values.
#pragma once

#include <memory>
#include <tuple>
#include <vector>

#include "spvdsl/dsl/internal/family.hpp"
#include "spvdsl/module.hpp"

namespace spvdsl {

/// What a family has done so far. If `traces` keeps rising, some key keeps changing.
struct FamilyCounts {
  /// Calls that found their kernel ready, and those that had to trace it or wait for another thread to.
  uint64_t hits = 0, misses = 0;
  /// Runs of the family's lambda, those that threw included.
  uint64_t traces = 0;
};

template <class Signature>
class KernelFamily;

/// Kernels, or modules, made from host values. Each is made at the first call with its arguments, and from then on
/// found without allocating. Any threads may call it at once. Copies share their kernels.
template <class Product, class... P>
class KernelFamily<Product(P...)> {
  using Keys = std::tuple<typename detail::dsl::Key<P>::Stored...>;

 public:
  /// `make` cannot capture. Its parameters are the key: they are copied, and cannot be or hold pointers.
  template <class F>
    requires(!std::is_same_v<F, KernelFamily>)
  KernelFamily(F make)
      : function_(std::make_shared<const F>(make)), make_(detail::dsl::make_product<Product, F, Keys>) {
    static_assert((!std::is_pointer_v<P> && ...),
                  "spvdsl: a pointer cannot be a family's key; pass the value, or a string_view");
    static_assert(std::is_empty_v<F> || std::is_function_v<std::remove_pointer_t<F>>,
                  "spvdsl: a family's lambda cannot capture; whatever shapes the kernel must be a parameter");
  }

  /// The kernel for these arguments. The reference lasts as long as the family. If the lambda throws, nothing is kept.
  const Product& operator()(typename detail::dsl::Key<P>::View... arguments) const;

  /// Of this family and all its copies.
  FamilyCounts counts() const { return cache_.counts(); }

 private:
  std::shared_ptr<const void> function_;
  std::shared_ptr<const void> (*make_)(const void*, const Keys&);
  detail::dsl::FamilyCache cache_;
};

/// A lambda gives the family its signature.
template <class F>
KernelFamily(F) -> KernelFamily<typename detail::dsl::CallSignature<F>::Decayed>;

/// The module with these specialisation constants made plain constants, and what follows from them folded.
SPVDSL_INLINE Module specialized(const Module& module, const std::vector<SpecValue>& values);

}  // namespace spvdsl

#include "spvdsl/dsl/internal/family_definitions.hpp"

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/family.ipp"
#endif

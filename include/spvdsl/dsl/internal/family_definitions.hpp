// The body of a family's call. Only family.hpp includes this, after its declaration.
#pragma once

#include "spvdsl/dsl/family.hpp"

namespace spvdsl {

template <class Product, class... P>
inline const Product& KernelFamily<Product(P...)>::operator()(typename detail::dsl::Key<P>::View... arguments) const {
  using namespace detail::dsl;
  size_t hash = 0;
  ((hash = Key<P>::hash(hash, arguments)), ...);
  const auto matches = [&](const void* keys) {
    return std::apply([&](const auto&... kept) { return (Key<P>::same(kept, arguments) && ...); },
                      *static_cast<const Keys*>(keys));
  };
  const auto make_key = [&] { return std::make_shared<const Keys>(Key<P>::store(arguments)...); };
  const auto trace = [&](const void* keys) { return make_(function_.get(), *static_cast<const Keys*>(keys)); };
  return *static_cast<const Product*>(cache_.find({hash, matches, make_key, trace}));
}

}  // namespace spvdsl

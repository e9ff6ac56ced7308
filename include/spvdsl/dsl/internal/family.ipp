#include "spvdsl/dsl/family.hpp"

#include <atomic>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>

#include "spvdsl/compiler/back_end.hpp"

namespace spvdsl {
namespace detail::dsl {

// Tracing locks only the entry for its key, so other threads can find and trace other keys meanwhile.
struct FamilyCache::State {
  struct Entry {
    Object key, product;
    std::atomic<bool> is_ready = false;
    std::mutex tracing;
  };

  Entry* existing(const Lookup& lookup) {
    for (auto [each, end] = entries.equal_range(lookup.hash); each != end; ++each) {
      if (lookup.matches(each->second.key.get())) return &each->second;
    }
    return nullptr;
  }

  Entry& entry_for(const Lookup& lookup) {
    if (const std::shared_lock reading(table); Entry* found = existing(lookup)) return *found;
    const std::unique_lock writing(table);
    if (Entry* found = existing(lookup)) return *found;
    Object key = lookup.make_key();
    Entry& added = entries.emplace(std::piecewise_construct, std::tuple(lookup.hash), std::tuple())->second;
    added.key = std::move(key);
    return added;
  }

  std::shared_mutex table;
  std::unordered_multimap<size_t, Entry> entries;
  std::atomic<uint64_t> hits = 0, misses = 0, traces = 0;
};

SPVDSL_INLINE FamilyCache::FamilyCache() : state_(std::make_shared<State>()) {}

SPVDSL_INLINE const void* FamilyCache::find(const Lookup& lookup) const {
  State::Entry& entry = state_->entry_for(lookup);
  if (entry.is_ready) {
    ++state_->hits;
    return entry.product.get();
  }
  ++state_->misses;
  const std::scoped_lock tracing(entry.tracing);
  if (!entry.is_ready) {
    ++state_->traces;
    entry.product = lookup.trace(entry.key.get());
    entry.is_ready = true;
  }
  return entry.product.get();
}

SPVDSL_INLINE FamilyCounts FamilyCache::counts() const { return {state_->hits, state_->misses, state_->traces}; }

SPVDSL_INLINE size_t hash_bytes(size_t seed, const void* bytes, size_t size) {
  return seed * 31 + std::hash<std::string_view>()({static_cast<const char*>(bytes), size});
}

}  // namespace detail::dsl

SPVDSL_INLINE Module specialized(const Module& module, const std::vector<SpecValue>& values) {
  return Module(detail::BackEnd<>::specialize(*module.ir(), values));
}

}  // namespace spvdsl

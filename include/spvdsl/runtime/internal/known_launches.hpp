// What earlier launches worked out, so that one with the same kernel, options and resources only records its commands.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "spvdsl/runtime/internal/descriptor_sets.hpp"
#include "spvdsl/runtime/internal/hazards.hpp"
#include "spvdsl/runtime/internal/held_layouts.hpp"
#include "spvdsl/runtime/internal/proven_values.hpp"
#include "spvdsl/runtime/internal/resource.hpp"
#include "spvdsl/runtime/options.hpp"

namespace spvdsl::detail::runtime {

struct Variant;

/// Tells one resource argument from any other. Ids are never reused, so the key of a dropped resource matches nothing.
struct ResourceKey {
  uint64_t place, id, offset, size;

  friend bool operator==(const ResourceKey&, const ResourceKey&) = default;
};

/// What a launch needs besides its values, grid and name. It keeps nothing alive: whoever matches it holds the kernel
/// and the resources, and those own what it points to.
struct KnownLaunch {
  struct Used {
    const Resource* resource;
    std::weak_ptr<const Resource> owner;
  };

  uint64_t hash = 0;
  const void* code = nullptr;
  /// Another kernel may get the address of one that is gone.
  std::weak_ptr<const void> code_owner;
  std::vector<ResourceKey> keys;
  bool has_default_options = false;

  /// Its last grid, and the workgroups that this came to.
  std::array<uint64_t, 3> counts{};
  bool counts_threads = false;
  std::array<uint32_t, 3> groups{};

  const Pipeline* pipeline = nullptr;
  std::span<const VkDescriptorSet> sets;
  std::vector<Touch> touches;
  ProvenValues proven;
  std::shared_ptr<const LayoutDemands> demands;
  /// The last recording that took hold of all that is used.
  uint64_t held_by = 0;
  std::vector<Used> used;

  /// Set if it reports faults in a slot. Its descriptors change when the slots move on to another block.
  std::optional<size_t> slot_descriptor;
  const Variant* variant = nullptr;
  std::vector<DescriptorValue> descriptors;
  RunOptions options;
};

/// A launch that is looked for.
struct LaunchKey {
  static constexpr size_t most_resources = 64;

  const void* code;
  /// Null for the defaults.
  const RunOptions* options;
  uint64_t hash;
  size_t count;
  std::array<ResourceKey, most_resources> resources;
};

/// They refer to descriptor sets, and must be cleared when those are. For one thread at a time.
class KnownLaunches {
 public:
  SPVDSL_HOT KnownLaunch* find(const LaunchKey& key) {
    for (size_t place = first_place(key.hash); table_[place]; place = next_place(place)) {
      if (!matches(*table_[place], key)) continue;
      ++finds_;
      return table_[place].get();
    }
    return nullptr;
  }
  /// One with this key, for the caller to fill in. Null if there are too many.
  KnownLaunch* find_or_add(const LaunchKey& key, const std::shared_ptr<const void>& code);
  /// How many were found since the last call.
  size_t take_finds() { return std::exchange(finds_, 0); }
  size_t size() const { return size_; }
  void clear();

  /// Where the next launch's numbers are gathered.
  LaunchNumbers& numbers() { return numbers_; }

 private:
  using Table = std::vector<std::unique_ptr<KnownLaunch>>;
  static constexpr size_t least_places = 64;

  SPVDSL_HOT static bool matches(KnownLaunch& known, const LaunchKey& key) {
    if (known.code != key.code || known.keys.size() != key.count) return false;
    const ResourceKey* given = key.resources.data();
    for (const ResourceKey& each : known.keys) {
      if (each != *given++) return false;
    }
    if (known.code_owner.expired()) return false;
    return key.options == nullptr ? known.has_default_options : has_options(known, *key.options);
  }
  static bool has_options(KnownLaunch& known, const RunOptions& options);
  size_t first_place(uint64_t hash) const { return (hash >> 40U) & (table_.size() - 1); }
  size_t next_place(size_t place) const { return (place + 1) & (table_.size() - 1); }
  KnownLaunch* insert(std::unique_ptr<KnownLaunch> known);

  /// Open addressing. Its size is a power of two, and it is at most half full.
  Table table_ = Table(least_places);
  size_t size_ = 0;
  size_t finds_ = 0;
  LaunchNumbers numbers_;
};

}  // namespace spvdsl::detail::runtime

// Records the code that finds which live buffer a device address is in. It needs no 64-bit integers.
#pragma once

#include "spvdsl/passes/safety/sanitizer/shadow.hpp"

namespace spvdsl::detail::passes::sanitizer {

struct Address {
  Expr low, high;

  Address moved(Expr bytes) const {
    const Expr sum = low + bytes;
    return {sum, high + choose(sum < low, low.like(1), low.like(0))};
  }
  Expr is_at_most(Address other) const { return (high < other.high) | (equal(high, other.high) & (low <= other.low)); }
};

class Regions {
 public:
  explicit Regions(Shadow& shadow) : shadow_(shadow) {}

  /// Where the shadow describes the buffer that holds all of these bytes; 0 if none does.
  Expr find(Address start, Expr bytes) {
    return shadow_.call(functions_, 0, "find_buffer", ir::uint_type, {start.low, start.high, bytes},
                        [&](const auto& given) { shadow_.b.return_(search({given[0], given[1]}, given[2])); });
  }

  /// Whether indices have led from a pointer into one buffer to `region`, which is another. Buffers can be neighbours.
  Expr has_strayed(Address pointer, Expr region) {
    const Expr home = find(pointer, shadow_.u32(1));
    const Address end = address_at(region + uint32_t{ShadowPlan::end_low});
    return (home > 0) & differs(home, region) & ~(equal(pointer.low, end.low) & equal(pointer.high, end.high));
  }

 private:
  Expr region(Expr index) const {
    return shadow_.given(ShadowPlan::regions_start) + index * uint32_t{ShadowPlan::region_words};
  }
  Address address_at(Expr at) const { return {shadow_.given(at), shadow_.given(at + 1)}; }

  /// The first region is empty and at address 0, so there is always a last one that starts no later than `start`.
  Expr search(Address start, Expr bytes) const {
    const Expr first = spill(shadow_.u32(0)), end = spill(shadow_.given(ShadowPlan::region_count));
    const auto has_choice = [&](Expr) { return first.load() + 1 < end.load(); };
    shadow_.repeat_while(has_choice, [&](Expr, ir::RegionId) {
      const Expr low = first.load(), high = end.load();
      const Expr middle = (low + high) / 2;
      const Expr is_before = address_at(region(middle)).is_at_most(start);
      first.store(choose(is_before, middle, low));
      end.store(choose(is_before, high, middle));
    });
    const Expr found = region(first.load());
    const Address limit = address_at(found + uint32_t{ShadowPlan::end_low});
    return choose(start.is_at_most(limit) & start.moved(bytes).is_at_most(limit), found, shadow_.u32(0));
  }

  Shadow& shadow_;
  std::map<int, ir::FunctionId> functions_;
};

}  // namespace spvdsl::detail::passes::sanitizer

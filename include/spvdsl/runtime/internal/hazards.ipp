#include "spvdsl/runtime/internal/hazards.hpp"

namespace spvdsl::detail::runtime {

bool Hazards::conflicts_with_sets(const Touch& touch) const {
  return written_.overlaps(touch.range) || (touch.writes && read_.overlaps(touch.range));
}

void Hazards::move_into_sets(std::span<const Touch> all) {
  has_sets_ = true;
  for (; listed_ < next_; ++listed_) (all[listed_].writes ? written_ : read_).add(all[listed_].range);
}

}  // namespace spvdsl::detail::runtime

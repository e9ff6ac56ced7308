// What the rest of a workgroup may be running while an invocation is in one statement: the code between the barriers
// before and after it.
#pragma once

#include <optional>
#include <vector>

#include "spvdsl/analysis/shared/barriers.hpp"

namespace spvdsl::detail::analysis {

class ConcurrentCode {
 public:
  ConcurrentCode(const ir::Module& module, const SharedBarriers& barriers, ir::Value statement)
      : module_(module), barriers_(barriers), statement_(statement) {
    search(module[module.header.entry].body);
  }

  /// Each stands for all that it contains and calls, and the given one is among them. Empty if that one is not in the
  /// entry point, where the answer is not known.
  const std::vector<ir::Value>& statements() const { return found_; }

 private:
  /// Whether no barrier has been met yet, on each side.
  struct Open {
    bool before = true, after = true;
  };

  /// Nothing if the statement is not in the region.
  std::optional<Open> search(ir::RegionId region) {
    std::vector<ir::Value> all;
    module_.for_each(region, [&](ir::Value id) { all.push_back(id); });
    for (size_t i = 0; i < all.size(); ++i) {
      std::optional<Open> open = search_within(all[i]);
      if (!open) continue;
      for (size_t j = i; open->before && j > 0; --j) {
        open->before = !barriers_.is_barrier(all[j - 1]);
        found_.push_back(all[j - 1]);
      }
      // A jump may go round the next barrier.
      bool has_jump = barriers_.jumps(all[i]);
      for (size_t j = i + 1; open->after && j < all.size(); ++j) {
        open->after = has_jump || !barriers_.is_barrier(all[j]);
        has_jump = has_jump || barriers_.jumps(all[j]);
        found_.push_back(all[j]);
      }
      return open;
    }
    return std::nullopt;
  }

  std::optional<Open> search_within(ir::Value id) {
    std::optional<Open> open;
    if (id == statement_) open = Open();
    for (const ir::RegionId inner : module_.regions_of(id)) {
      if (inner && !open) open = search(inner);
    }
    if (!open) return open;
    // Others may be in another pass of a loop; and in another branch, unless this one has a barrier.
    const bool is_loop = module_[id].op() == spv::OpLoopMerge;
    if (is_loop ? open->before || open->after : open->before && open->after) found_.push_back(id);
    return open;
  }

  const ir::Module& module_;
  const SharedBarriers& barriers_;
  ir::Value statement_;
  std::vector<ir::Value> found_;
};

}  // namespace spvdsl::detail::analysis

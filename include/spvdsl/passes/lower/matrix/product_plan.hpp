// Decides how the products of a module will be spread: which are summed together, and which factors are read from
// memory by the product itself, in place of the load that gave them.
//
// A factor is read that late only if nothing on the way can have changed the memory. That rules out any barrier or
// atomic, any write to the same shared array, and for a buffer any write to device memory at all, since a launch may
// give two bindings one buffer.
#pragma once

#include <optional>
#include <vector>

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::passes {

/// The load behind a factor.
struct LateLoad {
  ir::Value load;
  /// If there is one, the factor is zero unless this equals `loads_if`.
  ir::Value condition{};
  bool loads_if = true;
  /// The condition is a check, which fails only in a launch that throws.
  bool is_check = false;
};

/// Products that follow each other in a region, share factors, and need nothing from each other.
struct ProductGroup {
  struct Member {
    ir::Value product;
    std::optional<LateLoad> left, right;
  };

  std::vector<Member> members;
};

class ProductPlan {
 public:
  /// It moves each group's products together, in a module that expose_matrices has prepared. `log_binding` is that of
  /// a KernelLog, which no argument can share. With `shuffles_left`, no left factor of subgroup scope is read late.
  SPVDSL_INLINE ProductPlan(ir::Module& module, std::optional<uint32_t> log_binding, bool shuffles_left);

  const ProductGroup& group_of(ir::Value product) const { return groups_[notes_[product.index].group]; }
  /// Whether a load serves only products that read the memory themselves.
  bool is_unneeded(ir::Value load) const { return notes_[load.index].is_unneeded; }

  // An invocation that reads late reads other invocations' elements too. A kernel that stores a matrix over its own
  // factor, or loads one that it has just stored, should have a barrier in between. Matrix hardware forgives its
  // absence, so the team waits: before a store or a group's first product, and after a group's last.
  bool waits_before(ir::Value id) const { return notes_[id.index].waits_before; }
  bool waits_after(ir::Value id) const { return notes_[id.index].waits_after; }

 private:
  friend class ProductPlanner;

  struct Note {
    uint32_t group = 0;
    bool is_unneeded = false, waits_before = false, waits_after = false;
  };

  std::vector<ProductGroup> groups_;
  ir::Pool<Note> notes_;
};

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/matrix/product_plan.ipp"
#endif

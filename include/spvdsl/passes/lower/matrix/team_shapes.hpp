// Chooses who shares each lowered matrix, and how they exchange its elements, from what the target can promise.
#pragma once

#include "spvdsl/passes/lower/matrix/matrix_team.hpp"
#include "spvdsl/target.hpp"

namespace spvdsl::detail::passes {

struct MatrixSides {
  uint32_t height, width;
  bool in_workgroup;
};

/// Refuses a shape that a specialisation constant still decides.
SPVDSL_INLINE MatrixSides matrix_sides(const Rewriter& pass, TypeId old);

/// The words of shared memory that a kernel leaves for lowered code.
SPVDSL_INLINE uint32_t free_shared_words(const ir::Module& module, const Target& target);

class TeamShapes {
 public:
  SPVDSL_INLINE TeamShapes(const Rewriter& pass, const Target& target);

  static constexpr uint32_t smallest_subgroup = 4, largest_subgroup = 128;

  /// Whether any matrix has subgroup scope.
  bool has_subgroup_matrices = false;
  /// The size of their teams; 0 if only the running kernel can tell.
  uint32_t subgroup_size = 0;
  /// Those teams are runs of the workgroup's invocations, whatever the device's subgroups are: see emulate_subgroups.
  bool is_emulated = false;

  SPVDSL_INLINE TeamShape of_workgroup() const;
  SPVDSL_INLINE TeamShape of_subgroup(uint32_t size) const;
  /// The most invocations that can share a matrix. In a workgroup that is smaller than a subgroup, that is all of them.
  SPVDSL_INLINE uint32_t largest_team() const;

 private:
  SPVDSL_INLINE uint32_t size_to_emulate(const Rewriter& pass, const Target& target) const;

  bool has_workgroup_matrices_ = false, can_shuffle_ = false, has_integer_dot_ = false;
  /// 0 if a specialisation constant decides it, or the stage has no workgroups.
  uint32_t invocations_ = 0;
  /// The words of shared memory that the teams of each scope may have.
  uint32_t free_words_ = 0;
  uint32_t subgroup_width_ = widest_grid, workgroup_width_ = widest_grid;
};

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/matrix/team_shapes.ipp"
#endif

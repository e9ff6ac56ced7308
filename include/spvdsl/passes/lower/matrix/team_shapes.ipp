#include "spvdsl/passes/lower/matrix/team_shapes.hpp"

#include <algorithm>
#include <bit>

#include "spvdsl/analysis/effects.hpp"
#include "spvdsl/analysis/uniformity.hpp"
#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/lower/fit.hpp"
#include "spvdsl/passes/lower/matrix/emulated_subgroups.hpp"
#include "spvdsl/passes/lower/matrix/exposed_matrices.hpp"
#include "spvdsl/passes/lower/subgroup/subgroup_operations.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE MatrixSides matrix_sides(const Rewriter& pass, TypeId old) {
  const ir::MatrixShape shape = pass.in.shape_of(old);
  const auto number = [&](Value each) {
    return pass.in.is_constant(each) ? pass.fixed(each, {}) : pass.fixed(each, "the shape of " + pass.in.name_of(old));
  };
  return {number(shape.rows), number(shape.columns), number(shape.scope) == spv::ScopeWorkgroup};
}

/// No less than what a type takes in shared memory, where a scalar takes at least `smallest` bytes.
inline uint64_t shared_bytes_at_most(const ir::Module& module, TypeId id, uint32_t smallest) {
  constexpr uint64_t unknown = UINT32_MAX;
  const ir::Type type = module[id];
  if (type.extent) return unknown;
  if (type.is_scalar()) return type.of_bools() ? 4 : (std::max)(type.bits / 8U, smallest);
  if (type.kind == ir::Kind::pointer) return 8;
  if (type.kind != ir::Kind::structure) {
    const uint64_t each = (std::max)(shared_bytes_at_most(module, type.element, smallest), uint64_t{type.stride});
    return (std::min)(unknown, each * (type.is_vector() && type.length == 3 ? 4 : type.length));
  }
  uint64_t bytes = (type.contents & ir::holds_layout) != 0 ? ir::size_of(module, id) : 0;
  for (const ir::Member& member : module.declaration(id).members)
    bytes += ir::round_up(shared_bytes_at_most(module, member.type, smallest), 16);
  return (std::min)(unknown, bytes);
}

SPVDSL_INLINE uint32_t free_shared_words(const ir::Module& module, const Target& target) {
  constexpr uint32_t on_every_device = 16384;
  // A type that the target lacks may yet be widened.
  const bool is_packed = (Features{Feature::int8, Feature::int16, Feature::float16} - target.features).empty();
  uint64_t used = 0;
  for (const Value global : module.globals) {
    const ir::Type pointer = module.type_of(global);
    if (pointer.kind == ir::Kind::pointer && pointer.storage == spv::StorageClassWorkgroup)
      used += ir::round_up(shared_bytes_at_most(module, pointer.element, is_packed ? 1 : 4), 16);
  }
  const uint64_t limit = target.max_shared_bytes != 0 ? target.max_shared_bytes : on_every_device;
  return static_cast<uint32_t>((limit - (std::min)(limit, used)) / 4);
}

/// Whether all subgroups of a workgroup would make the same matrices, and the kernel cannot tell who holds what.
inline bool is_blind_to_subgroups(const ir::Module& module) {
  if (observes_subgroups(module) || ir::has_instruction(module, spv::OpCooperativeMatrixLengthKHR)) return false;
  const analysis::Uniformity uniformity(module);
  const analysis::Effects effects(module);
  const auto is_alike_in_all = [&](Value id) {
    const spv::Op op = ir::operation_of(module, id).op();
    bool touches = involves_matrices(module, module.type_id(id)), is_alike = true;
    for (const ir::Operand each : module.operands(id)) {
      if (each.kind == ir::Operand::Kind::function && op != spv::OpFunctionCall) {
        // Such a function runs in whichever invocation holds the element.
        const analysis::Footprint& callee = effects.of(each.function());
        const auto is_own = [&](Value origin) {
          const spv::StorageClass storage = origin ? module.type_of(origin).storage : spv::StorageClassStorageBuffer;
          return storage == spv::StorageClassInput || storage == spv::StorageClassPrivate;
        };
        if ((callee.traits & ir::has_side_effect) != 0 || !callee.writes.empty() ||
            std::ranges::any_of(callee.reads, is_own)) {
          return false;
        }
      }
      if (!each.is_value()) continue;
      const ir::Type type = module.type_of(each.value());
      if (!involves_matrices(module, module.type_id(each.value()))) {
        is_alike = is_alike && uniformity.of(each.value()) >= analysis::Across::workgroup;
        continue;
      }
      touches = true;
      const bool is_matrix =
          (type.kind == ir::Kind::pointer ? module[type.element] : type).kind == ir::Kind::coop_matrix;
      if (is_matrix && (op == spv::OpAccessChain || op == spv::OpCompositeExtract ||
                        (op == spv::OpCompositeInsert && module.type_of(id).kind == ir::Kind::coop_matrix))) {
        return false;
      }
    }
    // A loop or an exit passes other values beside its matrices, and those may differ.
    const bool only_passes = op == spv::OpLoopMerge || op == spv::OpBranch;
    if (op == spv::OpBranchConditional)
      is_alike = uniformity.of(ir::input(module, id, Role::condition)) >= analysis::Across::workgroup;
    return !touches || ((is_alike || only_passes) && uniformity.of_control(id) >= analysis::Across::workgroup);
  };
  bool is_blind = true;
  for (const ir::FunctionId function : module.reachable_functions())
    module.walk(module[function].body, [&](Value id) { is_blind = is_blind && is_alike_in_all(id); });
  return is_blind;
}

SPVDSL_INLINE TeamShapes::TeamShapes(const Rewriter& pass, const Target& target) {
  const ir::Module& module = pass.in;
  for (const TypeId matrix : matrix_types(module)) {
    const MatrixSides sides = matrix_sides(pass, matrix);
    uint32_t& width = sides.in_workgroup ? workgroup_width_ : subgroup_width_;
    width = power_of_two_in(width, sides.width);
    (sides.in_workgroup ? has_workgroup_matrices_ : has_subgroup_matrices) = true;
  }
  const bool has_workgroups = module.header.has_workgroups();
  const bool has_subgroups = has_full_subgroups(target);
  can_shuffle_ = !has_workgroups || (has_subgroups && target.features.has(Feature::subgroup_shuffle));
  has_integer_dot_ = target.accelerated_integer_dot && target.features.has(Feature::integer_dot_product);
  invocations_ = has_workgroups || has_workgroup_matrices_ ? 1 : 0;
  for (const Value side : module.header.workgroup_size) {
    if (!side) continue;
    invocations_ *= has_workgroup_matrices_ || !can_shuffle_
                        ? pass.fixed(side, "the size of a workgroup that shares a matrix")
                        : static_cast<uint32_t>(module.known(side).value_or(0));
  }
  if (invocations_ != 0) {
    free_words_ = free_shared_words(module, target);
    const bool has_exchanges = can_shuffle_ && target.features.has(Feature::subgroup_ballot);
    if (!has_exchanges && observes_subgroups(module))
      free_words_ -= (std::min)(free_words_, most_words_for_subgroups(invocations_));
    free_words_ /= has_subgroup_matrices && has_workgroup_matrices_ ? 2 : 1;
  }
  if (!has_subgroup_matrices) return;

  subgroup_size =
      target.subgroup_size_is_certain && target.subgroup_size != 0 ? target.subgroup_size : module.header.subgroup_size;
  if (!has_workgroups || (has_subgroups && subgroup_size != 0)) return;
  // Such a kernel computes the same at any subgroup size, so one team of the whole workgroup serves for all sizes.
  const bool is_one_team = invocations_ == largest_team() && is_blind_to_subgroups(module);
  is_emulated = is_one_team || !has_subgroups;
  if (is_emulated && subgroup_size == 0) subgroup_size = is_one_team ? invocations_ : size_to_emulate(pass, target);
}

/// The size that the device reports, where the workgroup's width allows.
SPVDSL_INLINE uint32_t TeamShapes::size_to_emulate(const Rewriter& pass, const Target& target) const {
  const Value width = pass.in.header.workgroup_size[0];
  return power_of_two_in(target.subgroup_size != 0 ? target.subgroup_size : 32, width ? pass.fixed(width, {}) : 1);
}

SPVDSL_INLINE uint32_t TeamShapes::largest_team() const {
  const bool is_a_size = std::has_single_bit(invocations_) && invocations_ >= smallest_subgroup;
  return is_a_size ? (std::min)(invocations_, largest_subgroup) : largest_subgroup;
}

/// For each invocation: two factors of 16 by 16 in a subgroup of 32. More would let fewer workgroups run at once.
inline constexpr uint32_t scratch_words_each = 16;
/// Teams this large are a GPU's. Its compiler is slow to unroll, and its shuffles may cost many instructions. Smaller
/// ones are mostly a CPU's, where a shuffle is one instruction and shared memory is read a lane at a time.
inline constexpr uint32_t smallest_gpu_team = 32;

SPVDSL_INLINE TeamShape TeamShapes::of_workgroup() const {
  return {.is_workgroup = true,
          .size = invocations_,
          .width_limit = workgroup_width_,
          .room = (std::min)(free_words_, scratch_words_each * (std::max)(invocations_, 64U)),
          .has_integer_dot = has_integer_dot_,
          .writes_out_loops = invocations_ >= smallest_gpu_team};
}

SPVDSL_INLINE TeamShape TeamShapes::of_subgroup(uint32_t size) const {
  TeamShape shape{.is_workgroup = is_emulated && size == invocations_,
                  .size = size,
                  .width_limit = subgroup_width_,
                  .count = (std::max)((invocations_ + size - 1) / size, 1U),
                  .can_shuffle = can_shuffle_ && !is_emulated,
                  .has_integer_dot = has_integer_dot_,
                  .writes_out_loops = size >= smallest_gpu_team,
                  .is_in_step = !is_emulated && size < smallest_gpu_team};
  shape.room = (std::min)(free_words_ / shape.count / 4 * 4, scratch_words_each * size);
  if (shape.can_shuffle && (size < smallest_gpu_team || shape.room < 4 * size)) shape.room = 0;
  return shape;
}

}  // namespace spvdsl::detail::passes

// Every pass that a compile can run, in order: when it runs, what it removes and what it may introduce.
//
// The order is checked below, when this file is compiled. Under SPVDSL_VERIFY each contract is checked after its pass.
// The contracts also tell later rows what the module cannot need, which spares most runs of the analysis.
#pragma once

#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/ir/ops/families.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/compilation.hpp"
#include "spvdsl/passes/contract.hpp"
#include "spvdsl/passes/drivers/rolled_loops.hpp"
#include "spvdsl/passes/lower/choices.hpp"
#include "spvdsl/passes/lower/numeric/narrowing.hpp"
#include "spvdsl/passes/lower/passes.hpp"
#include "spvdsl/passes/lower/subgroup/subgroup_operations.hpp"
#include "spvdsl/passes/lower/widths.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"
#include "spvdsl/passes/optimize/specialize.hpp"
#include "spvdsl/passes/pipeline.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"
#include "spvdsl/passes/safety/bounds_notes.hpp"

namespace spvdsl::detail::passes {

struct Pass {
  const char* name;
  PassStage stage;
  bool (*applies)(const Compilation&);
  void (*run)(Compilation&);
  Contract contract{};
  /// Then a LaunchPass of the same name has the two functions.
  bool is_at_launch = false;
};

namespace rows {

using enum Feature;
using enum PassStage;
using Work = Compilation;

// Sets that several contracts name.
inline constexpr Features narrow_arithmetic{int8, int16, float16};
inline constexpr Features integer_widths{int8, int16, int64};
using family::narrow_storage;
inline constexpr Features block_layouts{scalar_block_layout, uniform_buffer_standard_layout,
                                        workgroup_explicit_layout_scalar};
inline constexpr Features small_floats = family::of_formats(FloatKind::bfloat) | family::of_formats(FloatKind::fp8) |
                                         family::microscaling | Features{bfloat16_dot_product};
/// What loads and stores need to be coherent at the scope that their memory asks for.
inline constexpr Features coherence{memory_model_device_scope, subgroup_basic};
/// What it can take to reach a buffer, or one of an array of them, through a new variable: of words, or of any type.
inline constexpr Features new_word_buffers =
    coherence | Features{buffer_array_dynamic_indexing, buffer_array_non_uniform_indexing};
inline constexpr Features new_buffers = new_word_buffers | Features{storage_buffer_8bit, storage_buffer_16bit};
/// What the value of a specialisation constant can choose: a scope, or the length of an array in a block.
inline constexpr Features chosen_by_constants =
    coherence | block_layouts | Features{matrix_workgroup_scope, subgroup_clock, device_clock};
/// Whatever copies a module folds it, and a constant of a narrow type needs that type's arithmetic. The builder writes
/// a logical copy where a load or a store changes a value's layout.
inline constexpr Usage by_rewriting{narrow_arithmetic, Construct::logical_copy};
/// The same once narrow values have been lowered, which leaves nothing to fold in the types that the target lacks.
inline constexpr Contract late_rewriting{.may_introduce = Construct::logical_copy, .may_use = narrow_arithmetic};

inline bool always(const Work&) { return true; }
inline bool optimizes(const Work& work) { return work.options.optimize; }
inline bool lacks_replication(const Work& work) { return work.lacks({replicated_composites}); }

inline void size_workgroup(Work& work) {
  const uint32_t size = work.target.subgroup_size;
  if (size == 0) throw Error("a workgroup measured in subgroups needs a target with a known subgroup size");
  ir::Module& module = work.edit();
  module.header.workgroup_size[0] = module.u32(std::exchange(module.header.subgroups, 0) * size);
  module.header.subgroup_size = size;
  work.full_subgroups = module.header.full_subgroups = true;
}

inline void fix_constants(Work& work) {
  work.replace(specialize(work.module(), work.options.specialize, work.launch.fix_all_constants, is_checked(work)));
}

inline void spread(Work& work) {
  LaunchBuffers buffers;
  buffers.log_binding = work.log_binding;
  buffers.alignment = buffer_alignment(work.launch);
  work.replace(spread_matrices(work.module(), work.target, buffers));
  work.full_subgroups = work.module().header.full_subgroups;
}

inline Features usable(const Work& work) { return with_their_widths(work.target.features); }
inline bool cannot_use(const Work& work, Features some) { return !work.needs_among(some - usable(work)).empty(); }

inline bool must_lower_subgroups(const Work& work) {
  return work.target.features.has(subgroup_basic) && work.needs(subgroup_basic) &&
         (work.lacks(family::subgroup_operations) || has_subgroup_types_to_lower(work.module(), work.target.features));
}

/// A value that is only stored so far may yet fold to a constant, so any narrow type counts, whatever its use.
inline bool must_lower_narrow_values(const Work& work) {
  const unsigned lacking = lacking_in_arithmetic(work.target.features);
  return ir::any_type(work.module(), [&](const ir::Type& type) { return (type.contents & lacking) != 0; });
}

inline void fold_and_share(Work& work) { work.has_dropped_code = number_values(work.edit()); }

/// A cooperative type chooses the memory model even if nothing uses it.
inline bool may_hold_unused_cooperative_types(const Work& work) {
  return work.has_dropped_code &&
         ir::any_type(work.module(), [](const ir::Type& type) { return type.is_cooperative(); });
}

inline void copy_used(Work& work) { work.replace(Rewriter(work.module()).run()); }

/// Code that cannot be reached needs nothing, so one lowering would pass it by and the next would misread it.
inline void copy_reached(Work& work) {
  for (const analysis::DeadEnd end : analysis::dead_ends_of(work.module(), work.target)) {
    ir::Module& module = work.edit();
    module.insert(end.region, end.after, module.add(spv::OpUnreachable, {}, {}));
  }
  copy_used(work);
}

// These two are for passes that take nothing but the module.
template <ir::Module (*Rewrite)(const ir::Module&)>
void rewrite_with(Work& work) {
  work.replace(Rewrite(work.module()));
}

template <void (*Edit)(ir::Module&)>
void edit_with(Work& work) {
  Edit(work.edit());
}

constexpr Pass at_launch(const char* name, PassStage stage, Contract contract = {}) {
  return {name, stage, nullptr, nullptr, contract, true};
}

// clang-format off
inline constexpr Pass pass_table[] = {
    {"Size the workgroup", preparation,
     [](const Work& work) { return work.module().header.subgroups != 0; },
     size_workgroup,
     {.removes = Construct::size_in_subgroups}},
    at_launch("Size arrays of resources", preparation, {.may_introduce = by_rewriting}),
    {"Sanitize", preparation,
     [](const Work& work) { return work.launch.sanitize && is_compute(work); },
     [](Work& work) { work.replace(work.launch.sanitize(work.module())); },
     {.may_introduce = {by_rewriting, Construct::print, coherence}}},
    {"Remove bounds notes", preparation,
     [](const Work& work) { return !is_checked(work) && ir::has_instruction(work.module(), ir::own::OpBoundsNote); },
     [](Work& work) { remove_bounds_notes(work.edit()); },
     {.removes = Construct::bounds_note}},
    {"Specialise", preparation,
     [](const Work& work) { return work.launch.fix_all_constants || !work.options.specialize.empty(); },
     fix_constants,
     {.may_introduce = {by_rewriting, chosen_by_constants, Construct::bounds_note}}},
    // These two can give an endless loop a way out, which brings whatever follows the loop to life.
    at_launch("Check barriers", preparation,
     {.may_introduce = {Features::all(), Construct::print}}),
    at_launch("Instrument", preparation,
     {.removes = {Construct::print, Construct::bounds_note}, .may_introduce = Features::all()}),
    {"Promote variables", preparation, optimizes, edit_with<promote_variables>},
    // It moves variables of any type out of code that cannot run. The next pass removes those that nothing uses.
    {"Number values", preparation, optimizes, fold_and_share, {.may_introduce = Features::all()}},
    {"Remove dead code", preparation, optimizes, edit_with<remove_dead_code>},
    {"Drop unused types", preparation, may_hold_unused_cooperative_types, copy_used, {.may_introduce = by_rewriting}},
    at_launch("Move tables", preparation, {.may_introduce = by_rewriting}),
    at_launch("Take turns", preparation, {.may_introduce = by_rewriting}),
    at_launch("Move blocks", preparation,
     {.may_introduce = {by_rewriting, new_buffers}}),
    at_launch("Split the grid", preparation, {.may_introduce = by_rewriting}),

    // Types and instructions that nothing uses must not sway the choices below.
    {"Drop what is unused", before_lowering, always, copy_reached, {.may_introduce = by_rewriting}},

    {"Lower tensors", lowering,
     [](const Work& work) { return work.lacks({tensors}); },
     rewrite_with<lower_tensors>,
     {.removes = family::tensor, .may_introduce = {by_rewriting, new_buffers}}},
    {"Split tensor accesses", lowering,
     [](const Work& work) { return limits_tensor_accesses(work.target) && work.needs(tensors); },
     [](Work& work) { work.replace(split_tensor_accesses(work.module(), work.target)); },
     {.may_introduce = by_rewriting}},
    {"Tile matrices", lowering, may_keep_matrices,
     tile_matrices,
     {.may_introduce = {by_rewriting, integer_widths, new_buffers}}},
    {"Spread matrices", lowering, must_change_matrices,
     spread,
     {.removes = family::matrix,
      .may_introduce = {by_rewriting, integer_widths, new_buffers, subgroup_shuffle, integer_dot_product}}},
    at_launch("Gather products", lowering, {.may_introduce = by_rewriting}),
    {"Lower cooperative vectors", lowering, must_lower_cooperative_vectors,
     lower_cooperative_vectors,
     {.removes = family::vector,
      .may_introduce = {by_rewriting, integer_widths, float64, small_floats, new_buffers, long_vector,
                        replicated_composites, integer_dot_product, family::float_atomics},
      .may_use = {subgroup_basic, subgroup_ballot, subgroup_shuffle}}},
    {"Lower hints", lowering,
     [](const Work& work) { return work.lacks({expect_assume}); },
     rewrite_with<lower_hints>,
     {.removes = expect_assume, .may_introduce = by_rewriting}},
    {"Lower integer dot products", lowering, must_lower_integer_dots,
     rewrite_with<lower_integer_dots>,
     {.removes = integer_dot_product, .may_introduce = by_rewriting}},
    {"Lower small floats", lowering,
     [](const Work& work) { return !work.needs_among(small_floats - native_small_floats(work)).empty(); },
     [](Work& work) { work.replace(lower_small_floats(work.module(), native_small_floats(work))); },
     {.removes = small_floats,
      .may_introduce = {by_rewriting, narrow_storage, subgroup_extended_types, replicated_composites}}},
    {"Lower long vectors", lowering, must_lower_long_vectors,
     rewrite_with<lower_long_vectors>,
     {.removes = long_vector, .may_introduce = {by_rewriting, block_layouts}}},
    {"Lower replication", lowering, lacks_replication,
     rewrite_with<lower_replication>,
     {.removes = replicated_composites, .may_introduce = by_rewriting}},
    {"Lower float atomics", lowering,
     [](const Work& work) { return cannot_use(work, family::float_atomics); },
     [](Work& work) { work.replace(lower_float_atomics(work.module(), usable(work))); },
     {.removes = family::float_atomics,
      .may_introduce = {by_rewriting, integer_widths, buffer_int64_atomics, shared_int64_atomics}}},
    {"Lower scalar layout", lowering,
     [](const Work& work) { return work.lacks({scalar_block_layout}); },
     rewrite_with<lower_scalar_layout>,
     {.removes = scalar_block_layout,
      .may_introduce = {by_rewriting, integer_widths, narrow_storage, uniform_buffer_standard_layout}}},
    at_launch("Reach buffers by address", lowering,
     {.may_introduce = {by_rewriting, buffer_device_address, int64, memory_model, coherence}}),
    at_launch("Measure ragged buffers", lowering,
     {.may_introduce = {by_rewriting, new_word_buffers}}),
    {"Lower wide indices", lowering,
     [](const Work& work) { return cannot_use(work, {indexing_64bit}); },
     rewrite_with<lower_wide_indices>,
     {.removes = indexing_64bit, .may_introduce = {by_rewriting, int64}}},
    {"Lower subgroup operations", lowering, must_lower_subgroups,
     [](Work& work) { work.replace(lower_subgroup_operations(work.module(), work.target.features)); },
     {.removes = {family::subgroup_operations, subgroup_extended_types},
      .may_introduce = by_rewriting,
      .may_use = {subgroup_shuffle, subgroup_ballot}}},
    {"Declare memory as words", lowering,
     [](const Work& work) { return has_memory_for_words(work.module(), work.target); },
     [](Work& work) { work.replace(lower_to_words(work.module(), work.target)); },
     {.removes = {narrow_storage, uniform_buffer_standard_layout, buffer_int64_atomics, shared_int64_atomics},
      .may_introduce = {by_rewriting, integer_widths, new_word_buffers}}},
    {"Lower wide integers", lowering,
     [](const Work& work) { return work.lacks({int64}); },
     rewrite_with<lower_wide_integers>,
     {.removes = int64, .may_introduce = by_rewriting}},
    {"Lower narrow values", lowering, must_lower_narrow_values,
     [](Work& work) { work.replace(lower_narrow_values(work.module(), work.target.features)); },
     {.removes = narrow_arithmetic, .may_introduce = Construct::logical_copy, .may_use = narrow_arithmetic}},

    {"Promote variables again", after_lowering, always, edit_with<promote_variables>},
    {"Number values again", after_lowering, optimizes, fold_and_share, {.may_use = narrow_arithmetic}},
    {"Remove dead code again", after_lowering, optimizes, edit_with<remove_dead_code>},
    {"Drop unused types again", after_lowering, may_hold_unused_cooperative_types, copy_used, late_rewriting},

    {"Round before narrowing", finishing,
     [](const Work& work) { return has_loose_narrowing(work.module(), work.may_need()); },
     rewrite_with<round_before_narrowing>,
     {.may_introduce = {Construct::logical_copy, replicated_composites}, .may_use = narrow_arithmetic}},
    {"Lower replication again", finishing, lacks_replication,
     rewrite_with<lower_replication>,
     {.removes = replicated_composites, .may_introduce = Construct::logical_copy, .may_use = narrow_arithmetic}},
    {"Keep loops rolled", finishing,
     [](const Work& work) { return !work.target.unrolls_loops && has_loops_to_unroll(work.module()); },
     edit_with<keep_loops_rolled>},
    at_launch("Measure each resource", finishing, late_rewriting),
    at_launch("Vote by component", finishing, late_rewriting),
    at_launch("Keep special values", finishing, late_rewriting),
    at_launch("Leave before loads", finishing, {}),
    at_launch("Hold addresses as words", finishing, late_rewriting),
    at_launch("Reuse shared memory", finishing,
     {.may_introduce = Construct::logical_copy,
      .may_use = narrow_arithmetic | narrow_storage | Features{workgroup_explicit_layout}}),
    at_launch("Guard loads", finishing, late_rewriting),
    at_launch("Assume one subgroup", finishing, {.may_use = narrow_arithmetic}),
    at_launch("Relax subgroup barriers", finishing),
    at_launch("Spare addends", finishing),

    {"Lower logical copies", emission,
     [](const Work& work) {
       return work.target.spirv_minor < 4 && ir::has_instruction(work.module(), spv::OpCopyLogical);
     },
     rewrite_with<lower_logical_copies>,
     {.removes = Construct::logical_copy, .may_use = narrow_arithmetic}},
};
// clang-format on

// The library always builds this way, so users of the headers alone need not spend compile time on the checks.
#ifdef SPVDSL_COMPILED
constexpr bool has_stages_in_order() {
  for (size_t i = 1; i < std::size(pass_table); ++i) {
    if (pass_table[i].stage < pass_table[i - 1].stage) return false;
  }
  return true;
}

static_assert(has_stages_in_order(), "the rows must be listed in the order in which they run");
static_assert(first_out_of_order(pass_table) == std::size(pass_table),
              "a pass may introduce what only an earlier one removes");
#endif

}  // namespace rows

using rows::pass_table;

/// How many of the table's first rows only a launch runs.
constexpr size_t launch_rows_among(size_t first_rows) {
  size_t count = 0;
  for (size_t i = 0; i < first_rows; ++i) count += pass_table[i].is_at_launch ? 1 : 0;
  return count;
}

}  // namespace spvdsl::detail::passes

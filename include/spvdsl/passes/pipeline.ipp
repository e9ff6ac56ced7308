#include "spvdsl/passes/pipeline.hpp"

#include <utility>

#include "spvdsl/ir/core/verify.hpp"
#include "spvdsl/passes/lower/insistence.hpp"
#include "spvdsl/passes/pass_table.hpp"

namespace spvdsl::detail::passes {

inline void run_pass(const char* name, void (*run)(Compilation&), Contract contract, Compilation& work) {
  const bool verifies = ir::is_verification_asked();
  const Usage before = verifies ? usage_of(work.module(), work.target) : Usage();
  run(work);
  work.rely_on(contract);
  if (!verifies) return;
  ir::verify(work.module(), ir::ConstantOperands::unchecked);
  check_contract(name, contract, before, work.module(), work.target);
}

// The rows are read at compile time, so a program holds no table of pointers for its loader to relocate.
template <size_t Row>
bool run_row(PassStage stage, Compilation& work) {
  constexpr Pass pass = pass_table[Row];
  if (pass.stage != stage) return false;
  if constexpr (pass.is_at_launch) {
    constexpr size_t position = launch_rows_among(Row);
    if (work.launch_passes == nullptr || !work.launch_passes[position].applies(work)) return false;
    run_pass(pass.name, work.launch_passes[position].run, pass.contract, work);
  } else {
    if (!pass.applies(work)) return false;
    run_pass(pass.name, pass.run, pass.contract, work);
  }
  return true;
}

template <size_t... Row>
bool run_rows(PassStage stage, Compilation& work, std::index_sequence<Row...>) {
  bool any_ran = false;
  ((any_ran |= run_row<Row>(stage, work)), ...);
  return any_ran;
}

SPVDSL_INLINE bool run_stage(PassStage stage, Compilation& work) {
  return run_rows(stage, work, std::make_index_sequence<std::size(pass_table)>());
}

SPVDSL_INLINE bool lower(Compilation& work) {
  if (!may_need_lowering(work)) return false;
  run_stage(PassStage::before_lowering, work);
  refuse_what_cannot_be_lowered(work);
  Features lowerable;
  for (const Family& each : families) {
    // Other lowerings may end the need for a common feature, which has not thereby been lowered.
    lowerable = lowerable | (each.is_common ? each.features - work.target.features : each.features);
  }
  const Features before = work.needs_among(lowerable);
  work.full_subgroups = work.full_subgroups || has_subgroup_matrices(work.module());
  const Insistence insistence(work);
  run_stage(PassStage::lowering, work);
  work.lowered = work.lowered | (before - work.needs_among(before));
  insistence.check(work.lowered);
  run_stage(PassStage::after_lowering, work);
  return true;
}

}  // namespace spvdsl::detail::passes

#include "spvdsl/passes/safety/checks/check_plan.hpp"

#include <algorithm>
#include <map>

#include "spvdsl/analysis/launch/launch_bounds.hpp"
#include "spvdsl/ir/build/debugging.hpp"
#include "spvdsl/passes/optimize/expand.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"

namespace spvdsl::detail::passes {
namespace planning {

using analysis::Formula;
using analysis::Interval;

struct Verdict {
  Formula::Node passes;
  /// It passes, or nothing gets to it.
  Formula::Node is_safe;
};

/// Inlining and unrolling copy a note. The verdict is on all copies.
inline std::map<uint32_t, Verdict> verdicts_on(const ir::Module& survey, Formula& formula) {
  analysis::LaunchBounds bounds(survey, formula);
  const Formula::Node yes = formula.constant(Interval::exactly(1, 1));
  const auto is_true = [&](Formula::Node node) {
    return formula.known(node) != nullptr && !formula.known(node)->contains(0);
  };
  const auto with = [&](Formula::Node so_far, Formula::Node more) {
    return is_true(more) ? so_far : so_far == yes ? more : formula.add(Formula::Op::join, so_far, more);
  };
  std::map<uint32_t, Verdict> verdicts;
  for (const ir::FunctionId function : survey.reachable_functions()) {
    survey.walk(survey[function].body, [&](ir::Value id) {
      if (!ir::is_print(survey, id)) return;
      const ir::OperandView note = ir::operands_from(survey, id, ir::Role::arguments);
      Verdict& all = verdicts.try_emplace(survey.bits_of(note.value(0)), Verdict{yes, yes}).first->second;
      const Formula::Node passes = bounds.truth_at(id, note.value(1));
      if (is_true(passes)) return;
      const Formula::Node is_safe = formula.add(Formula::Op::either, passes, bounds.is_unreached(id));
      if (is_true(is_safe)) return;
      // An assertion is noted only where it fails.
      all = {with(all.passes, survey.known(note.value(1)) == 0 ? is_safe : passes), with(all.is_safe, is_safe)};
    });
  }
  std::erase_if(verdicts, [&](const auto& each) { return is_true(each.second.is_safe); });
  return verdicts;
}

/// Whether a check passes in some launch with ample buffers. If not, the host would only waste its time on it.
class Hopes {
 public:
  explicit Hopes(const Formula& formula) {
    constexpr uint64_t values[] = {64, 4, 4096}, ample = (uint64_t{1} << 31U) - 1;
    for (size_t i = 0; i < std::size(values); ++i) {
      for (const analysis::LaunchInput& input : formula.inputs()) {
        using enum analysis::LaunchInput::Kind;
        const uint64_t value = input.kind == array_length ? ample : input.kind == group_count ? 1 : values[i];
        inputs_[i].push_back(Interval::exactly(input.bits, value));
      }
      launches_.emplace_back(formula, inputs_[i]);
    }
  }

  bool has(Formula::Node passes) {
    return std::ranges::any_of(launches_, [&](Formula::Evaluation& each) { return each.holds(passes); });
  }

 private:
  std::vector<Interval> inputs_[3];
  std::vector<Formula::Evaluation> launches_;
};

inline void simplify(ir::Module& survey) {
  // Numbering makes indices constant, so that more arrays can be promoted.
  for (int round = 0; round < 2; ++round) {
    promote_variables(survey);
    number_values(survey);
  }
  remove_dead_code(survey);
}

/// An interval forgets which values of a short loop go together. False if nothing was unrolled.
inline bool unroll_around(ir::Module& survey, const std::vector<uint32_t>& checks) {
  constexpr uint64_t most_passes = 16;
  constexpr uint32_t most_instructions = 4096;
  const analysis::Loops loops(survey);
  std::vector<ir::Value> chosen;
  for (const ir::FunctionId function : survey.reachable_functions()) {
    survey.walk(survey[function].body, [&](ir::Value id) {
      if (!ir::is_print(survey, id)) return;
      if (!std::ranges::binary_search(checks, survey.bits_of(ir::input(survey, id, ir::Role::arguments)))) return;
      for (ir::Value loop = loops.around(id); loop; loop = loops.around(loop)) {
        if (loops[loop].trip_count.value_or(UINT64_MAX) <= most_passes) chosen.push_back(loop);
      }
    });
  }
  return !chosen.empty() && unroll_loops(survey, chosen, most_instructions) != 0;
}

}  // namespace planning

SPVDSL_INLINE std::vector<uint32_t> CheckPlan::unproven(std::span<const analysis::Interval> inputs) const {
  analysis::Formula::Evaluation launch(formula, inputs);
  std::vector<uint32_t> failed;
  for (size_t i = 0; i < on_host.size(); ++i) {
    if (!launch.holds(verdicts[i])) failed.push_back(on_host[i]);
  }
  return failed;
}

SPVDSL_INLINE CheckPlan plan_checks(ir::Module survey) {
  CheckPlan plan;
  planning::simplify(survey);
  analysis::Formula formula;
  const auto verdicts = planning::verdicts_on(survey, formula);
  planning::Hopes hopes(formula);
  std::vector<uint32_t> without_inputs;
  for (const auto& [check, verdict] : verdicts) {
    if (hopes.has(verdict.passes)) {
      plan.on_host.push_back(check);
      plan.verdicts.push_back(verdict.is_safe);
    } else {
      plan.on_device.push_back(check);
      if (formula.known(verdict.passes) != nullptr) without_inputs.push_back(check);
    }
  }
  plan.formula = formula.reduced_to(plan.verdicts);

  if (!planning::unroll_around(survey, without_inputs)) return plan;
  planning::simplify(survey);
  const auto unrolled = planning::verdicts_on(survey, formula);
  std::erase_if(plan.on_device, [&](uint32_t check) { return !unrolled.contains(check); });
  return plan;
}

}  // namespace spvdsl::detail::passes

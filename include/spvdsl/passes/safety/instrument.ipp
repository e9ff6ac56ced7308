// A checked kernel is rewritten twice. The first copy is a survey, with every check, for plan_checks to analyse. The
// second has only the checks that the device must make, and most kernels have none.
//
// A bad index is replaced by 0, so that the pointer is valid, and writes through that pointer are skipped. Nothing
// returns early, so barriers are still reached. The survey does the same, so what is proved of it holds after a fault
// too.
#include "spvdsl/passes/safety/instrument.hpp"

#include <algorithm>
#include <memory>
#include <set>
#include <vector>

#include "spvdsl/analysis/uses.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/lower/choices.hpp"
#include "spvdsl/passes/lower/matrix/emulated_subgroups.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"
#include "spvdsl/passes/rewrite/inlining.hpp"
#include "spvdsl/passes/safety/checks/access_demands.hpp"
#include "spvdsl/passes/safety/checks/check_plan.hpp"
#include "spvdsl/passes/safety/checks/fault_state.hpp"
#include "spvdsl/passes/safety/checks/hoisting.hpp"
#include "spvdsl/passes/safety/checks/survey.hpp"
#include "spvdsl/passes/safety/zero_steps.hpp"

namespace spvdsl::detail::passes {

inline bool is_unsized_uniform(const ir::Module& module, Value id) {
  const ir::Type pointer = module.type_of(id);
  return module[id].phase == ir::Phase::global && pointer.storage == spv::StorageClassUniform &&
         module[pointer.element].kind == ir::Kind::structure &&
         (module[pointer.element].contents & ir::holds_runtime_array) != 0;
}

class Instrumentation : public Rewriter {
 public:
  /// Makes the survey.
  Instrumentation(const ir::Module& source, LoopWatches watches)
      : Rewriter(source), watches_(watches), survey_(std::in_place, *this) {}

  /// `checks` is in order. A launch that is not checked has none, and keeps all its assertions.
  Instrumentation(const ir::Module& source, LoopWatches watches, const LaunchNeeds& launch,
                  std::span<const uint32_t> checks, KernelLog& log)
      : Rewriter(source), watches_(watches), launch_(&launch), checks_(checks), log_(std::in_place, b, log) {
    const auto is_fault = [&](uint32_t check) { return !ir::is_print(in, {check}) || reports_stuck_loop({check}); };
    if (std::ranges::any_of(checks, is_fault)) faults_.emplace(b, *log_, watches.waits_for_others);
    follows_layouts_ = std::ranges::any_of(checks, [&](uint32_t check) { return is_through_layout({check}); });
  }

 private:
  ir::FunctionId rewrite_program() override {
    const ir::FunctionId kernel = copy_program();
    if (survey_) survey_->finish(kernel);
    return faults_ ? faults_->finish(kernel) : kernel;
  }

  bool is_through_layout(Value old) const {
    return group_of(old) == Group::matrix_access && ir::has_operand(in, old, Role::addressing);
  }
  bool reports_stuck_loop(Value print) const { return (in[print].marks & ir::mark_check) != 0; }
  bool is_checked(Value old) const { return survey_ || std::ranges::binary_search(checks_, old.index); }

  Value rewrite(Value old) override {
    if (ir::is_print(in, old)) return print(old);
    if (op_of(old) == spv::OpFunctionCall) return call(old);
    // Only a storage buffer can be asked its length.
    if ((survey_ || launch_->checked) && is_unsized_uniform(in, old)) return copy_as_storage_buffer(old);
    const Value made = survey_ && survey_->makes_local(old)   ? survey_->local_for(old)
                       : in[old].phase == ir::Phase::run_time ? with_checks(old)
                                                              : copy(old);
    if (follows_layouts_) tensors_.follow(old, made);
    return made;
  }

  Value print(Value old) {
    const bool is_failure = in[old].op() == ir::own::OpFailure;
    if (survey_) {
      if (is_failure) survey_->note(old, out.boolean(false));
    } else if (!is_failure || !launch_->checked || is_checked(old)) {
      if (is_failure && faults_) faults_->yield_to_assertion();
      if (faults_ && reports_stuck_loop(old)) faults_->end_watched_loops();
      log_->write(is_failure, in[ir::Text{ir::operand(in, old, Role::format).word}],
                  values(ir::operands_from(in, old, Role::arguments)));
    }
    return {};
  }

  Value call(Value old) {
    const ir::FunctionId callee = ir::operand(in, old, Role::callee).function();
    const auto arguments = values(ir::operands_from(in, old, Role::arguments));
    if (callee == watches_.function)
      return watch(static_cast<Watch>(out.bits_of(arguments[0])), {static_cast<uint32_t>(out.bits_of(arguments[1]))});
    const bool inlines = (survey_ && survey_->inlines()) || (follows_layouts_ && tensors_.passes_addressing(old));
    return inlines ? inline_call(*this, callee, arguments) : copy(old);
  }

  Value watch(Watch kind, Value loop) {
    if (survey_) return survey_->unknown_bool();
    if (!faults_) return out.boolean(true);
    if (kind == Watch::entrance) {
      if (!hoisting_) hoisting_.emplace(*this, demands_);
      const auto remember = [&](const Demand& demand) { faults_->remember_unless(demand); };
      if (hoisting_->hoist_from(loop, [&](Value each) { return is_checked(each); }, remember))
        hoisted_from_.insert(loop.index);
      return out.boolean(true);
    }
    if (kind != Watch::hoisted_faults) return faults_->watch(kind);
    return hoisted_from_.contains(loop.index) ? faults_->watch(Watch::own_faults).id() : out.boolean(true);
  }

  bool is_due(Value old) const { return is_checked(old) && !(hoisting_ && hoisting_->is_hoisted(old)); }

  /// Whether all that the instruction itself demands holds.
  Expr check(Value old) { return is_due(old) ? meet(old, demands_.of(old)) : expr(out.boolean(true)); }

  Expr meet(Value old, const Demands& demands) {
    Expr all = expr(out.boolean(true));
    for (const Demand& demand : demands) {
      if (faults_) faults_->remember_unless(demand);
      if (survey_ && demand.holds.known() != 1) survey_->note(old, demand.holds);
      all = both(all, demand.holds);
    }
    return all;
  }

  /// Whether all indices behind the instruction's operands, which may be pointers, images or positions, were in range.
  Expr operands_in_range(Value old) {
    Expr all = expr(out.boolean(true));
    for (const ir::Operand each : in.operands(old)) {
      if (!each.is_value() || !in_range_[each.word]) continue;
      if (op_of(old) == spv::OpAccessChain || in.type_of(each.value()).kind == ir::Kind::pointer ||
          ir::image_in(in, in.type_id(each.value())))
        all = both(all, expr(in_range_[each.word]));
    }
    return all;
  }

  /// Checks a bounds note, and gives its position, or the start of its view if that is out of range.
  Expr position_in_view(Value note) {
    const ir::Place here = std::exchange(out.place, in.details(note).place);
    const Expr ok = check(note), position = operand(note, Role::position);
    out.place = here;
    in_range_[note.index] = ok;
    if (ok.known() == 1) return position;
    return choose(ok, position, position - operand(note, Role::index).to(position.type_id()));
  }

  /// Naming an element of a view is no access, so its note is checked where a pointer is made from it.
  bool waits_for_pointer(Value note) const {
    return std::ranges::all_of(uses_.of(note),
                               [&](analysis::Use use) { return op_of(use.user) == spv::OpAccessChain; });
  }

  Value with_checks(Value old) {
    if (ir::is_bounds_note(in, old))
      return waits_for_pointer(old) ? operand(old, Role::position) : position_in_view(old);
    const spv::Op op = op_of(old);
    if (op == spv::OpAccessChain || op == spv::OpVectorExtractDynamic) return indexed(old);
    const Expr ok = check(old);
    const Group group = group_of(old);
    if (op == spv::OpImageTexelPointer || (op == spv::OpLoad && ir::image_in(in, in.type_id(old))))
      in_range_[old.index] = both(operands_in_range(old), ok);
    if (op == spv::OpImageFetch || op == spv::OpImageRead) return copy_if(ok, old);
    const bool is_skipped_if_bad = op == spv::OpStore || op == spv::OpImageWrite || group == Group::atomic ||
                                   group == Group::matrix_access || group == Group::vector_access ||
                                   (op == spv::OpLoad && may_have_no_element(old));
    return is_skipped_if_bad ? copy_if(both(operands_in_range(old), ok), old) : copy(old);
  }

  Value indexed(Value old) {
    const bool is_pointer = op_of(old) == spv::OpAccessChain;
    const Expr whole = operand(old, is_pointer ? Role::pointer : Role::composite);
    const Value given = ir::input(in, old, Role::index);
    const Expr index =
        ir::is_bounds_note(in, given) && waits_for_pointer(given) ? position_in_view(given) : value(given);
    const Expr ok = is_due(old) ? meet(old, demands_.of_index(whole, index)) : expr(out.boolean(true));
    // A component may be the index that a swizzle looks up.
    in_range_[old.index] = is_pointer ? both(operands_in_range(old), ok) : ok;
    const Expr safe = ok.known() == 1 ? index : choose(ok, index, index.like(0));
    const uint32_t first_new = out.value_count();
    const Value made = whole[index_into(is_pointer ? whole.type().element : whole.type_id(), safe).id()];
    if (made.index >= first_new && !out.is_static(made)) out.edit(made).marks |= in[old].marks;
    return made;
  }

  /// A descriptor covers element 0 even of an empty buffer. An address may lead nowhere.
  bool may_have_no_element(Value load) const {
    const Value pointer = ir::input(in, load, Role::pointer);
    if (in.type_of(pointer).is_address()) return true;
    if (survey_ || in.type_of(pointer).storage != spv::StorageClassStorageBuffer) return false;
    const ir::Decorations decorations = in.details(ir::root_of(in, pointer)).decorations;
    return std::ranges::any_of(launch_->by_address, [&](const AddressedBuffer& each) {
      return each.set == in.find_decoration(decorations, spv::DecorationDescriptorSet).value_or(0) &&
             each.binding == in.find_decoration(decorations, spv::DecorationBinding);
    });
  }

  Value copy_if(Expr ok, Value old) {
    if (ok.known() == 1) return copy(old);
    const TypeId result = type(in.type_id(old));
    if (!result) {
      when(ok, [&] { copy(old); });
      return {};
    }
    // No variable can hold a type with a layout.
    const TypeId kept =
        out[result].is_cooperative() || out[result].kind <= ir::Kind::matrix ? result : out.plain(result);
    const Expr loaded = spill(expr(b.zero(kept)));
    when(ok, [&] { loaded.store(b.relayout(copy(old), kept)); });
    if (!ok.known()) out.edit(b.cursor.after).marks |= ir::mark_check;
    return b.relayout(loaded.load(), result);
  }

  LoopWatches watches_;
  std::optional<Survey> survey_;
  const LaunchNeeds* launch_ = nullptr;
  std::span<const uint32_t> checks_;
  std::optional<LogWriter> log_;
  std::optional<FaultState> faults_;
  bool follows_layouts_ = true;
  TensorReach tensors_{*this, survey_.has_value()};
  AccessDemands demands_{*this, tensors_};
  std::optional<Hoisting> hoisting_;
  std::set<uint32_t> hoisted_from_;
  const analysis::Uses uses_{in};
  /// For a pointer, an image or a position of `in`, a bool of `out`; none where it is certain.
  std::vector<Value> in_range_ = std::vector<Value>(in.value_count());
};

SPVDSL_INLINE bool prints(const ir::Module& module) {
  return ir::any_instruction(module, [&](Value id) { return ir::is_print(module, id); });
}

inline CheckPlan plan_for(const Compilation& work, const ir::Module& watched, LoopWatches watches) {
  try {
    ir::Module survey = Instrumentation(watched, watches).run();
    if (has_subgroup_matrices(survey) && work.target.subgroup_size_is_certain) {
      survey.header.subgroup_size = work.target.subgroup_size;
      survey.header.full_subgroups = true;
    }
    return plan_checks(std::move(survey));
  } catch (const ir::Refusal&) {
    // Inlining or unrolling made an operand a constant that is not allowed, perhaps in code that never runs.
    CheckPlan all;
    for (uint32_t check = 1; check < watched.value_count(); ++check) all.on_device.push_back(check);
    return all;
  }
}

SPVDSL_INLINE void instrument(Compilation& work) {
  const auto log = std::make_shared<KernelLog>();
  const auto rewrite = [&](const ir::Module& source, LoopWatches watches, std::span<const uint32_t> checks) {
    ir::Module made = Instrumentation(source, watches, work.launch, checks, *log).run();
    remove_dead_code(made);
    work.replace(std::move(made));
    if (log->sites.empty()) return;
    work.log = log;
    work.log_binding = log->binding;
  };
  if (!work.launch.checked) return rewrite(work.module(), {}, {});

  // What this copy gains is kept only if the device has a check to make.
  ir::Module watched = work.module();
  remove_dead_code(watched);
  check_steps(watched);
  const LoopWatches watches = watch_loops(watched, !has_full_subgroups(work.target) && has_subgroup_matrices(watched));
  CheckPlan plan = plan_for(work, watched, watches);
  std::vector<uint32_t> checks = plan.on_device;
  checks.insert(checks.end(), work.launch.unproven_checks.begin(), work.launch.unproven_checks.end());
  std::ranges::sort(checks);
  if (!plan.on_host.empty()) work.checks = std::make_shared<const CheckPlan>(std::move(plan));
  const auto is_assertion = [&](uint32_t check) {
    return check < work.module().value_count() && ir::is_print(work.module(), {check});
  };
  if (!std::ranges::all_of(checks, is_assertion)) {
    promote_variables(watched);
    rewrite(watched, watches, checks);
  } else if (prints(work.module()) || ir::has_instruction(work.module(), ir::own::OpBoundsNote) ||
             std::ranges::any_of(watched.globals, [&](Value each) { return is_unsized_uniform(watched, each); })) {
    rewrite(work.module(), {}, checks);
  }
}

}  // namespace spvdsl::detail::passes

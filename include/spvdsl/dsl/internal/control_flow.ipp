#include "spvdsl/dsl/control_flow.hpp"

#include "spvdsl/dsl/internal/by_component.hpp"
#include "spvdsl/dsl/internal/host_changes.hpp"
#include "spvdsl/dsl/internal/jump_fence.hpp"
#include "spvdsl/dsl/internal/same_code.hpp"
#include "spvdsl/dsl/internal/trace.hpp"
#include "spvdsl/ir/build/expr.hpp"
#include "spvdsl/ir/ops/operation.hpp"
#include "spvdsl/ir/ops/operation_row.hpp"
#include "spvdsl/passes/safety/endless_loops.hpp"

namespace spvdsl::detail::dsl {

inline void refuse_if_idle(Trace& t, bool captures_nothing, ir::Value last_before, CallSite at) {
  if (!captures_nothing || t.b.cursor.after != last_before) return;
  t.move_to(at);
  t.module.refuse(
      "this body does nothing: a C++ `return` leaves only the lambda; use return_if(), break_if() or continue_if()");
}

inline void run_checked(Trace& t, Body body, CallSite at) {
  BodyRun run(t, at);
  if (!run.is_wanted()) return;
  const ir::Value last_before = t.b.cursor.after;
  body.run();
  refuse_if_idle(t, body.closure.captures_nothing, last_before, at);
  run.end({body.closure});
}

inline Link link_after(Trace& t, ir::RegionId rest, uint32_t depth) {
  return {t.handle(t.scope_index), t.b.cursor.after, rest, static_cast<uint32_t>(t.lvalues.size()), depth};
}

/// Runs the next branch of a chain in `region`. C++ has already evaluated that branch's arguments, so everything
/// recorded since the previous branch is first moved into the region.
template <class Run>
void continue_chain(Trace& t, const Link& previous, ir::RegionId region, Run&& run) {
  const uint32_t outer = t.scope_index;
  t.module.splice(t.scope().region, previous.statement, region);
  if (t.module[region].first) t.first_shared_load = t.module.value_count();
  t.inside(region, [&] {
    for (size_t i = previous.first_location; i < t.lvalues.size(); ++i) {
      Lvalue& moved = t.lvalues[i];
      if (moved.scope != outer) continue;
      moved.scope = t.scope_index;
      moved.declared = {region, moved.declared.after == previous.statement ? ir::Value{} : moved.declared.after};
    }
    run();
  });
}

inline Trace& trace_of(const Link& chain, CallSite at) {
  Trace& t = Trace::at(at, chain.origin);
  if (!t.owns(chain.origin) || chain.origin.lvalue != t.scope_index) {
    t.module.refuse(
        {"the chain at ", to_string({chain.origin.file, chain.origin.line}), " is continued in another body"});
  }
  return t;
}

inline ir::RegionId record_branch(Trace& t, const Arg& condition, Body body) {
  const ir::Branch branch = t.b.branch(t.value(condition));
  t.inside(branch.then, [&] { run_checked(t, body, condition.at); });
  return branch.otherwise;
}

SPVDSL_INLINE Link record_if(const Arg& condition, Body body) {
  Trace& t = Trace::at(condition);
  const ir::RegionId otherwise = record_branch(t, condition, body);
  t.move_to(condition.at);
  return link_after(t, otherwise, 1);
}

SPVDSL_INLINE Link record_else_if(const Link& previous, const Arg& condition, Body body) {
  Trace& t = trace_of(previous, condition.at);
  ir::RegionId otherwise;
  continue_chain(t, previous, previous.rest, [&] {
    // Each link nests in the one before it.
    t.scopes[t.scope_index].depth += previous.depth - 1;
    otherwise = record_branch(t, condition, body);
  });
  return link_after(t, otherwise, previous.depth + 1);
}

SPVDSL_INLINE void record_else(const Link& previous, Body body, CallSite at) {
  Trace& t = trace_of(previous, at);
  continue_chain(t, previous, previous.rest, [&] { run_checked(t, body, at); });
}

SPVDSL_INLINE Link record_switch(const Arg& selector) {
  Trace& t = Trace::at(selector);
  const ir::RegionId cases = t.b.switch_on(t.value(selector));
  return link_after(t, cases, 1);
}

SPVDSL_INLINE Link record_case(const Link& previous, std::initializer_list<CaseLabel> labels, bool is_default,
                               Body body, CallSite at) {
  Trace& t = trace_of(previous, at);
  if (labels.size() == 0 && !is_default) t.module.refuse("case_ needs at least one label");
  const ir::TypeId type = t.module.type_id(ir::input(t.module, previous.statement, ir::Role::selector));
  ir::SmallList<ir::Value> constants;
  for (const CaseLabel& label : labels) {
    const ir::Value constant = t.value(label, type);
    bool repeated = false;
    for (const ir::Value earlier : constants) repeated = repeated || earlier == constant;
    t.module.for_each(previous.rest, [&](ir::Value other) {
      for (const ir::Operand earlier : t.module.operands(other)) repeated = repeated || earlier == constant;
    });
    if (repeated) t.module.refuse({"the case ", t.module.integer_of(constant), " appears twice"});
    constants.push_back(constant);
  }
  continue_chain(t, previous, t.b.add_case(previous.rest, constants, is_default), [&] {
    run_checked(t, body, at);
    t.b.leave(previous.rest);
  });
  return link_after(t, previous.rest, 1);
}

/// A loop's body is recorded once for all passes. That is right only if running the body again records the same code.
inline void check_second_run(Trace& t, ir::RegionId body, ModuleMark first_run, Callback<void()> pass, CallSite at) {
  const ModuleMark second_run(t.module);
  const ir::RegionId again = t.module.add_region();
  t.retrace_loops = false;
  t.inside(again, pass, body);
  t.retrace_loops = true;
  SameCode same(t.module, first_run, second_run);
  if (!same.regions(body, again)) {
    t.move_to(at);
    t.spoiled = at;
    const ir::Place first = t.module.details(same.difference).place;
    constexpr const char* advice = "Make that a traced variable, unroll with a C++ loop, or set retrace_loops = false";
    t.module.refuse({"this loop's body recorded something else when it ran again, at ", t.module[first.file], ":",
                     first.line, ": it changes a host value that it reads. ", advice});
  }
  t.drop_run(second_run);
}

inline ir::Loop begin_loop(Trace& t, LoopOptions options) {
  if (options.unroll == Unroll::automatic) return t.b.loop();
  return t.b.loop({options.unroll == Unroll::always ? spv::LoopControlUnrollMask : spv::LoopControlDontUnrollMask});
}

inline void record_passes(Trace& t, ir::RegionId body, Callback<void()> pass, CallSite at) {
  const ModuleMark first_run(t.module);
  t.inside(body, pass, body);
  if (t.retrace_loops) check_second_run(t, body, first_run, pass, at);
  t.move_to(at);
}

SPVDSL_INLINE void record_while(Producer condition, Body body, LoopOptions options, CallSite at) {
  Trace& t = Trace::at(at);
  const ir::Loop loop = begin_loop(t, options);
  const auto pass = [&] {
    BodyRun run(t, at);
    if (!run.is_wanted()) return;
    t.b.leave_unless(t.read(condition.run()), loop.body);
    body.run();
    run.end({condition.closure, body.closure});
  };
  t.refuse_endless_loops = passes::refuse_endless_loops;
  record_passes(t, loop.body, pass, at);
}

/// The arithmetic of for_. `down` is a bool, and `stride` the step's magnitude as an unsigned integer.
struct Counting {
  ir::Builder& b;
  ir::Value end, step, down, stride;

  ir::Value by_direction(Callback<ir::Value()> if_down, Callback<ir::Value()> if_up) const {
    if (const auto known = b.module.known(down)) return *known != 0 ? if_down() : if_up();
    const ir::Value first = if_down();
    return b.select(down, first, if_up());
  }

  ir::Value is_before(ir::Value i, ir::Value bound) const {
    return by_direction([&] { return b.binary(ir::Binary::greater, i, bound); },
                        [&] { return b.binary(ir::Binary::less, i, bound); });
  }

  /// What is_before() compares with, as ir::Counter spells it.
  spv::Op comparison() const {
    const auto is_down = b.module.known(down);
    if (!is_down) return spv::OpNop;
    if (b.module.type_of(end).is_signed) return *is_down != 0 ? spv::OpSGreaterThan : spv::OpSLessThan;
    return *is_down != 0 ? spv::OpUGreaterThan : spv::OpULessThan;
  }

  /// The value of the index's type that lies furthest down, or furthest up.
  ir::Expr extreme(bool lowest) const {
    const ir::Type type = b.module.type_of(end);
    const uint64_t highest = ~uint64_t{0} >> (64 - type.bits + (type.is_signed ? 1 : 0));
    return ir::Expr(b, end).like(lowest ? ~highest : highest);
  }

  /// Whether a step may carry the index past the end of its type, and so back into the range.
  bool may_wrap() const {
    const auto magnitude = b.module.known(stride);
    const auto is_down = b.module.known(down);
    if (magnitude == 1) return false;
    if (!magnitude || !is_down || !b.module.is_constant(end)) return true;
    const auto edge = static_cast<uint64_t>(*extreme(*is_down != 0).known());
    const auto last = static_cast<uint64_t>(b.module.integer_of(end));
    return (*is_down != 0 ? last - edge : edge - last) < static_cast<uint64_t>(*magnitude) - 1;
  }

  /// One step before the end, or the edge of the type if that comes first. A pass has a successor if it is before this.
  ir::Value last_step() const {
    const ir::Expr bound(b, end);
    const ir::Expr moved(b, step);
    const auto from_edge = [&](bool lowest) {
      const ir::Expr edge = extreme(lowest);
      const ir::Expr nearest = edge + moved;
      const ir::Expr has_room = lowest ? bound > nearest : bound < nearest;
      return choose(has_room, bound - moved, edge).id();
    };
    return by_direction([&] { return from_edge(false); }, [&] { return from_edge(true); });
  }
};

inline Counting counting(Trace& t, ir::Value end, const Arg& step) {
  const ir::TypeId index = t.module.type_id(end);
  const ir::TypeId magnitude = t.module.integer(t.module[index].bits, false);
  Counting made{t.b, end, {}, t.module.boolean(false), {}};
  if (step.is_traced()) {
    made.step = t.value(step);
    if (t.module[index].is_signed) made.down = t.b.binary(ir::Binary::less, made.step, t.module.zero(index));
    made.stride = t.b.convert(
        made.by_direction([&] { return t.b.unary(ir::Unary::negate, made.step); }, [&] { return made.step; }),
        magnitude);
  } else {
    const bool down = step.source == Arg::Source::signed_number;
    made.down = t.module.boolean(down);
    made.stride = t.value(Arg::integer(down ? 0 - step.whole : step.whole, step.at), magnitude);
    made.step = t.module.constant(index, step.whole);
  }
  if (t.module.known(made.stride) == 0) t.module.refuse("the step of for_ is 0");
  return made;
}

SPVDSL_INLINE void record_for(const Arg& begin, const Arg& end, const Arg& step, Callback<void(const Handle&)> body,
                              Closure closure, LoopOptions options) {
  Trace& t = Trace::at(end);
  const ir::Value first = t.value(begin);
  const Counting count = counting(t, t.value(end), step);
  const ir::Value counter = t.b.variable(t.module.type_id(first), first);
  // Where the next index could wrap, the last pass steps to the end instead. But a driver counts passes only of a plain
  // addition, so if it will know the end, each pass tests its own index last. A note tells our analyses of either.
  const bool may_wrap = count.may_wrap();
  const bool tests_last = may_wrap && t.module.is_static(count.end);
  const ir::Value last_step = may_wrap ? count.last_step() : ir::Value{};
  ir::Loop loop;
  if (tests_last) {
    t.b.inside(t.b.branch(count.is_before(first, count.end)).then, [&] { loop = begin_loop(t, options); });
  } else {
    loop = begin_loop(t, options);
  }
  const auto pass = [&] {
    t.move_to(end.at);
    const ir::Value i = t.b.load(counter);
    if (!tests_last) t.b.leave_unless(count.is_before(i, count.end), loop.body);
    run_checked(t, {[&] { body(t.variable(i)); }, closure}, end.at);
  };
  record_passes(t, loop.body, pass, end.at);
  t.b.inside(loop.continuing, [&] {
    const ir::Value i = t.b.load(counter);
    if (may_wrap) t.b.emit(ir::own::OpCounterNote, {}, {i, count.end, count.step, ir::literal(count.comparison())});
    const ir::Value next = t.b.binary(ir::Binary::add, i, count.step);
    const ir::Value has_next = may_wrap ? count.is_before(i, last_step) : ir::Value{};
    t.b.store(counter, may_wrap && !tests_last ? t.b.select(has_next, next, count.end) : next);
    if (tests_last) t.b.leave_unless(has_next, loop.body);
  });
}

SPVDSL_INLINE JumpFence::JumpFence()
    : outer_(innermost_), trace_(Trace::current()), scope_(trace_ != nullptr ? trace_->scope_index : 0) {
  innermost_ = this;
}
SPVDSL_INLINE JumpFence::~JumpFence() { innermost_ = outer_; }

SPVDSL_INLINE void JumpFence::check(Trace& t, bool leaves_function) {
  if (innermost_ == nullptr || innermost_->trace_ != &t) return;
  const ScopeState& fenced = t.scopes[innermost_->scope_];
  if (fenced.function != t.scope().function || (!leaves_function && fenced.loop != t.scope().loop)) return;
  t.module.refuse(leaves_function ? "return_ and return_if would leave the whole kernel that this function is traced "
                                    "into: use select, or make it a Function"
                                  : "break_ and continue_ need a for_ or while_ within this function");
}

/// A Function whose result has dynamic extents learns them from its first return.
inline void record_return(Trace& t, const Arg* result) {
  JumpFence::check(t, true);
  const ir::FunctionId function = t.scope().function;
  const ir::TypeId type = t.module[function].result;
  if (type == ir::void_type) {
    if (result != nullptr) t.module.refuse("return_ has a value, but this kernel or Function returns nothing");
    return t.b.return_();
  }
  if (result == nullptr) t.module.refuse("return_ needs a value in this Function");
  const bool converts_back = type && result->is_traced() && result->type != nullptr && t.module[type].of_integers() &&
                             t.host.plain(*result->type) == t.module.scalar_of(type);
  const ir::Value value = converts_back ? t.b.convert_scalars(t.value(*result), t.module.scalar_of(type))
                          : type        ? t.value(*result, type)
                                        : t.value(*result);
  t.module.edit(function).result = t.module.type_id(value);
  t.b.return_(value);
}

SPVDSL_INLINE void record_jump(Jump jump, const Arg* condition, const Arg* result, CallSite at) {
  Trace& t = Trace::at(at, condition != nullptr ? condition->handle : Handle{});
  const ir::RegionId loop = t.scope().loop;
  if (jump != Jump::leave_function && !loop) {
    t.module.refuse("break_ and continue_ need an enclosing for_ or while_; a C++ loop is unrolled and cannot be left");
  }
  if (jump != Jump::leave_function) JumpFence::check(t, false);
  const auto go = [&] {
    if (jump == Jump::break_loop) t.b.leave(loop);
    if (jump == Jump::continue_loop) t.b.repeat(loop);
    if (jump == Jump::leave_function) record_return(t, result);
  };
  if (condition == nullptr) return go();
  t.inside(t.b.branch(t.value(*condition)).then, go);
}

inline void guard_arms(Trace& t) {
  std::vector<ir::Value> arrays;
  for (const Lvalue& each : t.lvalues) {
    if (!each.assigned || each.kind != Lvalue::Kind::variable || !each.pointer) continue;
    if (t.module[t.module.type_of(each.pointer).element].is_array()) arrays.push_back(each.pointer);
  }
  passes::guard_arms(t.module, std::move(t.arm_marks), arrays);
}

/// Lets guard_arms move the reads behind a value that is wanted only where `mask` is `truth`.
inline ir::Value marked_as_arm(Trace& t, ir::Value value, ir::Value mask, bool truth) {
  const ir::Type type = t.module.type_of(value);
  const bool can_be_held = type.kind != ir::Kind::coop_matrix && (type.contents & ir::holds_opaque) == 0;
  if (t.module.is_static(value) || t.module.is_constant(mask) || !can_be_held) return value;
  t.guard_arms = guard_arms;
  t.arm_marks.push_back({t.b.emit(spv::OpSelect, t.module.type_id(value), {mask, value, value}), truth});
  return t.arm_marks.back().instruction;
}

/// Whether an arm is a user's variable, or a fixed part of one. That was read where it was given its value.
inline bool is_named_variable(const Trace& t, const Arg& arm, bool has_name) {
  if (!has_name || !arm.is_traced()) return false;
  const Lvalue* at = &t.lvalues[t.check(arm)];
  while (at->kind > Lvalue::Kind::memory && !at->value) at = &t.lvalues[at->parent];
  return at->kind == Lvalue::Kind::variable;
}

inline ir::Value value_of_arm(Trace& t, const Arg& arm, bool has_name, ir::Value mask, bool truth) {
  const ir::Value value = t.value(arm);
  return is_named_variable(t, arm, has_name) ? value : marked_as_arm(t, value, mask, truth);
}

SPVDSL_INLINE void record_return_if(const Arg& condition, const Arg& result, bool has_name) {
  Trace& t = Trace::at(condition);
  const ir::Value test = t.value(condition);
  Arg guarded = result;
  if (result.is_traced() && !has_name) guarded.handle = t.variable(marked_as_arm(t, t.value(result), test, true));
  t.inside(t.b.branch(test).then, [&] { record_return(t, &guarded); });
}

/// Host numbers and scalars take the type of the broadest operand.
SPVDSL_INLINE Handle record_select(const Arg& condition, const Arg& a, bool a_has_name, const Arg& b, bool b_has_name) {
  Trace& t = Trace::at(condition);
  const ir::Value mask = t.value(condition);
  ir::Value arms[] = {value_of_arm(t, a, a_has_name, mask, true), value_of_arm(t, b, b_has_name, mask, false)};
  ir::TypeId type = t.module.type_id(arms[t.module.type_of(arms[0]).is_scalar() ? 1 : 0]);
  if (t.module[type].is_scalar()) type = t.module.with_scalar(t.module.type_id(mask), type);
  for (ir::Value& arm : arms) {
    if (!t.module[type].is_scalar() && t.module.type_of(arm).is_scalar()) arm = t.b.splat(type, arm);
  }
  if (t.module[type].kind == ir::Kind::coop_vector && t.module.type_of(mask).is_vector()) {
    for (ir::Value& arm : arms) arm = as_plain(t.b, arm);
    return t.variable(as_cooperative(t.b, t.b.select(mask, arms[0], arms[1])));
  }
  return t.variable(t.b.select(mask, arms[0], arms[1]));
}

/// A run that only checks is never compiled. There the lambda's value is an effect, which is left out if the lambda is
/// skipped, and the select gets the same stand-in either way.
inline ir::Value value_of_lambda(Trace& t, Producer arm, const TypeInfo& type, CallSite at) {
  BodyRun run(t, at);
  ir::Value value;
  const bool can_be_skipped = !is_open_type(type);
  if (run.is_wanted()) {
    value = t.read(arm.run());
    if (t.watch != nullptr) t.b.emit(spv::OpNop, {}, {value});
    run.end({can_be_skipped ? arm.closure : Closure{}});
  }
  return t.watch != nullptr && can_be_skipped ? t.b.emit(spv::OpUndef, t.host.plain(type), {}) : value;
}

SPVDSL_INLINE Handle record_lazy_select(const Arg& condition, const TypeInfo& result_type, Producer a, Producer b) {
  Trace& t = Trace::at(condition);
  const ir::Value test = t.value(condition);
  // The arms are traced first, since they decide the type of the result variable, which is declared before the branch.
  const ir::RegionId regions[] = {t.module.add_region(), t.module.add_region()};
  ir::Value arms[2];
  for (int i = 0; i < 2; ++i) {
    const Producer& arm = i == 0 ? a : b;
    t.inside(regions[i],
             [&] { arms[i] = arm.is_lambda ? value_of_lambda(t, arm, result_type, condition.at) : t.read(arm.run()); });
    t.move_to(condition.at);
    // Such an arm was computed before the call.
    if (!arm.is_lambda && !arm.has_name && !t.module[regions[i]].first)
      arms[i] = marked_as_arm(t, arms[i], test, i == 0);
  }
  const ir::TypeId type = t.module.type_id(arms[t.module.type_of(arms[0]).is_scalar() ? 1 : 0]);
  const ir::Value result = t.b.variable(type);
  const ir::Branch branch = t.b.branch(test);
  for (int i = 0; i < 2; ++i) {
    const ir::RegionId region = i == 0 ? branch.then : branch.otherwise;
    t.module.splice(regions[i], {}, region);
    const bool broadcast = !t.module[type].is_scalar() && t.module.type_of(arms[i]).is_scalar();
    t.b.inside(region, [&] { t.b.store(result, broadcast ? t.b.splat(type, arms[i]) : arms[i]); });
  }
  return t.variable(t.b.load(result));
}

}  // namespace spvdsl::detail::dsl

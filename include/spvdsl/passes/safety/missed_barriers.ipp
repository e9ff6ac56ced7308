// No barrier is ever run by part of a workgroup, so no driver can hang. Each invocation has a word, `absent`, and while
// that is 0 the whole workgroup is in step. Where some may take an exit or a branch that skips a barrier, all vote
// first. If any leaves, `absent` names its line in those that stay, and a barrier reports that instead of waiting.
//
//   before:  if (c) return;  ...  barrier
//   after:   absent = vote(c ? line : 0); if (c) return;  ...  if (absent == 0) barrier else report
//
// A vote needs everyone, so exits deep in divergent code are deferred to its end. An exit splits the workgroup until
// the end of the scope that it leaves. There `absent` is put back, and for that everyone must get there: exits that go
// further are deferred to that point too, and voted on again.
//
// Regions are walked backwards, which tells at each exit whether a barrier or a vote lies between it and its target.
#include "spvdsl/passes/safety/missed_barriers.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "spvdsl/analysis/uniformity.hpp"
#include "spvdsl/ir/build/debugging.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/optimize/expand.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"
#include "spvdsl/passes/safety/deferred_exits.hpp"
#include "spvdsl/passes/safety/workgroup_vote.hpp"

namespace spvdsl::detail::passes {

inline bool is_workgroup_barrier(const ir::Module& module, ir::Value id) {
  return ir::operation_of(module, id).op() == spv::OpControlBarrier &&
         module.known(ir::input(module, id, ir::Role::execution_scope)) == spv::ScopeWorkgroup;
}

class BarrierChecks {
 public:
  /// `promoted` has the same instructions under the same numbers, and lets the analysis see through variables.
  BarrierChecks(ir::Module& module, const ir::Module& promoted, bool shared_is_full)
      : module_(module),
        promoted_(promoted),
        uniformity_(promoted),
        b_(module),
        vote_(b_, shared_is_full),
        functions_(module.function_count()),
        waits_(module.value_count()) {}

  /// Says whether it changed anything.
  bool run() {
    if (!vote_.is_possible()) return false;
    const std::vector<ir::FunctionId> callees_first = module_.reachable_functions();
    for (const ir::FunctionId id : callees_first) {
      functions_[id.index].waits = survey(module_[id].body);
      const uint32_t votes_before = votes_;
      open_ = {{}};
      awaited_ = 0;
      visit(module_[id].body);
      functions_[id.index].votes = votes_ != votes_before;
    }
    if (votes_ == 0) return false;
    for (const ir::FunctionId id : callees_first) {
      guard(module_[id].body);
      // A loop that only returns may now be left.
      if (module_[id].result != ir::void_type && ir::flows_on(module_, module_[id].body))
        b_.inside(module_[id].body, [&] { b_.return_(b_.zero(module_[id].result)); });
    }
    define_vote();
    return true;
  }

 private:
  using Expr = ir::Expr;
  using Value = ir::Value;

  /// Set in `absent` once the fault is reported.
  static constexpr uint32_t reported = 1U << 31U;
  /// The rest of `absent` is a line, and below that the number of a file from 1 on.
  static constexpr uint32_t file_bits = 8, most_files = (1U << file_bits) - 1;

  struct OpenScope {
    Destination end;
    /// How many votes may have split the workgroup until its end.
    uint32_t splits = 0;
  };
  struct FunctionFacts {
    bool waits = false, votes = false;
  };

  // What the source says.

  bool is_original(Value id) const { return id.index < waits_.size(); }

  FunctionFacts callee_of(Value id) const {
    if (ir::operation_of(module_, id).op() != spv::OpFunctionCall) return {};
    return functions_[ir::operand(module_, id, ir::Role::callee).word];
  }

  /// Notes which instructions are, hold or call a barrier.
  bool survey(ir::RegionId region) {
    bool any = false;
    module_.for_each(region, [&](Value id) {
      bool waits = is_workgroup_barrier(module_, id) || callee_of(id).waits;
      for (const ir::RegionId inner : module_.regions_of(id)) waits |= inner && survey(inner);
      waits_[id.index] = waits;
      any |= waits;
    });
    return any;
  }

  /// Of an if, a switch or a test.
  bool goes_one_way(Value id) const {
    const ir::Role role = module_[id].op() == spv::OpSwitch ? ir::Role::selector : ir::Role::condition;
    return uniformity_.of(ir::input(promoted_, id, role)) >= analysis::Across::workgroup;
  }

  /// Whether every jump in an instruction is taken by all who begin that instruction, or by none.
  bool jumps_together(Value id) const {
    const spv::Op op = module_[id].op();
    if (op == spv::OpBranchConditional) return goes_one_way(id);
    bool together = true, jumps = false;
    for (const ir::RegionId inner : module_.regions_of(id)) {
      if (!inner) continue;
      module_.for_each(inner, [&](Value each) { together = together && jumps_together(each); });
      module_.walk(inner, [&](Value each) { jumps |= is_jump(module_, each); });
    }
    return together && !(jumps && (op == spv::OpSelectionMerge || op == spv::OpSwitch) && !goes_one_way(id));
  }

  // Scopes.

  /// The position in `open_` of the scope that a jump leaves; the size of `open_` if that is none of them.
  size_t depth_of(Value jump) const {
    return static_cast<size_t>(std::ranges::find(open_, destination_of(module_, jump), &OpenScope::end) -
                               open_.begin());
  }

  /// The jumps to open scopes, in the instructions from `first` to `last`.
  std::vector<Value> exits_in(Value first, Value last) const {
    std::vector<Value> exits;
    const auto add = [&](Value id) {
      if (is_jump(module_, id) && depth_of(id) < open_.size()) exits.push_back(id);
    };
    for (Value id = first; id != module_[last].next; id = module_[id].next) {
      add(id);
      for (const ir::RegionId inner : module_.regions_of(id)) {
        if (inner) module_.walk(inner, add);
      }
    }
    return exits;
  }

  bool skips_a_wait(const std::vector<Value>& exits, size_t awaited) const {
    return std::ranges::any_of(exits, [&](Value exit) { return depth_of(exit) < awaited; });
  }

  void note_splits(const std::vector<Value>& exits) {
    for (const Value exit : exits) ++open_[depth_of(exit)].splits;
  }

  // Recording.

  Expr u32(uint32_t number) { return {b_, module_.u32(number)}; }

  Expr private_word(Value& variable, const char* name) {
    if (!variable) variable = b_.global(ir::uint_type, spv::StorageClassPrivate, name, 0, module_.u32(0));
    return {b_, variable};
  }
  Expr absent() { return private_word(absent_, "absent"); }

  Expr number_of(Value site) {
    const ir::Place place = module_.details(site).place;
    const std::string file(module_[place.file]);
    if (std::ranges::count(files_, file) == 0 && files_.size() < most_files) files_.push_back(file);
    const auto position = static_cast<uint32_t>(std::ranges::find(files_, file) - files_.begin());
    const uint32_t number = ((place.line << file_bits) & ~reported) | (std::min)(position + 1, most_files);
    if (std::ranges::count(numbers_, number) == 0) numbers_.push_back(number);
    return u32(number);
  }

  Expr vote(Expr is_leaving, Expr number) {
    if (!vote_function_) vote_function_ = module_.add_function("vote", ir::uint_type, {ir::uint_type});
    ++votes_;
    return number.with(b_.call(vote_function_, {choose(is_leaving, number, u32(0))}));
  }

  Expr condition_of(Value id) { return {b_, ir::input(module_, id, ir::Role::condition)}; }

  /// Defers the exits from behind the cursor to `last`. There it restores `saved`, if that is given, and then votes.
  void vote_afterwards(Value last, std::vector<Value> exits, Value saved, Destination next = {{}, ir::exit_yield}) {
    DeferredExits deferred(b_, exits, next);
    std::erase_if(exits, [&](Value exit) { return destination_of(module_, exit) == next; });
    note_splits(exits);
    // An exit that was deferred before has noted its line already.
    deferred.wrap(last, [&](Value exit) {
      if (is_original(exit)) private_word(leaving_, "leaving").store(number_of(exit));
    });
    if (saved) absent().store(saved);
    if (exits.empty()) return;
    const Expr is_leaving = deferred.is_leaving();
    absent().store(vote(is_leaving, private_word(leaving_, "leaving").load()));
    deferred.take();
  }

  /// The workgroup may have split since `before`, and meets again behind the construct.
  void rejoin(ir::Cursor before, Value construct, size_t awaited) {
    b_.cursor = before;
    const Value saved = absent().load();
    const std::vector<Value> exits = exits_in(construct, construct);
    if (skips_a_wait(exits, awaited)) return vote_afterwards(construct, exits, saved);
    note_splits(exits);
    b_.cursor.after = construct;
    absent().store(saved);
  }

  // The walk.

  /// Gives what precedes the earliest instruction that splits the innermost scope, if one does.
  std::optional<Value> visit(ir::RegionId region) {
    std::vector<Value> items{{}};
    module_.for_each(region, [&](Value id) { items.push_back(id); });
    std::optional<Value> split_after;
    for (size_t i = items.size() - 1; i > 0; --i) {
      const uint32_t splits = open_.back().splits;
      visit(items[i], {region, items[i - 1]});
      if (open_.back().splits != splits) split_after = items[i - 1];
    }
    return split_after;
  }

  void visit(Value id, ir::Cursor before) {
    if (waits_[id.index] == 0) return visit_exits(id, before);
    const size_t awaited = awaited_;
    bool splits = false;
    if (callee_of(id).votes) {
      ++votes_;
      splits = true;
    } else if (module_[id].op() == spv::OpLoopMerge) {
      splits = visit_loop(id);
    } else if (ir::is_construct(module_, id)) {
      splits = visit_choice(id, before);
    }
    module_.place = module_.details(id).place;
    if (splits) rejoin(before, id, awaited);
    awaited_ = open_.size();
  }

  /// For an instruction with no barrier in it.
  void visit_exits(Value id, ir::Cursor before) {
    const std::vector<Value> exits = exits_in(id, id);
    if (!skips_a_wait(exits, awaited_)) return;
    awaited_ = open_.size();
    const auto is_uniform = [&](Value exit) { return uniformity_.of_control(exit) >= analysis::Across::workgroup; };
    if (jumps_together(id) || (exits[0] != id && std::ranges::all_of(exits, is_uniform))) return;
    b_.cursor = before;
    module_.place = module_.details(id).place;
    // The usual guard keeps its form, from which ranges learn that an index is good.
    const auto [then, otherwise] = module_.regions_of(id);
    const bool is_guard = exits.size() == 1 && module_[id].op() == spv::OpSelectionMerge &&
                          (module_[then].last == exits[0] || module_[otherwise].last == exits[0]);
    if (!is_guard && exits[0] != id) return vote_afterwards(id, exits, {});
    const Expr is_leaving = is_guard && module_[then].last == exits[0] ? condition_of(id) : ~condition_of(id);
    absent().store(vote(is_leaving, number_of(exits[0])));
    note_splits(exits);
  }

  // These two say whether the workgroup may split in the construct.

  bool visit_loop(Value id) {
    const auto [body, continuing] = module_.regions_of(id);
    open_.push_back({{body, ir::exit_break}});
    awaited_ = open_.size();
    visit(continuing);
    const Destination next{body, ir::exit_continue};
    open_.push_back({next});
    if (const std::optional<Value> split_after = visit(body)) {
      b_.cursor = {body, *split_after};
      const Value saved = absent().load();
      vote_afterwards(module_[body].last, exits_in(saved, module_[body].last), saved, next);
    }
    open_.pop_back();
    const bool splits = open_.back().splits != 0;
    open_.pop_back();
    return splits;
  }

  bool visit_choice(Value id, ir::Cursor before) {
    const size_t awaited = awaited_;
    const std::vector<Value> exits = exits_in(id, id);
    const auto [first, second] = module_.regions_of(id);
    bool splits = false;
    if (second) {
      visit(first);
      awaited_ = awaited;
      visit(second);
    } else {
      open_.push_back({{first, ir::exit_break}});
      std::vector<ir::RegionId> cases;
      module_.for_each(first, [&](Value label) { cases.push_back(module_.regions_of(label)[0]); });
      for (size_t i = cases.size(); i-- > 0;) {
        if (!ir::flows_on(module_, cases[i])) awaited_ = awaited;
        visit(cases[i]);
      }
      splits = open_.back().splits != 0;
      open_.pop_back();
    }
    if (goes_one_way(id)) return splits;
    b_.cursor = before;
    module_.place = module_.details(id).place;
    second ? vote_on_arms(id, exits) : vote_on_cases(id);
    return true;
  }

  bool holds_barrier(ir::RegionId region) const {
    bool any = false;
    module_.walk(region, [&](Value id) { any |= is_original(id) && waits_[id.index] != 0; });
    return any;
  }

  void vote_on_arms(Value id, const std::vector<Value>& exits) {
    const auto [then, otherwise] = module_.regions_of(id);
    const auto missing_from = [&](ir::RegionId arm, ir::RegionId other, Expr takes_other) {
      const Value last = module_[other].last;
      const Value site = std::ranges::count(exits, last) != 0 ? last : id;
      return holds_barrier(arm) ? vote(takes_other, number_of(site)) : u32(0);
    };
    const Expr from_then = missing_from(then, otherwise, ~condition_of(id));
    const Expr from_otherwise = missing_from(otherwise, then, condition_of(id));
    // An arm with no barrier may hold votes, which only part of the workgroup would reach.
    const Expr either = choose(equal(from_then, 0), from_otherwise, from_then);
    const Expr own = choose(condition_of(id), from_then, from_otherwise);
    absent().store(holds_barrier(then) && holds_barrier(otherwise) ? own : either);
  }

  void vote_on_cases(Value id) {
    const Expr selector(b_, ir::input(module_, id, ir::Role::selector));
    Expr chosen = u32(0);
    uint32_t count = 0, fallback = 0;
    module_.for_each(module_.regions_of(id)[0], [&](Value label) {
      ++count;
      if (ir::is_default_case(module_, label)) fallback = count;
      for (const ir::Operand each : ir::operands_from(module_, label, ir::Role::labels))
        chosen = choose(equal(selector, selector.with(each.value())), u32(count), chosen);
    });
    chosen = choose(equal(chosen, 0), u32(fallback), chosen);
    Expr missing = u32(0);
    for (uint32_t i = 1; i <= count; ++i)
      missing = choose(equal(chosen, i), vote(~equal(chosen, i), number_of(id)), missing);
    absent().store(choose(equal(chosen, 0), absent().load(), missing));
  }

  // Once all votes are in place.

  void report(Expr word) {
    for (uint32_t i = 0; i < files_.size(); ++i) {
      std::string format = "part of the workgroup never reaches this barrier: it leaves at ";
      for (const char each : files_[i]) format.append(each == '%' ? 2 : 1, each);
      const Expr is_this_file = files_.size() == 1 ? word.with(module_.boolean(true)) : equal(word & most_files, i + 1);
      when(is_this_file, [&] { ir::print(b_, ir::own::OpFailure, format + ":%u", {word >> file_bits}); });
    }
    absent().store(word | reported);
  }

  /// Makes barriers report, and ends after a report the loops that might wait for what the absent would have done.
  void guard(ir::RegionId region) {
    for (Value after; const Value id = module_.following(region, after);) {
      module_.place = module_.details(id).place;
      if (is_workgroup_barrier(module_, id)) {
        module_.remove_following(region, after);
        b_.cursor = {region, after};
        const Expr word = absent().load();
        const ir::Branch branch = b_.branch(equal(word, 0));
        module_.edit(b_.cursor.after).marks |= ir::mark_check;
        module_.insert(branch.then, {}, id);
        b_.inside(branch.otherwise, [&] { when(word < reported, [&] { report(word); }); });
        after = b_.cursor.after;
        continue;
      }
      after = id;
      if (module_[id].op() == spv::OpLoopMerge && is_original(id) && !ir::counter_of(promoted_, id)) {
        b_.cursor = {module_.regions_of(id)[0]};
        b_.leave_unless(absent().load() < reported, b_.cursor.region);
      }
      for (const ir::RegionId inner : module_.regions_of(id)) {
        if (inner) guard(inner);
      }
    }
  }

  void define_vote() {
    b_.cursor = {module_[vote_function_].body};
    const Expr own(b_, module_[vote_function_].parameter(0));
    const Expr word = absent().load();
    b_.return_(guarded(equal(word, 0), word, [&] { return vote_.record(own, numbers_); }));
    b_.cursor = {module_[module_.header.entry].body};
    vote_.record_start();
  }

  ir::Module& module_;
  const ir::Module& promoted_;
  const analysis::Uniformity uniformity_;
  ir::Builder b_;
  WorkgroupVote vote_;
  std::vector<FunctionFacts> functions_;
  std::vector<uint8_t> waits_;
  /// The function, and the loops, passes and switches around the present instruction.
  std::vector<OpenScope> open_;
  /// So many of those, from the outermost, hold a barrier or a vote between here and their end.
  size_t awaited_ = 0;
  uint32_t votes_ = 0;
  ir::FunctionId vote_function_;
  Value absent_, leaving_;
  std::vector<std::string> files_;
  std::vector<uint32_t> numbers_;
};

/// The calls of small functions without barriers. Uniformity merges all calls of a function, so one divergent argument
/// would make a helper's result divergent everywhere.
inline std::vector<ir::Value> calls_of_helpers(const ir::Module& module) {
  constexpr uint64_t largest_helper = 512, most_growth = 1U << 16U;
  std::vector<uint64_t> sizes(module.function_count());
  std::vector<ir::Value> calls;
  uint64_t growth = 0;
  for (const ir::FunctionId function : module.reachable_functions()) {
    uint64_t& size = sizes[function.index];
    module.walk(module[function].body, [&](ir::Value id) {
      size += is_workgroup_barrier(module, id) ? largest_helper + 1 : 1;
      if (ir::operation_of(module, id).op() != spv::OpFunctionCall) return;
      const uint64_t callee = sizes[ir::operand(module, id, ir::Role::callee).word];
      size += (std::min)(callee, largest_helper + 1);
      if (callee > largest_helper || growth > most_growth) return;
      growth += callee;
      calls.push_back(id);
    });
  }
  return calls;
}

inline std::optional<ir::Module> with_barrier_checks(const ir::Module& module, ir::Values inlined,
                                                     bool shared_is_full) {
  ir::Module promoted = module, checked = module;
  if (!inlined.empty()) inline_calls(promoted, inlined);
  promote_variables(promoted);
  if (!BarrierChecks(checked, promoted, shared_is_full).run()) return std::nullopt;
  return checked;
}

SPVDSL_INLINE std::optional<ir::Module> check_barriers(const ir::Module& module, bool shared_is_full) {
  const auto is_one = [&](ir::Value size) { return !size || module.known(size) == 1; };
  // No vote could stand between the halves of a split barrier.
  if (std::ranges::all_of(module.header.workgroup_size, is_one) ||
      !ir::has_instruction(module, spv::OpControlBarrier) ||
      ir::has_instruction(module, spv::OpControlBarrierArriveINTEL)) {
    return std::nullopt;
  }
  if (ir::has_instruction(module, spv::OpPhi)) throw Error("internal error: barriers are checked after promotion");
  std::optional<ir::Module> checked = with_barrier_checks(module, {}, shared_is_full);
  if (!checked) return checked;
  const std::vector<ir::Value> helpers = calls_of_helpers(module);
  if (helpers.empty()) return checked;
  return with_barrier_checks(module, helpers, shared_is_full);
}

}  // namespace spvdsl::detail::passes

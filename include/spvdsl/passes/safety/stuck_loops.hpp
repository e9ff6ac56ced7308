// Ends and reports a loop without a counter that would repeat one pass for ever, because that pass changed nothing
// that its exits depend on.
//
//   before:  while (i < n) { ...; i *= 2; }
//   after:   for (again = false;; again = true) { if (again && i == last) { report; break; } last = i; ... }
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "spvdsl/analysis/loop_exits.hpp"
#include "spvdsl/analysis/loops.hpp"
#include "spvdsl/analysis/ranges.hpp"
#include "spvdsl/ir/build/debugging.hpp"
#include "spvdsl/ir/build/expr.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/rewrite/idioms.hpp"

namespace spvdsl::detail::passes {

inline constexpr const char* zero_step_message = "the step of this loop is 0, so it would never end";

/// Unlike a failed assertion, this also ends the loops that may be waiting for the stuck one's work.
inline void report_stuck_loop(ir::Builder& b, const char* message) {
  ir::print(b, ir::own::OpFailure, message, {});
  b.module.edit(b.cursor.after).marks |= ir::mark_check;
}

/// The module's variables have been promoted.
class StuckLoops {
 public:
  explicit StuckLoops(ir::Module& module) : module_(module), b_(module) {}

  /// Says whether it changed anything.
  bool run() {
    const analysis::Loops loops(module_);
    for (const analysis::Loop& loop : loops.all()) {
      if (!loop.counter && can_repeat(loop)) examine(loop.instruction);
    }
    if (doubtful_.empty()) return false;
    for (const ir::FunctionId function : module_.reachable_functions()) visit(module_[function].body);
    return true;
  }

 private:
  struct Doubtful {
    /// The carried values, one of which each pass must change.
    std::vector<Value> deciding;
    const char* message;
  };

  /// False for `do { ... } while (false)`.
  bool can_repeat(const analysis::Loop& loop) const {
    return std::ranges::none_of(loop.exits, [&](Value exit) {
      return module_[exit].op() == spv::OpBranchConditional &&
             module_.known(ir::input(module_, exit, ir::Role::condition)) == 0;
    });
  }

  spv::Op op_of(Value id) const { return ir::operation_of(module_, id).op(); }

  bool may_be(Value at, Value integer, uint64_t bits) {
    if (module_.is_constant(integer)) return module_.bits_of(integer) == bits;
    if (!ranges_) ranges_.emplace(module_);
    return ranges_->at(at, integer).contains(bits);
  }

  /// Whether `next` differs from the carried value in every pass, so that the usual loops need no test. A nonzero
  /// start is trusted not to be multiplied until it wraps to 0, and a constant not to be lost in a float.
  bool always_moves(Value loop, Value start, Value carried, Value next) {
    const spv::Op op = op_of(next);
    const bool commutes = op == spv::OpIAdd || op == spv::OpFAdd || op == spv::OpIMul;
    const ir::OperandView with = module_.operands(next);
    if (!module_.type_of(next).is_scalar() || with.size() != 2 || !with[0].is_value() || !with[1].is_value())
      return false;
    const Value x = with.value(0), y = with.value(1);
    const Value step = x == carried ? y : commutes && y == carried ? x : Value{};
    if (!step) return false;
    switch (op) {
      case spv::OpFAdd:
      case spv::OpFSub: return module_.is_constant(step) && module_.bits_of(step) != 0;
      case spv::OpIAdd:
      case spv::OpISub: return !may_be(next, step, 0);
      case spv::OpIMul: return !may_be(next, step, 0) && !may_be(next, step, 1) && !may_be(loop, start, 0);
      case spv::OpShiftLeftLogical: return !may_be(next, step, 0) && !may_be(loop, start, 0);
      case spv::OpUDiv:
      case spv::OpSDiv: return !may_be(next, step, 1) && !may_be(next, carried, 0);
      case spv::OpShiftRightArithmetic:
        if (may_be(next, carried, UINT64_MAX >> (64 - module_.type_of(carried).bits))) return false;
        [[fallthrough]];
      case spv::OpShiftRightLogical: return !may_be(next, step, 0) && !may_be(next, carried, 0);
      default: return false;
    }
  }

  bool can_compare(Value id) const {
    const ir::Type type = module_.type_of(id);
    return (type.is_scalar() || (type.kind == ir::Kind::vector && type.length >= 2 && type.length <= 4)) &&
           !type.of_small_floats();
  }

  void examine(Value loop) {
    if (!exits_) exits_.emplace(module_);
    exits_->look_at(loop);
    const auto [body, continuing] = module_.regions_of(loop);
    if (!ir::flows_on(module_, body) && !exits_->has_continue()) return;
    if (!exits_->may_change()) {
      doubtful_[loop.index] = {{}, "nothing in this loop changes its condition, so it would never end"};
      return;
    }
    const Value yield = ir::yield_of(module_, continuing);
    const auto deciding = yield ? exits_->deciding_values() : std::nullopt;
    if (!deciding) return;
    const char* message = "a pass of this loop changed nothing that its condition depends on, so it would never end";
    const ir::SmallList<Value> carried = ir::parameters_of(module_, body);
    for (uint32_t i = 0; i < carried.size(); ++i) {
      if (std::ranges::count(*deciding, carried[i]) == 0) continue;
      const Value next = exits_->sole_source(ir::passed_by(module_, yield).value(i));
      if (!can_compare(next) || always_moves(loop, ir::passed_by(module_, loop).value(i), carried[i], next)) return;
      if (deciding->size() != 1) continue;
      if (op_of(next) == spv::OpIAdd || op_of(next) == spv::OpISub) message = zero_step_message;
      if (op_of(next) == spv::OpFAdd || op_of(next) == spv::OpFSub)
        message = "the step of this loop is 0 or is lost in rounding, so it would never end";
    }
    doubtful_[loop.index] = {*deciding, message};
  }

  void visit(ir::RegionId region) {
    Value after;
    for (Value id = module_[region].first; id; after = id, id = module_[id].next) {
      for (const ir::RegionId inner : module_.regions_of(id)) {
        if (inner) visit(inner);
      }
      if (const auto found = doubtful_.find(id.index); found != doubtful_.end())
        check({region, after}, id, found->second);
    }
  }

  /// A float is compared by its bits, since a NaN that stays one is stuck too.
  static Expr are_same(Expr x, Expr y) {
    const auto all_of = [](Expr same) { return all_components(same, [](Expr each) { return each; }); };
    if (!x.type().of_floats()) return all_of(equal(x, y));
    // Not every device has integers as wide as a half or a double. A float keeps a NaN and the sign of a zero.
    const auto bits = [](Expr of) { return of.to(ir::float_type).as(ir::uint_type); };
    const Expr same_as_floats = all_of(equal(bits(x), bits(y)));
    return x.type().bits < 64 ? same_as_floats : same_as_floats & all_of(~((x < y) | (y < x)));
  }

  void check(ir::Cursor before, Value loop, const Doubtful& doubtful) {
    const ir::RegionId body = module_.regions_of(loop)[0];
    module_.place = module_.details(loop).place;
    b_.cursor = before;
    const Expr is_again = local(b_, ir::bool_type, module_.boolean(false));
    std::vector<Expr> last;
    last.reserve(doubtful.deciding.size());
    for (const Value each : doubtful.deciding) last.push_back(spill({b_, b_.zero(module_.type_id(each))}));

    b_.cursor = {body};
    for (const Value carried : ir::parameters_of(module_, body)) b_.cursor.after = carried;
    Expr is_stuck = is_again.load();
    for (size_t i = 0; i < last.size(); ++i) {
      is_stuck = is_stuck & are_same(last[i].load(), {b_, doubtful.deciding[i]});
      last[i].store(doubtful.deciding[i]);
    }
    when(is_stuck, [&] {
      report_stuck_loop(b_, doubtful.message);
      ir::SmallList<Value> results;
      for (const Value each : ir::results_of(module_, loop)) results.push_back(b_.zero(module_.type_id(each)));
      b_.leave(body, results);
    });
    is_again.store(module_.boolean(true));
  }

  ir::Module& module_;
  ir::Builder b_;
  std::optional<analysis::LoopExits> exits_;
  std::optional<analysis::Ranges> ranges_;
  /// For each loop that needs a check.
  std::map<uint32_t, Doubtful> doubtful_;
};

}  // namespace spvdsl::detail::passes

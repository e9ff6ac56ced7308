// Holds back the exits that leave a stretch of code until its end, so that every invocation which begins it ends it.
//
//   before:  for (...) { if (c) return; }
//   after:   way = 0; do { for (...) { if (c) { way = 1; break; } } if (way != 0) break; } while (false);
//            if (way == 1) return;
#pragma once

#include <algorithm>
#include <vector>

#include "spvdsl/ir/build/expr.hpp"
#include "spvdsl/ir/core/regions.hpp"

namespace spvdsl::detail::passes {

/// Where an exit goes. The region is none for a return.
struct Destination {
  ir::RegionId region;
  ir::Exit kind = ir::exit_break;
  friend bool operator==(Destination, Destination) = default;
};

inline bool is_jump(const ir::Module& module, ir::Value id) {
  const spv::Op op = ir::operation_of(module, id).op();
  return op == spv::OpBranch || op == spv::OpBranchConditional || op == spv::OpReturn || op == spv::OpReturnValue;
}

inline Destination destination_of(const ir::Module& module, ir::Value jump) {
  if (!ir::is_exit_or_test(module, jump)) return {};
  return {ir::target_of(module, jump), ir::kind_of_exit(module, jump)};
}

/// The module has no phis.
class DeferredExits {
  using Value = ir::Value;

 public:
  /// `exits` are all that leave the stretch. Those to `next` need no more than to reach its end, as a `continue` does
  /// if the stretch ends a loop's body.
  DeferredExits(ir::Builder& b, std::vector<Value> exits, Destination next = {{}, ir::exit_yield})
      : b_(b), module_(b.module), exits_(std::move(exits)), next_(next) {}

  /// Takes the stretch from behind the cursor to `last`, and leaves the cursor behind it. `on_exit(exit)` may record
  /// what is to happen where each exit stood.
  template <class OnExit>
  void wrap(Value last, const OnExit& on_exit) {
    const ir::RegionId region = b_.cursor.region;
    const ir::RegionId rest = module_.add_region(), stretch = module_.add_region();
    module_.splice(region, last, rest);
    module_.splice(region, b_.cursor.after, stretch);
    way_ = {b_, b_.variable(ir::uint_type, module_.u32(0))};
    const ir::Cursor declarations = b_.cursor;
    const ir::Loop once = b_.loop();
    module_.splice(rest, {}, region);
    module_.splice(stretch, {}, once.body);
    const ir::Cursor behind = b_.cursor;
    b_.cursor = declarations;
    for (const Value exit : exits_) {
      if (module_[exit].op() == spv::OpReturnValue && !result_)
        result_ = b_.variable(module_.type_id(ir::input(module_, exit, ir::Role::value)));
    }
    defer_in(once.body, once.body, on_exit);
    if (ir::flows_on(module_, once.body)) b_.inside(once.body, [&] { b_.leave(once.body); });
    b_.cursor = behind;
  }

  /// Whether this invocation has an exit to take.
  ir::Expr is_leaving() const { return ~equal(way_.load(), 0); }

  /// Records the exits at the cursor.
  void take() {
    for (uint32_t i = 0; i < ways_.size(); ++i) {
      when(equal(way_.load(), i + 1), [&] {
        if (!ways_[i].region) return b_.return_(result_ ? b_.load(result_) : Value{});
        ways_[i].kind == ir::exit_continue ? b_.repeat(ways_[i].region) : b_.leave(ways_[i].region);
      });
    }
  }

 private:
  /// Says whether the region holds any of the exits.
  template <class OnExit>
  bool defer_in(ir::RegionId region, ir::RegionId loop, const OnExit& on_exit) {
    bool has_any = false;
    for (Value after; const Value id = module_.following(region, after);) {
      if (is_jump(module_, id) && std::ranges::count(exits_, id) != 0) {
        has_any = true;
        module_.remove_following(region, after);
        b_.cursor = {region, after};
        module_.place = module_.details(id).place;
        const auto go = [&] {
          on_exit(id);
          leave_instead_of(id, loop);
        };
        const bool is_test = module_[id].op() == spv::OpBranchConditional;
        is_test ? b_.inside(b_.branch(ir::input(module_, id, ir::Role::condition)).otherwise, go) : go();
        after = b_.cursor.after;
        continue;
      }
      after = id;
      const bool is_loop = module_[id].op() == spv::OpLoopMerge;
      bool is_within = false;
      for (const ir::RegionId inner : module_.regions_of(id)) {
        if (inner) is_within |= defer_in(inner, is_loop ? inner : loop, on_exit);
      }
      has_any |= is_within;
      if (!is_within || !is_loop) continue;
      b_.cursor = {region, id};
      when(is_leaving(), [&] { b_.leave(loop); });
      after = b_.cursor.after;
    }
    return has_any;
  }

  void leave_instead_of(Value exit, ir::RegionId loop) {
    if (const Destination to = destination_of(module_, exit); to != next_) {
      if (std::ranges::count(ways_, to) == 0) ways_.push_back(to);
      way_.store(module_.u32(static_cast<uint32_t>(std::ranges::find(ways_, to) - ways_.begin()) + 1));
    }
    if (module_[exit].op() == spv::OpReturnValue) b_.store(result_, ir::input(module_, exit, ir::Role::value));
    b_.leave(loop);
  }

  ir::Builder& b_;
  ir::Module& module_;
  std::vector<Value> exits_;
  Destination next_;
  std::vector<Destination> ways_;
  ir::Expr way_;
  Value result_;
};

}  // namespace spvdsl::detail::passes

// Where a derivative of zero may meet an infinity or a NaN, and must stay zero.
//
// A program may compute such a value and then discard it, as in `x > 0 ? log(x) : 0` or `isnan(t) ? 0 : w * t`.
#pragma once

#include <unordered_map>

#include "spvdsl/passes/differentiate/own_functions.hpp"

namespace spvdsl::detail::passes::gradients {

class Singularities {
 public:
  Singularities(const Work& work, bool is_reverse)
      : work_(work), module_(work.module), follows_(module_.value_count()), is_kept_(follows_.size(), !is_reverse) {
    for (const Value id : work.outline.inside()) {
      bool is_found = is_singular(id);
      for (const ir::Operand each : module_.operands(id)) is_found |= each.is_value() && follows_[each.word];
      for (const Outline::Incoming& each : work.outline[id].incoming) is_found |= follows_[each.value.index];
      follows_[id.index] = is_found && holds_floats(module_, module_.type_id(id));
    }
    if (is_reverse) find_kept();
  }

  bool needs_guard(Value id) const { return follows_[id.index] || !is_kept_[id.index]; }

 private:
  bool is_singular(Value id) const {
    const GLSLstd450 op = function_of(module_, id);
    if (module_[id].op() == spv::OpFDiv) return !module_.is_static(work_.input(id, Role::y));
    return (op >= GLSLstd450Tan && op <= GLSLstd450InverseSqrt && op != GLSLstd450Atan && op != GLSLstd450Tanh) ||
           op == own_expm1 || op == own_log1p || op == GLSLstd450MatrixInverse || op == GLSLstd450Normalize ||
           op == GLSLstd450Refract || op == GLSLstd450SmoothStep || module_[id].op() == spv::OpFMod;
  }

  /// Whether an operand that is not finite may leave its result finite.
  bool may_discard(Value id) const {
    const GLSLstd450 op = function_of(module_, id);
    return module_[id].op() == spv::OpSelect || op == GLSLstd450Exp || op == GLSLstd450Exp2 || op == GLSLstd450FMin ||
           op == GLSLstd450FMax || op == GLSLstd450FClamp || (op >= GLSLstd450NMin && op <= GLSLstd450NClamp);
  }

  /// For each instruction, a number that it shares with those that run whenever it does.
  std::vector<uint32_t> stretches() const {
    std::vector<uint32_t> found(follows_.size());
    std::unordered_map<uint32_t, uint32_t> open;
    for (const Value id : work_.outline.all()) {
      const Outline::Spot& spot = work_.outline[id];
      found[id.index] = open.try_emplace(spot.region.index, spot.order).first->second;
      if (spot.jumps) open.erase(spot.region.index);
    }
    return found;
  }

  /// Marks the values that reach a result past nothing that may discard them, and through no array. They need no
  /// guard: if one is not finite, nor is that result.
  void find_kept() {
    const std::vector<uint32_t> stretch = stretches();
    std::vector<Value> waiting{work_.scope.end};
    for (const Value id : work_.outline.inside()) {
      const auto is_result = [&](Value root) {
        return work_.activity.is_active(root) && !is_private(module_, root) && !is_shared(module_, root);
      };
      if (std::ranges::any_of(work_.outline[id].writes, is_result)) waiting.push_back(id);
    }
    const auto keep = [&](Value used, Value user) {
      if (is_kept_[used.index] || stretch[used.index] != stretch[user.index] || !work_.activity.is_active(used)) return;
      is_kept_[used.index] = true;
      waiting.push_back(used);
    };
    while (!waiting.empty()) {
      const Value id = waiting.back();
      waiting.pop_back();
      if (may_discard(id)) continue;
      for (const Outline::Incoming& each : work_.outline[id].incoming) keep(each.value, each.source);
      for (const ir::Operand each : module_.operands(id)) {
        if (each.is_value()) keep(each.value(), id);
      }
    }
  }

  const Work& work_;
  const ir::Module& module_;
  std::vector<bool> follows_, is_kept_;
};

/// `share`, or zero wherever the derivative `d` that it was made from is zero. A share that is zero already is passed
/// on as it is, since a second derivative needs its slope.
inline Expr unless_zero(Expr d, Expr share) {
  const ir::Type from = d.type(), to = share.type();
  if (from.is_cooperative() || to.is_cooperative() || is_aggregate(from) || is_aggregate(to)) return share;
  ir::Builder& b = d.builder();
  const bool by_component = d.type_id() == share.type_id() && from.kind != ir::Kind::matrix;
  const auto is_zero = [&](Expr x) { return by_component ? equal(x, 0) : x.with(b.all_equal(x, b.zero(x.type_id()))); };
  const Expr has_none = is_zero(d);
  return d.with(b.select(has_none & ~is_zero(share), b.zero(share.type_id()), share));
}

}  // namespace spvdsl::detail::passes::gradients

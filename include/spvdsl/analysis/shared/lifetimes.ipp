// The graph has every path that one invocation may take. Where invocations may part ways it has more, so that all code
// that they may run at the same time lies on one path: the first arm of an if leads on to the second, and a break,
// continue or return may also be passed by.
#include "spvdsl/analysis/shared/lifetimes.hpp"

#include <algorithm>

#include "spvdsl/ir/core/regions.hpp"

namespace spvdsl::detail::analysis {

class SharedFlow {
 public:
  SharedFlow(const ir::Module& module, SharedLifetimes& result)
      : module_(module),
        result_(result),
        nodes_(result.nodes_),
        barriers_(result.barriers_),
        matters_(module.value_count()) {}

  /// False if the graph would be too large.
  bool build() {
    std::vector<bool> function_matters(module_.function_count());
    for (const ir::FunctionId function : module_.reachable_functions())
      function_matters[function.index] = mark(module_[function].body, function_matters);
    const size_t bits = result_.accesses_.writes.size() + result_.variables().size();
    most_nodes_ = (std::min)(size_t{1} << 17U, (size_t{1} << 27U) / (bits + 1));
    add({});
    call(module_.header.entry);
    return nodes_.size() < most_nodes_;
  }

 private:
  using Node = SharedLifetimes::Node;
  using Ends = std::vector<uint32_t>;

  struct Target {
    ir::RegionId region;
    Ends breaks{}, continues{};
  };

  /// Finds the instructions that the graph needs. Says whether the region has an access or a barrier.
  bool mark(ir::RegionId region, const std::vector<bool>& function_matters) {
    bool any = false;
    module_.for_each(region, [&](ir::Value id) {
      bool accesses = result_.accesses_.of(id) != nullptr || barriers_.is_barrier(id);
      for (const ir::Operand each : module_.operands(id))
        accesses |= each.kind == ir::Operand::Kind::function && function_matters[each.word];
      for (const ir::RegionId inner : module_.type_id(id) ? std::array<ir::RegionId, 2>{} : module_.regions_of(id))
        accesses |= inner && mark(inner, function_matters);
      matters_[id.index] = accesses || barriers_.jumps(id);
      any |= accesses;
    });
    return any;
  }

  uint32_t add(Node node) {
    node.before = std::move(ends_);
    nodes_.push_back(std::move(node));
    ends_ = {static_cast<uint32_t>(nodes_.size() - 1)};
    return ends_[0];
  }

  static void append(Ends& to, const Ends& more) { to.insert(to.end(), more.begin(), more.end()); }

  bool is_together(ir::Value id) const { return result_.uniformity_.of_control(id) >= Across::workgroup; }

  void follow(ir::RegionId region) {
    ir::Value previous;
    module_.for_each(region, [&](ir::Value id) {
      if (matters_[id.index] && nodes_.size() < most_nodes_) {
        const uint32_t head = add({.effects = result_.accesses_.of(id), .is_barrier = barriers_.is_barrier(id)});
        follow_within(id);
        if (is_together(id) || barriers_.is_beside_certain_barrier(id)) nodes_[head].place = {region, previous};
        nodes_[head].end = static_cast<uint32_t>(nodes_.size());
      }
      previous = id;
    });
  }

  void follow_within(ir::Value id) {
    switch (ir::operation_of(module_, id).op()) {
      case spv::OpSelectionMerge: return branch(id);
      case spv::OpLoopMerge: return loop(id);
      case spv::OpSwitch: return cases(id);
      case spv::OpBranch:
      case spv::OpBranchConditional: {
        const auto is_it = [&](const Target& each) { return each.region == ir::target_of(module_, id); };
        Target& target = *std::find_if(targets_.rbegin(), targets_.rend(), is_it);
        return jump(id, ir::kind_of_exit(module_, id) == ir::exit_break ? target.breaks : target.continues);
      }
      case spv::OpReturn:
      case spv::OpReturnValue: return jump(id, returns_.back());
      case spv::OpFunctionCall: return call(ir::operand(module_, id, ir::Role::callee).function());
      default: return call_back(id);
    }
  }

  void jump(ir::Value id, Ends& to) {
    append(to, ends_);
    if (module_[id].op() != spv::OpBranchConditional && is_together(id)) ends_.clear();
  }

  void branch(ir::Value id) {
    const auto [then, otherwise] = module_.regions_of(id);
    const Across condition = result_.uniformity_.of(ir::input(module_, id, ir::Role::condition));
    const Ends start = ends_;
    follow(then);
    const Ends after_then = std::exchange(ends_, start);
    if (!is_together(id) || condition < Across::workgroup) append(ends_, after_then);
    follow(otherwise);
    append(ends_, after_then);
    add({});
  }

  void loop(ir::Value id) {
    const auto [body, continuing] = module_.regions_of(id);
    const uint32_t start = add({});
    targets_.push_back({body});
    follow(body);
    append(ends_, targets_.back().continues);
    follow(continuing);
    append(nodes_[start].before, ends_);
    ends_ = std::move(targets_.back().breaks);
    targets_.pop_back();
    add({});
  }

  void cases(ir::Value id) {
    const ir::RegionId labels = module_.regions_of(id)[0];
    const Ends start = std::exchange(ends_, {});
    bool has_default = false;
    targets_.push_back({labels});
    module_.for_each(labels, [&](ir::Value label) {
      has_default = has_default || ir::is_default_case(module_, label);
      append(ends_, start);
      add({});
      follow(module_.regions_of(label)[0]);
    });
    if (!has_default) append(ends_, start);
    append(ends_, targets_.back().breaks);
    targets_.pop_back();
    add({});
  }

  void call(ir::FunctionId function) {
    // Each level of calls takes room on our own stack.
    constexpr size_t deepest = 64;
    if (returns_.size() == deepest) most_nodes_ = 0;
    returns_.emplace_back();
    follow(module_[function].body);
    append(ends_, returns_.back());
    returns_.pop_back();
    add({});
  }

  /// An operation on a matrix calls its functions any number of times, while it makes its own accesses.
  void call_back(ir::Value id) {
    for (const ir::Operand each : module_.operands(id)) {
      if (each.kind != ir::Operand::Kind::function) continue;
      const uint32_t start = add({.effects = result_.accesses_.of(id)});
      call(each.function());
      append(nodes_[start].before, ends_);
      ends_ = {start};
    }
  }

  const ir::Module& module_;
  SharedLifetimes& result_;
  std::vector<Node>& nodes_;
  const SharedBarriers& barriers_;
  std::vector<bool> matters_;
  size_t most_nodes_ = 0;
  /// The nodes that lead to whatever comes next.
  Ends ends_;
  std::vector<Target> targets_;
  std::vector<Ends> returns_;
};

SPVDSL_INLINE SharedLifetimes::SharedLifetimes(const ir::Module& module)
    : uniformity_(module), barriers_(module), accesses_(module, uniformity_, barriers_) {
  if (!SharedFlow(module, *this).build()) nodes_.clear();
  accessed_ = live_ = BitRows(nodes_.size(), variables().size());
  for (size_t node = 0; node < nodes_.size(); ++node) {
    if (nodes_[node].effects == nullptr) continue;
    for (const uint32_t variable : nodes_[node].effects->reads) accessed_.add(node, variable);
    for (const uint32_t write : nodes_[node].effects->writes) accessed_.add(node, accesses_.writes[write].variable);
  }
  find_live_variables();
}

// A variable is live where one of its writes may have happened, and may yet be read before it is replaced.
SPVDSL_INLINE void SharedLifetimes::find_live_variables() {
  const std::vector<SharedWrite>& writes = accesses_.writes;
  BitRows writes_of(variables().size(), writes.size());
  for (size_t write = 0; write < writes.size(); ++write) writes_of.add(writes[write].variable, write);
  BitRows made(nodes_.size(), writes.size()), wanted_after = made, wanted = made, row(1, writes.size());
  const SharedEffects nothing;
  const auto effects_of = [&](size_t node) -> const SharedEffects& {
    return nodes_[node].effects != nullptr ? *nodes_[node].effects : nothing;
  };
  for (bool changed = true; std::exchange(changed, false);) {
    for (size_t node = 0; node < nodes_.size(); ++node) {
      for (const uint32_t earlier : nodes_[node].before) {
        row.clear();
        row.add_all(0, made, earlier);
        for (const uint32_t write : effects_of(earlier).writes) row.add(0, write);
        changed |= made.add_all(node, row, 0);
      }
    }
    for (size_t node = nodes_.size(); node-- > 0;) {
      row.clear();
      row.add_all(0, wanted_after, node);
      for (const uint32_t write : effects_of(node).replaces) row.remove(0, write);
      for (const uint32_t variable : effects_of(node).reads) row.add_all(0, writes_of, variable);
      wanted.add_all(node, row, 0);
      for (const uint32_t earlier : nodes_[node].before) changed |= wanted_after.add_all(earlier, row, 0);
    }
  }
  for (size_t node = 0; node < nodes_.size(); ++node) {
    wanted.for_each(node, [&](uint32_t write) {
      if (made.has(node, write)) live_.add(node, writes[write].variable);
    });
  }
}

SPVDSL_INLINE BitRows SharedLifetimes::recent(const std::vector<ir::Cursor>& barriers) const {
  std::vector<bool> waits(nodes_.size());
  for (size_t node = 0; node < nodes_.size(); ++node) {
    const ir::Cursor place = nodes_[node].place;
    const auto is_here = [&](const ir::Cursor& each) {
      return each.region == place.region && each.after == place.after;
    };
    waits[node] = nodes_[node].is_barrier || (place.region && std::any_of(barriers.begin(), barriers.end(), is_here));
  }
  BitRows since(nodes_.size(), variables().size());
  for (bool changed = true; std::exchange(changed, false);) {
    for (size_t node = 0; node < nodes_.size(); ++node) {
      if (waits[node]) continue;
      for (const uint32_t earlier : nodes_[node].before) {
        changed |= since.add_all(node, since, earlier);
        changed |= since.add_all(node, accessed_, earlier);
      }
    }
  }
  return since;
}

SPVDSL_INLINE BitRows SharedLifetimes::clashes(const std::vector<ir::Cursor>& barriers) const {
  const size_t count = variables().size();
  const BitRows since = recent(barriers);
  BitRows result(count, count);
  for (size_t node = 0; node < nodes_.size(); ++node) {
    accessed_.for_each(node, [&](uint32_t variable) {
      for (const BitRows* others : {&since, &live_, &accessed_}) result.add_all(variable, *others, node);
    });
  }
  for (size_t variable = 0; variable < count; ++variable) {
    if (!nodes_.empty() && !variables()[variable].is_pinned) continue;
    for (size_t other = 0; other < count; ++other) result.add(variable, other);
  }
  for (size_t variable = 0; variable < count; ++variable)
    result.for_each(variable, [&](uint32_t other) { result.add(other, variable); });
  return result;
}

SPVDSL_INLINE std::vector<ir::Cursor> SharedLifetimes::places_for_barriers() const {
  const BitRows since = recent({});
  std::vector<ir::Cursor> places;
  for (size_t node = 0; node < nodes_.size(); ++node) {
    const ir::Cursor place = nodes_[node].place;
    const auto is_here = [&](const ir::Cursor& each) {
      return each.region == place.region && each.after == place.after;
    };
    if (!place.region) continue;
    bool separates = false;
    since.for_each(node, [&](uint32_t ended) {
      for (size_t inner = node; inner < nodes_[node].end && !separates && !live_.has(node, ended); ++inner)
        accessed_.for_each(inner, [&](uint32_t next) { separates |= next != ended && !live_.has(node, next); });
    });
    if (separates && std::none_of(places.begin(), places.end(), is_here)) places.push_back(place);
  }
  return places;
}

}  // namespace spvdsl::detail::analysis

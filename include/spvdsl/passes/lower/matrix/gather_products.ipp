#include "spvdsl/passes/lower/matrix/gather_products.hpp"

#include <algorithm>
#include <set>
#include <vector>

#include "spvdsl/analysis/effects.hpp"
#include "spvdsl/ir/core/regions.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/lower/matrix/vector_products.hpp"
#include "spvdsl/passes/optimize/expand.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"

namespace spvdsl::detail::passes {

/// Moves a later product up to an earlier one, with all that it needs. Nothing passes a statement that it depends on,
/// through a value or through memory, and nothing passes a jump, a barrier, an atomic or a print.
class ProductGathering {
 public:
  ProductGathering(ir::Module& module, uint32_t most, bool buffers_overlap)
      : module_(module),
        effects_(module),
        most_(most),
        buffers_overlap_(buffers_overlap),
        owners_(module.value_count()) {
    for (const ir::FunctionId function : module.reachable_functions()) visit(module[function].body);
  }

  /// How many products have a neighbour to merge with, and those that have none.
  size_t merged = 0;
  std::set<uint32_t> alone;

 private:
  using Value = ir::Value;

  /// An instruction of the region, with what it contains and the phis that follow it.
  struct Statement {
    std::vector<Value> values;
    /// The statements whose values it uses.
    std::vector<size_t> sources;
    analysis::Footprint footprint;
    bool is_fence = false, is_settled = false;
  };

  struct Owner {
    ir::RegionId region;
    size_t statement = 0;
  };

  /// Some statements, and all the memory that they touch.
  struct Slice {
    std::set<size_t> statements;
    std::vector<Value> reads, writes;
  };

  void visit(ir::RegionId region) {
    bool has_products = false;
    module_.for_each(region, [&](Value id) {
      has_products = has_products || is_vector_product(module_, id);
      for (const ir::RegionId inner : module_.regions_of(id)) {
        if (inner) visit(inner);
      }
    });
    if (!has_products) return;
    list_statements(region);
    for (size_t at = 0; at < order_.size();) {
      const Statement& next = statements_[order_[at]];
      if (is_vector_product(module_, next.values[0]) && !next.is_settled) {
        gather_at(at);  // What it moves here may hold further products.
      } else {
        ++at;
      }
    }
    module_.edit(region) = {};
    for (const size_t each : order_) {
      for (const Value id : statements_[each].values) module_.insert(region, module_[region].last, id);
    }
  }

  void list_statements(ir::RegionId region) {
    statements_.clear();
    order_.clear();
    module_.for_each(region, [&](Value id) {
      if (!ir::is_phi(module_, id) || statements_.empty()) {
        order_.push_back(statements_.size());
        statements_.push_back({.footprint = effects_.of(id)});
      }
      statements_.back().values.push_back(id);
      survey(region, id);
    });
  }

  /// Adds an instruction to the last statement.
  void survey(ir::RegionId region, Value outermost) {
    constexpr unsigned fences = ir::orders_memory | ir::has_side_effect | ir::convergent | ir::ends_invocation;
    Statement& statement = statements_.back();
    statement.is_fence |= statement.footprint.is_opaque || (statement.footprint.traits & fences) != 0;
    std::set<uint32_t> own_regions;
    const auto note = [&](Value id) {
      owners_[id.index] = {region, statements_.size() - 1};
      for (const ir::RegionId inner : module_.regions_of(id)) own_regions.insert(inner.index);
      statement.is_fence |= ir::is_exit_or_test(module_, id) ? !own_regions.contains(ir::target_of(module_, id).index)
                                                             : ir::operation_of(module_, id).has(ir::ends_region);
      for (const ir::Operand each : module_.operands(id)) {
        if (each.is_value() && owners_[each.word].region == region)
          statement.sources.push_back(owners_[each.word].statement);
      }
    };
    note(outermost);
    for (const ir::RegionId inner : module_.regions_of(outermost)) {
      if (inner) module_.walk(inner, note);
    }
  }

  /// No origin at all stands for what addresses reach, which is any of the device's memory.
  bool overlap(const std::vector<Value>& origins, const std::vector<Value>& others) const {
    const auto is_on_device = [&](Value origin) { return analysis::may_overlap(module_, origin, {}); };
    return std::ranges::any_of(origins, [&](Value origin) {
      return std::ranges::any_of(others, [&](Value other) {
        return analysis::may_overlap(module_, origin, other) ||
               (buffers_overlap_ && is_on_device(origin) && is_on_device(other));
      });
    });
  }

  bool clashes(const Slice& slice, const Statement& statement) const {
    const analysis::Footprint& own = statement.footprint;
    return overlap(own.writes, slice.reads) || overlap(own.writes, slice.writes) || overlap(own.reads, slice.writes);
  }

  void add_memory(Slice& to, const Statement& statement) const {
    const auto join = [](std::vector<Value>& all, const std::vector<Value>& more) {
      for (const Value origin : more) {
        if (std::ranges::find(all, origin) == all.end()) all.push_back(origin);
      }
    };
    join(to.reads, statement.footprint.reads);
    join(to.writes, statement.footprint.writes);
  }

  /// The positions of the product at `first`, and of later ones with its weights that need not wait for it.
  std::vector<size_t> independent_products(size_t first) const {
    constexpr size_t farthest = 4096;
    const Value product = statements_[order_[first]].values[0];
    std::vector<size_t> found;
    Slice waiting;
    for (size_t at = first; at < (std::min)(order_.size(), first + farthest) && found.size() < most_; ++at) {
      const Statement& each = statements_[order_[at]];
      if (each.is_fence) break;
      const auto is_waiting = [&](size_t source) { return waiting.statements.contains(source); };
      if (std::ranges::none_of(each.sources, is_waiting) && !clashes(waiting, each)) {
        if (each.is_settled || !shares_weights(module_, product, each.values[0])) continue;
        found.push_back(at);
      }
      waiting.statements.insert(order_[at]);
      add_memory(waiting, each);
    }
    return found;
  }

  void gather_at(size_t first) {
    const std::vector<size_t> products = independent_products(first);
    statements_[order_[first]].is_settled = true;
    if (products.size() < 2) {
      alone.insert(statements_[order_[first]].values[0].index);
      return;
    }
    merged += products.size();
    // All three lists run backwards.
    std::vector<size_t> before, together, after;
    Slice needed;
    for (size_t at = products.back() + 1; at-- > first;) {
      Statement& each = statements_[order_[at]];
      const bool is_member = std::ranges::binary_search(products, at);
      const bool is_needed = is_member || needed.statements.contains(order_[at]) || clashes(needed, each);
      (is_member ? together : is_needed ? before : after).push_back(order_[at]);
      if (!is_needed) continue;
      each.is_settled |= is_member;
      needed.statements.insert(each.sources.begin(), each.sources.end());
      add_memory(needed, each);
    }
    size_t at = products.back() + 1;
    for (const std::vector<size_t>* part : {&after, &together, &before}) {
      for (const size_t each : *part) order_[--at] = each;
    }
  }

  ir::Module& module_;
  const analysis::Effects effects_;
  size_t most_;
  bool buffers_overlap_;
  std::vector<Owner> owners_;
  // Of the region at hand.
  std::vector<Statement> statements_;
  std::vector<size_t> order_;
};

/// Finds the short loops that stand between a product and the other samples' products, or that index their vectors.
class SampleLoops {
 public:
  SampleLoops(const ir::Module& module, const std::set<uint32_t>& products) : module_(module), products_(products) {
    for (const ir::FunctionId function : module.reachable_functions()) visit(module[function].body);
  }

  /// None unless some loop repeats one of the products.
  std::vector<ir::Value> all() const { return repeats_product_ ? loops_ : std::vector<ir::Value>(); }

 private:
  using Value = ir::Value;

  bool is_short(Value construct) const {
    constexpr uint64_t most_trips = 8;
    return module_[construct].op() == spv::OpLoopMerge &&
           (ir::operand(module_, construct, ir::Role::control).word & spv::LoopControlDontUnrollMask) == 0 &&
           ir::trip_count(module_, construct).value_or(most_trips + 1) <= most_trips;
  }

  /// Whether any of the values is computed from what the loop carries.
  bool follow_loop(std::vector<Value> values, Value loop) const {
    const auto carried = ir::parameters_of(module_, module_.regions_of(loop)[0]);
    for (std::set<uint32_t> seen; !values.empty();) {
      const Value id = values.back();
      values.pop_back();
      if (module_[id].phase != ir::Phase::run_time || !seen.insert(id.index).second) continue;
      if (std::ranges::find(carried, id) != carried.end()) return true;
      for (const ir::Operand each : module_.operands(id)) {
        if (each.is_value()) values.push_back(each.value());
      }
    }
    return false;
  }

  /// The innermost loop that leaves the weights the same is over samples. Those within it are over layers.
  void note_product(Value id) {
    const auto operand = [&](ir::Role role) { return ir::input(module_, id, role); };
    for (auto loop = open_.rbegin(); loop != open_.rend() && is_short(*loop); ++loop) {
      if (follow_loop({operand(ir::Role::weights), operand(ir::Role::offset)}, *loop)) continue;
      loops_.insert(loops_.end(), open_.rbegin(), loop + 1);
      repeats_product_ = true;
      return;
    }
  }

  void note_access(Value id) {
    if ((module_[module_.type_of(id).element].contents & ir::holds_cooperative) == 0) return;
    for (const Value loop : open_) {
      if (is_short(loop) && follow_loop({ir::input(module_, id, ir::Role::index)}, loop)) loops_.push_back(loop);
    }
  }

  void visit(ir::RegionId region) {
    module_.for_each(region, [&](Value id) {
      if (products_.contains(id.index)) note_product(id);
      if (ir::operation_of(module_, id).op() == spv::OpAccessChain) note_access(id);
      open_.push_back(id);
      for (const ir::RegionId inner : module_.regions_of(id)) {
        if (inner) visit(inner);
      }
      open_.pop_back();
    });
  }

  const ir::Module& module_;
  const std::set<uint32_t>& products_;
  std::vector<Value> open_, loops_;
  bool repeats_product_ = false;
};

/// The calls of functions that make, take or change cooperative vectors, or that call one which does.
inline std::vector<ir::Value> calls_that_use_vectors(const ir::Module& module) {
  std::vector<ir::Value> calls;
  std::vector<bool> uses_vectors(module.function_count());
  for (const ir::FunctionId function : module.reachable_functions()) {
    module.walk(module[function].body, [&](ir::Value id) {
      const bool is_chosen = ir::operation_of(module, id).op() == spv::OpFunctionCall &&
                             uses_vectors[ir::operand(module, id, ir::Role::callee).function().index];
      if (is_chosen) calls.push_back(id);
      if (is_chosen || module.type_of(id).kind == ir::Kind::coop_vector) uses_vectors[function.index] = true;
    });
  }
  return calls;
}

inline void make_values_plain(ir::Module& module) {
  number_values(module);
  promote_variables(module);
  number_values(module);
  remove_dead_code(module);
}

SPVDSL_INLINE std::optional<ir::Module> gather_products(const ir::Module& module, const Target& target,
                                                        bool buffers_overlap) {
  constexpr uint32_t most_instructions = 8192;
  const uint32_t most = most_merged_products(module, target);
  // Training keeps each layer's vector for the way back, and a GPU has no room for those of several samples.
  const bool lacks_room =
      !has_subgroups_of_cpu(target) && ir::has_instruction(module, spv::OpCooperativeVectorOuterProductAccumulateNV);
  const auto is_volatile = [](const ir::Type& type) { return (type.access & ir::access_volatile) != 0; };
  if (most == 1 || lacks_room || ir::any_type(module, is_volatile)) return std::nullopt;

  std::optional<ir::Module> best;
  try {
    ir::Module trial = module;
    if (inline_calls(trial, calls_that_use_vectors(trial)) != 0) make_values_plain(trial);
    // Inlining and unrolling lengthen the driver's compile, so they must merge at least half of the products.
    const auto gather = [&] {
      const ProductGathering gathering(trial, most, buffers_overlap);
      if (gathering.merged != 0 && gathering.merged >= gathering.alone.size()) best = trial;
      return gathering.alone;
    };
    const std::set<uint32_t> alone = gather();
    // A GPU would run fewer loads, but from several times as much code.
    if (has_subgroups_of_cpu(target) && unroll_loops(trial, SampleLoops(trial, alone).all(), most_instructions) != 0) {
      make_values_plain(trial);
      gather();
    }
  } catch (const ir::Refusal&) {
    // The module grew too large, or an operand became a constant that is not allowed, perhaps in code that never runs.
    return best;
  }
  return best;
}

}  // namespace spvdsl::detail::passes

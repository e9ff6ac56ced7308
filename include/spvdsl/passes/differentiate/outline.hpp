// Where each instruction of a function stands, where its jumps lead, and which memory it touches.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "spvdsl/analysis/effects.hpp"
#include "spvdsl/ir/core/regions.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/differentiate/markers.hpp"

namespace spvdsl::detail::passes::gradients {

using ir::Role;
using ir::Value;

/// A variable of a resource, and the buffer that holds its derivative.
struct Pairing {
  Value values;
  /// None for a view that cannot have one.
  Value derivative;
  /// For push constants, of which each has a buffer of its own.
  std::optional<uint32_t> member{};
  /// For a learned buffer: the variable that holds its loss scale.
  Value scale{};
};

struct Scope {
  Mode mode = Mode::reverse;
  ir::FunctionId function;
  ir::RegionId region;
  Value begin, end;
  /// If so, its inputs and outputs are the paired resources, and reverse mode writes nothing else.
  bool is_whole_kernel = false;
  std::vector<Pairing> pairings{};
};

class Outline {
 public:
  struct Incoming {
    Value value, source;
  };

  struct Spot {
    /// Its position in the function from 1, and that of the last instruction within it.
    uint32_t order = 0, last = 0;
    ir::RegionId region;
    /// The construct or case around it.
    Value parent;
    /// The innermost loop around it that is in the scope and may repeat.
    Value loop;
    /// Of a phi: the construct that it belongs to, and what is passed to it.
    Value owner;
    std::vector<Incoming> incoming;
    std::vector<ir::Edge> edges;
    /// Of a loop or a switch: its tests, breaks and continues.
    std::vector<Value> exits;
    /// Control may go elsewhere than to the next statement.
    bool jumps = false;
    /// Roots.
    std::vector<Value> reads, writes;
  };

  Outline(const ir::Module& module, const Scope& scope)
      : module_(module), scope_(scope), spots_(module.value_count()), constructs_(module.region_count()) {
    const analysis::Effects effects(module);
    ir::EdgeFinder finder(module);
    survey(module[scope.function].body, {}, {}, effects, finder);
  }

  const Spot& operator[](Value id) const { return spots_[id.index < spots_.size() ? id.index : 0]; }

  /// All of the function's instructions, in order.
  std::span<const Value> all() const { return order_; }
  /// Those within a construct, or within the scope for none.
  std::span<const Value> inside(Value construct = {}) const {
    const uint32_t first = (*this)[construct ? construct : scope_.begin].order;
    return all().subspan(first, (construct ? (*this)[construct].last : (*this)[scope_.end].order - 1) - first);
  }
  bool is_inside(Value id, Value construct = {}) const {
    const uint32_t order = (*this)[id].order;
    if (construct) return order > (*this)[construct].order && order <= (*this)[construct].last;
    return order > (*this)[scope_.begin].order && order < (*this)[scope_.end].order;
  }

  /// The instructions of a region that can run, without phis. None stands for the scope's.
  std::vector<Value> statements(ir::RegionId region = {}) const {
    std::vector<Value> found;
    for (Value id = region ? module_[region].first : module_[scope_.begin].next; id && id != scope_.end;
         id = module_[id].next) {
      if (!ir::is_phi(module_, id)) found.push_back(id);
      if (ir::operation_of(module_, id).has(ir::ends_region)) break;
    }
    return found;
  }

  /// A loop that an inlined function's returns leave runs just once.
  bool repeats(Value id) const {
    if (ir::operation_of(module_, id).op() != spv::OpLoopMerge) return false;
    const ir::RegionId body = module_.regions_of(id)[0];
    bool goes_on = ir::flows_on(module_, body);
    module_.walk(body, [&](Value each) {
      goes_on = goes_on || (ir::is_exit_or_test(module_, each) && ir::target_of(module_, each) == body &&
                            ir::kind_of_exit(module_, each) == ir::exit_continue);
    });
    return goes_on;
  }

  bool is_carried(Value phi) const {
    const Value owner = (*this)[phi].owner;
    return owner && module_[owner].op() == spv::OpLoopMerge && module_.regions_of(owner)[0] == (*this)[phi].region;
  }

  /// What stands for all the memory that a pointer, tensor or image leads into: a local, shared or private variable, or
  /// the first variable of a binding. None stands for what device addresses reach.
  Value root_of(Value pointer) const {
    const Pairing* pushed = pushed_pairing(pointer);
    return pushed != nullptr ? pushed->derivative : first_alias(analysis::origin_of(module_, pointer));
  }

  /// Null unless it points into a push constant that has a derivative.
  const Pairing* pushed_pairing(Value pointer) const {
    if (module_.type_of(pointer).storage != spv::StorageClassPushConstant) return nullptr;
    Value member;
    for (; module_[pointer].op() == spv::OpAccessChain; pointer = ir::input(module_, pointer, Role::pointer))
      member = ir::input(module_, pointer, Role::index);
    for (const Pairing& each : scope_.pairings) {
      if (member && each.member && *each.member == module_.bits_of(member)) return &each;
    }
    return nullptr;
  }

 private:
  Value first_alias(Value origin) const {
    if (!origin || module_[origin].phase != ir::Phase::global) return origin;
    const auto find = [&](Value of, spv::Decoration kind) {
      return module_.find_decoration(module_.details(of).decorations, kind);
    };
    const auto binding = find(origin, spv::DecorationBinding);
    const uint32_t set = find(origin, spv::DecorationDescriptorSet).value_or(0);
    const bool is_shared = module_.type_of(origin).storage == spv::StorageClassWorkgroup;
    for (const Value other : module_.globals) {
      if (module_[other].phase != ir::Phase::global) continue;
      if (is_shared ? analysis::may_overlap(module_, origin, other)
                    : binding && find(other, spv::DecorationBinding) == binding &&
                          find(other, spv::DecorationDescriptorSet).value_or(0) == set)
        return other;
    }
    return origin;
  }

  void note_memory(Value id, const analysis::Effects& effects) {
    const ir::Operation& row = ir::operation_of(module_, id);
    Spot& spot = spots_[id.index];
    if (row.op() == spv::OpLoad) return spot.reads.push_back(root_of(ir::input(module_, id, Role::pointer)));
    const bool is_marker = module_[id].op() >= OpBegin && module_[id].op() <= OpLearned;
    if (is_marker || (!row.has(ir::reads_memory | ir::writes_memory) && row.op() != spv::OpVariable)) return;
    const analysis::Footprint footprint = effects.of(id);
    for (const Value origin : footprint.reads) {
      // A decode function reads the same array, by its address.
      const bool is_block = row.op() == spv::OpCooperativeMatrixLoadTensorNV && !origin;
      spot.reads.push_back(is_block ? root_of(ir::input(module_, id, Role::pointer)) : first_alias(origin));
    }
    for (const Value origin : footprint.writes) spot.writes.push_back(first_alias(origin));
  }

  void note_exit(Value id) {
    const Value target = constructs_[ir::target_of(module_, id).index];
    spots_[target.index].exits.push_back(id);
    for (Value left = id; left != target; left = spots_[left.index].parent) spots_[left.index].jumps = true;
  }

  void survey(ir::RegionId region, Value parent, Value loop, const analysis::Effects& effects, ir::EdgeFinder& finder) {
    Value owner = module_[parent].op() == spv::OpLabel ? spots_[parent.index].parent : parent;
    module_.for_each(region, [&](Value id) {
      order_.push_back(id);
      Spot& spot = spots_[id.index];
      spot.order = static_cast<uint32_t>(order_.size());
      spot.region = region;
      spot.parent = parent;
      spot.loop = loop;
      if (id == scope_.begin || id == scope_.end) is_in_scope_ = id == scope_.begin;
      if (ir::is_phi(module_, id)) spot.owner = owner;
      if (ir::is_construct(module_, id)) constructs_[module_.regions_of(id)[0].index] = owner = id;
      if (ir::is_exit_or_test(module_, id) && !ir::is_yield(module_, id)) note_exit(id);
      finder.each_edge(id, [&](ir::Edge edge) {
        spot.edges.push_back(edge);
        ir::for_each_passed(module_, edge, [&](Value phi, Value value, Value source) {
          spots_[phi.index].incoming.push_back({value, source});
        });
      });
      note_memory(id, effects);
      const Value within = is_in_scope_ && repeats(id) ? id : loop;
      for (const ir::RegionId inner : module_.regions_of(id)) {
        if (inner) survey(inner, id, within, effects, finder);
      }
      spot.last = static_cast<uint32_t>(order_.size());
    });
  }

  const ir::Module& module_;
  const Scope& scope_;
  std::vector<Spot> spots_;
  /// By their first regions.
  std::vector<Value> constructs_;
  std::vector<Value> order_;
  bool is_in_scope_ = false;
};

inline bool has(const std::vector<Value>& values, Value one) { return std::ranges::count(values, one) != 0; }

inline std::string line_of(const ir::Module& module, Value id) {
  const ir::Place place = module.details(id).place;
  return std::string(module[place.file]) + ":" + std::to_string(place.line);
}

[[noreturn]] inline void refuse(const ir::Module& module, Value id, const std::string& what) {
  module.refuse("cannot differentiate " + what, module.details(id).place);
}

}  // namespace spvdsl::detail::passes::gradients

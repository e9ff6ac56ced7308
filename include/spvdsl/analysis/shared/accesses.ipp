// A shared array keeps its contents from one iteration of a loop to the next, so a store does not as a rule end the
// life of what was there. It does in three cases, all of which need the whole workgroup to reach the store's statement:
//
//   - Its indices and conditions are "fixed": an invocation computes the same ones each time. It then writes exactly
//     the elements that it wrote before, and so replaces its own earlier values.
//   - It is unconditional too. It then also replaces those of other stores with the same indices.
//   - It is unconditional and covers the variable. It then replaces all.
//
// To read one of those elements with no barrier after the statement is a data race, unless one wrote it oneself.
#include "spvdsl/analysis/shared/accesses.hpp"

#include <algorithm>

#include "spvdsl/ir/core/regions.hpp"
#include "spvdsl/ir/ops/queries.hpp"

namespace spvdsl::detail::analysis {

class SharedSurvey {
 public:
  SharedSurvey(const ir::Module& module, const Uniformity& uniformity, const SharedBarriers& barriers,
               SharedAccesses& result)
      : module_(module),
        uniformity_(uniformity),
        barriers_(barriers),
        result_(result),
        numbers_(module.value_count()) {}

  void run() {
    for (const ir::Value global : module_.globals) {
      if (module_[global].phase != ir::Phase::global || module_.type_of(global).storage != spv::StorageClassWorkgroup)
        continue;
      result_.variables.push_back({.variable = global, .is_pinned = !module_.operands(global).empty()});
      numbers_[global.index] = static_cast<uint32_t>(result_.variables.size());
    }
    sites_.resize(result_.variables.size());
    for (const ir::FunctionId function : module_.reachable_functions()) survey(module_[function].body);
    for (uint32_t variable = 0; variable < sites_.size(); ++variable) number_writes(variable);
  }

 private:
  /// Past this many, a variable's writes are not told apart.
  static constexpr size_t most_sites = 32;
  /// Bounds the search through one expression or statement.
  static constexpr int most_steps = 1024;

  struct Site {
    ir::Value instruction, pointer;
    /// The constructs around it in its function, outermost first. Only for the first sites of a variable.
    std::vector<ir::Value> within;
  };

  SharedEffects& effects_of(ir::Value id) {
    uint32_t& position = result_.positions_[id.index];
    if (position == 0) {
      result_.effects_.emplace_back();
      position = static_cast<uint32_t>(result_.effects_.size());
    }
    return result_.effects_[position - 1];
  }

  void survey(ir::RegionId region) {
    module_.for_each(region, [&](ir::Value id) {
      const ir::OperandView operands = module_.operands(id);
      for (uint32_t i = 0; i < operands.size(); ++i) {
        if (!operands[i].is_value() || module_.type_of(operands.value(i)).kind != ir::Kind::pointer) continue;
        const uint32_t number = numbers_[ir::root_of(module_, operands.value(i)).index];
        if (number != 0) note_use(id, i, number - 1);
      }
      if (module_.type_id(id)) return;
      open_.push_back(id);
      for (const ir::RegionId inner : module_.regions_of(id)) {
        if (inner) survey(inner);
      }
      open_.pop_back();
    });
  }

  void note_use(ir::Value id, uint32_t position, uint32_t number) {
    SharedVariable& shared = result_.variables[number];
    const ir::Operation& row = ir::operation_of(module_, id);
    const ir::Value pointer = module_.operands(id).value(position);
    shared.is_used = true;
    if (row.op() == spv::OpAccessChain) return;
    const ir::MemoryUse use = row.group == ir::Group::unknown ? ir::use_none : row.rule_at(position).use;
    const bool is_cooperative = row.is_in(ir::Group::matrix_access, ir::Group::vector_access);
    const bool is_plain = row.op() == spv::OpLoad || row.op() == spv::OpStore;
    const ir::Type pointee = module_[module_.type_of(pointer).element];
    shared.is_pinned |= use == ir::use_none || !(is_plain || is_cooperative || row.group == ir::Group::atomic);
    shared.is_used_whole |= pointer == shared.variable;
    shared.is_cooperative |= is_cooperative;
    shared.has_other_atomics |= row.group == ir::Group::atomic && (!pointee.of_integers() || pointee.bits != 32);
    shared.moves_aggregates |= is_plain && (pointee.is_array() || pointee.kind == ir::Kind::structure);
    if ((use & ir::use_read) != 0) effects_of(id).reads.push_back(number);
    if ((use & ir::use_write) == 0) return;
    sites_[number].push_back({id, pointer, sites_[number].size() < most_sites ? open_ : std::vector<ir::Value>{}});
  }

  void number_writes(uint32_t variable) {
    const std::vector<Site>& sites = sites_[variable];
    const auto first = static_cast<uint32_t>(result_.writes.size());
    const bool tells_apart = sites.size() <= most_sites;
    const auto count = static_cast<uint32_t>(tells_apart ? sites.size() : 1);
    result_.writes.resize(first + count, {variable});
    for (uint32_t i = 0; i < sites.size(); ++i) {
      const Site& site = sites[i];
      effects_of(site.instruction).writes.push_back(tells_apart ? first + i : first);
      if (module_[site.instruction].op() != spv::OpStore || i >= most_sites) continue;
      const ir::Value statement = repeating_statement(site, variable);
      if (!statement) continue;
      const bool is_unconditional = statement == site.instruction;
      const bool replaces_all = is_unconditional && covers(site.pointer, result_.variables[variable].variable);
      for (uint32_t other = 0; other < count; ++other) {
        steps_ = 0;
        const bool is_plain = module_[sites[other].instruction].op() == spv::OpStore ||
                              ir::operation_of(module_, sites[other].instruction).group == ir::Group::atomic;
        const bool is_same =
            other == i || (is_unconditional && is_plain && are_same(site.pointer, sites[other].pointer));
        if (replaces_all || (tells_apart && is_same)) effects_of(statement).replaces.push_back(first + other);
      }
    }
  }

  /// The innermost statement around a store that makes the same writes each time that the workgroup runs it, if any.
  ir::Value repeating_statement(const Site& site, uint32_t variable) {
    counters_.clear();
    std::vector<ir::Value> inputs{site.pointer};
    ir::Value statement = site.instruction;
    for (size_t depth = site.within.size();; --depth) {
      steps_ = 0;
      const bool is_together =
          uniformity_.of_control(statement) >= Across::workgroup || barriers_.is_beside_barrier(statement);
      if (is_together && std::all_of(inputs.begin(), inputs.end(), [&](ir::Value each) { return is_fixed(each); })) {
        return statement;
      }
      if (depth == 0) return {};
      statement = site.within[depth - 1];
      if (!add_inputs(statement, inputs) || !only_writes(statement, variable)) return {};
    }
  }

  /// Lists the values that decide what runs in a construct. False if there may be others.
  bool add_inputs(ir::Value construct, std::vector<ir::Value>& inputs) {
    if (module_[construct].op() == spv::OpSelectionMerge) {
      inputs.push_back(ir::input(module_, construct, ir::Role::condition));
      return true;
    }
    if (module_[construct].op() != spv::OpLoopMerge) return false;
    const std::optional<ir::Counter> counter = ir::counter_of(module_, construct);
    if (!counter) return false;
    counters_.push_back(counter->value);
    inputs.insert(inputs.end(), {counter->start, counter->step});
    for (const ir::RegionId region : module_.regions_of(construct)) {
      module_.for_each(region, [&](ir::Value id) {
        if (module_[id].op() == spv::OpBranchConditional) inputs.push_back(ir::input(module_, id, ir::Role::condition));
      });
    }
    return true;
  }

  /// Whether nothing in a construct jumps, or may read the variable.
  bool only_writes(ir::Value construct, uint32_t variable) const {
    bool holds = true;
    for (const ir::RegionId region : module_.regions_of(construct)) {
      module_.walk(region, [&](ir::Value id) {
        const SharedEffects* effects = result_.of(id);
        const ir::Operation& row = ir::operation_of(module_, id);
        const bool reads =
            effects != nullptr && std::count(effects->reads.begin(), effects->reads.end(), variable) != 0;
        holds = holds && !reads && !(row.has(ir::ends_region) && !ir::is_yield(module_, id)) &&
                !may_call_reader(id, variable);
      });
    }
    return holds;
  }

  bool may_call_reader(ir::Value id, uint32_t variable) const {
    for (const ir::Operand each : module_.operands(id)) {
      if (each.kind != ir::Operand::Kind::function) continue;
      bool may = false;
      module_.walk(module_[each.function()].body, [&](ir::Value inner) {
        const SharedEffects* effects = result_.of(inner);
        may = may || (effects != nullptr && std::count(effects->reads.begin(), effects->reads.end(), variable) != 0);
        for (const ir::Operand operand : module_.operands(inner))
          may = may || operand.kind == ir::Operand::Kind::function;
      });
      if (may) return true;
    }
    return false;
  }

  bool is_fixed(ir::Value id) {
    if (module_[id].op() == spv::OpUndef || ++steps_ > most_steps) return false;
    if (module_[id].phase != ir::Phase::run_time) return true;
    if (ir::is_phi(module_, id)) return std::count(counters_.begin(), counters_.end(), id) != 0;
    if (ir::operation_of(module_, id).op() == spv::OpGroupNonUniformElect) return true;
    if (module_[id].op() == spv::OpFunctionParameter || module_[id].op() == spv::OpVariable) return false;
    if (!ir::is_repeatable(module_, id)) return false;
    for (const ir::Operand each : module_.operands(id)) {
      if (each.is_value() && !is_fixed(each.value())) return false;
    }
    return true;
  }

  /// `fixed` is fixed, and uses no counter.
  bool are_same(ir::Value fixed, ir::Value other) {
    if (fixed == other) return true;
    const ir::OperandView ours = module_.operands(fixed), theirs = module_.operands(other);
    if (++steps_ > most_steps || module_[fixed].phase != ir::Phase::run_time || !ir::is_repeatable(module_, fixed) ||
        ir::operation_of(module_, fixed).op() != ir::operation_of(module_, other).op() ||
        module_.type_id(fixed) != module_.type_id(other) || ours.size() != theirs.size()) {
      return false;
    }
    for (uint32_t i = 0; i < ours.size(); ++i) {
      const bool are_values = ours[i].is_value() && theirs[i].is_value();
      if (are_values ? !are_same(ours.value(i), theirs.value(i)) : ours[i] != theirs[i]) return false;
    }
    return true;
  }

  /// Whether the workgroup's invocations between them point to all of a variable.
  bool covers(ir::Value pointer, ir::Value variable) const {
    if (pointer == variable) return true;
    if (ir::input(module_, pointer, ir::Role::pointer) != variable) return false;
    const uint32_t length = module_[module_.type_of(variable).element].length;
    return length != 0 && length <= count_of_ids(ir::input(module_, pointer, ir::Role::index));
  }

  /// n if the value takes every number below n in a workgroup; 0 if that is not known.
  uint64_t count_of_ids(ir::Value id) const {
    const auto size = [&](uint64_t axis) -> uint64_t {
      const ir::Value given = module_.header.workgroup_size.at(axis);
      return given ? static_cast<uint64_t>(module_.known(given).value_or(0)) : 1;
    };
    const auto is_input = [&](ir::Value pointer, spv::BuiltIn which) {
      return module_.find_decoration(module_.details(pointer).decorations, spv::DecorationBuiltIn) == uint32_t{which};
    };
    const auto pointer_of = [&](ir::Value load) {
      return module_[load].op() == spv::OpLoad ? ir::input(module_, load, ir::Role::pointer) : ir::Value{};
    };
    if (module_[id].op() == spv::OpBitcast) return count_of_ids(ir::input(module_, id, ir::Role::x));
    if (module_[id].op() == spv::OpCompositeExtract) {
      const bool is_id =
          is_input(pointer_of(ir::input(module_, id, ir::Role::composite)), spv::BuiltInLocalInvocationId);
      return is_id ? size(ir::operand(module_, id, ir::Role::index).word) : 0;
    }
    const ir::Value pointer = pointer_of(id);
    if (is_input(pointer, spv::BuiltInLocalInvocationIndex)) return size(0) * size(1) * size(2);
    if (module_[pointer].op() != spv::OpAccessChain) return 0;
    const std::optional<int64_t> axis = module_.known(ir::input(module_, pointer, ir::Role::index));
    const bool is_id = is_input(ir::input(module_, pointer, ir::Role::pointer), spv::BuiltInLocalInvocationId);
    return axis && is_id ? size(static_cast<uint64_t>(*axis)) : 0;
  }

  const ir::Module& module_;
  const Uniformity& uniformity_;
  const SharedBarriers& barriers_;
  SharedAccesses& result_;
  /// For a shared variable, its position plus one.
  std::vector<uint32_t> numbers_;
  std::vector<std::vector<Site>> sites_;
  std::vector<ir::Value> open_, counters_;
  int steps_ = 0;
};

SPVDSL_INLINE SharedAccesses::SharedAccesses(const ir::Module& module, const Uniformity& uniformity,
                                             const SharedBarriers& barriers)
    : positions_(module.value_count()) {
  SharedSurvey(module, uniformity, barriers, *this).run();
}

}  // namespace spvdsl::detail::analysis

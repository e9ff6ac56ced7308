#include "spvdsl/passes/lower/matrix/product_plan.hpp"

#include <algorithm>
#include <iterator>

#include "spvdsl/analysis/uses.hpp"
#include "spvdsl/ir/core/regions.hpp"
#include "spvdsl/passes/lower/matrix/memory_events.hpp"

namespace spvdsl::detail::passes {

class ProductPlanner {
 public:
  ProductPlanner(ir::Module& module, std::optional<uint32_t> log_binding, bool shuffles_left, ProductPlan& plan)
      : module_(module),
        events_(module, log_binding),
        shuffles_left_(shuffles_left),
        plan_(plan),
        levels_(module.value_count()),
        late_uses_(module.value_count()),
        branch_of_(module.value_count()) {}

  void run() {
    const std::vector<ir::FunctionId> functions = module_.reachable_functions();
    for (const ir::FunctionId function : functions) {
      module_.walk(module_[function].body, [&](Value id) {
        if (op_of(id) != spv::OpSelectionMerge) return;
        for (const Value result : ir::results_of(module_, id)) branch_of_[result.index] = id;
      });
    }
    for (const ir::FunctionId function : functions) group_products(module_[function].body);
    find_unneeded_loads();
    for (const ir::FunctionId function : functions) place_waits(module_[function].body);
  }

 private:
  using Value = ir::Value;
  using Role = ir::Role;
  using Member = ProductGroup::Member;

  spv::Op op_of(Value id) const { return ir::operation_of(module_, id).op(); }
  Value input(Value id, Role role) const { return ir::input(module_, id, role); }
  bool is_product(Value id) const { return op_of(id) == spv::OpCooperativeMatrixMulAddKHR; }

  template <class Test>
  bool any_within(Value id, Test&& test) const {
    bool found = test(id);
    for (const ir::RegionId inner : module_.regions_of(id)) {
      if (inner) module_.walk(inner, [&](Value each) { found = found || test(each); });
    }
    return found;
  }

  bool is_zero(Value matrix) const {
    if (!module_.is_constant(matrix)) return false;
    if (op_of(matrix) != spv::OpCompositeConstructReplicateEXT) return op_of(matrix) == spv::OpConstantNull;
    return module_.bits_of(input(matrix, Role::x)) == 0;
  }

  bool is_in_region(Value id, ir::RegionId region) const {
    bool found = false;
    module_.for_each(region, [&](Value each) { found = found || each == id; });
    return found;
  }

  /// For the result of a branch that gives a loaded matrix or else zero.
  std::optional<LateLoad> guarded_load(Value phi) const {
    const Value branch = branch_of_[phi.index];
    ir::SmallList<Value> incoming;
    ir::for_each_incoming(module_, branch, [&](Value to, Value passed, Value) {
      if (to == phi) incoming.push_back(passed);
    });
    if (incoming.size() != 2) return std::nullopt;
    const size_t arm = is_zero(incoming[0]) ? 1 : 0;
    const Value load = incoming[arm];
    if (!is_zero(incoming[1 - arm]) || op_of(load) != spv::OpCooperativeMatrixLoadKHR) return std::nullopt;
    for (const Role role : {Role::pointer, Role::stride}) {
      if (is_in_region(input(load, role), module_.regions_of(branch)[arm])) return std::nullopt;
    }
    return LateLoad{load, input(branch, Role::condition), arm == 0, (module_[branch].marks & ir::mark_check) != 0};
  }

  std::optional<LateLoad> late_load(Value product, Role role) {
    const Value factor = input(product, role);
    const Value scope = module_.shape_of(module_.type_id(factor)).scope;
    if (shuffles_left_ && role == Role::x && module_.known(scope) == spv::ScopeSubgroup) return std::nullopt;
    std::optional<LateLoad> late;
    if (op_of(factor) == spv::OpCooperativeMatrixLoadKHR) late = LateLoad{factor};
    if (branch_of_[factor.index]) late = guarded_load(factor);
    if (!late || events_.may_change(input(late->load, Role::pointer), late->load, product)) return std::nullopt;
    if (late_uses_[factor.index]++ == 0) late_factors_.emplace_back(factor, late->load);
    return late;
  }

  /// Whether the products that are waiting must be made before this instruction.
  bool ends_the_wait(Value id) const {
    return any_within(id, [&](Value each) {
      const auto is_waiting = [&](ir::Operand operand) { return operand.is_value() && levels_[operand.word] != 0; };
      return events_.is_event(each) || may_jump(module_, each) ||
             std::ranges::any_of(module_.operand_list(each), is_waiting);
    });
  }

  /// Each product waits until something needs it, so that it meets those that share its factors. No event lies on its
  /// way, so it finds the memory as it would have where it stood.
  void group_products(ir::RegionId region) {
    std::vector<Value> code, waiting;
    module_.for_each(region, [&](Value id) { code.push_back(id); });
    module_.edit(region) = {};
    for (const Value id : code) {
      if (is_product(id)) {
        levels_[id.index] = levels_[input(id, Role::addend).index] + 1;
        waiting.push_back(id);
        continue;
      }
      if (!waiting.empty() && (ir::is_yield(module_, id) || ends_the_wait(id))) place_products(region, waiting);
      module_.insert(region, module_[region].last, id);
      for (const ir::RegionId inner : module_.regions_of(id)) {
        if (inner) group_products(inner);
      }
    }
    place_products(region, waiting);
  }

  void place_products(ir::RegionId region, std::vector<Value>& waiting) {
    while (!waiting.empty()) {
      const std::vector<Value> products = take_group(waiting);
      ProductGroup group;
      for (const Value id : products) {
        levels_[id.index] = 0;
        module_.insert(region, module_[region].last, id);
        plan_.notes_[id.index].group = static_cast<uint32_t>(plan_.groups_.size());
        group.members.push_back({id, late_load(id, Role::x), late_load(id, Role::y)});
      }
      plan_.groups_.push_back(std::move(group));
    }
  }

  /// Takes the first product of the lowest level, and those of that level that are joined to it by factors.
  std::vector<Value> take_group(std::vector<Value>& waiting) const {
    const auto first = std::ranges::min_element(waiting, {}, [&](Value id) { return levels_[id.index]; });
    std::vector<Value> group{*first};
    waiting.erase(first);
    for (size_t i = 0; i < group.size(); ++i) {
      const Value member = group[i];
      const auto stays = [&](Value id) {
        return levels_[id.index] != levels_[member.index] ||
               module_.type_of(id).element != module_.type_of(member).element ||
               (input(id, Role::x) != input(member, Role::x) && input(id, Role::y) != input(member, Role::y));
      };
      std::ranges::remove_copy_if(waiting, std::back_inserter(group), stays);
      std::erase_if(waiting, [&](Value id) { return !stays(id); });
    }
    return group;
  }

  void find_unneeded_loads() {
    const analysis::Uses uses(module_);
    for (const auto& [factor, load] : late_factors_) {
      plan_.notes_[load.index].is_unneeded =
          uses.of(factor).size() == late_uses_[factor.index] && (load == factor || uses.of(load).size() == 1);
    }
  }

  template <class Test>
  bool any_late_pointer(const ProductGroup& group, Test&& test) const {
    const auto holds = [&](const std::optional<LateLoad>& late) {
      return late && test(input(late->load, Role::pointer));
    };
    return std::ranges::any_of(group.members,
                               [&](const Member& each) { return holds(each.left) || holds(each.right); });
  }

  bool may_overwrite_a_factor(Value store) const {
    return std::ranges::any_of(late_factors_, [&](const std::pair<Value, Value>& each) {
      return events_.may_share_memory(input(each.second, Role::pointer), input(store, Role::pointer));
    });
  }

  void place_waits(ir::RegionId region) {
    // No product has read memory since the team last waited.
    bool is_settled = false;
    module_.for_each(region, [&](Value id) {
      ProductPlan::Note& note = plan_.notes_[id.index];
      if (op_of(id) == spv::OpCooperativeMatrixStoreKHR || op_of(id) == spv::OpCooperativeMatrixStoreTensorNV) {
        note.waits_before = !is_settled && may_overwrite_a_factor(id);
      } else if (is_product(id)) {
        const ProductGroup& group = plan_.group_of(id);
        const auto is_written = [&](bool by_matrices) {
          return any_late_pointer(group, [&](Value pointer) { return events_.is_ever_written(pointer, by_matrices); });
        };
        note.waits_before = id == group.members[0].product && is_written(true);
        note.waits_after =
            id == group.members.back().product && is_written(false) && !events_.is_followed_by_barrier(id);
      }
      const auto may_multiply = [&](Value each) { return is_product(each) || op_of(each) == spv::OpFunctionCall; };
      is_settled = any_within(id, may_multiply) ? note.waits_after
                                                : is_settled || note.waits_before || events_.is_workgroup_barrier(id);
      for (const ir::RegionId inner : module_.regions_of(id)) {
        if (inner) place_waits(inner);
      }
    });
  }

  ir::Module& module_;
  const MemoryEvents events_;
  const bool shuffles_left_;
  ProductPlan& plan_;
  /// For a product that is waiting: 1, plus the level of the waiting product that it adds to. 0 for any other value.
  std::vector<uint32_t> levels_;
  /// For each factor, how many of its uses read memory instead.
  std::vector<uint32_t> late_uses_;
  /// Those factors, each with its load.
  std::vector<std::pair<Value, Value>> late_factors_;
  /// For each result of an if.
  std::vector<Value> branch_of_;
};

SPVDSL_INLINE ProductPlan::ProductPlan(ir::Module& module, std::optional<uint32_t> log_binding, bool shuffles_left)
    : notes_(module.value_count()) {
  ProductPlanner(module, log_binding, shuffles_left, *this).run();
}

}  // namespace spvdsl::detail::passes

// Turns each phi into a variable, which gives a module the form that front ends do.
#pragma once

#include <unordered_map>

#include "spvdsl/ir/build/builder.hpp"
#include "spvdsl/ir/core/regions.hpp"

namespace spvdsl::detail::passes {

class PhiDemotion {
 public:
  explicit PhiDemotion(ir::Module& module) : module_(module), b_(module), edges_(module) {}

  void run() {
    for (const ir::FunctionId function : module_.reachable_functions()) visit(module_[function].body);
    for (const auto& [phi, variable] : variables_) module_.change({phi}, spv::OpLoad, {variable});
  }

 private:
  using Value = ir::Value;

  void declare(Value first_phi) {
    for (const Value phi : ir::phis_from(module_, first_phi)) variables_[phi.index] = b_.variable(module_.type_id(phi));
  }

  void store_passed(Value source) {
    edges_.each_edge(source, [&](ir::Edge edge) {
      ir::for_each_passed(module_, edge, [&](Value phi, Value incoming, Value) {
        b_.emit(spv::OpStore, {}, {variables_.at(phi.index), incoming});
      });
    });
    module_.edit(source).operands.size = ir::first_passed(module_, source);
  }

  /// A continuing region sees the phis of its body, but not the loads that they become.
  void load_carried_again(Value loop) {
    const std::array<ir::RegionId, 2> regions = module_.regions_of(loop);
    const Value first = ir::first_parameter(module_, regions[1]);
    b_.cursor = {regions[1], first ? ir::last_of_construct(module_, first) : first};
    std::unordered_map<uint32_t, Value> loads;
    for (const Value phi : ir::parameters_of(module_, regions[0]))
      loads[phi.index] = b_.emit(spv::OpLoad, module_.type_id(phi), {variables_.at(phi.index)});
    module_.walk(regions[1], [&](Value id) {
      const ir::OperandView operands = module_.operands(id);
      for (uint32_t i = 0; i < operands.size(); ++i) {
        if (operands[i].is_value() && loads.contains(operands[i].word))
          module_.set_operand(id, i, loads.at(operands[i].word));
      }
    });
  }

  void visit(ir::RegionId region) {
    for (Value after; const Value id = module_.following(region, after); after = id) {
      module_.place = module_.details(id).place;
      b_.cursor = {region, after};
      if (ir::is_construct(module_, id)) {
        declare(ir::first_result(module_, id));
        ir::for_each_region_end(module_, id,
                                [&](ir::RegionId inner, Value) { declare(ir::first_parameter(module_, inner)); });
        store_passed(id);
        if (module_[id].op() == spv::OpLoopMerge) load_carried_again(id);
        ir::for_each_region_end(module_, id, [&](ir::RegionId inner, Value) { visit(inner); });
      } else if (ir::is_exit_or_test(module_, id)) {
        // Nothing but a yield may follow the test of a continuing region.
        const bool is_last_test = module_[id].op() == spv::OpBranchConditional && region != ir::target_of(module_, id);
        const Value yield = is_last_test ? module_[id].next : ir::is_yield(module_, id) ? id : Value{};
        store_passed(id);
        if (yield && yield != id) store_passed(yield);
        if (yield) return module_.remove_following(region, yield == id ? b_.cursor.after : id);
      }
    }
  }

  ir::Module& module_;
  ir::Builder b_;
  ir::EdgeFinder edges_;
  std::unordered_map<uint32_t, Value> variables_;
};

}  // namespace spvdsl::detail::passes

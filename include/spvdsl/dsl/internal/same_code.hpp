// Compares two runs of one body: a loop's, or a Function's.
#pragma once

#include <vector>

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::dsl {

/// How much a module held at some moment. What was added later has a higher index.
struct ModuleMark {
  explicit ModuleMark(const ir::Module& module) : values(module.value_count()), regions(module.region_count()) {}
  uint32_t values, regions;
};

inline bool is_shared_array(const ir::Module& module, ir::Value id) {
  return module[id].phase == ir::Phase::global && module.type_of(id).storage == spv::StorageClassWorkgroup;
}

/// Two regions are the same code if they differ only in the names of what each run defined: its values, regions,
/// shared arrays and functions.
class SameCode {
 public:
  SameCode(const ir::Module& module, ModuleMark first_run, ModuleMark second_run)
      : module_(module),
        first_run_(first_run),
        second_run_(second_run),
        values_(module.value_count() - second_run.values),
        regions_(module.region_count() - second_run.regions) {}

  bool regions(ir::RegionId first, ir::RegionId second) {
    ir::Value a = module_[first].first;
    ir::Value b = module_[second].first;
    for (; a && b; a = module_[a].next, b = module_[b].next) {
      difference = b;
      if (!instructions(a, b)) return false;
    }
    if (a || b) difference = a ? a : b;
    return !a && !b;
  }

  bool functions(const ir::Function& a, const ir::Function& b) {
    if (b.body.index < second_run_.regions || a.result != b.result || a.parameter_count != b.parameter_count)
      return false;
    for (uint32_t i = 0; i < a.parameter_count; ++i) {
      if (module_.type_id(a.parameter(i)) != module_.type_id(b.parameter(i))) return false;
      values_[b.parameter(i).index - second_run_.values] = a.parameter(i);
    }
    return operands(a.body, b.body);
  }

  /// After a failure, the first instruction that differs.
  ir::Value difference;

 private:
  bool instructions(ir::Value a, ir::Value b) {
    const ir::Operands ours = module_.operand_list(a);
    const ir::Operands theirs = module_.operand_list(b);
    if (module_[a].code != module_[b].code || module_[a].type != module_[b].type ||
        module_[a].marks != module_[b].marks || ours.size() != theirs.size()) {
      return false;
    }
    values_[b.index - second_run_.values] = a;
    for (uint32_t i = 0; i < ours.size(); ++i) {
      if (ours[i] != theirs[i] && !are_known_twins(ours[i], theirs[i]) && !operands(ours[i], theirs[i])) return false;
    }
    return true;
  }

  /// Most operands that differ are these, which need no call.
  bool are_known_twins(ir::Operand a, ir::Operand b) const {
    return b.is_value() && b.word >= second_run_.values && a == ir::Operand(values_[b.word - second_run_.values]);
  }

  bool operands(ir::Operand a, ir::Operand b) {
    if (a == b) return true;
    if (a.kind != b.kind) return false;
    if (a.kind == ir::Operand::Kind::string || a.kind == ir::Operand::Kind::import) {
      return module_[ir::Text{a.word}] == module_[ir::Text{b.word}];
    }
    if (a.kind == ir::Operand::Kind::function) return functions(module_[a.function()], module_[b.function()]);
    if (a.kind == ir::Operand::Kind::region && b.word >= second_run_.regions) {
      ir::RegionId& twin = regions_[b.word - second_run_.regions];
      if (twin) return twin == a.region();
      twin = a.region();
      return regions(a.region(), b.region());
    }
    if (!a.is_value() || b.word < second_run_.values) return false;
    if (const ir::Value twin = values_[b.word - second_run_.values]) return twin == a.value();
    return is_shared_array(module_, b.value()) && a.word >= first_run_.values && instructions(a.value(), b.value());
  }

  const ir::Module& module_;
  ModuleMark first_run_, second_run_;
  /// For each thing that the second run defined, the matching one of the first run.
  std::vector<ir::Value> values_;
  ir::Pool<ir::RegionId> regions_;
};

}  // namespace spvdsl::detail::dsl

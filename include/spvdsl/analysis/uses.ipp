#include "spvdsl/analysis/uses.hpp"

namespace spvdsl::detail::analysis {

SPVDSL_INLINE Uses::Uses(const ir::Module& module) : starts_(module.value_count() + 2) {
  const std::vector<ir::FunctionId> functions = module.reachable_functions();
  const auto for_each_use = [&](auto&& visit) {
    for (const ir::FunctionId function : functions) {
      module.walk(module[function].body, [&](ir::Value user) {
        const ir::OperandView operands = module.operands(user);
        for (uint32_t i = 0; i < operands.size(); ++i) {
          if (operands[i].is_value()) visit(operands[i].value(), Use{user, i});
        }
      });
    }
  };
  // A counting sort. Each value's cursor stands one entry late, and ends as the start of the next value's uses.
  for_each_use([&](ir::Value used, Use) { ++starts_[used.index + 2]; });
  for (size_t i = 1; i < starts_.size(); ++i) starts_[i] += starts_[i - 1];
  uses_.resize(starts_.back());
  for_each_use([&](ir::Value used, Use use) { uses_[starts_[used.index + 1]++] = use; });
}

}  // namespace spvdsl::detail::analysis

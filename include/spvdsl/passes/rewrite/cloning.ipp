#include "spvdsl/passes/rewrite/cloning.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE void Cloner::bind(ir::Value old, ir::Value made) {
  if (old.index >= values_.size()) values_.resize(module_.value_count());
  values_[old.index] = made;
}

SPVDSL_INLINE void Cloner::bind(ir::RegionId old, ir::RegionId made) {
  if (old.index >= regions_.size()) regions_.resize(module_.region_count());
  regions_[old.index] = made;
}

SPVDSL_INLINE ir::Value Cloner::clone_instruction(ir::Value old) {
  for (const ir::RegionId inner : module_.regions_of(old)) {
    if (inner) bind(inner, module_.add_region());
  }
  ir::SmallList<ir::Operand> operands = module_.operands(old).copy();
  for (ir::Operand& each : operands) {
    if (each.is_value()) each = copy_of(each.value());
    if (each.kind == ir::Operand::Kind::region && each.word < regions_.size() && regions_[each.word])
      each = regions_[each.word];
  }
  const ir::Value made = module_.add(module_[old].op(), module_.type_id(old), operands);
  module_.edit(made).marks = module_[old].marks;
  module_.details(made) = module_.details(old);
  bind(old, made);
  return made;
}

SPVDSL_INLINE void Cloner::clone(ir::RegionId into, ir::Value first, ir::Value end) {
  for (ir::Value old = first; old != end; old = module_[old].next) {
    module_.insert(into, module_[into].last, clone_instruction(old));
    for (const ir::RegionId inner : module_.regions_of(old)) {
      if (inner) clone(regions_[inner.index], module_[inner].first);
    }
  }
}

}  // namespace spvdsl::detail::passes

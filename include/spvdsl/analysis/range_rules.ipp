// The range of each instruction's result, from the ranges of its operands. Whatever has no rule may be anything.
#include <algorithm>

#include "spvdsl/analysis/ranges.hpp"
#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::detail::analysis {

inline Interval anything_for(const ir::Module& module, ir::Value id) {
  return Interval::all(module.type_of(id).of_bools() ? 1 : module.type_of(id).bits);
}

/// The most that a workgroup can measure along an axis. A size that is still open fits in 16 bits on every device.
inline uint64_t largest_workgroup_size(const ir::Module& module, uint32_t axis) {
  constexpr int64_t beyond_any_device = 1 << 16;
  const ir::Value size = module.header.workgroup_size[axis];
  if (axis == 0 && module.header.subgroups != 0) return beyond_any_device;
  return size ? static_cast<uint64_t>(module.known(size).value_or(beyond_any_device)) : 1;
}

SPVDSL_INLINE Interval built_in_range(const ir::Module& module, uint32_t built_in, uint32_t component) {
  constexpr uint64_t largest_subgroup = 128;
  uint64_t invocations = 1;
  for (uint32_t axis = 0; axis < 3; ++axis) invocations *= largest_workgroup_size(module, axis);
  invocations = (std::min<uint64_t>)(invocations, UINT32_MAX);
  const uint64_t lanes = module.header.subgroup_size != 0 ? module.header.subgroup_size : largest_subgroup;
  // Only full subgroups are sure to be as few as they can be.
  const bool is_packed = module.header.full_subgroups && module.header.subgroup_size != 0 && invocations >= lanes;
  const uint64_t subgroups = is_packed ? (invocations + lanes - 1) / lanes : invocations;
  switch (built_in) {
    case spv::BuiltInLocalInvocationId: return Interval::between(32, 0, largest_workgroup_size(module, component) - 1);
    case spv::BuiltInLocalInvocationIndex: return Interval::between(32, 0, invocations - 1);
    case spv::BuiltInSubgroupId: return Interval::between(32, 0, subgroups - 1);
    case spv::BuiltInNumSubgroups: return Interval::between(32, 1, subgroups);
    case spv::BuiltInSubgroupLocalInvocationId: return Interval::between(32, 0, lanes - 1);
    case spv::BuiltInSubgroupSize: return Interval::between(32, is_packed ? lanes : 1, lanes);
    case spv::BuiltInNumWorkgroups: return Interval::between(32, 1, UINT32_MAX);
    default: return Interval::all(32);
  }
}

SPVDSL_INLINE Interval Ranges::evaluate(ir::Value id, uint32_t component) const {
  const Interval anything = anything_for(module_, id);
  // Under relaxed precision a device may keep only the low 16 bits.
  if ((module_[id].marks & ir::mark_relaxed) != 0) return anything;
  if (sources_.has_sources(id)) return merged(id, component);
  if (const std::optional<Relation> relation = relation_of(module_, id)) return compared(id, *relation, component);
  const ir::Operation& operation = ir::operation_of(module_, id);
  switch (static_cast<uint32_t>(operation.op())) {
    case spv::OpConstant: return Interval::exactly(anything.bits(), module_.bits_of(id));
    case spv::OpConstantNull: return Interval::exactly(anything.bits(), 0);
    case spv::OpLoad: return loaded(id, component);
    case spv::OpSelect: return selected(id, component);
    case spv::OpExtInst: return extended(id, component);
    case ir::own::OpBoundsNote: return at(id, ir::input(module_, id, ir::Role::position));
    default: return operation.group == ir::Group::composite ? part_of(id, component) : computed(id, component);
  }
}

SPVDSL_INLINE Interval Ranges::merged(ir::Value id, uint32_t component) const {
  const Interval anything = anything_for(module_, id);
  Interval range(anything.bits());
  for (const Source& source : sources_.of(id))
    range = range.join(source.value ? given(conditions_.passing(source.passed_by), source.value, component) : anything);
  return range;
}

SPVDSL_INLINE Interval Ranges::loaded(ir::Value id, uint32_t component) const {
  const Interval anything = anything_for(module_, id);
  ir::Value pointer = ir::input(module_, id, ir::Role::pointer);
  if (module_.type_of(pointer).storage != spv::StorageClassInput || anything.bits() != 32) return anything;
  if (module_[pointer].op() == spv::OpAccessChain) {
    const std::optional<int64_t> index = module_.known(ir::input(module_, pointer, ir::Role::index));
    if (!index || *index < 0 || *index > 2) return anything;
    component = static_cast<uint32_t>(*index);
    pointer = ir::input(module_, pointer, ir::Role::pointer);
  }
  const auto built_in = module_.find_decoration(module_.details(pointer).decorations, spv::DecorationBuiltIn);
  return built_in ? built_in_range(module_, *built_in, component) : anything;
}

SPVDSL_INLINE Interval Ranges::part_of(ir::Value id, uint32_t component) const {
  const auto input = [&](ir::Role role) { return ir::input(module_, id, role); };
  // Components are counted through the scalars and vectors in turn.
  const auto nth_of = [&](ir::OperandView parts, uint32_t n) {
    for (const ir::Operand part : parts) {
      if (!part.is_value()) break;
      const ir::Type type = module_.type_of(part.value());
      const uint32_t length = type.is_scalar() ? 1 : type.length;
      if (length == 0) break;
      if (n < length) return at(id, part.value(), n);
      n -= length;
    }
    return anything_for(module_, id);
  };
  switch (module_[id].op()) {
    case spv::OpCompositeConstruct: return nth_of(module_.operands(id), component);
    case spv::OpVectorShuffle:
      return nth_of(module_.operands(id), ir::operands_from(module_, id, ir::Role::components)[component].word);
    case spv::OpCompositeConstructReplicateEXT:
    case spv::OpCopyObject: return at(id, input(ir::Role::x), component);
    case spv::OpCompositeInsert:
      if (ir::operand(module_, id, ir::Role::part_index).word == component) return at(id, input(ir::Role::part));
      return at(id, input(ir::Role::whole), component);
    case spv::OpCompositeExtract:
      if (!module_.type_of(input(ir::Role::composite)).is_vector()) break;
      return of(input(ir::Role::composite), ir::operand(module_, id, ir::Role::index).word);
    default: break;
  }
  return anything_for(module_, id);
}

SPVDSL_INLINE Interval Ranges::compared(ir::Value id, const Relation& relation, uint32_t component) const {
  const Interval left = at(id, relation.left, component), right = at(id, relation.right, component);
  const auto is_impossible = [&](Order order) {
    if (left.where(order, relation.is_signed, right).is_empty()) return true;
    return module_.type_of(id).is_scalar() &&
           proves(id, {relation.left, relation.right, negated(order), relation.is_signed});
  };
  Interval outcomes(1);
  if (!is_impossible(relation.order)) outcomes = Interval::exactly(1, 1);
  return is_impossible(negated(relation.order)) ? outcomes : outcomes.join(Interval::exactly(1, 0));
}

SPVDSL_INLINE Interval Ranges::selected(ir::Value id, uint32_t component) const {
  const Interval condition = at(id, ir::input(module_, id, ir::Role::condition), component);
  Interval range(anything_for(module_, id).bits());
  for (const bool truth : {true, false}) {
    const ir::Value picked = ir::input(module_, id, truth ? ir::Role::if_true : ir::Role::if_false);
    if (condition.contains(truth ? 1 : 0)) range = range.join(given(conditions_.within(id, truth), picked, component));
  }
  return range;
}

SPVDSL_INLINE Interval Ranges::computed(ir::Value id, uint32_t component) const {
  const Interval anything = anything_for(module_, id);
  const unsigned bits = anything.bits();
  if (!ir::has_operand(module_, id, ir::Role::x)) return anything;
  for (const ir::Operand operand : module_.operands(id)) {
    if (!operand.is_value()) return anything;
    const ir::Type type = module_.type_of(operand.value());
    if (!type.of_integers() && !type.of_bools()) return anything;
  }
  const auto range_of = [&](ir::Role role) { return at(id, ir::input(module_, id, role), component); };
  const Interval x = range_of(ir::Role::x);
  const Interval y = ir::has_operand(module_, id, ir::Role::y) ? range_of(ir::Role::y) : x;
  if (x.is_empty() || y.is_empty()) return Interval(bits);
  switch (module_[id].op()) {
    case spv::OpIAdd: return x.plus(y);
    case spv::OpISub: return x.plus(y.negative());
    case spv::OpSNegate: return x.negative();
    case spv::OpIMul: return x.times(y);
    case spv::OpUDiv: return x.divided_by(y, false);
    case spv::OpSDiv: return x.divided_by(y, true);
    case spv::OpUMod: return x.remainder(y, false);
    case spv::OpSMod:
    case spv::OpSRem: return x.remainder(y, true);
    case spv::OpShiftLeftLogical: return x.shifted_left(y);
    case spv::OpShiftRightLogical: return x.shifted_right(y, false);
    case spv::OpShiftRightArithmetic: return x.shifted_right(y, true);
    case spv::OpLogicalAnd:
    case spv::OpBitwiseAnd: return x.bit_and(y);
    case spv::OpLogicalOr:
    case spv::OpBitwiseOr: return x.bit_or(y);
    case spv::OpLogicalNotEqual:
    case spv::OpBitwiseXor: return x.bit_xor(y);
    case spv::OpLogicalEqual: return x.bit_xor(y).complement();
    case spv::OpLogicalNot:
    case spv::OpNot: return x.complement();
    case spv::OpUConvert: return x.resized(bits, false);
    case spv::OpSConvert: return x.resized(bits, true);
    case spv::OpExpectKHR:
    case spv::OpBitcast: return x.bits() == bits ? x : anything;
    case spv::OpBitCount: return Interval::between(bits, 0, x.bits());
    case spv::OpBitFieldUExtract: {
      const uint64_t offset = range_of(ir::Role::bit_offset).unsigned_max();
      const uint64_t count = range_of(ir::Role::bit_count).unsigned_max();
      return count < bits && offset <= bits - count ? Interval::between(bits, 0, (uint64_t{1} << count) - 1) : anything;
    }
    default: return anything;
  }
}

SPVDSL_INLINE Interval Ranges::extended(ir::Value id, uint32_t component) const {
  const Interval anything = anything_for(module_, id);
  ir::SmallList<Interval, 3> given;
  for (const ir::Operand argument : ir::operands_from(module_, id, ir::Role::arguments)) {
    if (!module_.type_of(argument.value()).of_integers()) return anything;
    given.push_back(at(id, argument.value(), component));
    if (given.back().is_empty()) return Interval(anything.bits());
  }
  // A clamp is undefined if its bounds cross.
  const auto clamped = [&](bool is_signed) {
    if (!given[1].where(Order::greater, is_signed, given[2]).is_empty()) return anything;
    return given[0].larger(given[1], is_signed).smaller(given[2], is_signed);
  };
  switch (ir::operand(module_, id, ir::Role::instruction).word) {
    case GLSLstd450UMin: return given[0].smaller(given[1], false);
    case GLSLstd450SMin: return given[0].smaller(given[1], true);
    case GLSLstd450UMax: return given[0].larger(given[1], false);
    case GLSLstd450SMax: return given[0].larger(given[1], true);
    case GLSLstd450UClamp: return clamped(false);
    case GLSLstd450SClamp: return clamped(true);
    case GLSLstd450SAbs: {
      const Interval zero = Interval::exactly(anything.bits(), 0), negatives = given[0].where(Order::less, true, zero);
      return given[0]
          .where(Order::greater_equal, true, zero)
          .join(negatives.is_empty() ? negatives : negatives.negative());
    }
    case GLSLstd450SSign: return Interval::between(anything.bits(), UINT64_MAX, 1);
    case GLSLstd450FindILsb:
    case GLSLstd450FindSMsb:
    case GLSLstd450FindUMsb: return Interval::between(anything.bits(), UINT64_MAX, given[0].bits() - 1);
    default: return anything;
  }
}

}  // namespace spvdsl::detail::analysis

#include "spvdsl/analysis/effects.hpp"

#include <algorithm>

#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::detail::analysis {

inline bool leads_to_memory(const ir::Type& type) {
  return type.kind == ir::Kind::pointer || type.kind == ir::Kind::tensor || (type.contents & ir::holds_opaque) != 0;
}

SPVDSL_INLINE ir::Value origin_of(const ir::Module& module, ir::Value pointer) {
  while (!module.type_of(pointer).is_address()) {
    switch (ir::operation_of(module, pointer).op()) {
      case spv::OpAccessChain:
      case spv::OpImageTexelPointer:
      case spv::OpLoad: pointer = ir::input(module, pointer, ir::Role::pointer); break;
      case spv::OpImage:
      case spv::OpSampledImage: pointer = ir::input(module, pointer, ir::Role::image); break;
      default: return pointer;
    }
  }
  return {};
}

/// Memory of different kinds never overlaps.
enum class MemoryKind : uint8_t { invocation, workgroup, device, constant };

inline MemoryKind memory_kind_of(const ir::Module& module, ir::Value origin) {
  if (!origin || module.type_of(origin).kind != ir::Kind::pointer) return MemoryKind::device;
  switch (module.type_of(origin).storage) {
    case spv::StorageClassFunction:
    case spv::StorageClassPrivate:
    case spv::StorageClassInput:
    case spv::StorageClassOutput: return MemoryKind::invocation;
    case spv::StorageClassWorkgroup: return MemoryKind::workgroup;
    case spv::StorageClassPushConstant: return MemoryKind::constant;
    default: return MemoryKind::device;
  }
}

inline bool share_a_binding(const ir::Module& module, ir::Value variable, ir::Value other) {
  const auto find = [&](ir::Value of, spv::Decoration kind) {
    return module.find_decoration(module.details(of).decorations, kind);
  };
  if (find(variable, spv::DecorationAliased) && find(other, spv::DecorationAliased)) return true;
  return find(variable, spv::DecorationBinding) == find(other, spv::DecorationBinding) &&
         find(variable, spv::DecorationDescriptorSet).value_or(0) ==
             find(other, spv::DecorationDescriptorSet).value_or(0);
}

SPVDSL_INLINE bool may_overlap(const ir::Module& module, ir::Value origin, ir::Value other) {
  if (origin == other) return true;
  const MemoryKind kind = memory_kind_of(module, origin);
  if (kind != memory_kind_of(module, other)) return false;
  const auto is_variable = [&](ir::Value each) { return each && module[each].op() == spv::OpVariable; };
  if (!is_variable(origin) || !is_variable(other)) return true;
  // Shared blocks all start at the same byte.
  const auto is_block = [&](ir::Value variable) {
    const ir::TypeId type = module.type_of(variable).element;
    return module[type].kind == ir::Kind::structure && module.declaration(type).is_block;
  };
  if (kind == MemoryKind::workgroup) return is_block(origin) && is_block(other);
  return kind == MemoryKind::device && share_a_binding(module, origin, other);
}

inline Footprint without_repeats(Footprint footprint) {
  for (std::vector<ir::Value>* origins : {&footprint.reads, &footprint.writes}) {
    std::sort(origins->begin(), origins->end(), [](ir::Value a, ir::Value b) { return a.index < b.index; });
    origins->erase(std::unique(origins->begin(), origins->end()), origins->end());
  }
  return footprint;
}

SPVDSL_INLINE Effects::Effects(const ir::Module& module) : module_(module), functions_(module.function_count()) {
  const auto is_local = [&](ir::Value origin) {
    return origin && module[origin].op() == spv::OpVariable && module[origin].phase == ir::Phase::run_time;
  };
  for (const ir::FunctionId function : module.reachable_functions()) {
    Footprint& footprint = functions_[function.index] = of(module[function].body);
    std::erase_if(footprint.reads, is_local);
    std::erase_if(footprint.writes, is_local);
  }
}

SPVDSL_INLINE void Effects::add_call(Footprint& to, ir::Value call, ir::FunctionId callee) const {
  const Footprint& inner = of(callee);
  to.traits |= inner.traits;
  to.is_opaque = to.is_opaque || inner.is_opaque;
  // What a function does through a parameter, its caller does through the argument.
  const auto in_caller = [&](ir::Value origin) {
    const uint32_t position = origin.index - module_[callee].first_parameter.index;
    if (module_[call].op() != spv::OpFunctionCall || position >= module_[callee].parameter_count) return origin;
    return origin_of(module_, ir::operands_from(module_, call, ir::Role::arguments).value(position));
  };
  for (const ir::Value origin : inner.reads) to.reads.push_back(in_caller(origin));
  for (const ir::Value origin : inner.writes) to.writes.push_back(in_caller(origin));
}

SPVDSL_INLINE void Effects::add(Footprint& to, ir::Value instruction) const {
  const ir::Operation& operation = ir::operation_of(module_, instruction);
  const ir::OperandView operands = module_.operands(instruction);
  if (operation.op() == spv::OpFunctionCall)
    return add_call(to, instruction, ir::operand(module_, instruction, ir::Role::callee).function());
  if (operation.group == ir::Group::control && !operation.has(ir::ends_invocation)) return;
  if (operation.op() == spv::OpVariable && !operands.empty()) to.writes.push_back(instruction);
  to.is_opaque = to.is_opaque || operation.is_in(ir::Group::unknown, ir::Group::stage);
  to.traits |= operation.traits & ~unsigned{ir::ends_region};
  for (uint32_t i = 0; i < operands.size(); ++i) {
    if (operands[i].kind == ir::Operand::Kind::function) add_call(to, instruction, operands[i].function());
    const ir::MemoryUse use = operation.rule_at(i).use;
    if (use == ir::use_none || !operands[i].is_value() || !leads_to_memory(module_.type_of(operands.value(i))))
      continue;
    const ir::Value origin = origin_of(module_, operands.value(i));
    if ((use & ir::use_read) != 0) to.reads.push_back(origin);
    if ((use & ir::use_write) != 0) to.writes.push_back(origin);
  }
}

SPVDSL_INLINE Footprint Effects::of(ir::Value instruction) const {
  Footprint footprint;
  add(footprint, instruction);
  for (const ir::RegionId inner : module_.regions_of(instruction)) {
    if (inner) module_.walk(inner, [&](ir::Value each) { add(footprint, each); });
  }
  return without_repeats(std::move(footprint));
}

SPVDSL_INLINE Footprint Effects::of(ir::RegionId region) const {
  Footprint footprint;
  module_.walk(region, [&](ir::Value each) { add(footprint, each); });
  return without_repeats(std::move(footprint));
}

inline bool overlaps_any(const ir::Module& module, const std::vector<ir::Value>& origins, ir::Value pointer) {
  const ir::Value origin = origin_of(module, pointer);
  return std::any_of(origins.begin(), origins.end(), [&](ir::Value each) { return may_overlap(module, each, origin); });
}

SPVDSL_INLINE bool Effects::may_read(const Footprint& code, ir::Value pointer) const {
  return code.is_opaque || overlaps_any(module_, code.reads, pointer);
}

SPVDSL_INLINE bool Effects::may_write(const Footprint& code, ir::Value pointer) const {
  return code.is_opaque || overlaps_any(module_, code.writes, pointer);
}

}  // namespace spvdsl::detail::analysis

// What a trace does, in a form that can be compared with another trace of the same kernel in which bodies were skipped.
#pragma once

#include <functional>
#include <string_view>

#include "spvdsl/dsl/internal/trace.hpp"
#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::detail::dsl {

/// A store, a branch or any other effect. The digest covers all that its operands were computed from.
struct EffectDigest {
  uint64_t digest;
  ir::Value instruction;
};

/// Values that are computed alike have one digest, so it does not matter which loads a trace shared. Variables are told
/// apart by their lvalues, whose numbers a skipped body does not shift.
class EffectDigests {
 public:
  explicit EffectDigests(const Trace& t) : module_(t.module), values_(t.module.value_count()) {
    for (size_t i = t.lvalues.size(); i-- > 0;) {
      const Lvalue& each = t.lvalues[i];
      if (each.kind > Lvalue::Kind::memory) continue;
      if (module_[each.pointer].op() == spv::OpVariable) values_[each.pointer.index] = i + 1;
      if (each.declared.after == each.value && depends_on_its_moment(each.value)) values_[each.value.index] = i + 1;
    }
    for (ir::FunctionId id{1}; id.index < module_.function_count(); ++id.index) {
      for (uint32_t i = 0; i < module_[id].parameter_count; ++i) values_[module_[id].parameter(i).index] = i + 1;
    }
  }

  /// In the order in which they were recorded.
  ir::Pool<EffectDigest> list() {
    ir::Pool<EffectDigest> effects;
    for (ir::Value id{1}; id.index < module_.value_count(); ++id.index) {
      const ir::Instruction instruction = module_[id];
      uint64_t digest = mixed(mixed(values_[id.index], instruction.code), of_type(instruction.type));
      for (const ir::Operand each : module_.operand_list(id)) digest = mixed(digest, of_operand(each));
      const auto built_in = module_.find_decoration(module_.details(id).decorations, spv::DecorationBuiltIn);
      values_[id.index] = digest = mixed(digest, built_in.value_or(0));
      if (ir::operation_of(module_, id).has(ir::any_effect)) effects.push_back({digest, id});
    }
    return effects;
  }

 private:
  static uint64_t mixed(uint64_t digest, uint64_t word) {
    digest = (digest * 0x9e3779b97f4a7c15U) ^ ((word + 1) * 0xc2b2ae3d27d4eb4fU);
    return digest ^ (digest >> 29U);
  }

  /// Whether two equal instructions may give different results. Loads of whole variables are left out, being shared.
  bool depends_on_its_moment(ir::Value id) const {
    if (!id) return false;
    if (module_[id].op() != spv::OpLoad) return ir::operation_of(module_, id).has(ir::any_effect);
    return module_[ir::input(module_, id, ir::Role::pointer)].op() != spv::OpVariable;
  }

  uint64_t of_type(ir::TypeId id) const {
    uint64_t digest = 0;
    for (; id; id = module_[id].element) {
      const ir::Type type = module_[id];
      digest = mixed(digest, uint64_t{type.length} << 32U | static_cast<uint64_t>(type.kind) << 24U |
                                 static_cast<uint64_t>(type.format) << 16U | uint64_t{type.bits} << 8U |
                                 uint64_t{type.is_signed});
    }
    return digest;
  }

  uint64_t of_operand(ir::Operand operand) const {
    switch (operand.kind) {
      case ir::Operand::Kind::value: return values_[operand.word];
      case ir::Operand::Kind::type: return of_type(operand.type());
      case ir::Operand::Kind::region:
      case ir::Operand::Kind::function: return 0;
      case ir::Operand::Kind::text:
      case ir::Operand::Kind::string:
      case ir::Operand::Kind::import: return std::hash<std::string_view>()(module_[ir::Text{operand.word}]);
      default: return operand.word;
    }
  }

  const ir::Module& module_;
  ir::Pool<uint64_t> values_;
};

}  // namespace spvdsl::detail::dsl

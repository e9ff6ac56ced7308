// States a module's FloatRules to the driver, whose default is to treat floats as real numbers.
//
// With float controls 2, one execution mode for each width says it all. Without them, NoContraction on each operation
// forbids rearranging it, and a mode for each width keeps the special values.
#pragma once

#include "spvdsl/spirv/emit/declarations.hpp"

namespace spvdsl::detail::spirv {

/// Call it once the functions are written, when all the float types in use are declared.
inline void write_float_modes(Declarations& declared, Id entry, Section& modes) {
  const ir::Module& module = declared.module;
  const FloatRules rules = module.header.float_rules;
  if (rules == FloatRules::fast) return;
  for (ir::TypeId id{1}; id.index < module.type_count(); ++id.index) {
    if (!declared.is_declared(id)) continue;
    const analysis::FloatMode mode = declared.needs.note_float_rules(id);
    if (mode == analysis::FloatMode::fast_math_default) {
      const Id flags =
          declared.uint_constant(ir::bit_if(rules == FloatRules::standard, spv::FPFastMathModeAllowContractMask));
      modes.add(spv::OpExecutionModeId, {entry, spv::ExecutionModeFPFastMathDefault, declared.id(id), flags});
    } else if (mode == analysis::FloatMode::keep_special_values) {
      modes.add(spv::OpExecutionMode, {entry, spv::ExecutionModeSignedZeroInfNanPreserve, module[id].bits});
    }
  }
}

/// Decorates the result of an instruction that gives floats, where the execution modes do not say enough.
inline void write_float_rule(Declarations& declared, bool has_float_controls2, ir::Value id, Id result) {
  const ir::Module& module = declared.module;
  const spv::Op op = module[id].op();
  const bool is_precise = (module[id].marks & ir::mark_precise) != 0 && ir::operation(op).can_contract();
  if (has_float_controls2) {
    if (declared.needs.note_rounding(id) || is_precise) {
      declared.decorate(result, spv::DecorationFPFastMathMode, {spv::FPFastMathModeMaskNone});
    }
    return;
  }
  const ir::Group group = ir::operation(op).group;
  const bool is_fma = op == spv::OpExtInst && ir::operand(module, id, ir::Role::instruction).word == GLSLstd450Fma;
  const bool rounds_once = (group == ir::Group::arithmetic && op != spv::OpFNegate) || op == spv::OpFConvert || is_fma;
  // The steps inside a dot product or a function have no set order, and are left free to fuse.
  const bool has_steps = group == ir::Group::linear_algebra || group == ir::Group::extended;
  if (is_precise || rounds_once || (has_steps && module.header.float_rules != FloatRules::standard)) {
    declared.decorate(result, spv::DecorationNoContraction);
  }
}

}  // namespace spvdsl::detail::spirv

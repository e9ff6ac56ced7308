// States a module's FloatRules to the driver, whose default is to treat floats as real numbers.
//
// With float controls 2, one execution mode for each width says it all. Without them, NoContraction on each operation
// forbids rearranging it, and a mode for each width keeps the special values.
#pragma once

#include "spvdsl/ir/ops/opcodes.hpp"
#include "spvdsl/spirv/emit/declarations.hpp"
#include "spvdsl/target.hpp"

namespace spvdsl::detail::spirv {

inline bool uses_float_controls2(const Target& target) { return target.float_controls2 && target.spirv_minor >= 2; }

/// Call it once the functions are written, when all the float types in use are declared.
inline void write_float_modes(Declarations& declared, const Target& target, Id entry, Section& modes) {
  const ir::Module& module = declared.module;
  const FloatRules rules = module.header.float_rules;
  if (rules == FloatRules::fast) return;
  for (ir::TypeId id{1}; id.index < module.type_count(); ++id.index) {
    const ir::Type type = module[id];
    if (type.kind != ir::Kind::floating || type.of_small_floats() || !declared.is_declared(id)) continue;
    if (uses_float_controls2(target)) {
      declared.needs.need(spv::CapabilityFloatControls2);
      const Id flags =
          declared.uint_constant(ir::bit_if(rules == FloatRules::standard, spv::FPFastMathModeAllowContractMask));
      modes.add(spv::OpExecutionModeId, {entry, spv::ExecutionModeFPFastMathDefault, declared.id(id), flags});
    } else if ((target.special_value_widths & type.bits) != 0) {
      declared.needs.need(spv::CapabilitySignedZeroInfNanPreserve);
      modes.add(spv::OpExecutionMode, {entry, spv::ExecutionModeSignedZeroInfNanPreserve, type.bits});
    }
  }
}

/// Decorates the result of an instruction that gives floats, where the execution modes do not say enough.
inline void write_float_rule(Declarations& declared, bool has_float_controls2, ir::Value id, Id result) {
  const ir::Module& module = declared.module;
  const spv::Op op = module[id].op();
  const bool may_fuse = module.header.float_rules == FloatRules::standard;
  if (!has_float_controls2) {
    const bool is_one_step = ir::within(op, spv::OpFAdd, spv::OpMatrixTimesScalar) || op == spv::OpFConvert ||
                             (op == spv::OpExtInst && module.operands(id)[1].word == GLSLstd450Fma);
    // The steps inside a dot product or a function have no set order, and are left free to fuse.
    const bool has_steps = ir::within(op, spv::OpVectorTimesMatrix, spv::OpDot) || op == spv::OpExtInst;
    if (is_one_step || (has_steps && !may_fuse)) declared.decorate(result, spv::DecorationNoContraction);
  } else if (op == spv::OpFConvert && may_fuse) {
    // Contraction may drop any rounding step, and so turn Float(Half(x)) into x.
    declared.needs.need(spv::CapabilityFloatControls2);
    declared.decorate(result, spv::DecorationFPFastMathMode, {spv::FPFastMathModeMaskNone});
  }
}

}  // namespace spvdsl::detail::spirv

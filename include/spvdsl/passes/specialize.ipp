#include "spvdsl/passes/specialize.hpp"

#include <algorithm>
#include <cmath>

#include "spvdsl/ir/cooperative.hpp"
#include "spvdsl/passes/forwarding.hpp"

namespace spvdsl::detail::passes {

class Specialization final : public Forwarding {
 public:
  Specialization(const ir::Module& source, ir::List<SpecValue> values, bool fix_all, bool optimize)
      : Forwarding(source, optimize), values_(values), fix_all_(fix_all) {}

 private:
  Value constant_for(TypeId id, const SpecValue& given) {
    const ir::Type scalar = out[id];
    const Value made =
        given.is_whole() && !scalar.of_floats() ? out.constant(id, given.whole()) : out.number(id, given.real());
    const double kept = out.real_of(made);
    const bool fits = scalar.of_floats() ? std::isfinite(kept) || !std::isfinite(given.real()) : kept == given.real();
    if (!fits) {
      out.refuse("the value given for specialisation constant " + std::to_string(given.id()) + " does not fit in " +
                 out.name_of(id));
    }
    return made;
  }

  /// A multiply-add's shapes could not be compared while they were open.
  Value checked_mul_add(Value old) {
    const ir::OperandView with = in.operands(old);
    const bool saturates =
        with.size() > 3 && (with[3].word & spv::CooperativeMatrixOperandsSaturatingAccumulationKHRMask) != 0;
    return ir::mul_add(b, operand(old, 0), operand(old, 1), operand(old, 2), saturates);
  }

  Value rewrite(Value old) override {
    if (in[old].op() == spv::OpCooperativeMatrixMulAddKHR && in[old].marks == 0) return checked_mul_add(old);
    if (in[old].op() != spv::OpSpecConstant) return Forwarding::rewrite(old);
    for (const SpecValue& given : values_) {
      if (given.id() == in.operands(old)[0].word) return constant_for(type(in.type_id(old)), given);
    }
    return fix_all_ ? value(in.default_of(old)).id() : copy(old);
  }

  ir::List<SpecValue> values_;
  bool fix_all_;
};

SPVDSL_INLINE ir::Module specialize(const ir::Module& module, ir::List<SpecValue> values, bool fix_all, bool optimize) {
  for (const SpecValue& given : values) {
    const auto has_id = [&](Value global) {
      return module[global].op() == spv::OpSpecConstant && module.operands(global)[0].word == given.id();
    };
    if (std::none_of(module.globals.begin(), module.globals.end(), has_id)) {
      throw Error("the module has no specialisation constant " + std::to_string(given.id()));
    }
  }
  return Specialization(module, values, fix_all, optimize).run();
}

}  // namespace spvdsl::detail::passes

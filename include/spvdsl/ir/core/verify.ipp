#include "spvdsl/ir/core/verify.hpp"

#include <cstdlib>

#include "spvdsl/ir/core/verify_phis.hpp"
#include "spvdsl/ir/ops/operand_rules.hpp"
#include "spvdsl/ir/ops/type_rules.hpp"

namespace spvdsl::detail::ir {

class Verifier {
 public:
  Verifier(const Module& module, ConstantOperands constants)
      : module_(module),
        constants_(constants),
        visible_(module.value_count()),
        placed_(module.value_count()),
        regions_(module.region_count(), Standing::unseen) {}

  void run() {
    // Handles first: all that follows trusts them.
    for (current_ = {1}; current_.index < module_.value_count(); ++current_.index) check_handles();
    // What stands in no region is checked here, and so is what a walk of the regions would trust.
    for (current_ = {1}; current_.index < module_.value_count(); ++current_.index) {
      if (module_[current_].phase != Phase::run_time || operation_of(module_, current_).group == Group::control)
        check_types();
    }
    current_ = {};
    require(module_.header.entry && module_.header.entry.index < module_.function_count(), "there is no entry point");
    PhiCheck phis(module_);
    for (const FunctionId id : module_.reachable_functions()) {
      check_function(module_[id]);
      const PhiCheck::Fault fault = phis.fault_in(module_[id].body);
      current_ = fault.at;
      require(fault.reason == nullptr, fault.reason);
    }
  }

 private:
  enum class Standing : uint8_t { unseen, open, open_loop, open_switch, closed };

  void require(bool holds, const char* otherwise) const {
    if (holds) return;
    const std::string where = current_ ? " at %" + std::to_string(current_.index) : "";
    module_.refuse("internal error: invalid IR" + where + ": " + otherwise, module_.details(current_).place);
  }

  void check_handles() const {
    const Instruction instruction = module_[current_];
    require(instruction.type.index < module_.type_count(), "its type does not exist");
    for (const Operand operand : module_.operands(current_)) {
      const auto below = [&](uint32_t count) { return operand.word != 0 && operand.word < count; };
      if (operand.kind == Operand::Kind::type) require(below(module_.type_count()), "a type does not exist");
      if (operand.kind == Operand::Kind::region) require(below(module_.region_count()), "a region does not exist");
      if (operand.kind == Operand::Kind::function) require(below(module_.function_count()), "no such function");
      if (!operand.is_value()) continue;
      // In a region, the order is that of the instructions, which visibility checks.
      require(below(instruction.phase == Phase::run_time ? module_.value_count() : current_.index),
              "an operand is not an earlier value");
      require(static_cast<bool>(module_.type_id(operand.value())), "an operand has no result");
      require(module_[operand.value()].phase <= instruction.phase, "an operand is known later than the result");
    }
  }

  void check_types() const {
    const std::string fault = fault_in_types(module_, current_);
    require(fault.empty(), fault.c_str());
    const Operation& row = operation_of(module_, current_);
    require(module_[current_].phase != Phase::specialization || row.has(specializes) || row.group == Group::constant,
            "SPIR-V cannot compute this from specialisation constants");
  }

  void check_function(const Function& function) {
    result_ = function.result;
    for (uint32_t i = 0; i < function.parameter_count; ++i) reveal(function.parameter(i), function_wide_);
    check_region(function.body, Standing::open);
    conceal(function_wide_, 0);
  }

  void reveal(Value id, std::vector<Value>& scope) {
    visible_[id.index] = 1;
    scope.push_back(id);
  }

  void conceal(std::vector<Value>& scope, size_t keep) {
    for (; scope.size() > keep; scope.pop_back()) visible_[scope.back().index] = 0;
  }

  void check_region(RegionId region, Standing standing) {
    require(regions_[region.index] == Standing::unseen, "a region has two owners");
    regions_[region.index] = standing;
    const size_t outer = scoped_.size();
    // The continuing region sees the carried values.
    if (!loops_.empty() && region == loops_.back()[1]) {
      for (const Value carried : parameters_of(module_, loops_.back()[0])) reveal(carried, scoped_);
    }
    Value last;
    for (Value id = module_[region].first; id; id = module_[last = id].next) {
      current_ = id;
      require(std::exchange(placed_[id.index], 1) == 0, "it stands in two places");
      require(module_[id].phase == Phase::run_time, "a constant or global stands in a region");
      require((module_[id].op() == spv::OpLabel) == (standing == Standing::open_switch),
              "cases, and only cases, belong directly to a switch");
      check_instruction(id, region);
    }
    require(module_[region].last == last, "a region's last instruction is misrecorded");
    conceal(scoped_, outer);
    regions_[region.index] = Standing::closed;
  }

  void check_instruction(Value id, RegionId region) {
    for (const Operand operand : module_.operands(id)) {
      require(!operand.is_value() || module_[operand.value()].phase != Phase::run_time || visible_[operand.word] != 0,
              "an operand is not visible here");
    }
    const spv::Op op = module_[id].op();
    if ((module_[id].marks & mark_opaque) == 0) {
      check_types();
      if (constants_ == ConstantOperands::checked) check_operands(module_, id);
      check_control(op, region);
    }
    reveal(id, op == spv::OpVariable && module_.operands(id).empty() ? function_wide_ : scoped_);
  }

  Operand given(Role role) const { return operand(module_, current_, role); }

  void check_control(spv::Op op, RegionId region) {
    const auto [first, second] = module_.regions_of(current_);
    switch (op) {
      case spv::OpSelectionMerge: check_region(first, Standing::open); return check_region(second, Standing::open);
      case spv::OpLoopMerge:
        loops_.push_back({first, second});
        check_region(first, Standing::open_loop);
        check_region(second, Standing::open);
        return loops_.pop_back();
      case spv::OpSwitch: return check_region(first, Standing::open_switch);
      case spv::OpLabel: return check_region(first, Standing::open);
      case spv::OpBranch: {
        if (is_yield(module_, current_)) {
          return require(target_of(module_, current_) == region && !module_[current_].next,
                         "a yield is not last in the region that it names");
        }
        const Standing target = regions_[given(Role::target).word];
        return require(target == Standing::open_loop
                           ? given(Role::target).region() == loops_.back()[0]
                           : target == Standing::open_switch && given(Role::exit).word == exit_break,
                       "an exit names neither the innermost loop nor a switch around it");
      }
      case spv::OpBranchConditional:
        return require(!loops_.empty() && given(Role::target).region() == loops_.back()[0] &&
                           (region == loops_.back()[0] ||
                            (region == loops_.back()[1] && module_[current_].next == yield_of(module_, region))),
                       "a test is neither directly in its loop's body nor last in its step");
      case spv::OpReturn: return require(result_ == void_type, "a return lacks its value");
      case spv::OpReturnValue:
        return require(module_.type_id(given(Role::value).value()) == result_, "the wrong type is returned");
      case spv::OpFunctionCall: return check_call();
      default: return;
    }
  }

  void check_call() const {
    const OperandView arguments = operands_from(module_, current_, Role::arguments);
    const Function callee = module_[given(Role::callee).function()];
    require(arguments.size() == callee.parameter_count, "a call has the wrong number of arguments");
    require(module_.type_id(current_) == callee.result, "a call's type is not its function's");
    for (uint32_t i = 0; i < callee.parameter_count; ++i) {
      require(are_alike(module_, module_.type_id(arguments.value(i)), module_.type_id(callee.parameter(i))),
              "an argument's type is not its parameter's");
    }
  }

  const Module& module_;
  ConstantOperands constants_;
  Value current_;
  TypeId result_;
  std::vector<uint8_t> visible_, placed_;
  Pool<Standing> regions_;
  std::vector<Value> scoped_, function_wide_;
  /// The body and the continuing region of each loop around the current instruction.
  Pool<std::array<RegionId, 2>> loops_;
};

SPVDSL_INLINE void verify(const Module& module, ConstantOperands constants) { Verifier(module, constants).run(); }

SPVDSL_INLINE bool is_verification_asked() {
  static const bool asked = std::getenv("SPVDSL_VERIFY") != nullptr;
  return asked;
}

SPVDSL_INLINE void verify_if_asked(const Module& module) {
  if (is_verification_asked()) verify(module);
}

}  // namespace spvdsl::detail::ir

#include "spvdsl/ir/core/verify.hpp"

#include <cstdlib>

#include "spvdsl/ir/core/verify_phis.hpp"
#include "spvdsl/ir/ops/opcodes.hpp"

namespace spvdsl::detail::ir {

class Verifier {
 public:
  explicit Verifier(const Module& module)
      : module_(module),
        visible_(module.value_count()),
        placed_(module.value_count()),
        regions_(module.region_count(), Standing::unseen) {}

  void run() {
    // Handles first: all that follows trusts them.
    for (current_ = {1}; current_.index < module_.value_count(); ++current_.index) check_handles();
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
      check_memory(op, module_.operands(id), module_.type_id(id));
      check_arithmetic(op, module_.operands(id), module_.type_id(id));
      check_control(op, module_.operands(id), region);
    }
    reveal(id, op == spv::OpVariable && module_.operands(id).empty() ? function_wide_ : scoped_);
  }

  void check_control(spv::Op op, OperandView with, RegionId region) {
    switch (op) {
      case spv::OpSelectionMerge:
        require(module_.type_id(with.value(0)) == bool_type, "a condition is no bool");
        check_region(with[1].region(), Standing::open);
        return check_region(with[2].region(), Standing::open);
      case spv::OpLoopMerge:
        loops_.push_back({with[0].region(), with[1].region()});
        check_region(with[0].region(), Standing::open_loop);
        check_region(with[1].region(), Standing::open);
        return loops_.pop_back();
      case spv::OpSwitch:
        require(module_.type_of(with.value(0)).kind == Kind::integer, "a selector is no integer");
        return check_region(with[1].region(), Standing::open_switch);
      case spv::OpLabel: return check_region(with[0].region(), Standing::open);
      case spv::OpBranch: {
        if (is_yield(module_, current_)) {
          return require(target_of(module_, current_) == region && !module_[current_].next,
                         "a yield is not last in the region that it names");
        }
        const Standing target = regions_[with[0].word];
        return require(target == Standing::open_loop ? with[0].region() == loops_.back()[0]
                                                     : target == Standing::open_switch && with[1].word == exit_break,
                       "an exit names neither the innermost loop nor a switch around it");
      }
      case spv::OpBranchConditional:
        require(module_.type_id(with.value(0)) == bool_type, "a condition is no bool");
        return require(!loops_.empty() && with[1].region() == loops_.back()[0] &&
                           (region == loops_.back()[0] ||
                            (region == loops_.back()[1] && module_[current_].next == yield_of(module_, region))),
                       "a test is neither directly in its loop's body nor last in its step");
      case spv::OpReturn: return require(result_ == void_type, "a return lacks its value");
      case spv::OpReturnValue: return require(module_.type_id(with.value(0)) == result_, "the wrong type is returned");
      case spv::OpFunctionCall: return check_call(with);
      default: return;
    }
  }

  /// Qualifiers on pointers, and a matrix's layout, are no part of a SPIR-V type.
  bool are_alike(TypeId first, TypeId second) const {
    const Type a = module_[first];
    const Type b = module_[second];
    if (first == second || a.kind != b.kind) return first == second;
    if (a.kind == Kind::matrix) return a.element == b.element && a.length == b.length;
    return a.kind == Kind::pointer && a.storage == b.storage && are_alike(a.element, b.element);
  }

  void check_call(OperandView with) const {
    const Function callee = module_[with[0].function()];
    require(with.size() == callee.parameter_count + 1, "a call has the wrong number of arguments");
    require(module_.type_id(current_) == callee.result, "a call's type is not its function's");
    for (uint32_t i = 0; i < callee.parameter_count; ++i) {
      require(are_alike(module_.type_id(with.value(i + 1)), module_.type_id(callee.parameter(i))),
              "an argument's type is not its parameter's");
    }
  }

  TypeId pointee(Value pointer) const {
    require(module_.type_of(pointer).kind == Kind::pointer, "a pointer is expected");
    return module_.type_of(pointer).element;
  }

  void check_memory(spv::Op op, OperandView with, TypeId result) const {
    if (op == spv::OpLoad) require(are_alike(pointee(with.value(0)), result), "a load changes the type");
    if (op == spv::OpStore) {
      require(are_alike(pointee(with.value(0)), module_.type_id(with.value(1))), "a store changes the type");
    }
    if (op == spv::OpVariable && !with.empty()) {
      require(pointee(current_) == module_.type_id(with.value(0)), "an initial value is not of the variable's type");
    }
    if (op != spv::OpAccessChain) return;
    require(with.size() == 2 && module_.type_of(with.value(1)).kind == Kind::integer, "an access takes one integer");
    const TypeId whole = pointee(with.value(0));
    const auto member = module_[whole].kind == Kind::structure ? module_.known(with.value(1)) : 0;
    require(member && pointee(current_) == module_.part_type(whole, static_cast<uint32_t>(*member)),
            "an access does not point to a part of the whole");
  }

  void check_arithmetic(spv::Op op, OperandView with, TypeId result) const {
    const auto all_operands = [&](auto&& test) {
      for (const Operand each : with) {
        if (each.is_value() && !test(module_.type_id(each.value()))) return false;
      }
      return true;
    };
    const Type made = module_[result];
    const auto has_its_shape = [&](TypeId id) {
      return module_[id].is_scalar() == made.is_scalar() && module_[id].length == made.length;
    };
    if (within(op, spv::OpSNegate, spv::OpFMod) || within(op, spv::OpBitwiseOr, spv::OpNot)) {
      // Integer instructions ignore signedness.
      require(all_operands([&](TypeId id) {
                return has_its_shape(id) && module_[id].scalar_kind == made.scalar_kind &&
                       module_[id].bits == made.bits;
              }),
              "an operand is not of the result's type");
    } else if (within(op, spv::OpIEqual, spv::OpFUnordGreaterThanEqual)) {
      require(made.of_bools() && all_operands(has_its_shape), "a comparison does not give a bool for each component");
    } else if (is_conversion(op)) {
      require(all_operands(has_its_shape), "a conversion changes the shape");
    } else if (op == spv::OpSelect) {
      require(module_.type_of(with.value(0)).of_bools() && are_alike(module_.type_id(with.value(1)), result) &&
                  are_alike(module_.type_id(with.value(2)), result),
              "a selection's types do not agree");
    } else if (op == spv::OpCompositeExtract && with.size() == 2) {
      require(are_alike(module_.part_type(module_.type_id(with.value(0)), with[1].word), result),
              "what is extracted is not of the part's type");
    }
  }

  const Module& module_;
  Value current_;
  TypeId result_;
  std::vector<uint8_t> visible_, placed_;
  std::vector<Standing> regions_;
  std::vector<Value> scoped_, function_wide_;
  /// The body and the continuing region of each loop around the current instruction.
  std::vector<std::array<RegionId, 2>> loops_;
};

SPVDSL_INLINE void verify(const Module& module) { Verifier(module).run(); }

SPVDSL_INLINE void verify_if_asked(const Module& module) {
  static const bool asked = std::getenv("SPVDSL_VERIFY") != nullptr;
  if (asked) verify(module);
}

}  // namespace spvdsl::detail::ir

#include "spvdsl/ir/text/dump.hpp"

#include <charconv>

namespace spvdsl::detail::ir {

class Dump {
 public:
  explicit Dump(const Module& module) : module_(module) {}

  std::string run() {
    for (const Value global : module_.globals) line(global, 0);
    for (const FunctionId id : module_.reachable_functions()) {
      const Function function = module_[id];
      text_ += "function " + name(id) + " -> " + module_.name_of(function.result) + "\n";
      for (uint32_t i = 0; i < function.parameter_count; ++i) line(function.parameter(i), 1);
      module_.for_each(function.body, [&](Value each) { line(each, 1); });
    }
    return std::move(text_);
  }

 private:
  static std::string_view mnemonic(spv::Op op) {
    switch (op) {
      case spv::OpSelectionMerge: return "If";
      case spv::OpLoopMerge: return "Loop";
      case spv::OpLabel: return "Case";
      case spv::OpBranch: return "Exit";
      case spv::OpBranchConditional: return "ExitUnless";
      default:
        return op == newer::OpBitcastExtract ? "BitcastExtract" : std::string_view(spv::OpToString(op)).substr(2);
    }
  }

  std::string name(FunctionId id) const {
    return "@" + std::string(module_[module_[id].name]) + "." + std::to_string(id.index);
  }

  std::string scalar(Value id) const {
    if (module_.type_of(id).of_bools()) return module_.bits_of(id) != 0 ? "true" : "false";
    if (module_.type_of(id).is_signed) return std::to_string(module_.integer_of(id));
    if (module_.type_of(id).of_integers()) return std::to_string(module_.bits_of(id)) + "u";
    std::array<char, 32> digits{};
    return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), module_.real_of(id)).ptr};
  }

  /// `depth` is how many more levels of constants to spell out.
  std::string operand(Operand each, unsigned depth) const {
    switch (each.kind) {
      case Operand::Kind::literal: return "#" + std::to_string(each.word);
      case Operand::Kind::type: return module_.name_of(each.type());
      case Operand::Kind::region: return "^" + std::to_string(each.word);
      case Operand::Kind::function: return name(each.function());
      case Operand::Kind::default_scope: return "default_scope";
      case Operand::Kind::reads: return "reads";
      case Operand::Kind::writes: return "writes";
      case Operand::Kind::texel_access: return "access " + std::to_string(each.word);
      case Operand::Kind::value: break;
      default: return "\"" + std::string(module_[Text{each.word}]) + "\"";
    }
    const Value id = each.value();
    const spv::Op op = module_[id].op();
    if (op == spv::OpConstant) return scalar(id);
    if (!module_.is_static(id) || op == spv::OpSpecConstant || depth == 0) return "%" + std::to_string(id.index);
    return std::string(mnemonic(op)) + "(" + operands(module_.operands(id), depth - 1) + ")";
  }

  std::string operands(OperandView all, unsigned depth = 3) const {
    std::string text;
    for (const Operand each : all) text.append(text.empty() ? "" : ", ") += operand(each, depth);
    return text;
  }

  void line(Value id, size_t indent) {
    const Instruction instruction = module_[id];
    text_.append(2 * indent, ' ');
    if (instruction.type) text_ += "%" + std::to_string(id.index) + ": " + module_.name_of(instruction.type) + " = ";
    text_ += mnemonic(instruction.op());
    if (instruction.phase == Phase::global) text_.append(" ") += spv::StorageClassToString(module_.type_of(id).storage);
    if (instruction.operands.size != 0) text_ += " " + operands(module_.operands(id));
    for (Decorations each = module_.details(id).decorations; each; each = module_[each].next) {
      text_.append(" ").append(spv::DecorationToString(module_[each].kind)) +=
          "(" + operands(module_.operands(each)) + ")";
    }
    if (module_.details(id).name) text_.append("  ; ") += module_[module_.details(id).name];
    text_ += '\n';
    for (const RegionId region : module_.regions_of(id)) {
      if (!region || !module_[region].first) continue;
      text_.append(2 * indent, ' ') += "^" + std::to_string(region.index) + ":\n";
      module_.for_each(region, [&](Value each) { line(each, indent + 1); });
    }
  }

  const Module& module_;
  std::string text_;
};

SPVDSL_INLINE std::string dump(const Module& module) { return Dump(module).run(); }

}  // namespace spvdsl::detail::ir

#include "spvdsl/ir/text/dump.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "spvdsl/ir/core/regions.hpp"
#include "spvdsl/ir/text/spelling.hpp"

namespace spvdsl::detail::ir {
namespace text {

/// Spelling a struct or a module-level value for the first time also writes its definition, ahead of all functions.
class Writer {
 public:
  explicit Writer(const Module& module)
      : module_(module), defined_values_(module.value_count()), defined_types_(module.type_count()) {}

  std::string run() {
    for (const Value global : module_.globals) value(global);
    const std::string settings = header();
    std::string functions;
    for (const FunctionId id : module_.reachable_functions()) functions += function(id);
    // Naming one may add more to the list.
    for (size_t done = 0; done < pointees_.size();) type(pointees_[done++]);
    return definitions_ + settings + functions + "entry " + name(module_.header.entry) + '\n';
  }

 private:
  static std::string quoted(std::string_view plain) {
    std::string text = "\"";
    for (const char each : plain) {
      if (each == '"' || each == '\\' || each == '\n') text += '\\';
      text += each == '\n' ? 'n' : each;
    }
    return text + '"';
  }

  /// SPIRV-Headers calls what it does not know "Unknown".
  static std::string enumerant(std::string_view name, uint32_t number) {
    return name == "Unknown" ? "#" + std::to_string(number) : std::string(name);
  }

  static std::string attribute(const char* name, uint64_t number) {
    return number == 0 ? "" : std::string(", ") + name + ' ' + std::to_string(number);
  }

  std::string name(FunctionId id) const { return "@" + std::to_string(id.index); }

  std::string length(const Type& of) { return of.extent ? value(of.extent) : std::to_string(of.length) + 'u'; }

  std::string type(TypeId id) {
    const Type of = module_[id];
    switch (of.kind) {
      case Kind::vector: return "vector<" + type(of.element) + ", " + length(of) + '>';
      case Kind::coop_vector: return "coop_vector<" + type(of.element) + ", " + length(of) + '>';
      case Kind::matrix:
        return "matrix<" + type(of.element) + ", " + length(of) + attribute("stride", of.stride) +
               attribute("row_major", of.row_major ? 1 : 0) + '>';
      case Kind::array: return "array<" + type(of.element) + ", " + length(of) + attribute("stride", of.stride) + '>';
      case Kind::runtime_array: return "runtime_array<" + type(of.element) + attribute("stride", of.stride) + '>';
      case Kind::pointer: return pointer(of);
      case Kind::structure: return structure(id);
      case Kind::coop_matrix:
      case Kind::tensor:
      case Kind::opaque: return mnemonic(of.op()) + '<' + operands(module_.operands(id)) + '>';
      default: return of.stores_bool ? "stored_bool" : module_.name_of(id);
    }
  }

  /// A struct that an address points to is defined last, since it may hold the one that is being defined.
  std::string pointer(const Type& of) {
    const bool waits = of.is_address() && module_[of.element].kind == Kind::structure && open_structs_ != 0;
    if (waits) pointees_.push_back(of.element);
    return "pointer<" + (waits ? "$" + std::to_string(of.element.index) : type(of.element)) + ", " +
           enumerant(spv::StorageClassToString(of.storage), of.storage) + attribute("access", of.access) +
           attribute("stride", of.stride) + '>';
  }

  std::string structure(TypeId id) {
    std::string label = "$" + std::to_string(id.index);
    if (defined_types_[id.index]) return label;
    defined_types_[id.index] = true;
    ++open_structs_;
    const Struct& declared = module_.declaration(id);
    std::string text = "struct " + label + ' ' + quoted(module_[declared.name]);
    if (declared.is_block) text += ", block " + std::to_string(static_cast<unsigned>(declared.packing));
    if (declared.plain) text += ", plain " + type(declared.plain);
    text += " {\n";
    for (const Member& member : declared.members) {
      text += "  " + type(member.type) + ' ' + quoted(module_[member.name]);
      if (member.offset != no_offset) text += ", offset " + std::to_string(member.offset);
      text += attribute("access", member.access);
      text += decorations(member.decorations) + '\n';
    }
    --open_structs_;
    definitions_ += text + "}\n";
    return label;
  }

  std::string scalar(Value id) {
    const Type of = module_.type_of(id);
    const TypeId type_id = module_.type_id(id);
    if (type_id == bool_type) return module_.bits_of(id) != 0 ? "true" : "false";
    if (type_id == uint_type) return std::to_string(module_.bits_of(id)) + 'u';
    if (type_id == int_type) return std::to_string(module_.integer_of(id));
    if (!of.of_floats()) {
      return type(type_id) + '(' +
             (of.is_signed ? std::to_string(module_.integer_of(id)) : std::to_string(module_.bits_of(id))) + ')';
    }
    const double real = module_.real_of(id);
    if (!std::isnormal(real)) return type(type_id) + "(#" + std::to_string(module_.bits_of(id)) + ')';
    std::array<char, 32> digits{};
    return type(type_id) + '(' + std::string(digits.data(), std::to_chars(digits.data(), &digits.back(), real).ptr) +
           ')';
  }

  std::string value(Value id) {
    const Instruction instruction = module_[id];
    if (instruction.op() == spv::OpConstant) return scalar(id);
    if (instruction.phase != Phase::run_time && !defined_values_[id.index]) {
      defined_values_[id.index] = true;
      std::string text = std::string(phase_names[static_cast<size_t>(instruction.phase)]) + ' ' + statement(id);
      if (instruction.phase == Phase::specialization && instruction.next)
        text += " [default " + value(instruction.next) + ']';
      const auto& listed = module_.globals;
      if (instruction.phase == Phase::global && std::find(listed.begin(), listed.end(), id) == listed.end()) {
        text += " [unlisted]";
      }
      definitions_ += text + '\n';
    }
    return "%" + std::to_string(id.index);
  }

  std::string operand(Operand each) {
    switch (each.kind) {
      case Operand::Kind::literal: return "#" + std::to_string(each.word);
      case Operand::Kind::value: return value(each.value());
      case Operand::Kind::type: return type(each.type());
      case Operand::Kind::region: return "^" + std::to_string(each.word);
      case Operand::Kind::function: return name(each.function());
      case Operand::Kind::text: return quoted(module_[Text{each.word}]);
      case Operand::Kind::string: return "string " + quoted(module_[Text{each.word}]);
      case Operand::Kind::import: return "import " + quoted(module_[Text{each.word}]);
      default: break;
    }
    for (const auto& [kind, spelt] : named_operands) {
      if (kind == each.kind) return std::string(spelt) + ' ' + std::to_string(each.word);
    }
    module_.refuse("internal error: an operand has no text form");
  }

  template <class Range>
  std::string operands(const Range& all) {
    std::string text;
    for (const Operand each : all) text.append(text.empty() ? "" : ", ") += operand(each);
    return text;
  }

  /// The oldest first, so that reading them gives the same list.
  std::string decorations(Decorations list) {
    if (!list) return {};
    const std::string older = decorations(module_[list].next);
    const std::string with = operands(module_.operands(list));
    return older + " [" + enumerant(spv::DecorationToString(module_[list].kind), module_[list].kind) +
           (with.empty() ? "" : " ") + with + ']';
  }

  std::string attributes(Value id) {
    std::string text = decorations(module_.details(id).decorations);
    for (size_t bit = 0; bit < std::size(mark_names); ++bit) {
      if ((module_[id].marks >> bit & 1U) != 0) text.append(" [").append(mark_names[bit]) += ']';
    }
    if (const Text named = module_.details(id).name) text += " [name " + quoted(module_[named]) + ']';
    return text;
  }

  std::string result(Value id) { return "%" + std::to_string(id.index) + ": " + type(module_.type_id(id)); }

  std::string statement(Value id) {
    std::string text = module_[id].type ? result(id) + " = " : "";
    text += mnemonic(module_[id].op());
    if (module_[id].op() == spv::OpBranch && kind_of_exit(module_, id) < std::size(exit_names)) {
      text.append(' ' + operand(target_of(module_, id)) + ", ") += exit_names[kind_of_exit(module_, id)];
      for (const Operand each : passed_by(module_, id)) text += ", " + operand(each);
    } else if (!module_.operands(id).empty()) {
      text += ' ' + operands(module_.operands(id));
    }
    return text + attributes(id);
  }

  void write_region(RegionId region, size_t depth, std::string& text) {
    module_.for_each(region, [&](Value id) {
      text.append(2 * depth, ' ') += statement(id) + '\n';
      for (const RegionId inner : module_.regions_of(id)) {
        if (!inner || !module_[inner].first) continue;
        text.append(2 * depth, ' ') += "^" + std::to_string(inner.index) + " {\n";
        write_region(inner, depth + 1, text);
        text.append(2 * depth, ' ') += "}\n";
      }
    });
  }

  std::string function(FunctionId id) {
    const Function written = module_[id];
    std::string text = "function " + name(id) + ' ' + quoted(module_[written.name]) + " (";
    for (uint32_t i = 0; i < written.parameter_count; ++i) {
      text += (i == 0 ? "" : ", ") + result(written.parameter(i));
      text += attributes(written.parameter(i));
    }
    text += "): " + type(written.result) + " {\n";
    write_region(written.body, 1, text);
    return text + "}\n";
  }

  std::string header() {
    const Header& written = module_.header;
    std::string text = "stage " + enumerant(spv::ExecutionModelToString(written.stage), written.stage) + '\n';
    for (size_t axis = 0; axis < 3; ++axis) {
      const Value size = written.workgroup_size[axis];
      if (size) text += "workgroup_size " + std::to_string(axis) + ", " + value(size) + '\n';
    }
    const Header usual;
    each_header_number(written, [&](std::string_view field, auto number) {
      each_header_number(usual, [&](std::string_view other, auto default_number) {
        if (field != other || static_cast<uint32_t>(number) == static_cast<uint32_t>(default_number)) return;
        text.append(field) += ' ' + std::to_string(static_cast<uint32_t>(number)) + '\n';
      });
    });
    for (const ExecutionMode& mode : written.modes) {
      text +=
          "mode " + enumerant(spv::ExecutionModeToString(mode.mode), mode.mode) + ' ' + operands(mode.operands) + '\n';
    }
    for (const spv::Capability each : written.capabilities) {
      text += "capability " + enumerant(spv::CapabilityToString(each), each) + '\n';
    }
    for (const std::string& each : written.extensions) text += "extension " + quoted(each) + '\n';
    return text;
  }

  const Module& module_;
  std::string definitions_;
  std::vector<bool> defined_values_, defined_types_;
  std::vector<TypeId> pointees_;
  unsigned open_structs_ = 0;
};

}  // namespace text

SPVDSL_INLINE std::string dump(const Module& module) { return text::Writer(module).run(); }

}  // namespace spvdsl::detail::ir

// Whatever the grammar does not know (SPIR-V intrinsics can name anything) is written as raw words, `!123`.
#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "grammar.hpp"
#include "outputs.hpp"
#include "spvdsl/numeric/float_format.hpp"
#include "spvdsl/spirv/instructions.hpp"

namespace spvdsl::tool {

namespace {

using grammar::Category;

std::string raw(uint32_t word) { return '!' + std::to_string(word); }

/// spirv-as has no decimal form for infinities and NaNs, and may refuse denormals.
template <class Real>
std::optional<std::string> decimal(Real value) {
  if (value != 0 && !std::isnormal(value)) return std::nullopt;
  char digits[32];
  return std::string(digits, std::to_chars(digits, std::end(digits), value).ptr);
}

std::string in_quotes(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    out += c;
  }
  return out + '"';
}

struct NumberType {
  uint32_t bits = 32;
  bool is_signed = false;
  bool is_float = false;
  bool has_encoding = false;
};

class Disassembler {
 public:
  std::string run(std::span<const uint32_t> words) {
    read_instructions(words, [&](InstructionReader in) { survey(in); });
    text_ = "; SPIR-V\n; Version: 1." + std::to_string(words[1] >> 8 & 0xff) +
            "\n; Bound: " + std::to_string(words[3]) + '\n';
    if (has_raw_ids_) {
      text_ += "; Some ids are in raw words: assemble with --preserve-numeric-ids\n";
      names_.clear();
    }
    read_instructions(words, [&](InstructionReader in) { write_instruction(in); });
    return std::move(text_);
  }

 private:
  void survey(InstructionReader in) {
    if (grammar::find(grammar::instructions, in.op()) == nullptr) has_raw_ids_ = true;
    if (in.op() == spv::OpName) {
      const uint32_t id = in.word();
      give_name(id, in.string());
    } else if (in.op() == spv::OpExtInstImport) {
      const uint32_t id = in.word();
      sets_[id] = in.string();
    } else if (in.op() == spv::OpTypeInt || in.op() == spv::OpTypeFloat) {
      survey_number_type(in);
    } else if (in.op() == spv::OpTypeVoid || in.op() == spv::OpTypeBool) {
      give_name(in.word(), in.op() == spv::OpTypeVoid ? "void" : "bool");
    } else if (in.op() == spv::OpTypeVector) {
      const uint32_t id = in.word(), component = in.word();
      give_name(id, 'v' + std::to_string(in.word()) + name_of(component));
    } else if (in.op() == spv::OpConstant) {
      const uint32_t type = in.word(), id = in.word();
      if (!numbers_[type].is_float) give_name(id, name_of(type) + '_' + number(in, type));
    }
  }

  void survey_number_type(InstructionReader& in) {
    const uint32_t id = in.word();
    NumberType type{.bits = in.word(), .is_float = in.op() == spv::OpTypeFloat};
    type.is_signed = !type.is_float && in.word() != 0;
    type.has_encoding = !in.done();
    numbers_[id] = type;
    const std::string kind = type.is_float ? "float" : type.is_signed ? "int" : "uint";
    give_name(id, type.has_encoding ? grammar::name_of("FPEncoding", in.word())
                  : type.bits == 32 ? kind
                                    : kind + std::to_string(type.bits));
  }

  void give_name(uint32_t id, std::string name) {
    if (name.empty() || names_.contains(id)) return;
    const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
    for (char& c : name) {
      if (!is_digit(c) && !(c >= 'a' && c <= 'z') && !(c >= 'A' && c <= 'Z')) c = c == '-' ? 'n' : '_';
    }
    if (is_digit(name[0])) name = '_' + name;
    while (!taken_.insert(name).second) name += '_' + std::to_string(id);
    names_[id] = std::move(name);
  }

  std::string name_of(uint32_t id) const {
    const auto named = names_.find(id);
    return named != names_.end() ? named->second : std::to_string(id);
  }

  std::string number(InstructionReader& in, uint32_t type_id) {
    const NumberType type = numbers_[type_id];
    const uint32_t low = in.word();
    if (type.bits <= 32) {
      if (!type.is_float) return type.is_signed ? std::to_string(static_cast<int32_t>(low)) : std::to_string(low);
      if (type.bits == 32) return decimal(std::bit_cast<float>(low)).value_or(raw(low));
      const bool is_normal_half = !type.has_encoding && ((low & 0x7c00) != 0 || low == 0);
      return is_normal_half ? decimal(decode_float(FloatFormat::float16, low)).value_or(raw(low)) : raw(low);
    }
    const uint32_t high = in.word();
    const uint64_t bits = uint64_t{high} << 32 | low;
    if (type.is_float) return decimal(std::bit_cast<double>(bits)).value_or(raw(low) + ' ' + raw(high));
    return type.is_signed ? std::to_string(static_cast<int64_t>(bits)) : std::to_string(bits);
  }

  void write_instruction(InstructionReader& in) {
    constexpr size_t opcode_column = 15;
    result_.clear();
    type_ = 0;
    if (const grammar::Entry* entry = grammar::find(grammar::instructions, in.op())) {
      line_ = entry->name;
      in.op() == spv::OpSwitch ? write_switch(in) : write_operands(in, entry->operands);
      write_raw(in);
    } else {
      line_.clear();
      line_.insert(0, raw((write_raw(in) + 1) << spv::WordCountShift | in.op()));
    }
    text_.append(opcode_column - std::min(opcode_column, result_.size()), ' ').append(result_).append(line_) += '\n';
  }

  void add(std::string_view word) { line_.append(" ").append(word); }

  uint32_t write_raw(InstructionReader& in) {
    uint32_t count = 0;
    for (; !in.done(); ++count) add(raw(in.word()));
    return count;
  }

  void write_ids(InstructionReader& in) {
    while (!in.done()) add('%' + name_of(in.word()));
  }

  // Its literals are as wide as its selector.
  void write_switch(InstructionReader& in) {
    const uint32_t selector = in.word();
    add('%' + name_of(selector));
    add('%' + name_of(in.word()));
    while (!in.done()) {
      add(number(in, types_[selector]));
      add('%' + name_of(in.word()));
    }
  }

  void write_operands(InstructionReader& in, std::span<const grammar::Operand> operands) {
    for (const grammar::Operand& operand : operands) {
      for (bool again = true; again && !in.done(); again = operand.repeats)
        write_operand(in, grammar::kinds[operand.kind]);
    }
  }

  void write_operand(InstructionReader& in, const grammar::Kind& kind) {
    switch (kind.category) {
      case Category::result_type: return add('%' + name_of(type_ = in.word()));
      case Category::result: return write_result(in.word());
      case Category::id: return add('%' + name_of(last_id_ = in.word()));
      case Category::integer: return add(std::to_string(in.word()));
      case Category::real: return add(raw(in.word()));
      case Category::string: return add(in_quotes(in.string()));
      case Category::typed_number: return add(number(in, type_));
      case Category::extended_op: return write_extended(in);
      case Category::opcode: return write_spec_operation(in);
      case Category::pair: return write_operands(in, kind.parts);
      case Category::value_enum: return write_enumerants(in, kind, false);
      case Category::bit_enum: return write_enumerants(in, kind, true);
    }
  }

  void write_result(uint32_t id) {
    result_ = '%' + name_of(id) + " = ";
    types_[id] = type_;
  }

  void write_extended(InstructionReader& in) {
    const uint32_t code = in.word();
    const std::string& set = sets_[last_id_];
    const grammar::Entry* entry = set == "GLSL.std.450" ? grammar::find(grammar::glsl_instructions, code) : nullptr;
    add(entry != nullptr                  ? std::string(entry->name)
        : set.starts_with("NonSemantic.") ? std::to_string(code)
                                          : raw(code));
    write_ids(in);
  }

  void write_spec_operation(InstructionReader& in) {
    const uint32_t code = in.word();
    const grammar::Entry* entry = grammar::find(grammar::instructions, code);
    if (entry == nullptr || entry->operands.size() < 2) {
      add(raw(code));
      return write_ids(in);
    }
    add(entry->name.substr(std::string_view("Op").size()));
    write_operands(in, entry->operands.subspan(2));  // past the result type and id
  }

  void write_enumerants(InstructionReader& in, const grammar::Kind& kind, bool is_mask) {
    const uint32_t word = in.word();
    std::vector<const grammar::Entry*> parts;
    uint32_t rest = word;
    do {
      const uint32_t value = is_mask ? rest & (0 - rest) : rest;
      parts.push_back(grammar::find(kind.enumerants, value));
      rest -= value;
    } while (rest != 0);
    if (std::ranges::count(parts, nullptr) != 0) return add(raw(word));
    for (const grammar::Entry* part : parts) line_.append(part == parts.front() ? " " : "|").append(part->name);
    for (const grammar::Entry* part : parts) write_operands(in, part->operands);
  }

  std::unordered_map<uint32_t, std::string> names_;
  std::unordered_set<std::string> taken_;
  std::unordered_map<uint32_t, std::string> sets_;
  std::unordered_map<uint32_t, NumberType> numbers_;
  std::unordered_map<uint32_t, uint32_t> types_;
  bool has_raw_ids_ = false;
  std::string text_;
  std::string result_;  // these four are of the instruction being written
  std::string line_;
  uint32_t type_ = 0;
  uint32_t last_id_ = 0;
};

}  // namespace

std::string disassemble(std::span<const uint32_t> words) { return Disassembler().run(words); }

}  // namespace spvdsl::tool

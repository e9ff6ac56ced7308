#include "random/program.hpp"

#include <utility>

#include "random/expressions.hpp"

namespace spvdsl::test::random {
namespace {

// The macros keep glslc 2026.3 from its faults, which tests/glsl/cases/language has as cases of ours:
// - it reads an argument that names a variable only after it has evaluated the later arguments;
// - it folds abs and sign wrongly for integers that are not of 32 bits;
// - it makes invalid modules of some operations on specialisation constants, and of some copies of bools in blocks.
constexpr std::string_view shader_head = R"(#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_scalar_block_layout : require
#ifdef PEER
int zero = 0;
#define NOW(Array, x) Array(x)[0]
#define UNFOLDED(T, x) ((x) + T(zero))
#define SPECIALIZED(id, declared, initial, actual) const declared = actual;
#define IN_BUFFER(rules, Block, at, declared) declared
#else
#define NOW(Array, x) x
#define UNFOLDED(T, x) x
#define SPECIALIZED(id, declared, initial, actual) layout(constant_id = id) const declared = initial;
#define IN_BUFFER(rules, Block, at, declared) layout(binding = 2, rules) buffer Block { layout(offset = at) declared; }
#endif
#define SEE(x) seen = uint(x), hash = (hash ^ seen) * 0x9e3779b1u + 1u
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Inputs { uvec4 all_inputs[]; };
layout(binding = 1) writeonly buffer Hashes { uint hashes[]; };
uvec4 inputs;
uint hash, seen;
)";

std::string entry_name(uint64_t seed) { return "program" + std::to_string(seed); }

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
}

/// Joins from left to right. The operands of `+` may be evaluated in any order, and each of ours rolls dice.
struct Text : std::string {
  Text(std::initializer_list<std::string> parts) {
    for (const std::string& part : parts) append(part);
  }
};

class ProgramWriter {
 public:
  explicit ProgramWriter(uint64_t seed) : dice_(seed), program_{seed} {}

  Program write() && {
    // Functions that hash must not be reordered, so the hash counts as a variable that each may write.
    make_.variables.push_back({"hash", uint_type, false});
    make_.palette = {int_type};
    for (unsigned count = 1 + dice_.below(3); count > 0; --count) make_.palette.push_back(any_scalar(dice_, any_kind));
    if (!dice_.one_in(3)) make_.palette.push_back(dice_.any(make_.palette).resized(2 + dice_.below(3)));
    for (unsigned count = dice_.any({0, 0, 1, 1, 2}); count > 0; --count) aggregate_type();
    for (unsigned count = dice_.any({0, 0, 1, 2}); count > 0; --count) specialization_constant();
    for (unsigned count = dice_.below(3); count > 0; --count) global_variable();
    for (unsigned count = dice_.below(3); count > 0; --count) function();
    entry();
    return std::move(program_);
  }

 private:
  void line(const std::string& text) { program_.lines.push_back(std::string(size_t{2} * nesting_, ' ') + text); }
  std::string local_name() { return "v" + std::to_string(names_++); }
  std::string global_name() { return "p" + std::to_string(program_.seed) + "_" + std::to_string(names_++); }
  unsigned depth() { return dice_.any({0, 1, 1, 1, 2, 2}); }
  std::string value(const Type& type) { return make_.any(type, depth()); }
  std::string condition() { return make_.any(bool_type, 1 + dice_.below(2)); }
  std::string change() { return make_.change(dice_.below(2)).value_or("0"); }

  void aggregate_type() {
    Type type{.length = dice_.one_in(2) ? 0 : 1 + dice_.below(3), .parts = {make_.any_type()}};
    if (!type.is_array()) {
      for (unsigned count = dice_.below(3); count > 0; --count) type.parts.push_back(make_.any_type());
      type.struct_name = global_name();
      std::string members;
      for (size_t i = 0; i < type.parts.size(); ++i) members += type.parts[i].name() + " m" + std::to_string(i) + "; ";
      line("struct " + type.struct_name + " { " + members + "};");
    }
    make_.palette.push_back(type);
  }

  void specialization_constant() {
    const Type type = dice_.one_in(2) ? int_type : any_scalar(dice_, any_kind);
    const auto id = static_cast<uint32_t>(program_.seed % most_programs * 16 + names_);
    const std::string name = global_name();
    const std::string initial = any_literal(dice_, type);
    std::string actual = initial;
    if (dice_.one_in(2)) {
      const unsigned given = dice_.below(type.kind == truth ? 2 : 8);
      program_.constants.emplace_back(id, given);
      actual = type.name() + "(" + std::to_string(given) + ")";
    }
    line(Text{"SPECIALIZED(", std::to_string(id), ", ", type.name(), " ", name, ", ", initial, ", ", actual, ")"});
    make_.variables.push_back({name, type, false, Phase::specialization});
    if (type.kind != real && dice_.one_in(2)) {
      declare(global_name(), any_scalar(dice_, truth | integer), Phase::specialization);
    }
  }

  void declare(const std::string& name, const Type& type, Phase phase) {
    const bool is_constant = phase != Phase::run_time;
    const bool is_fixed = is_constant || (nesting_ > 0 && dice_.one_in(10));
    // Half of the variables start as constants, for -O to follow.
    const Phase initial = is_constant ? phase : nesting_ == 0 || dice_.one_in(2) ? Phase::constant : Phase::run_time;
    // A global constant must be folded, and glslc folds only some of the built-in functions.
    const unsigned levels = phase == Phase::constant && nesting_ == 0 ? 0 : is_constant ? 2 : depth();
    line(Text{is_fixed ? "const " : "", type.name(), " ", name, " = ", make_.any(type, levels, initial), ";"});
    make_.variables.push_back({name, type, !is_fixed, phase});
  }

  /// Each lane has its own, even in memory that they share.
  void global_variable() {
    const Type type = make_.any_type();
    std::string name = global_name();
    const std::string cells = Type{.length = lanes, .parts = {type}}.name() + " " + name;
    const unsigned roll = dice_.below(10);
    if (roll == 0) {
      line("shared " + cells + ";");
    } else if (roll == 1 && !std::exchange(has_buffer_, true)) {
      const uint64_t offset = program_.seed % most_programs * (scratch_bytes / most_programs);
      line(Text{"IN_BUFFER(", dice_.any({"std140", "std430", "scalar"}), ", ", global_name(), ", ",
                std::to_string(offset), ", ", cells, ");"});
    } else {
      return declare(name, type, roll == 2 ? Phase::constant : Phase::run_time);
    }
    name += "[gl_LocalInvocationIndex]";
    first_stores_ += name + " = " + make_.any(type, 0, Phase::constant) + "; ";
    make_.variables.push_back({name, type});
  }

  void function() {
    Function made{global_name(), make_.any_type()};
    const size_t globals = make_.variables.size();
    std::string list, first_stores;
    for (unsigned count = dice_.below(4); count > 0; --count) {
      const Parameter each{make_.any_type(), dice_.any({"", "", "const ", "out ", "inout ", "inout "})};
      const std::string name = local_name();
      list += (list.empty() ? "" : ", ") + each.qualifier + each.type.name() + " " + name;
      if (each.qualifier == "out ") first_stores += name + " = " + make_.any(each.type, 0, Phase::constant) + "; ";
      made.parameters.push_back(each);
      make_.variables.push_back({name, each.type, each.qualifier != "const "});
    }
    make_.effects = {};
    result_ = made.result;
    budget_ = 1 + dice_.below(3);
    line(made.result.name() + " " + made.name + "(" + list + ") { " + first_stores + "{");
    statements(budget_);
    line("} return " + value(made.result) + "; }");
    make_.variables.resize(globals);
    const uint64_t visible = (uint64_t{1} << globals) - 1;
    made.effects = {make_.effects.reads & visible, make_.effects.writes & visible};
    make_.functions.push_back(made);
  }

  void entry() {
    result_.reset();
    budget_ = 8;
    line("void " + entry_name(program_.seed) + "() { " + first_stores_ + "{");
    ++nesting_;
    const size_t globals = make_.variables.size();
    for (unsigned count = 2 + dice_.below(2); count > 0; --count)
      declare(local_name(), make_.any_type(), Phase::run_time);
    while (budget_ > 0) statement();
    for (size_t i = 1; i < make_.variables.size(); ++i) {
      const Variable& each = make_.variables[i];
      if (i >= globals || each.writable || dice_.one_in(2)) see(each.name, each.type);
    }
    --nesting_;
    line("} }");
  }

  /// Hashes every part of a variable.
  void see(const std::string& name, const Type& type) {
    make_.effects.writes |= 1;
    if (type.length == 0) {
      for (size_t i = 0; i < type.parts.size(); ++i) see(name + ".m" + std::to_string(i), type.parts[i]);
    } else if (type.is_array() || type.length > 1) {
      const Type part = type.is_array() ? type.parts[0] : type.resized(1);
      for (unsigned i = 0; i < type.length; ++i) see(name + "[" + std::to_string(i) + "]", part);
    } else if (type.kind == real) {
      line("SEE(int(" + name + " * 2.0));");
    } else {
      line(type.width == 64 ? "SEE(" + name + " + (" + name + " >> 29));" : "SEE(" + name + ");");
    }
  }

  void statements(unsigned count) {
    const size_t outer = make_.variables.size();
    ++nesting_;
    for (unsigned i = 0; i < count && (i == 0 || budget_ > 0); ++i) statement();
    for (size_t i = outer; i < make_.variables.size(); ++i) see(make_.variables[i].name, make_.variables[i].type);
    --nesting_;
    make_.variables.resize(outer);
  }

  void statement() {
    if (budget_ > 0) --budget_;
    const unsigned roll = dice_.below(budget_ > 0 && nesting_ < 4 ? 20 : 13);
    if (roll < 2 && make_.variables.size() < Expressions::most_variables - 8) {
      return declare(local_name(), make_.any_type(), dice_.one_in(4) ? Phase::constant : Phase::run_time);
    }
    if (roll < 4) {
      make_.effects.writes |= 1;
      return line("SEE(" + make_.any(any_scalar(dice_, truth | integer), 2) + ");");
    }
    if (roll < 6 && !make_.functions.empty())
      return line(make_.call(dice_.any(make_.functions), 1).value_or("0") + ";");
    if (roll < 10 || (roll < 13 && nesting_ == 1 && !result_)) return line(change() + ";");
    if (roll < 13) return line(dice_.one_in(4) ? jump() : Text{"if (", condition(), ") ", jump()});
    if (roll < 15) return selection();
    return roll < 18 ? loop() : switch_statement();
  }

  std::string jump() {
    if (in_loop_ && dice_.one_in(2)) return "continue;";
    if (can_break_ && !dice_.one_in(5)) return "break;";
    if (result_) return "return " + value(*result_) + ";";
    return dice_.one_in(4) ? "return;" : change() + ";";
  }

  void selection() {
    line("if (" + condition() + ") {");
    statements(1 + dice_.below(2));
    if (dice_.one_in(2)) {
      line("} else {");
      statements(1 + dice_.below(2));
    }
    line("}");
  }

  void loop() {
    const std::string counter = local_name();
    // Others may read the counter, but not in the expressions that change it.
    const std::string bound = dice_.one_in(2) ? std::to_string(dice_.below(4)) : "(" + value(int_type) + " & 3)";
    const std::string also = dice_.one_in(3) ? " && " + condition() : "";
    const std::string step = dice_.one_in(3) ? ", " + change() : "";
    const std::string declared = "int " + counter + " = 0; ";
    const auto [head, foot] = dice_.any<std::pair<std::string, std::string>>({
        {"for (" + declared + counter + " < " + bound + also + "; ++" + counter + step + ") {", "}"},
        {"for (" + declared + "; " + counter + "++" + step + ") { if (" + counter + " >= " + bound + ") break; {",
         "} }"},
        {declared + "while (" + counter + "++ < " + bound + also + ") {", "}"},
        {declared + "do {", "} while (++" + counter + " < " + bound + also + ");"},
    });
    line(head);
    make_.variables.push_back({counter, int_type, false});
    const bool was_in_loop = std::exchange(in_loop_, true), could_break = std::exchange(can_break_, true);
    statements(1 + dice_.below(4));
    in_loop_ = was_in_loop;
    can_break_ = could_break;
    make_.variables.pop_back();
    line(foot);
  }

  void switch_statement() {
    line("switch (" + value(int_type) + " & 3) {");
    std::vector<std::string> labels = {"case 0:", "case 1:", "case 2:", "case 3:", "default:"};
    const bool could_break = std::exchange(can_break_, true);
    for (unsigned count = 1 + dice_.below(3); count > 0; --count) {
      std::string head;
      do {
        const auto label = labels.begin() + dice_.below(labels.size());
        head += *label + " ";
        labels.erase(label);
      } while (labels.size() >= count && dice_.one_in(4));
      line(head + "{");
      statements(1 + dice_.below(2));
      line(dice_.one_in(2) ? "} break;" : "}");
    }
    can_break_ = could_break;
    line("}");
  }

  Dice dice_;
  Expressions make_{dice_};
  Program program_;
  std::string first_stores_;
  std::optional<Type> result_;
  unsigned names_ = 0, nesting_ = 0, budget_ = 0;
  bool has_buffer_ = false, in_loop_ = false, can_break_ = false;
};

}  // namespace

Program make_program(uint64_t seed) { return ProgramWriter(seed).write(); }

std::string shader_of(std::span<const Program> programs, Spelling spelling) {
  std::string text = std::string(shader_head).append(form_macros), calls;
  text += spelling.hides_lengths ? "#define LENGTH(n) (n + all_inputs[8].x)\n" : "#define LENGTH(n) n\n";
  for (size_t i = 0; i < programs.size(); ++i) {
    for (const std::string& line : programs[i].lines) text += line + '\n';
    calls += "  hash = 0u; " + entry_name(programs[i].seed) + "(); hashes[" + std::to_string(i * lanes) +
             " + gl_LocalInvocationIndex] = hash;\n";
  }
  if (!spelling.has_doubles) {
    replace_all(text, "float64_t", "float");
    replace_all(text, "f64vec", "vec");
    replace_all(text, ".0lf", ".0");
    replace_all(text, ".5lf", ".5");
  }
  return text + "void main() {\n  inputs = all_inputs[gl_LocalInvocationIndex];\n" + calls + "}\n";
}

}  // namespace spvdsl::test::random

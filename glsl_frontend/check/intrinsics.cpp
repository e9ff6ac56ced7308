// GL_EXT_spirv_intrinsics: instructions, types, decorations and execution modes given by number.
#include <algorithm>

#include "check/declarations.hpp"
#include "check/expressions.hpp"

namespace spvdsl::glsl::detail {
namespace {

using RawOperands = ir::SmallList<ir::Operand>;

uint32_t parse_number(Checker& c, std::string_view role) {
  const Expr e = parse_conditional(c);
  const int64_t number = constant_integer(c, e, role);
  if (number < 0 || number > INT32_MAX) c.fail(e.at, "{} must be from 0 to 2147483647", role);
  return static_cast<uint32_t>(number);
}

std::string parse_string(Checker& c) { return string_of(c, parse_conditional(c), "this argument"); }

// "[" item ("," item)* "]"
template <class Parse>
void parse_list(Checker& c, Parse&& parse_item) {
  c.expect(TokenKind::left_bracket);
  do {
    parse_item();
  } while (c.accept(TokenKind::comma));
  c.expect(TokenKind::right_bracket);
}

// keyword "(" (name "=" value ","?)*
RawInstruction parse_named_arguments(Checker& c) {
  c.advance();
  c.expect(TokenKind::left_paren);
  RawInstruction raw;
  while (c.at(TokenKind::identifier) && c.peek(1).kind == TokenKind::equal) {
    const Token& name = c.advance();
    c.advance();
    if (c.text(name.name) == "extensions") {
      parse_list(c, [&] { raw.extensions.push_back(parse_string(c)); });
    } else if (c.text(name.name) == "capabilities") {
      parse_list(c, [&] { raw.capabilities.push_back(static_cast<spv::Capability>(parse_number(c, "a capability"))); });
    } else if (c.text(name.name) == "set") {
      raw.set = parse_string(c);
    } else if (c.text(name.name) == "id") {
      raw.code = parse_number(c, "an id");
      if (raw.code > UINT16_MAX) c.fail(name.location, "an instruction's id has 16 bits");
    } else {
      c.fail(name.location, "expected 'extensions', 'capabilities', 'set' or 'id', but found '{}'", name.name);
    }
    if (!c.accept(TokenKind::comma)) break;
  }
  return raw;
}

void meet_requirements(Checker& c, const RawInstruction& raw) {
  const auto merge = [](auto& all, const auto& more) {
    for (const auto& each : more) {
      if (std::ranges::find(all, each) == all.end()) all.push_back(each);
    }
  };
  merge(c.module.header.capabilities, raw.capabilities);
  merge(c.module.header.extensions, raw.extensions);
}

ir::Operand literal_of(Checker& c, const Expr& e) {
  if (e.category == Expr::Category::string)
    return {ir::Operand::Kind::text, c.module.add_text(string_of(c, e, "")).index};
  const ir::Value value = value_of(c, e);
  if (!c.module.is_constant(value) || !c.module[e.type].is_scalar() || c.module[e.type].bits > 32) {
    c.fail(e.at, "a literal operand must be a scalar constant of at most 32 bits");
  }
  return ir::literal(static_cast<uint32_t>(c.module.bits_of(value)));
}

/// A constant, or a variable of the module.
ir::Operand id_of(Checker& c, const Expr& e) {
  const ir::Value value = e.is_lvalue() ? e.id : value_of(c, e);
  if (c.module[value].phase == ir::Phase::run_time)
    c.fail(e.at, "this operand must be a constant or a global variable");
  return value;
}

// ("," conditional)* ")"
RawOperands parse_extra_operands(Checker& c, bool are_ids) {
  RawOperands operands;
  while (c.accept(TokenKind::comma)) operands.push_back((are_ids ? id_of : literal_of)(c, parse_conditional(c)));
  c.expect(TokenKind::right_paren);
  return operands;
}

// type | "spirv_id"? conditional
ir::Operand parse_type_operand(Checker& c) {
  if (starts_type(c) && (c.word() == Word::spirv_type || c.peek(1).kind != TokenKind::left_paren)) return parse_type(c);
  const bool is_id = c.at(TokenKind::identifier) && c.text(c.peek().name) == "spirv_id";
  if (is_id) c.advance();
  const Expr e = parse_conditional(c);
  return is_id || (e.category == Expr::Category::value && c.module[e.id].phase == ir::Phase::specialization)
             ? id_of(c, e)
             : literal_of(c, e);
}

/// SPIR-V forbids declaring a number type twice, so one that the IR knows must be that very type.
ir::TypeId known_type(Checker& c, spv::Op op, const RawOperands& operands) {
  const uint32_t bits = operands.empty() ? 0 : operands[0].word;
  const bool is_wide = bits == 16 || bits == 32 || bits == 64;
  if (op == spv::OpTypeBool) return ir::bool_type;
  if (op == spv::OpTypeInt && operands.size() == 2 && (is_wide || bits == 8))
    return c.module.integer(bits, operands[1].word != 0);
  if (op != spv::OpTypeFloat || operands.size() != 1 || !is_wide) return {};
  return c.module.floating(bits == 16   ? FloatFormat::float16
                           : bits == 32 ? FloatFormat::float32
                                        : FloatFormat::float64);
}

ir::Operand operand_of(Checker& c, const Parameter& parameter, const Expr& argument) {
  if ((parameter.traits & trait_literal) != 0) {
    return literal_of(c, value_expr(c, value_as(c, argument, parameter.type, "the argument"), argument.at));
  }
  if ((parameter.traits & trait_by_reference) == 0) return value_as(c, argument, parameter.type, "the argument");
  if (argument.is_lvalue() && argument.picked_count == 0) return argument.id;
  return c.b.variable(parameter.type, value_as(c, argument, parameter.type, "the argument"));
}

}  // namespace

void parse_spirv_qualifier(Checker& c, Qualifiers& qualifiers) {
  const auto op = static_cast<spv::Op>(c.info(c.peek().name).keyword.data);
  RawInstruction raw = parse_named_arguments(c);
  if (op == spv::OpExtInst) {
    c.expect(TokenKind::right_paren);
    c.raw_instructions.push_back(std::move(raw));
    qualifiers.instruction = static_cast<uint32_t>(c.raw_instructions.size());
    return;
  }
  meet_requirements(c, raw);
  const uint32_t number = parse_number(c, op == spv::OpVariable ? "a storage class" : "a decoration");
  const RawOperands operands = parse_extra_operands(c, op == spv::OpDecorateId);
  if (op == spv::OpVariable) {
    qualifiers.storage_class = static_cast<spv::StorageClass>(number);
  } else {
    c.module.decorate(qualifiers.decorations, static_cast<spv::Decoration>(number), operands);
  }
}

void parse_spirv_execution_mode(Checker& c) {
  const bool takes_ids = c.info(c.peek().name).keyword.data == spv::OpExecutionModeId;
  meet_requirements(c, parse_named_arguments(c));
  const auto mode = static_cast<spv::ExecutionMode>(parse_number(c, "an execution mode"));
  const RawOperands operands = parse_extra_operands(c, takes_ids);
  c.expect(TokenKind::semicolon);
  c.module.header.modes.push_back({mode, {operands.begin(), operands.end()}});
}

ir::TypeId parse_spirv_type(Checker& c) {
  const Checker::Nested nested(c);
  const Location at = c.here();
  const RawInstruction raw = parse_named_arguments(c);
  if (!raw.set.empty()) c.fail(at, "a spirv_type from an extended instruction set is not supported");
  if (raw.code == 0) c.fail(at, "spirv_type needs an id");
  meet_requirements(c, raw);
  RawOperands operands;
  while (!c.accept(TokenKind::right_paren)) {
    if (!operands.empty()) c.expect(TokenKind::comma);
    operands.push_back(parse_type_operand(c));
  }
  const auto op = static_cast<spv::Op>(raw.code);
  const ir::TypeId known = known_type(c, op, operands);
  return known ? known : c.module.opaque(op, operands);
}

void apply_spirv_decorations(Checker& c, ir::Decorations& list, const Qualifiers& qualifiers) {
  for (ir::Decorations each = qualifiers.decorations; each; each = c.module[each].next) {
    c.module.decorate(list, c.module[each].kind, c.module.operands(each).copy());
  }
}

Expr call_instruction(Checker& c, const UserFunction& function, const Call& call) {
  const RawInstruction& raw = c.raw_instructions[function.instruction - 1];
  meet_requirements(c, raw);
  RawOperands operands;
  const bool is_extended = !raw.set.empty();
  if (is_extended) {
    operands.push_back(raw.set == "GLSL.std.450"
                           ? ir::glsl_std_450
                           : ir::Operand{ir::Operand::Kind::import, c.module.add_text(raw.set).index});
    operands.push_back(ir::literal(raw.code));
  }
  for (size_t i = 0; i < call.size(); ++i) operands.push_back(operand_of(c, function.parameters[i], call[i]));
  const bool has_result = is_extended || function.result != ir::void_type;
  const ir::Value result = c.b.emit(is_extended ? spv::OpExtInst : static_cast<spv::Op>(raw.code),
                                    has_result ? function.result : ir::TypeId{}, operands);
  c.module.edit(result).marks |= ir::mark_opaque;
  ++c.effects;
  return value_expr(c, has_result ? result : ir::Value{}, call.at);
}

}  // namespace spvdsl::glsl::detail

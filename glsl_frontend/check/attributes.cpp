// Attributes in [[...]], on loops, selections and functions.
#include "check/declarations.hpp"
#include "check/expressions.hpp"

namespace spvdsl::glsl::detail {
namespace {

constexpr Since control_flow = with({"GL_EXT_control_flow_attributes"});
constexpr Since control_flow2 = with({"GL_EXT_control_flow_attributes2"});
constexpr Since function_control = with({"GL_EXT_function_control_attributes"});
constexpr Since uniform_flow = with({"GL_EXT_subgroup_uniform_control_flow"});
constexpr Since reconvergence = with({"GL_EXT_maximal_reconvergence"});
constexpr Since any_attribute{0, 0,
                              control_flow.extensions | control_flow2.extensions | function_control.extensions |
                                  uniform_flow.extensions | reconvergence.extensions};

constexpr uint32_t first_with_parameter = spv::LoopControlDependencyLengthShift;

struct AttributeRow {
  std::string_view name;
  uint32_t Attributes::* mask;
  uint32_t bit;
  const Since* since = &any_attribute;
};

constexpr AttributeRow attribute_rows[] = {
    {"flatten", &Attributes::selection, spv::SelectionControlFlattenMask},
    {"dont_flatten", &Attributes::selection, spv::SelectionControlDontFlattenMask},
    {"branch", &Attributes::selection, spv::SelectionControlDontFlattenMask},
    {"unroll", &Attributes::loop, spv::LoopControlUnrollMask},
    {"dont_unroll", &Attributes::loop, spv::LoopControlDontUnrollMask},
    {"loop", &Attributes::loop, spv::LoopControlDontUnrollMask},
    {"dependency_infinite", &Attributes::loop, spv::LoopControlDependencyInfiniteMask},
    {"dependency_length", &Attributes::loop, spv::LoopControlDependencyLengthMask},
    {"min_iterations", &Attributes::loop, spv::LoopControlMinIterationsMask},
    {"max_iterations", &Attributes::loop, spv::LoopControlMaxIterationsMask},
    {"iteration_multiple", &Attributes::loop, spv::LoopControlIterationMultipleMask},
    {"peel_count", &Attributes::loop, spv::LoopControlPeelCountMask},
    {"partial_count", &Attributes::loop, spv::LoopControlPartialCountMask},
    {"inline", &Attributes::function, spv::FunctionControlInlineMask, &function_control},
    {"noinline", &Attributes::function, spv::FunctionControlDontInlineMask, &function_control},
    {"subgroup_uniform_control_flow", &Attributes::entry, Attributes::uniform_control_flow, &uniform_flow},
    {"maximally_reconverges", &Attributes::entry, Attributes::maximal_reconvergence, &reconvergence},
};
constexpr NameIndex attribute_index(attribute_rows);

// name ("(" conditional ")")?
void parse_attribute(Checker& c, Attributes& attributes) {
  if (!c.at(TokenKind::identifier)) c.fail_expected("an attribute");
  const Token& name = c.advance();
  std::optional<int64_t> argument;
  if (c.accept(TokenKind::left_paren)) {
    argument = constant_integer(c, parse_conditional(c), "an attribute's argument");
    c.expect(TokenKind::right_paren);
  }
  const AttributeRow* row = attribute_index.find(c.context.names, name.name);
  const bool has_parameter = row != nullptr && row->mask == &Attributes::loop && row->bit >> first_with_parameter != 0;
  if (row == nullptr || argument.has_value() != has_parameter) {
    return c.warn(name.location, "the attribute '{}' is ignored: it is unknown, or has the wrong arguments",
                  c.text(name.name));
  }
  c.require(*row->since, in_any_stage, name.location, row->name);
  attributes.*row->mask |= row->bit;
  if (!has_parameter) return;
  const bool takes_zero =
      row->bit != spv::LoopControlDependencyLengthMask && row->bit != spv::LoopControlIterationMultipleMask;
  if (*argument < (takes_zero ? 0 : 1)) c.fail(name.location, "'{}' cannot be {}", name.name, *argument);
  attributes.loop_parameters[std::countr_zero(row->bit) - first_with_parameter] = static_cast<uint32_t>(*argument);
}

}  // namespace

bool starts_attributes(const Checker& c) {
  return c.at(TokenKind::left_bracket) && c.peek(1).kind == TokenKind::left_bracket;
}

// ("[[" attribute ("," attribute)* "]]")+
void parse_attributes(Checker& c, Attributes& attributes) {
  attributes.at = c.here();
  c.require(any_attribute, attributes.at, "an attribute");
  while (starts_attributes(c)) {
    c.advance();
    c.advance();
    do {
      parse_attribute(c, attributes);
    } while (c.accept(TokenKind::comma));
    c.expect(TokenKind::right_bracket);
    c.expect(TokenKind::right_bracket);
  }
  // Hints that contradict each other are allowed, but SPIR-V takes only one of each pair.
  const auto prefer = [](uint32_t& mask, uint32_t kept, uint32_t dropped) {
    mask &= (mask & kept) != 0 ? ~dropped : ~0U;
  };
  prefer(attributes.selection, spv::SelectionControlDontFlattenMask, spv::SelectionControlFlattenMask);
  prefer(attributes.loop, spv::LoopControlUnrollMask, spv::LoopControlDontUnrollMask);
  prefer(attributes.loop, spv::LoopControlDontUnrollMask,
         spv::LoopControlPeelCountMask | spv::LoopControlPartialCountMask);
  prefer(attributes.loop, spv::LoopControlDependencyLengthMask, spv::LoopControlDependencyInfiniteMask);
}

ir::SmallList<uint32_t> loop_control(const Attributes& attributes) {
  ir::SmallList<uint32_t> control{attributes.loop};
  for (uint32_t i = 0; i < attributes.loop_parameters.size(); ++i) {
    if ((attributes.loop >> (first_with_parameter + i) & 1) != 0) control.push_back(attributes.loop_parameters[i]);
  }
  return control;
}

}  // namespace spvdsl::glsl::detail

#include "random/types.hpp"

#include <algorithm>

namespace spvdsl::test::random {

std::string Type::name() const {
  if (is_array()) {
    std::string element = parts[0].name();
    return element.insert(std::min(element.find('['), element.size()), "[" + std::to_string(length) + "]");
  }
  if (is_aggregate()) return struct_name;
  const std::string word = kind == truth ? "bool" : kind == sint ? "int" : kind == uint ? "uint" : "float";
  if (length == 1) return width == 32 ? word : word + std::to_string(width) + "_t";
  const std::string prefix = width != 32 ? word[0] + std::to_string(width) : kind == real ? "" : word.substr(0, 1);
  return prefix + "vec" + std::to_string(length);
}

bool Type::holds(const Type& wanted, bool to_write) const {
  if (!is_aggregate()) return kind == wanted.kind && width == wanted.width && (!to_write || wanted.length <= length);
  return *this == wanted || std::ranges::any_of(parts, [&](const Type& part) { return part.holds(wanted, to_write); });
}

Type any_scalar(Dice& dice, unsigned kinds) {
  unsigned kind = 0;
  while ((kind & kinds) == 0) kind = dice.any({truth, sint, sint, uint, uint, real, real});
  if (kind == truth) return bool_type;
  return {kind, kind == real ? dice.any({16U, 32U, 32U, 64U}) : dice.any({8U, 16U, 32U, 32U, 32U, 64U})};
}

std::string any_literal(Dice& dice, const Type& scalar) {
  if (scalar.kind == truth) return dice.one_in(2) ? "true" : "false";
  if (scalar.kind == real) {
    const unsigned halves = dice.below(dice.one_in(2) ? 4 : 17);
    const std::string text = std::to_string(halves / 2) + (halves % 2 == 0 ? ".0" : ".5") +
                             (scalar.width == 16   ? "hf"
                              : scalar.width == 64 ? "lf"
                                                   : "");
    return dice.one_in(3) ? "(-" + text + ")" : text;
  }
  const uint64_t top = uint64_t{1} << (scalar.width - 1);
  const uint64_t bits = dice.any<uint64_t>({0, 1, 2, dice.below(9), dice.below(40), ~uint64_t{dice.below(3)}, top,
                                            top - 1, top >> dice.below(scalar.width), dice.bits()}) &
                        (top - 1 + top);
  const std::string sign = scalar.kind == uint ? "u" : "";
  if (scalar.width == 64 && bits < top) return std::to_string(bits) + sign + "l";
  if (scalar.width == 32 && bits < top) return std::to_string(bits) + sign;
  return scalar.name() + "(" + std::to_string(bits) + (scalar.width == 64 ? "ul)" : "u)");
}

}  // namespace spvdsl::test::random

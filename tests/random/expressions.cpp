#include "random/expressions.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace spvdsl::test::random {

/// Makes the operands of one operation.
class Expressions::Operands {
 public:
  Operands(Expressions& maker, bool ordered)
      : maker_(maker), ordered_(ordered), outer_(maker.unordered_), earlier_(std::exchange(maker.effects, {})) {}
  Operands(const Operands&) = delete;
  ~Operands() {
    maker_.unordered_ = outer_;
    maker_.effects |= earlier_;
    maker_.effects.writes |= targets_;
  }

  std::string value(const Type& type, unsigned depth) {
    if (!ordered_) maker_.unordered_ |= maker_.effects;
    return maker_.make(type, depth);
  }

  /// It is written after all operands are complete, so they may read it.
  std::optional<std::string> target(const Type& type, unsigned depth) {
    if (!ordered_) maker_.unordered_ |= maker_.effects;
    const std::optional<Place> found = maker_.place(type, true, depth);
    if (!found) return std::nullopt;
    targets_ |= found->variable;
    return found->text;
  }

  /// No later operand will write what has been named as a target.
  void guard_targets() { maker_.unordered_.reads |= targets_; }

 private:
  Expressions& maker_;
  bool ordered_;
  Effects outer_, earlier_;
  uint64_t targets_ = 0;
};

std::string Expressions::any(const Type& type, unsigned depth, Phase phase) {
  phase_ = phase;
  std::string text = make(type, depth);
  phase_ = Phase::run_time;
  return text;
}

std::optional<std::string> Expressions::change(unsigned depth) {
  for (int tries = 0; tries < 200; ++tries) {
    const Type type = any_type();
    const Form form = type.is_aggregate() ? dice_.any(aggregate_forms) : dice_.any(forms);
    if ((form.traits & writes) == 0 || !suits(form, type)) continue;
    if (auto text = filled(form, type, depth)) return text;
  }
  return std::nullopt;
}

std::optional<std::string> Expressions::call(const Function& function, unsigned depth) {
  const Effects& own = function.effects;
  if ((own.reads & unordered_.writes) != 0 || (own.writes & (unordered_.reads | unordered_.writes)) != 0) return {};
  Operands operands(*this, true);
  std::string list;
  for (const Parameter& each : function.parameters) {
    if (!list.empty()) list += ", ";
    if (!each.is_written()) {
      list += "NOW(" + Type{.parts = {each.type}}.name() + ", " + operands.value(each.type, depth) + ")";
      continue;
    }
    const std::optional<std::string> target = operands.target(each.type, depth);
    if (!target) return std::nullopt;
    operands.guard_targets();
    list += *target;
  }
  effects |= own;
  return function.name + "(" + list + ")";
}

Type Expressions::any_type() {
  if (!palette.empty() && !dice_.one_in(6)) return dice_.any(palette);
  return scalar_of(any_kind).resized(dice_.any({1, 1, 1, 2, 3, 4}));
}

Type Expressions::scalar_of(unsigned kinds) {
  const Type known = palette.empty() ? Type{} : dice_.any(palette);
  return (known.kind & kinds) != 0 && !dice_.one_in(4) ? known.resized(1) : any_scalar(dice_, kinds);
}

std::string Expressions::make(const Type& type, unsigned depth) {
  if (depth > 0 && phase_ == Phase::run_time && !functions.empty() && !dice_.one_in(3)) {
    const Function function = dice_.any(functions);
    if (function.result.holds(type, false)) {
      Operands operands(*this, false);
      if (const auto text = call(function, depth - 1)) return *text + path(function.result, type, false, 0);
    }
  }
  if (depth > 0 && !dice_.one_in(type.is_aggregate() ? 2 : 6)) {
    for (int tries = 0; tries < 100; ++tries) {
      const Form form = type.is_aggregate() ? dice_.any(aggregate_forms) : dice_.any(forms);
      if (!suits(form, type)) continue;
      if (const auto text = filled(form, type, depth - 1)) return *text;
    }
  }
  if (!dice_.one_in(4)) {
    if (const std::optional<Place> found = place(type, false, depth)) return found->text;
    if (phase_ == Phase::run_time && !type.is_aggregate() && dice_.one_in(2)) {
      return type.name() + "(inputs." + dice_.any({"x", "y", "z", "w"}) + ((type.kind & integer) != 0 ? ")" : " % 3u)");
    }
  }
  return type.length == 1 && !type.is_aggregate() ? any_literal(dice_, type) : constructed(type, depth / 2);
}

std::string Expressions::constructed(const Type& type, unsigned depth) {
  Operands operands(*this, false);
  std::string list;
  for (size_t i = 0; i < (type.length == 0 ? type.parts.size() : type.length); ++i) {
    list += i == 0 ? "" : ", ";
    list += operands.value(!type.is_aggregate() ? type.resized(1) : type.parts[type.is_array() ? 0 : i], depth);
  }
  return type.name() + "(" + list + ")";
}

bool Expressions::suits(const Form& form, const Type& type) const {
  const auto has = [&](Trait trait) { return (form.traits & trait) != 0; };
  if (phase_ != Phase::run_time && has(writes)) return false;
  if (phase_ == Phase::specialization && !has(specializes)) return false;
  return type.is_aggregate() || ((form.kinds & type.kind) != 0 && !has(type.length == 1 ? vectors : scalars) &&
                                 (!has(only_32_bits) || type.width == 32) && (!has(only_wide) || type.width >= 32));
}

Type Expressions::operand_type(char letter, const Type& result) {
  switch (letter) {
    case 'S': return result.resized(1);
    case '2': return result.resized(2);
    case 'L': return result.resized(2 + dice_.below(3));
    case 'B': return bool_type;
    case 'I': return int_type;
    case 'V': return bool_type.resized(result.length);
    case 'U': return uint_type.resized(result.length);
    case 'N': return scalar_of(integer).resized(result.length);
    case 'F': return scalar_of(real).resized(result.length);
    case 'A': return scalar_of(phase_ == Phase::specialization ? integer : number).resized(result.length);
    case 'Z': return any_type();
    case 'M': {
      const Type other = scalar_of(result.kind == real ? real : integer);
      const bool converts = other.width < result.width || (other.width == result.width && result.kind == uint);
      return (converts ? other : result).resized(dice_.one_in(3) ? 1 : result.length);
    }
    default: return result;
  }
}

std::optional<std::string> Expressions::filled(const Form& form, const Type& type, unsigned depth) {
  Operands operands(*this, (form.traits & in_order) != 0);
  std::map<char, Type> chosen;
  std::string text, target;
  for (size_t i = 0; i < form.pattern.size(); ++i) {
    const char sign = form.pattern[i];
    const char letter = sign == '#' || sign == '$' ? form.pattern[++i] : '\0';
    if (letter == '\0') {
      text += sign;
    } else if (sign == '#') {
      text += letter == 'W' ? std::to_string(type.width - 1) : operand_type(letter, type).name();
    } else if (letter == 'P' || letter == 'Q') {
      const std::optional<std::string> found = operands.target(type, letter == 'P' ? depth + 1 : 0);
      if (!found) return std::nullopt;
      text += target = *found;
    } else if (letter == 'q') {
      text += target;
    } else {
      text += operands.value(chosen.emplace(letter, operand_type(letter, type)).first->second, depth);
    }
  }
  return text;
}

std::optional<Expressions::Place> Expressions::place(const Type& type, bool to_write, unsigned depth) {
  const uint64_t barred = unordered_.writes | (to_write ? unordered_.reads : 0);
  std::vector<size_t> candidates;
  for (size_t i = 0; i < variables.size(); ++i) {
    const Variable& each = variables[i];
    const bool is_usable = (barred >> i & 1) == 0 && each.phase <= phase_ && (each.writable || !to_write);
    if (is_usable && each.type.holds(type, to_write)) candidates.push_back(i);
  }
  if (candidates.empty()) return std::nullopt;
  const size_t chosen = dice_.any(candidates);
  const Operands indices(*this, false);
  effects.reads |= uint64_t{1} << chosen;
  return Place{variables[chosen].name + path(variables[chosen].type, type, to_write, depth), uint64_t{1} << chosen};
}

std::string Expressions::path(const Type& from, const Type& to, bool to_write, unsigned depth) {
  if (from == to && (from.is_aggregate() || !dice_.one_in(5))) return "";
  if (from.is_array()) {
    const std::string first = index(from.length, depth);
    return first + path(from.parts[0], to, to_write, depth);
  }
  if (from.is_aggregate()) {
    unsigned member = dice_.below(from.parts.size());
    while (!from.parts[member].holds(to, to_write)) member = dice_.below(from.parts.size());
    return ".m" + std::to_string(member) + path(from.parts[member], to, to_write, depth);
  }
  if (to.length == 1 && from.length > 1 && dice_.one_in(2)) return index(from.length, depth);
  const unsigned length =
      dice_.one_in(4) ? to.length + dice_.below(1 + std::max(from.length, to.length) - to.length) : to.length;
  std::string unused = std::string("xyzw", from.length), swizzle = ".";
  while (swizzle.size() <= length) {
    const unsigned at = dice_.below(unused.size());
    swizzle += unused[at];
    if (to_write) unused.erase(at, 1);
  }
  return swizzle + path(to.resized(length), to, to_write, depth);
}

std::string Expressions::index(unsigned length, unsigned depth) {
  if (depth == 0 || dice_.one_in(2)) return "[" + std::to_string(dice_.below(length)) + "]";
  unordered_ |= effects;
  const std::string divisor = std::to_string(length) + "u";
  return "[" + make(uint_type, depth - 1) + " % " + (phase_ == Phase::run_time ? "LENGTH(" + divisor + ")" : divisor) +
         "]";
}

}  // namespace spvdsl::test::random

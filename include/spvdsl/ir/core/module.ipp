#include "spvdsl/ir/core/module.hpp"

#include <utility>

namespace spvdsl::detail::ir {

SPVDSL_INLINE Module::Module() : structs_(1) {
  // Room for a typical kernel. Entry 0 of each array stands for "none".
  const auto start = [](auto& array, size_t room) {
    array.reserve(room);
    array.push_back({});
  };
  start(types_, 96);
  start(instructions_, 1024);
  start(details_, 1024);
  start(operands_, 2048);
  start(decorations_, 32);
  start(regions_, 64);
  start(functions_, 16);
  start(texts_, 1000);
  structs_.reserve(16);
  globals.reserve(32);
  intern({.kind = Kind::void_type});
  intern({.kind = Kind::boolean});
  intern({.kind = Kind::integer, .bits = 32, .is_signed = true});
  intern({.kind = Kind::integer, .bits = 32});
  intern({.kind = Kind::floating, .bits = 32});
}

SPVDSL_INLINE void Module::refuse(const char* reason) const { refuse(std::string(reason), place); }

SPVDSL_INLINE void Module::refuse(std::initializer_list<MessagePart> reason) const {
  std::string text;
  for (const MessagePart& part : reason) {
    switch (part.kind) {
      case MessagePart::Kind::text: text += part.text; break;
      case MessagePart::Kind::signed_number: text += std::to_string(static_cast<int64_t>(part.number)); break;
      case MessagePart::Kind::unsigned_number: text += std::to_string(part.number); break;
      case MessagePart::Kind::type: text += name_of(TypeId{static_cast<uint32_t>(part.number)}); break;
    }
  }
  refuse(std::move(text), place);
}

SPVDSL_INLINE void Module::refuse(std::string reason) const { refuse(std::move(reason), place); }

SPVDSL_INLINE void Module::refuse(std::string reason, Place at) const {
  throw Refusal(reason, std::string((*this)[at.file]), at.line, at.column);
}

SPVDSL_INLINE Text Module::store_text(std::string_view text) {
  const Text added{static_cast<uint32_t>(texts_.size())};
  // The text may be one of this module's own, which growing would move.
  const std::string copy(texts_.has_room(text.size() + 1) ? std::string_view() : text);
  texts_.append(copy.empty() ? text : copy);
  texts_.push_back('\0');
  return added;
}

SPVDSL_INLINE Value Module::add(spv::Op op, TypeId type, Operands operands, Phase phase) {
  const Slice stored = store(operands);
  *instructions_.extend(1) = {static_cast<uint16_t>(op), phase, 0, type, stored, {}};
  *details_.extend(1) = {place, {}, {}};
  return {value_count() - 1};
}

SPVDSL_INLINE Value Module::add_and_insert(RegionId region, Value after, spv::Op op, TypeId type, Operands operands) {
  const Value added = add(op, type, operands);
  insert(region, after, added);
  return added;
}

SPVDSL_INLINE bool Module::holds(Slice slice, Operands operands) const {
  if (slice.size != operands.size()) return false;
  for (uint32_t i = 0; i < slice.size; ++i) {
    if (operands_[slice.first + i] != operands[i]) return false;
  }
  return true;
}

SPVDSL_HOT uint32_t hash_of_value(spv::Op op, TypeId type, Operands operands) {
  uint32_t hash = mix_hash(static_cast<uint32_t>(op) << 16U, type.index);
  for (const Operand operand : operands) hash = mix_hash(hash, operand.word);
  return hash;
}

SPVDSL_INLINE Value Module::intern(spv::Op op, TypeId type, Operands operands, Phase phase) {
  const uint32_t hash = hash_of_value(op, type, operands);
  const Value found{value_table_.find(hash, [&](uint32_t index) {
    const Instruction& other = instructions_[index];
    return other.op() == op && other.type == type && holds(other.operands, operands);
  })};
  return found ? found : add_interned(hash, op, type, operands, phase);
}

SPVDSL_INLINE Value Module::add_interned(uint32_t hash, spv::Op op, TypeId type, Operands operands, Phase phase) {
  const Value added = add(op, type, operands, phase);
  value_table_.insert(hash, added.index);
  return added;
}

SPVDSL_INLINE Value Module::constant(TypeId scalar, uint64_t bits) {
  const Type& type = types_[scalar.index];
  if (!type.is_scalar()) refuse({"a number cannot be a ", scalar});
  if (type.kind == Kind::boolean) {
    bits = bits != 0 ? 1 : 0;
  } else if (type.bits < 64) {
    bits &= (uint64_t{1} << type.bits) - 1;
  }
  const std::array words{literal(static_cast<uint32_t>(bits)), literal(static_cast<uint32_t>(bits >> 32U))};
  const uint32_t hash = hash_of_value(spv::OpConstant, scalar, words);
  const Value found{value_table_.find(hash, [&](uint32_t index) {
    const Instruction& other = instructions_[index];
    return other.op() == spv::OpConstant && other.type == scalar && bits_of(Value{index}) == bits;
  })};
  return found ? found : add_interned(hash, spv::OpConstant, scalar, words, Phase::constant);
}

SPVDSL_INLINE Value Module::number(TypeId scalar, double value) {
  const Type type = (*this)[scalar];
  if (type.of_floats()) return constant(scalar, encode_float(type.format, value));
  if (type.of_bools()) return boolean(value != 0);
  // Converting what is out of range is undefined on the device, and must not be so here.
  constexpr double two_to_63 = 9223372036854775808.0;
  if (value >= 2 * two_to_63) return constant(scalar, ~uint64_t{0});
  if (value >= 0) return constant(scalar, static_cast<uint64_t>(value));
  return constant(scalar, static_cast<uint64_t>(static_cast<int64_t>(value > -two_to_63 ? value : -two_to_63)));
}

SPVDSL_INLINE Value Module::zero(TypeId id) {
  const Type type = (*this)[id];
  if (type.is_scalar()) return constant(id, 0);
  if (type.kind == Kind::matrix || (type.is_vector() && !type.is_long_vector())) {
    const Operand part = zero(type.element);
    const Operand parts[] = {part, part, part, part};
    return intern(spv::OpCompositeConstruct, id, Operands(parts, type.length), Phase::constant);
  }
  if (type.is_vector() || type.is_cooperative()) {
    return intern(spv::OpCompositeConstructReplicateEXT, id, {zero(type.element)}, Phase::constant);
  }
  if ((type.contents & (holds_runtime_array | holds_address | holds_opaque)) != 0 || type.kind == Kind::void_type) {
    refuse({"there is no zero of type ", id});
  }
  return intern(spv::OpConstantNull, id, {}, Phase::constant);
}

SPVDSL_INLINE uint64_t Module::bits_of(Value constant) const {
  const OperandView words = operands(constant);
  return words[0].word | (uint64_t{words[1].word} << 32U);
}

SPVDSL_INLINE int64_t Module::integer_of(Value constant) const {
  const Type& type = types_[type_id(constant).index];
  const unsigned spare = type.is_signed ? 64U - type.bits : 0;
  return static_cast<int64_t>(bits_of(constant) << spare) >> spare;
}

SPVDSL_INLINE double Module::real_of(Value constant) const {
  const Type type = type_of(constant);
  if (type.of_floats()) return decode_float(type.format, bits_of(constant));
  return type.is_signed ? static_cast<double>(integer_of(constant)) : static_cast<double>(bits_of(constant));
}

SPVDSL_INLINE void Module::decorate(Decorations& list, spv::Decoration kind, Operands operands) {
  decorations_.push_back({kind, store(operands), list});
  list = {static_cast<uint32_t>(decorations_.size() - 1)};
}

SPVDSL_INLINE std::optional<uint32_t> Module::find_decoration(Decorations list, spv::Decoration kind) const {
  for (; list; list = (*this)[list].next) {
    if ((*this)[list].kind == kind) return operands(list).empty() ? 0 : operands(list)[0].word;
  }
  return std::nullopt;
}

SPVDSL_INLINE RegionId Module::add_region() {
  regions_.push_back({});
  return {region_count() - 1};
}

SPVDSL_INLINE void Module::splice(RegionId from, Value after, RegionId to) {
  const Value first = std::exchange(after ? edit(after).next : edit(from).first, {});
  if (!first) return;
  Region& target = edit(to);
  (target.last ? edit(target.last).next : target.first) = first;
  target.last = std::exchange(edit(from).last, after);
}

SPVDSL_INLINE void Module::insert_all(RegionId region, Value after, RegionId from) {
  splice(region, after, from);
  splice(from, {}, region);
}

SPVDSL_INLINE FunctionId Module::add_function(std::string_view name, TypeId result, List<TypeId> parameters) {
  constexpr size_t most_parameters = 255;
  if (parameters.size() > most_parameters) refuse("a function can have at most 255 parameters");
  functions_.push_back(
      {add_text(name), result, add_region(), Value{value_count()}, static_cast<uint32_t>(parameters.size())});
  for (const TypeId parameter : parameters) add(spv::OpFunctionParameter, parameter, {});
  return {function_count() - 1};
}

SPVDSL_INLINE std::vector<FunctionId> Module::reachable_functions() const {
  // Depth first, with a stack of our own: call chains may be longer than the thread's stack allows.
  enum State : uint8_t { unseen, open, done };
  Pool<State> states(function_count());
  std::vector<FunctionId> order;
  Pool<FunctionId> stack;
  order.reserve(function_count());
  stack.push_back(header.entry);
  while (!stack.empty()) {
    const FunctionId function = stack.back();
    if (State& state = states[function.index]; state != unseen) {
      if (std::exchange(state, done) == open) order.push_back(function);
      stack.pop_back();
      continue;
    }
    states[function.index] = open;
    walk((*this)[function].body, [&](Value id) {
      for (const Operand operand : operand_list(id)) {
        if (operand.kind != Operand::Kind::function || states[operand.word] == done) continue;
        if (states[operand.word] == open) {
          refuse("'" + std::string((*this)[(*this)[operand.function()].name]) + "' is recursive", details(id).place);
        }
        stack.push_back(operand.function());
      }
    });
  }
  return order;
}

}  // namespace spvdsl::detail::ir

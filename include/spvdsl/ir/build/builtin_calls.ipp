#include "spvdsl/ir/build/builtins.hpp"
#include "spvdsl/ir/build/defined_math.hpp"
#include "spvdsl/ir/build/expr.hpp"
#include "spvdsl/ir/build/synchronization.hpp"

namespace spvdsl::detail::ir {

inline uint16_t opcode_of(const Match& call) {
  const Opcodes& op = call.row->op;
  uint16_t chosen = op.floating;
  if (call.generic == Scalar::boolean) {
    chosen = op.boolean;
  } else if (call.generic < Scalar::f16) {
    chosen = static_cast<unsigned>(call.generic) % 2 == 1 ? op.sint : op.uint;
  }
  return chosen != 0 ? chosen : op.floating;
}

inline Value instruction_for(Builder& b, uint16_t opcode, bool is_extended, TypeId type, Values arguments) {
  SmallList<Operand> operands;
  if (is_extended) operands.append({glsl_std_450, literal(opcode)});
  for (const Value argument : arguments) operands.push_back(argument);
  const spv::Op op = is_extended ? spv::OpExtInst : static_cast<spv::Op>(opcode);
  if (type != void_type) return b.compute(op, type, operands);
  b.emit(op, {}, operands);
  return {};
}

inline Results call_for_pair(Builder& b, const Match& call, Values arguments) {
  const Expansion expansion = call.row->expansion;
  const TypeId second = call.signature.params[arguments.size()];
  const TypeId pair = b.module.structure({.members = {{b.module.type_id(arguments[0])}, {second}}});
  const Value both = instruction_for(b, opcode_of(call), expansion == Expansion::extended_pair, pair, arguments);
  const Value low = b.extract(both, 0U);
  const Value high = b.extract(both, 1U);
  return expansion == Expansion::high_and_low ? Results{{}, {high, low}} : Results{low, {high}};
}

/// bitCount, findLSB and findMSB.
inline Expr query_bits(uint16_t opcode, Expr x) {
  const Type type = x.type();
  const bool counts = opcode == spv::OpBitCount;
  const TypeId result = x.module().integer(type.bits, true);
  if (type.bits == 32) {
    return x.with(
        instruction_for(x.builder(), opcode, !counts, x.module().with_scalar(x.type_id(), int_type), {x.id()}));
  }
  if (type.bits < 32) {
    const Expr extended = counts ? x.to(x.module().integer(type.bits, false)) : x;
    return query_bits(opcode, extended.to(x.module().integer(32, type.is_signed))).to(result);
  }
  if (opcode == GLSLstd450FindSMsb) return query_bits(GLSLstd450FindUMsb, x ^ (x >> 63));
  const Expr low = query_bits(opcode, x.to(uint_type));
  const Expr high = query_bits(opcode, (x >> 32).to(uint_type));
  if (counts) return (low + high).to(result);
  const Expr high_counts = high >= 0;
  const Expr in_high = opcode == GLSLstd450FindILsb ? high_counts & (low < 0) : high_counts;
  return choose(in_high, high + 32, low).to(result);
}

inline Expr wide_bit_field(uint16_t opcode, Expr x, Values arguments) {
  if (opcode == spv::OpBitReverse) {
    const auto reversed = [&](Expr half) {
      return x.with(x.builder().compute(spv::OpBitReverse, half.type_id(), {half.id()}))
          .to(x.module().scalar_of(x.type_id()));
    };
    const Expr high = reversed(x.to(uint_type)) << 32;
    return high | reversed((x >> 32).to(uint_type));
  }
  const Expr offset = x.with(arguments[arguments.size() - 2]);
  const Expr count = x.with(arguments[arguments.size() - 1]);
  const Expr spare = count.like(64) - count;
  const Expr empty = equal(count, 0);
  if (opcode != spv::OpBitFieldInsert) {
    const Expr field = (x << (spare - offset)) >> spare;
    return x.with(x.builder().select(empty, x.module().zero(x.type_id()), field));
  }
  const Expr ones = x.with(x.module().constant(x.module().integer(64, false), ~uint64_t{0}));
  const Expr mask = ((ones >> spare) << offset).to(x.module().scalar_of(x.type_id()));
  return x.with(x.builder().select(empty, x, x ^ ((x ^ (x.with(arguments[1]) << offset)) & mask)));
}

inline Expr bit_field(uint16_t opcode, Expr x, Values arguments) {
  const Type type = x.type();
  if (type.bits == 64) return wide_bit_field(opcode, x, arguments);
  const TypeId word = x.module().integer(32, type.is_signed);
  SmallList<Value> widened;
  for (const Value argument : arguments) {
    widened.push_back(x.module().type_id(argument) == x.type_id() ? x.with(argument).to(word) : argument);
  }
  Expr result = x.with(instruction_for(x.builder(), opcode, false, x.module().type_id(widened[0]), widened));
  if (opcode == spv::OpBitReverse && type.bits < 32) result = result >> (32 - type.bits);
  return result.to(x.module().scalar_of(x.type_id()));
}

inline Value subgroup_operation(Builder& b, const Match& call, Values arguments) {
  const Builtin& row = *call.row;
  SmallList<Operand> operands{b.module.u32(spv::ScopeSubgroup)};
  if (row.expansion == Expansion::subgroup && row.extra != 0) operands.push_back(literal(row.extra - 1U));
  for (const Value argument : arguments) operands.push_back(argument);
  if (row.expansion == Expansion::quad_swap) operands.push_back(b.module.u32(row.extra));
  return b.emit_checked(static_cast<spv::Op>(opcode_of(call)), call.signature.result, operands);
}

inline Value multiply_components(Builder& b, Value x, Value y) {
  const TypeId type = b.module.type_id(x);
  SmallList<Value> columns;
  for (uint32_t i = 0; i < b.module[type].length; ++i) {
    const Value column = b.extract(x, i);
    columns.push_back(b.binary(Binary::multiply, column, b.extract(y, i)));
  }
  return b.construct(type, columns);
}

inline Value dot_product(Builder& b, TypeId type, Value x, Value y) {
  if (!b.module.type_of(x).is_scalar()) return dot_of_vectors(b, x, y);
  if (!b.module[type].of_small_floats()) return b.binary(Binary::multiply, x, y);
  const Expr wide = Expr(b, x).to(float_type);
  return (wide * Expr(b, y).to(float_type)).to(type);
}

inline Value call_for_value(Builder& b, const Match& call, Values arguments) {
  const Builtin& row = *call.row;
  const TypeId type = call.signature.result;
  const uint16_t opcode = opcode_of(call);
  switch (row.expansion) {
    case Expansion::bitcast: return b.bitcast(arguments[0], type);
    case Expansion::binary: return b.binary(static_cast<Binary>(opcode), arguments[0], arguments[1]);
    case Expansion::complement: return b.unary(Unary::complement, arguments[0]);
    case Expansion::select: return b.select(arguments[2], arguments[1], arguments[0]);
    case Expansion::dot: return dot_product(b, type, arguments[0], arguments[1]);
    case Expansion::by_column: return multiply_components(b, arguments[0], arguments[1]);
    case Expansion::bit_query: return query_bits(opcode, {b, arguments[0]});
    case Expansion::bit_field: return bit_field(opcode, {b, arguments[0]}, arguments);
    case Expansion::subgroup:
    case Expansion::quad_swap: return subgroup_operation(b, call, arguments);
    case Expansion::atomic: return atomic(b, static_cast<spv::Op>(opcode), arguments);
    case Expansion::clock: return b.emit(spv::OpReadClockKHR, type, {b.module.u32(row.extra)});
    case Expansion::control_barrier:
    case Expansion::memory_barrier: {
      const spv::Op op = row.expansion == Expansion::control_barrier ? spv::OpControlBarrier : spv::OpMemoryBarrier;
      arguments.empty() ? plain_barrier(b, op, static_cast<spv::Scope>(row.extra), opcode)
                        : barrier_with(b, op, arguments);
      return {};
    }
    case Expansion::extended:
      if (b.module.header.float_rules != FloatRules::fast) {
        if (const Value defined = as_in_cmath(b, static_cast<GLSLstd450>(opcode), arguments)) return defined;
      }
      return instruction_for(b, opcode, true, type, arguments);
    default: return instruction_for(b, opcode, false, type, arguments);
  }
}

SPVDSL_INLINE Results call(Builder& b, Overloads overloads, Values arguments) {
  const Match found = match(b.module, overloads, arguments);
  const Builtin& row = *found.row;
  SmallList<Value> broadcast;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const TypePattern pattern = row.params[i];
    if (pattern.passing == Passing::constant && !b.module.is_static(arguments[i])) {
      b.module.refuse({"argument ", i + 1, " of '", row.name, "' must be a constant"});
    }
    const bool widens = pattern.shape == Shape::or_scalar && b.module.type_of(arguments[i]).is_scalar();
    broadcast.push_back(widens ? b.splat(found.signature.result, arguments[i]) : arguments[i]);
  }
  if (row.expansion >= Expansion::core_pair && row.expansion <= Expansion::high_and_low)
    return call_for_pair(b, found, broadcast);
  return {call_for_value(b, found, broadcast)};
}

}  // namespace spvdsl::detail::ir

// Lowers 64-bit integers. Each becomes a uvec2, low word first, and a vector of them an array of those. The arithmetic
// is in word_pairs.hpp, and gives the same bits. No block holds one any more: lower_to_words has seen to that.
#include <bit>

#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/lower/numeric/word_pairs.hpp"
#include "spvdsl/passes/lower/widths.hpp"

namespace spvdsl::detail::passes {

inline bool is_wide_switch(const ir::Module& module, Value id) {
  return module[id].op() == spv::OpSwitch && is_wide_integer(module.type_of(ir::input(module, id, Role::selector)));
}

/// Makes a switch choose by the number of the label that its selector equals. The cursor stands before it.
inline void number_the_labels(ir::Builder& b, Value id) {
  ir::Module& module = b.module;
  const Expr selector(b, ir::input(module, id, Role::selector));
  Expr chosen(b, module.u32(0));
  uint32_t count = 0;
  module.for_each(module.regions_of(id)[0], [&](Value label) {
    for (uint32_t i = ir::position_of(spv::OpLabel, Role::labels); i < module.operands(label).size(); ++i) {
      const Expr number = chosen.like(++count);
      chosen = choose(equal(selector, module.bits_of(module.operands(label).value(i))), number, chosen);
      module.set_operand(label, i, number.id());
    }
  });
  module.set_operand(id, ir::position_of(spv::OpSwitch, Role::selector), chosen.id());
}

inline ir::Module with_narrow_switches(ir::Module module) {
  ir::Builder b(module);
  for (ir::RegionId region{1}; region.index < module.region_count(); ++region.index) {
    Value before;
    module.for_each(region, [&](Value id) {
      b.cursor = {region, std::exchange(before, id)};
      if (is_wide_switch(module, id)) number_the_labels(b, id);
    });
  }
  return module;
}

class WideIntegerLowering final : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  struct Division {
    WordPair quotient, remainder;
  };

  bool is_wide(Value old) const { return is_wide_integer(in.type_of(old)); }
  uint32_t count_of(Value old) const { return in.type_of(old).is_vector() ? in.type_of(old).length : 1; }

  TypeId rewrite_type(TypeId old) override {
    const ir::Type source = in[old];
    if (source.kind == ir::Kind::pointer && is_wide_integer(in[ir::innermost(in, source.element)]) &&
        (source.storage == spv::StorageClassInput || source.storage == spv::StorageClassOutput)) {
      out.refuse("64-bit inputs and outputs of a stage cannot be lowered: they need int64");
    }
    if (const auto image = ir::image_in(in, old); image && is_wide_integer(in[image->scalar])) {
      out.refuse("an image of 64-bit integers cannot be lowered: it needs int64");
    }
    if (!is_wide_integer(source)) return copy_type(old);
    const TypeId pair = out.vector(ir::uint_type, 2);
    return source.is_scalar() ? pair : out.array(pair, source.length);
  }

  /// Component `i` of a value. A scalar serves for every component.
  Expr part(Value old, uint32_t i) { return in.type_of(old).is_vector() ? value(old)[i] : value(old); }
  WordPair pair(Value old, uint32_t i) { return WordPair::of(part(old, i)); }
  /// A count, an index or the like, which has no use for a high word.
  Expr low_word(Value old, uint32_t i) { return is_wide(old) ? pair(old, i).low : part(old, i).to(ir::uint_type); }

  template <class Component>
  Value each_component(Value old, Component&& component) {
    ir::SmallList<Value> parts;
    for (uint32_t i = 0; i < count_of(old); ++i) parts.push_back(component(i));
    return b.construct(type(in.type_id(old)), parts);
  }

  Division divide(WordPair x, WordPair y) {
    if (const auto known = y.known(); known && std::has_single_bit(*known)) {
      const WordPair mask = x.like(*known - 1);
      return {shifted_right(x, u32(static_cast<uint32_t>(std::countr_zero(*known))), false),
              {x.low & mask.low, x.high & mask.high}};
    }
    if (!long_division_) {
      const TypeId words = out.vector(ir::uint_type, 2);
      long_division_ = out.add_function("divide64", out.vector(ir::uint_type, 4), {words, words});
      const ir::Function made = out[long_division_];
      b.inside(made.body, [&] {
        const WordPair dividend = WordPair::of(expr(made.parameter(0)));
        record_long_division(dividend, WordPair::of(expr(made.parameter(1))));
      });
    }
    const Expr both = expr(b.call(long_division_, {x.joined(), y.joined()}));
    return {{both[0U], both[1U]}, {both[2U], both[3U]}};
  }

  WordPair divide_signed(spv::Op op, WordPair x, WordPair y) {
    const WordPair dividend = magnitude_of(x);
    const Division sizes = divide(dividend, magnitude_of(y));
    const Expr signs_differ = (x.high ^ y.high).as(ir::int_type) < 0;
    if (op == spv::OpSDiv) return choose(signs_differ, -sizes.quotient, sizes.quotient);
    const WordPair negated = -sizes.remainder;
    const WordPair remainder = choose(x.is_negative(), negated, sizes.remainder);
    if (op == spv::OpSRem) return remainder;
    const Expr is_on_other_side = signs_differ & ~remainder.is_zero();
    return choose(is_on_other_side, remainder + y, remainder);
  }

  WordPair apply_extended(Value old, uint32_t i) {
    const ir::OperandView arguments = ir::operands_from(in, old, Role::arguments);
    const WordPair x = pair(arguments.value(0), i);
    const uint32_t which = ir::operand(in, old, Role::instruction).word;
    const bool is_signed = which == GLSLstd450SMin || which == GLSLstd450SMax || which == GLSLstd450SClamp;
    const auto bounded = [&](WordPair number, uint32_t position, bool from_below) {
      const WordPair bound = pair(arguments.value(position), i);
      return choose(from_below ? is_less(number, bound, is_signed) : is_less(bound, number, is_signed), bound, number);
    };
    switch (which) {
      case GLSLstd450SAbs: return magnitude_of(x);
      case GLSLstd450SSign: {
        const Expr sign = (x.high.as(ir::int_type) >> 31).as(ir::uint_type);
        return {sign | (~x.is_zero()).to(ir::uint_type), sign};
      }
      case GLSLstd450SMin:
      case GLSLstd450UMin: return bounded(x, 1, false);
      case GLSLstd450SMax:
      case GLSLstd450UMax: return bounded(x, 1, true);
      case GLSLstd450SClamp:
      case GLSLstd450UClamp: return bounded(bounded(x, 1, true), 2, false);
      default: refuse(old);
    }
  }

  WordPair apply(Value old, uint32_t i) {
    const spv::Op op = in[old].op();
    if (op == spv::OpExtInst) return apply_extended(old, i);
    const WordPair x = pair(ir::input(in, old, Role::x), i);
    if (op == spv::OpSNegate) return -x;
    if (op == spv::OpNot) return {~x.low, ~x.high};
    if (!ir::has_operand(in, old, Role::y)) refuse(old);
    const Value second = ir::input(in, old, Role::y);
    if (op == spv::OpShiftLeftLogical) return shifted_left(x, low_word(second, i));
    if (group_of(old) == Group::shift) return shifted_right(x, low_word(second, i), op == spv::OpShiftRightArithmetic);
    const WordPair y = pair(second, i);
    switch (op) {
      case spv::OpIAdd: return x + y;
      case spv::OpISub: return x - y;
      case spv::OpIMul: return x * y;
      case spv::OpUDiv: return divide(x, y).quotient;
      case spv::OpUMod: return divide(x, y).remainder;
      case spv::OpSDiv:
      case spv::OpSRem:
      case spv::OpSMod: return divide_signed(op, x, y);
      case spv::OpBitwiseAnd: return {x.low & y.low, x.high & y.high};
      case spv::OpBitwiseOr: return {x.low | y.low, x.high | y.high};
      case spv::OpBitwiseXor: return {x.low ^ y.low, x.high ^ y.high};
      default: refuse(old);
    }
  }

  Expr compare(Value old, uint32_t i) {
    const WordPair x = pair(ir::input(in, old, Role::x), i);
    const WordPair y = pair(ir::input(in, old, Role::y), i);
    switch (const spv::Op op = in[old].op()) {
      case spv::OpIEqual: return equal(x, y);
      case spv::OpINotEqual: return ~equal(x, y);
      case spv::OpULessThan:
      case spv::OpSLessThan: return is_less(x, y, op == spv::OpSLessThan);
      case spv::OpUGreaterThan:
      case spv::OpSGreaterThan: return is_less(y, x, op == spv::OpSGreaterThan);
      case spv::OpULessThanEqual:
      case spv::OpSLessThanEqual: return ~is_less(y, x, op == spv::OpSLessThanEqual);
      default: return ~is_less(x, y, op == spv::OpSGreaterThanEqual);
    }
  }

  /// Gives a double if that is wanted, and otherwise a float: rounded to odd if it is to be narrowed further.
  Expr real_of(WordPair x, bool is_signed, TypeId wanted) {
    if (out[wanted].bits == 64) {
      const Expr high = x.high.as(is_signed ? ir::int_type : ir::uint_type).to(wanted) * 0x1p32;
      return high + x.low.to(wanted);
    }
    const Expr size = float_of_pair(is_signed ? magnitude_of(x) : x, wanted == ir::float_type ? 26 : 24);
    if (!is_signed) return size;
    const Expr sign = x.high & ~binary32::magnitude;
    return (size.as(ir::uint_type) | sign).as(ir::float_type);
  }

  Value convert(Value old) {
    const spv::Op op = in[old].op();
    const Value source = ir::input(in, old, Role::x);
    const TypeId scalar = type(in.scalar_of(in.type_id(old)));
    if (op == spv::OpConvertSToF || op == spv::OpConvertUToF) {
      const Expr reals = gather(b, count_of(old),
                                [&](uint32_t i) { return real_of(pair(source, i), op == spv::OpConvertSToF, scalar); });
      const bool saturates = (in[old].marks & ir::mark_saturated) != 0;
      return saturates ? b.convert_saturating(reals, type(in.type_id(old))) : reals.to(scalar).id();
    }
    return each_component(old, [&](uint32_t i) {
      if (is_wide(source)) return pair(source, i).low.to(scalar);
      const Expr x = part(source, i);
      if (x.type().of_integers()) return WordPair::widening(x, op == spv::OpSConvert).joined();
      const Expr real = x.type().bits < 32 ? x.to(ir::float_type) : x;
      const WordPair size = pair_of_real(extended(GLSLstd450FAbs, real));
      if (op == spv::OpConvertFToU) return size.joined();
      const WordPair negated = -size;
      return choose(real < 0, negated, size).joined();
    });
  }

  /// Sixty-four bits at a time.
  Value bitcast(Value old) {
    const Value source = ir::input(in, old, Role::x);
    const TypeId result = type(in.type_id(old));
    if (is_wide(old)) {
      const uint32_t share = count_of(source) / count_of(old);
      return each_component(old, [&](uint32_t i) {
        if (share == 1) return b.bitcast(part(source, i), out.vector(ir::uint_type, 2));
        const Expr run = gather(b, share, [&](uint32_t j) { return part(source, (i * share) + j); });
        return b.bitcast(run, out.vector(ir::uint_type, 2));
      });
    }
    if (count_of(source) == 1) return b.bitcast(value(source), result);
    const TypeId piece = vector_or_scalar(out, out.scalar_of(result), count_of(old) / count_of(source));
    ir::SmallList<Value> pieces;
    for (uint32_t i = 0; i < count_of(source); ++i) pieces.push_back(b.bitcast(part(source, i), piece));
    return b.construct(result, pieces);
  }

  /// The components of all of an instruction's values, one after another.
  ir::SmallList<Value> all_components(Value old) {
    ir::SmallList<Value> parts;
    for (const ir::Operand each : in.operands(old)) {
      for (uint32_t i = 0; each.is_value() && i < count_of(each.value()); ++i) parts.push_back(part(each.value(), i));
    }
    return parts;
  }

  Value shuffle(Value old) {
    const auto parts = all_components(old);
    const ir::OperandView picked = ir::operands_from(in, old, Role::components);
    return each_component(old, [&](uint32_t i) { return parts[picked[i].word]; });
  }

  Value select(Value old) {
    return each_component(old, [&](uint32_t i) {
      const Expr condition = part(ir::input(in, old, Role::condition), i);
      const Expr if_true = part(ir::input(in, old, Role::if_true), i);
      return b.select(condition, if_true, part(ir::input(in, old, Role::if_false), i));
    });
  }

  /// For an instruction whose only 64-bit operands are counts or indices.
  Value with_low_words(Value old) {
    ir::SmallList<ir::Operand> with = operands(in.operands(old));
    for (uint32_t i = 0; i < with.size(); ++i) {
      const Value each = in.operands(old).value(i);
      if (with[i].is_value() && is_wide(each)) {
        with[i] = gather(b, count_of(each), [&](uint32_t j) { return low_word(each, j); }).id();
      }
    }
    return copy_as(old, in[old].op(), type(in.type_id(old)), with);
  }

  Value indexed(Value old, Role role) {
    const Expr whole = operand(old, role);
    const TypeId indexed_type = role == Role::pointer ? whole.type().element : whole.type_id();
    const Value made = whole[index_into(indexed_type, low_word(ir::input(in, old, Role::index), 0))];
    if (role == Role::pointer) out.edit(made).marks |= in[old].marks;
    return made;
  }

  [[noreturn]] void refuse(Value old) const {
    const std::string what = op_of(old) == spv::OpNop            ? "a SPIR-V intrinsic"
                             : group_of(old) == Group::debugging ? "a print for the validation layer"
                                                                 : std::string(ir::opcode_name(in[old].op()));
    out.refuse({what, " on 64-bit integers cannot be lowered: it needs int64"});
  }

  bool touches_wide(Value old) const {
    for (const ir::Operand each : in.operands(old)) {
      if (each.is_value() && is_wide(each.value())) return true;
    }
    return is_wide(old);
  }

  Value rewrite_by_group(Value old) {
    switch (group_of(old)) {
      case Group::conversion: return convert(old);
      case Group::cast: return bitcast(old);
      case Group::comparison: return each_component(old, [&](uint32_t i) { return compare(old, i); });
      case Group::arithmetic:
      case Group::shift:
      case Group::bits:
      case Group::extended:
        if (!is_wide(old)) return with_low_words(old);
        return each_component(old, [&](uint32_t i) { return apply(old, i).joined(); });
      case Group::constant:
      case Group::variable:
      case Group::memory:
      case Group::composite:
      case Group::control: return copy(old);
      default: refuse(old);
    }
  }

  Value rewrite(Value old) override {
    if (!touches_wide(old)) return copy(old);
    // Each word takes all 32 bits.
    b.marks &= static_cast<uint8_t>(~ir::mark_relaxed);
    switch (static_cast<uint32_t>(op_of(old))) {
      case spv::OpSpecConstant: fixed(old, "a 64-bit integer"); return {};
      case spv::OpConstant: return WordPair{u32(0), u32(0)}.like(in.bits_of(old)).joined();
      case spv::OpCompositeConstruct:
        return is_wide(old) ? b.construct(type(in.type_id(old)), all_components(old)) : copy(old);
      case spv::OpVectorShuffle: return shuffle(old);
      case spv::OpSelect: return select(old);
      case spv::OpAccessChain: return indexed(old, Role::pointer);
      case spv::OpVectorExtractDynamic: return indexed(old, Role::composite);
      case spv::OpExpectKHR: return operand(old, Role::x);
      // These take or give two words as well as one integer.
      case spv::OpReadClockKHR:
      case spv::OpConvertUToAccelerationStructureKHR: return copy(old);
      case ir::own::OpCounterNote: return {};
      default: return rewrite_by_group(old);
    }
  }

  ir::FunctionId long_division_;
};

SPVDSL_INLINE ir::Module lower_wide_integers(const ir::Module& module) {
  if (!ir::any_instruction(module, [&](Value id) { return is_wide_switch(module, id); })) {
    return WideIntegerLowering(module).run();
  }
  const ir::Module prepared = with_narrow_switches(module);
  return WideIntegerLowering(prepared).run();
}

}  // namespace spvdsl::detail::passes

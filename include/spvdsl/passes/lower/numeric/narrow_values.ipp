// Lowers arithmetic on halves and on 8- and 16-bit integers, for the types that the target lacks.
//   a half      becomes a float with the same value, and each result is rounded to a half again
//   an integer  becomes one of 32 bits, extended by its own sign, and each result is wrapped again
// A float has more than twice a half's digits, so a sum, product, quotient or root that is rounded to float and then to
// half is what rounding once would give. Other functions are computed in float and rounded once.
//
// Blocks keep their narrow types, which are converted as they are loaded and stored: lower_to_words has already dealt
// with those that the target cannot store. Variables and shared memory hold the wider values.
#include <optional>
#include <unordered_map>

#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/lower/numeric/halves.hpp"
#include "spvdsl/passes/lower/widths.hpp"
#include "spvdsl/passes/rewrite/retyping.hpp"

namespace spvdsl::detail::passes {

/// Wraps 32-bit integers to fewer bits, and extends them again by their own sign.
inline Expr wrapped_to(unsigned bits, Expr x) {
  return x.type().is_signed ? (x << (32 - bits)) >> (32 - bits) : x & ((1U << bits) - 1);
}

/// Whether an instruction reads its integers as signed. Nothing if the low bits of its result are the same either way.
inline std::optional<bool> reads_as_signed(const ir::Module& module, Value id) {
  // clang-format off
  switch (module[id].op()) {
    case spv::OpSDiv: case spv::OpSMod: case spv::OpSRem: case spv::OpShiftRightArithmetic: case spv::OpSConvert:
    case spv::OpConvertSToF: case spv::OpSLessThan: case spv::OpSLessThanEqual: case spv::OpSGreaterThan:
    case spv::OpSGreaterThanEqual: return true;
    case spv::OpUDiv: case spv::OpUMod: case spv::OpShiftRightLogical: case spv::OpUConvert: case spv::OpConvertUToF:
    case spv::OpULessThan: case spv::OpULessThanEqual: case spv::OpUGreaterThan: case spv::OpUGreaterThanEqual:
      return false;
    case spv::OpIEqual: case spv::OpINotEqual: return module.type_of(ir::input(module, id, Role::x)).is_signed;
    case spv::OpExtInst: break;
    default: return std::nullopt;
  }
  switch (ir::operand(module, id, Role::instruction).word) {
    case GLSLstd450SAbs: case GLSLstd450SSign: case GLSLstd450SMin: case GLSLstd450SMax: case GLSLstd450SClamp:
      return true;
    case GLSLstd450UMin: case GLSLstd450UMax: case GLSLstd450UClamp: return false;
    default: return std::nullopt;
  }
  // clang-format on
}

/// Whether the result is sure to be a value of the narrow type already, given operands that are.
inline bool stays_narrow(const ir::Module& module, Value id) {
  const bool keeps_sign = reads_as_signed(module, id) == module.type_of(id).is_signed;
  const auto is_alike = [&](Role role) { return module.type_id(ir::input(module, id, role)) == module.type_id(id); };
  // clang-format off
  switch (module[id].op()) {
    case spv::OpFNegate: return true;
    case spv::OpBitwiseAnd: case spv::OpBitwiseOr: case spv::OpBitwiseXor: return is_alike(Role::x) && is_alike(Role::y);
    case spv::OpUDiv: case spv::OpUMod: case spv::OpSMod: case spv::OpSRem: case spv::OpShiftRightLogical:
    case spv::OpShiftRightArithmetic: return keeps_sign;
    case spv::OpExtInst: break;
    default: return false;
  }
  switch (ir::operand(module, id, Role::instruction).word) {
    case GLSLstd450FAbs: case GLSLstd450FSign: case GLSLstd450Floor: case GLSLstd450Ceil: case GLSLstd450Trunc:
    case GLSLstd450Round: case GLSLstd450RoundEven: case GLSLstd450FMin: case GLSLstd450FMax: case GLSLstd450FClamp:
    case GLSLstd450NMin: case GLSLstd450NMax: case GLSLstd450NClamp: case GLSLstd450Step: case GLSLstd450FaceForward:
      return true;
    case GLSLstd450SAbs: return false;
    default: return keeps_sign;
  }
  // clang-format on
}

class NarrowValueLowering final : public Rewriter {
 public:
  NarrowValueLowering(const ir::Module& source, Features native)
      : Rewriter(source),
        lacking_(lacking_in_arithmetic(native)),
        memory_(
            *this, [this](Value pointer) { return stays_in_memory(pointer); }, convert_in_memory),
        stored_(source.type_count()) {}

 private:
  bool holds_lacking(TypeId old) const { return (in[old].contents & lacking_) != 0; }
  bool lowers(TypeId old) const { return in[old].scalar_kind != ir::Kind::none && holds_lacking(old); }

  /// Whether others see this memory's layout.
  bool is_interface(const ir::Type& pointer) const {
    if (pointer.storage == spv::StorageClassWorkgroup) return (in[pointer.element].contents & ir::holds_layout) != 0;
    return pointer.storage != spv::StorageClassFunction && pointer.storage != spv::StorageClassPrivate;
  }

  bool stays_in_memory(Value pointer) const {
    return holds_lacking(in.type_of(pointer).element) && is_interface(in.type_of(ir::root_of(in, pointer)));
  }

  /// A copy of the type that keeps its narrow scalars.
  TypeId stored(TypeId old) {
    if (!holds_lacking(old)) return type(old);
    if (stored_[old.index]) return stored_[old.index];
    ir::Type source = in[old];
    if (source.kind != ir::Kind::structure) {
      if (source.element) source.element = stored(source.element);
      return stored_[old.index] =
                 source.extent ? out.array(source.element, value(source.extent), source.stride) : out.intern(source);
    }
    // Declared first: a member may hold its address.
    const TypeId made = stored_[old.index] = out.declare_struct();
    ir::Struct declaration = in.declaration(old);
    declaration.plain = {};
    for (ir::Member& member : declaration.members) {
      member.type = stored(member.type);
      member.decorations = copy_decorations(member.decorations);
    }
    out.define_struct(made, std::move(declaration));
    return made;
  }

  TypeId rewrite_type(TypeId old) override {
    ir::Type source = in[old];
    if (source.is_scalar() && lowers(old)) return working_type_of(source);
    if (source.kind != ir::Kind::pointer || !is_interface(source)) return copy_type(old);
    const bool is_stage_io = source.storage == spv::StorageClassInput || source.storage == spv::StorageClassOutput;
    if (is_stage_io && (in[source.element].contents & lacking_ & ir::holds_int8) != 0) {
      out.refuse("8-bit inputs and outputs of a stage cannot be lowered: they need int8");
    }
    // No capability lets these hold a narrow type without its arithmetic.
    const bool is_payload = ir::passes_between_stages(source.storage) && !is_stage_io;
    if ((is_payload || source.storage == spv::StorageClassShaderRecordBufferKHR) && holds_lacking(source.element)) {
      out.refuse("8- and 16-bit types in a payload or a shader record cannot be lowered");
    }
    source.element = stored(source.element);
    return out.intern(source);
  }

  TypeId working_type_of(const ir::Type& narrow) {
    return narrow.of_floats() ? ir::float_type : out.integer(32, narrow.is_signed);
  }

  /// Between what memory holds and the wider value, either way.
  static Expr convert_in_memory(Expr x, TypeId to) {
    ir::Module& module = x.module();
    if (module[to].bits == 32) return x.to(module.scalar_of(to));
    // What is only copied keeps its bits, even where a conversion would flush it or change a NaN.
    if (module[x.id()].op() == spv::OpFConvert && module.type_id(ir::input(module, x, Role::x)) == to) {
      return x.with(ir::input(module, x, Role::x));
    }
    const spv::Op of_integers = x.type().is_signed ? spv::OpSConvert : spv::OpUConvert;
    const Value narrowed = x.builder().emit(x.type().of_floats() ? spv::OpFConvert : of_integers, to, {x.id()});
    // No pass may fold it: a narrow constant needs the arithmetic that the target lacks.
    module.edit(narrowed).marks = ir::mark_opaque;
    return x.with(narrowed);
  }

  std::optional<Value> access_memory(Value old) {
    const spv::Op op = op_of(old);
    if (op == spv::OpLoad || op == spv::OpStore) {
      const Value pointer = ir::input(in, old, Role::pointer);
      if (in[in.type_of(pointer).element].is_vector() && stays_in_memory(pointer)) {
        const Expr place = value(pointer);
        if (op == spv::OpLoad) return convert_in_memory(place.load(), type(in.type_id(old))).id();
        place.store(convert_in_memory(operand(old, Role::stored), place.type().element));
        return Value{};
      }
    }
    return memory_.rewrite(old);
  }

  Value constant(Value old) {
    const TypeId wide = type(in.type_id(old));
    if (out[wide].of_floats()) return decode(u32(static_cast<uint32_t>(in.bits_of(old))));
    return out.constant(wide, static_cast<uint64_t>(in.integer_of(old)));
  }

  Value specialization_constant(Value old) {
    // A float that the application gives could be rounded only by code.
    if (in.type_of(old).of_floats()) fixed(old, "a half");
    return wrapped_to(in.type_of(old).bits, expr(copy(old)));
  }

  /// An operand, extended as the instruction reads it.
  Expr read(Value old, std::optional<bool> as_signed) {
    const ir::Type source = in.type_of(old);
    const Expr x = value(old);
    if (!as_signed || !source.of_integers() || source.is_signed == *as_signed) return x;
    const Expr other_sign = x.to(out.integer(x.type().bits, *as_signed));
    return lowers(in.type_id(old)) ? wrapped_to(source.bits, other_sign) : other_sign;
  }

  static Expr narrowed_to(const ir::Type& narrow, Expr wide) {
    return narrow.of_floats() ? nearest_half(wide) : wrapped_to(narrow.bits, wide);
  }

  Expr convert(Value old) {
    const Value source = ir::input(in, old, Role::x);
    const ir::Type from = in.type_of(source);
    const ir::Type to = in.type_of(old);
    const TypeId result = type(in.type_id(old));
    const Expr x = read(source, reads_as_signed(in, old));
    if ((in[old].marks & ir::mark_saturated) != 0) return x.with(b.convert_saturating(x, result));
    if (!lowers(in.type_id(old))) return x.to(out.scalar_of(result));
    const bool is_small_integer = from.of_integers() && from.bits == 8;
    const bool fits =
        to.of_floats() ? is_small_integer : is_small_integer && to.bits == 16 && (to.is_signed || !x.type().is_signed);
    const Expr wide = to.of_floats() ? float_for_narrowing(x, to.format) : x.to(out.scalar_of(result));
    return fits ? wide : narrowed_to(to, wide);
  }

  Expr decode(Expr bits) {
    const Expr real = half_of_bits(bits);
    bits_of_halves_.emplace(real.id().index, bits);
    return real;
  }

  /// The bits of a scalar that had this type and at most 32 of them, in a uint.
  Expr bits_of(Expr x, TypeId old) {
    const ir::Type source = in[old];
    if (source.bits == 32) return x.as(ir::uint_type);
    if (source.of_integers())
      return source.is_signed ? wrapped_to(source.bits, x.to(ir::uint_type)) : x.to(ir::uint_type);
    if (lowers(old)) {
      const auto known = bits_of_halves_.find(x.id().index);
      return known != bits_of_halves_.end() ? expr(known->second) : bits_of_half(x);
    }
    const Expr repeated = expr(b.splat(out.vector(x.type_id(), 32U / source.bits), x));
    return wrapped_to(source.bits, expr(b.bitcast(repeated, ir::uint_type)));
  }

  /// The inverse. Higher bits are ignored.
  Expr from_bits(Expr bits, TypeId old, bool is_clean) {
    const ir::Type wanted = in[old];
    if (wanted.bits == 32) return bits.as(type(old));
    if (!lowers(old)) {
      return wanted.of_integers() ? bits.to(type(old))
                                  : expr(b.bitcast(bits, out.vector(type(old), 32U / wanted.bits)))[0U];
    }
    const Expr wide = wanted.is_signed && wanted.of_integers() ? bits.to(ir::int_type) : bits;
    const Expr fitted = is_clean && !wide.type().is_signed ? wide : wrapped_to(wanted.bits, wide);
    return wanted.of_floats() ? decode(fitted) : fitted;
  }

  /// Takes the source apart into pieces of at most 32 bits, and joins or cuts those for the result.
  Expr bitcast(Value old) {
    const TypeId from = in.type_id(ir::input(in, old, Role::x));
    const TypeId to = in.type_id(old);
    const Expr source = operand(old, Role::x);
    const TypeId pair = out.vector(ir::uint_type, 2);
    ir::SmallList<Expr> pieces;
    for (uint32_t i = 0; i < (in[from].is_scalar() ? 1 : in[from].length); ++i) {
      if (in[from].bits == 64) {
        const Expr words = expr(b.bitcast(component(source, i), pair));
        pieces.append({words[0U], words[1U]});
      } else {
        pieces.push_back(bits_of(component(source, i), in.scalar_of(from)));
      }
    }
    const uint32_t width = (std::min<uint32_t>)(in[from].bits, 32);
    const auto bits_at = [&](uint32_t first, uint32_t count) {
      Expr bits = pieces[first / width] >> (first % width);
      for (uint32_t at = width; at < count; at += width) bits = bits | (pieces[(first + at) / width] << at);
      return bits;
    };
    const uint32_t bits = in[to].bits;
    return gather(b, in[to].is_scalar() ? 1 : in[to].length, [&](uint32_t i) {
      if (bits < 64) return from_bits(bits_at(i * bits, bits), in.scalar_of(to), bits >= width);
      const Expr words = gather(b, 2, [&](uint32_t half) { return bits_at((i * 64) + (half * 32), 32); });
      return expr(b.bitcast(words, type(in.scalar_of(to))));
    });
  }

  Expr compute(Value old) {
    const spv::Op op = in[old].op();
    const ir::Type result = in.type_of(old);
    const bool is_lowered = lowers(in.type_id(old));
    if (is_lowered && op == spv::OpExtInst && ir::operand(in, old, Role::instruction).word == GLSLstd450Fma) {
      const auto terms = values(ir::operands_from(in, old, Role::arguments));
      return nearest_half(odd_fma_of_halves(expr(terms[0]), expr(terms[1]), expr(terms[2])));
    }
    const std::optional<bool> as_signed = reads_as_signed(in, old);
    ir::SmallList<ir::Operand> with;
    for (const ir::Operand each : in.operands(old)) {
      const bool is_count = group_of(old) == Group::shift && !with.empty();
      with.push_back(each.is_value() ? read(each.value(), is_count ? std::nullopt : as_signed).id() : each);
    }
    const Expr wide = expr(copy_as(old, op, type(in.type_id(old)), with));
    return is_lowered && !stays_narrow(in, old) ? narrowed_to(result, wide) : wide;
  }

  bool touches_lowered(Value old) const {
    for (const ir::Operand each : in.operands(old)) {
      if (each.is_value() && lowers(in.type_id(each.value()))) return true;
    }
    return lowers(in.type_id(old));
  }

  Value rewrite(Value old) override {
    if (const std::optional<Value> access = access_memory(old)) return *access;
    if (!touches_lowered(old)) return copy(old);
    // The bit patterns that rounding works on take all 32 bits.
    b.marks &= static_cast<uint8_t>(~ir::mark_relaxed);
    switch (static_cast<uint32_t>(op_of(old))) {
      case spv::OpNop:
        // This is how a front end keeps a value that is only stored from folding.
        if (ir::operation(in[old].op()).check == ir::Check::resize) return convert(old);
        out.refuse("a SPIR-V intrinsic on 8- or 16-bit numbers cannot be lowered");
      case spv::OpConstant: return constant(old);
      case spv::OpSpecConstant: return specialization_constant(old);
      case spv::OpBitcast: return bitcast(old);
      case ir::own::OpCounterNote: return {};
      default: break;
    }
    if (group_of(old) == Group::conversion) return convert(old);
    using enum ir::Group;
    const bool computes =
        ir::operation_of(in, old).is_in(arithmetic, linear_algebra, comparison, shift, bits, extended, derivative);
    return computes ? compute(old).id() : copy(old);
  }

  unsigned lacking_;
  RetypedMemory memory_;
  /// By old type.
  std::vector<TypeId> stored_;
  /// By new value: the bits that a half was made from, which spare a plain copy the way back.
  std::unordered_map<uint32_t, Value> bits_of_halves_;
};

SPVDSL_INLINE ir::Module lower_narrow_values(const ir::Module& module, Features native) {
  return NarrowValueLowering(module, native).run();
}

}  // namespace spvdsl::detail::passes

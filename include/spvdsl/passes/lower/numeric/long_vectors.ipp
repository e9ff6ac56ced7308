// A long vector becomes an array of its scalars, which in a block has the vector's offsets. Operations work on runs of
// up to four components as short vectors, so no padding lane exists to be counted. Past 64 components they loop.
#include "spvdsl/ir/ops/opcodes.hpp"
#include "spvdsl/passes/lower/numeric/arithmetic.hpp"
#include "spvdsl/passes/lower/passes.hpp"

namespace spvdsl::detail::passes {

/// Walks arrays of one length in step, four elements at a time.
class Runs {
 public:
  Runs(ir::Builder& b, uint32_t length) : b_(b), length_(length), loops_(length > longest_unrolled) {}

  /// An array as read() takes it; anything else stays as it is.
  Expr source(Expr x) const { return loops_ && x.type().is_array() ? spill(x) : x; }

  /// The current run of a source, or the scalar that it is.
  Expr read(Expr source) const {
    if (source.type().is_scalar()) return source;
    return gather(b_, width_, [&](uint32_t i) { return loops_ ? source[start_ + i].load() : source[start_ + i]; });
  }

  template <class Body>
  void each(Body&& body) {
    const auto run = [&](Expr start, uint32_t width) {
      start_ = start;
      width_ = width;
      body();
    };
    const auto u32 = [&](uint32_t number) { return Expr(b_, b_.module.u32(number)); };
    if (loops_) repeat(u32(length_ / 4), false, [&](Expr i) { run(i * 4, 4); });
    for (uint32_t at = loops_ ? length_ / 4 * 4 : 0; at < length_; at += 4)
      run(u32(at), length_ - at < 4 ? length_ - at : 4);
  }

  /// The array of what `body` gives for each run.
  template <class Body>
  Expr map(TypeId scalar, Body&& body) {
    const TypeId array = b_.module.array(scalar, length_);
    const Expr stored = loops_ ? local(b_, array) : Expr();
    ir::SmallList<Value, 16> parts;
    each([&] {
      const Expr run = body(vector_or_scalar(b_.module, scalar, width_));
      for (uint32_t i = 0; i < width_; ++i) {
        const Expr part = component(run, i);
        loops_ ? stored[start_ + i].store(part) : parts.push_back(part);
      }
    });
    return loops_ ? stored.load() : Expr(b_, b_.construct(array, parts));
  }

  /// Joins with `op` the scalars that `body` gives for each run.
  template <class Body>
  Expr reduce(ir::Binary op, Expr identity, Body&& body) {
    const Expr total = spill(identity);
    each([&] {
      const Expr part = body();
      total.store(total.load().apply(op, part));
    });
    return total.load();
  }

 private:
  static constexpr uint32_t longest_unrolled = 64;

  ir::Builder& b_;
  uint32_t length_;
  bool loops_;
  Expr start_;
  uint32_t width_ = 0;
};

inline Expr long_dot(Expr x, Expr y) {
  Runs runs(x.builder(), x.type().length);
  const Expr left = runs.source(x);
  const Expr right = runs.source(y);
  // bfloat16 has a dot product but no addition.
  const TypeId element = x.type().element;
  const TypeId sum = x.module()[element].of_small_floats() ? ir::float_type : element;
  const Expr total = runs.reduce(ir::Binary::add, x.with(x.module().zero(sum)), [&] {
    const Expr run = runs.read(left);
    return float_dot(run, runs.read(right)).to(sum);
  });
  return total.to(element);
}

/// Applies `body` to each run of two arrays.
template <class Body>
Expr zip(Expr x, Expr y, Body&& body) {
  Runs runs(x.builder(), x.type().length);
  const Expr left = runs.source(x);
  const Expr right = runs.source(y);
  return runs.map(x.type().element, [&](TypeId) {
    const Expr run = runs.read(left);
    return body(run, runs.read(right));
  });
}

inline Expr long_length(Expr x) { return extended(GLSLstd450Sqrt, long_dot(x, x)); }

inline Expr long_refract(Expr incident, Expr normal, Expr eta) {
  const Expr cosine = long_dot(normal, incident);
  const Expr sine_squared = eta.like(1) - (cosine * cosine);
  const Expr k = eta.like(1) - (sine_squared * eta * eta);
  const Expr root = extended(GLSLstd450Sqrt, k);
  const Expr along = (eta * cosine) + root;
  return zip(incident, normal, [&](Expr i, Expr n) {
    const Expr scaled = i * eta;
    const Expr bent = scaled - (n * along);
    return i.with(i.builder().select(k < 0, i.module().zero(i.type_id()), bent));
  });
}

class LongVectorLowering final : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  /// Within a laid type, the array needs a stride.
  TypeId laid(TypeId old) {
    if (!in[old].is_long_vector()) return type(old);
    return out.array(type(in[old].element), fixed_length(old), in[old].bits / 8U);
  }

  TypeId rewrite_type(TypeId old) override {
    const ir::Type source = in[old];
    if (source.is_long_vector()) return out.array(type(source.element), fixed_length(old));
    const TypeId made = copy_type(old);
    if (source.kind == ir::Kind::structure) {
      for (uint32_t i = 0; i < source.length; ++i) {
        const ir::Member& member = in.declaration(old).members[i];
        if (member.offset == ir::no_offset) continue;
        const TypeId member_type = laid(member.type);
        out.member(made, i).type = member_type;
      }
    } else if ((source.is_array() && source.stride != 0) || source.is_address()) {
      ir::Type changed = out[made];
      changed.element = laid(source.element);
      return out.intern(changed);
    }
    return made;
  }

  bool is_long(Value old) const { return in.type_of(old).is_long_vector(); }

  /// The first long vector that an instruction takes or gives.
  TypeId long_type(Value old) const {
    for (const ir::Operand each : in.operands(old)) {
      if (each.is_value() && is_long(each.value())) return in.type_id(each.value());
    }
    return is_long(old) ? in.type_id(old) : TypeId{};
  }

  /// Records the instruction on each run. `finish` is given its operands, and gives the run of the result.
  template <class Finish>
  Expr by_runs(Value old, TypeId scalar, Finish&& finish) {
    Runs runs(b, fixed_length(long_type(old)));
    ir::SmallList<ir::Operand> sources = operands(in.operands(old));
    for (ir::Operand& each : sources) {
      if (each.is_value()) each = runs.source(expr(each.value())).id();
    }
    return runs.map(scalar, [&](TypeId run_type) {
      ir::SmallList<ir::Operand> with = sources;
      for (uint32_t i = 0; i < with.size(); ++i) {
        if (with[i].is_value() && is_long(in.operands(old).value(i))) with[i] = runs.read(expr(with[i].value())).id();
      }
      return expr(finish(run_type, with));
    });
  }

  Expr by_component(Value old) {
    return by_runs(old, type(in.type_of(old).element), [&](TypeId run_type, ir::Operands with) {
      const bool scales_scalar = in[old].op() == spv::OpVectorTimesScalar && out[run_type].is_scalar();
      return copy_as(old, scales_scalar ? spv::OpFMul : in[old].op(), run_type, with);
    });
  }

  /// For modf, frexp, and arithmetic with a carry: a struct of two long vectors. Each half is computed by itself.
  Value by_component_pair(Value old) {
    const auto scalar = [&](uint32_t i) { return type(in[in.part_type(in.type_id(old), i)].element); };
    const auto half = [&](uint32_t which) {
      return by_runs(old, scalar(which), [&](TypeId run_type, ir::Operands with) {
        const TypeId first = out.with_scalar(run_type, scalar(0));
        const TypeId pair = out.structure({.members = {{first}, {out.with_scalar(run_type, scalar(1))}}});
        return b.extract(copy_as(old, in[old].op(), pair, with), which);
      });
    };
    return b.construct(type(in.type_id(old)), {half(0), half(1)});
  }

  Expr truth_of_all(Value old) {
    const spv::Op op = in[old].op();
    const Expr whole = operand(old, op == spv::OpGroupNonUniformAllEqual ? 1 : 0);
    Runs runs(b, whole.type().length);
    const Expr source = runs.source(whole);
    return runs.reduce(op == spv::OpAny ? ir::Binary::bit_or : ir::Binary::bit_and, expr(out.boolean(op != spv::OpAny)),
                       [&] {
                         const Expr run = runs.read(source);
                         if (op == spv::OpGroupNonUniformAllEqual)
                           return expr(b.emit(op, ir::bool_type, {operand(old, 0).id(), run.id()}));
                         return run.type().is_scalar() ? run : expr(b.compute(op, ir::bool_type, {run.id()}));
                       });
  }

  /// None for a function that works by component.
  Value geometry(Value old) {
    const Expr x = operand(old, 2);
    switch (in.operands(old)[1].word) {
      case GLSLstd450Length: return long_length(x);
      case GLSLstd450Distance: return long_length(zip(x, operand(old, 3), [](Expr p, Expr q) { return p - q; }));
      case GLSLstd450Normalize: return zip(x, long_length(x), [](Expr run, Expr length) { return run / length; });
      case GLSLstd450FaceForward: {
        const Expr reference = operand(old, 4);
        const Expr faces = long_dot(reference, operand(old, 3)) < 0;
        return zip(x, faces, [&](Expr run, Expr keep) { return expr(b.select(keep, run, -run)); });
      }
      case GLSLstd450Reflect: {
        const Expr normal = operand(old, 3);
        const Expr twice = long_dot(normal, x) * 2;
        return zip(x, normal, [&](Expr i, Expr n) { return i - (n * twice); });
      }
      case GLSLstd450Refract: {
        const Expr normal = operand(old, 3);
        return long_refract(x, normal, operand(old, 4));
      }
      default: return {};
    }
  }

  Value shuffle(Value old) {
    const Expr first = operand(old, 0);
    const Expr second = operand(old, 1);
    const uint32_t length = first.type().length;
    ir::SmallList<Value> parts;
    for (const ir::Operand index : in.operands(old).from(2)) {
      parts.push_back(index.word < length ? first[index.word] : second[index.word - length]);
    }
    return b.construct(type(in.type_id(old)), parts);
  }

  /// Between components of different widths: each wide one is cast to or from a run of narrow ones.
  Value regroup(Value old) {
    const Expr source = operand(old, 0);
    const ir::Type from = in.type_of(in.operands(old).value(0));
    const ir::Type to = in.type_of(old);
    const TypeId scalar = type(in.scalar_of(in.type_id(old)));
    const TypeId wide = out.integer(from.bits > to.bits ? from.bits : to.bits, false);
    ir::SmallList<Value> parts;
    for (uint32_t i = 0; i < (to.is_scalar() ? 1 : fixed_length(in.type_id(old))); ++i) {
      const uint32_t first = i * to.bits;
      Expr bits = expr(out.zero(wide));
      for (uint32_t at = first; at < first + to.bits; at += from.bits) {
        const Expr piece = component(source, at / from.bits);
        bits = bits | ((piece.as(unsigned_like(piece)).to(wide) >> (at % from.bits)) << (at - first));
      }
      parts.push_back(bits.to(out.integer(to.bits, false)).as(scalar));
    }
    return b.construct(type(in.type_id(old)), parts);
  }

  Value splat(Value old) {
    const Expr scalar = operand(old, 0);
    const TypeId array = type(in.type_id(old));
    if (out.is_constant(scalar) && out.bits_of(scalar) == 0) return out.zero(array);
    if (out.is_static(scalar)) return b.construct(array, std::vector<Value>(out[array].length, scalar));
    return Runs(b, out[array].length).map(scalar.type_id(), [&](TypeId run) { return expr(b.splat(run, scalar)); });
  }

  Value rewrite(Value old) override {
    const spv::Op op = op_of(old);
    if (!long_type(old)) return copy(old);
    // The source converts a block's bools itself, and the builder's loads and stores would do so again.
    switch (op) {
      case spv::OpLoad: return b.relayout(operand(old, 0).load(), type(in.type_id(old)));
      case spv::OpStore: {
        const Expr pointer = operand(old, 0);
        const Expr stored = operand(old, 1);
        pointer.store(expr(b.relayout(stored, out.plain(stored.type_id()))));
        return {};
      }
      case spv::OpCompositeConstruct:
      case spv::OpCompositeExtract:
      case spv::OpCompositeInsert: return copy(old);
      case spv::OpCompositeConstructReplicateEXT: return splat(old);
      case spv::OpVectorExtractDynamic: {
        const Expr vector = operand(old, 0);
        return vector[index_into(vector.type_id(), operand(old, 1))];
      }
      case spv::OpVectorShuffle: return shuffle(old);
      case spv::OpDot: {
        const Expr x = operand(old, 0);
        return long_dot(x, operand(old, 1));
      }
      case spv::OpAny:
      case spv::OpAll:
      case spv::OpGroupNonUniformAllEqual: return truth_of_all(old);
      default: break;
    }
    if (op == spv::OpBitcast && in.type_of(old).bits != in.type_of(in.operands(old).value(0)).bits) return regroup(old);
    const bool is_extended = op == spv::OpExtInst && in.operands(old)[0] == ir::glsl_std_450;
    if (const Value made = is_extended ? geometry(old) : Value{}) return made;
    if (is_extended || ir::is_computation(op) || ir::is_subgroup_operation(op) || op == spv::OpExpectKHR ||
        ir::within(op, spv::OpDPdx, spv::OpFwidthCoarse)) {
      return is_long(old) ? by_component(old).id() : by_component_pair(old);
    }
    if (op != spv::OpVariable && op != spv::OpFunctionCall && op != spv::OpReturnValue) {
      out.refuse(std::string(ir::opcode_name(in[old].op())) + " on a long vector cannot be lowered");
    }
    return copy(old);
  }
};

SPVDSL_INLINE ir::Module lower_long_vectors(const ir::Module& module) { return LongVectorLowering(module).run(); }

}  // namespace spvdsl::detail::passes

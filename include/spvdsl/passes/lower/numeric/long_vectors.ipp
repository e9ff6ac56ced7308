// Lowers vectors of one component or of more than four. Such a vector becomes an array of its scalars, and in a block
// the array has the offsets that the vector had.
//
// An operation is repeated on runs of up to four components, as ordinary vectors. The last run is only as long as what
// is left, so a sum or a test of all components never sees padding. Past 64 components the runs are walked by a loop.
#include "spvdsl/passes/lower/passes.hpp"
#include "spvdsl/passes/rewrite/idioms.hpp"

namespace spvdsl::detail::passes {

/// Walks arrays of one length in step, four elements at a time.
class Runs {
 public:
  Runs(ir::Builder& b, uint32_t length) : b_(b), length_(length), loops_(length > longest_unrolled) {}

  /// Prepares an operand for read(). A loop can index an array only if it is in a variable.
  Expr source(Expr x) const { return loops_ && x.type().is_array() ? spill(x) : x; }

  /// The current run of an array. A scalar serves every run as it is.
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

inline Expr long_face_forward(Expr normal, Expr incident, Expr reference) {
  const Expr faces = long_dot(reference, incident) < 0;
  return zip(normal, faces, [](Expr run, Expr keep) { return run.with(run.builder().select(keep, run, -run)); });
}

inline Expr long_reflect(Expr incident, Expr normal) {
  const Expr twice = long_dot(normal, incident) * 2;
  return zip(incident, normal, [&](Expr i, Expr n) { return i - (n * twice); });
}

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
  /// The type as part of a laid type, where the array needs a stride.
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
    const bool is_vote = op == spv::OpGroupNonUniformAllEqual;
    const Expr whole = operand(old, is_vote ? Role::value : Role::x);
    Runs runs(b, whole.type().length);
    const Expr source = runs.source(whole);
    const ir::Binary join = op == spv::OpAny ? ir::Binary::bit_or : ir::Binary::bit_and;
    return runs.reduce(join, expr(out.boolean(op != spv::OpAny)), [&] {
      const Expr run = runs.read(source);
      if (is_vote) return expr(b.emit(op, ir::bool_type, {operand(old, Role::execution_scope).id(), run.id()}));
      return run.type().is_scalar() ? run : expr(b.compute(op, ir::bool_type, {run.id()}));
    });
  }

  /// Rewrites the functions of GLSL.std.450 that work across components. Gives none for the others.
  Value geometry(Value old) {
    const auto argument = [&](uint32_t i) { return value(ir::operands_from(in, old, Role::arguments).value(i)); };
    const uint32_t function = ir::operand(in, old, Role::instruction).word;
    const Expr x = argument(0);
    switch (function) {
      case GLSLstd450Length: return long_length(x);
      case GLSLstd450Distance: return long_length(zip(x, argument(1), [](Expr p, Expr q) { return p - q; }));
      case GLSLstd450Normalize: return zip(x, long_length(x), [](Expr run, Expr length) { return run / length; });
      case GLSLstd450Reflect: return long_reflect(x, argument(1));
      case GLSLstd450FaceForward:
      case GLSLstd450Refract: {
        const Expr y = argument(1);
        return function == GLSLstd450Refract ? long_refract(x, y, argument(2)) : long_face_forward(x, y, argument(2));
      }
      default: return {};
    }
  }

  Value shuffle(Value old) {
    const Expr first = operand(old, Role::x);
    const Expr second = operand(old, Role::y);
    const uint32_t length = first.type().length;
    ir::SmallList<Value> parts;
    for (const ir::Operand index : ir::operands_from(in, old, Role::components)) {
      parts.push_back(index.word < length ? first[index.word] : second[index.word - length]);
    }
    return b.construct(type(in.type_id(old)), parts);
  }

  /// A bitcast between components of different widths. Each wide one is cut into, or joined from, narrow ones.
  Value regroup(Value old) {
    const Expr source = operand(old, Role::x);
    const ir::Type from = in.type_of(ir::input(in, old, Role::x));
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
    const Expr scalar = operand(old, Role::x);
    const TypeId array = type(in.type_id(old));
    if (out.is_constant(scalar) && out.bits_of(scalar) == 0) return out.zero(array);
    if (out.is_static(scalar)) return b.construct(array, std::vector<Value>(out[array].length, scalar));
    return Runs(b, out[array].length).map(scalar.type_id(), [&](TypeId run) { return expr(b.splat(run, scalar)); });
  }

  /// Ask it only of what is left after the operations that work across components.
  bool works_by_component(Value old) const {
    using enum Group;
    return op_of(old) == spv::OpExpectKHR ||
           ir::operation_of(in, old).is_in(composite, conversion, cast, arithmetic, extended_arithmetic, comparison,
                                           logic, shift, bits, Group::extended, derivative, subgroup,
                                           subgroup_arithmetic);
  }

  Value rewrite(Value old) override {
    const spv::Op op = op_of(old);
    if (!long_type(old)) return copy(old);
    // Loads and stores keep their types: the module already converts a block's bools, and must not do so twice.
    switch (op) {
      case spv::OpLoad: return b.relayout(operand(old, Role::pointer).load(), type(in.type_id(old)));
      case spv::OpStore: {
        const Expr pointer = operand(old, Role::pointer);
        const Expr stored = operand(old, Role::stored);
        pointer.store(expr(b.relayout(stored, out.plain(stored.type_id()))));
        return {};
      }
      case spv::OpCompositeConstruct:
      case spv::OpCompositeExtract:
      case spv::OpCompositeInsert: return copy(old);
      case spv::OpCompositeConstructReplicateEXT: return splat(old);
      case spv::OpVectorExtractDynamic: {
        const Expr vector = operand(old, Role::composite);
        return vector[index_into(vector.type_id(), operand(old, Role::index))];
      }
      case spv::OpVectorShuffle: return shuffle(old);
      case spv::OpDot: {
        const Expr x = operand(old, Role::x);
        return long_dot(x, operand(old, Role::y));
      }
      case spv::OpAny:
      case spv::OpAll:
      case spv::OpGroupNonUniformAllEqual: return truth_of_all(old);
      default: break;
    }
    if (op == spv::OpBitcast && in.type_of(old).bits != in.type_of(ir::input(in, old, Role::x)).bits)
      return regroup(old);
    if (const Value made = group_of(old) == Group::extended ? geometry(old) : Value{}) return made;
    if (works_by_component(old)) {
      return is_long(old) ? by_component(old).id() : by_component_pair(old);
    }
    if (op != spv::OpVariable && op != spv::OpFunctionCall && op != spv::OpReturnValue) {
      out.refuse({ir::opcode_name(in[old].op()), " on a long vector cannot be lowered"});
    }
    return copy(old);
  }
};

SPVDSL_INLINE ir::Module lower_long_vectors(const ir::Module& module) { return LongVectorLowering(module).run(); }

}  // namespace spvdsl::detail::passes

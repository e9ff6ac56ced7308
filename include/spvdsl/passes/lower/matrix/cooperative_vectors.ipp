// Lowers the cooperative vectors and operations that vector_choices.hpp does not keep. Such a vector becomes an
// ordinary long vector, and such an operation becomes plain code for one invocation. That is exact because the
// invocations only share work, never values: each has its own vectors, and may have its own offsets. So too, a value
// passes between native and lowered code a component at a time.
//
// Weights are read 16 bytes at a time, which their required alignment allows, and products are summed in at least 32
// bits. Both "optimal" layouts are row-major here, with each row padded to 16 bytes.
#include <algorithm>

#include "spvdsl/ir/build/cooperative.hpp"
#include "spvdsl/ir/build/integer_dot.hpp"
#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/passes/lower/matrix/vector_choices.hpp"
#include "spvdsl/passes/lower/memory/raw_memory.hpp"
#include "spvdsl/passes/lower/passes.hpp"

namespace spvdsl::detail::passes {

/// Consecutive numbers in memory: a vector, or one row or column of a matrix.
struct Line {
  const RawMemory& memory;
  TypeId scalar;
  uint32_t length;
  /// Whether it starts on a multiple of 16 bytes.
  bool aligned;
  /// Its halves are unpacked to floats, for a target that would otherwise decode them with integers.
  bool unpacks_halves = false;
};

inline Expr unpacked_halves(Expr words) {
  ir::Builder& b = words.builder();
  const auto pair = [&](uint32_t i) {
    return b.compute(spv::OpExtInst, b.module.vector(ir::float_type, 2),
                     {ir::glsl_std_450, ir::literal(GLSLstd450UnpackHalf2x16), words[i].id()});
  };
  const Value low = pair(0);
  return words.with(b.construct(b.module.vector(ir::float_type, 4), {low, pair(1)}));
}

/// Calls `body(first, run)` on a line's elements: as vectors of up to four where they fill 16 bytes, then one by one.
template <class Body>
void read_line(const Line& line, Expr offset, bool unroll, Body&& body) {
  ir::Builder& b = offset.builder();
  ir::Module& module = b.module;
  const uint32_t size = module[line.scalar].bits / 8U;
  const uint32_t per_quad = 16 / size;
  const uint32_t quads = line.aligned && size <= 4 ? line.length / per_quad : 0;
  const Expr start = quads != 0 ? line.memory.runs_before(16) : offset;
  const Expr first_quad = quads != 0 ? start + (offset >> 4).to(start.type_id()) : offset;
  repeat(offset.like(quads), unroll, [&](Expr q) {
    const auto quad = line.memory.load_run(first_quad + q.to(start.type_id()), 16);
    for (uint32_t run = 0; run < per_quad / 4; ++run) {
      const Expr words = gather(b, size, [&](uint32_t i) { return quad[(run * size) + i]; });
      const Expr four =
          line.unpacks_halves ? unpacked_halves(words) : words.with(b.bitcast(words, module.vector(line.scalar, 4)));
      body((q * per_quad) + (4 * run), four);
    }
  });
  repeat(offset.like(line.length - (quads * per_quad)), unroll, [&](Expr i) {
    const Expr at = i + (quads * per_quad);
    body(at, line.memory.load(line.scalar, offset + (at * size)));
  });
}

/// The elements of a variable from `first` on, in the shape of `like`.
inline Expr run_at(Expr variable, Expr first, Expr like) {
  return gather(first.builder(), like.type().is_scalar() ? 1 : 4,
                [&](uint32_t i) { return variable[first + i].load(); });
}

inline void add_run(Expr variable, Expr first, Expr run) {
  const Expr sum = run_at(variable, first, run) + run;
  for (uint32_t i = 0; i < (run.type().is_scalar() ? 1 : 4); ++i) {
    const Expr part = component(sum, i);
    variable[first + i].store(part);
  }
}

/// Calls `body(index, element)` with a pointer to each element of a vector variable, in a loop that is not unrolled. A
/// GPU keeps a variable in registers only if its indices are constants. So each pass takes the first `group` elements,
/// and then moves them to the end.
template <class Body>
void rotate_through(Expr variable, uint32_t group, Body&& body) {
  ir::Builder& b = variable.builder();
  const uint32_t length = b.module[variable.type().element].length;
  repeat(variable.with(b.module.u32(length / group)), false, [&](Expr pass) {
    const Expr first = pass * group;
    const Expr before = variable.load();
    ir::SmallList<Value, 32> after;
    for (uint32_t i = group; i < length; ++i) after.push_back(before[i]);
    for (uint32_t i = 0; i < group; ++i) {
      const Expr element = spill(before[i]);
      body(first + i, element);
      after.push_back(element.load());
    }
    variable.store(b.construct(before.type_id(), after));
  });
}

/// Converts an input to the type that its interpretation names. Conversions to integers saturate, and round to even.
inline Expr interpreted(Expr x, TypeId scalar) {
  const ir::Type to = x.module()[scalar];
  // Vulkan lets the conversion to fp8 be skipped.
  if (to.of_floats()) return to.of_small_floats() ? x : x.to(scalar);
  if (x.type().of_integers()) return saturate_to(x, scalar);
  const Expr rounded = extended(GLSLstd450RoundEven, x.to(ir::float_type));
  const unsigned size_bits = to.bits - (to.is_signed ? 1 : 0);
  const double limit = 2 * static_cast<double>(uint64_t{1} << (size_bits - 1));
  const Expr converted = extended(GLSLstd450FClamp, rounded, to.is_signed ? -limit : 0, limit - 1).to(scalar);
  // A float cannot hold the largest wide integers.
  return to.bits < 32 ? converted
                      : choose(rounded >= limit, largest_integer(converted, to.bits, to.is_signed), converted);
}

class CooperativeVectorLowering final : public Rewriter {
 public:
  CooperativeVectorLowering(const ir::Module& source, const Target& target, const VectorChoices& choices)
      : Rewriter(source),
        choices_(choices),
        is_for_cpu_(target.subgroup_size != 0 && target.subgroup_size <= 8),
        lacks_halves_(!target.features.has(Feature::float16)) {}

 private:
  /// Unrolling larger products gains no speed on lavapipe, and costs it seconds of compiling.
  static constexpr uint32_t most_unrolled = 128;

  /// How a matrix of `rows` by `columns` lies in memory.
  struct Arrangement {
    bool by_rows;
    Expr stride;
  };

  TypeId rewrite_type(TypeId old) override {
    if (in[old].kind == ir::Kind::coop_vector && !choices_.keeps(old)) return plain_type(old);
    return aliases_.without_restrict(copy_type(old));
  }

  TypeId plain_type(TypeId old) { return out.vector(type(in[old].element), fixed_length(old)); }

  /// The same components, as a cooperative vector or a long one.
  Expr recast(Expr vector, TypeId to) {
    if (vector.type_id() == to) return vector;
    std::vector<Value> parts;
    for (uint32_t i = 0; i < out[to].length; ++i) parts.push_back(vector[i]);
    return expr(b.construct(to, parts));
  }

  Expr plain(Value old) { return recast(value(old), plain_type(in.type_id(old))); }
  Expr plain_operand(Value old, Role role) { return plain(ir::input(in, old, role)); }

  uint32_t fixed_operand(Value old, Role role, std::string_view description) const {
    return fixed(ir::input(in, old, role), description);
  }
  Component interpretation(Value old, Role role = Role::interpretation) const {
    return static_cast<Component>(fixed_operand(old, role, "an interpretation"));
  }

  RawMemory memory_at(Value old, Role array = Role::pointer, Role offset = Role::offset) {
    RawMemory memory(aliases_, operand(old, array));
    memory.advance(operand(old, offset));
    return memory;
  }

  Arrangement arrangement(uint32_t layout, bool transposed, Expr stride, uint32_t rows, uint32_t columns,
                          TypeId scalar) {
    if (layout <= spv::CooperativeVectorMatrixLayoutColumnMajorNV) {
      return {(layout == spv::CooperativeVectorMatrixLayoutRowMajorNV) != transposed, stride};
    }
    const uint64_t row_bytes = uint64_t{transposed ? rows : columns} * (out[scalar].bits / 8U);
    return {!transposed, u32(static_cast<uint32_t>(ir::round_up(row_bytes, 16)))};
  }

  /// A vector from memory, converted to `scalar`, in a variable.
  Expr read_vector(const RawMemory& memory, TypeId stored, TypeId scalar, uint32_t length) {
    const Expr result = local(b, out.vector(scalar, length));
    read_line({memory, stored, length, memory.reads_quads()}, u32(0), length <= 256, [&](Expr first, Expr run) {
      const Expr converted = run.to(scalar);
      for (uint32_t i = 0; i < (run.type().is_scalar() ? 1 : 4); ++i) {
        const Expr part = component(converted, i);
        result[first + i].store(part);
      }
    });
    return result;
  }

  /// Calls `body(index, element)` on each element of a vector.
  template <class Body>
  void each_element(Expr vector, bool unroll_on_cpu, Body&& body) {
    const uint32_t length = vector.type().length;
    const bool is_short = length <= 64;
    if (is_short && !is_for_cpu_) {
      // A lowered atomic is a loop, and drivers do not unroll a loop that holds another.
      for (uint32_t i = 0; i < length; ++i) body(u32(i), vector[i]);
      return;
    }
    const Expr elements = spill(vector);
    repeat(u32(length), is_short && unroll_on_cpu, [&](Expr i) { body(i, elements[i].load()); });
  }

  /// Calls `body(index, element)` with a pointer to each element of a vector variable. `work` is for one element.
  template <class Body>
  void walk(Expr variable, uint32_t work, Body&& body) {
    constexpr uint32_t most_in_registers = 128, most_in_a_pass = 128;
    const uint32_t length = out[variable.type().element].length;
    const bool unrolls = uint64_t{length} * work <= most_unrolled;
    if (unrolls || is_for_cpu_ || length > most_in_registers)
      return repeat(u32(length), unrolls, [&](Expr i) { body(i, variable[i]); });
    uint32_t group = std::clamp(most_in_a_pass / work, 1U, length);
    while (length % group != 0) --group;
    rotate_through(variable, group, body);
  }

  /// The input's K elements, in the type that its interpretation names.
  Expr input_elements(Value old, uint32_t depth) {
    const Component read_as = interpretation(old, Role::input_interpretation);
    const TypeId scalar = ir::type_of(out, read_as);
    const Expr input = plain_operand(old, Role::vector);
    if (read_as != Component::int8_packed && read_as != Component::uint8_packed) return interpreted(input, scalar);
    const Expr bytes = local(b, out.vector(scalar, depth));
    const Expr words = spill(input);
    repeat(u32(depth), depth <= 256, [&](Expr i) {
      const Expr word = words[i / 4].load();
      const Expr byte = (word >> (i % 4 * 8)).to(scalar);
      bytes[i].store(byte);
    });
    return bytes.load();
  }

  /// The sum of the products of two scalars, or of two vectors of one length, in the type `work`.
  Expr products(Expr weights, Expr inputs, TypeId work) {
    if (weights.type().is_scalar()) return weights.to(work) * inputs.to(work);
    if (out[work].of_floats()) return float_dot(weights.to(work), inputs);
    if (weights.type().bits == 8 && inputs.type().bits == 8 && out[work].bits == 32) {
      const auto word = [&](Expr bytes) { return b.bitcast(bytes, out.integer(32, bytes.type().is_signed)); };
      const Value packed = word(weights);
      return expr(ir::integer_dot(b, packed, word(inputs))).to(work);
    }
    const Expr wide = weights.to(work);
    return expr(ir::integer_dot(b, wide, inputs.to(work)));
  }

  Value multiply(Value old) {
    const bool has_bias = ir::has_operand(in, old, Role::bias);
    const uint32_t rows = fixed_operand(old, Role::rows, "M");
    const uint32_t depth = fixed_operand(old, Role::columns, "K");
    const TypeId result = plain_type(in.type_id(old));
    const TypeId work = working_type(out, out[result].element);
    const TypeId weight = ir::type_of(out, interpretation(old));
    const Arrangement lines = arrangement(fixed_operand(old, Role::layout, "a matrix's layout"),
                                          fixed_operand(old, Role::transpose, "'transpose'") != 0,
                                          operand(old, Role::stride), rows, depth, weight);
    Expr input = input_elements(old, depth);
    if (out[result].length != rows || input.type().length != depth)
      out.refuse("M and K do not fit the vectors' lengths");
    const bool stays_in_bytes =
        lines.by_rows && out[work].of_integers() && input.type().of_integers() && out[weight].of_integers();
    input = spill(stays_in_bytes || !lines.by_rows ? input : input.to(work));

    const Expr sums = has_bias
                          ? read_vector(memory_at(old, Role::bias, Role::bias_offset),
                                        ir::type_of(out, interpretation(old, Role::bias_interpretation)), work, rows)
                          : spill(expr(out.zero(out.vector(work, rows))));
    const RawMemory memory = memory_at(old, Role::weights);
    const Line line{memory, weight, lines.by_rows ? depth : rows,
                    memory.reads_quads() && lines.stride.known().value_or(0) % 16 == 0,
                    lacks_halves_ && work == ir::float_type && interpretation(old) == Component::float16};
    const bool unroll_line = line.length <= 256;
    walk(lines.by_rows ? sums : input, line.length, [&](Expr i, Expr element) {
      const Expr own = spill(element.load().to(work));
      read_line(line, i * lines.stride, unroll_line, [&](Expr first, Expr weights) {
        if (lines.by_rows) {
          const Expr sum = products(weights, run_at(input, first, weights), work);
          own.store(own.load() + sum);
        } else {
          const Expr wide = weights.to(work);
          add_run(sums, first, wide * own.load());
        }
      });
      if (lines.by_rows) element.store(own.load());
    });
    return b.convert(sums.load(), result);
  }

  void add_atomically(const RawMemory& memory, Expr offset, Expr addend) {
    b.emit(spv::OpAtomicFAddEXT, addend.type_id(),
           {memory.pointer(addend.type_id(), offset).id(), ir::default_scope, out.u32(0), addend.id()});
  }

  void outer_product(Value old) {
    const RawMemory memory = memory_at(old);
    const TypeId scalar = ir::type_of(out, interpretation(old));
    if (!out[scalar].of_floats() || out[scalar].of_small_floats())
      out.refuse("an outer product accumulates into halves or floats");
    const TypeId work = working_type(out, scalar);
    const Expr column = plain_operand(old, Role::rows);
    const Expr row = plain_operand(old, Role::columns);
    const Arrangement lines = arrangement(fixed_operand(old, Role::layout, "a matrix's layout"), false,
                                          operand(old, Role::stride), column.type().length, row.type().length, scalar);
    const Expr outer = spill(lines.by_rows ? column : row);
    const Expr inner = lines.by_rows ? row : column;
    // Each addition may be a loop of its own, so one line counts as too much to unroll.
    walk(outer, most_unrolled + 1, [&](Expr i, Expr left) {
      const Expr factor = left.load().to(work);
      const Expr start = i * lines.stride;
      each_element(inner, false, [&](Expr j, Expr right) {
        const Expr product = (factor * right.to(work)).to(scalar);
        add_atomically(memory, start + (j * (out[scalar].bits / 8U)), product);
      });
    });
  }

  /// Arithmetic or a conversion between native and lowered vectors.
  Value on_plain_vectors(Value old) {
    auto with = operands(in.operands(old));
    for (uint32_t i = 0; i < with.size(); ++i) {
      if (with[i].is_value() && in.type_of(in.operands(old).value(i)).kind == ir::Kind::coop_vector)
        with[i] = plain(in.operands(old).value(i)).id();
    }
    return copy_as(old, in[old].op(), plain_type(in.type_id(old)), with);
  }

  Value lowered(Value old) {
    switch (op_of(old)) {
      case spv::OpCooperativeVectorLoadNV: {
        const ir::Type vector = out[plain_type(in.type_id(old))];
        return read_vector(memory_at(old), vector.element, vector.element, vector.length).load();
      }
      case spv::OpCooperativeVectorStoreNV:
      case spv::OpCooperativeVectorReduceSumAccumulateNV: {
        const RawMemory memory = memory_at(old);
        each_element(plain_operand(old, Role::vector), true, [&](Expr i, Expr element) {
          const Expr offset = i * bytes_of(element.type());
          in[old].op() == spv::OpCooperativeVectorStoreNV ? memory.store(element, offset)
                                                          : add_atomically(memory, offset, element);
        });
        return {};
      }
      case spv::OpCooperativeVectorMatrixMulNV:
      case spv::OpCooperativeVectorMatrixMulAddNV: return multiply(old);
      case spv::OpCooperativeVectorOuterProductAccumulateNV: outer_product(old); return {};
      default: return on_plain_vectors(old);
    }
  }

  Value rewrite(Value old) override {
    if (!choices_.lowers(old)) return copy(old);
    const Value made = lowered(old);
    return made ? recast(expr(made), type(in.type_id(old))).id() : made;
  }

  const VectorChoices& choices_;
  /// Subgroups this small are a CPU's, which indexes a variable as cheaply as it moves one.
  bool is_for_cpu_;
  bool lacks_halves_;
  BufferAliases aliases_{b};
};

SPVDSL_INLINE void lower_cooperative_vectors(Compilation& work) {
  const VectorChoices choices(work);
  work.lowers_training_layout = choices.claims_training_layout();
  work.lowered = work.lowered | choices.lowered_features();
  work.replace(CooperativeVectorLowering(work.module(), work.target, choices).run());
}

}  // namespace spvdsl::detail::passes

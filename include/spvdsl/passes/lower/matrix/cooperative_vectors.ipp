// Lowers the cooperative vectors and operations that vector_choices.hpp does not keep. Such a vector becomes an
// ordinary long vector, and such an operation becomes plain code for one invocation. That is exact because the
// invocations only share work, never values: each has its own vectors, and may have its own offsets. So too, a value
// passes between native and lowered code a component at a time.
//
// Weights are read 16 bytes at a time, which their required alignment allows, and products are summed in at least 32
// bits. Both "optimal" layouts are row-major here, with each row padded to 16 bytes. Neighbouring products that share
// their weights become one loop. Where a workgroup, or a CPU's subgroup, accumulates into one place, it adds its values
// up first.
#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "spvdsl/analysis/uniformity.hpp"
#include "spvdsl/ir/build/cooperative.hpp"
#include "spvdsl/ir/build/integer_dot.hpp"
#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/passes/lower/matrix/matrix_forms.hpp"
#include "spvdsl/passes/lower/matrix/subgroup_sums.hpp"
#include "spvdsl/passes/lower/matrix/vector_choices.hpp"
#include "spvdsl/passes/lower/matrix/vector_lines.hpp"
#include "spvdsl/passes/lower/matrix/vector_products.hpp"
#include "spvdsl/passes/lower/matrix/workgroup_outer_products.hpp"
#include "spvdsl/passes/lower/numeric/halves.hpp"
#include "spvdsl/passes/lower/passes.hpp"

namespace spvdsl::detail::passes {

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

/// On a GPU it would triple the registers that an outer product takes. A module that is compiled offline gains no
/// feature for the sake of speed.
inline bool may_sum_in_subgroups(const Compilation& work) {
  using enum Feature;
  const Features needed{subgroup_basic, subgroup_ballot, subgroup_shuffle};
  return work.launch.limits && is_compute(work) && has_subgroups_of_cpu(work.target) &&
         (needed - work.target.features).empty();
}

/// Blocks in shared memory all start at one byte, and nothing else may lie beside them. On lavapipe, sums in subgroups
/// are quicker.
inline uint32_t words_for_outer_products(const Compilation& work) {
  const ir::Module& module = work.module();
  const bool may_stage = work.launch.limits && is_compute(work) && !may_sum_in_subgroups(work) &&
                         !work.needs(Feature::workgroup_explicit_layout);
  // Subgroup operations are lowered later, and may need shared memory too.
  const bool has_exchanges =
      (Features{Feature::subgroup_shuffle, Feature::subgroup_ballot} - work.target.features).empty();
  return may_stage && (has_exchanges || !work.needs(Feature::subgroup_basic)) ? free_shared_words(module, work.target)
                                                                              : 0;
}

class CooperativeVectorLowering final : public Rewriter {
 public:
  CooperativeVectorLowering(const Compilation& work, const VectorChoices& choices)
      : Rewriter(work.module()),
        choices_(choices),
        is_for_cpu_(has_subgroups_of_cpu(work.target)),
        lacks_halves_(!work.target.features.has(Feature::float16)),
        has_long_words_(is_for_cpu_ && work.launch.limits && work.launch.by_address.empty() &&
                        work.target.features.has(Feature::int64)),
        rounds_by_bits_(has_long_words_ && !lacks_halves_ && work.target.features.has(Feature::int16)),
        most_merged_(most_merged_products(in, work.target)),
        subgroup_size_(may_sum_in_subgroups(work) ? work.target.subgroup_size : 0),
        in_workgroup_(b, certain_invocations(in), words_for_outer_products(work)) {}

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
    if (has_long_words_) memory.use_long_words();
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

  /// Calls `body(index, elements)` with pointers to each element of some vector variables. `work` is for one element.
  template <class Body>
  void walk(const PerSample& variables, uint32_t work, Body&& body) {
    constexpr uint32_t most_in_registers = 128, most_in_a_pass = 128, most_rotations_on_cpu = 8;
    const uint32_t length = out[variables[0].type().element].length;
    work *= static_cast<uint32_t>(variables.size());
    const bool unrolls = uint64_t{length} * work <= most_unrolled;
    const bool is_indexed = unrolls || (!is_for_cpu_ && length > most_in_registers);
    uint32_t group = is_indexed ? 1 : std::clamp(most_in_a_pass / work, 1U, length);
    while (length % group != 0) --group;
    // On a CPU a move costs about as much as a multiply-add, and a variable index as much as several dozen.
    if (!is_indexed && (!is_for_cpu_ || (variables.size() == 1 && length / group <= most_rotations_on_cpu)))
      return rotate_through(variables, group, body);
    repeat(u32(length / group), unrolls, [&](Expr pass) {
      for (uint32_t i = 0; i < group; ++i) {
        const Expr index = (pass * group) + i;
        PerSample elements;
        for (const Expr each : variables) elements.push_back(each[index]);
        body(index, elements);
      }
    });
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

  /// A product, and those right after it that share its weights and take none of the others' results.
  std::vector<Value> merged_with(Value old) const {
    std::vector<Value> merged{old};
    for (Value next = in[old].next; next && merged.size() < most_merged_; next = in[next].next) {
      if (!shares_weights(in, old, next) || !choices_.lowers(next) ||
          std::ranges::find(merged, ir::input(in, next, Role::vector)) != merged.end())
        break;
      merged.push_back(next);
    }
    return merged;
  }

  /// A variable for each product's sums, which starts as its bias or as zeros.
  PerSample starting_sums(std::span<const Value> merged, TypeId work, uint32_t rows, bool with_bias) {
    PerSample sums;
    for (const Value each : merged) {
      if (!with_bias || !ir::has_operand(in, each, Role::bias)) {
        sums.push_back(spill(expr(out.zero(out.vector(work, rows)))));
      } else if (!sums.empty() &&
                 agree_on(in, merged[0], each, {Role::bias, Role::bias_offset, Role::bias_interpretation})) {
        sums.push_back(spill(sums[0].load()));
      } else {
        const RawMemory bias = memory_at(each, Role::bias, Role::bias_offset);
        sums.push_back(
            read_vector(bias, ir::type_of(out, interpretation(each, Role::bias_interpretation)), work, rows));
      }
    }
    return sums;
  }

  Value narrowed(Expr sums, TypeId result) {
    if (!rounds_by_bits_ || !out[result].of_floats() || out[result].bits != 16) return b.convert(sums, result);
    return bits_of_nearest_half(sums).to(out.integer(16, false)).as(out[result].element);
  }

  void multiply(std::span<const Value> merged) {
    const Value old = merged[0];
    const uint32_t rows = fixed_operand(old, Role::rows, "M");
    const uint32_t depth = fixed_operand(old, Role::columns, "K");
    const TypeId result = plain_type(in.type_id(old));
    const TypeId work = working_type(out, out[result].element);
    const TypeId weight = ir::type_of(out, interpretation(old));
    const Arrangement lines = arrangement(fixed_operand(old, Role::layout, "a matrix's layout"),
                                          fixed_operand(old, Role::transpose, "'transpose'") != 0,
                                          operand(old, Role::stride), rows, depth, weight);
    PerSample inputs;
    for (const Value each : merged) {
      const Expr input = input_elements(each, depth);
      if (out[result].length != rows || input.type().length != depth)
        out.refuse("M and K do not fit the vectors' lengths");
      const bool stays_in_bytes = out[work].of_integers() && input.type().of_integers() && out[weight].of_integers();
      inputs.push_back(spill(stays_in_bytes || !lines.by_rows ? input : input.to(work)));
    }

    // A CPU is slow to read a variable at a changing index, so there each row starts from zero and gets its bias last.
    const bool adds_bias_last = is_for_cpu_ && lines.by_rows;
    const PerSample sums = starting_sums(merged, work, rows, !adds_bias_last);
    const RawMemory memory = memory_at(old, Role::weights);
    const Line line{memory, weight, lines.by_rows ? depth : rows,
                    memory.reads_quads() && lines.stride.known().value_or(0) % 16 == 0,
                    lacks_halves_ && work == ir::float_type && interpretation(old) == Component::float16};
    const bool unroll_line = line.length <= 256;
    walk(lines.by_rows ? sums : inputs, line.length, [&](Expr i, const PerSample& elements) {
      PerSample own;
      for (const Expr each : elements)
        own.push_back(spill(adds_bias_last ? expr(out.zero(work)) : each.load().to(work)));
      read_line(line, i * lines.stride, unroll_line, [&](Expr first, Expr stored) {
        const Expr weights = lines.by_rows && out[work].of_integers() ? stored : stored.to(work);
        for (uint32_t s = 0; s < own.size(); ++s) {
          if (lines.by_rows) {
            const Expr sum = products(weights, run_at(inputs[s], first, weights), work);
            own[s].store(own[s].load() + sum);
          } else {
            add_run(sums[s], first, weights * own[s].load());
          }
        }
      });
      for (uint32_t s = 0; lines.by_rows && s < own.size(); ++s) elements[s].store(own[s].load());
    });
    const PerSample biases = adds_bias_last ? starting_sums(merged, work, rows, true) : PerSample();
    for (uint32_t s = 0; s < sums.size(); ++s) {
      Expr sum = sums[s].load();
      if (adds_bias_last && ir::has_operand(in, merged[s], Role::bias)) sum = sum + biases[s].load();
      results_[merged[s].index] = narrowed(sum, result);
    }
  }

  Value product(Value old) {
    if (!results_[old.index]) multiply(merged_with(old));
    return std::exchange(results_[old.index], {});
  }

  void store_vector(Value old) {
    const RawMemory memory = memory_at(old);
    const Expr vector = plain_operand(old, Role::vector);
    const uint32_t size = vector.type().bits / 8U, bytes = size * vector.type().length;
    const bool fills_quads = has_long_words_ && memory.reads_quads() && size == 4 && bytes % 16 == 0 && bytes <= 256;
    if (!fills_quads) return each_element(vector, true, [&](Expr i, Expr element) { memory.store(element, i * size); });
    for (uint32_t i = 0; i < bytes / 4; i += 4)
      memory.store_run(memory.runs_before(16) + (i / 4), {vector[i], vector[i + 1], vector[i + 2], vector[i + 3]});
  }

  void add_atomically(const RawMemory& memory, Expr offset, Expr addend) {
    b.emit(spv::OpAtomicFAddEXT, addend.type_id(),
           {memory.pointer(addend.type_id(), offset).id(), ir::default_scope, out.u32(0), addend.id()});
  }

  bool accumulates_into_one_place(Value old, analysis::Across scope) {
    if (!uniformity_) uniformity_.emplace(in);
    return std::ranges::all_of(std::initializer_list<Role>{Role::pointer, Role::offset, Role::stride}, [&](Role role) {
      return !ir::has_operand(in, old, role) || uniformity_->of(ir::input(in, old, role)) >= scope;
    });
  }

  /// Whether a subgroup can add up its lines of this length.
  bool adds_up_first(Value old, uint32_t length) {
    return subgroup_size_ >= 4 && length <= 128 && accumulates_into_one_place(old, analysis::Across::subgroup);
  }

  /// Says whether the workgroup could do it together. Lines are `stride` bytes apart.
  bool accumulate_together(Value old, const RawMemory& memory, TypeId scalar, Expr outer, Expr inner, Expr stride) {
    if (!in_workgroup_.fits(outer.id() ? outer.type().length : 0, inner.type().length) ||
        !accumulates_into_one_place(old, analysis::Across::workgroup) ||
        uniformity_->of_control(old) < analysis::Across::workgroup)
      return false;
    in_workgroup_.sum(outer, inner, [&](Expr line, Expr i, Expr sum) {
      const Expr rounded = sum.to(scalar), start = line * stride;
      add_atomically(memory, start + (i * (out[scalar].bits / 8U)), rounded);
    });
    return true;
  }

  /// Adds `addend(element)`, for each element of a vector, to the numbers from `start` on.
  template <class Addend>
  void accumulate(Value old, const RawMemory& memory, Expr start, TypeId scalar, Expr vector, Addend&& addend) {
    const uint32_t length = vector.type().length;
    const auto add = [&](Expr i, Expr x) {
      const Expr rounded = x.to(scalar);
      add_atomically(memory, start + (i * (out[scalar].bits / 8U)), rounded);
    };
    const auto alone = [&] { each_element(vector, false, [&](Expr i, Expr element) { add(i, addend(element)); }); };
    if (!adds_up_first(old, length)) return alone();

    std::vector<Expr> addends;
    for (uint32_t i = 0; i < length; ++i) addends.push_back(addend(vector[i]).to(working_type(out, scalar)));
    sum_over_subgroup(addends, subgroup_size_, add, alone);
  }

  void reduce_sum(Value old) {
    const RawMemory memory = memory_at(old);
    const Expr vector = plain_operand(old, Role::vector);
    if (accumulate_together(old, memory, vector.type().element, {}, vector, u32(0))) return;
    accumulate(old, memory, u32(0), vector.type().element, vector, [](Expr element) { return element; });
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
    const Expr inner = lines.by_rows ? row : column;
    if (accumulate_together(old, memory, scalar, lines.by_rows ? column : row, inner, lines.stride)) return;
    const Expr outer = spill(lines.by_rows ? column : row);
    // Each addition may be a loop of its own, so one line counts as too much to unroll.
    walk({outer}, most_unrolled + 1, [&](Expr i, const PerSample& left) {
      const Expr factor = left[0].load().to(work);
      accumulate(old, memory, i * lines.stride, scalar, inner, [&](Expr right) { return factor * right.to(work); });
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
      case spv::OpCooperativeVectorStoreNV: store_vector(old); return {};
      case spv::OpCooperativeVectorReduceSumAccumulateNV: reduce_sum(old); return {};
      case spv::OpCooperativeVectorMatrixMulNV:
      case spv::OpCooperativeVectorMatrixMulAddNV: return product(old);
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
  bool is_for_cpu_;
  bool lacks_halves_;
  /// lavapipe checks the bounds of each component that it loads or stores, so those of 64 bits halve its checks.
  bool has_long_words_;
  /// It also rounds to halves in software, and takes about twice as long over that as our code does.
  bool rounds_by_bits_;
  uint32_t most_merged_;
  /// 0 if accumulations may not use subgroups.
  uint32_t subgroup_size_;
  WorkgroupOuterProducts in_workgroup_;
  std::optional<analysis::Uniformity> uniformity_;
  /// Those of the products that were merged into an earlier one, until the copy reaches them.
  std::vector<Value> results_ = std::vector<Value>(in.value_count());
  BufferAliases aliases_{b};
};

SPVDSL_INLINE void lower_cooperative_vectors(Compilation& work) {
  const VectorChoices choices(work);
  work.lowers_training_layout = choices.claims_training_layout();
  work.lowered = work.lowered | choices.lowered_features();
  work.replace(CooperativeVectorLowering(work, choices).run());
}

}  // namespace spvdsl::detail::passes

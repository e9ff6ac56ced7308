// Walks lowered cooperative vectors, in memory and in variables.
#pragma once

#include "spvdsl/passes/lower/memory/raw_memory.hpp"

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

/// One for each sample that an invocation carries.
using PerSample = ir::SmallList<Expr, 4>;

/// Calls `body(index, elements)` with pointers to each element of some vector variables of one length, in a loop that
/// is not unrolled. A GPU keeps a variable in registers only if its indices are constants. So each pass takes the first
/// `group` elements, and then moves them to the end.
template <class Body>
void rotate_through(const PerSample& variables, uint32_t group, Body&& body) {
  ir::Builder& b = variables[0].builder();
  const uint32_t length = b.module[variables[0].type().element].length;
  repeat(Expr(b, b.module.u32(length / group)), false, [&](Expr pass) {
    const Expr first = pass * group;
    PerSample before;
    std::vector<std::vector<Value>> after(variables.size());
    for (uint32_t s = 0; s < variables.size(); ++s) {
      before.push_back(variables[s].load());
      for (uint32_t i = group; i < length; ++i) after[s].push_back(before[s][i]);
    }
    for (uint32_t i = 0; i < group; ++i) {
      PerSample elements;
      for (const Expr each : before) elements.push_back(spill(each[i]));
      body(first + i, elements);
      for (uint32_t s = 0; s < variables.size(); ++s) after[s].push_back(elements[s].load());
    }
    for (uint32_t s = 0; s < variables.size(); ++s) variables[s].store(b.construct(before[s].type_id(), after[s]));
  });
}

}  // namespace spvdsl::detail::passes

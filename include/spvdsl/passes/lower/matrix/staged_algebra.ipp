#include "spvdsl/passes/lower/matrix/staged_algebra.hpp"

#include <numeric>

#include "spvdsl/ir/build/cooperative.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE std::vector<MatrixBlock> StagedAlgebra::blocks_of(const MatrixForm& form, Sides other) const {
  Sides sides{std::lcm(form.tile.rows, other.rows), std::lcm(form.tile.columns, other.columns)};
  const auto grow = [&](uint32_t& side, uint32_t whole) {
    while (whole % (2 * side) == 0 && 2 * sides.rows * sides.columns <= block_elements_) side *= 2;
  };
  grow(sides.columns, form.held.columns);
  grow(sides.rows, form.held.rows);
  std::vector<MatrixBlock> blocks;
  for (uint32_t row = 0; row < form.held.rows; row += sides.rows) {
    for (uint32_t column = 0; column < form.held.columns; column += sides.columns)
      blocks.push_back({row, column, sides});
  }
  return blocks;
}

SPVDSL_INLINE Expr StagedAlgebra::zip(const MatrixForm& form, TypeId result, const Parts& tiles,
                                      const ByElement& element) const {
  ir::Builder& b = stage_.b;
  Parts variables;
  for (const Expr tile : tiles) variables.push_back(spill(tile));
  const Expr made = spill(tiles[0].type_id() == result ? tiles[0] : Expr(b, b.module.zero(result)));
  const auto compute = [&](Expr slot) {
    Parts elements;
    for (const Expr variable : variables) elements.push_back(variable[slot].load());
    const Expr value = element(elements);
    made[slot].store(value);
  };
  if (form.is_native) {
    repeat(Expr(b, ir::matrix_length(b, result)), true, compute);
  } else {
    stage_.deal(form.held.rows * form.held.columns, true, [&](Expr, Expr slot) { compute(slot); });
  }
  return made.load();
}

SPVDSL_INLINE void StagedAlgebra::splat(TiledMatrix& result, Expr scalar) const {
  ir::Builder& b = stage_.b;
  const Value tile = result.form.is_native
                         ? b.splat(result.tile_type, scalar)
                         : b.construct(result.tile_type, std::vector<Value>(b.module[result.tile_type].length, scalar));
  result.tiles.assign(result.form.count(), Expr(b, tile));
}

SPVDSL_INLINE void StagedAlgebra::map(TiledMatrix& result, const std::vector<TiledMatrix>& sources,
                                      const ByPosition& element) const {
  for (const MatrixBlock& block : blocks_of(result.form, sources.empty() ? Sides{1, 1} : sources[0].form.tile)) {
    if (result.form.is_native || !sources.empty()) stage_.begin_round();
    std::vector<StagedBlock> staged;
    staged.reserve(sources.size());
    for (const TiledMatrix& source : sources) staged.push_back(stage_.publish(source, block));
    if (!sources.empty()) stage_.wait();
    stage_.generate(result, block, [&](Expr row, Expr column) {
      Parts elements;
      for (const StagedBlock& each : staged) elements.push_back(stage_.read(each, row, column));
      const Expr down = row + block.row;
      return element(down, column + block.column, elements);
    });
  }
}

SPVDSL_INLINE void StagedAlgebra::move(TiledMatrix& result, const TiledMatrix& source, bool transposes) const {
  const auto turned = [&](Sides sides) { return transposes ? Sides{sides.columns, sides.rows} : sides; };
  for (const MatrixBlock& block : blocks_of(result.form, turned(source.form.tile))) {
    stage_.begin_round();
    const StagedBlock staged =
        stage_.publish(source, transposes ? MatrixBlock{block.column, block.row, turned(block.sides)} : block);
    stage_.wait();
    stage_.fetch(result, block, transposes ? staged.transposed() : staged);
  }
}

SPVDSL_INLINE void StagedAlgebra::reduce_squares(TiledMatrix& result, const TiledMatrix& source,
                                                 const ByElement& combine) const {
  const Sides tile = source.form.tile;
  const Sides halved{tile.rows / std::gcd(tile.rows, 2U), tile.columns / std::gcd(tile.columns, 2U)};
  for (const MatrixBlock& block : StagedAlgebra(stage_, block_elements_ / 4).blocks_of(result.form, halved)) {
    stage_.begin_round();
    const StagedBlock staged =
        stage_.publish(source, {2 * block.row, 2 * block.column, {2 * block.sides.rows, 2 * block.sides.columns}});
    stage_.wait();
    stage_.generate(result, block, [&](Expr row, Expr column) {
      Expr total;
      for (uint32_t corner = 0; corner < 4; ++corner) {
        const Expr down = (row * 2) + (corner / 2);
        const Expr term = stage_.read(staged, down, (column * 2) + (corner % 2));
        total = corner == 0 ? term : combine({total, term});
      }
      return total;
    });
  }
}

/// Combines `count` terms. A user's function has no known identity, so the first term starts the result.
template <class Term>
Expr total_of_terms(const MatrixStage& stage, uint32_t count, const StagedAlgebra::ByElement& combine, Term&& term) {
  const Expr total = spill(term(stage.u32(0)));
  repeat(stage.u32(count - 1), count <= 32, [&](Expr i) {
    const Expr next = term(i + 1);
    total.store(combine({total.load(), next}));
  });
  return total.load();
}

/// Starts a round, and leaves the total of each row, or of each column, in the stage as one row.
SPVDSL_INLINE StagedBlock StagedAlgebra::line_totals(const TiledMatrix& strip, bool by_rows,
                                                     const ByElement& combine) const {
  const Sides sides = strip.form.held;
  const uint32_t lines = by_rows ? sides.rows : sides.columns;
  stage_.begin_round();
  // Neighbouring invocations then read neighbouring words. Several tiles lie by rows, so that each starts on a word.
  const StagedBlock staged = stage_.publish(strip, {0, 0, sides}, !by_rows || strip.form.count() != 1);
  const StagedBlock totals = stage_.allot(staged.scalar, {1, lines}, false);
  stage_.wait();
  stage_.deal(lines, false, [&](Expr line, Expr) {
    const auto term = [&](Expr i) { return by_rows ? stage_.read(staged, line, i) : stage_.read(staged, i, line); };
    stage_.write(totals, stage_.u32(0), line,
                 total_of_terms(stage_, by_rows ? sides.columns : sides.rows, combine, term));
  });
  stage_.wait();
  return totals;
}

// The tiles along a line are first combined where they are, so only one of them goes through the stage.
SPVDSL_INLINE void StagedAlgebra::reduce_lines(TiledMatrix& result, const TiledMatrix& source, bool by_rows,
                                               const ByElement& combine) const {
  const auto kept = [&](Sides sides) { return by_rows ? sides.rows : sides.columns; };
  const auto length = [&](const MatrixForm& form) { return by_rows ? form.across() : form.down(); };
  const auto index = [&](const MatrixForm& form, uint32_t line, uint32_t along) {
    return by_rows ? (line * form.across()) + along : (along * form.across()) + line;
  };
  const uint32_t band = std::lcm(kept(source.form.tile), kept(result.form.tile));
  const auto strip_of = [&](const TiledMatrix& matrix) {
    TiledMatrix strip{matrix.form, matrix.tile_type, std::vector<Expr>(band / kept(matrix.form.tile))};
    strip.form.held = by_rows ? Sides{band, matrix.form.tile.columns} : Sides{matrix.form.tile.rows, band};
    return strip;
  };
  for (uint32_t first = 0; first < kept(source.form.held); first += band) {
    TiledMatrix strip = strip_of(source), spread = strip_of(result);
    for (uint32_t i = 0; i < strip.tiles.size(); ++i) {
      Parts along;
      for (uint32_t j = 0; j < length(source.form); ++j)
        along.push_back(source.tiles[index(source.form, (first / kept(source.form.tile)) + i, j)]);
      strip.tiles[i] = fold(source, along, combine);
    }
    const StagedBlock totals = line_totals(strip, by_rows, combine);
    stage_.generate(spread, {0, 0, spread.form.held},
                    [&](Expr row, Expr column) { return stage_.read(totals, stage_.u32(0), by_rows ? row : column); });
    for (uint32_t i = 0; i < spread.tiles.size(); ++i) {
      for (uint32_t j = 0; j < length(result.form); ++j)
        result.tiles[index(result.form, (first / kept(result.form.tile)) + i, j)] = spread.tiles[i];
    }
  }
}

SPVDSL_INLINE Expr StagedAlgebra::fold(const TiledMatrix& matrix, const Parts& tiles, const ByElement& combine) const {
  if (tiles.size() == 1) return tiles[0];
  return zip(matrix.form, matrix.tile_type, tiles, [&](const Parts& elements) {
    Expr total = elements[0];
    for (size_t i = 1; i < elements.size(); ++i) total = combine({total, elements[i]});
    return total;
  });
}

SPVDSL_INLINE void StagedAlgebra::reduce(TiledMatrix& result, const TiledMatrix& source, uint32_t mask,
                                         const ByElement& combine) const {
  if (mask == spv::CooperativeMatrixReduce2x2Mask) return reduce_squares(result, source, combine);
  if (mask == spv::CooperativeMatrixReduceRowMask || mask == spv::CooperativeMatrixReduceColumnMask)
    return reduce_lines(result, source, mask == spv::CooperativeMatrixReduceRowMask, combine);
  Parts all;
  for (const Expr tile : source.tiles) all.push_back(tile);
  TiledMatrix one{source.form, source.tile_type, {fold(source, all, combine)}};
  one.form.held = one.form.tile;
  const StagedBlock totals = line_totals(one, false, combine);
  splat(result, total_of_terms(stage_, one.form.held.columns, combine,
                               [&](Expr i) { return stage_.read(totals, stage_.u32(0), i); }));
}

SPVDSL_INLINE void StagedAlgebra::multiply(TiledMatrix& result, const TiledMatrix& left, const TiledMatrix& right,
                                           const TiledMatrix& addend, bool saturates) const {
  ir::Module& module = stage_.b.module;
  const TypeId scalar = stage_.scalar_of(result), work = working_type(module, scalar);
  const uint32_t depth = left.form.held.columns;
  for (const MatrixBlock& block : blocks_of(result.form, {left.form.tile.rows, right.form.tile.columns})) {
    stage_.begin_round();
    const StagedBlock rows = stage_.publish(left, {block.row, 0, {block.sides.rows, depth}});
    const StagedBlock columns = stage_.publish(right, {0, block.column, {depth, block.sides.columns}});
    const StagedBlock before = stage_.publish(addend, block);
    stage_.wait();
    stage_.generate(result, block, [&](Expr row, Expr column) {
      const Expr start = stage_.read(before, row, column);
      const Expr sum = spill(saturates ? start.with(module.zero(work)) : start.to(work));
      repeat(stage_.u32(depth), depth <= 4, [&](Expr k) {
        const Expr factor = stage_.read(rows, row, k).to(work);
        const Expr product = factor * stage_.read(columns, k, column).to(work);
        sum.store(sum.load() + product);
      });
      return saturates ? saturating_add(start, sum.load()) : sum.load().to(scalar);
    });
  }
}

}  // namespace spvdsl::detail::passes

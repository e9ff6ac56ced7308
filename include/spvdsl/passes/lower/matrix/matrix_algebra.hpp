// The operations on spread matrices that need other invocations' elements.
#pragma once

#include "spvdsl/passes/lower/matrix/matrix_team.hpp"

namespace spvdsl::detail::passes {

inline uint32_t known_side(Expr side) { return static_cast<uint32_t>(*side.known()); }

/// Builds a matrix by calling `element(cell)` for each of this invocation's elements.
template <class Element>
Share generate(const Team& team, TypeId scalar, uint32_t height, uint32_t width, Element&& element) {
  const Share result = team.new_share(scalar, height, width);
  team.each_cell(result, [&](const Cell& cell) {
    const Expr made = element(cell);
    result.slots[cell.slot].store(made);
  });
  return result;
}

inline Share converted(const Team& team, const Share& share, TypeId scalar) {
  return generate(team, scalar, known_side(share.height), known_side(share.width),
                  [&](const Cell& cell) { return share.slots[cell.slot].load().to(scalar); });
}

inline void add_product(Expr sum, Expr x, Expr y) {
  const Expr before = sum.load();
  sum.store(x.type().of_floats() ? extended(GLSLstd450Fma, x, y, before) : (x * y) + before);
}

/// Adds a * b to `sums`; all three hold one type. An invocation fetches its columns of a band of b's rows, then takes
/// each row of its sums through the whole band, so that few sums are in use at once.
inline void accumulate_product(const Team& team, const Share& a, const Share& b, const Share& sums) {
  const Grid<Expr>& grid = team.grid;
  const TypeId scalar = team.b.module[sums.slots.type().element].element;
  const bool unroll_slots = team.unrolls(uint64_t{known_side(sums.height)} * known_side(sums.width), 128);
  const bool unroll_depth =
      team.unrolls(uint64_t{known_side(sums.height)} * known_side(sums.width) * known_side(a.width), 2048);
  const Expr across = grid.slot_columns(sums.width);
  const Expr band_of_b = local(team.b, team.b.module.array(scalar, known_side(grid.columns * across)));
  repeat(grid.slot_columns(a.width), unroll_depth, [&](Expr step) {
    const Band depth{step * grid.columns, grid.columns};
    team.look_at({{a, {team.u32(0), a.height}, depth}, {b, depth, {team.u32(0), b.width}}}, [&](const auto& windows) {
      repeat(depth.count * across, unroll_slots, [&](Expr at) {
        const Expr fetched =
            team.read_in_own_column(windows[1], depth.first + (at / across), at % across * grid.columns);
        band_of_b[at].store(fetched);
      });
      repeat(grid.slot_rows(sums.height), unroll_slots, [&](Expr i) {
        repeat(depth.count, unroll_slots, [&](Expr k) {
          const Expr factor = team.read_in_own_row(windows[0], i * grid.rows, depth.first + k);
          repeat(across, unroll_slots, [&](Expr j) {
            add_product(sums.slots[(i * across) + j], factor, band_of_b[(k * across) + j].load());
          });
        });
      });
    });
  });
}

inline Share transposed(const Team& team, const Share& source, TypeId scalar) {
  return generate(team, scalar, known_side(source.width), known_side(source.height), [&](const Cell& cell) {
    const Band rows{cell.first_column, team.grid.columns};
    const Band columns{cell.first_row, team.grid.rows};
    Expr element;
    team.look_at({{source, rows, columns}},
                 [&](const auto& windows) { element = team.read(windows[0], cell.column, cell.row, rows, columns); });
    return element;
  });
}

/// Combines `count` terms. A user's function has no known identity, so the first term starts the result.
template <class Combine, class Term>
Expr combine_all(Expr count, Combine&& combine, Term&& term) {
  const Expr total = spill(term(count.like(0)));
  repeat(count - 1, true, [&](Expr i) {
    const Expr next = term(i + 1);
    total.store(combine(total.load(), next));
  });
  return total.load();
}

// In each reduction, invocations combine their own elements and then, all in the same order, each other's results.

template <class Combine>
Share reduce_rows(const Team& team, const Share& source, TypeId scalar, uint32_t width, Combine&& combine) {
  const Grid<Expr>& grid = team.grid;
  const Expr across = grid.slot_columns(source.width);
  const Share result = team.new_share(scalar, known_side(source.height), width);
  const Share partial{local(team.b, team.b.module.array(scalar, 1)), grid.rows, grid.columns};
  repeat(grid.slot_rows(source.height),
         team.unrolls(uint64_t{known_side(source.height)} * known_side(source.width), 128), [&](Expr i) {
           partial.slots[0U].store(
               combine_all(across, combine, [&](Expr j) { return source.slots[(i * across) + j].load(); }));
           team.look_at({{partial, {team.u32(0), grid.rows}, {team.u32(0), grid.columns}}}, [&](const auto& windows) {
             const Expr total = combine_all(grid.columns, combine,
                                            [&](Expr k) { return team.read_in_own_row(windows[0], team.u32(0), k); });
             const Expr result_across = grid.slot_columns(result.width);
             repeat(result_across, true, [&](Expr j) { result.slots[(i * result_across) + j].store(total); });
           });
         });
  return result;
}

template <class Combine>
Share reduce_columns(const Team& team, const Share& source, TypeId scalar, uint32_t height, Combine&& combine) {
  const Grid<Expr>& grid = team.grid;
  const Expr across = grid.slot_columns(source.width);
  const Share result = team.new_share(scalar, height, known_side(source.width));
  const Share partial{local(team.b, team.b.module.array(scalar, 1)), grid.rows, grid.columns};
  repeat(across, team.unrolls(uint64_t{known_side(source.height)} * known_side(source.width), 128), [&](Expr j) {
    const Expr own = partial.slots[0U];
    own.store(source.slots[j].load());
    repeat(grid.slot_rows(source.height) - 1, true, [&](Expr below) {
      const Expr i = below + 1;
      when(team.has_row(source, (i * grid.rows) + team.own_row), [&] {
        const Expr next = source.slots[(i * across) + j].load();
        own.store(combine(own.load(), next));
      });
    });
    team.look_at({{partial, {team.u32(0), grid.rows}, {team.u32(0), grid.columns}}}, [&](const auto& windows) {
      const Expr total = combine_all(least(grid.rows, source.height), combine,
                                     [&](Expr k) { return team.read_in_own_column(windows[0], k, team.u32(0)); });
      repeat(grid.slot_rows(result.height), true, [&](Expr i) { result.slots[(i * across) + j].store(total); });
    });
  });
  return result;
}

template <class Combine>
Share reduce_quads(const Team& team, const Share& source, TypeId scalar, Combine&& combine) {
  return generate(team, scalar, known_side(source.height) / 2, known_side(source.width) / 2, [&](const Cell& cell) {
    const Band rows{cell.first_row * 2, team.grid.rows * 2};
    const Band columns{cell.first_column * 2, team.grid.columns * 2};
    Expr element;
    team.look_at({{source, rows, columns}}, [&](const auto& windows) {
      element = combine_all(team.u32(4), combine, [&](Expr corner) {
        const Expr row = (cell.row * 2) + (corner / 2);
        return team.read(windows[0], row, (cell.column * 2) + (corner % 2), rows, columns);
      });
    });
    return element;
  });
}

}  // namespace spvdsl::detail::passes

// Transposes and reductions of spread matrices, which need other invocations' elements.
#pragma once

#include <algorithm>
#include <utility>

#include "spvdsl/passes/lower/matrix/matrix_team.hpp"

namespace spvdsl::detail::passes {

/// Builds a matrix by calling `element(cell)` for each of this invocation's elements.
template <class Element>
Share generate(const Team& team, TypeId scalar, uint32_t height, uint32_t width, Element&& element) {
  const Share result = team.new_share(scalar, height, width);
  team.each_cell(result, [&](const Cell& cell) {
    const Expr made = element(cell);
    result[cell].store(made);
  });
  return result;
}

inline Share converted(const Team& team, const Share& share, TypeId scalar) {
  if (share.scalar() == scalar) return share;
  return generate(team, scalar, share.height(), share.width(),
                  [&](const Cell& cell) { return share[cell].load().to(scalar); });
}

/// Combines `count` terms. A user's function has no known identity, so the first term starts the result.
template <class Combine, class Term>
Expr combine_all(const Team& team, uint32_t count, Unroll how, Combine&& combine, Term&& term) {
  const Expr total = spill(term(team.u32(0)));
  team.each(count - 1, how, [&](Expr i) {
    const Expr next = term(i + 1);
    total.store(combine(total.load(), next));
  });
  return total.load();
}

/// The row and column of an element.
using Coordinates = std::pair<Expr, Expr>;

/// The element of `source` at `place(row, column)`, where those are of a cell of `result`. In a shuffle all invocations
/// offer the same slot, so each slot that one of them wants is shuffled in turn.
template <class Locate>
Expr shuffled_element(const Team& team, const Share& source, const Share& result, const Cell& cell, Locate&& place) {
  const auto wanted_by = [&](Expr row_lane, Expr column_lane) {
    const Expr row = result.rows.axis.position(cell.down, row_lane);
    const Coordinates at = place(row, result.columns.axis.position(cell.across, column_lane));
    const Expr down = least(at.first, team.u32(source.height() - 1));
    return Coordinates(down, least(at.second, team.u32(source.width() - 1)));
  };
  const auto slot_at = [&](const Coordinates& at) {
    return source.slot_of({source.rows.axis.slot_of(at.first), source.columns.axis.slot_of(at.second)});
  };
  const Coordinates own = wanted_by(result.rows.lane, result.columns.lane);
  const Expr own_slot = slot_at(own);
  const Expr row_lane = source.rows.axis.lane_of(own.first), column_lane = source.columns.axis.lane_of(own.second);
  const Expr found = local(team.b, source.scalar(), team.b.module.zero(source.scalar()));
  const auto offer = [&](Expr slot) {
    const Expr theirs = team.shuffle(source.slots[slot].load(), row_lane, column_lane);
    const Expr is_it = equal(slot, own_slot);
    found.store(choose(is_it, theirs, found.load()));
  };
  if (source.slot_count() <= team.shape.size) {
    team.each(source.slot_count(), team.unrolling(source), offer);
  } else {
    team.each(team.shape.size, Unroll::by_driver, [&](Expr invocation) {
      const Expr row = invocation / team.grid.columns;
      offer(slot_at(wanted_by(row, invocation % team.grid.columns)));
    });
  }
  return found.load();
}

/// Builds a matrix each of whose elements combines `terms` of `source`. `place(row, column, term)` says where those
/// are. The terms of one element lie in one of the source's groups of `rows_together` rows.
template <class Locate, class Combine>
Share rearranged(const Team& team, const Share& source, uint32_t height, uint32_t width, uint32_t terms,
                 uint32_t rows_together, Locate&& place, Combine&& combine) {
  const TypeId scalar = source.scalar();
  const Share result = team.new_share(scalar, height, width);
  const uint32_t group = rows_together * source.width();
  const bool through_memory = team.uses_memory_for(scalar, group);
  const uint32_t rows = rows_together * team.parts_at_once(scalar, group, source.height() / rows_together);
  const bool has_bands = rows != source.height();
  if (has_bands) result.slots.store(team.b.module.zero(result.slots.type().element));
  team.each(source.height() / rows, Unroll::never, [&](Expr band) {
    std::vector<Window> windows{{source, false, {band * rows, rows}}};
    team.look_at(windows, through_memory, [&] {
      team.each_cell(result, [&](const Cell& cell) {
        const Expr row = result.rows.position(cell.down), column = result.columns.position(cell.across);
        const auto term = [&](Expr i) {
          const auto place_of_term = [&](Expr down, Expr across) { return place(down, across, i); };
          if (!through_memory) return shuffled_element(team, source, result, cell, place_of_term);
          const Coordinates at = place_of_term(row, column);
          return team.read_any(windows[0], at.first, at.second);
        };
        const Expr made = combine_all(team, terms, team.unrolling(result), combine, term);
        if (!has_bands) return result[cell].store(made);
        const Expr is_in_band = place(row, column, team.u32(0)).first - windows[0].band.first < rows;
        const Expr chosen = choose(is_in_band, made, result[cell].load());
        result[cell].store(chosen);
      });
    });
  });
  return result;
}

inline Share transposed(const Team& team, const Share& source) {
  const auto place = [](Expr row, Expr column, Expr) { return Coordinates(column, row); };
  return rearranged(team, source, source.width(), source.height(), 1, 1, place, [](Expr only, Expr) { return only; });
}

template <class Combine>
Share reduce_quads(const Team& team, const Share& source, Combine&& combine) {
  const auto place = [](Expr row, Expr column, Expr corner) {
    const Expr down = (row * 2) + (corner / 2);
    return Coordinates(down, (column * 2) + (corner % 2));
  };
  return rearranged(team, source, source.height() / 2, source.width() / 2, 4, 2, place, combine);
}

/// Combines the elements of each row, or else of each column, and gives the result `length` times. Invocations combine
/// their own elements and then, all in the same order, each other's results.
template <class Combine>
Share reduce_lines(const Team& team, const Share& source, bool by_rows, uint32_t length, Combine&& combine) {
  const TypeId scalar = source.scalar();
  const Side &kept = by_rows ? source.rows : source.columns, &reduced = by_rows ? source.columns : source.rows;
  const auto new_share = [&](uint32_t lines, uint32_t along) {
    return by_rows ? team.new_share(scalar, lines, along) : team.new_share(scalar, along, lines);
  };
  const auto cell = [&](Expr line, Expr along) { return by_rows ? Cell{line, along} : Cell{along, line}; };
  const Share result = new_share(kept.axis.length, length);
  const Unroll how = (std::min)(team.unrolling(source), team.unrolling(result));
  const uint32_t at_once = team.parts_at_once(scalar, team.shape.size, kept.axis.slots());
  team.each(kept.axis.slots() / at_once, how, [&](Expr turn) {
    const Share partial = new_share(at_once * kept.axis.lanes, reduced.axis.lanes);
    team.each(at_once, how, [&](Expr i) {
      const Expr line = (turn * at_once) + i;
      const Expr own = spill(source[cell(line, team.u32(0))].load());
      team.each(reduced.axis.slots() - 1, how, [&](Expr before) {
        when(reduced.has(before + 1), [&] {
          const Expr next = source[cell(line, before + 1)].load();
          own.store(combine(own.load(), next));
        });
      });
      const Expr total = own.load();
      partial[cell(i, team.u32(0))].store(total);
    });
    std::vector<Window> windows{{partial, by_rows, {team.u32(0), reduced.axis.lanes}}};
    team.look_at(windows, team.uses_memory_for(scalar, team.shape.size), [&] {
      team.each(at_once, how, [&](Expr i) {
        const Elements terms =
            team.read_own(windows[0], team.u32(0), (std::min)(reduced.axis.lanes, reduced.axis.length), i);
        Expr total = terms[0];
        for (size_t k = 1; k < terms.size(); ++k) total = combine(total, terms[k]);
        team.each((by_rows ? result.columns : result.rows).axis.slots(), how,
                  [&](Expr along) { result[cell((turn * at_once) + i, along)].store(total); });
      });
    });
  });
  return result;
}

}  // namespace spvdsl::detail::passes

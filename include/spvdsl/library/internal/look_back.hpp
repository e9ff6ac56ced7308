// A scan in one pass, by the Decoupled Fallback of Smith, Levien and Owens. Each workgroup takes one tile. It posts the
// tile's total on a board, gathers what the earlier tiles have posted, and then posts the total through its tile. It
// waits only briefly for a late tile, and then folds that tile itself. Totals are always appended from left to right,
// so the result has the same bits whoever was late.
#pragma once

#include "spvdsl/library/internal/tiles.hpp"

namespace spvdsl::detail::library {

/// What a tile has posted. A post is two words, each with the state and half of the value, so no store needs ordering.
inline constexpr uint32_t posted_nothing = 0, posted_own_total = 1, posted_running_total = 2;

inline void post(const Span<uint32_t>& board, const UInt& tile, uint32_t state, const UInt& bits) {
  if_(local_invocation_index() == 0, [&] {
    atomic_exchange(board[2 * tile], (bits & 0xffff) | state << 16);
    atomic_exchange(board[2 * tile + 1], bits >> 16 | state << 16);
  });
}

/// The state and the value. A post that is half changed counts as none.
inline UVec2 read_post(const Span<uint32_t>& board, const UInt& tile) {
  const UInt low = atomic_load(board[2 * tile]), high = atomic_load(board[2 * tile + 1]);
  return {select((low >> 16) == (high >> 16), low >> 16, posted_nothing), (low & 0xffff) | high << 16};
}

/// The totals of the tiles before this one, combined. The workgroup reads as many posts at once as it has invocations.
template <class T, class TotalOf, class Op>
Var<T> look_back(uint32_t width, const Span<uint32_t>& board, const UInt& tile, const TotalOf& total_of, const Op& op) {
  const uint32_t tries = 4;
  const UInt own = local_invocation_index();
  const Shared<uvec2> posts(width);
  Var<T> total;
  // Back to the nearest running total, or to the start. `next` becomes the first tile that `total` leaves out.
  UInt next, searched = tile;
  while_([&] { return next == 0 && searched > 0; },
         [&] {
           const UInt first = searched - (min)(searched, width);
           UVec2 found;
           if_(first + own < searched, [&] { found = read_post(board, first + own); });
           posts[own] = found;
           next = workgroup_max(select(found.x == posted_running_total, first + own + 1, 0));
           workgroup_barrier();
           if_(next > 0, [&] { total = bitcast<T>(posts[next - 1 - first].y); });
           workgroup_barrier();
           searched = first;
         });

  for_(next, tile, width, [&](const UInt& first) {
    UVec2 found;
    for_(0U, select(first + own < tile, tries, 0U), [&] {
      found = read_post(board, first + own);
      break_if(found.x != posted_nothing);
    });
    posts[own] = found;
    workgroup_barrier();
    for_(first, (min)(first + width, tile), [&](const UInt& each) {
      const UVec2 posted = posts[each - first];
      Var<T> value = bitcast<T>(posted.y);
      if_(posted.x == posted_nothing, [&] { value = total_of(each); });
      total = select(each == 0 || posted.x == posted_running_total, value, Var<T>(op(total, value)));
    });
    workgroup_barrier();
  });
  return total;
}

/// The board starts as zeros. A late tile's elements are loaded again, so the scan must not overwrite them.
template <class T, class Load, class Op>
void scan_tile_at_once(const Tiling& tiling, const UInt& count, const Span<uint32_t>& board, const UInt& tile,
                       const Load& load, const Scanner<T, Op>& scanner) {
  const Op& op = scanner.op;
  const auto total_of = [&](const UInt& late) {
    const Items<T> items(tiling, late * tiling.tile(), count, load);
    return rake(items.fold(op), items.holders, op, Wanted::total).total;
  };
  const UInt start = tile * tiling.tile();
  if_(start < count, [&] {
    const Items<T> items(tiling, start, count, load);
    const Raked<Var<T>> raked = rake(items.fold(op), items.holders, op, Wanted::before_and_total);
    post(board, tile, posted_own_total, bitcast<uint32_t>(raked.total));
    const Var<T> earlier = look_back<T>(tiling.invocations, board, tile, total_of, op);
    post(board, tile, posted_running_total,
         bitcast<uint32_t>(select(tile == 0, raked.total, op(earlier, raked.total))));
    scanner.store_tile(items, raked, start, scanner.carry_into(start, earlier));
  });
}

}  // namespace spvdsl::detail::library

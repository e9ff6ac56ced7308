// Reduce-then-scan. Each workgroup takes a contiguous share of the elements, a tile at a time. A first launch folds
// each share, and a second starts from the totals of the earlier shares. So no workgroup waits for another, and the
// order of the operations depends only on the sizes.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "spvdsl/library/internal/count.hpp"
#include "spvdsl/library/workgroup.hpp"

namespace spvdsl::detail::library {

/// Each invocation takes `items` neighbouring elements of a tile.
struct Tiling {
  uint32_t invocations, items, most_groups;

  uint32_t tile() const { return invocations * items; }
  uint32_t groups_for(uint32_t count) const { return std::clamp(divide_up(count, tile()), 1U, most_groups); }
};

/// An invocation's elements must fit its registers, and the workgroup's totals the least shared memory.
inline Tiling tiling_for(const Device& device, size_t element_bytes) {
  const auto bytes = static_cast<uint32_t>((std::max)(element_bytes, size_t{4}));
  const auto fitting = [&](uint32_t room, uint32_t most) { return std::bit_floor(std::clamp(room / bytes, 1U, most)); };
  if (is_cpu(device)) return {cpu_width(device), fitting(128, 32), 64};
  return {fitting(4096, (std::min)(device.info().limits.workgroup_invocations, 256U)), fitting(32, 8), 1024};
}

struct Range {
  UInt begin, end;
};

/// The elements in each of `parts` shares: whole tiles, and at least one.
inline UInt share_size(const UInt& count, const UInt& parts, uint32_t tile) {
  return (max)(divide_up(divide_up(count, tile), parts), 1) * tile;
}
inline Range share_of(const UInt& count, const UInt& part, const UInt& parts, uint32_t tile) {
  const UInt size = share_size(count, parts, tile), begin = (min)(part * size, count);
  return {begin, (min)(begin + size, count)};
}
inline Range own_share(const UInt& count, const Tiling& tiling) {
  return share_of(count, group_id().x, group_count().x, tiling.tile());
}

template <class T, class Op>
inline constexpr bool is_plain_sum = dsl::is_one_of<T, float, int32_t, uint32_t> && std::is_same_v<Op, std::plus<>>;

/// One invocation's part of a tile. Past the range's end it holds copies of the last element.
template <class T>
struct Items {
  template <class Load>
  Items(const Tiling& tiling, const UInt& start, const UInt& range_end, const Load& load)
      : first(start + local_invocation_index() * tiling.items),
        end(range_end),
        holders((min)(divide_up(range_end - start, tiling.items), tiling.invocations)),
        is_whole(range_end - start >= tiling.tile()),
        values(tiling.items) {
    if_(is_whole, [&] {
      for (uint32_t i = 0; i < values.size(); ++i) values[i] = Var<T>(load(first + i));
    }).else_([&] {
      for (uint32_t i = 0; i < values.size(); ++i) values[i] = Var<T>(load((min)(first + i, end - 1)));
    });
  }

  template <class Op>
  Var<T> fold(const Op& op) const {
    Var<T> sum = values[0];
    for (uint32_t i = 1; i < values.size(); ++i) {
      sum = select(first + i < end, Var<T>(call_given(op, sum, values[i])), sum);
    }
    return sum;
  }

  UInt first, end;
  /// How many invocations have at least one element.
  UInt holders;
  /// A whole tile needs no guards, so a driver can join its neighbouring loads and stores.
  Var<bool> is_whole;
  std::vector<Var<T>> values;
};

/// All of `load(i)` in a range, combined. An empty range gives zeros.
template <class T, class Load, class Op>
Var<T> fold_range(const Tiling& tiling, const Range& range, const Load& load, const Op& op) {
  Var<T> total;
  for_(range.begin, range.end, tiling.tile(), [&](const UInt& start) {
    const Items<T> items(tiling, start, range.end, load);
    if constexpr (is_plain_sum<T, Op>) {
      total += select(items.first < range.end, items.fold(op), 0);
    } else {
      const Var<T> tile = rake(items.fold(op), items.holders, op, Wanted::total).total;
      if_(start == range.begin, [&] { total = tile; }).else_([&] { total = Var<T>(op(total, tile)); });
    }
  });
  if constexpr (is_plain_sum<T, Op>) total = workgroup_add(total);
  return total;
}

/// The body of the first launch.
template <class T, class Load, class Op>
void fold_share(const Tiling& tiling, const UInt& count, const Load& load, const Op& op, const Span<T>& totals) {
  const Var<T> total = fold_range<T>(tiling, own_share(count, tiling), load, op);
  if_(local_invocation_index() == 0, [&] { totals[group_id().x] = total; });
}

/// The totals of the shares that come before an element.
template <class T, class Op>
Var<T> fold_totals(const Tiling& tiling, const Span<const T>& totals, const UInt& count, const UInt& element,
                   const Op& op) {
  const UInt shares = divide_up(element, share_size(count, totals.size(), tiling.tile()));
  const Tiling narrow{tiling.invocations, (std::min)(tiling.items, 2U), 1};
  return fold_range<T>(narrow, {0, shares}, [&](const UInt& i) { return totals[i]; }, op);
}

/// Stores the running folds. With an initial value, each is of the elements before its own. Without one, its own
/// element is included, and the first has nothing before it.
template <class T, class Op>
struct Scanner {
  const Var<T>* initial;
  const Op& op;
  Span<T> out;

  /// What comes before element i, given the fold of the earlier elements.
  Var<T> carry_into(const UInt& i, const Var<T>& earlier) const {
    if (initial == nullptr) return earlier;
    return select(i > 0, [&] { return Var<T>(op(*initial, earlier)); }, *initial);
  }
  /// Appends `next` to what comes before element i.
  Var<T> extend(const Var<T>& before, const Var<T>& next, const UInt& i) const {
    if (initial != nullptr) return Var<T>(op(before, next));
    return select(i > 0, [&] { return Var<T>(op(before, next)); }, next);
  }

  void store_tile(const Items<T>& items, const Raked<Var<T>>& raked, const UInt& start, const Var<T>& carry) const {
    Var<T> running = carry;
    if_(local_invocation_index() > 0, [&] { running = extend(carry, raked.before, start); });
    std::vector<Var<T>> folds{running, extend(running, items.values[0], items.first)};
    for (uint32_t i = 1; i < items.values.size(); ++i) folds.push_back(Var<T>(op(folds[i], items.values[i])));
    const Var<T>* const results = &folds[initial != nullptr ? 0 : 1];
    const auto count = static_cast<uint32_t>(items.values.size());
    if_(items.is_whole, [&] { store_run(items.first, results, count); }).else_([&] {
      for (uint32_t i = 0; i < count; ++i) if_(items.first + i < items.end, [&] { out[items.first + i] = results[i]; });
    });
  }

  /// `count` divides `first`. Numbers go four at a time.
  void store_run(const UInt& first, const Var<T>* values, uint32_t count) const {
    uint32_t i = 0;
    if constexpr (std::is_arithmetic_v<T> && sizeof(T) == 4) {
      for (; count % 4 == 0 && i < count; i += 4) {
        reinterpret<vec<T, 4>>(out)[first / 4 + i / 4] = {values[i], values[i + 1], values[i + 2], values[i + 3]};
      }
    }
    for (; i < count; ++i) out[first + i] = values[i];
  }
};

/// The body of the second launch.
template <class T, class Load, class Op>
void scan_share(const Tiling& tiling, const UInt& count, const Span<const T>& totals, const Load& load,
                const Scanner<T, Op>& scanner) {
  const Op& op = scanner.op;
  const Range range = own_share(count, tiling);
  Var<T> carry = scanner.carry_into(range.begin, fold_totals(tiling, totals, count, range.begin, op));
  for_(range.begin, range.end, tiling.tile(), [&](const UInt& start) {
    const Items<T> items(tiling, start, range.end, load);
    const Raked<Var<T>> raked = rake(items.fold(op), items.holders, op, Wanted::before_and_total);
    scanner.store_tile(items, raked, start, carry);
    carry = scanner.extend(carry, raked.total, start);
  });
}

/// Checks stay on where a kernel runs a function of the user's.
template <class... F>
RunOptions options_for(const char* name) {
  return (is_ours<F> && ...) ? unchecked(name) : RunOptions{.name = name};
}

/// Records the first launch, over `map(inputs[i]...)`, and gives the shares' totals.
template <class T, class Count, class Op, class Map, class... In>
Buffer<T> record_totals(Stream& stream, Scratch& scratch, const char* name, const Tiling& tiling, const Count& count,
                        const Op& op, const Map& map, const Buffer<In>&... inputs) {
  const auto make = [](const Tiling& shape, const Op& combine, const Map& value_of) {
    return Kernel({.workgroup = {shape.invocations}}, [&](typename Count::Parameter n, Span<T> totals,
                                                          Span<const In>... in) {
      fold_share(shape, Count::read(n), [&](const UInt& i) { return call_given(value_of, in[i]...); }, combine, totals);
    });
  };
  Buffer<T> totals = scratch.take<T>(tiling.groups_for(count.most));
  const std::string code = code_of<T, T, T>(op) + code_of<T, In...>(map);
  stream.run(kernel_for(make, tiling, code, op, map), options_for<Op, Map>(name), Groups(totals.size()),
             count.argument(), totals, inputs...);
  return totals;
}

}  // namespace spvdsl::detail::library

// The kernels of copy_if.
#pragma once

#include "spvdsl/library/internal/tiles.hpp"

namespace spvdsl::detail::library {

/// The answers are stored, so that the predicate runs once for each element and the two launches cannot disagree.
template <class First, class T, class F, class... P, class... Arguments>
void run_copy_if(Stream& stream, const First& first, Buffer<T>& out, Buffer<uint32_t>& kept, const F& predicate,
                 Extras<P...>, Arguments&... arguments) {
  const Call call("copy_if");
  const auto& in = buffer_of(first);
  call.require_size("the output", out, in.size());
  call.require_size("the count of kept elements", kept, 1);
  call.require_apart(in, out);
  call.require_apart(in, kept);
  call.require_apart(out, kept);
  call.require_device(stream, in, out, kept);
  Scratch scratch(stream);
  const auto count = count_of(call, stream, scratch, first);
  using Count = decltype(count);
  const Tiling words = tiling_for(stream.device(), sizeof(uint32_t));
  const Tiling tiling{words.invocations, (std::min)(words.items, 8U), words.most_groups};
  Buffer<uint32_t> answers = scratch.take<uint32_t>(divide_up(count.most, tiling.items));
  Buffer<uint32_t> totals = scratch.take<uint32_t>(tiling.groups_for(count.most));

  const auto make_asker = [](const Tiling& shape, const F& keeps) {
    return Kernel({.workgroup = {shape.invocations}}, [&](typename Count::Parameter n, Span<const T> from,
                                                          Span<uint32_t> bits, Span<uint32_t> parts, P... extra) {
      const Range range = own_share(Count::read(n), shape);
      UInt total;
      for_(range.begin + local_invocation_index() * shape.items, range.end, shape.tile(), [&](const UInt& start) {
        UInt word;
        for_(start, (min)(start + shape.items, range.end),
             [&](const UInt& i) { word |= select(call_given(keeps, from[i], extra...), 1U, 0U) << (i - start); });
        bits[start / shape.items] = word;
        total += UInt(bit_count(word));
      });
      total = workgroup_add(total);
      if_(local_invocation_index() == 0, [&] { parts[group_id().x] = total; });
    });
  };
  const std::string code = code_of<bool, T>(predicate, Extras<P...>());
  stream.run(kernel_for(make_asker, tiling, code, predicate), {.name = "copy_if"}, Groups(totals.size()),
             count.argument(), in, answers, totals, arguments...);

  const auto make_mover = [](const Tiling& shape) {
    return Kernel({.workgroup = {shape.invocations}}, [&](typename Count::Parameter counted, Span<const T> from,
                                                          Span<const uint32_t> bits, Span<const uint32_t> parts,
                                                          Span<T> to, Span<uint32_t> how_many) {
      const UInt n = Count::read(counted);
      const Range range = own_share(n, shape);
      UInt written = fold_totals(shape, parts, n, range.begin, std::plus());
      for_(range.begin, range.end, shape.tile(), [&](const UInt& tile) {
        const UInt start = tile + local_invocation_index() * shape.items;
        UInt word = select(start < range.end, bits[start / shape.items], 0);
        auto [place, total] = workgroup_exclusive_add(UInt(bit_count(word)));
        for_(written + place, written + place + UInt(bit_count(word)), [&](const UInt& i) {
          to[i] = from[start + UInt(find_lsb(word))];
          word &= word - 1;
        });
        written += total;
      });
      if_(group_id().x == group_count().x - 1 && local_invocation_index() == 0, [&] { how_many[0] = written; });
    });
  };
  stream.run(kernel_for(make_mover, tiling), unchecked("copy_if"), Groups(totals.size()), count.argument(), in, answers,
             totals, out, kept);
}

}  // namespace spvdsl::detail::library

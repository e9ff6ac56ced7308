// Records a reduction.
#pragma once

#include "spvdsl/library/internal/tiles.hpp"

namespace spvdsl::detail::library {

template <class T, class Op, class Map, class First, class... Others>
void run_reduce(Stream& stream, const char* name, Buffer<T>& result, const T* initial, const Op& op, const Map& map,
                const First& first, const Buffer<Others>&... others) {
  const Call call(name);
  const auto& in = buffer_of(first);
  call.require_size("the result", result, 1);
  (call.require_size("a later input", others, in.size()), ...);
  call.require_device(stream, result, in, others...);
  Scratch scratch(stream);
  const auto count = count_of(call, stream, scratch, first);
  using Count = decltype(count);
  const Tiling tiling = tiling_for(stream.device(), sizeof(T));
  const Buffer<T> totals = record_totals<T>(stream, scratch, name, tiling, count, op, map, in, others...);

  const auto make = [](const Tiling& shape, const Op& combine) {
    return Kernel({.workgroup = {shape.invocations}}, [&](typename Count::Parameter counted, Var<bool> has_start,
                                                          Var<T> start, Span<const T> parts, Span<T> out) {
      const UInt n = Count::read(counted);
      Var<T> total = fold_totals(shape, parts, n, n, combine);
      if_(local_invocation_index() == 0, [&] {
        if_(n == 0, [&] { total = start; }).else_if(has_start, [&] { total = Var<T>(combine(start, total)); });
        out[0] = total;
      });
    });
  };
  const T start = initial != nullptr ? *initial : T{};
  stream.run(kernel_for(make, tiling, code_of<T, T, T>(op), op), options_for<Op>(name), Groups(1), count.argument(),
             initial != nullptr, start, totals, result);
}

}  // namespace spvdsl::detail::library

// Records a scan.
#pragma once

#include "spvdsl/library/internal/look_back.hpp"

namespace spvdsl::detail::library {

struct ScanForm {
  Tiling tiling;
  uint32_t is_exclusive;
};

template <class T, class Count, class In, class Op>
void scan_in_two_passes(Stream& stream, Scratch& scratch, const char* name, const ScanForm& form, const Count& count,
                        const Buffer<In>& in, Buffer<T>& out, const T& start, const Op& op) {
  const auto make = [](const ScanForm& shape, const Op& combine) {
    return Kernel({.workgroup = {shape.tiling.invocations}},
                  [&](typename Count::Parameter n, Var<T> first, Span<const T> parts, Span<const In> from, Span<T> to) {
                    const Scanner<T, Op> scanner{shape.is_exclusive != 0 ? &first : nullptr, combine, to};
                    scan_share(shape.tiling, Count::read(n), parts, [&](const UInt& i) { return from[i]; }, scanner);
                  });
  };
  const Buffer<T> totals = record_totals<T>(stream, scratch, name, form.tiling, count, op, std::identity(), in);
  stream.run(kernel_for(make, form, code_of<T, T, T>(op), op), options_for<Op>(name), Groups(totals.size()),
             count.argument(), start, totals, in, out);
}

template <class T, class Count, class In, class Op>
void scan_in_one_pass(Stream& stream, Scratch& scratch, const char* name, const ScanForm& form, const Count& count,
                      const Buffer<In>& in, Buffer<T>& out, const T& start, const Op& op) {
  const auto make = [](const ScanForm& shape, const Op& combine) {
    return Kernel(
        {.workgroup = {shape.tiling.invocations}},
        [&](typename Count::Parameter n, Var<T> first, Span<uint32_t> posts, Span<const In> from, Span<T> to) {
          const Scanner<T, Op> scanner{shape.is_exclusive != 0 ? &first : nullptr, combine, to};
          scan_tile_at_once(
              shape.tiling, Count::read(n), posts, group_id().x, [&](const UInt& i) { return from[i]; }, scanner);
        });
  };
  const uint32_t tiles = divide_up(count.most, form.tiling.tile());
  Buffer<uint32_t> board = scratch.take<uint32_t>(2 * tiles);
  stream.fill(board, 0U);
  stream.run(kernel_for(make, form, code_of<T, T, T>(op), op), unchecked(name), Groups(tiles), count.argument(), start,
             board, in, out);
}

/// An exclusive scan has an initial value, and an inclusive one has none.
template <class T, class First, class Op>
void run_scan(Stream& stream, const char* name, const First& first, Buffer<T>& out, const T* initial, const Op& op) {
  static_assert(std::is_invocable_v<const Op&, Var<T>&, Var<T>&>,
                "spvdsl: a scan's operator takes two traced values of the output's type");
  const Call call(name);
  const auto& in = buffer_of(first);
  call.require_size("the output", out, in.size());
  call.require_same_or_apart(in, out);
  call.require_device(stream, in, out);
  Scratch scratch(stream);
  const auto count = count_of(call, stream, scratch, first);
  ScanForm form{tiling_for(stream.device(), sizeof(T)), initial != nullptr};
  const T start = initial != nullptr ? *initial : T{};
  // A post holds 32 bits, and a late tile's total must round as its owner's does, which a plain sum is sure to.
  if constexpr (is_plain_sum<T, Op>) {
    if (!is_cpu(stream.device()) && !in.overlaps(out)) {
      form.tiling.items = 16;
      return scan_in_one_pass(stream, scratch, name, form, count, in, out, start, op);
    }
  }
  scan_in_two_passes(stream, scratch, name, form, count, in, out, start, op);
}

}  // namespace spvdsl::detail::library

// Records a scan.
#pragma once

#include "spvdsl/library/internal/tiles.hpp"

namespace spvdsl::detail::library {

struct ScanForm {
  Tiling tiling;
  uint32_t is_exclusive;
};

/// An exclusive scan has an initial value, and an inclusive one has none.
template <class T, class First, class Op>
void run_scan(Stream& stream, const char* name, const First& first, Buffer<T>& out, const T* initial, const Op& op) {
  const Call call(name);
  const auto& in = buffer_of(first);
  call.require_size("the output", out, in.size());
  call.require_same_or_apart(in, out);
  call.require_device(stream, in, out);
  Scratch scratch(stream);
  const auto count = count_of(call, stream, scratch, first);
  using Count = decltype(count);
  const Tiling tiling = tiling_for(stream.device(), sizeof(T));
  const Buffer<T> totals = record_totals<T>(stream, scratch, name, tiling, count, op, std::identity(), in);

  const auto make = [](const ScanForm& form, const Op& combine) {
    return Kernel({.workgroup = {form.tiling.invocations}},
                  [&](typename Count::Parameter n, Var<T> start, Span<const T> parts, Span<const ElementOf<First>> from,
                      Span<T> to) {
                    scan_share(
                        form.tiling, Count::read(n), parts, form.is_exclusive ? &start : nullptr,
                        [&](const UInt& i) { return from[i]; }, combine,
                        [&](const UInt& i, const Var<T>& before, const Var<T>& through) {
                          to[i] = form.is_exclusive ? before : through;
                        });
                  });
  };
  const T start = initial != nullptr ? *initial : T{};
  stream.run(kernel_for(make, ScanForm{tiling, initial != nullptr}, op), options_for<Op>(name), Groups(totals.size()),
             count.argument(), start, totals, in, out);
}

}  // namespace spvdsl::detail::library

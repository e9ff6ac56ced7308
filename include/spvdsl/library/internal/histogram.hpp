// The kernel of histogram.
#pragma once

#include "spvdsl/library/internal/tiles.hpp"

namespace spvdsl::detail::library {

template <class T>
UInt bin_number(const Var<T>& bin) {
  static_assert(std::is_integral_v<T> && sizeof(T) <= 4, "spvdsl: a histogram's bin is an integer of up to 32 bits");
  return UInt(bin);
}

struct HistogramForm {
  uint32_t invocations;
  /// The size of the workgroup's own counters; 0 to count straight into the buffer.
  uint32_t shared_bins;
};

template <class First, class F, class... P, class... Arguments>
void run_histogram(Stream& stream, const First& first, Buffer<uint32_t>& bins, const F& bin_of, Extras<P...>,
                   Arguments&... arguments) {
  const Call call("histogram");
  const auto& in = buffer_of(first);
  const uint32_t bin_count = call.count(bins);
  call.require_apart(in, bins);
  call.require_device(stream, in, bins);
  Scratch scratch(stream);
  const auto count = count_of(call, stream, scratch, first);
  using Count = decltype(count);

  const auto make = [](const HistogramForm& form, const F& classify) {
    return Kernel({.workgroup = {form.invocations}}, [&](typename Count::Parameter n, Span<const ElementOf<First>> from,
                                                         Span<uint32_t> all, P... extra) {
      const auto count_into = [&](const Span<uint32_t>& counters) {
        const Range range = share_of(Count::read(n), group_id().x, group_count().x, form.invocations);
        for_(range.begin + local_invocation_index(), range.end, form.invocations, [&](const UInt& i) {
          const UInt bin = bin_number(call_given(classify, from[i], extra...));
          assert_(bin < all.size(), "histogram: element {} belongs in bin {}, and there are {}", i, Int(bin),
                  all.size());
          if_(bin < all.size(), [&] { atomic_add(counters[bin], 1); });
        });
      };
      if (form.shared_bins == 0) return count_into(all);
      const Shared<uint32_t> own(form.shared_bins);
      for_(local_invocation_index(), all.size(), form.invocations, [&](const UInt& bin) { own[bin] = 0; });
      workgroup_barrier();
      count_into(own);
      workgroup_barrier();
      for_(local_invocation_index(), all.size(), form.invocations,
           [&](const UInt& bin) { if_(own[bin] != 0, [&] { atomic_add(all[bin], own[bin]); }); });
    });
  };
  const Tiling tiling = tiling_for(stream.device(), sizeof(uint32_t));
  const HistogramForm form{tiling.invocations, bin_count <= 256 ? 256U : bin_count <= 2048 ? 2048U : 0U};
  const auto& kernel = kernel_for(make, form, code_of<uint32_t, ElementOf<First>>(bin_of, Extras<P...>()), bin_of);
  // The launch may refuse an argument, and the bins must then keep their values.
  Buffer<uint32_t> counts = scratch.take<uint32_t>(bin_count);
  stream.fill(counts, 0U);
  stream.run(kernel, {.name = "histogram"}, Groups(tiling.groups_for(count.most / 4)), count.argument(), in, counts,
             arguments...);
  stream.copy(counts, bins);
}

}  // namespace spvdsl::detail::library

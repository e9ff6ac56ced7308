// The kernels of for_each and transform.
#pragma once

#include "spvdsl/library/internal/count.hpp"
#include "spvdsl/library/internal/divide_up.hpp"

namespace spvdsl::detail::library {

/// Every device allows this many.
inline constexpr uint32_t plain_workgroup = 128;

template <class F, class... P, class... Arguments>
void run_each(Stream& stream, const RunOptions& options, size_t count, const F& f, Extras<P...>,
              Arguments&... arguments) {
  const auto make = [](OneForm, const F& body) {
    return Kernel({.workgroup = {plain_workgroup}}, [&](UInt n, P... extra) {
      const UInt i = global_id().x;
      if_(i < n, [&] { body(UInt(i), extra...); });
    });
  };
  const std::string code = code_of<void, uint32_t>(f, Extras<P...>());
  stream.run(kernel_for(make, OneForm(), code, f), options, Threads(count), Call("for_each").count(count),
             arguments...);
}

/// Its grid has rows, so that it stays within every device's limit.
template <LateCount Count, class F, class... P, class... Arguments>
void run_each(Stream& stream, const RunOptions& options, const Count& count, const F& f, Extras<P...>,
              Arguments&... arguments) {
  static const Kernel plan({}, [](Span<const uint32_t> n, Span<uint32_t> grid) {
    const UInt groups = divide_up(UInt(n[0]), plain_workgroup);
    grid[1] = divide_up(groups, 1U << 15);
    grid[0] = divide_up(groups, (max)(grid[1], 1));
    grid[2] = 1;
  });
  const auto make = [](OneForm, const F& body) {
    return Kernel({.workgroup = {plain_workgroup}}, [&](Span<const uint32_t> n, P... extra) {
      const UInt i = global_id().y * group_count().x * plain_workgroup + global_id().x;
      if_(i < n[0], [&] { body(UInt(i), extra...); });
    });
  };
  const auto& kernel = kernel_for(make, OneForm(), code_of<void, uint32_t>(f, Extras<P...>()), f);
  Scratch scratch(stream);
  const DeviceCount copied = copy_count(Call("for_each"), stream, scratch, count, 0, max_count);
  Buffer<uint32_t> grid = scratch.take<uint32_t>(3);
  stream.run(plan, unchecked("plan grid"), Groups(1), copied.copy, grid);
  stream.run(kernel, options, Indirect(grid), copied.copy, arguments...);
}

template <class First, class Out, class... T, class F, class... P, class... Arguments>
void run_transform(Stream& stream, const First& first, std::tuple<const Buffer<T>&...> others, Buffer<Out>& out,
                   const F& f, Extras<P...>, Arguments&... arguments) {
  const Call call("transform");
  const auto& in = buffer_of(first);
  call.require_size("the output", out, in.size());
  call.require_same_or_apart(in, out);
  std::apply(
      [&](const Buffer<T>&... other) {
        (call.require_size("the second input", other, in.size()), ...);
        (call.require_same_or_apart(other, out), ...);
        Scratch scratch(stream);
        const auto count = count_of(call, stream, scratch, first);
        using Count = decltype(count);
        const auto make = [](OneForm, const F& map) {
          return Kernel({.workgroup = {plain_workgroup}},
                        [&](typename Count::Parameter n, Span<const ElementOf<First>> x, Span<const T>... y,
                            Span<Out> to, P... extra) {
                          const UInt i = global_id().x;
                          if_(i < Count::read(n), [&] { to[i] = Var<Out>(call_given(map, x[i], y[i]..., extra...)); });
                        });
        };
        const std::string code = code_of<Out, ElementOf<First>, T...>(f, Extras<P...>());
        stream.run(kernel_for(make, OneForm(), code, f), {.name = "transform"}, Threads(count.most), count.argument(),
                   in, other..., out, arguments...);
      },
      others);
}

}  // namespace spvdsl::detail::library

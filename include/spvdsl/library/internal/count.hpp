// How many elements a call works on. Its kernels take a Count's Parameter, and launches pass its argument().
#pragma once

#include "spvdsl/library/internal/call.hpp"

namespace spvdsl::detail::library {

struct HostCount {
  using Parameter = UInt;
  static UInt read(const Parameter& count) { return count; }
  uint32_t argument() const { return most; }

  uint32_t most;
};

struct DeviceCount {
  using Parameter = Span<const uint32_t>;
  static UInt read(const Parameter& count) { return count[0]; }
  const Buffer<uint32_t>& argument() const { return copy; }

  uint32_t most;
  Buffer<uint32_t> copy;
};

/// A count that is not known while a call is recorded.
template <class Given>
concept LateCount = std::is_same_v<Given, Buffer<uint32_t>> || std::is_same_v<Given, Changing<uint32_t>>;
template <class Given>
concept CountLike = std::is_integral_v<Given> || LateCount<Given>;

/// Records a copy of the user's count. The copy is always within its bounds, and the call may overwrite the original.
template <LateCount Given>
DeviceCount copy_count(const Call& call, Stream& stream, Scratch& scratch, const Given& count, uint32_t least,
                       uint32_t most) {
  constexpr bool is_in_buffer = std::is_same_v<Given, Buffer<uint32_t>>;
  using Source = std::conditional_t<is_in_buffer, DeviceCount, HostCount>;
  if constexpr (is_in_buffer) call.require_size("the count", count, 1);
  static const Kernel copy({}, [](UInt low, UInt high, typename Source::Parameter from, Span<uint32_t> to) {
    const UInt n = Source::read(from);
    assert_(n >= low && n <= high, "a count on the device is {}, and must be from {} to {}", n, low, high);
    to[0] = clamp(n, low, high);
  });
  DeviceCount copied{most, scratch.take<uint32_t>(1)};
  stream.run(copy, unchecked("read count"), Groups(1), least, most, count, copied.copy);
  return copied;
}

/// This may record a command, so it comes after the call's other checks.
template <class T>
HostCount count_of(const Call& call, Stream& /*stream*/, Scratch& /*scratch*/, const Buffer<T>& buffer) {
  return {call.count(buffer)};
}
template <class T>
DeviceCount count_of(const Call& call, Stream& stream, Scratch& scratch, const Counted<T>& counted) {
  return copy_count(call, stream, scratch, counted.count(), 0, call.count(counted.buffer()));
}

}  // namespace spvdsl::detail::library

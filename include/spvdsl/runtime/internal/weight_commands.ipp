// convert_layout as a command of a stream: the driver's own for its layouts, and a kernel for all others.
#include "spvdsl/runtime/internal/matrix_forms.hpp"
#include "spvdsl/runtime/internal/stream_state.hpp"
#include "spvdsl/spvdsl.hpp"

namespace spvdsl::detail::runtime {

/// Each invocation writes one element of the destination, which is zero if it is padding.
template <class Bits>
void rearrange(Stream& stream, const Conversion& conversion, const RawBuffer& from, const RawBuffer& to) {
  static const Kernel kernel({.workgroup = {128}}, [](UVec2 extents, UVec2 steps, UInt stride, Span<const Bits> source,
                                                      Span<Bits> destination) {
    const UInt i = global_id().x, line = i / stride, k = i % stride;
    if_(i < destination.size(), [&] {
      destination[i] = select(line < extents.x && k < extents.y, source[line * steps.x + k * steps.y], Bits{0});
    });
  });
  const auto stride_of = [](const MatrixForm& form) { return static_cast<uint32_t>(line_bytes(form) / sizeof(Bits)); };
  const MatrixForm &source = conversion.from.form, &destination = conversion.to.form;
  const bool by_columns = destination.layout == Layout::column_major;
  const uvec2 extents = by_columns ? uvec2{source.columns, source.rows} : uvec2{source.rows, source.columns};
  const uvec2 steps =
      by_columns == (source.layout == Layout::column_major) ? uvec2{stride_of(source), 1} : uvec2{1, stride_of(source)};
  stream.run(kernel, {.checked = false, .name = "convert_layout"}, Threads(to.size_bytes() / sizeof(Bits)), extents,
             steps, stride_of(destination), Access::make<Buffer<Bits>>(from), Access::make<Buffer<Bits>>(to));
}

inline void rearrange(Stream& stream, const Conversion& conversion, const RawBuffer& from, const RawBuffer& to) {
  switch (element_bytes(conversion.from.form)) {
    case 1: return rearrange<uint8_t>(stream, conversion, from, to);
    case 2: return rearrange<uint16_t>(stream, conversion, from, to);
    case 4: return rearrange<uint32_t>(stream, conversion, from, to);
    default: return rearrange<uint64_t>(stream, conversion, from, to);
  }
}

/// The driver takes addresses that are multiples of 64. Any other buffer is copied to or from scratch memory.
inline void have_driver_convert(Stream& stream, const Conversion& conversion, const Slice& from, const Slice& to) {
  const LogicalDevice& device = conversion.device;
  if (!device.has(Feature::buffer_device_address))
    throw Error("convert_layout: in a stream, the driver's layouts need buffer_device_address");
  const auto convert = SPVDSL_DEVICE_FUNCTION(device, vkCmdConvertCooperativeVectorMatrixNV);
  const auto address = [](const Slice& slice) { return slice.storage->address() + slice.offset; };
  Scratch scratch(stream);
  const auto reachable = [&](const Slice& slice, VkBufferUsageFlagBits usage) {
    if (slice.storage->address() != 0 && address(slice) % 64 == 0) return slice;
    slice.storage->require(usage);
    return Access::raw(scratch.take<std::byte>(slice.size)).slice();
  };
  const Slice source = reachable(from, VK_BUFFER_USAGE_TRANSFER_SRC_BIT);
  const Slice destination = reachable(to, VK_BUFFER_USAGE_TRANSFER_DST_BIT);
  Access::state(stream)->transfer("convert_layout", [=](Recording& commands) {
    if (source.storage != from.storage) commands.copy(from, source);
    // A NaN that is left in the padding might reach a product.
    if (is_optimal(conversion.to.form.layout)) commands.zero(destination);
    commands.use(source, false);
    commands.use(destination, true);
    commands.synchronize(Recording::Writes::modify);
    size_t size = 0;
    VkConvertCooperativeVectorMatrixInfoNV info = conversion.for_driver(size);
    info.srcData.deviceAddress = address(source);
    info.dstData.deviceAddress = address(destination);
    // The command has a pipeline stage of its own, which our usual barriers leave out.
    commands.separate();
    convert(commands.commands(), 1, &info);
    commands.separate();
    if (destination.storage != to.storage) commands.copy(destination, to);
  });
}

inline void record_steps(Stream& stream, const KernelReport& kernel, Element element, const Conversion& conversion,
                         const RawBuffer& from, const RawBuffer& to) {
  const MatrixForm &source = conversion.from.form, &destination = conversion.to.form;
  if (conversion.takes_two_steps()) {
    const auto step = [&](Layout before, Layout after) {
      return Conversion(stream.device(), kernel, element, {source.rows, source.columns, before, after});
    };
    const Conversion first = step(source.layout, Layout::row_major),
                     second = step(Layout::row_major, destination.layout);
    Scratch scratch(stream);
    const RawBuffer rows = Access::raw(scratch.take<std::byte>(first.to.bytes));
    record_steps(stream, kernel, element, first, from, rows);
    record_steps(stream, kernel, element, second, rows, to);
  } else if (conversion.is_by_driver()) {
    have_driver_convert(stream, conversion, from.slice(), to.slice());
  } else {
    rearrange(stream, conversion, from, to);
  }
}

void record_conversion(Stream& stream, const KernelReport& kernel, Element element, const RawBuffer& from,
                       const RawBuffer& to, const LayoutChange& change) {
  const Conversion conversion(stream.device(), kernel, element, change);
  StreamState& state = *Access::state(stream);
  if (&from.device() != state.device.get() || &to.device() != state.device.get())
    throw Error("convert_layout: a buffer belongs to another Device");
  Conversion::require_bytes("source", from.size_bytes(), conversion.from);
  Conversion::require_bytes("destination", to.size_bytes(), conversion.to);
  if ((std::max)(conversion.from.bytes, conversion.result_bytes()) > INT32_MAX)
    throw Error("convert_layout: in a stream, a matrix must be smaller than 2 GiB");
  const RawBuffer source = from.part(0, conversion.from.bytes, 1);
  const RawBuffer destination = to.part(0, std::min<uint64_t>(to.size_bytes(), conversion.result_bytes()), 1);
  if (range_of(source.slice()).overlaps(range_of(destination.slice())))
    throw Error("convert_layout: the source and the destination overlap");

  record_steps(stream, kernel, element, conversion, source, destination);
  const LayoutDemand demand{MemoryRange(source.slice()),
                            "convert_layout: the source",
                            {{.matrix = conversion.from, .reader = "the call takes"}}};
  state.note(std::make_shared<const LayoutDemands>(LayoutDemands{demand}));
  state.note(Overwriting{MemoryRange(destination.slice()),
                         is_optimal(change.to) ? std::vector{conversion.to} : std::vector<LaidMatrix>()});
}

}  // namespace spvdsl::detail::runtime

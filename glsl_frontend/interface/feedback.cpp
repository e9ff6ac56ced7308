// Transform feedback: the xfb_ layout qualifiers of the outputs of vertex, tessellation and geometry
// shaders.
#include <algorithm>

#include "check/declarations.hpp"
#include "spvdsl/ir/core/layout.hpp"

namespace spvdsl::glsl::detail {
namespace {

constexpr uint32_t most_buffers = 4;
constexpr uint64_t most_stride = 256;

uint32_t buffer_number(Checker& c, const Qualifiers& qualifiers) {
  const uint32_t number = qualifiers.value_or(LayoutId::xfb_buffer, c.interface.feedback_buffer);
  if (number >= most_buffers) c.fail(qualifiers.at, "xfb_buffer must be below {}", most_buffers);
  return number;
}

bool mentions_feedback(const Qualifiers& qualifiers) {
  return std::ranges::any_of(qualifiers.layout, [](const LayoutItem& item) {
    return item.row->id >= LayoutId::xfb_buffer && item.row->id <= LayoutId::xfb_stride;
  });
}

FeedbackBuffer& open_buffer(Checker& c, uint32_t number, const Qualifiers& qualifiers) {
  c.add_mode(spv::ExecutionModeXfb);
  FeedbackBuffer& buffer = c.interface.feedback[number];
  if (qualifiers.at != Location::none) buffer.at = qualifiers.at;
  if (const LayoutItem* stride = qualifiers.find(LayoutId::xfb_stride)) {
    if (buffer.stride.value_or(stride->value) != stride->value) {
      c.error(stride->at, "buffer {} already has the xfb_stride {}", number, *buffer.stride);
    }
    if (stride->value > most_stride) c.error(stride->at, "xfb_stride can be at most {}", most_stride);
    buffer.stride = stride->value;
  }
  return buffer;
}

/// Components are packed as in scalar layout. Gives the range taken.
FeedbackBuffer::Range capture(Checker& c, FeedbackBuffer& buffer, ir::TypeId type, const LayoutItem* stated,
                              uint64_t next, Location at) {
  const ir::TypeId laid = ir::lay_out(c.module, type, ir::Packing::scalar);
  const uint32_t alignment = ir::alignment_of(c.module, laid, ir::Packing::scalar);
  if (stated != nullptr && stated->value % alignment != 0)
    c.error(at, "xfb_offset must be a multiple of {}", alignment);
  const uint64_t begin = stated != nullptr ? stated->value : ir::round_up(next, alignment);
  const FeedbackBuffer::Range range{begin, begin + ir::round_up(ir::size_of(c.module, laid), alignment)};
  if (range.end > most_stride) c.fail(at, "this output ends beyond the {} bytes that can be captured", most_stride);
  for (const FeedbackBuffer::Range& other : buffer.ranges) {
    if (range.begin < other.end && other.begin < range.end)
      c.fail(at, "at its xfb_offset, this output overlaps another");
  }
  buffer.ranges.push_back(range);
  buffer.alignment = std::max(buffer.alignment, alignment);
  return range;
}

}  // namespace

void capture_variable(Checker& c, ir::Value variable, ir::TypeId type, const Qualifiers& qualifiers) {
  if (!mentions_feedback(qualifiers)) return;
  const uint32_t number = buffer_number(c, qualifiers);
  FeedbackBuffer& buffer = open_buffer(c, number, qualifiers);
  if (!variable) c.interface.feedback_buffer = number;
  const LayoutItem* offset = qualifiers.find(LayoutId::xfb_offset);
  if (!variable || offset == nullptr) return;
  capture(c, buffer, type, offset, 0, offset->at);
  c.module.decorate(variable, spv::DecorationOffset, {ir::literal(offset->value)});
  capture_in_buffer(c, variable, qualifiers);
}

std::vector<uint32_t> capture_members(Checker& c, const Qualifiers& block,
                                      const std::vector<MemberDeclaration>& members) {
  std::vector<uint32_t> offsets(members.size(), ir::no_offset);
  if (block.storage != Storage::out) return offsets;
  const uint32_t number = buffer_number(c, block);
  if (mentions_feedback(block)) open_buffer(c, number, block);
  const LayoutItem* start = block.find(LayoutId::xfb_offset);
  uint64_t next = start != nullptr ? start->value : 0;
  for (size_t i = 0; i < members.size(); ++i) {
    const auto& [field, qualifiers] = members[i];
    if (start == nullptr && !mentions_feedback(qualifiers)) continue;
    if (qualifiers.value_or(LayoutId::xfb_buffer, number) != number) {
      c.error(field.at, "a member's xfb_buffer must be its block's, {}", number);
    }
    FeedbackBuffer& buffer = open_buffer(c, number, qualifiers);
    const LayoutItem* stated = qualifiers.find(LayoutId::xfb_offset);
    if (stated == nullptr && start == nullptr) continue;
    if (field.deferred_id) c.fail(field.at, "'{}' needs a size to be captured", field.name);
    const FeedbackBuffer::Range range =
        capture(c, buffer, field.type, stated == nullptr && i == 0 ? start : stated, next, field.at);
    offsets[i] = static_cast<uint32_t>(range.begin);
    next = range.end;
  }
  return offsets;
}

void capture_in_buffer(Checker& c, ir::Value variable, const Qualifiers& qualifiers) {
  c.interface.feedback[buffer_number(c, qualifiers)].variables.push_back(variable);
}

void finish_feedback(Checker& c) {
  for (const auto& [number, buffer] : c.interface.feedback) {
    const uint32_t alignment = buffer.alignment;
    uint64_t end = 0;
    for (const FeedbackBuffer::Range& range : buffer.ranges) end = std::max(end, range.end);
    const uint32_t stride = buffer.stride.value_or(static_cast<uint32_t>(ir::round_up(end, alignment)));
    if (stride < end) c.error(buffer.at, "the xfb_stride of buffer {} must be at least {}", number, end);
    if (stride % alignment != 0)
      c.error(buffer.at, "the xfb_stride of buffer {} must be a multiple of {}", number, alignment);
    for (const ir::Value variable : buffer.variables) {
      c.module.decorate(variable, spv::DecorationXfbBuffer, {ir::literal(number)});
      c.module.decorate(variable, spv::DecorationXfbStride, {ir::literal(stride)});
    }
  }
}

}  // namespace spvdsl::glsl::detail

#include "spvdsl/passes/lower/matrix/tensor_addressing.hpp"

namespace spvdsl::detail::passes {

// Each field takes `rank` elements. A layout ends with its clamp value, and a view with its four clip numbers.
enum LayoutField : uint8_t { block_sizes, tensor_sizes, tensor_strides, slice_offsets, slice_spans, clamp_value };
enum ViewField : uint8_t { view_sizes, view_strides, view_clip };

using Numbers = ir::SmallList<Expr, 5>;

inline Numbers field_of(Expr fields, uint32_t field, uint32_t rank) {
  Numbers numbers;
  for (uint32_t i = 0; i < rank; ++i) numbers.push_back(fields[(field * rank) + i]);
  return numbers;
}

inline Numbers packed_strides(const Numbers& sizes) {
  Numbers strides = sizes;
  strides.back() = sizes[0].like(1);
  for (size_t i = sizes.size() - 1; i > 0; --i) strides[i - 1] = strides[i] * sizes[i];
  return strides;
}

SPVDSL_INLINE Expr initial_addressing(ir::Builder& b, bool is_view, uint32_t rank) {
  const uint32_t length = addressing_length(is_view, rank);
  std::vector<Value> fields(length, b.module.u32(0));
  if (is_view) {
    fields[length - 3] = fields[length - 1] = b.module.u32(~0U);
  } else {
    for (uint32_t i = 0; i < rank; ++i) fields[i] = b.module.u32(1);
  }
  return {b, b.construct(b.module.array(ir::uint_type, length), fields)};
}

SPVDSL_INLINE Expr changed_addressing(spv::Op setter, Expr old, uint32_t rank, ir::Values numbers) {
  Numbers given;
  for (const Value number : numbers) given.push_back(old.with(number));
  std::vector<Value> fields;
  for (uint32_t i = 0; i < old.type().length; ++i) fields.push_back(old[i]);
  const auto at = [&](uint32_t field, size_t i) -> Value& { return fields[(size_t{field} * rank) + i]; };
  const auto set = [&](uint32_t field, const Numbers& to) {
    for (size_t i = 0; i < to.size(); ++i) at(field, i) = to[i];
  };
  switch (setter) {
    case spv::OpTensorLayoutSetBlockSizeNV: set(block_sizes, given); break;
    case spv::OpTensorLayoutSetStrideNV: set(tensor_strides, given); break;
    case spv::OpTensorLayoutSetClampValueNV: set(clamp_value, given); break;
    case spv::OpTensorViewSetStrideNV: set(view_strides, given); break;
    case spv::OpTensorViewSetClipNV: set(view_clip, given); break;
    case spv::OpTensorViewSetDimensionNV:
      set(view_sizes, given);
      set(view_strides, packed_strides(given));
      break;
    case spv::OpTensorLayoutSetDimensionNV:
      set(tensor_sizes, given);
      set(slice_spans, given);
      for (uint32_t i = 0; i < rank; ++i) {
        at(slice_offsets, i) = old.module().u32(0);
        given[i] = divide_up(given[i], old.with(at(block_sizes, i)));
      }
      set(tensor_strides, packed_strides(given));
      break;
    default:
      for (size_t i = 0; i < rank; ++i) {
        at(slice_offsets, i) = old.with(at(slice_offsets, i)) + given[2 * i];
        at(slice_spans, i) = given[(2 * i) + 1];
      }
  }
  return old.with(old.builder().construct(old.type_id(), fields));
}

/// Takes the next, innermost, coordinate off a flat index. A size of zero must not fault: nothing is accessed then.
inline Expr peel(Expr& index, Expr size) {
  const Expr divisor = extended(GLSLstd450UMax, size, 1);
  const Expr coordinate = index % divisor;
  index = index / divisor;
  return coordinate;
}

/// The coordinates of `row * width + column` in dimensions of these sizes, which `order` lists from the outermost.
inline Numbers unflattened(Expr row, Expr column, Expr width, const Numbers& sizes,
                           const ir::SmallList<uint32_t>& order) {
  Numbers coordinates = sizes;
  auto left = static_cast<uint32_t>(sizes.size());
  const auto dimension = [&](uint32_t i) { return order.empty() ? i : order[i]; };
  Expr index = row;
  // Mostly a row fills the innermost dimension. Then an invocation's elements share what follows from their row or
  // column.
  if (width.known() && width.known() == sizes[dimension(left - 1)].known()) {
    coordinates[dimension(--left)] = column;
  } else {
    index = (row * width) + column;
  }
  while (left-- > 0) coordinates[dimension(left)] = peel(index, sizes[dimension(left)]);
  return coordinates;
}

/// An element's coordinates in the layout's slice.
inline Numbers through_view(const TensorAccess& access, Expr row, Expr column, Expr width, TensorPosition& place) {
  const auto rank = static_cast<uint32_t>(access.permutation.size());
  const auto clip = [&](uint32_t i) { return access.view[(view_clip * rank) + i]; };
  // Compared as differences: an offset plus the default span would wrap.
  const auto within = [&](Expr& at, Expr offset, Expr span) {
    if (offset.known() == 0 && span.known() == UINT32_MAX) return at.with(at.module().boolean(true));
    const Expr past_start = at >= offset;
    at = at - offset;
    return past_start & (at < span);
  };
  const Expr clipped_width = clip(3);
  const Expr row_offset = clip(0);
  const Expr in_rows = within(row, row_offset, clip(1));
  place.in_view = both(in_rows, within(column, clip(2), clipped_width));
  width = least(width, clipped_width);

  const Numbers spans = field_of(access.layout, slice_spans, access.rank);
  if (!access.view_has_dimensions) return unflattened(row, column, width, spans, access.permutation);
  const Numbers in_view = unflattened(row, column, width, field_of(access.view, view_sizes, rank), access.permutation);
  const Numbers strides = field_of(access.view, view_strides, rank);
  Expr joined = row.like(0);
  for (uint32_t i = 0; i < rank; ++i) joined = joined + (in_view[i] * strides[i]);
  Numbers coordinates = spans;
  for (uint32_t i = access.rank; i-- > 0;) coordinates[i] = peel(joined, spans[i]);
  return coordinates;
}

/// The remainder with the divisor's sign. Vulkan leaves OpSMod undefined for negative operands.
inline Expr wrapped(Expr signed_at, Expr period) {
  const Expr is_negative = signed_at.as(ir::int_type) < 0;
  const Expr rest = choose(is_negative, ~signed_at, signed_at) % period;
  return choose(is_negative, period - 1 - rest, rest);
}

inline Expr clamped(spv::TensorClampMode mode, Expr at, Expr size) {
  if (mode == spv::TensorClampModeClampToEdge) {
    const Expr last = (size - 1).as(ir::int_type);
    return extended(GLSLstd450SMax, extended(GLSLstd450SMin, at.as(ir::int_type), last), 0).as(ir::uint_type);
  }
  if (mode == spv::TensorClampModeRepeat) return wrapped(at, extended(GLSLstd450UMax, size, 1));
  const Expr period = extended(GLSLstd450UMax, (size * 2) - 2, 1);
  const Expr folded = wrapped(at, period);
  const Expr is_mirrored = folded >= size;
  return choose(is_mirrored, period - folded, folded);
}

SPVDSL_INLINE TensorPosition locate(const TensorAccess& access, Expr row, Expr column, Expr width) {
  const Expr yes = row.with(row.module().boolean(true));
  TensorPosition place{yes, yes, row.like(0), {}, {}};
  const Numbers in_slice = access.permutation.empty()
                               ? unflattened(row, column, width, field_of(access.layout, slice_spans, access.rank), {})
                               : through_view(access, row, column, width, place);
  const auto field = [&](LayoutField which, uint32_t i) { return access.layout[(which * access.rank) + i]; };
  for (uint32_t i = 0; i < access.rank; ++i) {
    Expr at = field(slice_offsets, i) + in_slice[i];
    if (access.clamp == spv::TensorClampModeConstant ||
        (access.writes && access.clamp != spv::TensorClampModeUndefined)) {
      place.in_tensor = place.in_tensor & (at < field(tensor_sizes, i));
    } else if (access.clamp != spv::TensorClampModeUndefined) {
      at = clamped(access.clamp, at, field(tensor_sizes, i));
    }
    place.within_block.push_back(peel(at, field(block_sizes, i)));
    place.block.push_back(at);
    place.index = place.index + (at * field(tensor_strides, i));
  }
  return place;
}

SPVDSL_INLINE TensorAxis axis_of(const TensorAccess& access, uint32_t dimension) {
  const auto field = [&](LayoutField which) { return access.layout[(which * access.rank) + dimension]; };
  return {field(block_sizes), field(tensor_sizes), field(tensor_strides), field(slice_offsets), field(slice_spans)};
}

SPVDSL_INLINE std::optional<StridedRows> as_strided(const TensorAccess& access, Expr first_row, uint32_t rows,
                                                    uint32_t width) {
  const uint32_t rank = access.rank;
  if (rank < 2 || access.view_has_dimensions) return std::nullopt;
  const bool has_view = !access.permutation.empty();
  // The dimensions along which the matrix's row and column count.
  const uint32_t down = has_view ? access.permutation[rank - 2] : rank - 2;
  const uint32_t across = has_view ? access.permutation[rank - 1] : rank - 1;
  if (down != rank - 1 && across != rank - 1) return std::nullopt;
  const bool by_rows = across == rank - 1;
  const Expr end = first_row + rows;
  StridedRows found{equal(axis_of(access, rank - 1).stride, 1), first_row * axis_of(access, down).stride,
                    axis_of(access, by_rows ? down : across).stride, by_rows};
  const auto require = [&](Expr condition) { found.holds = both(found.holds, condition); };
  require(equal(axis_of(access, across).span, width));
  require(axis_of(access, down).span >= end);
  for (uint32_t i = 0; i < rank; ++i) {
    const TensorAxis axis = axis_of(access, i);
    require(equal(axis.block_size, 1));
    require(axis.span > 0);
    found.first = found.first + (axis.offset * axis.stride);
    if (access.clamp == spv::TensorClampModeUndefined) continue;
    require(axis.offset < axis.size);
    require(axis.size - axis.offset >= (i == down ? end : end.like(i == across ? width : 1)));
  }
  if (!has_view) return found;
  const auto clip = [&](uint32_t i) { return access.view[(view_clip * rank) + i]; };
  require(equal(clip(0), 0));
  require(clip(1) >= end);
  require(equal(clip(2), 0));
  require(clip(3) >= width);
  return found;
}

SPVDSL_INLINE Expr clamp_bits(const TensorAccess& access) { return access.layout[clamp_value * access.rank]; }

}  // namespace spvdsl::detail::passes

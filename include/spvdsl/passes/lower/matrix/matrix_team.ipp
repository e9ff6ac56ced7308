#include "spvdsl/passes/lower/matrix/matrix_team.hpp"

#include <algorithm>

#include "spvdsl/ir/build/synchronization.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE Expr Scratch::reserve(ir::Builder& b, uint32_t length, uint32_t teams) {
  ir::Module& module = b.module;
  if (length > length_each_) {
    length_each_ = length;
    for (const Value start : starts_)
      module.set_operand(start, ir::position_of(spv::OpIMul, Role::y), module.u32(length));
  }
  if (array_ && module[module.type_of(array_).element].length >= length_each_ * teams) return {b, array_};
  const TypeId element = unit_ == Unit::quad ? module.vector(ir::uint_type, 4) : ir::uint_type;
  const TypeId type = module.array(element, length_each_ * teams);
  if (!array_) array_ = b.global(type, spv::StorageClassWorkgroup, "matrix_scratch");
  const TypeId grown = module.pointer(type, spv::StorageClassWorkgroup);
  module.edit(array_).type = grown;
  return {b, array_};
}

SPVDSL_INLINE Expr Scratch::start_of_subgroup(ir::Builder& b) {
  const Value subgroup = b.load(b.builtin_input(spv::BuiltInSubgroupId, ir::uint_type));
  return {b, starts_.emplace_back(b.emit(spv::OpIMul, ir::uint_type, {subgroup, b.module.u32(length_each_)}))};
}

SPVDSL_INLINE Team::Team(ir::Builder& builder, const TeamShape& of_shape, Scratch& scratch)
    : b(builder), shape(of_shape), grid(of_shape.grid()), scratch_(scratch) {
  const spv::BuiltIn id = shape.is_workgroup ? spv::BuiltInLocalInvocationIndex : spv::BuiltInSubgroupLocalInvocationId;
  const Expr invocation = Expr(b, b.builtin_input(id, ir::uint_type)).load();
  own_row_ = grid.rows == 1 ? u32(0) : invocation / grid.columns;
  own_column_ = grid.rows == 1 ? invocation : invocation % grid.columns;
}

SPVDSL_INLINE void Team::forget_place() {
  if (!shape.can_shuffle || shape.is_in_step) return;
  const Expr invocation = shuffle((own_row_ * grid.columns) + own_column_, own_row_, own_column_);
  own_row_ = invocation / grid.columns;
  own_column_ = invocation % grid.columns;
}

SPVDSL_INLINE Share Team::new_share(TypeId scalar, uint32_t height, uint32_t width) const {
  return share(local(b, b.module.array(scalar, grid.slots(height, width))), height, width);
}

SPVDSL_INLINE Expr Team::length(uint32_t height, uint32_t width) const {
  return (u32(height + grid.rows - 1) - own_row_) / grid.rows * grid.across(width).slots();
}

SPVDSL_INLINE void Team::wait() const {
  ir::plain_barrier(b, spv::OpControlBarrier, shape.is_workgroup ? spv::ScopeWorkgroup : spv::ScopeSubgroup,
                    spv::MemorySemanticsWorkgroupMemoryMask);
}

SPVDSL_INLINE void Team::keep_order() const {
  ir::plain_barrier(b, shape.is_in_step ? spv::OpMemoryBarrier : spv::OpControlBarrier,
                    shape.is_workgroup ? spv::ScopeWorkgroup : spv::ScopeSubgroup,
                    spv::MemorySemanticsUniformMemoryMask | spv::MemorySemanticsWorkgroupMemoryMask);
}

// Values travel as 32-bit words, which every device can shuffle and share.

inline uint32_t words_in(const ir::Type& scalar) { return scalar.bits == 64 ? 2 : 1; }

inline Expr to_words(Expr x) {
  if (x.type().bits < 32) return x.as(unsigned_like(x)).to(ir::uint_type);
  return x.with(x.builder().bitcast(x, vector_or_scalar(x.module(), ir::uint_type, words_in(x.type()))));
}

inline Expr from_words(Expr words, TypeId scalar) {
  const unsigned bits = words.module()[scalar].bits;
  return words.with(words.builder().bitcast(bits < 32 ? words.to(words.module().integer(bits, false)) : words, scalar));
}

SPVDSL_INLINE bool Team::has_room_for(TypeId scalar, uint32_t elements) const {
  return elements * words_in(b.module[scalar]) <= shape.room;
}

SPVDSL_INLINE bool Team::uses_memory_for(TypeId scalar, uint32_t elements) const {
  return !shape.can_shuffle || has_room_for(scalar, elements);
}

SPVDSL_INLINE uint32_t Team::parts_at_once(TypeId scalar, uint32_t elements, uint32_t count) const {
  if (!uses_memory_for(scalar, elements)) return count;
  uint32_t parts = std::clamp(shape.room / (elements * words_in(b.module[scalar])), 1U, count);
  while (count % parts != 0) --parts;
  return parts;
}

SPVDSL_INLINE Expr Team::shuffle(Expr x, Expr row, Expr column) const {
  const Expr words = to_words(x);
  const Expr from = (row * grid.columns) + column;
  const Value moved =
      b.emit(spv::OpGroupNonUniformShuffle, words.type_id(), {b.module.u32(spv::ScopeSubgroup), words.id(), from.id()});
  return from_words(x.with(moved), x.type_id());
}

/// Where a window's elements lie in the scratch array. Neighbours across the band share a uvec4 if they can fill it, so
/// that one load gives four. Along the band, lanes are next to each other, which keeps them in different banks.
class WindowLayout {
 public:
  explicit WindowLayout(const Window& window)
      : window_(window),
        whole_(window.whole().axis),
        size_(words_in(window.share.slots.module()[window.share.scalar()])),
        in_quads_(size_ == 1 && window.band.count % 4 == 0) {}

  bool is_in_quads() const { return in_quads_; }
  uint32_t quads() const { return ((window_.band.count * whole_.length * size_) + 3) / 4; }

  /// The number of the line that a lane has in a slot. Those beyond the matrix give the first.
  Expr line(Expr slot, Expr lane) const {
    const Expr number = lane + (slot * whole_.lanes);
    return whole_.is_ragged() ? choose(number < whole_.length, number, lane.like(0)) : number;
  }
  /// A pointer to four elements. `in_band` counts from the band's start.
  Expr quad(Expr in_band, Expr line) const {
    return window_.scratch[window_.start + line + (in_band / 4 * whole_.length)];
  }

  Expr load(Expr in_band, Expr line) const {
    const auto load_word = [&](uint32_t i) { return word(in_band, line, i).load(); };
    return from_words(gather(line.builder(), size_, load_word), window_.share.scalar());
  }
  void store(Expr in_band, Expr line, Expr element) const {
    const Expr words = to_words(element);
    for (uint32_t i = 0; i < size_; ++i) {
      const Expr part = component(words, i);
      word(in_band, line, i).store(part);
    }
  }

 private:
  Expr word(Expr in_band, Expr line, uint32_t i) const {
    const Expr number = in_quads_ ? in_band : (((in_band * whole_.length) + line) * size_) + i;
    const Expr four = in_quads_ ? quad(in_band, line) : window_.scratch[window_.start + (number / 4)];
    return four[number % 4];
  }

  const Window& window_;
  const Axis whole_;
  const uint32_t size_;
  const bool in_quads_;
};

/// Whether a slot of the side that the band cuts lies in the band. It is a constant if that holds for all lanes or for
/// none.
inline Expr is_in_band(const Window& window, Expr slot) {
  const Axis& axis = window.cut().axis;
  if (window.band.count == axis.length) return window.cut().has(slot);
  if (const auto start = window.band.first.known(); start && slot.known()) {
    const int64_t lowest = axis.first(static_cast<uint32_t>(*slot.known())) - *start, highest = lowest + axis.reach();
    const bool is_within = lowest >= 0 && highest < window.band.count;
    if (is_within || highest < 0 || lowest >= window.band.count) return slot.with(slot.module().boolean(is_within));
  }
  return window.cut().position(slot) - window.band.first < window.band.count;
}

SPVDSL_INLINE void Team::publish(std::vector<Window>& windows) const {
  uint32_t used = 0;
  for (const Window& window : windows) used += WindowLayout(window).quads();
  const Expr array = scratch_.reserve(b, used, shape.count);
  const Expr start = shape.count == 1 ? u32(0) : scratch_.start_of_subgroup(b);
  used = 0;
  for (Window& window : windows) {
    const WindowLayout layout(window);
    window.scratch = array;
    window.start = start + std::exchange(used, used + layout.quads());
    const Side &cut = window.cut(), &whole = window.whole();
    const Unroll how = unrolling(window.share);
    // A run of four lies in a band whole, or not at all.
    const uint32_t run = layout.is_in_quads() && cut.axis.run == 4 ? 4 : 1;
    each(cut.axis.slots() / run, how, [&](Expr turn) {
      const Expr i = turn * run;
      when(is_in_band(window, i), [&] {
        const Expr in_band = cut.position(i) - window.band.first;
        each(whole.axis.slots(), how, [&](Expr j) {
          const auto element = [&](uint32_t k) {
            return window.share[window.of_columns ? Cell{j, i + k} : Cell{i + k, j}].load();
          };
          when(whole.has(j), [&] {
            const Expr line = layout.line(j, whole.lane);
            if (run == 1) return layout.store(in_band, line, element(0));
            const Expr words = gather(b, 4, [&](uint32_t k) { return to_words(element(k)); });
            layout.quad(in_band, line).store(words);
          });
        });
      });
    });
  }
  wait();
}

SPVDSL_INLINE Elements Team::read_own(const Window& window, Expr position, uint32_t count, Expr slot) const {
  Elements elements;
  if (window.scratch.id()) {
    const WindowLayout layout(window);
    const Expr in_band = position - window.band.first;
    const Expr line = layout.line(slot, window.whole().lane);
    for (uint32_t i = 0; layout.is_in_quads() && count % 4 == 0 && i < count; i += 4) {
      const Expr words = layout.quad(in_band + i, line).load();
      for (uint32_t k = 0; k < 4; ++k) elements.push_back(from_words(words[k], window.share.scalar()));
    }
    for (auto i = static_cast<uint32_t>(elements.size()); i < count; ++i)
      elements.push_back(layout.load(in_band + i, line));
    return elements;
  }
  const Axis& cut = window.cut().axis;
  for (uint32_t i = 0; i < count; ++i) {
    const Expr at = position + i;
    const Expr theirs = cut.slot_of(at), lane = cut.lane_of(at);
    const Expr own = window.share[window.of_columns ? Cell{slot, theirs} : Cell{theirs, slot}].load();
    if (cut.lanes == 1) {
      elements.push_back(own);
    } else {
      elements.push_back(window.of_columns ? shuffle(own, own_row_, lane) : shuffle(own, lane, own_column_));
    }
  }
  return elements;
}

SPVDSL_INLINE Expr Team::read_any(const Window& window, Expr in_band, Expr along) const {
  const WindowLayout layout(window);
  const Axis& whole = window.whole().axis;
  const Expr within = least(along, u32(whole.length - 1));
  const Expr slot = whole.slot_of(within);
  const Expr line = layout.line(slot, whole.lane_of(within));
  return layout.load(least(in_band - window.band.first, u32(window.band.count - 1)), line);
}

}  // namespace spvdsl::detail::passes

#include "spvdsl/passes/lower/matrix/matrix_team.hpp"

#include <algorithm>

#include "spvdsl/ir/build/synchronization.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE Expr Scratch::reserve(ir::Builder& b, uint32_t words, uint32_t teams) {
  ir::Module& module = b.module;
  if (words > words_each_) {
    // Each team starts on 16 bytes, so that a driver can join its reads.
    words_each_ = (words + 3) / 4 * 4;
    for (const Value start : starts_)
      module.set_operand(start, ir::position_of(spv::OpIMul, Role::y), module.u32(words_each_));
  }
  const uint32_t length = words_each_ * teams;
  if (!array_) array_ = b.global(module.array(ir::uint_type, length), spv::StorageClassWorkgroup, "matrix_scratch");
  if (module[module.type_of(array_).element].length < length) {
    const TypeId grown = module.pointer(module.array(ir::uint_type, length), spv::StorageClassWorkgroup);
    module.edit(array_).type = grown;
  }
  return {b, array_};
}

SPVDSL_INLINE Expr Scratch::start_of_subgroup(ir::Builder& b) {
  const Value subgroup = b.load(b.builtin_input(spv::BuiltInSubgroupId, ir::uint_type));
  return {b, starts_.emplace_back(b.emit(spv::OpIMul, ir::uint_type, {subgroup, b.module.u32(words_each_)}))};
}

SPVDSL_INLINE Team::Team(ir::Builder& builder, const TeamShape& of_shape, Scratch& scratch)
    : b(builder), shape(of_shape), grid(of_shape.grid()), scratch_(scratch) {
  const spv::BuiltIn id = shape.is_workgroup ? spv::BuiltInLocalInvocationIndex : spv::BuiltInSubgroupLocalInvocationId;
  const Expr invocation = Expr(b, b.builtin_input(id, ir::uint_type)).load();
  own_row_ = grid.rows == 1 ? u32(0) : invocation / grid.columns;
  own_column_ = grid.rows == 1 ? invocation : invocation % grid.columns;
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

SPVDSL_INLINE bool Team::uses_memory_for(TypeId scalar, uint32_t elements) const {
  return !shape.can_shuffle || elements * words_in(b.module[scalar]) <= shape.room;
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

/// The first word of an element of a window. `in_band` counts from the band's start.
inline Expr first_word_of(const Window& window, Expr in_band, Expr origin, Expr step) {
  const uint32_t size = words_in(step.module()[window.share.scalar()]);
  return window.start + (origin * size) + (((in_band * window.whole().axis.length) + step) * size);
}

inline Expr element_in_scratch(const Window& window, Expr first_word) {
  const TypeId scalar = window.share.scalar();
  const auto word = [&](uint32_t i) { return window.scratch[first_word + i].load(); };
  return from_words(gather(first_word.builder(), words_in(first_word.module()[scalar]), word), scalar);
}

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
  const auto words_of = [&](const Window& window) {
    return window.band.count * window.whole().axis.length * words_in(b.module[window.share.scalar()]);
  };
  uint32_t used = 0;
  for (const Window& window : windows) used += words_of(window);
  const Expr array = scratch_.reserve(b, used, shape.count);
  const Expr start = shape.count == 1 ? u32(0) : scratch_.start_of_subgroup(b);
  used = 0;
  for (Window& window : windows) {
    window.scratch = array;
    window.start = start + std::exchange(used, used + words_of(window));
    const Side &cut = window.cut(), &whole = window.whole();
    const Unroll how = unrolling(window.share);
    each(cut.axis.slots(), how, [&](Expr i) {
      when(is_in_band(window, i), [&] {
        const Expr origin = ((cut.position(i) - window.band.first) * whole.axis.length) + whole.origin();
        each(whole.axis.slots(), how, [&](Expr j) {
          when(whole.has(j), [&] {
            const Expr words = to_words(window.share[window.of_columns ? Cell{j, i} : Cell{i, j}].load());
            const Expr first = first_word_of(window, u32(0), origin, whole.step(j));
            for (uint32_t k = 0; k < words_in(b.module[window.share.scalar()]); ++k) {
              const Expr word = component(words, k);
              array[first + k].store(word);
            }
          });
        });
      });
    });
  }
  wait();
}

SPVDSL_INLINE Expr Team::read_own(const Window& window, Expr position, Expr slot) const {
  if (window.scratch.id()) {
    const Expr origin = window.whole().origin();
    const Expr in_band = position - window.band.first;
    return element_in_scratch(window, first_word_of(window, in_band, origin, window.whole().step(slot)));
  }
  const Axis& cut = window.cut().axis;
  const Expr theirs = cut.slot_of(position);
  const Expr own = window.share[window.of_columns ? Cell{slot, theirs} : Cell{theirs, slot}].load();
  if (cut.lanes == 1) return own;
  const Expr lane = cut.lane_of(position);
  return window.of_columns ? shuffle(own, own_row_, lane) : shuffle(own, lane, own_column_);
}

SPVDSL_INLINE Expr Team::read_any(const Window& window, Expr in_band, Expr along) const {
  const Expr line = least(in_band - window.band.first, u32(window.band.count - 1));
  const Expr within = least(along, u32(window.whole().axis.length - 1));
  return element_in_scratch(window, first_word_of(window, line, u32(0), within));
}

}  // namespace spvdsl::detail::passes

#include "spvdsl/passes/lower/matrix/matrix_team.hpp"

#include "spvdsl/ir/build/synchronization.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE Expr Scratch::reserve(ir::Builder& b, TypeId word, uint32_t length) {
  ir::Module& module = b.module;
  for (const Value array : arrays_) {
    const ir::Type type = module[module.type_of(array).element];
    if (type.element != word) continue;
    if (type.length < length) {
      const TypeId grown = module.pointer(module.array(word, length), spv::StorageClassWorkgroup);
      module.edit(array).type = grown;
    }
    return {b, array};
  }
  return {b, arrays_.emplace_back(b.global(module.array(word, length), spv::StorageClassWorkgroup, "matrix_scratch"))};
}

SPVDSL_INLINE Team::Team(ir::Builder& builder, const TeamShape& shape, Scratch& scratch)
    : b(builder), shape_(shape), scratch_(scratch) {
  grid.columns = u32(grid_width_for(shape.width_limit, shape.size));
  grid.rows = u32(shape.size) / grid.columns;
  const spv::BuiltIn id = shape.is_workgroup ? spv::BuiltInLocalInvocationIndex : spv::BuiltInSubgroupLocalInvocationId;
  invocation = Expr(b, b.builtin_input(id, ir::uint_type)).load();
  own_row = grid.rows.known() == 1 ? u32(0) : grid.row_of(invocation);
  own_column = grid.rows.known() == 1 ? invocation : grid.column_of(invocation);
}

SPVDSL_INLINE Share Team::new_share(TypeId scalar, uint32_t height, uint32_t width) const {
  return {local(b, b.module.array(scalar, shape_.capacity(height, width))), u32(height), u32(width)};
}

SPVDSL_INLINE Expr Team::has_row(const Share& share, Expr row) const {
  const Expr divides = equal(share.height % grid.rows, 0);
  return divides.known() == 1 ? divides : row < share.height;
}

SPVDSL_INLINE Expr Team::length(uint32_t height, uint32_t width) const {
  return grid.length(invocation, u32(height), u32(width));
}

SPVDSL_INLINE void Team::wait() const {
  ir::plain_barrier(b, spv::OpControlBarrier, shape_.is_workgroup ? spv::ScopeWorkgroup : spv::ScopeSubgroup,
                    spv::MemorySemanticsWorkgroupMemoryMask);
}

/// Values travel as 32-bit words, which every device can shuffle and share.
inline TypeId travel_type(ir::Module& module, TypeId scalar) {
  return module[scalar].bits == 64 ? module.vector(ir::uint_type, 2) : ir::uint_type;
}

inline Expr to_words(Expr x) {
  if (x.type().bits < 32) return x.as(unsigned_like(x)).to(ir::uint_type);
  return x.with(x.builder().bitcast(x, travel_type(x.module(), x.type_id())));
}

inline Expr from_words(Expr words, TypeId scalar) {
  const unsigned bits = words.module()[scalar].bits;
  return words.with(words.builder().bitcast(bits < 32 ? words.to(words.module().integer(bits, false)) : words, scalar));
}

inline TypeId scalar_in(const Share& share) { return share.slots.module()[share.slots.type().element].element; }

SPVDSL_INLINE Expr Team::shuffle(Expr x, Expr from) const {
  const Expr words = to_words(x);
  const Value moved =
      b.emit(spv::OpGroupNonUniformShuffle, words.type_id(), {b.module.u32(spv::ScopeSubgroup), words.id(), from.id()});
  return from_words(x.with(moved), x.type_id());
}

/// Calls `body(slot, first row, first column)` on the slots that two bands touch. Those beyond the matrix repeat the
/// last.
template <class Body>
void Team::each_slot_in(const Share& share, const Band& rows, const Band& columns, Body&& body) const {
  const auto steps = [&](const Band& band, Expr side) {
    return band.count.id() == side.id() || band.count.known() == 1 ? u32(1) : divide_up(band.count, side);
  };
  const Expr last_row = grid.slot_rows(share.height) - 1;
  const Expr across = grid.slot_columns(share.width);
  repeat(steps(rows, grid.rows), true, [&](Expr down) {
    repeat(steps(columns, grid.columns), true, [&](Expr right) {
      const Expr i = least((rows.first / grid.rows) + down, last_row);
      const Expr j = least((columns.first / grid.columns) + right, across - 1);
      const Expr first_row = i * grid.rows;
      body((i * across) + j, first_row, j * grid.columns);
    });
  });
}

/// A band that does not start on the grid may touch one more line of slots.
inline Band touched_by(const Band& band, Expr side) {
  const int64_t count = *band.count.known();
  const bool on_grid = band.first.known() == 0 || count % *side.known() == 0 || *side.known() % count == 0;
  return {band.first, on_grid ? band.count : band.count + side};
}

SPVDSL_INLINE void Team::publish(ir::SmallList<Window, 2>& windows) const {
  uint32_t used = 0;
  for (Window& window : windows) {
    window.start = u32(used);
    used += static_cast<uint32_t>(*window.rows.count.known() * *window.columns.count.known());
    window.scratch = scratch_.reserve(b, travel_type(b.module, scalar_in(window.share)), used);
    const Band rows = touched_by(window.rows, grid.rows);
    const Band columns = touched_by(window.columns, grid.columns);
    each_slot_in(window.share, rows, columns, [&](Expr slot, Expr first_row, Expr first_column) {
      const Expr row = first_row + own_row - window.rows.first;
      const Expr column = first_column + own_column - window.columns.first;
      const Expr in_rows = row < window.rows.count;
      when(in_rows & (column < window.columns.count), [&] {
        const Expr words = to_words(window.share.slots[slot].load());
        window.scratch[window.start + (row * window.columns.count) + column].store(words);
      });
    });
  }
  wait();
}

SPVDSL_INLINE Expr Team::read(const Window& window, Expr row, Expr column, const Band& rows,
                              const Band& columns) const {
  const TypeId scalar = scalar_in(window.share);
  if (shape_.is_workgroup) {
    const Expr down = least(row - window.rows.first, window.rows.count - 1);
    const Expr right = least(column - window.columns.first, window.columns.count - 1);
    return from_words(window.scratch[window.start + (down * window.columns.count) + right].load(), scalar);
  }
  // In a shuffle all invocations offer the same slot, so each slot that one of them may want is shuffled in turn.
  const Expr owner = grid.invocation(row, column);
  const Expr wanted = grid.slot(row, column, window.share.width);
  const Expr found = local(b, scalar, b.module.zero(scalar));
  each_slot_in(window.share, rows, columns, [&](Expr slot, Expr, Expr) {
    const Expr theirs = shuffle(window.share.slots[slot].load(), owner);
    const Expr is_it = equal(slot, wanted);
    found.store(choose(is_it, theirs, found.load()));
  });
  return found.load();
}

SPVDSL_INLINE Expr Team::read_in_own_row(const Window& window, Expr first_row, Expr column) const {
  if (shape_.is_workgroup) return read(window, first_row + own_row, column, window.rows, window.columns);
  const Expr own = window.share.slots[grid.slot(first_row, column, window.share.width)].load();
  return grid.columns.known() == 1 ? own : shuffle(own, grid.invocation(own_row, column));
}

SPVDSL_INLINE Expr Team::read_in_own_column(const Window& window, Expr row, Expr first_column) const {
  if (shape_.is_workgroup) return read(window, row, first_column + own_column, window.rows, window.columns);
  const Expr own = window.share.slots[grid.slot(row, first_column, window.share.width)].load();
  return grid.rows.known() == 1 ? own : shuffle(own, grid.invocation(row, own_column));
}

}  // namespace spvdsl::detail::passes

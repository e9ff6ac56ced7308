#include "spvdsl/passes/lower/matrix/matrix_stage.hpp"

#include <algorithm>

#include "spvdsl/ir/build/cooperative.hpp"
#include "spvdsl/ir/build/synchronization.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE Expr MatrixStage::lane() const {
  const spv::BuiltIn id = is_workgroup_ ? spv::BuiltInLocalInvocationIndex : spv::BuiltInSubgroupLocalInvocationId;
  return Expr(b, b.builtin_input(id, ir::uint_type)).load();
}

SPVDSL_INLINE Expr MatrixStage::lanes() const {
  return is_certain_ ? u32(size_) : Expr(b, b.builtin_input(spv::BuiltInSubgroupSize, ir::uint_type)).load();
}

SPVDSL_INLINE Expr MatrixStage::share_of(uint32_t elements) const {
  if (is_certain_ && elements % size_ == 0) return u32(elements / size_);
  const Expr all = lanes();
  return (all + (elements - 1) - lane()) / all;
}

SPVDSL_INLINE void MatrixStage::deal(uint32_t count, bool needs_registers,
                                     const std::function<void(Expr, Expr)>& body) const {
  const Expr own = lane(), all = lanes();
  const bool is_even = is_certain_ && count % size_ == 0;
  // Slots stay in registers only if the loop unrolls. Other long loops would just make the driver slow.
  repeat(u32(slots_for(count)), slots_for(count) <= (needs_registers ? 64U : 8U), [&](Expr slot) {
    const Expr number = (slot * all) + own;
    when(is_even ? slot.with(b.module.boolean(true)) : number < count, [&] { body(number, slot); });
  });
}

SPVDSL_INLINE void MatrixStage::wait(bool orders_buffers) const {
  const uint32_t buffers = orders_buffers ? uint32_t{spv::MemorySemanticsUniformMemoryMask} : 0;
  ir::plain_barrier(b, spv::OpControlBarrier, is_workgroup_ ? spv::ScopeWorkgroup : spv::ScopeSubgroup,
                    spv::MemorySemanticsWorkgroupMemoryMask | buffers);
}

SPVDSL_INLINE void MatrixStage::begin_round() {
  wait();
  used_ = 0;
}

/// The bits that an element takes in the stage.
inline uint32_t staged_bits(const ir::Module& module, TypeId scalar, bool is_packed) {
  return (std::max)(uint32_t{module[scalar].bits}, is_packed ? 8U : 32U);
}

SPVDSL_INLINE StagedBlock MatrixStage::allot(TypeId scalar, Sides sides, bool is_packed, bool by_rows) {
  const uint32_t line_bits = (by_rows ? sides.columns : sides.rows) * staged_bits(b.module, scalar, is_packed);
  // Vulkan has each line of a native load or store start on a multiple of 16 bytes.
  const uint32_t stride = is_packed ? (line_bits + 127) / 128 * 4 : line_bits / 32;
  const uint32_t first = (used_ + 3) / 4 * 4;
  used_ = first + (stride * (by_rows ? sides.rows : sides.columns));
  most_used_ = (std::max)(most_used_, used_);
  const Expr words = scratch_.reserve(b, (used_ + 3) / 4 * 4, teams_);
  const Expr start = teams_ == 1 ? u32(0) : scratch_.start_of_subgroup(b);
  return {scalar, words, start + first, stride, is_packed, by_rows};
}

/// Writes the word, or the two, that hold these elements.
inline void write_staged(const StagedBlock& to, Expr word, ir::List<Expr> elements) {
  ir::Builder& b = word.builder();
  const uint32_t bits = b.module[to.scalar].bits;
  if (bits == 64) {
    const Expr halves = word.with(b.bitcast(elements[0], b.module.vector(ir::uint_type, 2)));
    for (uint32_t i = 0; i < 2; ++i) {
      const Expr part = halves[i];
      to.words[word + i].store(part);
    }
    return;
  }
  Expr joined;
  for (uint32_t i = 0; i < elements.size(); ++i) {
    const Expr part = elements[i].as(unsigned_like(elements[i])).to(ir::uint_type) << (i * bits);
    joined = i == 0 ? part : joined | part;
  }
  to.words[word].store(joined);
}

/// The first word of an element.
inline Expr staged_word(const StagedBlock& block, Expr row, Expr column) {
  const uint32_t bits = staged_bits(row.module(), block.scalar, block.is_packed);
  const Expr line = block.by_rows ? row : column, along = block.by_rows ? column : row;
  const Expr start = block.first + (line * block.stride);
  return start + (bits < 32 ? along / (32 / bits) : along * (bits / 32));
}

SPVDSL_INLINE Expr MatrixStage::read(const StagedBlock& from, Expr row, Expr column) const {
  const uint32_t bits = b.module[from.scalar].bits;
  const Expr word = staged_word(from, row, column);
  Expr got = gather(b, bits == 64 ? 2 : 1, [&](uint32_t i) { return from.words[word + i].load(); });
  if (bits < 32 && from.is_packed) got = got >> ((from.by_rows ? column : row) % (32 / bits) * bits);
  return got.with(b.bitcast(bits < 32 ? got.to(b.module.integer(bits, false)) : got, from.scalar));
}

SPVDSL_INLINE void MatrixStage::write(const StagedBlock& to, Expr row, Expr column, Expr element) const {
  write_staged(to, staged_word(to, row, column), {element});
}

/// Calls `body(index, memory)` with each native tile of a block, and with its place in the stage.
template <class Body>
void each_staged_tile(const MatrixForm& form, const MatrixBlock& block, const StagedBlock& staged, Body&& body) {
  const Expr number = staged.first.with(staged.first.module().u32(0));
  const Expr layout = number.like(staged.by_rows ? uint32_t{spv::CooperativeMatrixLayoutRowMajorKHR}
                                                 : uint32_t{spv::CooperativeMatrixLayoutColumnMajorKHR});
  for (uint32_t row = 0; row < block.sides.rows; row += form.tile.rows) {
    for (uint32_t column = 0; column < block.sides.columns; column += form.tile.columns) {
      const Expr word = staged_word(staged, number.like(row), number.like(column));
      body((((block.row + row) / form.tile.rows) * form.across()) + ((block.column + column) / form.tile.columns),
           ir::MatrixMemory{staged.words, word, number.like(staged.stride), layout});
    }
  }
}

SPVDSL_INLINE StagedBlock MatrixStage::publish(const TiledMatrix& matrix, const MatrixBlock& block, bool by_rows) {
  const StagedBlock to = allot(scalar_of(matrix), block.sides, matrix.form.is_native, by_rows);
  publish_to(to, matrix, block);
  return to;
}

SPVDSL_INLINE void MatrixStage::publish_to(const StagedBlock& to, const TiledMatrix& matrix,
                                           const MatrixBlock& block) const {
  if (matrix.form.is_native) {
    return each_staged_tile(matrix.form, block, to, [&](uint32_t i, const ir::MatrixMemory& memory) {
      ir::store_matrix(b, matrix.tiles[i], memory);
    });
  }
  const Expr slots = spill(matrix.tiles[0]);
  const uint32_t width = block.sides.columns;
  deal(block.sides.rows * width, true, [&](Expr number, Expr slot) {
    const Expr element = slots[slot].load(), row = number / width;
    write(to, row, number % width, element);
  });
}

SPVDSL_INLINE void MatrixStage::fetch(TiledMatrix& matrix, const MatrixBlock& block, const StagedBlock& from) {
  if (!matrix.form.is_native || !from.is_packed)
    return generate(matrix, block, [&](Expr row, Expr column) { return read(from, row, column); });
  each_staged_tile(matrix.form, block, from, [&](uint32_t i, const ir::MatrixMemory& memory) {
    matrix.tiles[i] = Expr(b, ir::load_matrix(b, matrix.tile_type, memory));
  });
}

SPVDSL_INLINE void MatrixStage::generate(TiledMatrix& matrix, const MatrixBlock& block, const ElementAt& element) {
  const uint32_t height = block.sides.rows, width = block.sides.columns;
  if (!matrix.form.is_native) {
    const Expr slots = spill(Expr(b, b.module.zero(matrix.tile_type)));
    deal(height * width, true, [&](Expr number, Expr slot) {
      const Expr row = number / width;
      const Expr made = element(row, number % width);
      slots[slot].store(made);
    });
    matrix.tiles[0] = slots.load();
    return;
  }
  // One invocation makes all the elements of a word.
  const StagedBlock to = allot(scalar_of(matrix), block.sides, true);
  const uint32_t together = (std::max)(32U / b.module[to.scalar].bits, 1U);
  const uint32_t runs = (width + together - 1) / together;
  deal(height * runs, false, [&](Expr number, Expr) {
    const Expr row = number / runs, first = number % runs * together;
    ir::SmallList<Expr, 4> elements;
    for (uint32_t i = 0; i < together; ++i) {
      const Expr column = first + i;
      const Expr exists = width % together == 0 ? row.with(b.module.boolean(true)) : column < width;
      elements.push_back(guarded(exists, row.with(b.module.zero(to.scalar)), [&] { return element(row, column); }));
    }
    write_staged(to, staged_word(to, row, first), elements);
  });
  wait();
  each_staged_tile(matrix.form, block, to, [&](uint32_t i, const ir::MatrixMemory& memory) {
    matrix.tiles[i] = Expr(b, ir::load_matrix(b, matrix.tile_type, memory));
  });
}

}  // namespace spvdsl::detail::passes

#include "spvdsl/passes/lower/matrix/tiled_accesses.hpp"

#include "spvdsl/ir/build/cooperative.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE bool can_address_tiles(const ir::Module& module, Value access, TypeId matrix, const MatrixForm& form) {
  const auto layout = module.known(ir::input(module, access, Role::layout));
  if (!form.is_native || !layout || *layout > spv::CooperativeMatrixLayoutColumnMajorKHR) return false;
  const ir::Type element = module[module.type_of(ir::input(module, access, Role::pointer)).element];
  const uint32_t line = *layout == spv::CooperativeMatrixLayoutRowMajorKHR ? form.tile.columns : form.tile.rows;
  return !element.extent && module[matrix].bits * line % (8 * bytes_of(element)) == 0;
}

SPVDSL_INLINE void TiledAccess::move_tiles(Expr pointer, Expr stride, bool by_rows, Expr first_row) {
  ir::Module& out = pass_.out;
  const MatrixForm& form = matrix_.form;
  const Expr layout =
      pass_.u32(by_rows ? spv::CooperativeMatrixLayoutRowMajorKHR : spv::CooperativeMatrixLayoutColumnMajorKHR);
  const Expr first = pass_.expr(ir::input(out, pointer, Role::index));
  for (uint32_t i = 0; i < form.count(); ++i) {
    const Expr row = first_row + (i / form.across() * form.tile.rows);
    const Expr column = pass_.u32(i % form.across() * form.tile.columns);
    const Expr along = (by_rows ? column : row) * element_bytes() / bytes_of(out[pointer.type().element]);
    const Expr lines = (by_rows ? row : column).to(first.type_id());
    const Expr start = stride.to(first.type_id()) * lines;
    const ir::MatrixMemory memory{ir::input(out, pointer, Role::pointer), first + (start + along.to(first.type_id())),
                                  stride, layout};
    if (stores()) {
      ir::store_matrix(pass_.b, matrix_.tiles[i], memory);
    } else {
      matrix_.tiles[i] = pass_.expr(ir::load_matrix(pass_.b, matrix_.tile_type, memory));
    }
  }
}

SPVDSL_INLINE void TiledAccess::strided_natively() {
  const Expr pointer = pass_.operand(old_, Role::pointer);
  const bool by_rows = pass_.operand(old_, Role::layout).known() == spv::CooperativeMatrixLayoutRowMajorKHR;
  move_tiles(pointer, pass_.operand(old_, Role::stride), by_rows, first_row_);
}

SPVDSL_INLINE void TiledAccess::store_elements(const RawMemory& memory, const Locate& place) {
  MatrixStage& stage = algebra_.stage();
  const uint32_t sharers = memory.sharers(stage.scalar_of(matrix_));
  // Other invocations may have loaded these elements than those that store them.
  stage.wait(true);
  for (const MatrixBlock& block : algebra_.blocks_of(matrix_.form, {1, 1})) {
    stage.begin_round();
    const StagedBlock staged = stage.publish(matrix_, block);
    stage.wait();
    const uint32_t width = block.sides.columns;
    repeat(pass_.u32(sharers), false, [&](Expr turn) {
      stage.deal(block.sides.rows * width, false, [&](Expr number, Expr) {
        const Expr row = number / width, column = number % width;
        const Expr down = first_row_ + row + block.row;
        const std::pair<Expr, Expr> found = place(down, column + block.column);
        Expr is_due = found.first;
        if (sharers > 1) is_due = both(is_due, equal(memory.position(found.second) / element_bytes() % sharers, turn));
        when(is_due, [&] { memory.store(stage.read(staged, row, column), found.second); });
      });
      if (sharers > 1) stage.wait();
    });
  }
  stage.wait(true);
}

SPVDSL_INLINE void TiledAccess::strided_by_elements() {
  const Sides whole{matrix_.form.held.rows * matrix_.form.bands, matrix_.form.held.columns};
  const StridedMatrix place = strided_matrix_of(pass_, aliases_, old_, algebra_.stage().scalar_of(matrix_), whole);
  const auto offset = [&](Expr row, Expr column) {
    return place.by_rows ? place.offset_of(row, column) : place.offset_of(column, row);
  };
  if (stores()) {
    const Expr always = pass_.expr(pass_.out.boolean(true));
    return store_elements(place.memory, [&](Expr row, Expr column) { return std::pair(always, offset(row, column)); });
  }
  algebra_.map(matrix_, {}, [&](Expr row, Expr column, const StagedAlgebra::Parts&) {
    return place.memory.load(place.scalar, offset(first_row_ + row, column));
  });
}

SPVDSL_INLINE void TiledAccess::layout_by_elements(BlockDecoder& decoder, const TensorAccess& access,
                                                   const RawMemory& memory) {
  const Expr width = pass_.u32(matrix_.form.held.columns);
  if (stores()) {
    return store_elements(memory, [&](Expr row, Expr column) {
      const TensorPosition place = locate(access, row, column, width);
      const Expr is_stored = both(place.in_view, place.in_tensor);
      return std::pair(is_stored, place.index * element_bytes());
    });
  }
  // Only a view can clip.
  std::vector<TiledMatrix> before;
  if (!access.permutation.empty()) before.push_back(matrix_);
  algebra_.map(matrix_, before, [&](Expr row, Expr column, const StagedAlgebra::Parts& kept) {
    const TensorPosition place = locate(access, first_row_ + row, column, width);
    const auto element = [&] { return tensor_element(pass_, decoder, old_, access, memory, place); };
    return kept.empty() ? element() : guarded(place.in_view, kept[0], element);
  });
}

SPVDSL_INLINE void TiledAccess::through_layout(BlockDecoder& decoder, bool has_aligned_buffers) {
  const TensorAccess access = tensor_access_of(pass_, old_);
  const Expr pointer = pass_.operand(old_, Role::pointer);
  const RawMemory memory(aliases_, pointer);
  const MatrixForm& form = matrix_.form;
  // Shared memory cannot be seen as words, and nothing is known of an address's alignment.
  const bool may_be_native = form.is_native && has_aligned_buffers &&
                             pointer.type().storage == spv::StorageClassStorageBuffer &&
                             (ir::flags_of(pass_.in, old_) & spv::TensorAddressingOperandsDecodeFuncMask) == 0;
  const auto rows = may_be_native ? as_strided(access, first_row_, form.held.rows, form.held.columns) : std::nullopt;
  if (!rows || (rows->by_rows ? form.tile.columns : form.tile.rows) * element_bytes() % 4 != 0)
    return layout_by_elements(decoder, access, memory);

  const Expr start = rows->first * element_bytes(), stride = rows->stride * element_bytes();
  Expr is_native = both(rows->holds, equal((memory.position(start) | stride) % 16, 0));
  is_native = both(is_native, stride > 0);
  const auto natively = [&] {
    const Expr word = memory.pointer(ir::uint_type, start);
    move_tiles(word, stride / 4, rows->by_rows, pass_.u32(0));
  };
  if (const auto known = is_native.known())
    return *known != 0 ? natively() : layout_by_elements(decoder, access, memory);

  const std::vector<Expr> before = matrix_.tiles;
  std::vector<Expr> results;
  for (size_t i = 0; !stores() && i < before.size(); ++i) results.push_back(local(pass_.b, matrix_.tile_type));
  const ir::Branch branch = pass_.b.branch(is_native);
  for (const ir::RegionId arm : {branch.then, branch.otherwise}) {
    matrix_.tiles = before;
    pass_.b.inside(arm, [&] {
      arm == branch.then ? natively() : layout_by_elements(decoder, access, memory);
      for (size_t i = 0; i < results.size(); ++i) results[i].store(matrix_.tiles[i]);
    });
  }
  for (size_t i = 0; i < results.size(); ++i) matrix_.tiles[i] = results[i].load();
}

}  // namespace spvdsl::detail::passes

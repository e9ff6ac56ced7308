#include "spvdsl/passes/lower/matrix/matrix_bands.hpp"

#include <numeric>

namespace spvdsl::detail::passes {

SPVDSL_INLINE Expr MatrixBands::subgroup_id() const {
  return Expr(subgroup_.b, subgroup_.b.builtin_input(spv::BuiltInSubgroupId, ir::uint_type)).load();
}

SPVDSL_INLINE Expr MatrixBands::first_row(const MatrixForm& form) const {
  if (form.bands == 1) return subgroup_.u32(0);
  return (form.copies == 1 ? subgroup_id() : subgroup_id() % form.bands) * form.held.rows;
}

SPVDSL_INLINE Expr MatrixBands::is_first_copy(const MatrixForm& form) const {
  return form.copies == 1 ? Expr(subgroup_.b, subgroup_.b.module.boolean(true)) : subgroup_id() < form.bands;
}

SPVDSL_INLINE void MatrixBands::move(TiledMatrix& result, const TiledMatrix& source, bool transposes) const {
  const MatrixForm &from = source.form, &to = result.form;
  const uint32_t height = from.held.rows * from.bands;
  const uint32_t width = std::lcm(from.tile.columns, transposes ? to.tile.rows : to.tile.columns);
  for (uint32_t column = 0; column < from.held.columns; column += width) {
    workgroup_.begin_round();
    const StagedBlock strip = workgroup_.allot(subgroup_.scalar_of(source), {height, width}, from.is_native);
    when(is_first_copy(from),
         [&] { subgroup_.publish_to(strip.from_row(first_row(from)), source, {0, column, {from.held.rows, width}}); });
    workgroup_.wait();
    // Elements that are not packed reach native tiles through the subgroup's own stage.
    if (to.is_native && !from.is_native) subgroup_.begin_round();
    if (transposes) {
      subgroup_.fetch(result, {column, 0, {width, height}}, strip.transposed());
    } else {
      subgroup_.fetch(result, {0, column, {to.held.rows, width}}, strip.from_row(first_row(to)));
    }
  }
}

SPVDSL_INLINE TiledMatrix MatrixBands::regrouped(const TiledMatrix& source, uint32_t bands) const {
  if (source.form.bands == bands) return source;
  TiledMatrix result{source.form, source.tile_type};
  MatrixForm& form = result.form;
  form.held.rows = form.held.rows * form.bands / bands;
  form.copies = form.copies * form.bands / bands;
  form.bands = bands;
  if (!form.is_native) {
    form.tile = form.held;
    result.tile_type =
        subgroup_.b.module.array(subgroup_.scalar_of(source), subgroup_.slots_for(form.held.rows * form.held.columns));
  }
  result.tiles.resize(form.count());
  move(result, source, false);
  return result;
}

SPVDSL_INLINE TiledMatrix MatrixBands::folded(const TiledMatrix& source,
                                              const StagedAlgebra::ByElement& combine) const {
  TiledMatrix top{source.form, source.tile_type};
  top.form.held.rows = source.form.tile.rows;
  const uint32_t across = source.form.across();
  for (uint32_t column = 0; column < across; ++column) {
    StagedAlgebra::Parts stack;
    for (size_t i = column; i < source.tiles.size(); i += across) stack.push_back(source.tiles[i]);
    top.tiles.push_back(StagedAlgebra(subgroup_, 0).fold(source, stack, combine));
  }
  return regrouped(top, 1);
}

SPVDSL_INLINE void MatrixBands::make_once(TiledMatrix& result, const std::function<void()>& make) const {
  std::vector<Expr> variables(result.tiles.size());
  for (Expr& each : variables) each = local(subgroup_.b, result.tile_type);
  when(is_first_copy(result.form), [&] {
    make();
    for (size_t i = 0; i < variables.size(); ++i) variables[i].store(result.tiles[i]);
  });
  TiledMatrix first = result;
  for (size_t i = 0; i < variables.size(); ++i) first.tiles[i] = variables[i].load();
  move(result, first, false);
}

}  // namespace spvdsl::detail::passes

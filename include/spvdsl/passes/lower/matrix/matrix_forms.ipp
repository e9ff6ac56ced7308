#include "spvdsl/passes/lower/matrix/matrix_forms.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "spvdsl/ir/build/cooperative.hpp"
#include "spvdsl/ir/ops/queries.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE uint32_t certain_invocations(const ir::Module& module) {
  uint32_t invocations = module.header.has_workgroups() ? 1 : 0;
  for (const ir::Value side : module.header.workgroup_size)
    invocations *= side ? static_cast<uint32_t>(module.known(side).value_or(0)) : 1;
  return invocations;
}

/// The subgroups to which the matrices of workgroup scope can be dealt out; 0 if their number is not known.
inline uint32_t subgroups_to_deal_to(const ir::Module& module, const Target& target) {
  const uint32_t size = certain_subgroup_size(module, target);
  const ir::Value width = module.header.workgroup_size[0];
  return size == 0 || !width || by_default(module, width) % size != 0 ? 0 : certain_invocations(module) / size;
}

SPVDSL_INLINE MatrixForms::MatrixForms(const ir::Module& module, const Target& target, const MatrixSupport* tile)
    : module_(&module), target_(&target), judge_(module, target), forms_(module.type_count()) {
  choose_forms(tile, tile != nullptr ? subgroups_to_deal_to(module, target) : 0);
  for (ir::Value id{1}; id.index < module.value_count() && !indexing_of_copies_; ++id.index) {
    if (tells_copies_apart(id)) indexing_of_copies_ = id;
  }
  if (indexing_of_copies_) choose_forms(tile, 0);
}

SPVDSL_INLINE void MatrixForms::choose_forms(const MatrixSupport* tile, uint32_t subgroups) {
  for (const ir::TypeId matrix : matrix_types(*module_)) forms_[matrix.index] = choose_form(matrix, tile, subgroups);
}

// Code that indexes a matrix may count on each element having one owner.
SPVDSL_INLINE bool MatrixForms::tells_copies_apart(ir::Value id) const {
  using ir::Role;
  const ir::Module& module = *module_;
  const auto type_in = [&](Role role) { return module.type_id(ir::input(module, id, role)); };
  switch (ir::operation_of(module, id).op()) {
    case spv::OpCompositeInsert: return of(module.type_id(id)).copies > 1;
    case spv::OpCompositeExtract: return of(type_in(Role::composite)).copies > 1;
    case spv::OpAccessChain: return of(module[type_in(Role::pointer)].element).copies > 1;
    case spv::OpCooperativeMatrixLengthKHR: return of(ir::operand(module, id, Role::type).type()).copies > 1;
    default: return false;
  }
}

SPVDSL_INLINE MatrixKind MatrixForms::kind_of(const MatrixForm& form, ir::TypeId scalar) const {
  return {form.tile, form.use, ir::component_of(*module_, scalar), form.in_workgroup};
}

SPVDSL_INLINE bool MatrixForms::offers(const MatrixForm& form, ir::TypeId scalar) const {
  const ir::Type element = (*module_)[scalar];
  Features needed{Feature::cooperative_matrix};
  if (form.in_workgroup) needed.add(Feature::matrix_workgroup_scope);
  if (element.of_microscaled() || is_lost(element, *target_)) return false;
  if (element.of_small_floats())
    needed.add(element.of_fp8() ? Feature::float8_cooperative_matrix : Feature::bfloat16_cooperative_matrix);
  return (needed - target_->features).empty() && judge_.offers(kind_of(form, scalar));
}

SPVDSL_INLINE MatrixForm MatrixForms::choose_form(ir::TypeId matrix, const MatrixSupport* tile,
                                                  uint32_t subgroups) const {
  const ir::Module& module = *module_;
  const ir::MatrixShape shape = module.shape_of(matrix);
  MatrixForm form{.held = {by_default(module, shape.rows), by_default(module, shape.columns)},
                  .use = by_default(module, shape.use),
                  .in_workgroup = is_workgroup_matrix(module, matrix)};
  if (form.in_workgroup && subgroups != 0) {
    form.in_workgroup = false;
    form.is_dealt_out = true;
    if (form.use != spv::CooperativeMatrixUseMatrixBKHR && form.held.rows % tile->m == 0)
      form.bands = std::gcd(form.held.rows / tile->m, subgroups);
    form.copies = subgroups / form.bands;
    form.held.rows /= form.bands;
  }
  const auto takes = [&](Sides sides) {
    form.tile = sides;
    return form.is_native = form.held.rows % sides.rows == 0 && form.held.columns % sides.columns == 0 &&
                            offers(form, module[matrix].element);
  };
  if (tile != nullptr && !form.in_workgroup) {
    if (takes(sides_for(*tile, form.use))) return form;
    // Devices have another depth for each width of element.
    for (const MatrixSupport& entry : target_->matrices) {
      if (entry.m == tile->m && entry.n == tile->n && takes(sides_for(entry, form.use))) return form;
    }
  }
  takes(form.held);
  return form;
}

SPVDSL_INLINE bool MatrixForms::multiplies_natively(ir::Value mul_add) const {
  const ir::Module& module = *module_;
  const ir::TypeId types[] = {module.type_id(ir::input(module, mul_add, ir::Role::x)),
                              module.type_id(ir::input(module, mul_add, ir::Role::y)), module.type_id(mul_add)};
  const MatrixForm &left = of(types[0]), &right = of(types[1]), &sum = of(types[2]);
  if (!left.is_native || !right.is_native || !sum.is_native) return false;
  if (left.tile.rows != sum.tile.rows || right.tile.columns != sum.tile.columns || left.tile.columns != right.tile.rows)
    return false;
  const bool saturates = is_saturating(module, mul_add);
  // Tiles along K would saturate at each step.
  if (saturates && left.across() != 1) return false;
  const auto kind = [&](size_t i) { return kind_of(of(types[i]), module[types[i]].element); };
  return judge_.multiplies(kind(0), kind(1), kind(2), saturates);
}

/// The work of the native products, then the native types, and then the fewer tiles the better.
inline std::array<int64_t, 3> merit_of(const ir::Module& module, const MatrixForms& forms) {
  std::array<int64_t, 3> merit{};
  for (ir::Value id{1}; id.index < module.value_count(); ++id.index) {
    if (ir::operation_of(module, id).op() != spv::OpCooperativeMatrixMulAddKHR || !forms.multiplies_natively(id))
      continue;
    const MatrixForm& left = forms.of(module.type_id(ir::input(module, id, ir::Role::x)));
    merit[0] += int64_t{left.held.rows} * left.bands * left.held.columns * forms.of(module.type_id(id)).held.columns;
  }
  for (const ir::TypeId type : matrix_types(module)) {
    const MatrixForm& form = forms.of(type);
    merit[1] += form.is_native ? 1 : 0;
    merit[2] -= form.count() + (form.is_dealt_out ? 1 : 0);
  }
  return merit;
}

SPVDSL_INLINE std::vector<MatrixForms> ways_to_keep_matrices(const ir::Module& module, const Target& target) {
  const bool multiplies = ir::has_instruction(module, spv::OpCooperativeMatrixMulAddKHR);
  const auto types = static_cast<int64_t>(matrix_types(module).size());
  std::vector<MatrixForms> ways;
  const auto consider = [&](const MatrixSupport* tile) {
    const MatrixForms way(module, target, tile);
    const auto merit = merit_of(module, way);
    if (multiplies ? merit[0] == 0 : merit[1] != types) return;
    ways.insert(std::ranges::find_if(ways, [&](const MatrixForms& each) { return merit_of(module, each) < merit; }),
                way);
  };
  consider(nullptr);
  std::vector<std::array<uint32_t, 3>> shapes;
  for (const MatrixSupport& entry : target.matrices) {
    const std::array shape{entry.m, entry.n, entry.k};
    if (entry.flexible || entry.workgroup_invocations != 0 || std::ranges::count(shapes, shape) != 0) continue;
    shapes.push_back(shape);
    consider(&entry);
  }
  return ways;
}

}  // namespace spvdsl::detail::passes

// Keeps products native on a device that lacks some of what a module asks of its matrices. matrix_forms.hpp says how
// each type is held. A matrix of several tiles becomes an array of them, row after row, and a product becomes the
// products of tiles, added along K. Any other operation that the device lacks goes through shared memory by itself.
//
// Which element of a matrix an index names is the driver's choice in any case, so the elements of the tiles simply
// follow each other.
#include <algorithm>

#include "spvdsl/analysis/effects.hpp"
#include "spvdsl/analysis/uses.hpp"
#include "spvdsl/ir/build/cooperative.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/lower/choices.hpp"
#include "spvdsl/passes/lower/matrix/matrix_bands.hpp"
#include "spvdsl/passes/lower/matrix/team_shapes.hpp"
#include "spvdsl/passes/lower/matrix/tiled_accesses.hpp"
#include "spvdsl/passes/lower/passes.hpp"

namespace spvdsl::detail::passes {

class MatrixTiling final : public Rewriter {
 public:
  MatrixTiling(const Compilation& work, const MatrixForms& forms, uint32_t block_elements)
      : Rewriter(work.module()),
        work_(work),
        forms_(forms),
        block_elements_(block_elements),
        invocations_(certain_invocations(in)),
        subgroup_size_(certain_subgroup_size(in, work.target)),
        subgroup_(b, false, least_subgroup(), subgroup_size_ != 0,
                  (std::max)((invocations_ + least_subgroup() - 1) / least_subgroup(), 1U)),
        workgroup_(b, true, (std::max)(invocations_, 1U), true, 1),
        keeps_layouts_(has(Feature::matrix_tensor_addressing) &&
                       !ir::any_instruction(in, [&](Value id) { return must_lower_layouts_for(id); })),
        makes_aliases_(ir::any_instruction(in, [&](Value id) {
          return group_of(id) == Group::matrix_access && !(is_through_layout(id) ? keeps_layouts_ : is_addressable(id));
        })) {}

  /// The features that some operation or type does without.
  Features lowered;

  /// The shared memory that the module has gained.
  uint64_t stage_words() const { return subgroup_.words() + workgroup_.words(); }
  bool needs_teams() const { return needs_teams_; }

 private:
  using Parts = StagedAlgebra::Parts;

  bool has(Feature feature) const { return work_.target.features.has(feature); }
  uint32_t least_subgroup() const {
    return subgroup_size_ != 0 ? subgroup_size_ : (std::max)(work_.target.min_subgroup_size, 4U);
  }
  bool is_matrix(TypeId old) const { return in[old].kind == ir::Kind::coop_matrix; }
  const MatrixForm& form_of(Value old) const { return forms_.of(in.type_id(old)); }
  const MatrixForm& form_at(Value old, Role role) const { return form_of(ir::input(in, old, role)); }

  /// The matrix that a load gives, or that a store takes.
  Value moved_by(Value access) const { return in.type_id(access) ? access : ir::input(in, access, Role::matrix); }
  bool is_through_layout(Value old) const {
    return op_of(old) == spv::OpCooperativeMatrixLoadTensorNV || op_of(old) == spv::OpCooperativeMatrixStoreTensorNV;
  }
  bool must_lower_layouts_for(Value old) const {
    if (!is_through_layout(old)) return false;
    const bool decodes = (ir::flags_of(in, old) & spv::TensorAddressingOperandsDecodeFuncMask) != 0;
    return !form_of(moved_by(old)).is_as_written() || (decodes && !has(Feature::matrix_block_loads)) ||
           loses_array(work_, old);
  }
  bool is_addressable(Value access) const {
    const MatrixForm& form = form_of(moved_by(access));
    return !loses_array(work_, access) &&
           (form.is_as_written() || can_address_tiles(in, access, in.type_id(moved_by(access)), form));
  }

  MatrixStage& stage_for(const MatrixForm& form) { return form.in_workgroup ? workgroup_ : subgroup_; }
  StagedAlgebra algebra_for(const MatrixForm& form) { return {stage_for(form), block_elements_}; }

  void move(TiledMatrix& result, const TiledMatrix& source, bool transposes) {
    const bool stays_in_band = transposes ? source.form.bands == 1 : source.form.bands == result.form.bands;
    stays_in_band ? algebra_for(result.form).move(result, source, transposes) : bands_.move(result, source, transposes);
  }

  TypeId native_tile(const MatrixForm& form, TypeId scalar) {
    const Expr scope = u32(form.in_workgroup ? spv::ScopeWorkgroup : spv::ScopeSubgroup);
    return out.coop_matrix(scalar, {scope, u32(form.tile.rows), u32(form.tile.columns), u32(form.use)});
  }

  TypeId rewrite_type(TypeId old) override {
    if (is_addressing(in[old]) && !keeps_layouts_) return lowered_addressing_type(*this, old);
    if (!is_matrix(old)) return makes_aliases_ ? aliases_.without_restrict(copy_type(old)) : copy_type(old);
    // The form was chosen for the defaults of specialisation constants, so they must be fixed.
    matrix_sides(*this, old);
    fixed(in.shape_of(old).use, "the shape of " + in.name_of(old));
    const MatrixForm& form = forms_.of(old);
    const TypeId scalar = type(in[old].element);
    if (form.is_dealt_out) lowered.add(Feature::matrix_workgroup_scope);
    if (!form.is_native || form.count() != 1) lowered.add(Feature::matrix_flexible_dimensions);
    needs_teams_ = needs_teams_ || !form.is_native || form.is_dealt_out;
    if (!form.is_native) return out.array(scalar, stage_for(form).slots_for(form.held.rows * form.held.columns));
    return form.count() == 1 ? native_tile(form, scalar) : out.array(native_tile(form, scalar), form.count());
  }

  ir::FunctionId rewrite_program() override {
    const ir::FunctionId entry = copy_program();
    needs_teams_ = needs_teams_ || stage_words() != 0;
    if (needs_teams_) out.header.subgroup_size = subgroup_size_;
    return entry;
  }

  /// A matrix of a type of `in`, whose tiles are still to be made.
  TiledMatrix blank(TypeId old) {
    const MatrixForm& form = forms_.of(old);
    const TypeId whole = type(old);
    return {form, form.count() == 1 ? whole : out[whole].element, std::vector<Expr>(form.count())};
  }

  TiledMatrix tiles_of(Value old) {
    TiledMatrix matrix = blank(in.type_id(old));
    const Expr whole = value(old);
    for (uint32_t i = 0; i < matrix.tiles.size(); ++i) matrix.tiles[i] = matrix.tiles.size() == 1 ? whole : whole[i];
    return matrix;
  }
  TiledMatrix tiles_at(Value old, Role role) { return tiles_of(ir::input(in, old, role)); }

  Value joined(Value old, const TiledMatrix& matrix) {
    if (matrix.tiles.size() == 1) return matrix.tiles[0];
    return b.construct(type(in.type_id(old)), std::vector<Value>(matrix.tiles.begin(), matrix.tiles.end()));
  }

  bool is_matrix(ir::Operand old) const { return old.is_value() && is_matrix(in.type_id(old.value())); }

  std::vector<TiledMatrix> matrices_among(ir::OperandView old) {
    std::vector<TiledMatrix> matrices;
    for (const ir::Operand each : old) {
      if (is_matrix(each)) matrices.push_back(tiles_of(each.value()));
    }
    return matrices;
  }

  /// The operands, with these parts in place of the matrices.
  ir::SmallList<ir::Operand> with_parts(ir::OperandView old, const Parts& parts) {
    auto with = operands(old);
    for (uint32_t i = 0, next = 0; i < with.size(); ++i) {
      if (is_matrix(old[i])) with[i] = parts[next++].id();
    }
    return with;
  }

  /// Makes each tile of the result from the matching tiles of the instruction's matrices.
  template <class Tile>
  Value by_tile(Value old, Tile&& tile) {
    TiledMatrix result = blank(in.type_id(old));
    const std::vector<TiledMatrix> sources = matrices_among(in.operands(old));
    for (size_t i = 0; i < result.tiles.size(); ++i) {
      Parts parts;
      for (const TiledMatrix& source : sources) parts.push_back(source.tiles[i]);
      result.tiles[i] = tile(result.tile_type, parts);
    }
    return joined(old, result);
  }

  Value in_registers(Value old, const StagedAlgebra::ByElement& element) {
    const MatrixForm& form = form_of(old);
    return by_tile(old,
                   [&](TypeId tile, const Parts& parts) { return algebra_for(form).zip(form, tile, parts, element); });
  }

  Expr copy_for(Value old, TypeId result, const Parts& parts) {
    const bool scales_scalar = in[old].op() == spv::OpMatrixTimesScalar && out[result].is_scalar();
    const spv::Op product = out[result].of_floats() ? spv::OpFMul : spv::OpIMul;
    return expr(copy_as(old, scales_scalar ? product : in[old].op(), result, with_parts(in.operands(old), parts)));
  }

  Feature feature_for_change(Value old) const {
    return ir::takes_maintenance1(in, old) ? Feature::matrix_maintenance1 : Feature::matrix_conversions;
  }

  /// Arithmetic, and conversions of elements or of use.
  Value by_element(Value old) {
    const Value first = in.operands(old).value(0);
    const MatrixForm &from = form_of(first), &to = form_of(old);
    const bool only_moves = in[old].op() == spv::OpCooperativeMatrixConvertNV;
    const TypeId scalar = type(in.type_of(old).element);
    const auto element = [&](const Parts& parts) { return only_moves ? parts[0] : copy_for(old, scalar, parts); };
    const bool stays_in_band = from.bands == to.bands;
    if (from.is_native && to.is_native && stays_in_band && from.tile == to.tile &&
        (from.use == to.use || has(feature_for_change(old))))
      return by_tile(old, [&](TypeId tile, const Parts& parts) { return copy_for(old, tile, parts); });
    if (from.use != to.use) lowered.add(feature_for_change(old));
    if (!from.is_native && !to.is_native && stays_in_band)
      return only_moves ? value(first).id() : in_registers(old, element);

    TiledMatrix source = tiles_of(first), result = blank(in.type_id(old));
    const bool converts_natively = !only_moves && from.is_native && forms_.offers(from, in.type_of(old).element);
    if (converts_natively) {
      source.tile_type = native_tile(from, scalar);
      for (Expr& tile : source.tiles) tile = copy_for(old, source.tile_type, {tile});
    }
    if (only_moves || converts_natively) {
      move(result, source, false);
    } else {
      algebra_for(to).map(result, {bands_.regrouped(source, to.bands)},
                          [&](Expr, Expr, const Parts& parts) { return element(parts); });
    }
    return joined(old, result);
  }

  const analysis::Footprint& effects_of(ir::FunctionId function) {
    if (!effects_) effects_.emplace(in);
    return effects_->of(function);
  }

  /// Whether other invocations could tell how often a function is called. Checks write only to the caller's own state.
  bool must_run_once(ir::FunctionId function) {
    const analysis::Footprint& effects = effects_of(function);
    return effects.is_opaque || (effects.traits & ir::has_side_effect) != 0 ||
           std::ranges::any_of(effects.writes, [&](Value origin) {
             return !origin || in.type_of(origin).storage != spv::StorageClassPrivate;
           });
  }

  /// Whether a per-element function cannot tell where an element lies, nor how often it is called.
  bool is_blind(ir::FunctionId function) {
    if (!uses_) uses_.emplace(in);
    return uses_->of(in[function].parameter(0)).empty() && uses_->of(in[function].parameter(1)).empty() &&
           effects_of(function).writes.empty() && !must_run_once(function);
  }

  Value per_element(Value old) {
    if (has(Feature::matrix_per_element) && form_of(old).is_as_written()) return copy(old);
    lowered.add(Feature::matrix_per_element);
    const ir::FunctionId callee = ir::operand(in, old, Role::callee).function();
    const auto call = [&](Expr row, Expr column, const Parts& parts) {
      const auto with = with_parts(in.operands(old), parts);
      ir::SmallList<Value> arguments{row, column, parts[0]};
      for (size_t i = ir::position_of(in[old].op(), Role::arguments); i < with.size(); ++i)
        arguments.push_back(with[i].value());
      return expr(b.call(function(callee), arguments));
    };
    if (is_blind(callee)) return in_registers(old, [&](const Parts& parts) { return call(u32(0), u32(0), parts); });
    TiledMatrix result = blank(in.type_id(old));
    const Expr first = bands_.first_row(result.form);
    const auto make = [&] {
      algebra_for(result.form)
          .map(result, matrices_among(in.operands(old)),
               [&](Expr row, Expr column, const Parts& parts) { return call(first + row, column, parts); });
    };
    result.form.copies > 1 && must_run_once(callee) ? bands_.make_once(result, make) : make();
    return joined(old, result);
  }

  bool stays_native(Value old, Feature feature) {
    if (has(feature) && form_of(old).is_as_written() && form_at(old, Role::matrix).is_as_written()) return true;
    lowered.add(feature);
    return false;
  }

  Value transpose(Value old) {
    if (stays_native(old, feature_for_change(old))) return copy(old);
    TiledMatrix result = blank(in.type_id(old));
    move(result, tiles_at(old, Role::matrix), true);
    return joined(old, result);
  }

  Value reduce(Value old) {
    if (stays_native(old, Feature::matrix_reductions)) return copy(old);
    const ir::FunctionId combiner = function(ir::operand(in, old, Role::callee).function());
    TiledMatrix result = blank(in.type_id(old));
    const auto combine = [&](const Parts& two) { return expr(b.call(combiner, {two[0], two[1]})); };
    const uint32_t mask = ir::operand(in, old, Role::flags).word;
    const TiledMatrix source = tiles_at(old, Role::matrix);
    const bool joins_bands = source.form.bands > 1 && (mask & spv::CooperativeMatrixReduceColumnMask) != 0;
    const bool halves = mask == spv::CooperativeMatrixReduce2x2Mask;
    algebra_for(result.form)
        .reduce(result,
                joins_bands ? bands_.folded(source, combine)
                            : bands_.regrouped(source, halves ? result.form.bands : source.form.bands),
                mask, combine);
    return joined(old, result);
  }

  Value mul_add(Value old) {
    const TiledMatrix left = tiles_at(old, Role::x), right = tiles_at(old, Role::y),
                      addend = tiles_at(old, Role::addend);
    TiledMatrix result = addend;
    const bool saturates = is_saturating(in, old);
    if (!forms_.multiplies_natively(old)) {
      lowered.add(Feature::cooperative_matrix);
      algebra_for(result.form).multiply(result, left, right, addend, saturates);
      return joined(old, result);
    }
    const uint32_t across = result.form.across(), depth = left.form.across();
    for (uint32_t i = 0; i < result.tiles.size(); ++i) {
      for (uint32_t k = 0; k < depth; ++k) {
        result.tiles[i] = expr(ir::mul_add(b, left.tiles[(i / across * depth) + k],
                                           right.tiles[(k * across) + (i % across)], result.tiles[i], saturates));
      }
    }
    return joined(old, result);
  }

  /// A load that has a function to decode several elements has one for a single element too.
  Value native_access(Value old) {
    const uint32_t flags = ir::flags_of(in, old);
    if ((flags & newer::DecodeVectorFuncMask) == 0 || has(Feature::matrix_decode_vector)) return copy(old);
    auto with = operands(in.operands(old));
    with[ir::position_of(in[old].op(), Role::flags)] = ir::literal(flags & ~uint32_t{newer::DecodeVectorFuncMask});
    return copy_as(old, in[old].op(), type(in.type_id(old)), {with.data(), with.size() - 1});
  }

  Value access(Value old) {
    const bool has_layout = is_through_layout(old), stores = !in.type_id(old);
    const MatrixForm& form = form_of(moved_by(old));
    if (has_layout ? keeps_layouts_ : form.is_as_written() && is_addressable(old)) return native_access(old);
    TiledMatrix matrix = has_layout || stores ? tiles_at(old, Role::matrix) : blank(in.type_id(old));
    const StagedAlgebra algebra = algebra_for(form);
    // A band may be stored where another subgroup loads its own, or a B matrix, before or after.
    const bool waits = stores && form.bands * form.copies > 1;
    if (waits) workgroup_.wait(true);
    TiledAccess tiled(*this, aliases_, algebra, old, matrix, bands_.first_row(form));
    const auto move_band = [&] {
      if (has_layout) return tiled.through_layout(decoder_, buffer_alignment(work_.launch) == 16);
      is_addressable(old) ? tiled.strided_natively() : tiled.strided_by_elements();
    };
    stores ? when(bands_.is_first_copy(form), move_band) : move_band();
    if (waits) workgroup_.wait(true);
    return stores ? Value{} : joined(old, matrix);
  }

  Value length(TypeId old) {
    const TiledMatrix matrix = blank(old);
    if (matrix.form.is_native) return expr(ir::matrix_length(b, matrix.tile_type)) * matrix.form.count();
    if (!b.cursor.region || is_making_type()) return u32(out[matrix.tile_type].length);
    return stage_for(matrix.form).share_of(matrix.form.held.rows * matrix.form.held.columns);
  }

  bool has_several_tiles(TypeId old) const { return is_matrix(old) && forms_.of(old).count() != 1; }

  /// A pointer to the element with this index, given a pointer to the array of tiles.
  Expr element(Expr tiles, Expr index) {
    const Expr each = expr(ir::matrix_length(b, out[tiles.type().element].element));
    index = index.to(ir::uint_type);
    const Expr tile = tiles[index / each];
    return tile[index % each];
  }

  Value element_by_value(Value old) {
    const bool inserts = in[old].op() == spv::OpCompositeInsert;
    const Expr tiles = spill(operand(old, inserts ? Role::whole : Role::composite));
    const Expr place = element(tiles, u32(ir::operand(in, old, inserts ? Role::part_index : Role::index).word));
    if (!inserts) return place.load();
    place.store(operand(old, Role::part));
    return tiles.load();
  }

  Value rewrite(Value old) override {
    const spv::Op op = op_of(old);
    switch (op) {
      case spv::OpCooperativeMatrixMulAddKHR: return mul_add(old);
      case spv::OpCooperativeMatrixConvertNV: return by_element(old);
      case spv::OpCooperativeMatrixTransposeNV: return transpose(old);
      case spv::OpCooperativeMatrixReduceNV: return reduce(old);
      case spv::OpCooperativeMatrixPerElementOpNV: return per_element(old);
      case spv::OpCooperativeMatrixLengthKHR: return length(ir::operand(in, old, Role::type).type());
      case spv::OpAccessChain: {
        if (!has_several_tiles(in.type_of(ir::input(in, old, Role::pointer)).element)) break;
        const Expr tiles = operand(old, Role::pointer);
        return element(tiles, operand(old, Role::index));
      }
      case spv::OpCompositeExtract:
        if (has_several_tiles(in.type_id(ir::input(in, old, Role::composite)))) return element_by_value(old);
        break;
      case spv::OpCompositeInsert:
        if (has_several_tiles(in.type_id(old))) return element_by_value(old);
        break;
      default: break;
    }
    if (group_of(old) == Group::matrix_access) return access(old);
    if (group_of(old) == Group::tensor_addressing && !keeps_layouts_) return lowered_addressing(*this, old);
    if (is_matrix(in.type_id(old)) && op == spv::OpCompositeConstructReplicateEXT) {
      TiledMatrix result = blank(in.type_id(old));
      algebra_for(result.form).splat(result, operand(old, Role::x));
      return joined(old, result);
    }
    if (is_matrix(in.type_id(old)) && works_by_element(in, old)) return by_element(old);
    const std::optional<Value> decoded = decoder_.rewrite(old);
    return decoded ? *decoded : copy(old);
  }

  const Compilation& work_;
  const MatrixForms& forms_;
  const uint32_t block_elements_, invocations_, subgroup_size_;
  MatrixStage subgroup_, workgroup_;
  MatrixBands bands_{subgroup_, workgroup_};
  const bool keeps_layouts_, makes_aliases_;
  /// The code counts on the size of the workgroup, and on that of a subgroup if it is certain.
  bool needs_teams_ = false;
  std::optional<analysis::Uses> uses_;
  std::optional<analysis::Effects> effects_;
  BufferAliases aliases_{b};
  BlockDecoder decoder_{*this};
};

/// Whether the kernel leaves this much shared memory, once a launch has let its own arrays share theirs.
inline bool has_room_for_stages(const Compilation& work, uint64_t words) {
  if (words <= free_shared_words(work.module(), work.target)) return true;
  if (!work.launch.limits || work.overlap_shared_memory == nullptr) return false;
  ir::Module pooled = work.module();
  work.overlap_shared_memory(pooled, work.target);
  return words <= free_shared_words(pooled, work.target);
}

SPVDSL_INLINE void tile_matrices(Compilation& work) {
  // Larger blocks of small tiles make less code, but need more room.
  constexpr uint32_t block_elements[] = {256, 0};
  const bool multiplies = ir::has_instruction(work.module(), spv::OpCooperativeMatrixMulAddKHR);
  for (const MatrixForms& forms : ways_to_keep_matrices(work.module(), work.target)) {
    for (const uint32_t most : block_elements) {
      MatrixTiling tiling(work, forms, most);
      ir::Module tiled = tiling.run();
      // Without a product, native matrices do not repay their trips through shared memory.
      if (tiling.needs_teams() && !multiplies) continue;
      if (tiling.needs_teams() && certain_invocations(work.module()) == 0) continue;
      if (!has_room_for_stages(work, tiling.stage_words())) continue;
      work.lowered = work.lowered | tiling.lowered;
      return work.replace(std::move(tiled));
    }
  }
}

}  // namespace spvdsl::detail::passes

// Cuts matrices of a shape that the device lacks into tiles of one that it has. A matrix becomes an array of tiles, row
// after row, and a product becomes the products of tiles, added along K. fit.ipp says when that gives the same results.
//
// Which element of a matrix an index names is the driver's choice in any case, so the elements of the tiles simply
// follow each other.
#include "spvdsl/ir/build/cooperative.hpp"
#include "spvdsl/passes/lower/fit.hpp"
#include "spvdsl/passes/lower/memory/raw_memory.hpp"
#include "spvdsl/passes/lower/passes.hpp"

namespace spvdsl::detail::passes {

class MatrixTiling final : public Rewriter {
 public:
  MatrixTiling(const ir::Module& source, const MatrixSupport& tile) : Rewriter(source), tile_(tile) {}

 private:
  struct Tiles {
    Sides each;
    uint32_t down, across;
  };

  Tiles tiles_of(TypeId old) const {
    const ir::MatrixShape shape = in.shape_of(old);
    const std::string role = "the shape of " + in.name_of(old);
    const Sides each = sides_for(tile_, fixed(shape.use, role));
    return {each, fixed(shape.rows, role) / each.rows, fixed(shape.columns, role) / each.columns};
  }

  bool is_matrix(TypeId old) const { return in[old].kind == ir::Kind::coop_matrix; }

  TypeId rewrite_type(TypeId old) override {
    if (!is_matrix(old)) return copy_type(old);
    const Tiles tiles = tiles_of(old);
    const ir::MatrixShape shape = in.shape_of(old);
    const TypeId scalar = type(in[old].element);
    const TypeId tile =
        out.coop_matrix(scalar, {value(shape.scope), u32(tiles.each.rows), u32(tiles.each.columns), value(shape.use)});
    return out.array(tile, tiles.down * tiles.across);
  }

  template <class Tile>
  Value from_tiles(Value old, Tile&& tile) {
    const TypeId array = type(in.type_id(old));
    ir::SmallList<Value> parts;
    for (uint32_t i = 0; i < out[array].length; ++i) parts.push_back(tile(out[array].element, i));
    return b.construct(array, parts);
  }

  Value by_tile(Value old) {
    const auto whole = operands(in.operands(old));
    return from_tiles(old, [&](TypeId tile, uint32_t i) {
      auto with = whole;
      for (ir::Operand& each : with) {
        if (out.type_of(each.value()).is_array()) each = b.extract(each.value(), i);
      }
      return copy_as(old, in[old].op(), tile, with);
    });
  }

  ir::MatrixMemory tile_memory(Value old, TypeId matrix, uint32_t i) {
    const Expr pointer = operand(old, Role::pointer);
    const Expr layout = operand(old, Role::layout);
    const Expr stride = operand(old, Role::stride);
    const Tiles tiles = tiles_of(matrix);
    const uint32_t row = i / tiles.across * tiles.each.rows;
    const uint32_t column = i % tiles.across * tiles.each.columns;
    const bool by_rows = layout.known() == spv::CooperativeMatrixLayoutRowMajorKHR;
    const uint32_t along = (by_rows ? column : row) * (in[matrix].bits / 8U) / bytes_of(out[pointer.type().element]);
    const Expr first = expr(ir::input(out, pointer, Role::index));
    return {ir::input(out, pointer, Role::pointer),
            first + ((stride.to(first.type_id()) * (by_rows ? row : column)) + along), stride, layout};
  }

  Value mul_add(Value old) {
    const Expr x = operand(old, Role::x);
    const Expr y = operand(old, Role::y);
    const Expr addend = operand(old, Role::addend);
    const bool saturates = is_saturating(in, old);
    const uint32_t across = tiles_of(in.type_id(old)).across;
    const uint32_t depth = tiles_of(in.type_id(ir::input(in, old, Role::x))).across;
    return from_tiles(old, [&](TypeId, uint32_t i) {
      Value sum = b.extract(addend, i);
      for (uint32_t k = 0; k < depth; ++k) {
        const Value left = b.extract(x, (i / across * depth) + k);
        sum = ir::mul_add(b, left, b.extract(y, (k * across) + (i % across)), sum, saturates);
      }
      return sum;
    });
  }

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
      case spv::OpCooperativeMatrixLoadKHR:
        return from_tiles(old, [&](TypeId tile, uint32_t i) {
          return ir::load_matrix(b, tile, tile_memory(old, in.type_id(old), i));
        });
      case spv::OpCooperativeMatrixStoreKHR: {
        const Expr tiles = operand(old, Role::matrix);
        for (uint32_t i = 0; i < tiles.type().length; ++i) {
          const Expr tile = tiles[i];
          ir::store_matrix(b, tile, tile_memory(old, in.type_id(ir::input(in, old, Role::matrix)), i));
        }
        return {};
      }
      case spv::OpCooperativeMatrixLengthKHR: {
        const ir::Type tiles = out[type(ir::operand(in, old, Role::type).type())];
        return expr(ir::matrix_length(b, tiles.element)) * tiles.length;
      }
      case spv::OpAccessChain: {
        if (!is_matrix(in.type_of(ir::input(in, old, Role::pointer)).element)) return copy(old);
        const Expr tiles = operand(old, Role::pointer);
        return element(tiles, operand(old, Role::index));
      }
      case spv::OpCompositeExtract:
        return is_matrix(in.type_id(ir::input(in, old, Role::composite))) ? element_by_value(old) : copy(old);
      case spv::OpCompositeInsert: return is_matrix(in.type_id(old)) ? element_by_value(old) : copy(old);
      default: break;
    }
    const bool by_component = op == spv::OpCompositeConstructReplicateEXT || works_by_element(in, old);
    return by_component && is_matrix(in.type_id(old)) ? by_tile(old) : copy(old);
  }

  MatrixSupport tile_;
};

SPVDSL_INLINE ir::Module tile_matrices(const ir::Module& module, const MatrixSupport& tile) {
  return MatrixTiling(module, tile).run();
}

}  // namespace spvdsl::detail::passes

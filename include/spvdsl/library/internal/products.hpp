// The kernels of a matrix product, one for each method. Each sums in Value, which is Float or Int.
#pragma once

#include "spvdsl/library/internal/each_row.hpp"
#include "spvdsl/library/internal/reader.hpp"
#include "spvdsl/library/matmul_plan.hpp"
#include "spvdsl/library/workgroup.hpp"

namespace spvdsl::detail::library {

/// One batch of a product, as a kernel sees it.
template <class Value>
struct Product {
  const Reader<Value>&a, &b;
  UInt m, n, k;
  /// Takes a sum, unless it lies outside the result.
  std::function<void(const UInt& row, const UInt& column, const Value& sum)> store;
};

/// Adds the product of a tile of each factor to `sums`, which has plan.rows by plan.columns.
template <class Value>
void add_products(const MatmulPlan& plan, const Product<Value>& product, const UInt& row, const UInt& column,
                  const UInt& step, std::vector<Value>& sums) {
  const std::vector<Value> right = product.b.tile(column, plan.columns, step, plan.depth);
  // Reading the left factor a row at a time keeps fewer values live.
  const uint32_t together = product.a.is_along_depth() ? 1 : plan.rows;
  for (uint32_t first = 0; first < plan.rows; first += together) {
    const std::vector<Value> left = product.a.tile(row + first, together, step, plan.depth);
    for (uint32_t i = 0; i < together * plan.columns; ++i) {
      Value sum = sums[first * plan.columns + i];
      for (uint32_t d = 0; d < plan.depth; ++d) {
        sum += left[i / plan.columns * plan.depth + d] * right[i % plan.columns * plan.depth + d];
      }
      sums[first * plan.columns + i] = sum;
    }
  }
}

/// A workgroup lies along a row, so that on a CPU each load of the left factor is one scalar for all its lanes.
template <class Value>
void multiply_in_registers(const MatmulPlan& plan, const Product<Value>& product) {
  const UInt row = group_id().y * plan.rows, column = global_id().x * plan.columns;
  std::vector<Value> sums(plan.rows * plan.columns);
  for_(0U, product.k, plan.depth, [&](const UInt& step) { add_products(plan, product, row, column, step, sums); });
  // Only a CPU's plans have more rows than this.
  each_row(sums, plan.columns, plan.rows > 4, product.m - row, [&](const UInt& r, const Value* line) {
    for (uint32_t j = 0; j < plan.columns; ++j) product.store(row + r, column + j, line[j]);
  });
}

/// A workgroup lies along the depth, so that on a GPU its loads of the right factor are neighbours.
template <class Value>
void multiply_by_dots(const MatmulPlan& plan, const Product<Value>& product) {
  const UInt row = group_id().y * plan.rows, column = group_id().x * plan.columns, own = local_id().x;
  std::vector<Value> sums(plan.rows * plan.columns);
  for_(own * plan.depth, product.k, plan.invocations * plan.depth,
       [&](const UInt& step) { add_products(plan, product, row, column, step, sums); });
  Value mine;
  for (uint32_t i = 0; i < sums.size(); ++i) mine = select(own == i, workgroup_add(sums[i]), mine);
  if_(own < static_cast<uint32_t>(sums.size()),
      [&] { product.store(row + own / plan.columns, column + own % plan.columns, mine); });
}

struct Extent {
  uint32_t lines, steps;
};

/// The workgroup reads a tile of a factor in pieces, and calls `put(line, step, values)` with each.
template <class Value, class Put>
void stage(const Reader<Value>& factor, const UInt& first_line, const UInt& first_step, Extent tile, Extent piece,
           const Put& put) {
  const uint32_t across = tile.lines / piece.lines, deep = tile.steps / piece.steps;
  for_(local_invocation_index(), across * deep, invocation_count(), [&](const UInt& i) {
    const UInt line = (factor.is_along_depth() ? i / deep : i % across) * piece.lines;
    const UInt step = (factor.is_along_depth() ? i % deep : i / across) * piece.steps;
    put(line, step, factor.tile(first_line + line, piece.lines, first_step + step, piece.steps));
  });
}

/// A cell is one value, or `count` bytes along the depth.
template <class T>
Var<T> cell_of(const Var<T>* values, uint32_t count) {
  Var<T> cell = values[0];
  if constexpr (std::is_integral_v<T>) {
    for (uint32_t i = 1; i < count; ++i) cell = bitfield_insert(cell, values[i], 8 * i, 8);
  }
  return cell;
}
inline Float cell_product(const Float& a, const Float& b, bool /*packs*/) { return a * b; }
inline Int cell_product(const Int& a, const Int& b, bool packs) { return packs ? Int(dot_packed4x8(a, b)) : a * b; }

/// Tiles in shared memory lie by depth and then by line, with the cells of four lines in each vector. An invocation's
/// vectors are spread out, so that its neighbours read neighbouring banks.
template <class T>
void multiply_in_tiles(const MatmulPlan& plan, const Product<Var<T>>& product, bool packs) {
  const uint32_t wide = 16, high = plan.invocations / wide, per_cell = packs ? 4 : 1, cells = plan.depth / per_cell;
  const uint32_t tile_rows = high * plan.rows, tile_columns = wide * plan.columns;
  const Shared<vec<T, 4>> a(cells * tile_rows / 4), b(cells * tile_columns / 4);
  const UInt first_row = group_id().y * tile_rows, first_column = group_id().x * tile_columns;
  const UInt y = local_id().x / wide, x = local_id().x % wide;
  const auto fill = [&](const Span<vec<T, 4>>& tile, const Reader<Var<T>>& factor, const UInt& first_line,
                        uint32_t lines, const UInt& first_step) {
    const uint32_t steps = packs ? 8 : 4;
    stage(factor, first_line, first_step, {lines, plan.depth}, {4, steps},
          [&](const UInt& line, const UInt& step, const std::vector<Var<T>>& values) {
            for (uint32_t d = 0; d < steps; d += per_cell) {
              const auto cell = [&](uint32_t i) { return cell_of(&values[i * steps + d], per_cell); };
              tile[(step + d) / per_cell * (lines / 4) + line / 4] = Vec<T, 4>{cell(0), cell(1), cell(2), cell(3)};
            }
          });
  };

  std::vector<Var<T>> sums(plan.rows * plan.columns);
  for_(0U, product.k, plan.depth, [&](const UInt& step) {
    fill(a, product.a, first_row, tile_rows, step);
    fill(b, product.b, first_column, tile_columns, step);
    workgroup_barrier();
    const auto add_cell = [&](const UInt& cell) {
      std::vector<Vec<T, 4>> left, right;
      for (uint32_t i = 0; i < plan.rows / 4; ++i) left.push_back(a[y + (cell * (tile_rows / 4) + i * high)]);
      for (uint32_t j = 0; j < plan.columns / 4; ++j) right.push_back(b[x + (cell * (tile_columns / 4) + j * wide)]);
      for (uint32_t i = 0; i < plan.rows; ++i) {
        for (uint32_t j = 0; j < plan.columns; ++j) {
          sums[i * plan.columns + j] += cell_product(left[i / 4][i % 4], right[j / 4][j % 4], packs);
        }
      }
    };
    for_(0U, cells, add_cell, {.unroll = Unroll::always});
    workgroup_barrier();
  });
  for (uint32_t i = 0; i < plan.rows; ++i) {
    for (uint32_t j = 0; j < plan.columns; ++j) {
      product.store(first_row + y * 4 + (i / 4 * high * 4 + i % 4), first_column + x * 4 + (j / 4 * wide * 4 + j % 4),
                    sums[i * plan.columns + j]);
    }
  }
}

/// The subgroups of a cooperative product stand in a square of this side.
inline constexpr uint32_t cooperating_side = 2;

/// Both factors go through shared memory as Factor, which decodes them and pads their edges. So do the sums.
template <class Factor, class T>
void multiply_cooperatively(const MatmulPlan& plan, const Product<Var<T>>& product) {
  const uint32_t m = plan.native.m, n = plan.native.n;
  const uint32_t side = cooperating_side, tile_rows = side * plan.rows * m, tile_columns = side * plan.columns * n;
  const uint32_t stride = plan.depth + 16 / sizeof(Factor);
  const Shared<Factor> a(tile_rows * stride), b(tile_columns * stride);
  const UInt first_row = group_id().y * tile_rows, first_column = group_id().x * tile_columns;
  const UInt row = subgroup_id() / side * (plan.rows * m), column = subgroup_id() % side * (plan.columns * n);
  const auto fill = [&](const Span<Factor>& tile, const Reader<Var<T>>& factor, const UInt& first_line, uint32_t lines,
                        const UInt& first_step) {
    const Extent piece = factor.is_along_depth() ? Extent{1, 8} : Extent{4, 4};
    stage(factor, first_line, first_step, {lines, plan.depth}, piece,
          [&](const UInt& line, const UInt& step, const std::vector<Var<T>>& values) {
            for (uint32_t i = 0; i < values.size(); ++i) {
              tile[line * stride + step + (i / piece.steps * stride + i % piece.steps)] = Var<Factor>(values[i]);
            }
          });
  };

  std::vector<Accumulator<T>> sums;
  sums.reserve(plan.rows * plan.columns);
  for (uint32_t i = 0; i < plan.rows * plan.columns; ++i) sums.emplace_back(Shape{m, n});
  for_(0U, product.k, plan.depth, [&](const UInt& step) {
    fill(a, product.a, first_row, tile_rows, step);
    fill(b, product.b, first_column, tile_columns, step);
    workgroup_barrier();
    for (uint32_t d = 0; d < plan.depth; d += plan.native.k) {
      std::vector<CoopMatB<Factor>> right;
      right.reserve(plan.columns);
      for (uint32_t j = 0; j < plan.columns; ++j) {
        right.emplace_back(Shape{plan.native.k, plan.native.n})
            .load(b, (column + j * plan.native.n) * stride + d, stride, Layout::column_major);
      }
      for (uint32_t i = 0; i < plan.rows; ++i) {
        CoopMatA<Factor> left(Shape{plan.native.m, plan.native.k});
        left.load(a, (row + i * plan.native.m) * stride + d, stride);
        for (uint32_t j = 0; j < plan.columns; ++j) sums[i * plan.columns + j] += left * right[j];
      }
    }
    workgroup_barrier();
  });

  const uint32_t size = m * n;
  const Shared<T> results(side * side * size);
  const UInt own = subgroup_id() * size;
  for (uint32_t i = 0; i < sums.size(); ++i) {
    sums[i].store(results, own, n);
    workgroup_barrier();
    const UInt top = first_row + row + i / plan.columns * m, left = first_column + column + i % plan.columns * n;
    for_(subgroup_invocation_id(), size, subgroup_size(),
         [&](const UInt& j) { product.store(top + j / plan.native.n, left + j % plan.native.n, results[own + j]); });
    workgroup_barrier();
  }
}

}  // namespace spvdsl::detail::library

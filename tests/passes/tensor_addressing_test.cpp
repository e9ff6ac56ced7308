// Matrix loads and stores through tensor layouts and views, against the specification's arithmetic on the host.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <numeric>
#include <optional>

#include "passes/native_matrices.hpp"

using namespace spvdsl::test;

namespace {

constexpr int matrix_rows = 8, matrix_columns = 16, clamp_value = 7777, kept_value = 5555;

enum Clamp : uint8_t { to_constant = 1, to_edge, repeated, mirrored };

struct Addressing {
  Addressing(Dice& dice, bool with_blocks) : clamp(dice.between(to_constant, mirrored)), has_view(dice.toss()) {
    // The span holds as many elements as the matrix, so that no two are stored at one place.
    spans = dice.among<std::vector<int>>({{128}, {8, 16}, {16, 8}, {4, 2, 16}, {2, 4, 4, 4}, {2, 2, 2, 4, 4}});
    for (const int span : spans) {
      sizes.push_back(dice.between(1, span + 2));
      offsets.push_back(dice.between(-3, 3));
      blocks.push_back(with_blocks ? dice.among({1, 2, 4}) : 1);
    }
    strides.assign(spans.size(), 1);
    for (size_t i = spans.size() - 1; i-- > 0;) strides[i] = (strides[i + 1] * sizes[i + 1]) + dice.between(0, 3);
    view_sizes = has_view && dice.toss() ? dice.among<std::vector<int>>({{32, 4}, {4, 8, 4}}) : std::vector<int>{};
    order.resize(view_sizes.empty() ? spans.size() : view_sizes.size());
    std::iota(order.begin(), order.end(), 0);
    for (int& each : order)
      std::swap(each, order[has_view ? dice.between(0, static_cast<int>(order.size()) - 1) : each]);
    if (has_view && dice.toss())
      clip = {dice.between(0, 3), dice.between(1, 8), dice.between(0, 5), dice.between(1, 16)};
  }

  int extent() const { return strides[0] * sizes[0]; }

  std::string declarations() const {
    const std::string rank = std::to_string(spans.size()) + ", " + std::to_string(clamp);
    std::vector<int> slice;
    for (size_t i = 0; i < spans.size(); ++i) slice.insert(slice.end(), {offsets[i], spans[i]});
    std::string text = "tensorLayoutNV<" + rank + "> t = createTensorLayoutNV(" + rank + ");";
    text += "t = setTensorLayoutBlockSizeNV(t, " + listed(blocks) + ");";
    text += "t = setTensorLayoutDimensionNV(t, " + listed(sizes) + ");";
    text += "t = setTensorLayoutStrideNV(t, " + listed(strides) + ");";
    text += "t = sliceTensorLayoutNV(setTensorLayoutClampValueNV(t, " + listed({clamp_value}) + "), " + listed(slice) +
            ");";
    const std::string view =
        std::to_string(order.size()) + (view_sizes.empty() ? ", false, " : ", true, ") + listed(order);
    text += "tensorViewNV<" + view + "> v = createTensorViewNV(" + view + ");";
    if (!view_sizes.empty()) text += "v = setTensorViewDimensionsNV(v, " + listed(view_sizes) + ");";
    return text + "v = setTensorViewClipNV(v, " + listed(clip) + ");";
  }

  /// The index within the slice; none where the view clips the element.
  std::optional<int> index_in_slice(int row, int column) const {
    row -= clip[0];
    column -= clip[2];
    if (row < 0 || row >= clip[1] || column < 0 || column >= clip[3]) return {};
    int rest = (row * std::min(matrix_columns, clip[3])) + column;
    const std::vector<int>& shape = view_sizes.empty() ? spans : view_sizes;
    std::vector<int> at(shape.size());
    for (size_t i = shape.size(); i-- > 0; rest /= shape[order[i]]) at[order[i]] = rest % shape[order[i]];
    int index = 0;
    for (size_t i = 0; i < shape.size(); ++i) index = (index * shape[i]) + at[i];
    return index;
  }

  /// Walks back inside one step at a time.
  int clamped(int at, int size) const {
    if (clamp == to_edge || size == 1) return std::clamp(at, 0, size - 1);
    while (at < 0 || at >= size) {
      if (clamp == repeated) at += at < 0 ? size : -size;
      if (clamp == mirrored) at = at < 0 ? -at : (2 * (size - 1)) - at;
    }
    return at;
  }

  struct Found {
    int element = 0;
    /// A digest of the block's coordinates and of those within it.
    int coordinates = 0;
  };

  /// None where the element is outside the tensor.
  std::optional<Found> locate(int index, bool stores) const {
    Found found;
    for (size_t i = spans.size(); i-- > 0; index /= spans[i]) {
      const int at = (index % spans[i]) + offsets[i];
      if ((at < 0 || at >= sizes[i]) && (stores || clamp == to_constant)) return {};
      const int inside = clamped(at, sizes[i]);
      found.element += inside / blocks[i] * strides[i];
      found.coordinates += static_cast<int>(i + 1) * ((5 * (inside / blocks[i])) + (inside % blocks[i]));
    }
    return found;
  }

  int clamp;
  bool has_view;
  std::vector<int> spans, sizes, offsets, blocks, strides, view_sizes, order;
  std::vector<int> clip{0, 1000, 0, 1000};
};

Shader addressing_shader(Dice& dice, const Addressing& addressing, const std::string& statements, bool beside_product) {
  Shader shader(R"(
    layout(local_size_x = SUBGROUP * SUBGROUPS) in;
    layout(binding = 0) buffer Tensor { uint tensor[]; };
    layout(binding = 1) buffer Plain { uint plain[]; };
    layout(buffer_reference, buffer_reference_align = 4) buffer Block { uint first, second; };
    uint decode(const in Block block, const in uint at[RANK], const in uint within[RANK]) {
      uint digest = 0;
      for (uint i = 0; i < RANK; ++i) digest += (i + 1) * (5 * at[i] + within[i]);
      return block.second + (digest << 16);
    }
    void main() {
      coopmat<uint, SCOPE, 8, 16, gl_MatrixUseAccumulator> m;
      coopMatLoad(m, plain, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
      DECLARATIONS
      STATEMENTS
      #if BESIDE_PRODUCT
        coopmat<uint8_t, SCOPE, 8, 8, gl_MatrixUseA> zeros = coopmat<uint8_t, SCOPE, 8, 8, gl_MatrixUseA>(uint8_t(gl_WorkGroupID.x));
        m = coopMatMulAdd(zeros, coopmat<uint8_t, SCOPE, 8, 16, gl_MatrixUseB>(uint8_t(1)), m);
      #endif
      coopMatStore(m, plain, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
    })");
  const bool in_workgroup = dice.toss();
  shader.define("SCOPE", in_workgroup ? "gl_ScopeWorkgroup" : "gl_ScopeSubgroup")
      .define("SUBGROUPS", in_workgroup && !beside_product ? 2 : 1)
      .define("BESIDE_PRODUCT", beside_product ? 1 : 0);
  shader.define("RANK", static_cast<int>(addressing.spans.size()))
      .define("THROUGH", addressing.has_view ? "t, v" : "t");
  return shader.define("DECLARATIONS", addressing.declarations()).define("STATEMENTS", statements);
}

/// Half the seeds get the subgroups of a GPU.
std::vector<Memory> run_spread(Shader shader, unsigned seed, Route otherwise, const std::vector<Memory>& buffers) {
  if (seed / 2 % 2 == 1) return shader.run(otherwise, buffers);
  return shader.emulate({32U << (seed % 3), Exchange::usual}).run(Route::emulated, buffers);
}

}  // namespace

TEST_CASE("tensor loads slice, permute, clip, clamp and decode", "[subgroups][slow]") {
  const unsigned seed = GENERATE(range(0U, seeds(12)));
  const bool beside_product = GENERATE(false, true);
  if (beside_product && !has_native_matrices()) return;
  Dice dice(seed);
  const bool decodes = seed % 2 == 1;
  const Addressing addressing(dice, decodes);
  const Shader shader = addressing_shader(
      dice, addressing, std::string("coopMatLoadTensorNV(m, tensor, 4, THROUGH") + (decodes ? ", decode);" : ");"),
      beside_product);
  INFO(shader.text());
  const std::vector<double> tensor = dice.numbers(4 + (2 * addressing.extent()), 0, 999);
  std::vector<double> matrix(size_t{matrix_rows} * matrix_columns, kept_value);
  const std::vector<Memory> buffers{Memory(scalars::u32, tensor), Memory(scalars::u32, matrix)};
  const Memory after = beside_product
                           ? run_with_native_products(shader, buffers)[1]
                           : run_spread(shader, seed, dice.among({Route::lowered, Route::portable}), buffers)[1];
  for (int i = 0; i < matrix_rows * matrix_columns; ++i) {
    const auto index = addressing.index_in_slice(i / matrix_columns, i % matrix_columns);
    if (!index) continue;
    matrix[i] = clamp_value;
    if (const auto found = addressing.locate(*index, false)) {
      matrix[i] =
          decodes ? tensor.at(5 + (2 * found->element)) + (found->coordinates << 16) : tensor.at(4 + found->element);
    }
  }
  CHECK(after.numbers(scalars::u32, matrix.size()) == matrix);
}

TEST_CASE("tensor stores drop what is clipped or outside", "[subgroups]") {
  const unsigned seed = GENERATE(range(100U, 100 + seeds(8)));
  Dice dice(seed);
  const bool beside_product = GENERATE(false, true);
  if (beside_product && !has_native_matrices()) return;
  const Addressing addressing(dice, false);
  const Shader shader =
      addressing_shader(dice, addressing, "coopMatStoreTensorNV(m, tensor, 4, THROUGH);", beside_product);
  INFO(shader.text());
  const std::vector<double> matrix = dice.numbers(matrix_rows * matrix_columns, 0, 999);
  std::vector<double> tensor(4 + addressing.extent(), kept_value);
  const std::vector<Memory> buffers{Memory(scalars::u32, tensor), Memory(scalars::u32, matrix)};
  const Memory after = (beside_product ? run_with_native_products(shader, buffers)
                                       : run_spread(shader, seed, Route::lowered, buffers))[0];
  for (int i = 0; i < matrix_rows * matrix_columns; ++i) {
    const auto index = addressing.index_in_slice(i / matrix_columns, i % matrix_columns);
    if (const auto found = index ? addressing.locate(*index, true) : std::nullopt)
      tensor.at(4 + found->element) = matrix[i];
  }
  CHECK(after.numbers(scalars::u32, tensor.size()) == tensor);
}

// Quantises a matrix, and checks both kernels of quantised_matvec.hpp against the host.
#include "quantised_matvec.hpp"

#include <algorithm>
#include <spvdsl/glsl.hpp>

#include "common.hpp"

using namespace example::matvec;

namespace {

/// Also rounds `weights` to what the block stands for.
Block quantise(std::span<float> weights) {
  Block block{half(std::abs(std::ranges::max(weights, {}, [](float w) { return std::abs(w); })) / 7), {}};
  for (size_t i = 0; i < 32; ++i) {
    const int step = block.scale == 0 ? 0 : static_cast<int>(std::lround(weights[i] / block.scale));
    block.codes[i % 16] |= (step + 8) << (i / 16 * 4);
    weights[i] = block.scale * static_cast<float>(step);
  }
  return block;
}

}  // namespace

int main() {
  return example::run([](const Device& gpu) {
    constexpr uint32_t rows = 300, columns = 1600;
    std::vector<float> matrix = example::random_floats(rows * columns, 1);
    const std::vector<float> xs = example::random_floats(columns, 2);
    std::vector<Block> blocks;
    for (size_t at = 0; at < matrix.size(); at += 32) blocks.push_back(quantise(std::span(matrix).subspan(at, 32)));

    const Buffer weights(gpu, blocks);
    const Buffer x(gpu, xs);
    Buffer<float> from_cpp(gpu, rows), from_glsl(gpu, rows);

    using Multiply = Kernel<void(UInt, Span<const Block>, Span<const float>, Span<float>)>;
    gpu.run(Multiply({.workgroup = {group}}, multiply), Groups(rows), columns / 32, weights, x, from_cpp);
    // The signature is checked against the shader, down to the offsets in Block.
    gpu.run(Multiply(glsl::compile(multiply_glsl)), Groups(rows), columns / 32, weights, x, from_glsl);

    example::expect_close("C++ against the host", from_cpp.download(),
                          example::host_product(matrix, xs, rows, 1, columns), 1e-4);
    example::expect_close("GLSL against C++", from_glsl.download(), from_cpp.download(), 2e-5);
  });
}

// A 3 by 3 convolution of a picture with several channels. A tensor reads as zero outside itself, which is the padding.
#include "common.hpp"

using namespace spvdsl;

namespace {

constexpr uint32_t height = 37, width = 50, inputs = 4, outputs = 6;

/// Pictures are row, column, channel; the filter is output, row, column, input.
void convolve(TensorSpan<const float, 3> in, TensorSpan<const float, 4> filter, TensorSpan<float, 3> out) {
  UInt column = global_id().x, row = global_id().y, channel = global_id().z;
  Float sum = 0;
  for (uint32_t y = 0; y < 3; ++y) {
    for (uint32_t x = 0; x < 3; ++x) {
      for_(0, in.size(2), [&](UInt i) { sum += in[{row + y - 1, column + x - 1, i}] * filter[{channel, y, x, i}]; });
    }
  }
  out[{row, column, channel}] = sum;  // dropped outside the tensor
}

std::vector<double> convolve_on_host(const std::vector<float>& in, const std::vector<float>& filter) {
  std::vector<double> out(height * width * outputs);
  for (uint32_t at = 0; at < out.size(); ++at) {
    const uint32_t channel = at % outputs, column = at / outputs % width, row = at / outputs / width;
    for (uint32_t tap = 0; tap < 9; ++tap) {
      const uint32_t y = row + tap / 3 - 1, x = column + tap % 3 - 1;
      for (uint32_t i = 0; y < height && x < width && i < inputs; ++i) {
        out[at] += double{in[(y * width + x) * inputs + i]} * filter[(channel * 9 + tap) * inputs + i];
      }
    }
  }
  return out;
}

}  // namespace

int main() {
  return example::run([](const Device& gpu) {
    const std::vector<float> pixels = example::random_floats(height * width * inputs, 1);
    const std::vector<float> taps = example::random_floats(outputs * 9 * inputs, 2);
    const Tensor<float, 3> in(gpu, {height, width, inputs}, pixels);
    const Tensor<float, 4> filter(gpu, {outputs, 3, 3, inputs}, taps);
    Tensor<float, 3> out(gpu, {height, width, outputs});

    const Kernel kernel({.workgroup = {8, 8}}, convolve);
    example::print_report(gpu.prepare(kernel));
    gpu.run(kernel, Threads(width, height, outputs), in, filter, out);
    example::expect_close("convolution", out.download(), convolve_on_host(pixels, taps), 1e-5);
  });
}

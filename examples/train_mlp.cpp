// Trains a small neural network, with cooperative vectors, to map a pixel's position to its colour.
// Usage: train_mlp [FILE.png]. The picture shows the target on the left and what the network learnt on the right.
#include <array>
#include <numbers>

#include "common.hpp"

using namespace spvdsl;

namespace {

constexpr uint32_t side = 128, batch = 64, steps = 300;
constexpr uint32_t inputs = 16, hidden = 32, outputs = 8;  // three outputs are the colour; rows must fill 16 bytes

/// Where a layer lies in the network's arrays, in elements.
struct Layer {
  uint32_t rows, columns, weights, biases;
};
constexpr std::array<Layer, 3> layers = {{{hidden, inputs, 0, 0},
                                          {hidden, hidden, hidden* inputs, hidden},
                                          {outputs, hidden, hidden*(inputs + hidden), 2 * hidden}}};
constexpr uint32_t weight_count = hidden * (inputs + hidden + outputs), bias_count = 2 * hidden + outputs;

/// Waves of four frequencies along each axis, so that the network can learn detail.
CoopVec<half, inputs> encode(const UInt& pixel) {
  Vec2 position = Vec2{Float(pixel % side), Float(pixel / side)} * (std::numbers::pi / side);
  CoopVec<half, inputs> waves;
  for (uint32_t i = 0; i < inputs; i += 2) {
    Float angle = position[i / 2 % 2] * (1 << (i / 4));
    waves[i] = Half(sin(angle));
    waves[i + 1] = Half(cos(angle));
  }
  return waves;
}

/// The network inside a kernel.
struct Network {
  Span<const half> weights, biases;

  template <size_t L>
  auto matrix() const {
    return MatrixView<const half, layers[L].rows, layers[L].columns>(weights, layers[L].weights);
  }
  template <size_t L>
  CoopVec<half, layers[L].rows> apply(const CoopVec<half, layers[L].columns>& x) const {
    return matrix<L>() * x + VectorView<const half, layers[L].rows>(biases, layers[L].biases);
  }
};

/// Adds one sample's share to a layer's gradients. The optimal layout's size is the driver's, hence a buffer for each.
template <size_t L>
void accumulate(Span<float> weights, Span<half> biases, const CoopVec<half, layers[L].rows>& error,
                const CoopVec<half, layers[L].columns>& input) {
  outer_product_accumulate(MatrixView<float, layers[L].rows, layers[L].columns>(weights, 0, Layout::training_optimal),
                           error, input);
  reduce_sum_accumulate(VectorView<half, layers[L].rows>(biases, layers[L].biases), error);
}

void learn(UInt step_number, Span<const vec3> target, Span<const half> weights, Span<const half> biases,
           Span<float> first, Span<float> second, Span<float> third, Span<half> bias_gradients) {
  const Network network{weights, biases};
  UInt pixel = (((step_number * batch + global_id().x) * 2654435761U) >> 8) % (side * side);
  const auto x = encode(pixel);
  const auto h1 = max(network.apply<0>(x), 0), h2 = max(network.apply<1>(h1), 0);
  const auto y = network.apply<2>(h2);

  CoopVec<half, outputs> error;
  for (int c = 0; c < 3; ++c) error[c] = y[c] - Half(target[pixel][c]);
  const auto where_active = [](const auto& h, const CoopVec<half, hidden>& blame) { return select(h > 0, blame, 0); };
  // Each layer's values are finished with before the next one's are made, so that all fit in registers.
  accumulate<2>(third, bias_gradients, error, h2);
  const auto error2 = where_active(h2, transposed(network.matrix<2>()) * error);
  accumulate<1>(second, bias_gradients, error2, h1);
  const auto error1 = where_active(h1, transposed(network.matrix<1>()) * error2);
  accumulate<0>(first, bias_gradients, error1, x);
}

void draw(Span<const half> weights, Span<const half> biases, Span<vec3> picture) {
  const Network network{weights, biases};
  UInt pixel = global_id().x;
  const auto y = network.apply<2>(max(network.apply<1>(max(network.apply<0>(encode(pixel)), 0)), 0));
  picture[pixel] = Vec3{Float(y[0]), Float(y[1]), Float(y[2])};
}

/// Parameters in full precision, with the Adam optimiser's state.
struct Parameters {
  std::vector<float> values, mean = std::vector<float>(values.size()), square = mean;

  void descend(const std::vector<float>& gradient, uint32_t step) {
    const double rate =
        0.015 * (1.05 - double{1} * step / steps) * std::sqrt(1 - std::pow(0.99, step)) / (1 - std::pow(0.9, step));
    for (size_t i = 0; i < values.size(); ++i) {
      mean[i] = std::lerp(gradient[i], mean[i], 0.9f);
      square[i] = std::lerp(gradient[i] * gradient[i], square[i], 0.99f);
      values[i] -= static_cast<float>(rate * mean[i] / (std::sqrt(square[i]) + 1e-6));
    }
  }
};

/// A low sun over hills.
std::vector<vec3> make_target() {
  std::vector<vec3> picture;
  for (uint32_t pixel = 0; pixel < side * side; ++pixel) {
    const uint32_t row = pixel / side;
    const float x = static_cast<float>(pixel % side) / side, y = static_cast<float>(row) / side;
    const bool is_hill = y > 0.68f + 0.08f * std::sin(9 * x), is_sun = std::hypot(x - 0.6f, y - 0.42f) < 0.17f;
    picture.push_back(is_hill  ? vec3{0.1f, 0.9f - 0.7f * y, 0.25f}
                      : is_sun ? vec3{1, 0.85f, 0.3f}
                               : vec3{0.2f + y, 0.3f + 0.3f * y, 0.8f - 0.6f * y});
  }
  return picture;
}

/// The peak signal-to-noise ratio, in decibels.
double quality(const std::vector<vec3>& picture, const std::vector<vec3>& target) {
  double sum = 0;
  for (size_t i = 0; i < 3 * picture.size(); ++i) sum += std::pow(picture[i / 3][i % 3] - target[i / 3][i % 3], 2);
  return -10 * std::log10(sum / static_cast<double>(3 * picture.size()));
}

void write_side_by_side(const std::string& path, const std::vector<vec3>& left, const std::vector<vec3>& right) {
  std::vector<uint32_t> pixels(2 * side * side, 0xff000000);
  for (size_t i = 0; i < pixels.size(); ++i) {
    const vec3 colour = (i / side % 2 == 0 ? left : right)[i / (2 * side) * side + i % side];
    for (int c = 0; c < 3; ++c) pixels[i] |= std::lround(255 * std::clamp(colour[c], 0.0f, 1.0f)) << (8 * c);
  }
  example::write_png(path, 2 * side, side, pixels);
}

void train(const Device& gpu, const std::string& path) {
  const Kernel learner({.workgroup = {32}}, learn);
  const Kernel drawer({.workgroup = {32}}, draw);
  const KernelReport report = gpu.prepare(learner);
  example::print_report(report);
  example::print_report(gpu.prepare(drawer));

  const std::vector<vec3> target = make_target();
  const Buffer target_buffer(gpu, target);
  Parameters weights{example::random_floats(weight_count, 1, -0.3f, 0.3f)}, biases{std::vector<float>(bias_count)};
  Buffer weight_buffer(gpu, example::converted<half>(weights.values));
  Buffer<half> bias_buffer(gpu, bias_count), bias_gradients(gpu, bias_count);
  Buffer<vec3> picture(gpu, side * side);
  std::vector<Buffer<float>> gradients;
  for (const Layer& layer : layers) {
    const std::vector<float> zeros(layer.rows * layer.columns);
    gradients.emplace_back(
        gpu,
        convert_layout(gpu, report, zeros, {layer.rows, layer.columns, Layout::row_major, Layout::training_optimal}));
  }

  for (uint32_t step = 1; step <= steps; ++step) {
    gpu.run(learner, Threads(batch), step, target_buffer, weight_buffer, bias_buffer, gradients[0], gradients[1],
            gradients[2], bias_gradients);
    std::vector<float> gradient;
    for (size_t l = 0; l < layers.size(); ++l) {
      const auto rows =
          convert_layout(gpu, report, gradients[l].download(),
                         {layers[l].rows, layers[l].columns, Layout::training_optimal, Layout::row_major});
      gradient.insert(gradient.end(), rows.begin(), rows.end());
      gradients[l].fill(0);
    }
    weights.descend(gradient, step);
    biases.descend(example::converted<float>(bias_gradients.download()), step);
    bias_gradients.fill(half(0));
    weight_buffer.upload(example::converted<half>(weights.values));
    bias_buffer.upload(example::converted<half>(biases.values));

    if (step != 1 && step % 50 != 0) continue;
    gpu.run(drawer, Threads(picture.size()), weight_buffer, bias_buffer, picture);
    std::printf("step %3u: %4.1f dB\n", step, quality(picture.download(), target));
    std::fflush(stdout);
  }
  write_side_by_side(path, target, picture.download());
  if (!(quality(picture.download(), target) > 21)) example::report_wrong("the network did not reach 21 dB");
}

}  // namespace

int main(int argc, char** argv) {
  return example::run([&](const Device& gpu) { train(gpu, argc > 1 ? argv[1] : "train_mlp.png"); });
}

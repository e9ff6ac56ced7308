// Trains a small neural network, with cooperative vectors, to map a pixel's position to its colour. One step is
// recorded, and replayed.
// Usage: train_mlp [FILE.png]. The picture shows the target on the left and what the network learnt on the right.
#include "train_mlp.hpp"

#include "picture.hpp"

using namespace example;
using namespace example::mlp;

namespace {

constexpr uint32_t batch = 64, steps = 300;

/// A low sun over hills.
vec3 landscape(float x, float y) {
  if (y > 0.68f + 0.08f * std::sin(9 * x)) return {0.1f, 0.9f - 0.7f * y, 0.25f};
  return std::hypot(x - 0.6f, y - 0.42f) < 0.17f ? vec3{1, 0.85f, 0.3f}
                                                 : vec3{0.2f + y, 0.3f + 0.3f * y, 0.8f - 0.6f * y};
}

void train(const Device& gpu, const std::string& path) {
  const Network network(gpu);
  const Kernel learn = learner(network);
  const Kernel draw({.workgroup = {32}}, [&](Span<const half> weights, Span<vec3> picture) {
    picture[global_id().x] = network(weights, encode(global_id().x));
  });
  const KernelReport report = gpu.prepare(learn);
  print_report(report);

  const Picture target = painted(side, landscape);
  Parameters<half> weights = network.parameters_for(gpu, report);
  Stream step(gpu);
  step.run(learn, Threads(batch), weights, Buffer(gpu, target), Buffer<uint32_t>(gpu, batch));
  adam(step, weights, {.rate = 0.015, .schedule = {.decay = steps, .last = 0.05f}, .beta2 = 0.99});
  for (uint32_t i = 0; i < steps; ++i) step.submit();

  Buffer<vec3> picture(gpu, target.size());
  gpu.run(draw, Threads(picture.size()), weights, picture);
  const double reached = quality(picture.download(), target);
  std::printf("%u steps: %.1f dB\n", weights.progress().steps, reached);
  write_side_by_side(path, side, {target, picture.download()});
  if (!(reached > 21)) report_wrong("the network did not reach 21 dB");
}

}  // namespace

int main(int argc, char** argv) {
  return run([&](const Device& gpu) { train(gpu, argc > 1 ? argv[1] : "train_mlp.png"); });
}

// Fits a picture with a hash grid and a small network, until it is within 30 dB. No derivative is written by hand.
// Usage: neural_image [FILE.png]. The picture shows the fit after 5 and 20 steps and at the end, and then the target.
#include "neural_image.hpp"

#include <complex>

#include "picture.hpp"

using namespace example;
using namespace example::hash_grid;

namespace {

constexpr uint32_t batch = 2048, most_steps = 600;
constexpr double goal = 30;

/// A Julia set, coloured by how fast each point escapes.
vec3 julia(float x, float y) {
  std::complex<float> z(2.2f * x - 1.1f, 2.2f * y - 1.1f);
  int passes = 0;
  for (; passes < 24 && std::norm(z) < 256; ++passes) z = z * z + std::complex(-0.52f, 0.57f);
  const float escape = passes == 24 ? 22.5f : static_cast<float>(passes) - std::log2(std::log(std::norm(z)) / 2);
  const auto wave = [&](float phase) { return 0.5f + 0.45f * std::cos(0.19f * escape + phase); };
  return {wave(2.6f), wave(3.3f), wave(4.3f)};
}

void fit(const Device& gpu, const std::string& path) {
  const Network network(gpu);
  const Kernel learn = learner(network);
  const Kernel draw({.workgroup = {64}}, [&](Span<const vec2> table, Span<const half> weights, Span<vec3> picture) {
    picture[global_id().x] = network(weights, encode(table, global_id().x));
  });
  const KernelReport report = gpu.prepare(learn);
  print_report(report);

  const Picture target = painted(side, julia);
  Parameters<vec2> table = new_table(gpu);
  Parameters<half> weights = network.parameters_for(gpu, report);
  Stream step(gpu);
  step.run(learn, Threads(batch), table, weights, Buffer(gpu, target), Buffer<uint32_t>(gpu, batch));
  adam(step, {table, weights}, {.rate = 0.015, .schedule = {.decay = most_steps}, .beta2 = 0.99});

  Buffer<vec3> picture(gpu, target.size());
  std::vector<Picture> stages;
  double reached = 0;
  for (uint32_t done = 1; done <= most_steps && reached < goal; ++done) {
    step.submit();
    if (done != 5 && done % 20 != 0) continue;
    gpu.run(draw, Threads(picture.size()), table, weights, picture);
    if (done <= 20) stages.push_back(picture.download());
    reached = quality(picture.download(), target);
    const std::string bar(static_cast<size_t>(reached > 0 ? std::min(reached, goal) : 0), '#');
    std::printf("step %3u  %-30s %4.1f dB\n", done, bar.c_str(), reached);
    std::fflush(stdout);
  }
  stages.insert(stages.end(), {picture.download(), target});
  write_side_by_side(path, side, stages);
  if (!(reached >= goal)) report_wrong("the fit did not reach 30 dB");
}

}  // namespace

int main(int argc, char** argv) {
  return run([&](const Device& gpu) { fit(gpu, argc > 1 ? argv[1] : "neural_image.png"); });
}

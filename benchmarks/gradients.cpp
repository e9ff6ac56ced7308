// Generated gradients, beside one written by hand and beside the kernels that they come from.
#include "flash_attention.hpp"
#include "matmul.hpp"
#include "matrix_attention.hpp"
#include "neural_image.hpp"
#include "race.hpp"
#include "training_by_hand.hpp"

namespace spvdsl::bench {
namespace {

constexpr uint32_t training_samples = 1 << 14;
constexpr Goal five_forward_passes = at_most(5);

Buffer<vec3> grey_picture(const Device& gpu, uint32_t side) {
  return {gpu, std::vector(size_t{side} * side, vec3{0.5F, 0.5F, 0.5F})};
}

const Benchmark training_step("training-step", [] {
  const Device gpu;
  const Buffer target = grey_picture(gpu, example::mlp::side);
  const example::Network network(gpu);
  const Kernel learn = example::mlp::learner(network);
  Parameters<half> weights = network.parameters_for(gpu, gpu.prepare(learn));
  Buffer<uint32_t> states(gpu, training_samples);
  Stream step(gpu);
  step.run(learn, Threads(by_hand::batch), weights, target, states);
  adam(step, weights);
  by_hand::Training peer(gpu, target);
  report("A step of train_mlp, beside the one written by hand",
         in_turns(200, [&] { step.submit().wait(); }, [&] { peer.step(); }), at_most(1.25));

  Race race(gpu);
  race.ours().run(learn, Threads(training_samples), weights, target, states);
  peer.record(race.peer(), training_samples);
  report("Its kernel alone, on 16,384 samples", race.run(7), at_most(1.25));
});

const Benchmark network_gradients("gradient-networks", [] {
  using namespace example;
  const Device gpu;
  const Network network(gpu);
  Buffer<uint32_t> states(gpu, training_samples);
  Buffer<float> losses(gpu, training_samples);
  const Threads grid(training_samples);
  const Kernel learn_waves = mlp::learner(network);
  Parameters<half> weights = network.parameters_for(gpu, gpu.prepare(learn_waves));
  {
    const Kernel forward({.workgroup = {32}},
                         [&](Span<const half> values, Span<const vec3> target, Span<uint32_t> own, Span<float> out) {
                           const UInt pixel = next_pixel(own, mlp::side * mlp::side);
                           out[global_id().x] = squared_error(network(values, mlp::encode(pixel)), target[pixel]);
                         });
    const Buffer target = grey_picture(gpu, mlp::side);
    Race race(gpu);
    race.ours().run(learn_waves, grid, weights, target, states);
    race.peer().run(forward, grid, weights, target, states, losses);
    report("train_mlp's loss and gradient, beside its loss", race.run(7), five_forward_passes);
  }
  const Kernel forward({.workgroup = {64}}, [&](Span<const vec2> table, Span<const half> values,
                                                Span<const vec3> target, Span<uint32_t> own, Span<float> out) {
    const UInt pixel = next_pixel(own, hash_grid::side * hash_grid::side);
    out[global_id().x] = squared_error(network(values, hash_grid::encode(table, pixel)), target[pixel]);
  });
  const Buffer target = grey_picture(gpu, hash_grid::side);
  Parameters<vec2> table = hash_grid::new_table(gpu);
  Race race(gpu);
  race.ours().run(hash_grid::learner(network), grid, table, weights, target, states);
  race.peer().run(forward, grid, table, weights, target, states, losses);
  report("The same for neural_image", race.run(7), five_forward_passes);
});

/// An adjoint takes the gradients of its outputs, so each run gets new ones. That is timed too.
template <class T>
void seed_adjoint(Stream& stream, Buffer<T>& gradient) {
  stream.fill(gradient.template as<float>(), 1.0F);
}

const Benchmark product_gradient("gradient-matmul", [] {
  const Device gpu;
  constexpr uint32_t n = 192, size = n * n;
  const Kernel kernel({.workgroup = {example::matmul::tile, example::matmul::tile}}, example::matmul::multiply);
  const Buffer a(gpu, random_reals<float>(size)), b(gpu, random_reals<float>(size, 2));
  Buffer<float> c(gpu, size), by_a(gpu, size), by_b(gpu, size), by_c(gpu, size);
  Race race(gpu);
  Stream& ours = race.ours();
  seed_adjoint(ours, by_c);
  ours.run(adjoint(kernel), Threads(n, n), n, n, n, Dual(a, by_a), Dual(b, by_b), Dual(c, by_c));
  race.peer().run(kernel, Threads(n, n), n, n, n, a, b, c);
  report("The adjoint of matmul at 192^3, beside the kernel", race.run(5), five_forward_passes);
});

const Benchmark attention_gradient("gradient-attention", [] {
  const Device gpu;
  constexpr uint32_t heads = 4, length = 192, head_size = 16, size = heads * length * head_size / 4;
  const Kernel kernel = example::make_attention(head_size, true);
  const auto numbers = [&](float largest) {
    return Buffer(gpu, random_reals<float>(size_t{4} * size, largest)).as<vec4>();
  };
  const Buffer q = numbers(2), k = numbers(1.5F), v = numbers(1);
  Buffer<vec4> out(gpu, size), by_q(gpu, size), by_k(gpu, size), by_v(gpu, size), by_out(gpu, size);
  Race race(gpu);
  Stream& ours = race.ours();
  seed_adjoint(ours, by_out);
  ours.run(adjoint(kernel), Threads(length, heads), length, Dual(q, by_q), Dual(k, by_k), Dual(v, by_v),
           Dual(out, by_out));
  race.peer().run(kernel, Threads(length, heads), length, q, k, v, out);
  report("The adjoint of flash_attention, on 192 positions", race.run(5), five_forward_passes);
});

const Benchmark matrix_attention_gradient("gradient-matrix-attention", [] {
  using namespace example::cached;
  const Device gpu;
  constexpr uint32_t length = 256, size = length * head_size;
  const Kernel kernel({.subgroups = 1}, attend);
  Cached row{half(0.01F), {}};
  std::iota(row.codes.begin(), row.codes.end(), int8_t{-16});
  const Buffer cache(gpu, std::vector(length, row));
  const Buffer q(gpu, random_reals<half>(size));
  Buffer<float> out(gpu, size), by_q(gpu, size), by_out(gpu, size);
  Race race(gpu);
  Stream& ours = race.ours();
  seed_adjoint(ours, by_out);
  ours.run(adjoint(kernel), Groups(length / tile), length, Dual(q, by_q), cache, cache, Dual(out, by_out));
  race.peer().run(kernel, Groups(length / tile), length, q, cache, cache, out);
  report("The adjoint of matrix_attention, on 256 positions", race.run(5), five_forward_passes);
});

const Benchmark loop_gradient("gradient-loop", [] {
  const Device gpu;
  constexpr uint32_t count = 1024;
  const Kernel kernel({.workgroup = {64}}, [](UInt passes, Span<const float> x, Span<float> y) {
    Float value = x[global_id().x];
    for_(0, passes, [&](UInt) { value = sin(value); });
    y[global_id().x] = value;
  });
  const Buffer x(gpu, random_reals<float>(count));
  Buffer<float> y(gpu, count), by_x(gpu, count), by_y(gpu, count);
  for (const uint32_t passes : {100U, 10'000U}) {
    Race race(gpu);
    Stream& ours = race.ours();
    seed_adjoint(ours, by_y);
    ours.run(adjoint(kernel), Threads(count), passes, Dual(x, by_x), Dual(y, by_y));
    race.peer().run(kernel, Threads(count), passes, x, y);
    report("The adjoint of a sine iterated " + std::to_string(passes) + " times", race.run(5));
  }
});

}  // namespace
}  // namespace spvdsl::bench

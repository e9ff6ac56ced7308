// Lowered cooperative matrices and vectors beside the fastest of several plain-GLSL kernels for the same job, which go
// through libshaderc with -O. Each kernel's results are compared with the host's before it is timed.
#include <cstdio>
#include <stdexcept>

#include "peer_compiler.hpp"
#include "race.hpp"
#include "spvdsl/glsl.hpp"
#include "support/process.hpp"

namespace spvdsl::bench {
namespace {

/// Halves at bindings 0 and 1, and floats to be made at binding 2.
class LoweringJob {
 public:
  LoweringJob(const std::vector<half>& first, const std::vector<half>& second, std::vector<float> expected)
      : expected_(std::move(expected)),
        first_(Buffer(gpu, first).as<std::byte>()),
        second_(Buffer(gpu, second).as<std::byte>()),
        result_(gpu, sizeof(float) * expected_.size()) {}

  using Numbers = std::vector<std::pair<const char*, uint32_t>>;

  void add_lowered(const char* file, const Numbers& defines, uint32_t groups) {
    record(race.ours(), file, glsl::compile(source(file, defines)), groups);
  }
  void add_plain(const char* file, const Numbers& defines, uint32_t groups) {
    record(race.peer(), file, Precompiled(peer_compile(source(file, defines), true)), groups);
  }

  Device gpu{{.lowering = Lowering::always}};
  Race race{gpu};

 private:
  std::string source(const char* file, const Numbers& defines) const {
    std::string text = "#version 460\n#define SUBGROUP " + std::to_string(gpu.target().subgroup_size) + "\n";
    for (const auto& [name, number] : defines) text += "#define " + (name + (" " + std::to_string(number))) + "\n";
    return text + test::read_file(source_dir() / "benchmarks/shaders" / file);
  }

  void record(Stream& stream, const std::string& file, const AnyKernel& kernel, uint32_t groups) {
    result_.fill(std::byte{});
    stream.run(kernel, Groups(groups), {{0, first_}, {1, second_}, {2, result_}}).submit().wait();
    const auto is_close = [](float made, float wanted) { return std::abs(made - wanted) < 0.02F; };
    if (!std::ranges::equal(result_.as<float>().download(), expected_, is_close)) {
      throw std::runtime_error(file + " gives wrong results");
    }
  }

  std::vector<float> expected_;
  Buffer<std::byte> first_, second_, result_;
};

const Benchmark lowered_matmul("lowered-matmul", [] {
  constexpr uint32_t size = 512;
  const std::vector<half> a = random_reals<half>(size * size), b = random_reals<half>(size * size, 0.5F);
  const std::vector<float> left(a.begin(), a.end()), right(b.begin(), b.end());
  std::vector<float> c(a.size());
  for (uint32_t i = 0; i < size * size; ++i) {
    for (uint32_t j = 0; j < size; ++j) c[(i / size * size) + j] += left[i] * right[(i % size * size) + j];
  }
  LoweringJob job(a, b, c);
  for (const auto& [down, across] : {std::pair(2U, 2U), std::pair(2U, 4U), std::pair(4U, 4U)}) {
    job.add_lowered("matmul_cooperative.comp", {{"SIZE", size}, {"DOWN", down}, {"ACROSS", across}},
                    size * size / (256 * down * across));
  }
  for (const uint32_t rows : {8, 16, 32}) {
    job.add_plain("matmul_registers.comp", {{"SIZE", size}, {"ROWS", rows}},
                  size * size / (4 * rows * job.gpu.target().subgroup_size));
  }
  job.add_plain("matmul_shared.comp", {{"SIZE", size}}, size * size / 4096);
  report("lowered matrix multiply, 512 cubed; best plain GLSL", job.race.run(40), at_most(1.25));
});

std::vector<float> host_network(const std::vector<half>& layers, const std::vector<half>& inputs) {
  const std::vector<float> weights(layers.begin(), layers.end());
  std::vector<float> x(inputs.begin(), inputs.end()), y(x.size());
  for (size_t start = 0; start < weights.size(); start += 33 * 32, x.swap(y)) {
    for (size_t i = 0; i < x.size(); ++i) {
      float sum = weights[start + (32 * 32) + (i % 32)];
      for (size_t k = 0; k < 32; ++k) sum += weights[start + (i % 32 * 32) + k] * x[(i / 32 * 32) + k];
      y[i] = std::max(sum, 0.0F);
    }
  }
  return x;
}

const Benchmark lowered_mlp("lowered-mlp", [] {
  constexpr uint32_t samples = 16384;
  const std::vector<half> layers = random_reals<half>(3 * 33 * 32, 0.3F), inputs = random_reals<half>(32 * samples);
  LoweringJob job(layers, inputs, host_network(layers, inputs));
  job.add_lowered("mlp_cooperative.comp", {{"SAMPLES", 1}}, samples / 64);
  job.add_plain("mlp_plain.comp", {{"SAMPLES", 1}}, samples / 64);
  report("lowered MLP, one sample an invocation; plain GLSL with one", job.race.run(40), at_most(1.25));
  for (const uint32_t each : {2, 4, 8}) job.add_plain("mlp_plain.comp", {{"SAMPLES", each}}, samples / 64 / each);
  report("  the same; best plain GLSL, with up to 8", job.race.run(40), at_most(1.25));
  job.add_lowered("mlp_cooperative.comp", {{"SAMPLES", 4}}, samples / 64 / 4);
  report("lowered MLP, up to 4 samples; best plain GLSL, with up to 8", job.race.run(40), at_most(1.25));
});

const Benchmark lowered_gradients("lowered-gradients", [] {
  constexpr uint32_t samples = 4096;
  const std::vector<half> errors = random_reals<half>(32 * samples, 0.1F), inputs = random_reals<half>(32 * samples);
  std::vector<float> sums(33 * 32);
  for (uint32_t i = 0; i < errors.size(); ++i) {
    for (uint32_t k = 0; k < 32; ++k) sums[(i % 32 * 32) + k] += float(errors[i]) * float(inputs[(i / 32 * 32) + k]);
    sums[(32 * 32) + (i % 32)] += float(errors[i]);
  }
  LoweringJob job(errors, inputs, sums);
  job.add_lowered("gradients.comp", {{"COOPERATIVE", 1}}, samples / 64);
  if (!job.gpu.target().features.has(Feature::buffer_float32_atomic_add)) {
    std::puts("| not measured: the plain kernel for gradients needs atomics on floats");
    return;
  }
  job.add_plain("gradients.comp", {{"COOPERATIVE", 0}}, samples / 64);
  report("lowered gradients of a layer; plain GLSL, an atomic for each", job.race.run(10), at_most(1));
});

}  // namespace
}  // namespace spvdsl::bench

// How long kernels run: ours, from GLSL and from C++, beside the GLSL through libshaderc with -O.
#include "matmul.hpp"
#include "peer_compiler.hpp"
#include "quantised_matvec.hpp"
#include "race.hpp"
#include "spvdsl/glsl.hpp"
#include "workloads.hpp"

namespace spvdsl::bench {
namespace {

class KernelRatios {
 public:
  void add(const std::string& name, Measured time) {
    report("run time of " + name + "; glslc -O", time, at_most(1.15));
    logs_.ours += std::log(time.ours);
    logs_.peer += std::log(time.peer);
    ++count_;
  }

  void report_mean(const std::string& of) const {
    if (count_ == 0) return;
    report("run time, geometric mean " + of, {std::exp(logs_.ours / count_), std::exp(logs_.peer / count_)},
           at_most(1.05));
  }

 private:
  Measured logs_;
  int count_ = 0;
};

Measured time_shader(const Device& gpu, const std::filesystem::path& path) {
  ShaderLaunch launch(gpu, path);
  Race race(gpu);
  race.ours().run(glsl::compile_file(path), Groups(launch.groups), launch.arguments());
  race.peer().run(Precompiled(peer_compile(launch.source, true, path)), Groups(launch.groups), launch.arguments());
  return race.run(40);
}

const Benchmark glsl_kernel_time("kernels-glsl", [] {
  // On lavapipe, one pipeline can be half as slow again as another of the same code. Each device makes its own.
  const Device gpus[3];
  KernelRatios ratios;
  for (const std::filesystem::path& path : shaders("kernels", ".comp")) {
    Measured least{INFINITY, INFINITY};
    for (const Device& gpu : gpus) {
      const Measured time = time_shader(gpu, path);
      least = {std::min(least.ours, time.ours), std::min(least.peer, time.peer)};
    }
    ratios.add(path.filename(), least);
  }
  ratios.report_mean("from GLSL");
});

const Benchmark dsl_kernel_time("kernels-dsl", [] {
  const Device gpu;
  KernelRatios ratios;
  constexpr uint32_t size = 256;
  const Buffer a(gpu, random_reals<float>(size * size)), b(gpu, random_reals<float>(size * size));
  Buffer<float> c(gpu, size * size);
  {
    using namespace example::matmul;
    Race race(gpu);
    race.ours().run(Kernel({.workgroup = {tile, tile}}, multiply), Threads(size, size), size, size, size, a, b, c);
    race.peer().run(Precompiled(peer_compile(multiply_glsl, true)), Threads(size, size),
                    {{"push_constant", std::array{size, size, size}}, {0, a}, {1, b}, {2, c}});
    ratios.add("the C++ matmul", race.run(40));
  }
  {
    using namespace example::matvec;
    constexpr uint32_t rows = 1024, blocks = 128;
    const Buffer weights(gpu, std::vector<Block>(rows * blocks, Block{half(1), {1, 2, 3}}));
    Race race(gpu);
    race.ours().run(Kernel({.workgroup = {group}}, multiply), Groups(rows), blocks, weights, a, c);
    race.peer().run(Precompiled(peer_compile(multiply_glsl, true)), Groups(rows),
                    {{"push_constant", std::array{blocks}}, {0, weights}, {1, a}, {2, c}});
    ratios.add("the C++ quantised matvec", race.run(40));
  }
  ratios.report_mean("from C++");
});

}  // namespace
}  // namespace spvdsl::bench

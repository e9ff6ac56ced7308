// From a C++ lambda to SPIR-V.
#include "allocations.hpp"
#include "harness.hpp"
#include "matmul.hpp"
#include "peer_compiler.hpp"

namespace spvdsl::bench {
namespace {

auto trace_matmul(bool retrace_loops = true) {
  return Kernel({.workgroup = {example::matmul::tile, example::matmul::tile}, .retrace_loops = retrace_loops},
                example::matmul::multiply);
}

void trace_and_emit() {
  struct Row {
    const char* name;
    bool retrace_loops, optimize;
    double times_as_fast;
  };
  constexpr Row rows[] = {{"trace and emit the tiled matmul, every check on", true, false, 20},
                          {"trace and emit the tiled matmul, second runs off", false, false, 35},
                          {"trace and emit the tiled matmul, -O on both sides", true, true, 30}};
  constexpr int repeats = 20;
  const Target target = Target::vulkan(1, 3);
  const auto repeated = [](const std::function<void()>& once) {
    return [once] {
      for (int i = 0; i < repeats; ++i) once();
    };
  };
  for (const Row& row : rows) {
    const Measured all =
        in_turns(15, repeated([&] { trace_matmul(row.retrace_loops).spirv(target, {.optimize = row.optimize}); }),
                 repeated([&] { peer_compile(example::matmul::multiply_glsl, row.optimize); }));
    report(row.name, {all.ours / repeats, all.peer / repeats}, times_better(row.times_as_fast));
  }
}

/// Each step loads, computes, branches, loops and stores, with constants of its own.
void trace_steps(int steps) {
  const Kernel kernel({}, [&](Span<float> v) {
    Float sum = v[0];
    for (int step = 0; step < steps; ++step) {
      Float x = v[step] * sum + step;
      if_(x > 1, [&] { x = sqrt(x); });
      for_(0, step % 4 + 1, [&](Int i) { sum += x * v[i]; });
      v[step] = sum;
    }
  });
  kernel.spirv(Target::vulkan(1, 3));
}

void trace_scaling() {
  const auto large = [] { trace_steps(3000); };
  const auto small = [] { trace_steps(300); };
  report("ten times the traced operations: time", in_turns(15, large, small), at_most(12));
  const auto peak = [](const std::function<void()>& work) {
    return static_cast<double>(allocations_of(work).peak_bytes);
  };
  report("ten times the traced operations: memory", {peak(large), peak(small)}, at_most(12), Unit::bytes);
}

void family_lookup() {
  constexpr int kernels = 100, rounds = 100;
  const KernelFamily family([](int /*size*/, std::string_view /*name*/) { return trace_matmul(); });
  const auto find_all = [&] {
    for (int i = 0; i < kernels * rounds; ++i) family(i % kernels, "a name too long to be kept within a string");
  };
  find_all();
  const Allocations allocations = allocations_of(find_all);
  const Measured all = in_turns(9, find_all, [] {
    for (int i = 0; i < kernels; ++i) trace_matmul();
  });
  report("find one of 100 specialised kernels, against tracing it",
         {all.ours / (kernels * rounds), all.peer / kernels});
  const auto traces = static_cast<double>(family.counts().traces - kernels);
  report("allocations and traces in that many finds",
         {static_cast<double>(allocations.count) + traces, kernels * rounds}, at_most(0), Unit::count);
}

const Benchmark traced("trace", trace_and_emit);
const Benchmark scaled("trace-growth", trace_scaling);
const Benchmark found("family", family_lookup);

}  // namespace
}  // namespace spvdsl::bench

#include <spvdsl/glsl.hpp>
#include <spvdsl/tuner.hpp>

#include "scale_and_add.hpp"
#include "scale_comp.hpp"

/// Passes a number through a traced kernel, GLSL compiled now, and two shaders compiled by the build.
int transform(int number) {
  using namespace spvdsl;
  const Device gpu;
  Buffer values(gpu, std::vector{number});
  const Kernel increment({}, [](Span<int> v) { v[0] += 1; });
  const Candidate only{"only", [&](Stream& stream) { stream.run(increment, Groups(1), values); }};
  tune(gpu, "increment", {only}, {.runs = 1});
  gpu.run(increment, Groups(1), values);
  const Module twice = glsl::compile("#version 460\nlayout(binding = 0) buffer B { int v; };\nvoid main() { v *= 2; }");
  gpu.run(twice, Groups(1), {{0, values}});
  gpu.run(Precompiled(shaders::scale_comp), Groups(1), {{0, values}});
  gpu.run(Precompiled(my::shaders::scale_and_add), Groups(1), {{0, values}});
  return values.download()[0];
}

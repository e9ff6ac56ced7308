// The sum of a buffer: a tree in each workgroup's shared memory, then one atomic add for each workgroup.
#include <numeric>

#include "common.hpp"

using namespace spvdsl;

int main() {
  return example::run([](const Device& gpu) {
    constexpr int group = 128;
    const Kernel sum({.workgroup = {group}}, [&](Span<const float> in, Span<float> total) {
      Shared<float> part(group);
      UInt t = local_id().x, i = global_id().x;
      part[t] = select(i < in.size(), [&] { return in[i]; }, 0);
      for (int width = group / 2; width > 0; width /= 2) {  // a C++ loop unrolls
        workgroup_barrier();
        if_(t < width, [&] { part[t] += part[t + width]; });
      }
      if_(t == 0, [&] { atomic_add(total[0], part[0]); });  // lowered where the device has no float atomics
    });

    const std::vector<float> values = example::random_floats(300'001, 1);
    const Buffer in(gpu, values);
    Buffer<float> total(gpu, 1);
    gpu.run(sum, Threads(in.size()), in, total);
    example::expect_close("sum", total.download(), std::vector{std::accumulate(values.begin(), values.end(), 0.0)},
                          0.02);
  });
}

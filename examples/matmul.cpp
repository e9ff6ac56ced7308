// Runs the two forms of the matrix product in matmul.hpp, and compares them with the host.
#include "matmul.hpp"

#include <spvdsl/glsl.hpp>

#include "common.hpp"

using namespace spvdsl;
using namespace example::matmul;

int main() {
  return example::run([](const Device& gpu) {
    constexpr uint32_t m = 150, n = 131, k = 203;
    const std::vector<float> as = example::random_floats(m * k, 1), bs = example::random_floats(k * n, 2);
    const Buffer a(gpu, as), b(gpu, bs);
    Buffer<float> from_cpp(gpu, m * n), from_glsl(gpu, m * n);

    const Kernel kernel({.workgroup = {tile, tile}}, multiply);
    gpu.run(kernel, Threads(n, m), m, n, k, a, b, from_cpp);

    const Module shader = glsl::compile(multiply_glsl);
    gpu.run(shader, Threads(n, m), {{"m", m}, {"n", n}, {"k", k}, {"a", a}, {"b", b}, {"c", from_glsl}});

    example::expect_close("C++ against the host", from_cpp.download(), example::host_product(as, bs, m, n, k), 1e-4);
    example::expect_close("GLSL against C++", from_glsl.download(), from_cpp.download(), 1e-5);
  });
}

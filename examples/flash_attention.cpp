// Runs the kernel of flash_attention.hpp for several shapes, and checks it against the host.
#include "flash_attention.hpp"

#include "common.hpp"

using namespace spvdsl;

namespace {

struct Problem {
  uint32_t heads, length, head_size;
  bool causal;
};

std::vector<double> attend_on_host(const Problem& p, const std::vector<float>& q, const std::vector<float>& k,
                                   const std::vector<float>& v) {
  std::vector<double> out(q.size());
  for (size_t row = 0; row < p.heads * p.length; ++row) {
    const size_t first = row - row % p.length, end = p.causal ? row + 1 : first + p.length;
    double total = 0;
    for (size_t key = first; key < end; ++key) {
      double score = 0;
      for (size_t i = 0; i < p.head_size; ++i) score += q[row * p.head_size + i] * k[key * p.head_size + i];
      const double weight = std::exp(score / std::sqrt(p.head_size));
      total += weight;
      for (size_t i = 0; i < p.head_size; ++i) out[row * p.head_size + i] += weight * v[key * p.head_size + i];
    }
    for (size_t i = 0; i < p.head_size; ++i) out[row * p.head_size + i] /= total;
  }
  return out;
}

}  // namespace

int main() {
  return example::run([](const Device& gpu) {
    const KernelFamily attention(example::make_attention);
    example::print_report(gpu.prepare(attention(64, true)));
    const Problem problems[] = {{2, 70, 16, false}, {2, 100, 64, true}, {3, 33, 16, false}};
    for (const Problem& p : problems) {
      const size_t size = p.heads * p.length * p.head_size;
      const auto q = example::random_floats(size, 1, -3, 3), k = example::random_floats(size, 2, -3, 3),
                 v = example::random_floats(size, 3);
      Buffer<float> out(gpu, size);
      gpu.run(attention(p.head_size, p.causal), Threads(p.length, p.heads), p.length, Buffer(gpu, q).as<vec4>(),
              Buffer(gpu, k).as<vec4>(), Buffer(gpu, v).as<vec4>(), out.as<vec4>());
      const std::string what = "head size " + std::to_string(p.head_size) + (p.causal ? ", causal" : "");
      example::expect_close(what.c_str(), out.download(), attend_on_host(p, q, k, v), 1e-4);
    }
    std::printf("%zu launches took %d traces\n", std::size(problems), static_cast<int>(attention.counts().traces));
  });
}

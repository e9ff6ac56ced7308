// Runs the kernel of matrix_attention.hpp, and checks it against the host.
#include "matrix_attention.hpp"

#include <algorithm>

#include "common.hpp"

using namespace example::cached;

namespace {

std::vector<Cached> quantised(const std::vector<float>& numbers) {
  std::vector<Cached> rows(numbers.size() / head_size);
  for (size_t i = 0; i < rows.size(); ++i) {
    const auto row = std::span(numbers).subspan(i * head_size, head_size);
    rows[i].scale = half(std::abs(std::ranges::max(row, {}, [](float x) { return std::abs(x); })) / 126);
    for (size_t j = 0; j < head_size; ++j)
      rows[i].codes[j] = static_cast<int8_t>(std::lround(row[j] / static_cast<float>(rows[i].scale)));
  }
  return rows;
}

std::vector<double> attend_on_host(const std::vector<half>& q, const std::vector<Cached>& k,
                                   const std::vector<Cached>& v) {
  const auto at = [](const Cached& row, size_t i) { return row.codes[i] * static_cast<double>(row.scale); };
  std::vector<double> out(q.size());
  for (size_t row = 0; row < k.size(); ++row) {
    double total = 0;
    for (size_t key = 0; key <= row; ++key) {
      double score = 0;
      for (size_t i = 0; i < head_size; ++i) score += static_cast<double>(q[row * head_size + i]) * at(k[key], i);
      const double weight = std::exp(score / std::sqrt(head_size));
      total += weight;
      for (size_t i = 0; i < head_size; ++i) out[row * head_size + i] += weight * at(v[key], i);
    }
    for (size_t i = 0; i < head_size; ++i) out[row * head_size + i] /= total;
  }
  return out;
}

}  // namespace

int main() {
  return example::run([](const Device& gpu) {
    constexpr uint32_t length = 70, size = length * head_size;
    const std::vector<half> q = example::converted<half>(example::random_floats(size, 1, -2, 2));
    const std::vector<Cached> k = quantised(example::random_floats(size, 2, -2, 2));
    const std::vector<Cached> v = quantised(example::random_floats(size, 3));

    const Kernel kernel({.subgroups = 1}, attend);
    example::print_report(gpu.prepare(kernel));
    Buffer<float> out(gpu, size);
    gpu.run(kernel, Groups((length + tile - 1) / tile), length, Buffer(gpu, q), Buffer(gpu, k), Buffer(gpu, v), out);
    example::expect_close("attention", out.download(), attend_on_host(q, k, v), 5e-3);
  });
}

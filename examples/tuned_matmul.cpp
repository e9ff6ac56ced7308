// An autotuned matrix product. The first run on a device times every form, native and lowered. Later ones start warm:
// they find the winner and its pipeline in the cache folder.
#include "tuned_matmul.hpp"

#include <chrono>

#include "common.hpp"

using namespace spvdsl;

namespace {

/// A program's whole start, up to its first result. True if it was warm.
bool start(const Device& gpu) {
  constexpr uint32_t size = 128;
  const auto as = example::converted<half>(example::random_floats(size * size, 1));
  const auto bs = example::converted<half>(example::random_floats(size * size, 2));
  const std::vector<double> expected = example::host_product(as, bs, size, size, size);
  const Buffer a(gpu, as), b(gpu, bs);
  Buffer<float> c(gpu, size * size);
  const auto is_right = [&] {
    return std::ranges::equal(c.download(), expected,
                              [](double got, double want) { return std::abs(got - want) < 0.01; });
  };

  const auto began = std::chrono::steady_clock::now();
  using namespace example::tuned_matmul;
  const std::vector<Candidate> candidates = candidates_for(forms_for(gpu, size), size, a, b, c);
  const Tuned tuned = tune(gpu, "half matmul " + std::to_string(size), candidates, {.check = is_right});
  Stream stream(gpu);
  candidates[tuned.index].record(stream);
  stream.submit().wait();
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;

  std::printf("%s start in %.3f s, with %s (%.3f ms a run)\n", tuned.trials.empty() ? "warm" : "cold", took.count(),
              candidates[tuned.index].name.c_str(), tuned.seconds * 1e3);
  example::expect_close("the winner against the host", c.download(), expected, 0.01);
  return tuned.trials.empty();
}

}  // namespace

int main() {
  return example::run([](const Device& gpu) {
    if (start(gpu)) return;
    // A new Device shares nothing with the first but the disk.
    if (!start(Device())) throw std::runtime_error("the second start was cold: is the cache folder off, or read-only?");
  });
}

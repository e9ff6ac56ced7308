// An inclusive prefix sum of any length: scan each block, scan the blocks' totals the same way, and add those back.
#include <numeric>

#include "common.hpp"

using namespace spvdsl;

namespace {

constexpr uint32_t block = 128;

class Scanner {
 public:
  void scan(const Device& gpu, Buffer<uint32_t>& values) const {
    Buffer<uint32_t> totals(gpu, (values.size() + block - 1) / block);
    gpu.run(scan_blocks_, Groups(totals.size()), values, totals);
    if (totals.size() <= 1) return;
    scan(gpu, totals);
    gpu.run(add_earlier_blocks_, Groups(totals.size()), totals, values);
  }

 private:
  static void scan_blocks(Span<uint32_t> values, Span<uint32_t> totals) {
    Shared<uint32_t> sums(block);
    UInt t = local_id().x, i = global_id().x;
    UInt sum = select(i < values.size(), [&] { return values[i]; }, 0);
    for (uint32_t reach = 1; reach < block; reach *= 2) {
      sums[t] = sum;
      workgroup_barrier();
      if_(t >= reach, [&] { sum += sums[t - reach]; });
      workgroup_barrier();
    }
    if_(i < values.size(), [&] { values[i] = sum; });
    if_(t == block - 1, [&] { totals[group_id().x] = sum; });
  }

  static void add_earlier_blocks(Span<const uint32_t> totals, Span<uint32_t> values) {
    UInt group = group_id().x, i = global_id().x;
    if_(group > 0 && i < values.size(), [&] { values[i] += totals[group - 1]; });
  }

  Kernel<void(Span<uint32_t>, Span<uint32_t>)> scan_blocks_{{.workgroup = {block}}, scan_blocks};
  Kernel<void(Span<const uint32_t>, Span<uint32_t>)> add_earlier_blocks_{{.workgroup = {block}}, add_earlier_blocks};
};

}  // namespace

int main() {
  return example::run([](const Device& gpu) {
    std::vector<uint32_t> numbers = example::converted<uint32_t>(example::random_floats(200'003, 1, 0, 1000));
    Buffer values(gpu, numbers);
    Scanner().scan(gpu, values);
    std::partial_sum(numbers.begin(), numbers.end(), numbers.begin());
    example::expect_close("prefix sum", values.download(), numbers, 0);
  });
}

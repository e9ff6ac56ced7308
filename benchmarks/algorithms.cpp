// The library's algorithms over buffers, beside a kernel that copies as much and beside the host.
#include <algorithm>
#include <numeric>
#include <random>

#include "race.hpp"
#include "spvdsl/library/for_each.hpp"
#include "spvdsl/library/reduce.hpp"
#include "spvdsl/library/scan.hpp"
#include "spvdsl/library/sort.hpp"

namespace spvdsl::bench {
namespace {

const Benchmark reduce_and_scan("reduce-scan", [] {
  const Device gpu;
  const bool is_cpu = gpu.info().kind == DeviceKind::cpu;
  constexpr uint32_t count = 1 << 24;
  const Buffer x(gpu, std::vector<float>(count, 1));
  Buffer<float> y(gpu, count), copied(gpu, count), total(gpu, 1);
  const auto beside_copy = [&](const auto& record) {
    Race race(gpu);
    record(race.ours());
    // The faster of the two copies counts.
    transform(race.peer(), x, copied, std::identity());
    transform(race.peer(), x.as<vec4>(), copied.as<vec4>(), std::identity());
    return race.run(7);
  };
  report("Sum of 2^24 floats, beside a kernel that copies them",
         beside_copy([&](Stream& stream) { reduce(stream, x, total); }), at_most(1));
  report("Their running sums", beside_copy([&](Stream& stream) { inclusive_scan(stream, x, y); }),
         at_most(is_cpu ? 2.5 : 1.1));
  if (total.download()[0] != count || y.slice(count - 1, 1).download()[0] != count) throw Error("a sum is wrong");
});

const Benchmark sort_pairs("sort", [] {
  const Device gpu;
  constexpr uint32_t count = 1 << 20;
  std::mt19937 random(1);
  std::vector<uint32_t> keys(count), indices(count);
  std::ranges::generate(keys, random);
  std::iota(indices.begin(), indices.end(), 0);
  Buffer device_keys(gpu, keys), values(gpu, indices);
  Stream stream(gpu);
  sort_by_key(stream, device_keys, values);

  std::vector<std::pair<uint32_t, uint32_t>> pairs(count);
  Measured least{INFINITY, INFINITY};
  for (int turn = 0; turn < 5; ++turn) {
    device_keys.upload(keys);
    values.upload(indices);
    least.ours = std::min(least.ours, seconds_of([&] { stream.submit().wait(); }));
    for (uint32_t i = 0; i < count; ++i) pairs[i] = {keys[i], i};
    const auto by_key = [](const auto& a, const auto& b) { return a.first < b.first; };
    least.peer = std::min(least.peer, seconds_of([&] { std::stable_sort(pairs.begin(), pairs.end(), by_key); }));
  }
  if (!std::ranges::equal(values.download(), pairs, {}, {}, [](const auto& pair) { return pair.second; })) {
    throw Error("the sort is wrong");
  }
  report("Sorting 2^20 pairs, beside std::stable_sort", least, at_most(1));
});

}  // namespace
}  // namespace spvdsl::bench

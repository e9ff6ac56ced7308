#include "spvdsl/library/workgroup.hpp"

#include <numeric>

#include "fixtures.hpp"
#include "spvdsl/library/random.hpp"
#include "spvdsl/library/workgroup_order.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

TEST_CASE("reductions and scans keep the order of any workgroup, pass after pass", "[slow]") {
  const KernelOptions options =
      GENERATE(KernelOptions{.workgroup = {1}}, KernelOptions{.workgroup = {5, 7, 3}}, KernelOptions{.subgroups = 3});
  const Kernel kernel(options, [](Span<const Affine> in, Span<Affine> folds, Span<uvec4> sums) {
    const UVec3 size = workgroup_size();
    for_(0, 2, [&](Int pass) {
      const UInt i = UInt(pass) * size.x * size.y * size.z + local_invocation_index();
      const auto [before, total] = workgroup_exclusive_scan(in[i], Affine{3, 4}, Compose());
      folds[4 * i] = workgroup_reduce(in[i], Compose());
      folds[4 * i + 1] = workgroup_inclusive_scan(in[i], Compose());
      folds[4 * i + 2] = before;
      folds[4 * i + 3] = total;
      const UInt x = in[i].shift;
      sums[i] = UVec4{workgroup_add(x), workgroup_min(x), workgroup_max(x), workgroup_exclusive_add(x).before};
    });
  });
  const auto size = device().prepare(kernel).workgroup_size;
  const size_t count = size_t{size[0]} * size[1] * size[2];
  const std::vector<Affine> in = random_affines(2 * count);
  Buffer<Affine> folds(device(), 8 * count);
  Buffer<uvec4> sums(device(), 2 * count);
  device().run(kernel, Groups(1), Buffer(device(), in), folds, sums);

  std::vector<Affine> expected_folds;
  std::vector<uvec4> expected_sums;
  for (size_t i = 0; i < in.size(); ++i) {
    const auto first = in.begin() + i / count * count, last = first + count, own = in.begin() + i;
    const auto fold = [&](auto end, Affine start) { return std::accumulate(first, end, start, Compose()); };
    expected_folds.insert(expected_folds.end(),
                          {fold(last, {1, 0}), fold(own + 1, {1, 0}), fold(own, {3, 4}), fold(last, {3, 4})});
    uvec4 sum{0, ~0U, 0, 0};
    for (auto each = first; each != last; ++each) {
      sum = {sum.x + each->shift, std::min(sum.y, each->shift), std::max(sum.z, each->shift),
             sum.w + (each < own ? each->shift : 0)};
    }
    expected_sums.push_back(sum);
  }
  CHECK(first_difference(folds.download(), expected_folds) == -1);
  CHECK(first_difference(sums.download(), expected_sums) == -1);
}

TEST_CASE("top-k, arg-min and arg-max prefer numbers to NaN, and the lower of two indices") {
  constexpr uint32_t width = 37, k = 9;
  const Kernel kernel({.workgroup = {width}}, [&](Span<const float> x, Span<float> values, Span<uint32_t> indices) {
    const UInt own = local_id().x;
    const TopK top = workgroup_top_k(x, k);
    const UInt index = select(own < x.size(), own, no_index);
    const Float value = select(own < x.size(), x[own], 0);
    const UInt least = workgroup_arg_min(value, index).index, most = workgroup_arg_max(value, index).index;
    return_if(own >= k);
    values[own] = top.values[own];
    indices[own] = top.indices[own];
    if_(own == 0, [&] {
      indices[k] = least;
      indices[k + 1] = most;
    });
  });
  for (const size_t length : {0, 5, 38, 3001}) {
    CAPTURE(length);
    std::vector<float> x;
    for (const uint32_t word : random_words(length, 1023)) x.push_back(word % 16 == 0 ? NAN : (word >> 2) - 300.0F);
    if (length > 0) x[0] = NAN;
    const auto ranked = [&](size_t count, float sign) {
      std::vector<uint32_t> order(count);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::sort(order, {}, [&](uint32_t i) { return std::pair(std::isnan(x[i]) ? INFINITY : sign * x[i], i); });
      order.resize(k, no_index);
      return order;
    };
    std::vector<uint32_t> expected = ranked(length, -1);
    for (const float sign : {1.0F, -1.0F}) expected.push_back(ranked(std::min<size_t>(length, width), sign)[0]);

    Buffer<float> values(device(), k);
    Buffer<uint32_t> indices(device(), k + 2);
    device().run(kernel, Groups(1), Buffer(device(), x), values, indices);
    CHECK(indices.download() == expected);
    CHECK(values.download()[1] == (length > 0 ? x[expected[1]] : 0));
  }
}

TEST_CASE("a workgroup sorts structs of any count, and its own values", "[sanitized]") {
  constexpr uint32_t width = 23;
  const Kernel kernel({.workgroup = {width}}, [&](Span<Affine> all, Span<uint32_t> own) {
    const Shared<Affine> shared(200);
    for_(local_id().x, all.size(), width, [&](UInt i) { shared[i] = all[i]; });
    workgroup_sort(shared, all.size(), [](const auto& a, const auto& b) { return a.scale > b.scale; });
    for_(local_id().x, all.size(), width, [&](UInt i) { all[i] = shared[i]; });
    own[local_id().x] = workgroup_sort(own[local_id().x]);
  });
  for (const size_t count : {0, 1, 2, 64, 65, 199}) {
    CAPTURE(count);
    std::vector<Affine> maps = random_affines(count);
    std::vector<uint32_t> words = random_words(width, 15);
    Buffer all(device(), maps);
    Buffer own(device(), words);
    device().run(kernel, Groups(1), all, own);
    std::ranges::sort(maps, std::greater(), &Affine::scale);
    std::ranges::sort(words);
    CHECK(first_difference(all.download(), maps) == -1);
    CHECK(own.download() == words);
  }
}

TEST_CASE("Philox gives Random123's published vectors, on the host and on the device") {
  const std::vector<uvec4> counters{
      {0, 0, 0, 0}, {~0U, ~0U, ~0U, ~0U}, {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}};
  const std::vector<uvec2> keys{{0, 0}, {~0U, ~0U}, {0xa4093822, 0x299f31d0}};
  const std::vector<uvec4> published{{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
                                     {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
                                     {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}};
  const Kernel kernel({.workgroup = {3}}, [](Span<uvec4> bits, Span<const uvec2> key, Span<float> uniform) {
    const UInt i = local_id().x;
    bits[i] = philox(bits[i], key[i]);
    uniform[i] = random_uniform(7, i, 2);
  });
  Buffer bits(device(), counters);
  Buffer<float> uniform(device(), 3);
  device().run(kernel, Groups(1), bits, Buffer(device(), keys), uniform);
  CHECK(bits.download() == published);
  for (uint32_t i = 0; i < 3; ++i) {
    CHECK(philox(counters[i], keys[i]) == published[i]);
    CHECK(uniform.download()[i] == random_uniform(7, i, 2));
  }
  CHECK(random_uniform(0, 0) == 0x6627e8p-24F);
}

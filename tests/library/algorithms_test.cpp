#include <numeric>

#include "fixtures.hpp"
#include "spvdsl/library/copy_if.hpp"
#include "spvdsl/library/for_each.hpp"
#include "spvdsl/library/histogram.hpp"
#include "spvdsl/library/reduce.hpp"
#include "spvdsl/library/scan.hpp"

using namespace spvdsl;
using namespace spvdsl::test;
using Catch::Matchers::ContainsSubstring;

namespace {
// The last gives each of a CPU's workgroups several tiles.
constexpr size_t lengths[] = {0, 1, 33, 2049, 40'003};
}  // namespace

TEST_CASE("reductions and scans keep the order of structs, at any length and with a count on the device", "[slow]") {
  const Device gpu = each_kind_of_device();
  for (const size_t length : lengths) {
    CAPTURE(length);
    const std::vector<Affine> maps = random_affines(length + 300);
    const auto end = maps.begin() + length;
    const Buffer in(gpu, maps);
    const Buffer count(gpu, std::vector{static_cast<uint32_t>(length)});
    Buffer inclusive(gpu, maps), exclusive(gpu, maps);
    Buffer<Affine> totals(gpu, 2);
    run_now(gpu, [&](Stream& stream) {
      reduce(stream, Counted(in, count), totals.slice(0, 1), Compose());
      reduce(stream, Counted(in, count), totals.slice(1, 1), Affine{3, 4}, Compose());
      inclusive_scan(stream, Counted(in, count), inclusive, Compose());
      exclusive_scan(stream, Counted(exclusive, count), exclusive, Affine{3, 4}, Compose());
    });
    const Affine total = std::accumulate(maps.begin(), end, Affine{1, 0}, Compose());
    CHECK(totals.download() == std::vector{length == 0 ? Affine{} : total, Compose()(Affine{3, 4}, total)});
    std::vector<Affine> expected = maps;
    std::partial_sum(maps.begin(), end, expected.begin(), Compose());
    CHECK(first_difference(inclusive.download(), expected) == -1);
    for (size_t i = length; i-- > 0;) expected[i] = i == 0 ? Affine{3, 4} : Compose()(Affine{3, 4}, expected[i - 1]);
    CHECK(first_difference(exclusive.download(), expected) == -1);
  }
}

TEST_CASE("sums are made in the result's type, and repeat exactly", "[slow]") {
  const Device gpu = each_kind_of_device();
  for (const size_t length : lengths) {
    CAPTURE(length);
    const std::vector<half> halves = random_reals<half>(length, 1, 100);
    const std::vector<float> floats = random_reals(length, 2);
    const Buffer x(gpu, halves);
    const Buffer y(gpu, floats);
    Buffer<float> dot(gpu, 1), sums(gpu, length);
    Stream stream(gpu);
    transform_reduce(stream, dot, std::plus(), [](Half a, Float b) { return Float(a) * b; }, x, y);
    inclusive_scan(stream, x, sums);
    stream.submit();
    const std::vector<float> first_dot = dot.download(), first_sums = sums.download();
    std::vector<double> expected(halves.begin(), halves.end());
    CHECK(largest_difference(first_dot, {std::inner_product(expected.begin(), expected.end(), floats.begin(), 0.0)}) <
          0.01);
    std::partial_sum(expected.begin(), expected.end(), expected.begin());
    CHECK(largest_difference(first_sums, expected) < 0.05);
    stream.submit();
    CHECK(dot.download() == first_dot);
    CHECK(first_difference(sums.download(), first_sums) == -1);
  }
}

TEST_CASE("a scan in one pass gives the same bits in whatever order its tiles run") {
  using namespace detail::library;
  const Kernel scan({.workgroup = {4}}, [](UInt tile, Span<uint32_t> board, Span<const float> in, Span<float> out) {
    const Float initial = 5;
    const Scanner<float, std::plus<>> scanner{&initial, std::plus(), out};
    scan_tile_at_once({4, 2, 1}, in.size(), board, tile, [&](const UInt& i) { return in[i]; }, scanner);
  });
  const std::vector<float> x = random_reals(23 * 8 - 3, 1);
  const Buffer in(device(), x);
  const auto in_order = [&](uint32_t step) {
    Buffer<uint32_t> board(device(), 2 * 23);
    Buffer<float> out(device(), x.size());
    run_now(device(), [&](Stream& stream) {
      for (uint32_t i = 0; i < 23; ++i) stream.run(scan, Groups(1), i * step % 23, board, in, out);
    });
    return out.download();
  };
  const std::vector<float> punctual = in_order(1);
  std::vector<double> expected(x.size());
  std::exclusive_scan(x.begin(), x.end(), expected.begin(), 5.0);
  CHECK(largest_difference(punctual, expected) < 1e-4);
  for (const uint32_t step : {22, 7, 14}) CHECK(first_difference(in_order(step), punctual) == -1);
}

TEST_CASE("copy_if and histogram agree with the host, and a count may be replaced by the next", "[sanitized]") {
  const Device gpu = each_kind_of_device();
  for (const size_t length : lengths) {
    CAPTURE(length);
    const std::vector<uint32_t> words = random_words(length + 9, 4095);
    const Buffer in(gpu, words);
    Buffer count(gpu, std::vector{static_cast<uint32_t>(length)});
    Buffer out(gpu, words), few(gpu, std::vector<uint32_t>(7, 99)), many(gpu, std::vector<uint32_t>(4096, 99));
    run_now(gpu, [&](Stream& stream) {
      copy_if(stream, Counted(in, count), out, count, [](UInt x, UInt limit) { return x < limit; }, 1500);
      histogram(stream, Counted(out, count), few, [](UInt x, UInt bins) { return x % bins; }, 7);
      histogram(stream, in, many);
    });
    std::vector<uint32_t> kept = words, expected_few(7), expected_many(4096);
    const auto end = std::copy_if(words.begin(), words.begin() + length, kept.begin(), [](auto x) { return x < 1500; });
    std::for_each(kept.begin(), end, [&](uint32_t x) { ++expected_few[x % 7]; });
    for (const uint32_t x : words) ++expected_many[x];
    CHECK(count.download()[0] == end - kept.begin());
    CHECK(first_difference(out.download(), kept) == -1);
    CHECK(few.download() == expected_few);
    CHECK(first_difference(many.download(), expected_many) == -1);
  }
}

TEST_CASE("for_each and transform reach each element once, and see a capture as it is at each call") {
  const Device& gpu = device();
  for (const uint32_t length : {0U, 1U, 1000U}) {
    CAPTURE(length);
    const Buffer count(gpu, std::vector{length});
    Buffer<uint32_t> x(gpu, length + 3);
    Buffer<float> y(gpu, length + 3);
    run_now(gpu, [&](Stream& stream) {
      for_each(stream, count, [](UInt i, UInt a, Span<uint32_t> to) { to[i] += a * i; }, 3, x);
      const auto add = [](UInt i, Int a, Span<uint32_t> to) { to[i] += UInt(a); };
      for_each(stream, x.size(), add, 5, x);
      for_each(stream, Changing<uint32_t>(length + 3), add, -4, x);
      for (const uint32_t added : {10, 200}) transform(stream, Counted(x, count), x, [&](UInt v) { return v + added; });
      transform(stream, x, x, y, std::plus());
    });
    std::vector<float> expected(length + 3, 2);
    for (uint32_t i = 0; i < length; ++i) expected[i] = 2 * (3 * i + 211);
    CHECK(first_difference(y.download(), expected) == -1);
  }
}

TEST_CASE("a lambda without captures sees a global as it is at each call") {
  static uint32_t factor = 0;
  const Buffer x(device(), std::vector<uint32_t>{1, 2, 3});
  Buffer<uint32_t> y(device(), 3), total(device(), 1);
  for (const uint32_t each : {2, 5, 2}) {
    factor = each;
    run_now(device(), [&](Stream& stream) {
      transform(stream, x, y, [](UInt v) { return v * factor; });
      for_each(stream, 3, [](UInt i, Span<uint32_t> to) { to[i] += factor; }, y);
      reduce(stream, y, total, [](UInt a, UInt b) { return factor == 2 ? a + b : max(a, b); });
    });
    CHECK(y.download() == std::vector{2 * each, 3 * each, 4 * each});
    CHECK(total.download()[0] == (each == 2 ? 18 : 20));
  }
}

TEST_CASE("a lambda cannot jump out of the library's kernel, and a Function can return early") {
  Buffer x(device(), std::vector<uint32_t>{1, 2, 3});
  Buffer<uint32_t> y(device(), 3), total(device(), 1);
  Stream stream(device());
  const auto leaves = [](UInt v, auto...) {
    return_if(v == 2);
    return v;
  };
  const auto skips = [skipped = 2U](UInt v) {
    continue_if(v == skipped);
    return v;
  };
  CHECK_THROWS_WITH(transform(stream, x, y, leaves), ContainsSubstring("make it a Function"));
  CHECK_THROWS_WITH(reduce(stream, x, total, leaves), ContainsSubstring("algorithms_test.cpp"));
  CHECK_THROWS_WITH(histogram(stream, x, y, skips), ContainsSubstring("within this function"));

  const Function replaced = [](UInt v, UInt by) -> UInt {
    return_if(v == 2, by);
    return v;
  };
  transform(stream, x, y, replaced, 20);
  transform(stream, y, y, [](UInt v) {
    for_(0, 5, [&](Int) {
      break_if(v > 3);
      ++v;
    });
    return v;
  });
  reduce(stream, y, total, 100);
  stream.submit();
  CHECK(total.download()[0] == 128);
}

TEST_CASE("a steady loop of calls neither compiles nor allocates") {
  const Device& gpu = device();
  Buffer x(gpu, std::vector<uint32_t>(5000, 1));
  Buffer<uint32_t> total(gpu, 1);
  Stream stream(gpu);
  const auto step = [&](uint32_t added) {
    transform(stream.clear(), x, x, [](UInt v, UInt more) { return v + more; }, added);
    reduce(stream, x, total);
    const uint64_t allocated = gpu.memory().allocated;
    stream.submit().wait();
    return std::pair(allocated, gpu.statistics().kernels_compiled);
  };
  const auto first = step(1);
  CHECK(step(2) == first);
  CHECK(total.download()[0] == 20'000);
}

TEST_CASE("sizes that disagree throw before anything is recorded, and bad values on the device are faults") {
  const Device& gpu = device();
  Buffer x(gpu, std::vector<uint32_t>(8, 5)), count(gpu, std::vector{9U});
  Buffer<uint32_t> shorter(gpu, 5), one(gpu, 1);
  Stream stream(gpu);
  const auto keep = [](UInt v) { return v > 0; };
  CHECK_THROWS_WITH(inclusive_scan(stream, Counted(x, count), shorter),
                    "inclusive_scan: the output has 5 elements, not 8");
  CHECK_THROWS_WITH(exclusive_scan(stream, x.slice(0, 7), x.slice(1, 7)), ContainsSubstring("overlaps"));
  CHECK_THROWS_WITH(reduce(stream, x, shorter), "reduce: the result has 5 elements, not 1");
  CHECK_THROWS_WITH(reduce(stream, Counted(x, shorter), one), "reduce: the count has 5 elements, not 1");
  CHECK_THROWS_WITH(copy_if(stream, x, x, one, keep), ContainsSubstring("overlaps"));
  CHECK_THROWS_WITH(histogram(stream, x, x), ContainsSubstring("overlaps"));
  CHECK(stream.barriers() == 0);
  CHECK_THROWS_AS(histogram(stream, shorter, x, [](UInt v, UInt more) { return v + more; }, -1), Error);
  stream.submit().wait();
  CHECK(x.download() == std::vector<uint32_t>(8, 5));

  reduce(stream.clear(), Counted(x, count), one);
  CHECK_THROWS_WITH(stream.submit().wait(), ContainsSubstring("is 9, and must be from 0 to 8"));
  histogram(stream.clear(), x, shorter);
  CHECK_THROWS_WITH(stream.submit().wait(), ContainsSubstring("belongs in bin 5, and there are 5"));
}

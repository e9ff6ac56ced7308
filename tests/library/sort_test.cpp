#include "spvdsl/library/sort.hpp"

#include <cstring>
#include <numeric>

#include "fixtures.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

/// Sorts all but the last five keys, with their indices as values.
template <class Key, class Rank>
void check_sort(const Device& gpu, const std::vector<Key>& keys, const SortOptions& options, const Rank& rank_of) {
  const auto length = static_cast<uint32_t>(keys.size() - 5);
  CAPTURE(length, sizeof(Key), options.bits, options.descending);
  std::vector<uint32_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  Buffer sorted(gpu, keys);
  Buffer values(gpu, order);
  const Buffer count(gpu, std::vector{length});
  run_now(gpu, [&](Stream& stream) { sort_by_key(stream, Counted(sorted, count), values, options); });

  std::ranges::sort(std::span(order).first(length), {}, [&](uint32_t i) { return std::pair(rank_of(keys[i]), i); });
  CHECK(first_difference(values.download(), order) == -1);
  std::vector<Key> expected;
  for (const uint32_t i : order) expected.push_back(keys[i]);
  CHECK(std::memcmp(sorted.download().data(), expected.data(), keys.size() * sizeof(Key)) == 0);
}

template <class Real>
std::vector<Real> awkward_reals(size_t count) {
  using Limits = std::numeric_limits<Real>;
  const Real special[] = {0,   -Real{0}, Limits::infinity(),   -Limits::infinity(),
                          NAN, -NAN,     Limits::denorm_min(), -Limits::denorm_min()};
  std::vector<Real> values;
  for (const uint32_t word : random_words(count)) {
    values.push_back(word % 4 == 0 ? special[word / 4 % 8] : std::ldexp(Real(1) / int(word), int(word % 61)));
  }
  return values;
}

}  // namespace

TEST_CASE("a sort is stable at any length, by all bits or by the lowest", "[slow]") {
  const Device gpu = each_kind_of_device();
  for (const size_t length : {0, 1, 77, 2049, 70'001}) {
    check_sort(gpu, random_words(length + 5, 0x8103f007), {}, std::identity());
  }
  for (const uint32_t bits : {1, 12, 21}) {
    check_sort(gpu, random_words(3000), {.bits = bits}, [&](uint32_t key) { return key & ((1U << bits) - 1); });
  }
}

TEST_CASE("signed, floating and 64-bit keys sort by value, with NaN last either way", "[slow]") {
  const Device& gpu = device();
  check_sort(gpu, awkward_reals<float>(1500), {},
             [](float key) { return std::pair(std::isnan(key), std::isnan(key) ? 0 : key); });
  check_sort(gpu, awkward_reals<double>(1500), {.descending = true},
             [](double key) { return std::pair(std::isnan(key), std::isnan(key) ? 0 : -key); });
  std::vector<int64_t> wide;
  for (const uint32_t word : random_words(1500)) wide.push_back(int64_t{int32_t(word)} * (int64_t{1} << word % 32));
  check_sort(gpu, wide, {}, std::identity());
}

TEST_CASE("keys sort alone or with any plain struct, and arguments that disagree are refused") {
  struct Record {
    int16_t x, y, z;
  };
  const Device& gpu = device();
  Buffer keys(gpu, std::vector{3, -1, 2}), alone(gpu, std::vector{0, -7, 5, -7});
  Buffer records(gpu, std::vector<Record>{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}});
  Stream stream(gpu);
  CHECK_THROWS_WITH(sort_by_key(stream, alone, records), "sort_by_key: the buffer of values has 3 elements, not 4");
  CHECK_THROWS_WITH(sort(stream, alone, {.bits = 8}), "sort: only unsigned keys can be sorted by fewer bits");
  CHECK_THROWS_WITH(sort(stream, alone, {.bits = 33}), "sort: the keys have 32 bits, not 33");
  sort(stream, alone);
  sort_by_key(stream, keys, records);
  stream.submit();
  CHECK(alone.download() == std::vector{-7, -7, 0, 5});
  CHECK(records.as<int16_t>().download() == std::vector<int16_t>{4, 5, 6, 7, 8, 9, 1, 2, 3});
}

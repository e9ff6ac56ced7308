#include <cstring>
#include <random>

#include "helpers.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

struct Record {
  uint8_t tag[4];
  int16_t pair[2];
  uint64_t wide;
};
SPVDSL_STRUCT(Record, tag, pair, wide);

constexpr uint32_t bytes_in_all = 192, first_byte = 48, bytes_viewed = 100;

enum class Home { buffer, address, shared, local };

/// Sees bytes 48 to 147 of an array of T as U, and reverses those. Indices come from memory, so nothing folds.
template <class T, class U>
void check_reversal(Home home, bool writes = true) {
  CAPTURE(sizeof(T), sizeof(U), home);
  constexpr uint32_t length = bytes_in_all / sizeof(T), count = bytes_viewed / sizeof(T) * sizeof(T) / sizeof(U);
  const Kernel kernel({}, [&](UInt first, Span<T> buffer, Ptr<T> address, Span<U> seen, Span<uint32_t> size) {
    const auto reverse = [&](Span<T> array) {
      const Span<U> view = reinterpret<U>(array.subspan(first, bytes_viewed / sizeof(T)));
      size[0] = view.size();
      for_(0, view.size(), [&](UInt i) { seen[i] = view[i]; });
      if (writes) for_(0, view.size(), [&](UInt i) { view[i] = seen[count - 1 - i]; });
    };
    const auto through = [&](Span<T> copy) {
      for_(0, length, [&](UInt i) { copy[i] = buffer[i]; });
      reverse(copy);
      for_(0, length, [&](UInt i) { buffer[i] = copy[i]; });
    };
    if (home == Home::buffer) reverse(buffer);
    if (home == Home::address) reverse(Span<T>(address, length));
    if (home == Home::shared) through(Shared<T>(length));
    if (home == Home::local) through(Array<T>(length));
  });
  // No byte has its second bit set, so no float is a NaN, and each has its fifth, so none is denormal.
  std::vector<uint8_t> bytes(bytes_in_all);
  std::mt19937 random(1);
  for (uint8_t& each : bytes) each = (random() & 0xbf) | 0x08;
  Buffer<uint8_t> data(device(), bytes);
  Buffer<U> seen(device(), count);
  Buffer<uint32_t> size(device(), 1);
  Buffer<T> typed = data.as<T>();
  device().run(kernel, Groups(1), first_byte / sizeof(T), typed, typed, seen, size);

  CHECK(size.download()[0] == count);
  CHECK(std::memcmp(seen.template as<uint8_t>().download().data(), &bytes[first_byte], count * sizeof(U)) == 0);
  std::vector<uint8_t> expected = bytes;
  for (size_t i = 0; writes && i < count; ++i) {
    std::memcpy(&expected[first_byte + i * sizeof(U)], &bytes[first_byte + (count - 1 - i) * sizeof(U)], sizeof(U));
  }
  CHECK(data.download() == expected);
}

/// What a launch throws, and what its buffer then holds.
struct Outcome {
  std::string fault;
  Ints values;
};

Outcome outcome_of(const Kernel<void(UInt, UInt, Span<int>)>& kernel, uint32_t a, uint32_t b,
                   const RunOptions& options = {}) {
  Buffer<int> values(device(), 16);
  try {
    device().run(kernel, options, Groups(1), a, b, values);
  } catch (const KernelFault& fault) {
    return {fault.what(), values.download()};
  }
  return {"", values.download()};
}

}  // namespace

TEST_CASE("a reinterpreted subspan has the bytes that memcpy gives, in any memory") {
  check_reversal<float, vec4>(Home::buffer);
  check_reversal<vec4, vec3>(Home::buffer);
  check_reversal<uint8_t, uvec2>(Home::address);
  check_reversal<float, vec4>(Home::shared);
  check_reversal<vec4, vec3>(Home::shared);
  check_reversal<uint32_t, Record>(Home::shared);
  check_reversal<half, uvec2>(Home::local);
  check_reversal<uvec2, uint8_t>(Home::shared, false);
}

TEST_CASE("the parts of a reinterpreted shared array are references") {
  const Function add_to = [](Int& part, Span<ivec2> pairs, UInt i) { part += pairs[i].y; };
  CHECK(transform(Ints{0, 1, 2, 3, 4, 5, 6, 7}, [&](Span<int> v) {
          const Shared<int> tile(8);
          for_(0, 8, [&](UInt i) { tile[i] = v[i]; });
          const Span<ivec4> quads = reinterpret<ivec4>(tile);
          quads[v[1]]["wx"] = IVec2(70, 40);
          add_to(quads[0][v[2]], reinterpret<ivec2>(quads.last(1)), 1);
          for (Int& each : reinterpret<int>(quads).first(2)) each -= 5;
          for_(0, 8, [&](UInt i) { v[i] = tile[i]; });
        }) == Ints{-5, -4, 72, 3, 40, 5, 6, 70});
}

TEST_CASE("a reinterpreted subspan is checked against its own length, and must be aligned") {
  const bool is_shared = GENERATE(false, true);
  const Kernel kernel({}, [&](UInt offset, UInt i, Span<int> v) {
    const Span<int> array = is_shared ? Span<int>(Shared<int>(16)) : v;
    for (Int& each : array.first(16)) each = 0;
    auto& quad = reinterpret<ivec4>(array.subspan(offset, 11))[i / 8];
    if_(i != 99, [&] { quad[i % 8] = 1; });
    for_(0, 16, [&](UInt k) { v[k] = array[k]; });
  });
  Ints one(16);
  one[4 + 4 + 3] = 1;
  CHECK(outcome_of(kernel, 4, 8 + 3).values == one);
  CHECK(outcome_of(kernel, 4, 99).fault == "");
  for (const auto& [offset, i, words] : {std::tuple{4U, 16U, "index 2 is out of range for a length of 2"},
                                         {4U, 5U, "index 5 is out of range for a length of 4"},
                                         {0U, 0xfffffff8U, "out of range for a length of 2"},
                                         {12U, 8U, "out of range"}}) {
    const Outcome outcome = outcome_of(kernel, offset, i);
    CHECK_THAT(outcome.fault, ContainsSubstring(words));
    CHECK(outcome.values == Ints(16));
  }
  for (const bool checked : {true, false}) {
    CHECK_THAT(outcome_of(kernel, 2, 0, {.checked = checked}).fault,
               ContainsSubstring("subspan is 2, and must be a multiple of 4"));
  }
}

TEST_CASE("reinterpreted views work in the arms of select, and with 64-bit indices") {
  const auto body = [](Span<int> v) {
    const Shared<int> tile(4);
    for_(0, 4, [&](UInt k) { tile[k] = v[k]; });
    const Span<ivec2> pairs = reinterpret<ivec2>(tile), row = reinterpret<ivec2>(v.subspan(v[2]));
    for_(UInt64(0), UInt64(3), [&](UInt64 i) { v[4 + i] = select(i < 2, pairs[i].y + 10 * row[0].x, -1); });
  };
  CHECK(transform(Ints{0, 1, 2, 3, 0, 0, 0}, body) == Ints{0, 1, 2, 3, 21, 23, -1});
  CHECK(transform(Ints{0, 1, 2, 3, 0, 0, 0}, body, {.indexing_64bit = true}) == Ints{0, 1, 2, 3, 21, 23, -1});
  native(Kernel({}, body));
}

TEST_CASE("an offset that is far out of range does not wrap into a reinterpreted buffer") {
  const Kernel kernel(
      {}, [](UInt offset, UInt i, Span<int> v) { reinterpret<int>(reinterpret<ivec4>(v).subspan(offset, 1))[i] = 1; });
  CHECK(outcome_of(kernel, 2, 1).values[9] == 1);
  CHECK_THAT(outcome_of(kernel, 1U << 30, 1).fault, ContainsSubstring("out of range"));
}

TEST_CASE("the sanitizer sees a race between two views of a shared array, and only where they overlap") {
  const Kernel kernel({.workgroup = {2}}, [](UInt word, UInt, Span<int> v) {
    const Shared<int> tile(8);
    if_(local_id().x == 0, [&] { reinterpret<ivec4>(tile)[1].y = 1; }).else_([&] { tile[word] = 2; });
    workgroup_barrier();
    if_(local_id().x == 0, [&] { v[0] = tile[5]; });
  });
  CHECK(outcome_of(kernel, 4, 0, {.sanitize = true}).fault == "");
  CHECK_THAT(outcome_of(kernel, 5, 0, {.sanitize = true}).fault, ContainsSubstring("race"));
}

TEST_CASE("a reinterpretation that cannot be right is refused while tracing") {
  const std::pair<std::function<void(Span<int>)>, const char*> cases[] = {
      {[](Span<int> v) { reinterpret<vec4>(v.subspan(6)); }, "is 6, and must be a multiple of 4"},
      {[](Span<int>) { reinterpret<vec4>(Shared<int>(7))[1]; }, "index 1 is out of range"},
      {[](Span<int>) { reinterpret<uint8_t>(Shared<int>(4))[0] = 1; }, "narrower type"},
      {[](Span<int> v) { reinterpret<vec<half, 2>>(Shared<int>(4))[v[0]].y = 1; }, "narrower type"},
      {[](Span<int>) { atomic_add(reinterpret<int>(Shared<float>(4))[0], 1); }, "takes no atomics"},
      {[](Span<int>) { reinterpret<int>(Shared<Record>(4)); }, "must hold numbers"},
  };
  for (const auto& [body, words] : cases) CHECK_THAT(trace_error(body), ContainsSubstring(words));
  CHECK_THROWS_WITH(Kernel({}, [](ResourceArray<Span<int>, 2> each) { reinterpret<float>(each[1]); }),
                    ContainsSubstring("ResourceArray"));
}

// Narrow integers with host integers, and host integers shifted: each expression runs on the host and on the device.
#include "dsl/helpers.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

using Longs = std::vector<int64_t>;

/// `expressions(a, b, keep)` calls `keep` with each result. It runs on each pair of inputs, in types A and B.
template <class A, class B, class F>
void check_against_host(const Longs& firsts, const Longs& seconds, const F& expressions) {
  Longs wanted;
  for (const int64_t a : firsts) {
    for (const int64_t b : seconds) {
      wanted.insert(wanted.end(), {a, b});
      expressions(static_cast<A>(a), static_cast<B>(b), [&](auto x) { wanted.push_back(static_cast<int64_t>(x)); });
    }
  }
  const auto pairs = static_cast<uint32_t>(firsts.size() * seconds.size());
  const auto each = static_cast<uint32_t>(wanted.size() / pairs);
  Longs given = wanted;
  for (size_t i = 0; i < given.size(); ++i) given[i] += i % each >= 2 ? 1 : 0;
  const auto traced = [&](Span<int64_t> all) {
    const Span<int64_t> mine = all.subspan(local_id().x * each, each);
    uint32_t next = 2;
    expressions(Var<A>(mine[0]), Var<B>(mine[1]), [&](const auto& x) { mine[next++] = Int64(x); });
  };
  CHECK(transform(given, traced, {.workgroup = {pairs}}) == wanted);
}

enum Bias { nibble_bias = 8 };

template <class T>
void check_narrow_type() {
  check_against_host<T, T>({0, 3, 100, 0x80, 0xff, 0x8000, -1}, {1, 0xf3}, [](auto a, auto b, const auto& keep) {
    using Narrow = decltype(a);
    using std::abs, std::max, std::min;
    keep((a & 15) - 8), keep((a & 3) << 8), keep(8 - a), keep(a * 300), keep(a + -129), keep(a / -3), keep(a % 1000);
    keep(a ^ -1), keep(a | 0x10000), keep(a >> 20), keep(a - nibble_bias), keep(a - 8U), keep(a * int64_t{1 << 30});
    keep((a >> 4) - (b >> 4)), keep((a & 15) * b), keep(b - (a & 15)), keep(-(a & 15)), keep(~(a & 15));
    keep((a & 0xff) * 0x9e3779b1), keep((a & 3) << (b & 15)), keep(abs(a - 8)), keep(max(a - 8, b - 8));
    keep(min(a + 10, 255)), keep(a > -1), keep(a < 300), keep(a == 256), keep(-1 != a), keep(a - 8 < b);

    Narrow changed = a + 200;
    keep(changed);
    changed = (a & 15) | (b << 4), keep(changed);
    changed += 300, keep(changed);
    changed /= -3, keep(changed);
    changed &= ~3, keep(changed);
    changed -= b & 15, keep(changed);
    changed >>= 5, keep(changed);
    changed = min(a + 10, 100), keep(changed);

    auto wide = a + 1;
    wide *= 1000, keep(wide);
    wide = b, ++wide, keep(wide);  // NOLINT(bugprone-signed-char-misuse): the sign is meant to extend.
  });
}

}  // namespace

TEST_CASE("a narrow integer with a host integer gives what C++ gives") {
  check_narrow_type<uint8_t>();
  check_narrow_type<int8_t>();
  check_narrow_type<uint16_t>();
  check_narrow_type<int16_t>();
}

TEST_CASE("a shifted host integer keeps its own type") {
  const auto shifts = [](auto n, auto word, const auto& keep) {
    keep(uint64_t{1} << (n + n)), keep((uint64_t{1} << (n + n)) - 1), keep(int64_t{-256} >> n), keep(1ULL << 40 >> n);
    keep(-256 >> n), keep(0x80000000 >> n), keep(1 << n), keep(uint8_t{255} << (n / 2));
    keep(word & (1U << n)), keep(word & ~(1 << n)), keep(word | ((1 << (n / 2)) - 1));
  };
  check_against_host<uint32_t, uint32_t>({0, 5, 20, 31}, {0xfff0f0f0}, shifts);
  check_against_host<uint8_t, int32_t>({0, 5, 20, 31}, {-7}, [](auto n, auto word, const auto& keep) {
    keep(uint64_t{1} << n << n), keep(-256 >> n), keep(1 << n), keep(word ^ (1 << n));
  });
  check_against_host<int32_t, int32_t>({0, 31}, {-7}, [](auto n, auto word, const auto& keep) {
    keep(0x80000000 >> n), keep(uint64_t{3} << n);
    word ^= 1U << n, keep(word);
  });
}

TEST_CASE("what a shift or a narrow integer gave converts back where its source is wanted") {
  const Words got = transform(Words{3, 0xa7, 0, 0, 0, 0, 0, 0, 0}, [](Span<uint32_t> v) {
    const UInt n = v[0];
    const UInt8 byte(v[1]);
    const UInt mask = (1 << n) - 1;
    v[0] = 1 << n;
    v[1] = mask;
    for_(0, 1 << n, [&](UInt i) { v[2] += i; });
    atomic_or(v[3], 1 << n);
    const Function twice = [](UInt8 x) -> UInt8 { return x * 2; };
    v[4] = UInt(twice(byte >> 4));
    Array<uint8_t> bytes{byte & 15, byte};
    bytes[1] = select(n == 3, byte + 1, byte);
    v[5] = UInt(bytes[0]) + UInt(bytes[1]);
    v[6] = UInt(bitcast<int8_t>(byte ^ 1) < 0);
    v[7] = UInt(bitcast<float>(UInt16(0x4040) << 16));
    v[8] = UInt(unpack<e2m1>(byte & 0x77).size());
  });
  CHECK(got == Words{8, 7, 28, 8, 20, 7 + 0xa8, 1, 3, 2});
}

TEST_CASE("vectors of narrow integers are promoted as their components are") {
  const Ints got = transform(Ints{0x13f2a7c9, 0x01ff02fe, 0, 0, 0, 0, 0, 0}, [](Span<int> v) {
    Vec<uint8_t, 4> bytes = unpack<uint8_t>(v[0]);
    const Vec<int8_t, 4> weights = unpack<int8_t>(v[1]);
    const IVec4 centred = (bytes & 15) - 8;
    v[0] = centred.x + 10 * centred.z;
    v[1] = Int(cast<float>((bytes >> 4) - 8).w);
    v[2] = dot((bytes & 15) - 8, weights);
    v[3] = Int(pack(bytes & 15));
    v[4] = Int(all_of(bytes > -1) && bytes + 256 != 0);
    v[5] = (1 << (bytes & 7)).y;
    v[6] = (bytes - (UInt8(v[1]) & 15)).z;
    bytes = bytes + 100;
    bytes -= 1;
    v[7] = Int(bytes.x);
  });
  CHECK(got ==
        Ints{1 - 60, -7, (1 * -2) + (-1 * 2) + (-6 * -1) + (-5 * 1), 0x03020709, 1, 128, 0xf2 - 9, 0xc9 + 99 - 256});
}

TEST_CASE("the bits of a promoted integer are not cut short") {
  CHECK(transform(Floats{0x3f80, 0x4000, 40}, [](Span<float> v) {
          const Vec<uint16_t, 2> brain_floats{UInt16(v[0]), UInt16(v[1])};
          const Vec2 decoded = bitcast<float>(brain_floats << 16);
          v[0] = decoded.x;
          v[1] = decoded.y;
          v[2] = Float(unpack<uint16_t>(uint64_t{1} << UInt(v[2])).z);
        }) == Floats{1, 2, 256});
}

TEST_CASE("a promoted integer converts back when a Function returns it early") {
  const Function mask = [](const UInt& n) -> UInt {
    return_if(n < 32, (1 << n) - 1);
    return ~0U;
  };
  const Function next = [](const UInt8& byte) -> UInt8 {
    if_(byte > 3, [&] { return_(byte + 1); });
    return byte - 1;
  };
  CHECK(transform(Words{3, 255}, [&](Span<uint32_t> v) {
          v[0] = mask(v[0]);
          v[1] = UInt(next(UInt8(v[1])));
        }) == Words{7, 0});
}

TEST_CASE("narrow integers of one type stay in it") {
  CHECK(transform(Ints{200, 0}, [](Span<int> v) {
          const UInt8 byte(v[0]);
          v[0] = Int(byte + byte);
          v[1] = Int(byte + uint8_t{100});
        }) == Ints{144, 44});
}

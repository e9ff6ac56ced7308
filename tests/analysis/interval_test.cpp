#include "spvdsl/analysis/interval.hpp"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <functional>
#include <optional>
#include <random>
#include <vector>

using spvdsl::detail::analysis::Interval;
using spvdsl::detail::analysis::Order;

namespace {

/// An interval, and some values that were put into it.
struct Sample {
  Interval interval;
  std::vector<uint64_t> values;
};

class IntervalMaker {
 public:
  explicit IntervalMaker(unsigned bits) : bits_(bits), mask_(UINT64_MAX >> (64 - bits)) {}

  int64_t as_signed(uint64_t value) const { return static_cast<int64_t>(value << (64 - bits_)) >> (64 - bits_); }

  /// Most start near zero or the sign bit, where the two readings wrap.
  Sample next() {
    const uint64_t anchors[] = {0, 0, (mask_ / 2) + 1, random_()};
    const uint64_t step = uint64_t{1} << (random_() % 3 == 0 ? random_() % 4 : 0);
    const uint64_t first = (anchors[random_() % 4] + (random_() % 9) - 3) * step;
    const uint64_t count = random_() % 4 == 0 ? (random_() & mask_) >> (random_() % bits_) : random_() % 5;
    Sample made{Interval::between(bits_, first / step, (first / step) + count).times(Interval::exactly(bits_, step))};
    for (const uint64_t at : {uint64_t{0}, count, count / 2, random_() % std::max<uint64_t>(count, 1)})
      made.values.push_back((first + (at * step)) & mask_);
    return made;
  }

 private:
  unsigned bits_;
  uint64_t mask_;
  std::mt19937_64 random_{bits_};
};

bool holds(Order order, auto a, auto b) {
  const bool results[] = {a == b, a != b, a<b, a <= b, a> b, a >= b};
  return results[static_cast<int>(order)];
}

}  // namespace

TEST_CASE("an operation on intervals holds the result for any values in them") {
  const unsigned bits = GENERATE(8, 16, 32, 64);
  IntervalMaker maker(bits);
  std::vector<std::string> failures;
  for (int round = 0; round < 3000 && failures.empty(); ++round) {
    const Sample left = maker.next(), right = maker.next();
    const Interval &x = left.interval, &y = right.interval;
    for (size_t pair = 0; pair < 16; ++pair) {
      const uint64_t a = left.values[pair / 4], b = right.values[pair % 4];
      const int64_t signed_a = maker.as_signed(a), signed_b = maker.as_signed(b);
      const auto expect = [&](const char* name, const Interval& interval, uint64_t value) {
        if (!interval.contains(value))
          failures.push_back(name + (" of " + std::to_string(a) + ", " + std::to_string(b)));
      };
      const auto expect_undefined = [&](const char* name, const Interval& interval) {
        if (!interval.is_all()) failures.emplace_back(name);
      };
      if (a < x.unsigned_min() || a > x.unsigned_max() || signed_a < x.signed_min() || signed_a > x.signed_max())
        failures.push_back("bounds of " + std::to_string(a));
      for (const uint64_t either : {a, b}) {
        expect("join", x.join(y), either);
        expect("widen", x.widen(y), either);
      }
      if (y.contains(a)) expect("meet", x.meet(y), a);
      for (int i = 0; i < 6; ++i) {
        const auto order = static_cast<Order>(i);
        if (holds(order, a, b)) expect("where", x.where(order, false, y), a);
        if (holds(order, signed_a, signed_b)) expect("signed where", x.where(order, true, y), a);
      }
      expect("plus", x.plus(y), a + b);
      expect("negative", x.negative(), 0 - a);
      expect("complement", x.complement(), ~a);
      expect("times", x.times(y), a * b);
      expect("and", x.bit_and(y), a & b);
      expect("or", x.bit_or(y), a | b);
      expect("xor", x.bit_xor(y), a ^ b);
      expect("smaller", x.smaller(y, false), std::min(a, b));
      expect("larger", x.larger(y, false), std::max(a, b));
      expect("signed smaller", x.smaller(y, true), std::min(signed_a, signed_b));
      expect("signed larger", x.larger(y, true), std::max(signed_a, signed_b));
      for (const unsigned to : {8, 16, 32, 64}) {
        expect("resized", x.resized(to, false), a);
        expect("signed resized", x.resized(to, true), signed_a);
      }
      if (b == 0) {
        expect_undefined("division by zero", x.divided_by(y, false).meet(x.divided_by(y, true)));
        expect_undefined("remainder by zero", x.remainder(y, false));
      } else {
        expect("quotient", x.divided_by(y, false), a / b);
        expect("remainder", x.remainder(y, false), a % b);
        if (signed_b != -1) expect("signed quotient", x.divided_by(y, true), signed_a / signed_b);
        if (signed_b != -1) expect("signed remainder", x.remainder(y, true), signed_a % signed_b);
      }
      if (b >= bits) {
        expect_undefined("a shift too far", x.shifted_left(y).meet(x.shifted_right(y, false)));
      } else {
        expect("left shift", x.shifted_left(y), a << b);
        expect("right shift", x.shifted_right(y, false), a >> b);
        expect("signed right shift", x.shifted_right(y, true), signed_a >> b);
      }
    }
  }
  CHECK(failures == std::vector<std::string>{});
}

TEST_CASE("intervals stay tight through the arithmetic of an index") {
  const auto exactly = [](uint64_t value) { return Interval::exactly(32, value); };
  const Interval lane = Interval::between(32, 0, 63);
  CHECK(lane.times(exactly(17)).plus(Interval::between(32, 0, 15)) == Interval::between(32, 0, 1086));
  CHECK(lane.plus(exactly(1).negative()).signed_min() == -1);
  CHECK(lane.divided_by(exactly(16), false) == Interval::between(32, 0, 3));
  CHECK(Interval::all(32).remainder(exactly(10), false) == Interval::between(32, 0, 9));
  CHECK(Interval::all(32).times(exactly(16)).where(Order::less, false, exactly(64)).unsigned_max() == 48);
  CHECK(lane.where(Order::not_equal, false, exactly(0)) == Interval::between(32, 1, 63));
  CHECK(lane.where(Order::less, true, exactly(0)).is_empty());
}

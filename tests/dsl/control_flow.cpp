#include <limits>
#include <stdexcept>

#include "dsl/helpers.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

/// Counts, on the device, that it was evaluated.
Bool noted(Int& counter, const Bool& result) {
  counter += 1;
  return result;
}

void recurse(const Int& n) {
  if_(n > 0, [&] { recurse(n - 1); });
}

}  // namespace

TEST_CASE("&& and || evaluate their right side only when it is reached") {
  const int a = GENERATE(0, 1), b = GENERATE(0, 1);
  const bool host = a != 0;
  const Ints result = transform(Ints{a, b, 0, 0, 0, 0, 0, 0, 0, 0}, [&](Span<int> v) {
    const Bool first = v[0] != 0, second = v[1] != 0;
    v[2] = Int(first && noted(v[3], second));
    v[4] = Int(first || noted(v[5], second));
    v[6] = Int(host && noted(v[7], second));
    v[8] = Int((first && second) || (!first && noted(v[9], !second) && true));
  });
  CHECK(result == Ints{a, b, a && b, a, a || b, !a, a && b, a, a == b, !a});
}

TEST_CASE("&& branches only where its right side could do harm") {
  const auto branches = [](const std::function<Bool(const Int&, const Span<int>&)>& right) {
    return count(native(Kernel({}, [&](Int x, Span<int> v) { v[0] = Int(x > 0 && right(x, v)); })),
                 spv::OpSelectionMerge);
  };
  CHECK(branches([](const Int& x, const Span<int>&) { return x * x + 1 < 9; }) == 0);
  CHECK(branches([](const Int& x, const Span<int>&) { return 9 / x > 1; }) == 1);
  CHECK(branches([](const Int& x, const Span<int>&) { return (1 << x) > 1; }) == 1);
  CHECK(branches([](const Int& x, const Span<int>& v) { return v[x] > 1; }) == 1);
}

TEST_CASE("else_if evaluates its condition only when it is reached") {
  const int x = GENERATE(0, 1, 2, 3);
  const Ints result = transform(Ints{x, 0, 0, 0}, [](Span<int> v) {
    const auto counted = [&](int which) {
      Int local = 1;
      if_(v[0] >= 0, [&] { local += 1; });
      v[which] += local;
      return v[0] == which - 1;
    };
    if_(v[0] == 0, [&] { v[1] = 10; })
        .else_if(counted(2), [&] { v[1] = 11; })
        .else_if(v[0] > 1 && counted(3), [&] { v[1] = 12; })
        .else_([&] { v[1] = 13; });
  });
  CHECK(result == Ints{x, 10 + x, x >= 1 ? 2 : 0, x >= 2 ? 2 : 0});
}

TEST_CASE("select evaluates a lambda only when it is chosen, and a value always") {
  const int x = GENERATE(0, 1);
  const Ints result = transform(Ints{x, 0, 0, 0, 0, 0}, [](Span<int> v) {
    v[1] = select(v[0] == 1, [&] { return Int(noted(v[2], true)) + 4; }, 7);
    v[3] = Int(select(v[0] == 1, noted(v[4], true), false));
    v[5] = select(v[0] == 1, 2, [&] { return IVec2(8, 9); }).y + select(v[0] == 1, 10, 20);
  });
  CHECK(result == Ints{x, x ? 5 : 7, x, x, 1, x ? 12 : 29});
}

TEST_CASE("switch_ does not fall through, and break_ in it leaves the loop") {
  CHECK(transform(Ints(7), [](Span<int> v) {
          for_(0, 7, [&](Int i) {
            const Int bonus = i * 100;
            switch_(i - 1)
                .case_(-1, [&] { v[i] = 1; })
                .case_({0, 2}, [&, bonus] { v[i] = 2 + bonus; })
                .case_(3, [&] { continue_(); })
                .case_(4, [&] { break_(); })
                .default_([&] { v[i] = 3; });
            v[i] += 10;
          });
        }) == Ints{11, 112, 13, 312, 0, 0, 0});
  CHECK_THAT(
      trace_error([](Span<int> v) { switch_(v[0]).case_(1, [&] { v[0] = 0; }).case_({2, 1}, [&] { v[0] = 1; }); }),
      ContainsSubstring("case 1 appears twice"));
}

TEST_CASE("for_ reads its bounds once, excludes the end and hands out a copy of the index") {
  CHECK(transform(Ints{3, 0}, [](Span<int> v) {
          for_(0, v[0], [&](Int i) {
            v[0] += 1;
            v[1] = v[1] * 10 + i + 1;
            i = 100;
          });
        }) == Ints{6, 123});
}

TEST_CASE("for_ counts down with a negative step, and never wraps around") {
  CHECK(transform(Ints{5, -2, 0, 0, 0, 0, 0, 0}, [](Span<int> v) {
          const auto digits = [&](int slot) { return [&, slot](auto i) { v[slot] = v[slot] * 10 + Int(i % 10); }; };
          for_(v[0], 1, -1, digits(2));
          for_(UInt(v[0]), 0, -2, digits(3));
          for_(v[0], 0, v[1], digits(4));
          for_(1, v[0], -v[1], digits(5));
          for_(UInt8(v[0]) + 200, 255, 31, digits(6));
          for_(UINT32_MAX - 4, UINT32_MAX, 3, [&](UInt i) { digits(7)(i); });
        }) == Ints{5, -2, 5432, 531, 531, 13, 56, 14});
  CHECK_THAT(trace_error([](Span<int> v) { for_(0, 4, 0, [&](Int i) { v[i] = 0; }); }), ContainsSubstring("step"));
}

TEST_CASE("while_ tests its condition on each pass, and jumps leave the innermost loop") {
  CHECK(transform(Ints{27, 0, 0, 1}, [](Span<int> v) {
          Int n = v[0];
          while_([&] { return n != 1 && v[1] < 1000; },
                 [&] {
                   n = select(n % 2 == 0, n / 2, 3 * n + 1);
                   v[1]++;
                 });
          for_(0, 4, [&](Int i) {
            continue_if(i == 1);
            Int j;
            while_([] { return true; },
                   [&] {
                     break_if(j > i);
                     v[2] += 1;
                     ++j;
                   });
          });
          return_if(v[3] == 1);
          v[3] = 99;
        }) == Ints{27, 111, 8, 1});
}

TEST_CASE("unroll hints reach the module") {
  const Words words = native(Kernel({}, [](Span<int> v) {
    for_(0, 4, [&](Int i) { v[i] = i; }, {.unroll = Unroll::always});
    while_([&] { return v[0] < 9; }, [&] { v[0] += 2; }, {.unroll = Unroll::never});
  }));
  const std::vector<Words> loops = instructions(words, spv::OpLoopMerge);
  REQUIRE(loops.size() == 2);
  CHECK(loops[0][2] == spv::LoopControlUnrollMask);
  CHECK(loops[1][2] == spv::LoopControlDontUnrollMask);
}

TEST_CASE("a jump with nowhere to go is an error") {
  const std::string message = trace_error([](Span<int> v) { break_if(v[0] > 0); });
  CHECK_THAT(message, ContainsSubstring(line_of(__LINE__ - 1)) && ContainsSubstring("for_ or while_"));
  const Function leave = [] { continue_(); };
  CHECK_THAT(trace_error([&](Span<int>) { for_(0, 2, [&](Int) { leave(); }); }), ContainsSubstring("for_ or while_"));
  CHECK_THAT(trace_error([](Span<int> v) { return_(v[0]); }), ContainsSubstring("returns nothing"));
}

TEST_CASE("a body that only returns from its lambda is an error") {
  const std::string message = trace_error([](Span<int> v) { if_(v[0] > 0, [&] { return; }); });
  CHECK_THAT(message, ContainsSubstring(line_of(__LINE__ - 1)) && ContainsSubstring("return_if"));
  CHECK(transform(Ints{1, 0}, [](Span<int> v) {
          if_(v[0] > 0, [] { return_(); });
          v[1] = 1;
        }) == Ints{1, 0});
}

TEST_CASE("an exception from a body reaches the caller, and may not be caught inside the kernel") {
  const auto fail = []() -> Bool { throw std::logic_error("mine"); };
  CHECK_THROWS_AS(trace_error([&](Span<int> v) { for_(0, 2, [&](Int) { if_(v[0] > 0, [&] { fail(); }); }); }),
                  std::logic_error);
  CHECK(transform(Ints{1}, [](Span<int> v) { v[0] += 1; }) == Ints{2});

  const std::function<void(Span<int>)> throwing[] = {
      [&](Span<int> v) { if_(v[0] > 0, [&] { fail(); }); },
      [&](Span<int> v) { v[0] > 0 && fail(); },
      [&](Span<int> v) { while_(fail, [&] { v[0] = 1; }); },
  };
  for (const auto& body : throwing) {
    const std::string message = trace_error([&](Span<int> v) {
      CHECK_THROWS_AS(body(v), std::logic_error);
      v[0] = 1;
    });
    CHECK_THAT(message, ContainsSubstring("caught inside the kernel"));
  }
}

TEST_CASE("recursion under if_ ends at the nesting limit") {
  CHECK_THAT(trace_error([](Span<int> v) { recurse(v[0]); }), ContainsSubstring("nest deeper than the limit"));
}

TEST_CASE("host state that changes in a traced loop is an error, unless it is meant") {
  const int loop = __LINE__ + 3;
  const auto counts_on_the_host = [](Span<int> v) {
    int k = 0;
    for_(0, 3, [&](Int i) { v[i] = ++k; });
  };
  CHECK_THAT(trace_error(counts_on_the_host), ContainsSubstring(line_of(loop)) && ContainsSubstring("host value"));
  CHECK(transform(Ints(3), counts_on_the_host, {.retrace_loops = false}) == Ints{1, 1, 1});

  const std::function<void(Span<int>)> others[] = {
      [](Span<int> v) {
        const Shared<int> a(4), b(4);
        const Span<int>*from = &a, *to = &b;
        for_(0, v[0], [&](Int i) {
          (*to)[i] = (*from)[i];
          std::swap(from, to);
        });
      },
      [](Span<int> v) {
        bool first = true;
        while_([&] { return v[0] > 0; },
               [&] {
                 v[0] -= 1;
                 if (std::exchange(first, false)) v[1] = 0;
               });
      },
      [](Span<int> v) {
        int outer = 0;
        for_(0, 2, [&](Int) {
          for_(0, 2, [&](Int j) { v[j] = outer; });
          ++outer;
        });
      },
      [](Span<int> v) {
        int k = 0;
        for_(0, 2, [&](Int i) { v[i] = Function([&](Int x) { return x + ++k; })(i); });
      },
  };
  for (const auto& body : others) CHECK_THAT(trace_error(body), ContainsSubstring("host value"));
}

TEST_CASE("a loop nest of depth d runs its innermost body d + 1 times, and records it once") {
  int runs = 0;
  const Words words = native(Kernel({}, [&](Span<float> v) {
    for_(0, 2, [&](Int i) {
      for_(0, 2, [&](Int j) {
        for_(0, 2, [&](Int k) {
          ++runs;
          const Shared<float> scratch(4);
          const Array<const float> table{1, 2};
          const Spec<float> scale(0, 2);
          const Function twice = [](Float x) { return x * x; };
          scratch[k] = twice(v[i]) + table[j] + scale;
          v[j] = scratch[i];
        });
      });
    });
  }));
  CHECK(runs == 4);
  CHECK(count(words, spv::OpFMul) == 1);
  CHECK(count(words, spv::OpFunction) == 2);
  CHECK(count(words, spv::OpSpecConstant) == 1);
  CHECK(count(words, spv::OpVariable) == 6);  // the buffer, scratch, table and three counters
}

TEST_CASE("a Function is called, can return early, and changes what its references name") {
  const Function step = [&](Int& state, const Int& limit, Span<const int> table) -> Int {
    state += table[0];
    return_if(state > limit, -1);
    for_(0, 3, [&](Int i) { if_(i == state, [&] { return_(i * 100); }); });
    return state;
  };
  const auto body = [&](Span<int> v) {
    Int local = 0;
    for (int i = 1; i <= 3; ++i) v[i] = step(local, 5, v);
    v[4] = step(v[5], local, v);
  };
  CHECK(transform(Ints{2, 0, 0, 0, 0, 1}, body) == Ints{2, 200, 4, -1, 3, 3});
  const Words words = native(Kernel({}, body));
  CHECK(count(words, spv::OpFunctionCall) == 4);
  // One takes a variable, and one an index into the buffer.
  CHECK(count(words, spv::OpFunction) == 1 + 2);
}

TEST_CASE("one function serves all subspans of one buffer") {
  const Function total = [&](Span<const int> values, Int& calls) {
    ++calls;
    return values[0] + values[values.size() - 1];
  };
  const auto body = [&](Span<int> v) { v[0] = total(v.subspan(v[0], 2), v[4]) + total(v.subspan(0, 4), v[4]); };
  CHECK(transform(Ints{1, 20, 300, 4000, 0}, body) == Ints{4321, 20, 300, 4000, 2});
  CHECK(count(native(Kernel({}, body)), spv::OpFunction) == 1 + 1);
}

TEST_CASE("a Function sees buffers, shared memory and Specs, but not the kernel's variables") {
  CHECK(transform(Ints{1, 0}, [](Span<int> v) {
          const Shared<int> scratch(1);
          const Spec<int> k(0, 5);
          const Function put = [&](Int x) {
            x *= k;
            scratch[0] = x;
          };
          put(v[0]);
          v[1] = scratch[0];
        }) == Ints{1, 5});
  CHECK_THAT(trace_error([](Span<int> v) {
               const Int local = v[0];
               Function([&](Int x) { return x + local; })(1);
             }),
             ContainsSubstring("pass it as an argument"));
  CHECK_THAT(trace_error([](Span<int> v) {
               const Function<Int(Int)> self = [&](Int x) { return self(x); };
               v[0] = self(1);
             }),
             ContainsSubstring("cannot call itself"));
}

namespace {

/// Runs for_ from each value to each other, by each step, and compares the indices with those of a wider type.
template <class T>
void check_loops_near_the_edges() {
  constexpr int64_t low = std::numeric_limits<T>::min(), high = std::numeric_limits<T>::max();
  const std::vector<int64_t> bounds{low, low + 2, high / 3, high - 5, high - 1, high};
  constexpr int most_passes = 9;
  const auto digest = [](int64_t begin, int64_t end, int64_t step) {
    int64_t sum = 0;
    for (int64_t i = begin, n = 0; (step > 0 ? i < end : i > end) && n < most_passes; i += step, ++n)
      sum = sum * 3 + i + 1;
    return sum;
  };
  const auto traced_digest = [&](const auto& begin, const auto& end, const auto& step) {
    Int64 sum;
    Int passes;
    for_(begin, end, step, [&](Var<T> i) {
      sum = sum * 3 + Int64(i) + 1;
      ++passes;
      continue_if(passes < most_passes);
      break_();
    });
    return sum;
  };
  for (const int64_t step : {int64_t{2}, int64_t{3}, high / 2 + 1, high, int64_t{-2}, -(high / 2)}) {
    std::vector<int64_t> given, wanted;
    for (const int64_t begin : bounds) {
      for (const int64_t end : bounds) {
        given.insert(given.end(), {begin, end, step, 0});
        wanted.insert(wanted.end(), {digest(begin, end, step), digest(begin, high, step), digest(begin, low + 1, step),
                                     step < low ? 0 : digest(begin, end, step)});
      }
    }
    const auto traced = [&](Span<int64_t> all) {
      const Span<int64_t> v = all.subspan(local_id().x * 4, 4);
      const Var<T> begin(v[0]), end(v[1]), traced_step(v[2]);
      v[0] = traced_digest(begin, end, step);
      v[1] = traced_digest(begin, high, step);
      v[2] = traced_digest(begin, low + 1, step);
      if (step >= low) v[3] = traced_digest(begin, end, traced_step);
    };
    CAPTURE(low, high, step);
    CHECK(transform(given, traced, {.workgroup = {36}}) == wanted);
  }
}

}  // namespace

TEST_CASE("for_ ends where its next index would pass the edge of its type") {
  check_loops_near_the_edges<uint32_t>();
  check_loops_near_the_edges<int32_t>();
  check_loops_near_the_edges<uint8_t>();
  check_loops_near_the_edges<int16_t>();
  CHECK(transform(std::vector<uint64_t>{~uint64_t{0} - 4, ~uint64_t{0}, 0}, [](Span<uint64_t> v) {
          for_(v[0], v[1], 3, [&] {
            ++v[2];
            break_if(v[2] == 9);
          });
        })[2] == 2);
}

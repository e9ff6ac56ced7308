// A host variable that a traced body changes, and later code uses.
#include <optional>
#include <random>

#include "dsl/helpers.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

using KernelBody = std::function<void(Span<int>)>;

/// `line` is that of the body that makes the change.
void check_refused(int line, const KernelBody& body) {
  CAPTURE(line);
  CHECK_THAT(trace_error(body),
             Catch::Matchers::StartsWith(line_of(line) + ":") && ContainsSubstring("changes a host variable"));
}

}  // namespace

TEST_CASE("each kind of body is refused if it changes a host variable that is used later") {
  check_refused(__LINE__ + 2, [](Span<int> v) {
    int sign = 1;
    if_(v[0] < 0, [&] { sign = -1; });
    v[0] *= sign;
  });
  check_refused(__LINE__ + 2, [](Span<int> v) {
    int k = 0;
    if_(v[0] < 0, [&] { v[1] = 0; }).else_if(v[0] > 9, [&] { v[1] = 1; }).else_([&] { k = 2; });
    v[k] = 1;
  });
  check_refused(__LINE__ + 2, [](Span<int> v) {
    bool found = false;
    switch_(v[0]).case_(1, [&] { found = true; }).default_([&] { v[1] = 0; });
    if (found) v[0] = 1;
  });
  check_refused(__LINE__ + 2, [](Span<int> v) {
    int count = 0;
    for_(0, v[0], [&] { ++count; });
    v[1] = v[1] / count;
  });
  check_refused(__LINE__ + 2, [](Span<int> v) {
    int steps = 0;
    while_([&] { return v[0] > 1; }, [&] { v[0] /= 2, ++steps; });
    v[1] = steps;
  });
  check_refused(__LINE__ + 2, [](Span<int> v) {
    int misses = 0;
    v[0] = select(v[0] > 0, 1, [&] { return v[++misses]; });
    v[1] = misses;
  });
  check_refused(__LINE__ + 6, [](Span<int> v) {
    int sign = 1;
    const Function flip = [&](Int x) {
      return_if(x > 0);
      sign = -1;
    };
    flip(v[0]);
    v[0] *= sign;
  });
}

TEST_CASE("the change is found wherever it is used, and blamed on the innermost body") {
  check_refused(__LINE__ + 3, [](Span<int> v) {
    int sign = 1, bias = 3;
    if_(v[1] < 0, [&] { v[1] = bias; });
    if_(v[0] < 0, [&] { sign = -1; });
    for_(0, 4, [&](Int i) { if_(i > bias, [&] { v[i] *= sign; }); });
  });
  check_refused(__LINE__ + 3, [](Span<int> v) {
    for_(0, 4, [&](Int i) {
      int sign = 1;
      if_(v[i] < 0, [&] { sign = -1; });
      v[i] *= sign;
    });
  });
  check_refused(__LINE__ + 3, [](Span<int> v) {
    bool any = false;
    for_(0, 4, [&](Int i) {  //
      if_(v[i] < 0, [&] { any = true; });
    });
    v[0] = Int(any ? 1 : 0);
  });
  check_refused(__LINE__ + 2, [](Span<int> v) {
    int scale = 1;
    if_(v[0] < 0, [&] { scale = 2; }).else_([&] { v[0] = select(v[1] > 0, [&] { return v[1] * scale; }, 0); });
  });
  const std::string message = trace_error([](Span<int> v) {
    int sign = 1;
    if_(v[0] < 0, [&] { sign = -1; });
    v[0] *= sign;
  });
  CHECK_THAT(message, ContainsSubstring("used later, at " + line_of(__LINE__ - 2)));
}

TEST_CASE("the change is found if a later body puts the first value back") {
  check_refused(__LINE__ + 2, [](Span<int> v) {
    int sign = 1;
    if_(v[0] < 0, [&] { sign = -1; }).else_([&] { sign = 1; });
    v[0] *= sign;
  });
  check_refused(__LINE__ + 2, [](Span<int> v) {
    int k = 0;
    switch_(v[0]).case_(1, [&] { k = 5; }).case_(2, [&] { k = 6; }).default_([&] { k = 0; });
    v[0] = k;
  });
}

TEST_CASE("the change is found in a body that is the first to ask for a table, a Spec or a view") {
  check_refused(__LINE__ + 3, [](Span<int> v) {
    const auto lookup = [&]() -> Int { return Array<const int>{4, 5}[coherent(v)[1]] + Spec<int>(0, 1); };
    int sign = 1;
    if_(v[0] < 0, [&] { sign = -1, v[2] = lookup(); });
    v[0] = sign * lookup();
  });
}

TEST_CASE("the change may be to a container, a pointer or a text, or make later code throw") {
  check_refused(__LINE__ + 2, [](Span<int> v) {
    std::vector<int> weights{1, 2};
    if_(v[0] < 0, [&] { weights[1] = 5; });
    v[0] *= weights[1];
  });
  check_refused(__LINE__ + 3, [](Span<int> v) {
    Int a, b;
    Int* chosen = &a;
    if_(v[0] < 0, [&] { chosen = &b; });
    *chosen = 1;
    v[0] = a - b;
  });
  check_refused(__LINE__ + 2, [](Span<int> v) {
    const char* word = "small";
    if_(v[0] > 9, [&] { word = "large"; });
    print("{}", word);
  });
  check_refused(__LINE__ + 2, [](Span<int> v) {
    std::optional<int> limit;
    if_(v[0] > 9, [&] { limit = 4; });
    v[0] = limit.value();
  });
}

TEST_CASE("retrace_loops = false lets a kernel consume host state, and runs it once") {
  int runs = 0;
  const auto numbered = [&](Span<int> v) {
    ++runs;
    int next = 1;
    if_(v[0] > 0, [&] { v[next++] = 5; });
    v[next++] = 6;
  };
  CHECK(transform(Ints{0, 0, 0}, numbered, {.retrace_loops = false}) == Ints{0, 0, 6});
  CHECK(runs == 1);
}

TEST_CASE("bodies may read host variables, and change those that nothing uses later") {
  CHECK(transform(Ints{2, 0, 0, 0}, [](Span<int> v) {
          int scale = 3, k = 0, statistics = 0;
          // Without the bodies these would fold, to an index out of range and a step of 0.
          Int index = -1, step = 0;
          const Array<int> local{7, 8};
          if_(v[0] > 0, [&] { index = scale - 2, step = 1, ++statistics; });
          for_(0, 2, step, [&] {
            for (k = 0; k < 2; ++k) v[1] += scale;
            if_(v[0] > 5, [&] { print("{}", scale); });
          });
          k = 2;
          v[k] = local[index] + select(v[0] > 0, [&] { return v[0] * scale; }, [&] { return IVec2(scale); }).x;
          std::vector<Int> kept;
          if_(v[0] > 0, [&] {
            kept.push_back(v[0] * scale);
            v[3] = kept.back();
          });
        }) == Ints{2, 12, 14, 6});
}

TEST_CASE("what a body declares for the whole kernel may be kept on the host and used later") {
  CHECK(transform(Ints{1, 0, 0}, [](Span<int> v) {
          std::optional<Shared<int>> scratch;
          int size = 2, calls = 0;
          const Function numbered = [&](Int x) { return select(x > 0, [&] { return x; }, 0) + ++calls; };
          const Function clamped = [&](Int& x) {
            return_if(x < size);
            x = size;
          };
          const auto lookup = [&](const Int& i) -> Int { return Array<const int>{4, 5}[i] + Spec<int>(0, size); };
          if_(v[0] > 0, [&] {
            scratch.emplace(size);
            (*scratch)[0] = lookup(0);
            clamped((*scratch)[0]);
          });
          Int nine = 9;
          clamped(nine);
          v[1] = scratch.value()[0] + lookup(1) + nine;
          v[2] = numbered(v[0]);
          v[2] += calls;
        }) == Ints{1, 11, 3});
}

TEST_CASE("a kernel may draw on a counter or a generator from outside") {
  for (uint32_t seed = 0; seed < 16; ++seed) {
    std::mt19937 random(seed), reference(seed);
    const KernelBody body = [&](Span<int> v) {
      const int coin = static_cast<int>(random() % 2);
      if_(v[0] > 0, [&] { v[1] = coin; });
      v[2] = coin;
    };
    const int first = static_cast<int>(reference() % 2);
    CHECK(transform(Ints{1, 9, 9}, body) == Ints{1, first, first});
  }
}

TEST_CASE("a kernel's lambda runs once unless a body captures one of its host variables") {
  int runs = 0, scale = 2;
  const Kernel once({}, [&](Span<int> v) {
    ++runs;
    Int sum;
    for_(0, v.size(), [&](UInt i) { if_(v[i] > 0, [&] { sum += v[i] * scale; }); });
    v[0] = sum;
  });
  CHECK(runs == 1);
}

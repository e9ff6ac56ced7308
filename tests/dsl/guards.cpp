// The everyday ways to keep an index in range read nothing outside it.
#include "dsl/helpers.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

struct Sample {
  int32_t weight;
  ivec2 place;
};
SPVDSL_STRUCT(Sample, weight, place);

constexpr uint32_t far = 1U << 28;

/// Gives what `read` gives for the indices 1, 4 and `far` into {10, 20, 30, 40}, in a checked launch.
Ints gathered(const std::function<Int(const UInt&, const Span<const int>&)>& read) {
  const Kernel kernel({.workgroup = {3}}, [&](Span<const uint32_t> ids, Span<const int> x, Span<int> y) {
    const UInt i = ids[local_id().x];
    y[local_id().x] = read(i, x);
  });
  native(kernel);
  Buffer ids(device(), Words{1, 4, far});
  Buffer x(device(), Ints{10, 20, 30, 40});
  Buffer<int> y(device(), 3);
  device().run(kernel, {.checked = true}, Groups(1), ids, x, y);
  return y.download();
}

size_t branches(const std::function<void(Span<int>)>& body) {
  return count(native(Kernel<void(Span<int>)>({}, body)), spv::OpSelectionMerge);
}

}  // namespace

TEST_CASE("select reads only the arm that it picks") {
  CHECK(gathered([](auto& i, auto& x) { return select(i < x.size(), x[i], -1); }) == Ints{20, -1, -1});
  CHECK(gathered([](auto& i, auto& x) { return select(i >= x.size(), x[0], x[i]); }) == Ints{20, 10, 10});
  CHECK(gathered([](auto& i, auto& x) { return select(i < 4, 2 * x[i] + (x[x[i] / 10] << 1), x[min(i - 1, 3)]); }) ==
        Ints{100, 40, 40});
  CHECK(gathered([](auto& i, auto& x) { return select(i < 4, x[i] + 1, [&] { return x[2]; }); }) == Ints{21, 30, 30});
  CHECK(gathered([](auto& i, auto& x) { return select(i < 2, x.subspan(1, 2)[i] + x.first(2)[i], 0); }) ==
        Ints{50, 0, 0});
}

TEST_CASE("select guards selects, && and calls within its arm") {
  CHECK(gathered([](auto& i, auto& x) { return select(i < 4, select(i % 2 == 0, 7, x[i]) + x[i], 0); }) ==
        Ints{40, 0, 0});
  CHECK(gathered([](auto& i, auto& x) { return select(i < 4, select(i > 0, [&] { return x[i]; }, 7) * 2, 0); }) ==
        Ints{40, 0, 0});
  CHECK(gathered([](auto& i, auto& x) { return select(i < 4 && x[i] > 0, Int(x[i] > 5 && x[i + 1] > 5) + x[i], 0); }) ==
        Ints{21, 0, 0});
  const Function element = [](Span<const int> x, UInt i) -> Int { return x[i]; };
  const Function twice = [](Int value) { return value * 2; };
  CHECK(gathered([&](auto& i, auto& x) { return select(i < 4, element(x, i) + twice(x[i]), 0); }) == Ints{60, 0, 0});
}

TEST_CASE("select guards inlined functions that assign, branch and loop") {
  const auto horner = [](const Int& v) {
    Int sum = 1;
    for (const int coefficient : {2, 3}) sum = sum * v + coefficient;
    return sum;
  };
  const auto capped = [](Int v) {
    if_(v > 15, [&] { v = 15; });
    return v;
  };
  const auto sum_to = [](const Span<const int>& x, const UInt& last) {
    Int sum;
    for_(0U, 2U, [&](UInt k) { sum += x[last - k]; });
    return sum;
  };
  CHECK(gathered([&](auto& i, auto& x) { return select(i < 4, horner(x[i]), 0); }) == Ints{443, 0, 0});
  CHECK(gathered([&](auto& i, auto& x) { return select(i < 4, capped(x[i]), 0); }) == Ints{15, 0, 0});
  CHECK(gathered([&](auto& i, auto& x) { return select(i < 4, sum_to(x, i), 0); }) == Ints{30, 0, 0});
}

TEST_CASE("a loop stays out of an arm if other code uses what it assigns, or if it may be waiting") {
  CHECK(transform(Ints{0, 5, 6, 9}, [](Span<int> v) {
          Int sum, passes;
          for_(1, 3, [&](Int k) { sum += v[k], ++passes; });
          v[3] = select(v[0] > 0, sum * 2, -1);
          v[0] = passes;
        }) == Ints{2, 5, 6, -1});
  CHECK(branches([](Span<int> v) {
          Int seen;
          while_([&] { return seen == 0; }, [&] { seen = coherent(v)[0]; });
          v[2] = select(v[1] > 0, seen * 2, 0);
        }) == 0);
}

TEST_CASE("select guards shared and local arrays, tables and components") {
  CHECK(gathered([](auto& i, auto& x) {
          const Shared<int> shared(4);
          Array<int> local(4);
          const Array<const int> table{1, 2, 3, 4};
          IVec4 vector(x[0], x[1], x[2], x[3]);
          shared[local_id().x] = x[local_id().x];
          local[1] = 300;
          workgroup_barrier();
          const Int sum = select(i < 3, shared[i] + local[i] + table[i] + vector[i], 0) + select(i < 3, local[i], 0);
          local[1] = 0;
          return sum + local[i % 4];
        }) == Ints{642, 0, 0});
}

TEST_CASE("select guards structs, their members and elements behind a pointer") {
  if (!device().target().features.has(Feature::int64)) SKIP("pointers need 64-bit integers");
  const Kernel kernel({.workgroup = {2}}, [](Span<const Sample> all, Ptr<const Sample> first, Span<ivec4> y) {
    const UInt i = local_id().x * far;
    const Var<Sample> whole = select(i < all.size(), all[i], Var<Sample>(-1, IVec2(0)));
    const IVec2 place = select(i < all.size(), all[i].place["yx"] + all[i].weight, 0);
    y[local_id().x] = IVec4(whole.weight, place, select(i < all.size(), first[i].place.y, 9));
  });
  native(kernel);
  Buffer all(device(), std::vector<Sample>{{5, {6, 7}}});
  Buffer<ivec4> y(device(), 2);
  device().run(kernel, {.checked = true}, Groups(1), all, all, y);
  CHECK(y.download() == std::vector<ivec4>{{5, 12, 11, 7}, {-1, 0, 0, 9}});
}

TEST_CASE("a vector condition guards each component that is read by itself, and the rest if none picks it") {
  CHECK(gathered([](auto& i, auto& x) {
          const UVec2 at(i - 1, i);
          const IVec2 picked = select(at < x.size(), 600 / IVec2(x[at.x], x[at.y]), -1);
          return picked.x * 100 + picked.y;
        }) == Ints{6030, 1499, -101});
  CHECK(gathered([](auto& i, auto& x) { return select(BVec2(i > 3, true), 5, IVec2(x[i])).x; }) == Ints{20, 5, 5});
  // Each component of the product needs both elements.
  CHECK(gathered([](auto& i, auto& x) { return select(BVec2(i == 1, false), IVec2(x[i], x[i + 1])["yx"] * 2, 0).x; }) ==
        Ints{60, 0, 0});
}

TEST_CASE("&&, || and return_if read nothing that their condition rules out") {
  CHECK(gathered([](auto& i, auto& x) { return Int(i < x.size() && x[i] > 0); }) == Ints{1, 0, 0});
  CHECK(gathered([](auto& i, auto& x) { return Int(i >= x.size() || x[i] > 20); }) == Ints{0, 1, 1});
  CHECK(gathered([](auto& i, auto& x) { return Int(i != 0 && i < 2 && x.first(2)[i] * 2 > x[i]); }) == Ints{1, 0, 0});
  const Function padded = [](Span<const int> x, UInt i) -> Int {
    return_if(i < x.size(), 2 * x[i]);
    return -1;
  };
  CHECK(gathered([&](auto& i, auto& x) { return padded(x, i); }) == Ints{40, -1, -1});
}

TEST_CASE("a variable is read where it was given its value") {
  CHECK_THROWS_AS(gathered([](auto& i, auto& x) {
                    const Int early = x[i];
                    return select(i < x.size(), early, 0);
                  }),
                  KernelFault);
  CHECK(transform(Ints{1, 5, 0, 0}, [](Span<int> v) {
          const Int old = v[v[0]];
          v[1] = 100;
          v[2] = select(v[0] > 0, old * 2, 0);
          Array<int> local{v[0], 2};
          const Int before = local[v[0]];
          local[1] = 50;
          v[3] = select(v[0] > 0, before + local[v[0]], 0);
        }) == Ints{1, 100, 10, 52});
}

TEST_CASE("an arm's effects and subgroup operations happen whether or not it is picked") {
  CHECK(transform(Ints{0, 0, 7}, [](Span<int> v) { v[2] = select(v[0] > 0, atomic_add(v[1], 3) + v[v[0]], 1); }) ==
        Ints{0, 3, 1});
  const auto sum_in_first = [](Span<int> v) {
    const UInt t = local_id().x;
    v[t] = select(t == 0, subgroup_add(v[t]), 0);
  };
  CHECK(transform(Ints{1, 2, 3, 4}, sum_in_first, {.workgroup = {4}}) == Ints{10, 0, 0, 0});
}

TEST_CASE("select branches only for an arm that reads an element") {
  CHECK(branches([](Span<int> v) {
          const Int x = v[0];
          v[1] = select(x > 0, x * 2, x - 1);
        }) == 0);
  CHECK(branches([](Span<int> v) { v[1] = select(v[0] > 0, v[2] * 2, 0); }) == 1);
}

TEST_CASE("a long chain of selects does not nest deeper than a driver can follow") {
  const auto chain = [](Span<int> v) {
    const Int key = v[0];
    const std::function<Int(int)> from = [&](int k) {
      return k == 120 ? Int(-1) : select(key == k, v[1] + k, from(k + 1));
    };
    v[2] = from(0);
  };
  CHECK(transform(Ints{117, 1000, 0}, chain)[2] == 1117);
}

// Where C++ fixes the order of evaluation, a traced variable is read in that order.
#include <tuple>

#include "dsl/helpers.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

struct Pair {
  uint32_t first, second;
};
SPVDSL_STRUCT(Pair, first, second);

/// Gives 1, 2, 3 and so on.
UInt next(UInt& state) {
  ++state;
  return state;
}

}  // namespace

TEST_CASE("braces take each value before the next is evaluated") {
  const Words got = transform(Words(7), [](Span<uint32_t> v) {
    UInt s = v[0];
    v[0] = UVec2{s, next(s)}.x;
    v[1] = UVec3{s, s, next(s)}.y;
    v[2] = UVec4{s, 0, s, next(s)}.z;
    v[3] = Vec<uint32_t, 5>{s, s, s, s, next(s)}[3];
    v[4] = Var<Pair>{s, next(s)}.first;
    v[5] = Array<uint32_t>{s, next(s)}[0];
    v[6] = 7;
    v[6] = UVec2{v[6], next(v[6])}.x;
  });
  CHECK(got == Words{0, 1, 2, 3, 4, 5, 7});
}

TEST_CASE("coordinates in braces are taken in order") {
  Tensor<uint32_t, 3> cube(device(), {2, 2, 2}, Words{0, 1, 2, 3, 4, 5, 6, 7});
  Image<uint32_t> image(device(), {2, 2}, Words{0, 1, 2, 3});
  Buffer<uint32_t> out(device(), 2);
  const Kernel kernel({}, [](TensorSpan<uint32_t, 3> t, ImageSpan<uint32_t> texels, Span<uint32_t> v) {
    UInt i = v[0], k = v[1];
    v[0] = t[{i, i, next(i)}];
    v[1] = texels.read({k, next(k)});
  });
  device().run(kernel, Groups(1), cube, image, out);
  CHECK(out.download() == Words{1, 2});
}

TEST_CASE("an assignment takes its right side first, and a shift its left") {
  const Words got = transform(Words{0, 0, 100, 0, 0, 0, 0, 0}, [](Span<uint32_t> v) {
    UInt i = v[0];
    v[next(i)] = i;
    v[next(i)] += i;
    Array<uvec2> pairs(4);
    pairs[next(i)] = i;
    v[3] = pairs[3].y;
    v[4] = i << next(i);
    v[5] = UInt((UInt8(i) + 0) << next(i));
    UInt a = 1, b = 1;
    std::tie(a, b) = std::pair(b + 1, a + b + 5);
    v[6] = a;
    v[7] = b;
  });
  CHECK(got == Words{0, 0, 101, 2, 3 << 4, 4 << 5, 2, 7});
}

// A Function's reference and span parameters, and the host values that its body reads.
#include "dsl/helpers.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

TEST_CASE("a reference parameter stores only where the body stores") {
  const Function note = [](UInt& found, UInt value, UInt i) { if_(value == 7, [&] { found = i; }); };
  const Function pass_on = [&](UInt& found, UInt value, UInt i) { note(found, value, i); };
  const Kernel search({.workgroup = {64}}, [&](Span<const uint32_t> x, Span<uint32_t> out, Ptr<uint32_t> far) {
    const UInt i = global_id().x;
    Shared<uint32_t> shared(1);
    if_(local_id().x == 0, [&] { shared[0] = 0; });
    workgroup_barrier();
    note(out[0], x[i], i);
    pass_on(out.subspan(1, 2)[x[0]], x[i], i);
    note(far[0], x[i], i);
    note(shared[0], x[i], i);
    workgroup_barrier();
    if_(i == 0, [&] { out[2] = shared[0]; });
  });
  Words values(1024);
  values[3] = 7;
  Buffer<uint32_t> out(device(), 3), far(device(), 1);
  device().run(search, {.checked = GENERATE(false, true)}, Threads(1024), Buffer(device(), values), out, far);
  CHECK(out.download() == Words{3, 3, 3});
  CHECK(far.download() == Words{3});
}

TEST_CASE("reference parameters alias as they do in C++") {
  const Ints got = transform(Ints{1, 2, 3, 0, 0, 0, 0}, [](Span<int> v) {
    const Function bump_both = [](Int& a, Int& b) { a += 1, b *= 10; };
    const Function set_then_add = [](Int& to, const Int& from) { to = 5, to += from; };
    const Function write_then_read = [&](Int& place) -> Int {
      place = 40;
      return v[2];
    };
    const Function add_first = [](IVec2& whole, Int& part) { part += 1, whole.y += whole.x; };
    Int local = v[0];
    bump_both(local, local);
    v[0] = local;
    bump_both(v[1], v[1]);
    v[3] = write_then_read(v[2]);
    set_then_add(local, local);
    v[4] = local;
    set_then_add(v[5], v[5]);
    IVec2 pair(1, 10);
    add_first(pair, pair.x);
    v[6] = pair.y;
  });
  CHECK(got == Ints{20, 30, 40, 40, 10, 10, 12});
}

TEST_CASE("a Function takes any place: swizzles, local arrays, atomics' targets and spans at an address") {
  const Function negate = [](IVec2& pair) { pair = -pair; };
  const Function count = [](Int& counter) { atomic_add(counter, 1); };
  const Function square_all = [](Span<int> values) { for_(0, values.size(), [&](UInt i) { values[i] *= values[i]; }); };
  const Kernel kernel({.workgroup = {8}}, [&](Span<int> v, Ptr<int> p) {
    count(v[0]);
    return_if(local_id().x != 0);
    IVec3 triple(1, 2, 3);
    negate(triple["zx"]);
    Array<int> local{triple.x, triple.y, triple.z};
    square_all(local.subspan(1));
    v[1] = local[0] + local[1] + local[2];
    square_all(Span<int>(p + 1, 1));
  });
  Buffer<int> values(device(), 2);
  Buffer far(device(), Ints{3, 4, 5});
  device().run(kernel, Groups(1), values, far);
  CHECK(values.download() == Ints{8, 12});
  CHECK(far.download() == Ints{3, 16, 5});
}

TEST_CASE("a reference to a tensor's element reaches the tensor") {
  const Function add = [](Int& to, Int amount) { to += amount; };
  const Kernel kernel({}, [&](TensorSpan<int, 1> one, TensorArray<int, 1, 2> many) {
    add(one[{1}], 10);
    add(many[1][{0}], 20);
  });
  Tensor<int, 1> one(device(), {2}, Ints{1, 2});
  std::array many{Tensor<int, 1>(device(), {1}, Ints{3}), Tensor<int, 1>(device(), {1}, Ints{4})};
  device().run(kernel, Groups(1), one, many);
  CHECK(one.download() == Ints{1, 12});
  CHECK(many[1].download() == Ints{24});
}

TEST_CASE("a Function sees the host values of each call, and calls that agree share their code") {
  const auto layers = [](Span<int> v) {
    int layer = 0;
    const Function scaled = [&](Int x) -> Int { return x * (layer / 2 + 1); };
    const Function outer = [&](Int x) -> Int { return scaled(x) + 1; };
    for (layer = 0; layer < 6; ++layer) v[layer] = outer(v[layer]);
  };
  CHECK(transform(Ints(6, 10), layers) == Ints{11, 11, 21, 21, 31, 31});
  CHECK(count(native(Kernel({}, layers)), spv::OpFunction) == 1 + 3 + 3);
}

TEST_CASE("calls of a Function differ by what they first declare") {
  const Kernel kernel({.workgroup = {2}}, [](Span<uint32_t> a, Span<uint32_t> b) {
    const Function store = [](Span<uint32_t> to, UInt value) { coherent(to)[0] = value; };
    bool by_group = false;
    const Function place = [&]() -> UInt { return (by_group ? group_count() : local_id()).y; };
    store(a, place() + 5);
    by_group = true;
    store(b, place() + 5);
  });
  Buffer<uint32_t> a(device(), 1), b(device(), 1);
  device().run(kernel, Groups(1), a, b);
  CHECK(a.download() == Words{5});
  CHECK(b.download() == Words{6});
}

TEST_CASE("calls of a Function share the shared memory that it declares") {
  const Function through_shared = [](Int x) -> Int {
    Shared<int> part(16);
    part[0] = x;
    return part[0];
  };
  const Kernel kernel({}, [&](Span<int> v) {
    v[0] = through_shared(v[1]);
    for_(0, 2, [&](Int i) { v[i] = through_shared(i); });
  });
  CHECK(device().prepare(kernel).shared_bytes == 64);
}

TEST_CASE("a view of a view is checked in a Function against its own extent at each call") {
  const Function total = [](Span<const int> part, UInt count) -> Int {
    Int sum;
    for_(0, count, [&](UInt j) { sum += part[j]; });
    return sum;
  };
  const Function clear = [](Int& place) { place = 0; };
  const Kernel kernel({.workgroup = {2}}, [&](UInt width, UInt count, UInt cleared, Span<int> all, Span<int> out) {
    const UInt i = global_id().x;
    out[i] = total(all.subspan(i * width, width).subspan(1, 2), 2);
    out[i] += total(all.subspan(i * width, width).subspan(2, 100), count);
    clear(all.subspan(i * width, 2)[cleared]);
  });
  const Ints values{1, 2, 3, 4, 5, 6, 7, 8};
  Buffer all(device(), values);
  Buffer<int> out(device(), 2);
  device().run(kernel, {.checked = GENERATE(false, true)}, Groups(1), 4, 2, 0, all, out);
  CHECK(out.download() == Ints{2 + 3 + 3 + 4, 6 + 7 + 7 + 8});
  CHECK_THROWS_WITH(device().run(kernel, {.checked = true}, Groups(1), 4, 3, 0, all, out),
                    ContainsSubstring("index 2 is out of range for a length of 2"));
  all.upload(values);
  CHECK_THROWS_WITH(device().run(kernel, {.checked = true}, Groups(1), 4, 2, 3, all, out),
                    ContainsSubstring("index 3 is out of range for a length of 2"));
  CHECK(all.download() == values);
}

TEST_CASE("a constant reference into a read-only span sees what another argument writes") {
  const Function store_then_read = [](Int& to, const Int& from) -> Int {
    to = 7;
    return from;
  };
  const Kernel kernel(
      {}, [&](Span<int> written, Span<const int> same) { written[1] = store_then_read(written[0], same[0]); });
  Buffer<int> both(device(), 2);
  device().run(kernel, Groups(1), both, both);
  CHECK(both.download() == Ints{7, 7});
}

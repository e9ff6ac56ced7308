#include "dsl/helpers.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

TEST_CASE("each invocation picks a buffer of an array, and is held to its length") {
  const Function bump = [](Span<int> values, UInt at) { values[at] += Int(values.size()); };
  const Kernel kernel({.workgroup = {3}}, [&](UInt more, ResourceArray<Span<int>, 3> lists) {
    const Span<int> mine = lists[global_id().x];
    for_(0U, mine.size() + more, [&](UInt i) { bump(mine, i); });
  });
  Buffer memory(device(), Ints{10, 20, 30, 40, 50});
  std::array lists{memory.slice(0, 3), Buffer<int>(device(), 0), memory.slice(3, 2)};
  device().run(kernel, {.sanitize = GENERATE(false, true)}, Groups(1), 0, lists);
  CHECK(memory.download() == Ints{13, 23, 33, 42, 52});
  CHECK_THROWS_WITH(device().run(kernel, Groups(1), 1, lists), ContainsSubstring("out of range"));
  CHECK(memory.download() == Ints{16, 26, 36, 44, 54});
  CHECK_THROWS_WITH(device().run(kernel, Groups(1), 0, std::span(lists).first(2)),
                    ContainsSubstring("argument 2 has 2 resources, and the kernel declares 3"));
}

TEST_CASE("each invocation picks an image of an array, and a write through a bad index is dropped") {
  const Kernel kernel({.workgroup = {2}},
                      [](ResourceArray<Texture<int>, 2> from, ResourceArray<ImageSpan<int>, 2> to, UInt shift) {
                        const UInt i = global_id().x;
                        to[i + shift].write({0, 0}, from[i].read({0, 0}) + Int(from[i].size().x));
                        to[i + shift].atomic_add({0, 0}, 100);
                      });
  const std::array from{Image<int>(device(), {1, 1}, Ints{10}), Image<int>(device(), {2, 1}, Ints{20, 0})};
  Image<int> levels(device(), {2, 1}, {.levels = 2});
  std::array to{levels.level(0), levels.level(1)};
  device().run(kernel, Groups(1), from, to, 0);
  CHECK(levels.download() == Ints{111, 0, 122});
  CHECK_THROWS_WITH(device().run(kernel, Groups(1), from, to, 1),
                    ContainsSubstring("index 2 is out of range for a length of 2"));
  CHECK(levels.download() == Ints{111, 0, 111});
  to[1] = levels.levels(0, 2);
  CHECK_THROWS_WITH(device().run(kernel, Groups(1), from, to, 0), ContainsSubstring("argument 2[1] has 2 levels"));
}

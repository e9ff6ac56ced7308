// Precompiled SPIR-V that lavapipe or SwiftShader would get wrong. tests/passes has the product and its addend.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "spvdsl/runtime.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

using Numbers = std::vector<uint32_t>;

Numbers after_precompiled(const Kernel<void(Span<uint32_t>)>& kernel, const Numbers& values) {
  Buffer buffer(device(), values);
  device().run(Precompiled(kernel.spirv(device().target())), Groups(1), {{"0.0", buffer}});
  return buffer.download();
}

}  // namespace

TEST_CASE("precompiled: a subgroup passes barriers that the others skip") {
  const Kernel kernel({.subgroups = 4}, [](Span<uint32_t> v) {
    if_(subgroup_id() == 1 && v[0] == 1, [&] {
      for_(1U, v.size(), [&](UInt i) {
        if_(subgroup_elect(), [&] { v[i] = v[i - 1] + 1; });
        subgroup_barrier();
      });
    });
  });
  CHECK(after_precompiled(kernel, {1, 0, 0, 0, 0}) == Numbers{1, 2, 3, 4, 5});
}

TEST_CASE("precompiled: a vote compares whole vectors") {
  const Kernel kernel({.workgroup = {2}}, [](Span<uint32_t> v) {
    const UInt own = local_id().x;
    const Var<bool> same = subgroup_all_equal(UVec3(v[0], 2, v[1])), last = subgroup_all_equal(UVec3(v[0], 2, own));
    if_(own == 0, [&] { v[2] = UInt(same), v[3] = UInt(last); });
  });
  CHECK(after_precompiled(kernel, {5, 6, 7, 7}) == Numbers{5, 6, 1, 0});
}

TEST_CASE("precompiled: the lengths of picked buffers are right, or the launch is refused") {
  const Kernel kernel({.workgroup = {2}}, [](ResourceArray<Span<const uint32_t>, 2> lists, Span<uint32_t> out) {
    out[local_id().x] = lists[local_id().x].size();
  });
  const Precompiled words(kernel.spirv(device().target()));
  const std::array lists{Buffer<uint32_t>(device(), 1), Buffer<uint32_t>(device(), 3)};
  Buffer<uint32_t> out(device(), 2);
  try {
    device().run(words, Groups(1), {{"0.0", lists}, {"0.1", out}});
    CHECK(out.download() == Numbers{1, 3});
  } catch (const Error& error) {
    CHECK_THAT(error.what(), Catch::Matchers::ContainsSubstring("picks from an array"));
  }
}

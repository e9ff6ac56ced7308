// Scopes and semantics obey the rules that they do in GLSL.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "spvdsl/spvdsl.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

namespace {

std::vector<uint32_t> swap_with(Storage storage, Semantics equal, Semantics unequal) {
  const Kernel kernel(
      {}, [&](Span<uint32_t> v) { atomic_comp_swap(v[0], 0, 1, {Scope::device, storage, equal}, unequal); });
  return kernel.spirv(Target::vulkan(1, 3));
}

}  // namespace

TEST_CASE("the two orders of a compare-and-swap must agree") {
  using enum Semantics;
  test::require_valid(swap_with(Storage::none, volatile_, relaxed));
  test::require_valid(swap_with(Storage::buffer, relaxed, relaxed));
  test::require_valid(swap_with(Storage::buffer, acquire_release | volatile_, relaxed));
  test::require_valid(swap_with(Storage::buffer, acquire_release | make_visible, acquire | make_visible));
  CHECK_THROWS_WITH(swap_with(Storage::none, relaxed, volatile_), ContainsSubstring("volatile in both"));
  CHECK_THROWS_WITH(swap_with(Storage::buffer, release, acquire), ContainsSubstring("stronger"));
  CHECK_THROWS_WITH(swap_with(Storage::buffer, relaxed, acquire), ContainsSubstring("stronger"));
  CHECK_THROWS_WITH(swap_with(Storage::buffer, acquire, acquire | make_visible), ContainsSubstring("stronger"));
  CHECK_THROWS_WITH(swap_with(Storage::buffer, release, release), ContainsSubstring("cannot release"));
}

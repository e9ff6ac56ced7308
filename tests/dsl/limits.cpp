#include <tuple>

#include "dsl/helpers.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

TEST_CASE("a C++ loop that never ends stops at a limit", "[slow]") {
  const auto adds = [](Span<int> v) {
    Int& x = v[0];
    while (true) x += x;
  };
  const auto copies = [](Span<int> v) {
    const Int x = v[0];
    while (true) std::ignore = Int(x);
  };
  CHECK_THAT(trace_error(adds), ContainsSubstring("limit of 2097152 traced operations") && ContainsSubstring(__FILE__));
  CHECK_THAT(trace_error(copies), ContainsSubstring("limit of 4194304 traced values"));
}

TEST_CASE("an array past the limit is refused") {
  CHECK_THAT(trace_error([](Span<int>) { Array<int> a(1 << 30); }), ContainsSubstring("not between 1 and 16777216"));
}

TEST_CASE("bodies nest almost to the limit") {
  const std::function<void(const Span<int>&, int)> nest = [&](const Span<int>& v, int levels) {
    if (levels != 0) if_(v[0] > levels, [&] { nest(v, levels - 1), v[1] += 1; });
  };
  CHECK(count(native(Kernel({}, [&](Span<int> v) { nest(v, 240); })), spv::OpSelectionMerge) == 240);
}

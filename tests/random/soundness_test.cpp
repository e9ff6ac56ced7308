#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <iostream>

#include "random/index_program.hpp"
#include "random/observation.hpp"
#include "random/program.hpp"
#include "random/seeds.hpp"
#include "spvdsl/glsl.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"
#include "spvdsl/spvdsl.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using namespace spvdsl::test::random;
using detail::analysis::Across;
using detail::analysis::Interval;

namespace {

detail::ir::Module promoted(const Module& module) {
  detail::ir::Module copy = *module.ir();
  detail::passes::promote_variables(copy);
  detail::passes::number_values(copy);
  return copy;
}

/// One program in four is a general one, and one in four keeps its variables.
Observation observe_seeds(const Device& device, uint64_t first, uint64_t count) {
  Observation total;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const bool is_general = seed % 4 == 0;
    const std::string source = is_general ? shader_of(std::vector{make_program(seed)}) : make_index_program(seed);
    CAPTURE(seed, source);
    const Module compiled = glsl::compile(source);
    const detail::ir::Module module = seed / 4 % 4 == 0 ? *compiled.ir() : promoted(compiled);
    const Observation seen = observe(device, module, claims_about(module), is_general ? 1 : 3, seed);
    CHECK(seen.contradictions == std::vector<std::string>{});
    total.ranges_tested += seen.ranges_tested;
    total.agreements_tested += seen.agreements_tested;
  }
  return total;
}

}  // namespace

TEST_CASE("the device keeps to the ranges and the uniformity that the analyses give random programs", "[slow]") {
  const Observation total = observe_seeds(test::device(), 0, 16);
  CHECK(total.ranges_tested > 150);
  CHECK(total.agreements_tested > 150);
}

TEST_CASE("they hold for the seeds in SPVDSL_SEEDS, without the validation layer", "[.soundness]") {
  const auto [first, count] = chosen_seeds();
  const Observation total = observe_seeds(Device({.cache_folder = ""}), first, count);
  std::cout << total.ranges_tested << " ranges and " << total.agreements_tested << " agreements were tested\n";
}

TEST_CASE("the analyses hold for traced loops that end at the limits of their type") {
  const Kernel kernel({.workgroup = {16}}, [](Span<uint32_t> words) {
    const UInt lane = local_id().x, wide = words[lane] | 0xfffffff0U;
    UInt sum = 0;
    for_(0xffffffe0U + lane, wide, 7, [&](UInt i) { if_(i < wide && i >= 0xffffffe0U, [&] { sum += i >> 28; }); });
    for_(Int(lane), -9, -4, [&](Int i) { sum += UInt(i + 9); });
    for_(Int(3), Int(lane) - 8, select(lane < 8, Int(-3), Int(2)), [&](Int i) { sum += UInt(i); });
    for_(lane, 40U, lane + 5, [&](UInt i) { sum += i * 2; });
    words[lane] = sum;
  });
  const detail::ir::Module module = promoted(kernel.module());
  const Observation seen = observe(test::device(), module, claims_about(module), 1, 1);
  CHECK(seen.contradictions == std::vector<std::string>{});
  CHECK(seen.ranges_tested > 10);
}

TEST_CASE("the device contradicts a claim that is false") {
  const detail::ir::Module module = promoted(glsl::compile(R"(#version 450
    layout(local_size_x = 16) in;
    layout(binding = 0) buffer Out { uint word; };
    void main() { if (gl_WorkGroupID.x < 2u) word = gl_WorkGroupID.x * 3u; })"));
  std::vector<Claim> claims = claims_about(module);
  Claim& product =
      *std::ranges::find_if(claims, [&](const Claim& each) { return module[each.value].op() == spv::OpIMul; });
  std::string expected = "OpIMul on line 4 ";
  SECTION("of a range") {
    product.range = Interval::between(32, 0, 2);
    expected += "is 3, out of its range";
  }
  SECTION("of agreement") {
    product.agreement = Across::dispatch;
    expected += "differs between invocations";
  }
  SECTION("of control flow") {
    product.control = Across::dispatch;
    expected += "is reached by only some invocations";
  }
  CHECK(observe(test::device(), module, claims, 3, 0).contradictions == std::vector{expected});
}

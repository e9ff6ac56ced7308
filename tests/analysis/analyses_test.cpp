// What each analysis finds in small shaders. tests/random holds them against the device.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <string>

#include "spvdsl/analysis/effects.hpp"
#include "spvdsl/analysis/loops.hpp"
#include "spvdsl/analysis/ranges.hpp"
#include "spvdsl/analysis/uniformity.hpp"
#include "spvdsl/analysis/uses.hpp"
#include "spvdsl/glsl.hpp"
#include "spvdsl/ir/text/parse.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"

namespace ir = spvdsl::detail::ir;
using namespace spvdsl::detail::analysis;

namespace {

/// A shader in the form that the analyses like best. `SEE(x)` marks the one place that a test asks about.
struct Probed {
  explicit Probed(const std::string& body, const std::string& functions = "")
      : module(*spvdsl::glsl::compile(R"(#version 460
          #extension GL_KHR_shader_subgroup_arithmetic : require
          layout(local_size_x = 64, local_size_y = 2) in;
          layout(push_constant) uniform Push { uint n; int k; };
          layout(binding = 0) buffer Data { uint data[]; };
          layout(binding = 1) buffer Fixed { uint table[]; };
          layout(binding = 1) buffer Same { float same_as_table[]; };
          layout(binding = 2) buffer Seen { uint seen; };
          shared uint tile[64];
          uint kept;
          #define SEE(x) atomicXor(seen, uint(x))
          #define lane gl_LocalInvocationID.x
          #define group gl_WorkGroupID.x
          )" + functions + "\nvoid main() { " +
                                      body + " }")
                    .ir()) {
    spvdsl::detail::passes::promote_variables(module);
    spvdsl::detail::passes::number_values(module);
    for (const ir::FunctionId function : module.reachable_functions()) {
      module.walk(module[function].body, [&](ir::Value id) {
        if (module[id].op() == spv::OpAtomicXor) place = id;
      });
    }
    REQUIRE(place);
    value = ir::input(module, place, ir::Role::value);
  }

  ir::Module module;
  ir::Value place, value;
};

ir::Value named(const ir::Module& module, std::string_view name) {
  ir::Value id{1};
  while (id.index < module.value_count() && module[module.details(id).name] != name) ++id.index;
  REQUIRE(id.index < module.value_count());
  return id;
}

}  // namespace

TEST_CASE("ranges follow indices through arithmetic, conditions, loops and calls") {
  const auto [body, low, high] = GENERATE(table<std::string, uint32_t, uint32_t>({
      {"SEE(gl_LocalInvocationID.y * 65u + lane);", 0, 128},
      {"SEE(gl_LocalInvocationIndex / 16u);", 0, 7},
      {"SEE(min(data[0], 9u) + 1u);", 1, 10},
      {"if (lane >= 8u) return; SEE(lane * 4u);", 0, 28},
      {"if (lane > 0u) SEE(lane - 1u);", 0, 62},
      {"SEE(lane - 1u);", 0, UINT32_MAX},
      {"int i = k; if (i >= 0 && i < 10) SEE(i);", 0, 9},
      {"uint i = n; if (i < 3u || i > 9u) return; SEE(i);", 3, 9},
      {"uint x = 2u; if (n == 0u) x = 7u; SEE(x);", 2, 7},
      {"for (uint i = 0u; i < 64u; i += 16u) for (int j = 0; j < 16; ++j) SEE(i + uint(j));", 0, 63},
      {"for (uint s = 32u; s > 0u; s >>= 1) if (lane < s) SEE(lane + s);", 1, 63},
      {"for (int i = 9; i >= 0; --i) SEE(i);", 0, 9},
      {"uint i = 0u; while (i < 100u) ++i; SEE(i);", 100, 100},
      {"SEE(twice(lane) + twice(3u));", 0, 252},
      {"SEE(n % lane);", 0, UINT32_MAX},
      {"SEE(255u >> (n & 63u));", 0, UINT32_MAX},
  }));
  CAPTURE(body);
  const Probed probed(body, "uint twice(uint x) { return x * 2u; }");
  const Interval range = Ranges(probed.module).at(probed.place, probed.value);
  CHECK(range.unsigned_min() == low);
  CHECK(range.unsigned_max() == high);
}

TEST_CASE("ranges prove an index to be below a length that is not known") {
  const auto [body, is_proved] = GENERATE(table<std::string, bool>({
      {"if (i < size) CHECK(i);", true},
      {"if (i >= size) return; CHECK(i);", true},
      {"if (i <= size) CHECK(i);", false},
      {"if (i < size) {} CHECK(i);", false},
      {"if (i < j && j <= size) CHECK(i);", true},
      {"if (int(i) < int(size)) CHECK(i);", false},
      {"for (uint a = i; a < size; a += j) CHECK(a);", true},
      {"if (size != 0u) CHECK(i % size);", true},
      {"CHECK(i % size);", false},
      {"if (size > 0u) CHECK(min(i, size - 1u));", true},
      {"CHECK(min(i, size - 1u));", false},
  }));
  CAPTURE(body);
  const Probed probed("uint i = data[0], j = data[1], size = n; " + body, "#define CHECK(x) SEE((x) < size)");
  CHECK((Ranges(probed.module).of(probed.value) == Interval::exactly(32, 1)) == is_proved);
}

TEST_CASE("uniformity tells who agrees on a value, and who reaches it together") {
  using enum Across;
  const auto [body, value, control] = GENERATE(table<std::string, Across, Across>({
      {"SEE(n * gl_NumWorkGroups.x + table[3]);", dispatch, dispatch},
      {"SEE(table[group]);", workgroup, dispatch},
      {"SEE(gl_SubgroupID + group);", subgroup, dispatch},
      {"SEE(subgroupAdd(lane));", subgroup, dispatch},
      {"SEE(subgroupInclusiveAdd(1u));", nothing, dispatch},
      {"if (lane < 3u) SEE(subgroupAdd(lane));", nothing, nothing},
      {"data[lane] = 1u; SEE(data[0]);", nothing, dispatch},
      {"same_as_table[lane] = 1.0; SEE(table[0]);", nothing, dispatch},
      {"SEE(tile[0]);", nothing, dispatch},
      {"if (lane < 3u) SEE(n);", dispatch, nothing},
      {"if (group >= n) return; SEE(n);", dispatch, workgroup},
      {"if (lane >= n) return; SEE(n);", dispatch, nothing},
      {"uint x = 1u; if (lane < 3u) x = 2u; SEE(x);", nothing, dispatch},
      {"for (uint i = 0u; i < n; ++i) { SEE(i); if (lane == i) continue; data[i] = 0u; }", dispatch, dispatch},
      {"for (uint i = 0u; i < n; ++i) { SEE(i); if (lane == i) break; }", dispatch, nothing},
      {"for (uint i = 0u; i < n; ++i) { SEE(i); if (lane == i) return; }", dispatch, nothing},
      {"uint i = 0u; while (i < lane) ++i; SEE(i);", nothing, dispatch},
      {"uint i = 0u; for (; i < 9u; ++i) { if (lane > i) continue; break; } SEE(i);", nothing, dispatch},
      {"uint x = 0u; switch (group) { case 0u: x = 4u; case 1u: ++x; } SEE(x);", workgroup, dispatch},
      {"SEE(is_below(group));", workgroup, dispatch},
      {"SEE(is_below(lane));", nothing, dispatch},
      {"kept = n; if (group == 0u) kept = 1u; SEE(kept);", workgroup, dispatch},
  }));
  CAPTURE(body);
  const Probed probed(body, "uint is_below(uint x) { if (x < n) return 1u; return 0u; }");
  const Uniformity uniformity(probed.module);
  CHECK(uniformity.of(probed.value) == value);
  CHECK(uniformity.of_control(probed.place) == control);
}

TEST_CASE("loops know their nesting, their exits, their counts and what does not change in them") {
  const Probed probed(R"(
    for (uint i = 2u; i < 20u; i += 4u) {
      for (uint j = 0u; j < n; ++j) {
        switch (data[j]) { case 0u: break; case 1u: continue; case 2u: return; }
        SEE(i * n);
        if (data[i] == 1u) break;
      }
    })");
  const Loops loops(probed.module);
  REQUIRE(loops.all().size() == 2);
  const Loop &outer = loops.all()[0], &inner = loops.all()[1];
  CHECK(inner.parent == outer.instruction);
  CHECK(inner.depth == 2);
  CHECK(loops.around(probed.place) == inner.instruction);
  CHECK(outer.trip_count == 5);
  CHECK((inner.counter && !inner.trip_count));
  CHECK(outer.exits.size() == 2);
  CHECK(inner.exits.size() == 3);
  CHECK(loops.is_invariant(inner.instruction, probed.value));
  CHECK_FALSE(loops.is_invariant(outer.instruction, probed.value));
  CHECK_FALSE(loops.is_invariant(inner.instruction, probed.place));
}

TEST_CASE("effects reach through calls and parameters, and know which memory overlaps") {
  const ir::Module module = ir::parse(R"(
    global %a: pointer<uint, Private> = Variable [name "a"]
    global %b: pointer<uint, Workgroup> = Variable [name "b"]
    function @copy "copy" (%to: pointer<uint, Function>): void {
      %own: pointer<uint, Function> = Variable 1u [name "own"]
      %x: uint = Load %a
      Store %to, %x
    }
    function @main "main" (): void {
      %first: pointer<uint, Function> = Variable [name "first"]
      %second: pointer<uint, Function> = Variable [name "second"]
      %call: void = FunctionCall @copy, %first [name "call"]
      Store %b, 2u
      ControlBarrier 2u, 2u, 264u
    })");
  const Effects effects(module);
  const Footprint call = effects.of(named(module, "call"));
  CHECK(call.reads == std::vector{named(module, "a")});
  CHECK(call.writes == std::vector{named(module, "first")});
  CHECK_FALSE(effects.may_write(call, named(module, "second")));
  CHECK((call.traits & ir::orders_memory) == 0);
  const Footprint& whole = effects.of(module.header.entry);
  CHECK(whole.writes == std::vector{named(module, "b")});
  CHECK(effects.may_read(whole, named(module, "a")));
  CHECK((whole.traits & ir::orders_memory) != 0);
}

TEST_CASE("uses list each operand that names a value, in reachable code alone") {
  const ir::Module module = ir::parse(R"(
    global %a: pointer<uint, Private> = Variable [name "a"]
    function @unused "unused" (): void {
      Store %a, 0u
    }
    function @main "main" (): void {
      %x: uint = Load %a [name "x"]
      %square: uint = IMul %x, %x [name "square"]
      %small: bool = ULessThan 8u, %x [name "small"]
    })");
  const Uses uses(module);
  const auto of = [&](std::string_view name) {
    const ir::List<Use> found = uses.of(named(module, name));
    return std::vector(found.begin(), found.end());
  };
  const ir::Value square = named(module, "square");
  CHECK(of("x") == std::vector<Use>{{square, 0}, {square, 1}, {named(module, "small"), 1}});
  CHECK(of("a") == std::vector<Use>{{named(module, "x"), 0}});
  CHECK(of("small").empty());
}

// Regions that give values, through the verifier, the emitter, a Rewriter, pruning and dead-code removal.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "passes/shader.hpp"
#include "passes/snippet.hpp"
#include "spvdsl/ir/core/regions.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using namespace spvdsl::detail;
using namespace spvdsl::test;
using Catch::Matchers::ContainsSubstring;

namespace {

void copy(ir::Module& module) { module = passes::Rewriter(module).run(); }
void number(ir::Module& module) { passes::number_values(module); }

/// A break from within a branch, a fall into a case, and no default.
std::string falling_switch(const std::string& selector, bool breaks_early) {
  return "%odd: uint = BitwiseAnd %x, 1u\n%is_odd: bool = IEqual %odd, 1u\nSwitch " + selector +
         R"(, ^cases, #0, 20u, 99u
    ^cases {
      Case ^first, #0, 0u, 1u
      ^first {
        )" +
         (breaks_early ? "If %is_odd, ^then, ^else, #0\n^then {\nExit ^cases, break, 7u\n}" : "") + R"(
        Exit ^first, yield, 10u
      }
      Case ^second, #0, 2u
      ^second {
        %entered: uint = Phi
        %sum: uint = IAdd %entered, %x
        Exit ^second, yield, %sum
      }
    }
    %result: uint = Phi
    Store %out, %result)";
}

}  // namespace

TEST_CASE("values pass through branches, loops and switches, and survive each pass", "[regions]") {
  struct Case {
    std::string body;
    uint32_t (*expected)(uint32_t);
  };
  const std::vector<Case> cases = {
      {R"(%small: bool = ULessThan %x, 3u
          If %small, ^then, ^else, #0
          ^then {
            %twice: uint = IAdd %x, %x
            Exit ^then, yield, %twice
          }
          ^else {
            Exit ^else, yield, 50u
          }
          %result: uint = Phi
          Store %out, %result)",
       [](uint32_t x) { return x < 3 ? 2 * x : 50; }},
      // Two carried values trade places, and the test ends the pass.
      {R"(Loop ^body, ^step, #0, 1u, 2u, 0u
          ^body {
            %a: uint = Phi
            %b: uint = Phi
            %i: uint = Phi
          }
          ^step {
            %next: uint = IAdd %i, 1u
            %more: bool = ULessThan %i, %x
            ExitUnless %more, ^body, %a
            Exit ^step, yield, %b, %a, %next
          }
          %result: uint = Phi
          Store %out, %result)",
       [](uint32_t x) { return 1 + (x % 2); }},
      // A continue and the body's end pass different values.
      {R"(Loop ^body, ^step, #0, 0u
          ^body {
            %sum: uint = Phi
            %more: bool = ULessThan %sum, %x
            ExitUnless %more, ^body, %sum
            %first: bool = IEqual %sum, 0u
            If %first, ^then, ^else, #0
            ^then {
              Exit ^body, continue, 1u
            }
            Exit ^body, yield, 4u
          }
          ^step {
            %added: uint = Phi
            %next: uint = IAdd %sum, %added
            Exit ^step, yield, %next
          }
          %result: uint = Phi
          Store %out, %result)",
       [](uint32_t x) { return x < 2   ? x
                               : x < 6 ? 5
                                       : 9; }},
      // Nothing reaches the way back, nor the second break.
      {R"(Loop ^body, ^step, #0, %x
          ^body {
            %i: uint = Phi
            Exit ^body, break, %i
            Exit ^body, break, 77u
          }
          ^step {
            %next: uint = IAdd %i, 1u
            Exit ^step, yield, %next
          }
          %result: uint = Phi
          Store %out, %result)",
       [](uint32_t x) { return x; }},
      // Nothing reaches the results.
      {R"(Store %out, 3u
          If true, ^then, ^else, #0
          ^then {
            Return
          }
          ^else {
            Return
          }
          %result: uint = Phi
          Store %out, %result)",
       [](uint32_t) { return 3U; }},
      {falling_switch("%x", true), [](uint32_t x) { return x == 0   ? 10U
                                                           : x == 1 ? 7
                                                           : x == 2 ? 22
                                                                    : 99; }},
      {falling_switch("1u", true), [](uint32_t x) { return x % 2 == 1 ? 7 : 10 + x; }},
      {falling_switch("1u", false), [](uint32_t x) { return 10 + x; }},
      {falling_switch("2u", true), [](uint32_t x) { return 20 + x; }},
      {falling_switch("5u", true), [](uint32_t) { return 99U; }},
  };
  const Case each = GENERATE_COPY(from_range(cases));
  Snippet(each.body).gives(each.expected);
  Snippet(each.body).after(copy).gives(each.expected);
  Snippet(each.body).simplified().gives(each.expected);
}

TEST_CASE("a known selector leaves a switch only for a break from within a branch", "[regions]") {
  const auto prune = GENERATE(&copy, &number);
  CHECK(Snippet(falling_switch("1u", false)).after(prune).count(spv::OpSwitch) == 0);
  CHECK(Snippet(falling_switch("1u", false)).after(prune).count(spv::OpPhi) == 0);
  CHECK(Snippet(falling_switch("1u", true)).after(prune).count(spv::OpLabel) == 1);
}

TEST_CASE("for_each_incoming finds every value that reaches a construct's phis", "[regions]") {
  const Snippet snippet(falling_switch("%x", true));
  const ir::Module& module = snippet.module;
  const ir::Value construct = snippet.all(spv::OpSwitch)[0];
  std::vector<int64_t> to_result, to_parameter;
  ir::for_each_incoming(module, construct, [&](ir::Value phi, ir::Value incoming, ir::Value) {
    (phi == ir::results_of(module, construct)[0] ? to_result : to_parameter)
        .push_back(module.known(incoming).value_or(-1));
  });
  CHECK(to_result == std::vector<int64_t>{99, 7, -1});
  CHECK(to_parameter == std::vector<int64_t>{20, 10});
}

TEST_CASE("the verifier refuses phis that are misplaced or not given their values", "[regions]") {
  const auto [body, message] = GENERATE(table<std::string, std::string>({
      {"%a: uint = Phi", "a phi neither follows a construct"},
      {"If true, ^a, ^b, #0\n^a {\nExit ^a, yield, 1u\n}\n%r: uint = Phi", "lacks its yield"},
      {"If true, ^a, ^b, #0\n^a {\nExit ^a, yield, 1u\n}", "one value for each phi"},
      {"If true, ^a, ^b, #0\n^a {\nExit ^b, yield\n}", "a yield is not last in the region that it names"},
      {"Loop ^a, ^b, #0\n^a {\nExit ^a, break, 1\n}\n%r: uint = Phi", "not of its phi's type"},
      {"Loop ^a, ^b, #0\n^a {\n%i: uint = Phi\n}\n^b {\nExit ^b, yield, %i\n}", "one value for each phi"},
      {"Switch %x, ^a, #0\n%r: uint = Phi", "one value for each phi"},
      {"Switch %x, ^a, #0, %out\n%r: pointer<uint, StorageBuffer> = Phi", "a logical pointer"},
  }));
  CHECK_THROWS_WITH(Snippet(body), ContainsSubstring(message));
}

TEST_CASE("dead phis go, and a cycle that only feeds itself, and the branch that gave them", "[regions]") {
  Snippet snippet(R"(
    Loop ^body, ^step, #0, 5u, 0u
    ^body {
      %unread: uint = Phi
      %i: uint = Phi
      %more: bool = ULessThan %i, %x
      ExitUnless %more, ^body, %unread, %i
      If %more, ^then, ^else, #0
      ^then {
        %squared: uint = IMul %unread, %unread
        Exit ^then, yield, %squared
      }
      ^else {
        Exit ^else, yield, %unread
      }
      %chosen: uint = Phi
      Exit ^body, yield, %chosen
    }
    ^step {
      %passed: uint = Phi
      %next: uint = IAdd %i, 2u
      Exit ^step, yield, %passed, %next
    }
    %unused: uint = Phi
    %result: uint = Phi
    Store %out, %result)");
  snippet.after(passes::remove_dead_code).gives([](uint32_t x) { return x + (x % 2); });
  CHECK(snippet.count(spv::OpPhi) == 2);
  CHECK(snippet.count(spv::OpIMul) + snippet.count(spv::OpSelectionMerge) == 0);
}

TEST_CASE("a device address can be a phi, even one that an access gives", "[regions]") {
  Snippet snippet(R"(
    %pair: vector<uint, 2u> = CompositeConstruct %x, %x
    %base: pointer<$Far, PhysicalStorageBuffer, stride 4> = Bitcast %pair
    %first: pointer<uint, PhysicalStorageBuffer, stride 4> = AccessChain %base, 0u
    %second: pointer<uint, PhysicalStorageBuffer, stride 4> = AccessChain %base, 1u
    Switch %x, ^cases, #0, %first
    ^cases {
      Case ^one, #0, 1u
      ^one {
        Exit ^one, yield, %second
      }
    }
    %chosen: pointer<uint, PhysicalStorageBuffer, stride 4> = Phi
    Store %chosen, 1u)",
                  "struct $Far \"Far\", block 1 {\nuint \"a\", offset 0\nuint \"b\", offset 4\n}");
  const auto words = Module(std::move(snippet.module)).spirv(Target::vulkan(1, 2));
  require_valid(words);
  CHECK_THAT(disassemble(words), ContainsSubstring("OpPhi %_ptr_PhysicalStorageBuffer_uint"));
}

TEST_CASE("a discard is no way to a phi where it ends its block, and is one where it demotes", "[regions]") {
  const Module module = glsl::compile(R"(#version 450
    layout(location = 0) in float alpha;
    layout(location = 0) out float color;
    void main() {
      float shade = 1;
      if (alpha < 0.5) { shade = 2; discard; }
      for (int i = 0; i < 4; ++i) { shade *= alpha; if (shade > 9) discard; else shade += 1; }
      color = shade;
    })",
                                      {.stage = glsl::Stage::fragment});
  const auto words = module.spirv(Target::vulkan(1, GENERATE(0, 1, 2, 3)), {.optimize = true});
  require_valid(words);
  CHECK_THAT(disassemble(words), ContainsSubstring("OpPhi") && !ContainsSubstring("_ptr_Function"));
}

TEST_CASE("lowered types are carried round loops and out of branches", "[regions]") {
  const Shader shader(R"(
    layout(local_size_x = SUBGROUP) in;
    layout(binding = 0) buffer Data { float count, results[]; };
    #define Matrix coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>
    void main() {
      Matrix m = Matrix(1);
      vector<float, 9> wide = vector<float, 9>(2);
      coopvecNV<float, 5> v = coopvecNV<float, 5>(3);
      floate4m3_t small = floate4m3_t(1.0);
      vector<float, 9> unset_at_first;
      if (count > 0) unset_at_first = wide;
      wide = unset_at_first;
      for (int i = 0; i < count; ++i) {
        if (i == 1) continue;
        m = m + m;
        wide += wide;
        v = v + v;
        if (i == 2) small = floate4m3_t(count);
      }
      coopMatStore(m, results, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
      results[64] = wide[8] + 100 * v[4] + 10000 * float(small);
    })");
  const auto native = shader.compile().spirv(Target::vulkan(1, 3), {.optimize = true});
  require_valid(native);
  CHECK_THAT(disassemble(native), ContainsSubstring("%m = OpPhi") && ContainsSubstring("%wide = OpPhi") &&
                                      ContainsSubstring("%v = OpPhi") && ContainsSubstring("%small = OpPhi"));
  std::vector<double> numbers(66);
  numbers[0] = 4;
  const Memory after = shader.run(Route::lowered, {Memory(scalars::f32, numbers)})[0];
  std::vector<double> expected(66, 8);
  expected.front() = 4;
  expected.back() = 42416;
  CHECK(after.numbers(scalars::f32, 66) == expected);
}

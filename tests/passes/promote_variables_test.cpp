#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "passes/shader.hpp"
#include "passes/snippet.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using namespace spvdsl::detail;
using namespace spvdsl::test;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("a variable becomes a phi only where its stores meet", "[regions]") {
  Snippet snippet(R"(
    %a: pointer<uint, Function> = Variable 1u
    %b: pointer<uint, Function> = Variable 2u
    %small: bool = ULessThan %x, 3u
    If %small, ^then, ^else, #0
    ^then {
      Store %a, %x
      Store %b, 9u
      Store %b, 2u
    }
    %first: uint = Load %a
    %second: uint = Load %b
    %sum: uint = IAdd %first, %second
    Store %out, %sum)");
  snippet.after(passes::promote_variables).gives([](uint32_t x) { return (x < 3 ? x : 1) + 2; });
  CHECK(snippet.count(spv::OpVariable) + snippet.count(spv::OpLoad) == 0);
  CHECK(snippet.count(spv::OpPhi) == 1);
}

TEST_CASE("an array that is stored in parts is taken apart, and only the parts that change are carried", "[regions]") {
  Snippet snippet(R"(
    %all: pointer<array<vector<uint, 2u>, 3u>, Function> = Variable %zeros
    %last: pointer<vector<uint, 2u>, Function> = AccessChain %all, 2u
    %part: pointer<uint, Function> = AccessChain %last, 1u
    Loop ^body, ^step, #0
    ^body {
      %old: uint = Load %part
      %more: bool = ULessThan %old, %x
      ExitUnless %more, ^body
      %new: uint = IAdd %old, 3u
      Store %part, %new
    }
    %whole: array<vector<uint, 2u>, 3u> = Load %all
    %pair: vector<uint, 2u> = CompositeExtract %whole, #2
    %result: uint = CompositeExtract %pair, #1
    Store %out, %result)",
                  "const %zeros: array<vector<uint, 2u>, 3u> = ConstantNull");
  snippet.after(passes::promote_variables).gives([](uint32_t x) { return (x + 2) / 3 * 3; });
  CHECK(snippet.count(spv::OpVariable) == 0);
  // One is carried, one is passed to the step, and one is the result.
  REQUIRE(snippet.count(spv::OpPhi) == 3);
  for (const ir::Value phi : snippet.all(spv::OpPhi)) CHECK(snippet.module.type_of(phi).is_vector());
}

TEST_CASE("new phis go in among those that a switch has", "[regions]") {
  Snippet snippet(R"(
    %v: pointer<uint, Function> = Variable 100u
    Switch %x, ^cases, #0, 1u, 2u
    ^cases {
      Case ^first, #0, 0u
      ^first {
        Store %v, 200u
        Exit ^first, yield, 3u
      }
      Case ^second, #0, 1u
      ^second {
        %entered: uint = Phi
        %held: uint = Load %v
        %more: uint = IAdd %held, 10u
        Store %v, %more
        Exit ^cases, break, %entered
      }
    }
    %left: uint = Phi
    %final: uint = Load %v
    %sum: uint = IAdd %left, %final
    Store %out, %sum)");
  snippet.after(passes::promote_variables).gives([](uint32_t x) { return x == 0 ? 213U : x == 1 ? 111 : 102; });
  CHECK(snippet.count(spv::OpVariable) == 0);
}

TEST_CASE("a variable stays if a value could not stand for it", "[regions]") {
  const std::string pair =
      "%v: pointer<array<uint, 2u>, Function> = Variable\n%p: pointer<uint, Function> = AccessChain %v, ";
  const std::string scalar = "%p: pointer<uint, Function> = Variable";
  const std::string start = GENERATE_COPY(
      "%bit: uint = BitwiseAnd %x, 1u\n" + pair + "%bit", scalar + " [precise]", scalar + " [relaxed]",
      scalar + " [non_uniform]", scalar + "\n%none: void = FunctionCall @set, %p",
      "If true, ^then, ^else, #0\n^then {\n" + scalar + "\n}",
      std::string(
          "%v: pointer<array<uint, 65u>, Function> = Variable\n%p: pointer<uint, Function> = AccessChain %v, 1u"));
  Snippet snippet(start + "\nStore %p, %x\n%held: uint = Load %p\nStore %out, %held",
                  "function @set \"set\" (%to: pointer<uint, Function>): void {\nStore %to, 1u\n}");
  snippet.after(passes::promote_variables).gives([](uint32_t x) { return x; });
  CHECK(snippet.count(spv::OpVariable) == 1);
}

TEST_CASE("variables stay where phis would grow with the square of the code", "[regions]") {
  const int cases = GENERATE(100, 1500);
  std::string declared, stored, summed;
  for (int i = 0; i < cases; ++i) {
    const std::string name = "v" + std::to_string(i);
    declared += "int " + name + " = 0;";
    stored += "case " + std::to_string(i) + ": " + name + " = 1; break;";
    summed += "x += " + name + ";";
  }
  const Shader shader("layout(binding = 0) buffer Data { int x; }; void main() {" + declared + "switch (x) {" + stored +
                      "}" + summed + "}");
  const auto words = shader.compile().spirv(Target::vulkan(1, 3), {.optimize = true});
  CHECK(words.size() < 100000);  // Phis for 1500 cases would take 4,500,000.
  CHECK((disassemble(words).find("OpPhi") != std::string::npos) == (cases == 100));
}

TEST_CASE("with -g, a carried value has its variable's name, and code keeps its lines", "[regions]") {
  const Shader shader(R"(
    layout(binding = 0) buffer Data { float x; };
    void main() {
      float total = 0;
      #line 500
      for (int i = 0; i < 4; ++i)
        total += x;
      x = total;
    })");
  const auto words = shader.compile().spirv(Target::vulkan(1, 3), {.optimize = true, .debug_info = true});
  require_valid(words);
  CHECK_THAT(disassemble(words), ContainsSubstring("%total = OpPhi") && ContainsSubstring(" 501 "));
}

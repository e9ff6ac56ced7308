#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "passes/snippet.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"

using namespace spvdsl;
using namespace spvdsl::detail;
using namespace spvdsl::test;

TEST_CASE("an instruction shares the result of an equal one, if that is visible to it", "[regions]") {
  Snippet snippet(R"(
    %square: uint = IMul %x, %x
    %small: bool = ULessThan %x, 3u
    If %small, ^then, ^else, #0
    ^then {
      %again: uint = IMul %x, %x
      %inner: uint = IAdd %again, 1u
      Store %out, %inner
      Return
    }
    %outer: uint = IAdd %square, 1u
    Store %out, %outer)");
  snippet.after(passes::number_values).gives([](uint32_t x) { return (x * x) + 1; });
  CHECK(snippet.count(spv::OpIMul) == 1);
  CHECK(snippet.count(spv::OpIAdd) == 2);
}

TEST_CASE("only what is repeatable and marked alike is shared", "[regions]") {
  const auto [op, first, second, rules, left] = GENERATE(table<spv::Op, std::string, std::string, FloatRules, size_t>({
      {spv::OpFMul, "float = FMul %f, %f", "", FloatRules::fast, 1},
      {spv::OpFMul, "float = FMul %f, %f", " [precise]", FloatRules::fast, 2},
      {spv::OpFMul, "float = FMul %f, %f", " [relaxed]", FloatRules::fast, 2},
      {spv::OpIAdd, "uint = IAdd %x, %x", " [non_uniform]", FloatRules::fast, 2},
      {spv::OpIAdd, "uint = IAdd %x, %x [opaque]", "", FloatRules::fast, 2},
      {spv::OpFMul, "float = FMul %f, %f", "", FloatRules::standard, 2},
      {spv::OpFMul, "float = FMul %f, %f", "", FloatRules::unfused, 1},
      {spv::OpLoad, "uint = Load %out", "", FloatRules::fast, 2},
      {spv::OpLoad, "uint = Load %index", "", FloatRules::fast, 0},
      {spv::OpGroupNonUniformIAdd, "uint = GroupNonUniformIAdd 3u, #0, %x", "", FloatRules::fast, 2},
  }));
  CAPTURE(first, second, rules);
  Snippet snippet("%f: float = ConvertUToF %x\n%a: " + first + "\n%b: " + first + second);
  snippet.module.header.float_rules = rules;
  CHECK(snippet.after(passes::number_values).count(op) == left);
}

TEST_CASE("one constant leads to the next, through branches, composites and a loop that never starts", "[regions]") {
  Snippet snippet(R"(
    If false, ^then, ^else, #0
    ^then {
      %late: pointer<uint, Function> = Variable
      Exit ^then, yield, %x
    }
    ^else {
      Exit ^else, yield, 6u
    }
    %six: uint = Phi
    %pair: vector<uint, 2u> = CompositeConstruct %six, %x
    %changed: vector<uint, 2u> = CompositeInsert 0u, %pair, #1
    %start: uint = CompositeExtract %changed, #0
    Loop ^body, ^step, #0, %start
    ^body {
      %i: uint = Phi
      %next: uint = IAdd %i, 1u
      %more: bool = ULessThan %next, 7u
      ExitUnless %more, ^body, %next
    }
    ^step {
      Exit ^step, yield, %i
    }
    %result: uint = Phi
    Store %late, %result
    Store %out, %result)");
  snippet.after(passes::number_values).gives([](uint32_t) { return 7U; });
  for (const spv::Op gone : {spv::OpSelectionMerge, spv::OpLoopMerge, spv::OpPhi, spv::OpIAdd, spv::OpCopyObject})
    CHECK(snippet.count(gone) == 0);
}

TEST_CASE("a loop stays if a pass can go round its failing test", "[regions]") {
  Snippet snippet(R"(
    Loop ^body, ^step, #0, 0u
    ^body {
      %i: uint = Phi
      %early: bool = ULessThan %i, %x
      If %early, ^then, ^else, #0
      ^then {
        Exit ^body, continue
      }
      ExitUnless false, ^body, %i
    }
    ^step {
      %next: uint = IAdd %i, 1u
      Exit ^step, yield, %next
    }
    %result: uint = Phi
    Store %out, %result)");
  snippet.after(passes::number_values).gives([](uint32_t x) { return x; });
}

TEST_CASE("a division by an open specialisation constant stays under its guard", "[regions]") {
  Snippet snippet(R"(
    %v: pointer<uint, Function> = Variable %n
    %divisor: uint = Load %v
    %safe: bool = INotEqual %divisor, 0u
    If %safe, ^then, ^else, #0
    ^then {
      %quotient: uint = UDiv 12u, %divisor
      Store %out, %quotient
    })",
                  "spec %n: uint = SpecConstant #0 [default 4u]");
  snippet.simplified().after([](ir::Module& module) { module = passes::Rewriter(module).run(); });
  CHECK(snippet.count(spv::OpUDiv) == 1);
  snippet.gives([](uint32_t) { return 3U; });
}

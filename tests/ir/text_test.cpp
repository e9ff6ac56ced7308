#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>

#include "spvdsl/ir/text/dump.hpp"
#include "spvdsl/ir/text/parse.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"
#include "support/round_trip.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;
using detail::ir::parse;

TEST_CASE("text written by hand parses into a module that runs") {
  const Module module(parse(R"(
    struct $Words "Words", block 1 {
      runtime_array<uint, stride 4> "words", offset 0
    }
    global %buffer: pointer<$Words, StorageBuffer> = Variable [DescriptorSet #0] [Binding #0]

    function @twice "twice" (%x: uint): uint {
      %sum: uint = IAdd %x, %x
      ReturnValue %sum
    }
    function @main "main" (): void {
      %words: pointer<runtime_array<uint, stride 4>, StorageBuffer> = AccessChain %buffer, 0u
      %first: pointer<uint, StorageBuffer> = AccessChain %words, 0u
      %given: uint = Load %first
      %small: bool = ULessThan %given, 8u   ; a comment
      If %small, ^then, ^else, #0
      ^then {
        %doubled: uint = FunctionCall @twice, %given
        Store %first, %doubled
      }
    })"));
  Buffer words(test::device(), std::vector<uint32_t>{5});
  for (int pass = 0; pass < 2; ++pass) test::device().run(module, Groups(1), {{0, words}});
  CHECK(words.download()[0] == 10);
}

TEST_CASE("a traced kernel survives its text, with odd constants and names") {
  const Kernel kernel({.workgroup = {8, 2}, .float_rules = FloatRules::unfused}, [](Span<float> v, Ptr<int64_t> far) {
    const Spec<uint32_t> length(3, 5);
    Shared<half> part(length * 2);
    const Array<const float> odd{-0.0F, NAN, -INFINITY, 0x1p-149F, 0.1F, 3e38F};
    part[local_id().x] = Half(odd[UInt(far[0] + INT64_MIN)]) * 0.1;
    for_(0, v.size(), 3, [&](UInt i) { v[i] += Float(part[i]); });
    print("a \"quote\"; a \\ and\na line: {}", v[0]);
  });
  CHECK(test::round_trip_fault(kernel.module()) == "");
}

TEST_CASE("text that is wrong is refused with its line") {
  const auto [body, message] = GENERATE(table<std::string, std::string>({
      {"%a: uint = IAdd %b, 1u", "IR:2: expected a % label that is defined above, not '%b'"},
      {"%a: uint = Plus 1u, 1u", "IR:2: expected an opcode or a type, not 'Plus'"},
      {"%a: uint = IAdd 1u, 1u\n%a: uint = IAdd 1u, 1u", "IR:3: %a is defined twice"},
      {"\n\n%a: uint = IAdd 1u, float(1)", "IR:4: internal error: invalid IR"},
      {"%a: uint = IAdd 1u 1u", "IR:2: expected the end of the line"},
      {"%a: uint = IAdd 1u, 1u [name \"open]", "IR:2: a quote is not closed"},
      {"%a: pointer<$S, Function> = Variable", "$S is not defined"},
      {"%a: float = FAdd float(one), float(1)", "expected a number"},
      {"^open {", "not the end of the line"},
  }));
  CHECK_THROWS_WITH(parse("function @main \"main\" (): void {\n" + body + "\n}"), ContainsSubstring(message));
}

// Which loops count, and how far; and unrolling and inlining.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <random>

#include "passes/shader.hpp"
#include "passes/snippet.hpp"
#include "spvdsl/ir/build/builder.hpp"
#include "spvdsl/ir/core/regions.hpp"
#include "spvdsl/passes/optimize/expand.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"
#include "spvdsl/runtime.hpp"

using namespace spvdsl;
using namespace spvdsl::detail;
using namespace spvdsl::test;

namespace {

ir::Value first_loop(const ir::Module& module) {
  ir::Value found;
  module.walk(module[module.header.entry].body, [&](ir::Value id) {
    if (!found && module[id].op() == spv::OpLoopMerge) found = id;
  });
  REQUIRE(found);
  return found;
}

/// Sums 1 to 4. `exits` may leave or cut short the pass when `%is_x` holds.
std::string summing_loop(const std::string& exits) {
  return R"(
    Loop ^body, ^step, #0, 1u, 0u
    ^body {
      %i: uint = Phi
      %sum: uint = Phi
      %more: bool = ULessThanEqual %i, 4u
      ExitUnless %more, ^body, %sum
      %is_x: bool = IEqual %i, %x
      )" +
         exits + R"(
      %added: uint = IAdd %sum, %i
      Exit ^body, yield, %added
    }
    ^step {
      %kept: uint = Phi
      %next: uint = IAdd %i, 1u
      Exit ^step, yield, %next, %kept
    }
    %result: uint = Phi
    Store %out, %result)";
}

const std::string breaks = "If %is_x, ^a, ^b, #0\n^a {\nExit ^body, break, %sum\n}\n";
const std::string continues = "If %is_x, ^c, ^d, #0\n^c {\nExit ^body, continue, %sum\n}\n";

}  // namespace

TEST_CASE("a trip count and the chance of wrapping agree with counting on the host", "[regions]") {
  std::mt19937 random(1);
  unsigned wrapped = 0, counted = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const bool is_signed = random() % 2 == 0, subtracts = random() % 2 == 0, mirrors = random() % 2 == 0;
    const auto wrap = [&](int n) { return is_signed ? int{static_cast<int8_t>(n)} : int{static_cast<uint8_t>(n)}; };
    const auto number = [&](unsigned below) { return wrap(static_cast<int>(random() % below)); };
    const int start = number(256), end = number(256), step = wrap(1 + number(trial % 2 == 0 ? 4 : 255));
    const auto order = static_cast<int>(random() % 4);
    const auto holds = [&](int i) {
      const int a = mirrors ? end : i, b = mirrors ? i : end;
      return std::array{a<b, a <= b, a> b, a >= b}[order];
    };
    CAPTURE(is_signed, subtracts, mirrors, start, end, step, order);

    ir::Module module;
    ir::Builder b(module);
    module.header.entry = module.add_function("main", ir::void_type, {});
    b.cursor = b.end_of(module[module.header.entry].body);
    const auto constant = [&](int n) { return module.constant(module.integer(8, is_signed), n); };
    const ir::Loop loop = b.loop({}, {constant(start)});
    ir::Value counter;
    b.inside(loop.body, [&] {
      counter = b.phi(module.integer(8, is_signed));
      const auto compare = static_cast<ir::Binary>(static_cast<int>(ir::Binary::less) + order);
      b.leave_unless(b.binary(compare, mirrors ? constant(end) : counter, mirrors ? counter : constant(end)),
                     loop.body);
    });
    b.inside(loop.continuing,
             [&] { b.yield({b.binary(subtracts ? ir::Binary::subtract : ir::Binary::add, counter, constant(step))}); });

    // Wrapping shows as a step away from the end.
    const bool is_upward = (order < 2) != mirrors;
    uint64_t trips = 0;
    bool wraps = false;
    for (int i = start; holds(i) && !wraps; ++trips) {
      const int next = wrap(subtracts ? i - step : i + step);
      wraps = (next > std::exchange(i, next)) != is_upward;
    }
    REQUIRE(ir::counter_of(module, first_loop(module))->may_wrap == wraps);
    REQUIRE(ir::trip_count(module, first_loop(module)) == (wraps ? std::nullopt : std::optional(trips)));
    ++(wraps ? wrapped : counted);
  }
  CHECK(std::min(wrapped, counted) > 200);
}

TEST_CASE("a GLSL loop counts once it is promoted, if its bound and step cannot change", "[regions]") {
  enum Verdict : uint8_t { no, may_wrap, never_wraps };
  const auto [head, verdict] = GENERATE(table<std::string, Verdict>({
      {"for (int i = 0; i < 8; i++) {", never_wraps},
      {"for (int i = 0; i < n; ++i) { if (x == i) continue;", never_wraps},
      {"for (int i = 0; i < words.length() / 2; ++i) {", never_wraps},
      {"for (int i = 7; i >= 0; i--) {", never_wraps},
      {"int i = 0; while (n > i) { i += 1;", never_wraps},
      {"for (uint i = 0; i <= n; ++i) {", may_wrap},
      {"for (uint i = 7; i >= 0; --i) {", may_wrap},
      {"for (uint i = x; i < n; i += n / 4) {", may_wrap},
      {"for (int i = 0; i < x; ++i) {", no},
      {"for (int i = 0; i < 8; i += x) {", no},
      {"for (int i = 1; i < 8; i *= 2) {", no},
      {"for (int i = 1; i < 8; i = 3 - i) {", no},
      {"for (int i = 0; i < 8; ++i) { if (x == 3) ++i;", no},
      {"for (int i = 0, last = 8; i < last; ++i) { --last;", no},
      {"int i = 0; while (i < 8) { if (x == 3) continue; ++i;", no},
  }));
  CAPTURE(head);
  const Shader shader(R"(layout(push_constant) uniform Given { uint n; };
    layout(binding = 0) buffer Data { int x, words[]; };
    void main() { )" + head +
                      " x += int(i); } }");
  ir::Module module = *shader.compile().ir();
  passes::promote_variables(module);
  const auto counter = ir::counter_of(module, first_loop(module));
  CHECK((!counter ? no : counter->may_wrap ? may_wrap : never_wraps) == verdict);
}

TEST_CASE("for_ keeps its bounds and step, and never wraps", "[regions]") {
  const auto loop_of = [](auto begin, auto end, auto step) {
    const Kernel kernel({}, [&](Span<int> v) { for_(begin(v), end(v), step(v), [&](auto i) { v[0] += Int(i); }); });
    ir::Module module = *kernel.module().ir();
    passes::promote_variables(module);
    const auto counter = ir::counter_of(module, first_loop(module));
    REQUIRE(counter);
    CHECK(!counter->may_wrap);
    const auto known = [&](ir::Value value) { return module.known(value).value_or(-999); };
    return std::tuple(known(counter->start), known(counter->end), known(counter->step), counter->compare,
                      ir::trip_count(module, first_loop(module)).value_or(999));
  };
  const auto fixed = [](int n) { return [n](Span<int>) { return Int(n); }; };
  const auto host = [](int n) { return [n](Span<int>) { return n; }; };
  const auto loaded = [](Span<int> v) { return Int(v[1]); };
  CHECK(loop_of(fixed(2), fixed(9), host(3)) == std::tuple(2, 9, 3, spv::OpSLessThan, 3));
  CHECK(loop_of(fixed(9), fixed(2), host(-2)) == std::tuple(9, 2, -2, spv::OpSGreaterThan, 4));
  CHECK(loop_of(fixed(INT_MAX - 5), fixed(INT_MAX), host(4)) ==
        std::tuple(INT_MAX - 5, INT_MAX, 4, spv::OpSLessThan, 2));
  CHECK(loop_of(fixed(0), loaded, host(1)) == std::tuple(0, -999, 1, spv::OpSLessThan, 999));
  CHECK(loop_of(fixed(0), loaded, host(64)) == std::tuple(0, -999, 64, spv::OpSLessThan, 999));
  CHECK(loop_of(fixed(0), fixed(9), loaded) == std::tuple(0, 9, -999, spv::OpNop, 999));
}

TEST_CASE("an unrolled loop gives what the loop gave", "[regions]") {
  const auto [exits, loops_left, expected] = GENERATE(table<std::string, size_t, uint32_t (*)(uint32_t)>({
      {"", 0, [](uint32_t) { return 10U; }},
      {breaks, 1, [](uint32_t x) { return x >= 1 && x <= 4 ? x * (x - 1) / 2 : 10; }},
      {continues, 4, [](uint32_t x) { return x <= 4 ? 10 - x : 10; }},
  }));
  Snippet snippet(summing_loop(exits));
  CHECK(passes::unroll_loops(snippet.module, snippet.all(spv::OpLoopMerge), 100) == 1);
  snippet.gives(expected);
  snippet.simplified().gives(expected);
  CHECK(snippet.count(spv::OpLoopMerge) == loops_left);
  CHECK(snippet.count(spv::OpULessThanEqual) == 0);
}

TEST_CASE("a loop that tests last unrolls by its note", "[regions]") {
  Snippet snippet(R"(
    Loop ^body, ^step, #0, 4294967290u, %x
    ^body {
      %i: uint = Phi
      %sum: uint = Phi
    }
    ^step {
      CounterNote %i, 4294967295u, 4u, #176
      %next: uint = IAdd %i, 4u
      %added: uint = ISub %sum, %i
      %more: bool = ULessThan %i, 4294967291u
      ExitUnless %more, ^body, %added
      Exit ^step, yield, %next, %added
    }
    %result: uint = Phi
    Store %out, %result)");
  const auto expected = [](uint32_t x) { return x + 6 + 2; };
  snippet.gives(expected);
  CHECK(passes::unroll_loops(snippet.module, snippet.all(spv::OpLoopMerge), 100) == 1);
  snippet.simplified().gives(expected);
}

TEST_CASE("a loop stays if it is too long, or both breaks and continues", "[regions]") {
  const auto [exits, most] = GENERATE(table<std::string, uint32_t>({{"", 20}, {breaks + continues, 100}}));
  Snippet snippet(summing_loop(exits));
  CHECK(passes::unroll_loops(snippet.module, snippet.all(spv::OpLoopMerge), most) == 0);
  CHECK(snippet.count(spv::OpULessThanEqual) == 1);
}

TEST_CASE("an inlined function returns from within a loop that has results", "[regions]") {
  Snippet snippet(R"(
    %first: uint = FunctionCall @root, %x
    %second: uint = FunctionCall @root, 4u
    %sum: uint = IAdd %first, %second
    Store %out, %sum)",
                  R"(function @root "root" (%n: uint): uint {
      Loop ^body, ^step, #0, 0u
      ^body {
        %i: uint = Phi
        %square: uint = IMul %i, %i
        %more: bool = ULessThanEqual %square, %n
        ExitUnless %more, ^body, %square
        %found: bool = IEqual %square, %n
        If %found, ^then, ^else, #0
        ^then {
          ReturnValue %i
        }
      }
      ^step {
        %next: uint = IAdd %i, 1u
        Exit ^step, yield, %next
      }
      %above: uint = Phi
      ReturnValue %above
    })");
  const auto expected = [](uint32_t x) { return std::array{0U, 1U, 4U, 4U, 2U, 9U, 9U, 9U}[x] + 2; };
  CHECK(passes::inline_calls(snippet.module, {snippet.all(spv::OpFunctionCall)[1]}) == 1);
  CHECK(snippet.count(spv::OpFunctionCall) == 1);
  snippet.gives(expected);
  CHECK(passes::inline_calls(snippet.module, snippet.all(spv::OpFunctionCall)) == 1);
  snippet.simplified().gives(expected);
  CHECK(snippet.count(spv::OpFunctionCall) + snippet.count(spv::OpVariable) == 0);
}

TEST_CASE("a function that discards is not inlined into a loop's step", "[regions]") {
  Snippet snippet(R"(
    Loop ^body, ^step, #0
    ^body {
      %in_body: void = FunctionCall @drop
    }
    ^step {
      %in_step: void = FunctionCall @drop
    })",
                  "function @drop \"drop\" (): void {\nKill\n}");
  const std::vector<ir::Value> calls = snippet.all(spv::OpFunctionCall);
  CHECK(passes::inline_calls(snippet.module, calls) == 1);
  CHECK(snippet.all(spv::OpFunctionCall) == std::vector{calls[1]});
}

#include "spvdsl/ir/core/verify.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "spvdsl/ir/build/expr.hpp"
#include "spvdsl/ir/text/dump.hpp"

using namespace spvdsl::detail::ir;
using Catch::Matchers::ContainsSubstring;

namespace {

/// A module whose entry point has a float variable, `x`.
struct Program {
  Program() {
    module.header.entry = module.add_function("main", void_type, {});
    b.cursor = b.end_of(module[module.header.entry].body);
    x = Expr(b, b.variable(float_type, module.number(float_type, 1.5), "x"));
  }

  Module module;
  Builder b{module};
  Expr x;
};

}  // namespace

TEST_CASE("what the builder makes is valid, and dumps as nested text") {
  Program p;
  when(p.x.load() < 2, [&] { p.x.store(p.x.load() * 3); });
  CHECK_NOTHROW(verify(p.module));
  CHECK_THAT(dump(p.module), ContainsSubstring("\"main\" (): void") &&
                                 ContainsSubstring("Variable float(1.5) [name \"x\"]\n") &&
                                 ContainsSubstring("\n  If %") && ContainsSubstring(": float = FMul %") &&
                                 ContainsSubstring("\n    Store %"));
}

TEST_CASE("the verifier names the rule that is broken") {
  using Breaking = void (*)(Program&);
  const auto [rule, record] = GENERATE(table<const char*, Breaking>({
      {"not an earlier value", [](Program& p) { p.b.emit(spv::OpFNegate, float_type, {Value{999}}); }},
      {"not visible",
       [](Program& p) {
         Expr inner;
         when(p.x.load() < 2, [&] { inner = p.x.load(); });
         p.x.store(inner);
       }},
      {"operand 2 of OpStore must be of the type pointed to",
       [](Program& p) { p.b.emit(spv::OpStore, {}, {p.x.id(), p.module.u32(1)}); }},
      {"result's type", [](Program& p) { p.b.emit(spv::OpFAdd, float_type, {p.x.load().id(), p.module.u32(1)}); }},
      {"wrong type is returned", [](Program& p) { p.b.return_(p.x.load()); }},
      {"innermost loop", [](Program& p) { p.b.leave(p.b.loop().body); }},
      {"a test is neither",
       [](Program& p) {
         const Loop loop = p.b.loop();
         p.b.inside(loop.body, [&] { when(p.x.load() < 2, [&] { p.b.leave_unless(p.x.load() < 1, loop.body); }); });
       }},
      {"only cases", [](Program& p) { p.b.inside(p.b.switch_on(p.module.u32(1)), [&] { p.x.load(); }); }},
      {"two owners",
       [](Program& p) {
         const RegionId region = p.module.add_region();
         p.b.emit(spv::OpSelectionMerge, {}, {p.module.boolean(true), region, region, literal(0)});
       }},
  }));
  Program p;
  record(p);
  CHECK_THROWS_WITH(verify(p.module), ContainsSubstring(rule));
}

TEST_CASE("the builder refuses what is ill-typed, at the current place") {
  Program p;
  p.module.place = {p.module.add_text("kernel.cpp"), 12, 3};
  CHECK_THROWS_WITH(p.x.store(p.module.u32(1)), ContainsSubstring("kernel.cpp:12") && ContainsSubstring("float"));
  CHECK_THROWS_WITH(p.b.branch(p.x.load()), ContainsSubstring("a condition"));
}

TEST_CASE("a copy of a module is independent of it") {
  Program p;
  const Module copy = p.module;
  const std::string before = dump(copy);
  p.x.store(p.x.load());
  CHECK(dump(copy) == before);
  CHECK(dump(p.module) != before);
}

// The table of passes: its order, its contracts, and its copy in the manual.
#include "spvdsl/passes/pass_table.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <sstream>

#include "passes/shader.hpp"
#include "spvdsl/ir/text/parse.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;
namespace passes = detail::passes;

TEST_CASE("the manual lists the table's passes, in order") {
  const std::string manual = test::read_file(test::tests_dir() / "../docs/architecture.md");
  const size_t table = manual.find("\n| Pass |");
  REQUIRE(table != std::string::npos);
  std::istringstream lines(manual.substr(manual.find("\n| ", table + 1) + 1));
  std::vector<std::string> documented, listed;
  for (std::string line; std::getline(lines, line) && line.starts_with("| ");) {
    documented.push_back(line.substr(2, line.find(" |", 2) - 2));
  }
  for (const passes::Pass& pass : passes::pass_table) listed.emplace_back(pass.name);
  CHECK(documented == listed);
}

TEST_CASE("an order is refused if a pass may introduce what only an earlier one removes") {
  struct Row {
    passes::Contract contract;
  };
  const Row removes{{.removes = Feature::long_vector}};
  const Row introduces{{.may_introduce = {Feature::long_vector, Feature::int8}}};
  CHECK(passes::first_out_of_order({introduces, removes}) == 2);
  CHECK(passes::first_out_of_order({removes, introduces}) == 1);
  CHECK(passes::first_out_of_order({removes, introduces, removes}) == 3);
  CHECK(passes::first_out_of_order({Row{{.removes = passes::Construct::print}}, introduces,
                                    Row{{.may_introduce = passes::Construct::print}}}) == 2);
}

TEST_CASE("a pass that breaks its contract is named") {
  const detail::ir::Module module = detail::ir::parse(R"(
    global %number: pointer<uint, Private> = Variable
    function @main "main" (): void {
      %given: uint = Load %number
      %likely: uint = ExpectKHR %given, 1u
      %noted: uint = BoundsNote %likely, %given, 4u
      Store %number, %noted
    })");
  const Target native = Target::vulkan(1, 3);
  const Target lacking = native.lowering("expect-assume");
  const passes::Usage both{Feature::expect_assume, passes::Construct::bounds_note};
  const auto check = [&](passes::Contract contract, passes::Usage before, const Target& target) {
    passes::check_contract("Idle", contract, before, module, target);
  };
  CHECK_THROWS_WITH(check({.removes = Feature::expect_assume}, both, lacking),
                    ContainsSubstring("'Idle' left expect_assume"));
  CHECK_NOTHROW(check({.removes = Feature::expect_assume}, both, native));
  CHECK_THROWS_WITH(check({.removes = both}, both, native), ContainsSubstring("'Idle' left a bounds note"));
  CHECK_THROWS_WITH(check({}, {}, native), ContainsSubstring("'Idle' introduced expect_assume, a bounds note"));
  CHECK_NOTHROW(check({.may_introduce = both}, {}, native));
}

TEST_CASE("the splats that rounding makes are lowered too") {
  const Module module = test::Shader(R"(
    layout(constant_id = 0) const int length = 6;
    layout(binding = 0) buffer Data { float values[]; };
    void main() {
      vector<float, length> wide;
      for (int i = 0; i < length; ++i) wide[i] = values[i];
      vector<bfloat16_t, length> narrow = vector<bfloat16_t, length>(wide);
      for (int i = 0; i < length; ++i) values[i] = float(narrow[i]);
    })")
                            .compile();
  const std::vector<uint32_t> words = module.spirv(Target::vulkan(1, 3).lowering("replicated-composites"));
  test::require_valid(words);
  CHECK_THAT(test::disassemble(words), ContainsSubstring("BFloat16TypeKHR") && !ContainsSubstring("Replicate"));
}

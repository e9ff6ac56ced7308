// What a module needs, as the analysis finds it without emitting.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "passes/shader.hpp"
#include "spvdsl/analysis/features.hpp"
#include "spvdsl/ir/text/parse.hpp"
#include "spvdsl/passes/optimize/specialize.hpp"
#include "spvdsl/spirv/emit/emit.hpp"
#include "support/paths.hpp"

using namespace spvdsl;
using detail::analysis::Needs;
using detail::analysis::needs_of;

namespace {

void check_agreement(const detail::ir::Module& module, const Target& target) {
  Needs found = needs_of(module, target);
  Needs emitted = detail::spirv::emit(module, target, false).needs;
  std::ranges::sort(found.capabilities);
  std::ranges::sort(emitted.capabilities);
  CHECK(to_string(found.features) == to_string(emitted.features));
  CHECK(found.capabilities == emitted.capabilities);
  CHECK(found.version.minor == emitted.version.minor);
}

std::string features_of(const std::string& body) {
  const detail::ir::Module module = detail::ir::parse(R"(
    global %number: pointer<uint, Private> = Variable
    function @unused "unused" (%real: double): void {
      Return
    }
    function @main "main" (): void {
      %given: uint = Load %number
      %small: bool = ULessThan %given, 8u
    )" + body + "\n}");
  check_agreement(module, Target::vulkan(1, 3));
  return to_string(needs_of(module, Target::vulkan(1, 3)).features);
}

}  // namespace

TEST_CASE("the analysis and the emitter agree on what the cases need, lowered and not") {
  const char* folder = GENERATE("language", "ml");
  Target newest = Target::vulkan(1, 4);
  newest.subgroup_size = 32;
  newest.float_controls2 = true;
  size_t cases = 0;
  for (const auto& entry : std::filesystem::directory_iterator(test::tests_dir() / "glsl/cases" / folder)) {
    CAPTURE(entry.path());
    const Module shader = glsl::compile_file(entry.path().string());
    for (const Target& target : {Target::vulkan(1, 0), Target::vulkan(1, 2), newest})
      check_agreement(*shader.ir(), target);
    const Module fixed(detail::passes::specialize(*shader.ir(), {}, true));
    check_agreement(*test::lowered_for(newest.lowering("all"), fixed).ir(), newest);
    // Only C++ kernels have float rules to state.
    detail::ir::Module strict = *shader.ir();
    strict.header.float_rules = FloatRules::standard;
    for (const Target& target : {Target::vulkan(1, 2), newest}) check_agreement(strict, target);
    ++cases;
  }
  CHECK(cases > 30);
}

TEST_CASE("code needs features only if it can be reached") {
  const std::string widens = "%wide: uint64_t = UConvert %given\n";
  CHECK(features_of("") == "");
  CHECK(features_of(widens) == "int64");
  CHECK(features_of("Return\n" + widens) == "");
  CHECK(features_of("If %small, ^a, ^b, #0\n ^a {\n Return\n }\n" + widens) == "int64");
  CHECK(features_of("If %small, ^a, ^b, #0\n ^a {\n Return\n }\n ^b {\n Return\n }\n" + widens) == "");
  CHECK(features_of("Loop ^body, ^step, #0\n ^body {\n ExitUnless %small, ^body\n }\n" + widens) == "int64");
  CHECK(features_of("Loop ^body, ^step, #0\n ^body {\n Return\n }\n ^step {\n" + widens + "}") == "");
}

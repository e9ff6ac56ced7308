// The programs that ask about devices, also on machines that have none.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "project.hpp"
#include "spvdsl/glsl.hpp"
#include "support/device.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

namespace {

test::ProcessResult spvdsl_with(const std::string& setting, const std::string& command = "internal-target") {
  return test::run_process({test::bin_dir() / "spvdsl", command}, {.environment = {setting}});
}

}  // namespace

TEST_CASE("spvdsl devices lists each device and what it lowers") {
  const test::ProcessResult result = spvdsl_with("SPVDSL_LOWER=integer-dot", "devices");
  CHECK(result.status == 0);
  CHECK_THAT(result.out,
             ContainsSubstring(test::device().info().name) && ContainsSubstring("integer-dot             lowered"));
}

TEST_CASE("spvdsl stats says what became of a kernel") {
  const test::Project project({"spvdsl", "stats"});
  project.folder.write("dot.comp", R"(#version 460
    #extension GL_EXT_integer_dot_product : require
    layout(local_size_x = WIDTH) in;
    layout(constant_id = 0) const uint tile = 2;
    layout(binding = 0) buffer Data { uint values[]; };
    shared uint sums[tile];
    void main() {
      sums[values[0]] = dotPacked4x8EXT(values[1], values[2]);
      barrier();
      values[3] = sums[values[4]];
    })");
  const std::string text = project.output({"dot.comp", "-DWIDTH=16", "--spec", "tile=100", "--lower", "integer-dot"});
  CHECK_THAT(text, ContainsSubstring(test::device().info().name) && ContainsSubstring("  16 by 1 by 1\n") &&
                       ContainsSubstring("  400 bytes\n"));
  CHECK_THAT(text.substr(text.find("\nlowered")), ContainsSubstring("integer_dot_product"));
}

TEST_CASE("no loader, no driver and a wrong setting are each explained") {
  const test::TempDir folder;
  for (const char* name : {"libvulkan.so.1", "libvulkan.so"}) folder.write(name, "not a library");
  for (const auto& [setting, message] : std::vector<std::pair<std::string, std::string>>{
           {"LD_LIBRARY_PATH=" + folder.path().string(), "no Vulkan loader was found"},
           {"VK_DRIVER_FILES=" + folder.path().string(), "no Vulkan driver was found"},
           {"SPVDSL_DEVICE=abacus", "no Vulkan device matches 'abacus'"},
           {"SPVDSL_LOWER=tensors,abacus", "cannot lower 'abacus'"}}) {
    const test::ProcessResult result = spvdsl_with(setting);
    CHECK(result.status == 1);
    CHECK_THAT(result.err, ContainsSubstring(message));
  }
}

TEST_CASE("spvdslc --device compiles for the device's own target") {
  const std::string source = R"(#version 460
    #extension GL_KHR_cooperative_matrix : require
    #extension GL_KHR_memory_scope_semantics : require
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Data { float values[]; };
    void main() {
      coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> m;
      coopMatLoad(m, values, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
      coopMatStore(m * 2.0, values, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
    })";
  const std::vector<std::string> command = {
      test::bin_dir() / "spvdslc", "--device", "-fshader-stage=compute", "-", "-o", "-"};
  const std::vector<uint32_t> expected = glsl::compile(source).spirv(test::device().target());
  const test::ProcessResult result = test::run_process(command, {.input = source});
  CHECK(result.err.empty());
  CHECK(
      (result.out == std::string(reinterpret_cast<const char*>(expected.data()), expected.size() * sizeof(uint32_t))));

  const test::ProcessResult without =
      test::run_process(command, {.input = source, .environment = {"SPVDSL_DEVICE=abacus"}});
  CHECK(without.status == 1);
  CHECK_THAT(without.err, ContainsSubstring("abacus") && ContainsSubstring("--device"));
}

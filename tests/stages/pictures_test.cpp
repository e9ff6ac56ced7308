// Each pipeline under shaders/ must give the picture that the host works out, whether its modules are ours, ours
// optimised, or ours and glslc's in turn. So must glslc's alone, which shows that the host is right.
#include <catch2/catch_test_macros.hpp>
#include <cstring>
#include <functional>

#include "renderer.hpp"
#include "spvdsl/glsl.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using test::Pipeline;

namespace {

struct Source {
  const char* file;
  VkShaderStageFlagBits stage;
};

std::vector<uint32_t> by_glslc(const std::string& path) {
  const test::ProcessResult result =
      test::run_process({(test::spirv_tools_dir() / "glslc").string(), "--target-env=vulkan1.2", path, "-o", "-"});
  INFO(result.err);
  REQUIRE(result.status == 0);
  std::vector<uint32_t> words(result.out.size() / 4);
  std::memcpy(words.data(), result.out.data(), 4 * words.size());
  return words;
}

void check_pictures(Pipeline kind, const std::vector<Source>& sources,
                    const std::function<uint32_t(uint32_t x, uint32_t y)>& pixel) {
  test::skip_without_other_programs();
  test::Renderer renderer(kind);
  test::Picture expected{};
  for (uint32_t i = 0; i < expected.size(); ++i) expected[i] = pixel(i % test::picture_side, i / test::picture_side);
  const auto picture_of = [&](const std::vector<test::StageCode>& stages) {
    return kind == Pipeline::rays ? renderer.trace(stages) : renderer.draw(stages);
  };

  const bool has_glslc = std::filesystem::exists(test::spirv_tools_dir() / "glslc");
  std::vector<test::StageCode> plain, optimised, theirs, mixed;
  for (const auto& [file, stage] : sources) {
    const std::string path = (test::tests_dir() / "stages/shaders" / file).string();
    const Module shader = glsl::compile_file(path);
    plain.push_back({stage, shader.spirv(Target::vulkan(1, 2))});
    optimised.push_back({stage, shader.spirv(Target::vulkan(1, 3), {.optimize = true})});
    test::require_valid(plain.back().words);
    test::require_valid(optimised.back().words);
    if (!has_glslc) continue;
    theirs.push_back({stage, by_glslc(path)});
    mixed.push_back(mixed.size() % 2 == 0 ? theirs.back() : plain.back());
  }
  if (has_glslc) {
    REQUIRE(picture_of(theirs) == expected);
    CHECK(picture_of(mixed) == expected);
  }
  CHECK(picture_of(plain) == expected);
  CHECK(picture_of(optimised) == expected);
}

}  // namespace

TEST_CASE("a geometry shader turns points into clipped strips") {
  check_pictures(Pipeline::geometry,
                 {{"cells.vert", VK_SHADER_STAGE_VERTEX_BIT},
                  {"cells.geom", VK_SHADER_STAGE_GEOMETRY_BIT},
                  {"stripes.frag", VK_SHADER_STAGE_FRAGMENT_BIT}},
                 [](uint32_t x, uint32_t y) {
                   const uint32_t point = y / 4, invocation = x / 8;
                   return x % 8 >= 8 - point ? 0
                                             : (1000 * (point + 1)) + (100 * invocation) + (10 * point) + (y % 4 / 2);
                 });
}

TEST_CASE("tessellation control invocations see each other's outputs after a barrier") {
  check_pictures(Pipeline::tessellation,
                 {{"patch.vert", VK_SHADER_STAGE_VERTEX_BIT},
                  {"patch.tesc", VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT},
                  {"patch.tese", VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT},
                  {"stripes.frag", VK_SHADER_STAGE_FRAGMENT_BIT}},
                 [](uint32_t x, uint32_t y) { return y >= 12 ? 0 : 2341'4320 + ((x + 2) / 4 % 2); });
}

TEST_CASE("a task shader launches meshes with a payload") {
  check_pictures(Pipeline::meshes,
                 {{"rows.task", VK_SHADER_STAGE_TASK_BIT_EXT},
                  {"rows.mesh", VK_SHADER_STAGE_MESH_BIT_EXT},
                  {"rows.frag", VK_SHADER_STAGE_FRAGMENT_BIT}},
                 [](uint32_t x, uint32_t y) {
                   const uint32_t row = y / 4, half = x / 8;
                   return row == 3 || (row == 1 && half == 1) ? 0 : (1000 * (row + 1) * (row + 1)) + 60 + half;
                 });
}

TEST_CASE("rays pass through all six stages") {
  check_pictures(Pipeline::rays,
                 {{"scene.rgen", VK_SHADER_STAGE_RAYGEN_BIT_KHR},
                  {"scene.rmiss", VK_SHADER_STAGE_MISS_BIT_KHR},
                  {"scene.rcall", VK_SHADER_STAGE_CALLABLE_BIT_KHR},
                  {"scene.rchit", VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR},
                  {"scene.rahit", VK_SHADER_STAGE_ANY_HIT_BIT_KHR},
                  {"scene.rint", VK_SHADER_STAGE_INTERSECTION_BIT_KHR}},
                 [](uint32_t x, uint32_t y) {
                   const bool is_missed = x < 8 ? y < 4 : y >= 12;
                   const uint32_t found = is_missed ? 1 : x < 8 ? 530 : 648 + (1000 * (x - 8));
                   return (10 * (found + (10'000 * y))) + 2;
                 });
}

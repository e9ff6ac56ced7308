// What the stages declare and what reflection says of them, where no picture would show the difference.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "spvdsl/glsl.hpp"
#include "spvdsl/spirv/reflect.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

namespace {

Reflection reflection_of(const char* file) {
  return reflect(
      glsl::compile_file((test::tests_dir() / "stages/shaders" / file).string()).spirv(Target::vulkan(1, 2)));
}

std::string optimised(glsl::Stage stage, const std::string& source) {
  test::skip_without_other_programs();
  const std::vector<uint32_t> words =
      glsl::compile("#version 460\n#extension GL_EXT_ray_tracing : enable\n" + source, {.stage = stage})
          .spirv(Target::vulkan(1, 3), {.optimize = true});
  test::require_valid(words);
  return test::disassemble(words);
}

size_t count_of(const std::string& text, const std::string& part) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
  return count;
}

}  // namespace

TEST_CASE("reflection gives a stage's counts, rates, payloads and shader record") {
  const Reflection mesh = reflection_of("rows.mesh");
  const Reflection::EntryPoint& entry = mesh.entry_points.at(0);
  CHECK((entry.workgroup_size[0] == 2 && entry.output_vertices == 8 && entry.output_primitives == 4));
  for (const Reflection::Variable& output : entry.outputs) {
    CHECK(output.per_primitive == (output.name == "side" || output.name == "gl_MeshPrimitivesEXT"));
  }
  CHECK(mesh.payloads.at(0).storage == spv::StorageClassTaskPayloadWorkgroupEXT);
  const Reflection patch = reflection_of("patch.tese");
  for (const Reflection::Variable& input : patch.entry_points.at(0).inputs) {
    CHECK(input.per_patch == (input.name == "number" || input.name == "gl_TessLevelInner"));
  }
  const Reflection hit = reflection_of("scene.rchit");
  CHECK((hit.payloads.size() == 2 && hit.type_name(hit.payloads[1].type) == "vec2"));
  CHECK(hit.types[hit.shader_records.at(0).type].members.at(0).name == "record");
  CHECK(hit.bindings.empty());
}

TEST_CASE("a point size or a clip distance asks for its feature only where it is used") {
  const std::string head = R"(layout(points) in; layout(points, max_vertices = 1) out;
    out gl_PerVertex { vec4 gl_Position; float gl_PointSize; float gl_ClipDistance[]; };
    void main() { gl_Position = gl_in[0].gl_Position;)";
  CHECK_THAT(optimised(glsl::Stage::geometry, head + "}"),
             !ContainsSubstring("GeometryPointSize") && !ContainsSubstring("Capability ClipDistance"));
  CHECK_THAT(optimised(glsl::Stage::geometry, head + "gl_PointSize = gl_in[0].gl_ClipDistance[1]; }"),
             ContainsSubstring("GeometryPointSize") && ContainsSubstring("Capability ClipDistance"));
}

TEST_CASE("an input that another shader may change is read again") {
  const std::string twice =
      "void main() { reportIntersectionEXT(gl_RayTmaxEXT, 0); reportIntersectionEXT(gl_RayTmaxEXT, 1); }";
  const std::string plain = optimised(glsl::Stage::intersection, twice);
  CHECK(count_of(plain, "OpLoad") == 2);
  CHECK_THAT(plain, ContainsSubstring("OpDecorate %gl_RayTmaxEXT Volatile"));
  CHECK(count_of(optimised(glsl::Stage::intersection, "#pragma use_vulkan_memory_model\n" + twice),
                 "%gl_RayTmaxEXT Volatile") == 2);
  const std::string masks = optimised(glsl::Stage::miss, R"(#extension GL_ARB_shader_ballot : require
    layout(location = 0) callableDataEXT uint data;
    void main() { data = uint(gl_SubGroupLtMaskARB); executeCallableEXT(0, 0); data = uint(gl_SubGroupLtMaskARB); })");
  CHECK(count_of(masks, "OpLoad %v4uint") == 2);
}

TEST_CASE("a task shader hands over a payload that is declared after the call") {
  CHECK_THAT(optimised(glsl::Stage::task, R"(#extension GL_EXT_mesh_shader : require
    void launch() { EmitMeshTasksEXT(1, 1, 1); }
    taskPayloadSharedEXT uint late;
    void main() { late = 1; launch(); })"),
             ContainsSubstring("OpEmitMeshTasksEXT %uint_1 %uint_1 %uint_1 %late"));
}

// What precompiled SPIR-V needs of a device, beyond what its capabilities tell.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "runtime/kernels.hpp"
#include "spvdsl/runtime.hpp"
#include "spvdsl/spirv/reflect.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

namespace {

Precompiled words_of(const std::string& text, uint32_t vulkan_minor = 3) {
  std::string extensions;
  for (const char* name :
       {"EXT_shader_atomic_float", "EXT_shader_atomic_float2", "EXT_shader_atomic_int64", "EXT_scalar_block_layout",
        "EXT_buffer_reference", "EXT_nonuniform_qualifier", "EXT_null_initializer", "EXT_shared_memory_block",
        "EXT_shader_realtime_clock", "KHR_shader_subgroup_arithmetic", "KHR_shader_subgroup_ballot",
        "KHR_shader_subgroup_rotate", "EXT_shader_subgroup_extended_types_int64", "KHR_cooperative_matrix",
        "KHR_memory_scope_semantics"}) {
    extensions.append("#extension GL_").append(name).append(" : require\n");
  }
  return Precompiled(test::shader(extensions + text).spirv(Target::vulkan(1, vulkan_minor)));
}

}  // namespace

TEST_CASE("precompiled SPIR-V is refused for each feature that no capability names") {
  using enum Feature;
  const auto [feature, declarations, statement] = GENERATE(table<Feature, std::string, std::string>({
      {buffer_float32_atomic_add, "", "atomicAdd(real, 1)"},
      {buffer_float32_atomics, "", "atomicExchange(real, 1)"},
      {buffer_float32_atomic_min_max, "", "atomicMin(real, 1)"},
      {shared_float32_atomic_add, "shared float s;", "atomicAdd(s, 1)"},
      {buffer_int64_atomics, "", "atomicAdd(wide, 1)"},
      {shared_int64_atomics, "shared int64_t s;", "atomicAdd(s, 1)"},
      {scalar_block_layout, "layout(binding = 1, scalar) buffer S { vec3 s[]; };", "real = s[1].x"},
      {scalar_block_layout, "layout(binding = 1, scalar) buffer S { mat3 s[2]; };", "real = s[1][1].x"},
      {scalar_block_layout, "layout(push_constant, scalar) uniform S { vec3 s, t; };", "real = t.x"},
      {scalar_block_layout, "layout(buffer_reference, scalar) buffer S { vec3 s[]; };",
       "real = S(uint64_t(wide)).s[1].x"},
      {uniform_buffer_standard_layout, "layout(binding = 1, std430) uniform S { float s[2]; };", "real = s[1]"},
      {workgroup_explicit_layout_scalar, "layout(scalar) shared S { vec3 s[2]; };", "real = s[1].x"},
      {zero_initialize_workgroup_memory, "shared float s = {};", "real = s"},
      {local_size_id, "layout(local_size_x_id = 0) in;", ""},
      {subgroup_extended_types, "", "wide = subgroupAdd(wide)"},
      {subgroup_broadcast_dynamic_id, "", "real = subgroupBroadcast(real, uint(wide))"},
      {subgroup_rotate_clustered, "", "real = subgroupClusteredRotate(real, 1, 2)"},
      {device_clock, "", "real = clockRealtime2x32EXT().x"},
  }));
  CAPTURE(declarations, statement);
  const Device& gpu = test::device();
  const std::string buffer = "layout(binding = 0) buffer B { int64_t wide; float real; };";
  const Precompiled words = words_of(buffer + declarations + "void main() { " + statement + "; }");
  CHECK_THROWS_WITH(gpu.prepare(words, {.masked = {feature}}), ContainsSubstring(to_string(feature)));
  if (gpu.target().features.has(feature)) CHECK(gpu.prepare(words).native.has(feature));
  CHECK(!gpu.prepare(words_of(buffer + "void main() { real = 1; }"), {.masked = {feature}}).native.has(feature));
}

TEST_CASE("an old module's buffer is not taken for a uniform block") {
  const Precompiled words = words_of("layout(binding = 0) buffer B { float v[]; }; void main() { v[1] = 1; }", 0);
  CHECK(test::device().prepare(words).native.empty());
}

TEST_CASE("precompiled matrices need a shape that the device has") {
  const Device& gpu = test::device();
  if (gpu.target().matrices.empty()) SKIP("the device has no cooperative matrices");
  const Precompiled words = words_of(R"(
    layout(local_size_x = 64) in;
    layout(constant_id = 0) const int rows = 3;
    layout(constant_id = 1) const int columns = 5;
    layout(binding = 0) buffer B { float16_t v[]; };
    void main() { coopMatStore(coopmat<float16_t, gl_ScopeSubgroup, rows, columns, gl_MatrixUseA>(1), v, 0, 16, 0); })");
  CHECK_THROWS_WITH(gpu.prepare(words), ContainsSubstring("matrix shapes"));
  const auto shape = std::ranges::find(gpu.target().matrices, Component::float16, &MatrixSupport::a);
  CHECK(gpu.prepare(words, {.specialize = {{0, shape->m}, {1, shape->k}}}).native.has(Feature::cooperative_matrix));
}

TEST_CASE("precompiled SPIR-V may declare an extension that Vulkan has absorbed") {
  const Device gpu = test::make_device({.vulkan_minor = GENERATE(1U, 2U)});
  const Precompiled words = words_of(R"(
    layout(local_size_x = 2) in;
    layout(binding = 0) buffer B { uint v[]; };
    void main() { v[nonuniformEXT(gl_LocalInvocationIndex)] = nonuniformEXT(7 + gl_LocalInvocationIndex); })",
                                     1);
  REQUIRE(gpu.reflect(words)->extensions == std::vector<std::string>{"SPV_EXT_descriptor_indexing"});
  Buffer<uint32_t> values(gpu, 2);
  gpu.run(words, Groups(1), {{0, values}});
  CHECK(values.download() == std::vector<uint32_t>{7, 8});
  // The validation layer sees to it that the features for these are on.
  gpu.prepare(words_of(R"(
    layout(binding = 0) buffer B { float v[]; };
    layout(binding = 1) uniform sampler2D each[2];
    void main() { v[0] = textureLod(each[nonuniformEXT(int(v[1]))], vec2(0), 0).x; })",
                       1));
}

TEST_CASE("shared memory is counted with its padding") {
  const Device& gpu = test::device();
  const auto bytes = [&](const std::string& declarations) {
    return gpu.prepare(test::shader(declarations + "void main() {}")).shared_bytes;
  };
  CHECK(bytes("shared vec3 a[10];") == 160);
  CHECK(bytes("shared mat3 a;") == 48);
  CHECK(bytes("shared float a; shared vec4 b; shared bool c;") == 36);
  CHECK(bytes("struct S { float16_t x; double y; int z; }; shared S a[2];") == 48);
  const uint32_t limit = gpu.info().limits.shared_bytes;
  CHECK(bytes("shared vec3 a[" + std::to_string(limit / 16) + "];") == limit);
  CHECK_THROWS_WITH(bytes("shared vec3 a[" + std::to_string(limit / 12) + "];"),
                    ContainsSubstring("maxComputeSharedMemorySize"));
}

// What the validator cannot tell: which extension spells an operation, and where a resource is found.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <map>
#include <sstream>

#include "spvdsl/glsl.hpp"
#include "spvdsl/runtime.hpp"
#include "spvdsl/spirv/instructions.hpp"
#include "spvdsl/spirv/reflect.hpp"
#include "support/device.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

namespace {

std::vector<uint32_t> words_for(const std::string& extensions, const std::string& body) {
  std::string source = "#version 460\n";
  std::istringstream names(extensions);
  for (std::string name; names >> name;) source += "#extension " + name + " : require\n";
  return glsl::compile(source + body).spirv(Target::vulkan(1, 2));
}

/// Each offset and stride that is given by an id, in order, on a device whose descriptors have these sizes.
std::vector<uint32_t> heap_layout(const std::vector<uint32_t>& words, uint32_t image_size, uint32_t buffer_size) {
  std::map<uint32_t, uint32_t> values;
  std::vector<uint32_t> placed;
  read_instructions(words, [&](InstructionReader in) {
    std::vector<uint32_t> w;
    while (!in.done()) w.push_back(in.word());
    if (in.op() == spv::OpMemberDecorateIdEXT || in.op() == spv::OpDecorateId) placed.push_back(w.back());
    if (in.op() == spv::OpTypeImage) values[w[0]] = image_size;
    if (in.op() == spv::OpTypeBufferEXT) values[w[0]] = buffer_size;
    if (in.op() == spv::OpConstant) values[w[1]] = w[2];
    if (in.op() == spv::OpConstantSizeOfEXT) values[w[1]] = values.at(w[2]);
    if (in.op() != spv::OpSpecConstantOp) return;
    const uint32_t a = values.at(w[3]), b = values.at(w[4]);
    const std::map<uint32_t, uint32_t> results{{spv::OpIAdd, a + b},
                                               {spv::OpISub, a - b},
                                               {spv::OpIMul, a * b},
                                               {spv::OpUDiv, a / std::max(b, 1U)},
                                               {spv::OpUGreaterThan, a > b ? 1 : 0},
                                               {spv::OpSelect, a != 0 ? b : values.at(w.back())}};
    values[w[1]] = results.at(w[2]);
  });
  for (uint32_t& id : placed) id = values.at(id);
  return placed;
}

}  // namespace

TEST_CASE("a heap block has scalar layout, with each descriptor aligned to its size") {
  const auto words = words_for("GL_EXT_descriptor_heap GL_EXT_structured_descriptor_heap", R"(
layout(buffer_type) buffer Data { int a; };
struct Material { Data data; texture2D map; vec3 colour; };
resourceheap Heap { vec3 a; Data data; layout(descriptor_size = 128) texture2D wide; int b; Material all[2]; int c; } h;
void main() { h.data.a = h.c; })");
  test::require_valid(words);
  // Material's members and stride, then the members of Heap.
  CHECK(heap_layout(words, 32, 16) == std::vector<uint32_t>{0, 32, 64, 96, 0, 16, 128, 256, 288, 480});
  CHECK(heap_layout(words, 8, 64) == std::vector<uint32_t>{0, 64, 72, 128, 0, 64, 128, 256, 320, 576});
}

TEST_CASE("a launch of a shader that reads a descriptor heap is refused by name") {
  const Device& gpu = test::device();
  const Module shader = glsl::compile(R"(#version 460
#extension GL_EXT_descriptor_heap : require
layout(descriptor_heap) buffer B { int a[]; } b[];
void main() { b[gl_WorkGroupID.x].a[gl_WorkGroupID.y] = 1; })");
  CHECK_THROWS_WITH(gpu.run(shader, Groups(1), {}), ContainsSubstring("SPV_EXT_descriptor_heap"));
}

TEST_CASE("cooperative matrices are spelt with the extension that the source uses") {
  const std::string older = test::disassemble(words_for("GL_NV_cooperative_matrix", R"(
layout(binding = 0) buffer B { float x[]; };
void main() { fcoopmatNV<32, 3, 8, 8> m; coopMatLoadNV(m, x, 0, 8, true); coopMatStoreNV(coopMatMulAddNV(m, m, m), x, 0, 9, false); })"));
  CHECK_THAT(older, ContainsSubstring("OpCooperativeMatrixMulAddNV") && ContainsSubstring("%uint_8 %true") &&
                        ContainsSubstring("%uint_9 %false") && !ContainsSubstring("SPV_KHR_cooperative_matrix") &&
                        !ContainsSubstring("matrix2"));
  const std::string newer = test::disassemble(words_for("GL_EXT_cooperative_matrix_maintenance1", R"(
void main() { coopmat<float, 3, 8, 8, 2> c; coopmat<float, 3, 8, 8, 1> b; coopMatTransposeEXT(b, c); })"));
  CHECK_THAT(newer, ContainsSubstring("SPV_EXT_cooperative_matrix_maintenance1") &&
                        ContainsSubstring("CooperativeMatrixTransposeEXT") && !ContainsSubstring("matrix2"));
}

TEST_CASE("what glslc lets go without a binding gets binding 0, but an unused reference's instance gets none") {
  const Reflection module = reflect(words_for("GL_EXT_buffer_reference GL_EXT_ray_query", R"(
layout(buffer_reference) buffer Unused { int a; } unused;
layout(set = 1, buffer_reference) buffer Used { int a; } used;
uniform accelerationStructureEXT scene;
void main() { used.a = 1; })"));
  REQUIRE(module.bindings.size() == 2);
  CHECK(std::tuple(module.bindings[0].name, module.bindings[0].binding) == std::tuple("scene", 0U));
  CHECK(std::tuple(module.bindings[1].name, module.bindings[1].binding) == std::tuple("used", 0U));
  CHECK_THROWS_WITH(words_for("", "buffer B { int a; }; void main() {}"), ContainsSubstring("needs layout(binding"));
}

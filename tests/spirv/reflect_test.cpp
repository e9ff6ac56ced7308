#include "spvdsl/spirv/reflect.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <random>

#include "spvdsl/error.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using BindingKind = Reflection::BindingKind;

namespace {

// Written as assembly, so that nothing here depends on how our own emitter spells a module.
const std::vector<uint32_t>& compute_module() {
  static const std::vector<uint32_t> words = test::assemble(R"(
    OpCapability Shader
    OpCapability Float8EXT
    OpCapability TensorsARM
    OpExtension "SPV_EXT_float8"
    OpExtension "SPV_ARM_tensors"
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "step"
    OpExecutionModeId %main LocalSizeId %width %two %one
    OpName %width "width"
    OpName %Data "Data"
    OpName %data "data"
    OpMemberName %Data 0 "count"
    OpMemberName %Data 1 "values"
    OpMemberName %Push 0 "turn"
    OpDecorate %width SpecId 7
    OpDecorate %flag SpecId 2
    OpDecorate %values ArrayStride 16
    OpDecorate %Data Block
    OpMemberDecorate %Data 0 Offset 0
    OpMemberDecorate %Data 0 NonWritable
    OpMemberDecorate %Data 1 Offset 16
    OpMemberDecorate %Data 1 NonWritable
    OpDecorate %data DescriptorSet 1
    OpDecorate %data Binding 3
    OpDecorate %tensor DescriptorSet 0
    OpDecorate %tensor Binding 5
    OpDecorate %tensor NonReadable
    OpDecorate %Push Block
    OpMemberDecorate %Push 0 Offset 16
    OpMemberDecorate %Push 0 RowMajor
    OpMemberDecorate %Push 0 MatrixStride 16
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %float = OpTypeFloat 32
    %e4m3 = OpTypeFloat 8 Float8E4M3EXT
    %vec3 = OpTypeVector %float 3
    %mat2x3 = OpTypeMatrix %vec3 2
    %one = OpConstant %uint 1
    %two = OpConstant %uint 2
    %width = OpSpecConstant %uint 32
    %flag = OpSpecConstantTrue %bool
    %doubled = OpSpecConstantOp %uint IMul %width %two
    %length = OpSpecConstantOp %uint Select %flag %doubled %one
    %tile = OpTypeArray %float %length
    %tile_pointer = OpTypePointer Workgroup %tile
    %shared = OpVariable %tile_pointer Workgroup
    %values = OpTypeRuntimeArray %vec3
    %Data = OpTypeStruct %uint %values
    %data_pointer = OpTypePointer StorageBuffer %Data
    %data = OpVariable %data_pointer StorageBuffer
    %Tensor = OpTypeTensorARM %e4m3 %two
    %tensor_pointer = OpTypePointer UniformConstant %Tensor
    %tensor = OpVariable %tensor_pointer UniformConstant
    %Push = OpTypeStruct %mat2x3
    %push_pointer = OpTypePointer PushConstant %Push
    %push = OpVariable %push_pointer PushConstant
    %main = OpFunction %void None %signature
    %start = OpLabel
    OpReturn
    OpFunctionEnd)");
  return words;
}

const std::vector<uint32_t>& fragment_module() {
  static const std::vector<uint32_t> words = test::assemble(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Fragment %main "main" %position %colour
    OpExecutionMode %main OriginUpperLeft
    OpName %colour "colour"
    OpDecorate %position BuiltIn FragCoord
    OpDecorate %colour Location 2
    OpDecorate %set DescriptorSet 4
    %set = OpDecorationGroup
    OpGroupDecorate %set %textures %old
    OpDecorate %textures Binding 0
    OpDecorate %old Binding 1
    OpDecorate %Old BufferBlock
    OpMemberDecorate %Old 0 Offset 0
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %int = OpTypeInt 32 1
    %float = OpTypeFloat 32
    %vec4 = OpTypeVector %float 4
    %three = OpConstant %int 3
    %in = OpTypePointer Input %vec4
    %out = OpTypePointer Output %vec4
    %position = OpVariable %in Input
    %colour = OpVariable %out Output
    %image = OpTypeImage %int 2D 0 1 0 1 Unknown
    %sampled = OpTypeSampledImage %image
    %array = OpTypeArray %sampled %three
    %array_pointer = OpTypePointer UniformConstant %array
    %textures = OpVariable %array_pointer UniformConstant
    %Old = OpTypeStruct %vec4
    %old_pointer = OpTypePointer Uniform %Old
    %old = OpVariable %old_pointer Uniform
    %main = OpFunction %void None %signature
    %start = OpLabel
    OpReturn
    OpFunctionEnd)",
                                                            "vulkan1.0");
  return words;
}

}  // namespace

TEST_CASE("reflection gives a compute module's resources and their layout") {
  test::require_valid(compute_module());
  const Reflection module = reflect(compute_module());
  CHECK(module.version == 0x10600);
  CHECK(module.capabilities == std::vector{spv::CapabilityShader, spv::CapabilityFloat8EXT, spv::CapabilityTensorsARM});
  CHECK(module.extensions == std::vector<std::string>{"SPV_EXT_float8", "SPV_ARM_tensors"});

  REQUIRE(module.bindings.size() == 2);
  const Reflection::Binding &tensor = module.bindings[0], &data = module.bindings[1];
  CHECK((tensor.kind == BindingKind::tensor && tensor.binding == 5 && tensor.writable && !tensor.readable));
  CHECK(module.type_name(tensor.type) == "tensorARM<floate4m3_t, 2>");
  CHECK((data.kind == BindingKind::storage_buffer && data.set == 1 && data.binding == 3));
  CHECK((data.name == "data" && data.readable && !data.writable));
  const Reflection::Type& block = module.types[data.type];
  CHECK((block.name == "Data" && block.size == 16));
  CHECK((block.members.at(1).name == "values" && block.members[1].offset == 16));
  CHECK(module.type_name(block.members[1].type) == "vec3[]");
  CHECK(module.types[block.members[1].type].stride == 16);

  const Reflection::Member& turn = module.types[module.push_constants.at(0).type].members.at(0);
  CHECK(module.type_name(turn.type) == "mat2x3");
  CHECK(turn.size == 2 * 16 + 8);
}

TEST_CASE("reflected sizes follow specialisation constants") {
  const Reflection defaults = reflect(compute_module());
  REQUIRE(defaults.spec_constants.size() == 2);
  CHECK((defaults.spec_constants[0].id == 2 && defaults.spec_constants[0].default_bits == 1));
  CHECK((defaults.spec_constants[1].name == "width" && defaults.spec_constants[1].default_bits == 32));
  CHECK(defaults.entry_points.at(0).name == "step");
  CHECK(defaults.entry_points[0].workgroup_size == std::array<uint32_t, 3>{32, 2, 1});
  CHECK(defaults.shared_bytes == 256);

  const Reflection narrow = reflect(compute_module(), std::vector<SpecBits>{{7, 5}});
  CHECK(narrow.entry_points.at(0).workgroup_size[0] == 5);
  CHECK(narrow.shared_bytes == 40);
  CHECK(reflect(compute_module(), std::vector<SpecBits>{{2, 0}}).shared_bytes == 4);
}

TEST_CASE("reflection reads a graphics stage in SPIR-V 1.0's spellings") {
  test::require_valid(fragment_module());
  const Reflection module = reflect(fragment_module());
  const Reflection::EntryPoint& entry = module.entry_points.at(0);
  CHECK(entry.stage == spv::ExecutionModelFragment);
  CHECK(entry.inputs.at(0).built_in == spv::BuiltInFragCoord);
  CHECK((entry.outputs.at(0).name == "colour" && entry.outputs[0].location == 2));
  REQUIRE(module.bindings.size() == 2);
  CHECK((module.bindings[0].kind == BindingKind::combined_image_sampler && module.bindings[0].count == 3));
  CHECK(module.type_name(module.bindings[0].type) == "isampler2DArray");
  CHECK((module.bindings[1].kind == BindingKind::storage_buffer && module.bindings[1].set == 4));
  CHECK(module.bindings[1].writable);
}

TEST_CASE("reflection says what is wrong with words that are no module") {
  using Catch::Matchers::ContainsSubstring;
  CHECK_THROWS_WITH(reflect({}), ContainsSubstring("shorter than a header"));
  CHECK_THROWS_WITH(reflect(std::vector<uint32_t>(9, 1)), ContainsSubstring("magic number"));
  const auto start = std::span(compute_module()).first(6);
  CHECK_THROWS_WITH(reflect(start), ContainsSubstring("word 5"));
}

TEST_CASE("a damaged module is refused, or reflected with every index in range") {
  std::mt19937 random(2);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::vector<uint32_t> words = round % 2 == 0 ? compute_module() : fragment_module();
    for (int hit = 0; hit < 3; ++hit) words[random() % words.size()] = random() % 4 == 0 ? random() : random() % 32;
    try {
      const Reflection module = reflect(words);
      for (const Reflection::Binding& binding : module.bindings) REQUIRE(!module.type_name(binding.type).empty());
      for (uint32_t type = 1; type < module.types.size(); ++type) {
        REQUIRE((module.types[type].element < type && !module.type_name(type).empty()));
      }
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK((refused > 100 && refused < 2900));
}

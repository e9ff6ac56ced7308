// Images, and the other built-in families that need no buffer to be seen. Arguments are distinct constants, so that
// the disassembly shows where each one went.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <map>
#include <sstream>

#include "spvdsl/glsl.hpp"
#include "support/process.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

namespace {

constexpr const char* preamble = R"(#version 460
#extension GL_ARB_sparse_texture2 : require
#extension GL_ARB_sparse_texture_clamp : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_nonuniform_qualifier : require
)";

/// Numbered ids become "%", and constant composites their parts: `OpImageFetch %v4float % (%int_1 %int_2)`.
std::string spelt_out(const std::vector<uint32_t>& words) {
  std::map<std::string, std::string> composites;
  std::string text;
  std::istringstream lines(test::disassemble(words));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream in(line);
    std::string first, spelt;
    for (std::string word; in >> word && word != ";";) {
      if (first.empty()) first = word;
      const bool numbered = word[0] == '%' && (word[1] <= '9' || word.starts_with("%_struct"));
      spelt += ' ' + (composites.contains(word) ? composites[word] : numbered ? "%" : word);
    }
    if (const size_t at = spelt.find("OpConstantComposite %"); at != std::string::npos) {
      composites[first] = '(' + spelt.substr(spelt.find(" %", spelt.find('%', at)) + 1) + ')';
    }
    text += spelt + '\n';
  }
  return text;
}

/// The listing of a valid module, or else the compiler's report.
std::string outcome(const std::string& declarations, const std::string& body,
                    glsl::Stage stage = glsl::Stage::fragment) {
  const std::string source = preamble + declarations + "\nvoid main() { vec4 t; int i = 0; " + body + "; }";
  const glsl::Result<Module> result =
      glsl::try_compile(source, {.stage = stage, .auto_bind_uniforms = true, .auto_map_locations = true});
  if (!result.value) return glsl::to_string(result.diagnostics);
  const std::vector<uint32_t> words = result.value->spirv(Target::vulkan(1, 3));
  test::require_valid(words);
  return spelt_out(words);
}

}  // namespace

TEST_CASE("each argument of an image function reaches its operand") {
  test::skip_without_other_programs();
  const auto [type, call, expected] = GENERATE(table<std::string, std::string, std::string>({
      {"sampler2D", "texture(s, vec2(1, 2), 3)",
       "OpImageSampleImplicitLod %v4float % (%float_1 %float_2) Bias %float_3"},
      {"sampler1DShadow", "textureLod(s, vec3(1, 2, 3), 4)",
       "DrefExplicitLod %float % (%float_1 %float_2 %float_3) %float_3 Lod %float_4"},
      {"samplerCubeArrayShadow", "texture(s, vec4(1), 5)", "%float_1) %float_5\n"},
      {"sampler2D", "textureProj(s, vec4(1, 2, 3, 4))", "ProjImplicitLod %v4float % (%float_1 %float_2 %float_4)"},
      {"sampler2DShadow", "textureProj(s, vec4(1, 2, 3, 4))",
       "ProjDrefImplicitLod %float % (%float_1 %float_2 %float_4) %float_3"},
      {"isampler1D", "textureGradOffset(s, 1, 2, 3, 4)", "%v4int % %float_1 Grad|ConstOffset %float_2 %float_3 %int_4"},
      {"sampler2D", "textureGatherOffset(s, vec2(1), ivec2(i), 2)", "%int_2 Offset %"},
      {"sampler2DShadow", "textureGather(s, vec2(1, 2), 3)",
       "OpImageDrefGather %v4float % (%float_1 %float_2) %float_3"},
      {"sampler2DMS", "texelFetch(s, ivec2(1, 2), 3)", "OpImageFetch %v4float % (%int_1 %int_2) Sample %int_3"},
      {"samplerBuffer", "texelFetch(s, textureSize(s))", "OpImageQuerySize %int"},
      {"samplerCubeArray", "textureSize(s, 2)", "OpImageQuerySizeLod %v3int % %int_2"},
      {"sampler2D", "sparseTexelsResidentARB(sparseTextureClampARB(s, vec2(1), 2, t, 3))",
       "Bias|MinLod %float_3 %float_2"},
      {"writeonly image1DArray", "imageStore(s, ivec2(1, 2), t)", "OpImageWrite % (%int_1 %int_2) %"},
      {"layout(rg16f) imageCubeArray", "imageLoad(s, imageSize(s))", "OpImageRead %v4float"},
      {"layout(r32i) iimage2DMS", "imageAtomicCompSwap(s, ivec2(1), 2, 3, 4)", "%int_4 %int_3\n"},
      {"layout(input_attachment_index = 0) subpassInputMS", "subpassLoad(s, 3)", "(%int_0 %int_0) Sample %int_3"},
  }));
  CAPTURE(type, call);
  CHECK_THAT(outcome("uniform " + type + " s;", call), ContainsSubstring(expected));
}

TEST_CASE("a misused image is refused with the reason") {
  const auto [type, call, expected] = GENERATE(table<std::string, std::string, std::string>({
      {"sampler2D", "texture(s, vec3(0))", "the coordinates"},
      {"sampler2D", "textureLod(s, vec2(0))", "lacks the level"},
      {"sampler2D", "textureSize(s, 0, 0)", "too many arguments"},
      {"samplerCube", "texelFetch(s, ivec3(0), 0)", "cannot be used with samplerCube"},
      {"texture2D", "texture(s, vec2(0))", "needs a sampler"},
      {"texture2D", "texelFetch(s, ivec2(0), 0)", "GL_EXT_samplerless_texture_functions"},
      {"sampler2D", "textureOffset(s, vec2(0), ivec2(i))", "not constant"},
      {"sampler2D", "textureOffset(s, vec2(0), ivec2(0, 8))", "from -8 to 7"},
      {"sampler2D", "textureGather(s, vec2(0), 4)", "0, 1, 2 or 3"},
      {"samplerCubeShadow", "textureLod(s, vec4(0), 0)", "GL_EXT_texture_shadow_lod"},
      {"writeonly image2D", "imageLoad(s, ivec2(0))", "writeonly"},
      {"layout(rgba8) readonly image2D", "imageStore(s, ivec2(0), t)", "readonly"},
      {"layout(rgba8i) iimage2D", "imageAtomicAdd(s, ivec2(0), 1)", "r32i"},
      {"layout(r32f) image2D", "imageAtomicAdd(s, ivec2(0), 1)", "GL_EXT_shader_atomic_float"},
  }));
  CAPTURE(type, call);
  CHECK_THAT(outcome("uniform " + type + " s;", call), ContainsSubstring("error") && ContainsSubstring(expected));
}

TEST_CASE("a stage without derivatives samples the base level") {
  test::skip_without_other_programs();
  const std::string sampler = "uniform sampler1D s;\n";
  const std::string groups = "layout(local_size_x = 4, derivative_group_linearKHR) in;\n";
  const std::string extension = "#extension GL_KHR_compute_shader_derivatives : require\n";
  CHECK_THAT(outcome(sampler, "texture(s, 1)", glsl::Stage::vertex), ContainsSubstring("%float_1 Lod %float_0"));
  CHECK_THAT(outcome(sampler, "texture(s, 1, 2)", glsl::Stage::compute), ContainsSubstring("needs a fragment shader"));
  CHECK_THAT(outcome(extension + sampler + groups, "texture(s, 1)", glsl::Stage::compute),
             ContainsSubstring("ImplicitLod"));
  CHECK_THAT(outcome(extension + sampler + "void f() { texture(s, 1); }" + groups, "f()", glsl::Stage::compute),
             ContainsSubstring("ImplicitLod"));
}

TEST_CASE("a sampler is combined in the block that uses it, and stays non-uniform") {
  const std::string listing = outcome("uniform texture2D s[]; uniform sampler n; vec2 f() { return vec2(1); }",
                                      "texture(sampler2D(s[nonuniformEXT(i)], n), i > 0 ? f() : vec2(0))");
  CHECK_THAT(listing, ContainsSubstring("SampledImageArrayNonUniformIndexing"));
  CHECK(listing.rfind("OpSampledImage") > listing.rfind("OpLabel", listing.find("OpImageSampleImplicitLod")));
}

TEST_CASE("a coherent image is spelt as the memory model needs") {
  test::skip_without_other_programs();
  const std::string image = "layout(r32f) coherent uniform image1D s;";
  const std::string copy = "imageStore(s, 1, imageLoad(s, 2))";
  CHECK_THAT(outcome(image, copy),
             ContainsSubstring("OpDecorate %s Coherent") && !ContainsSubstring("NonPrivateTexel"));
  CHECK_THAT(outcome("#pragma use_vulkan_memory_model\n" + image, copy),
             ContainsSubstring("%int_2 MakeTexelVisible|NonPrivateTexel %uint_5") &&
                 ContainsSubstring("MakeTexelAvailable|NonPrivateTexel %uint_5"));
}

TEST_CASE("the smaller families of built-in functions give their instructions") {
  test::skip_without_other_programs();
  const auto [extension, declarations, body, expected] =
      GENERATE(table<std::string, std::string, std::string, std::string>({
          {"ARB_derivative_control", "", "dFdxFine(t.xy) + fwidth(i)", "OpDPdxFine %v2float"},
          {"ARB_gpu_shader5", "in vec4 v;", "interpolateAtSample(v.zx, 3)", "InterpolateAtSample %v %int_3"},
          {"ARB_gpu_shader5", "", "interpolateAtCentroid(t)", "must be an input"},
          {"ARB_shader_ballot", "", "readInvocationARB(t, 3u); ballotARB(anyInvocation(i > 0))", "OpSubgroupBallotKHR"},
          {"ARB_fragment_shader_interlock", "", "beginInvocationInterlockARB(); endInvocationInterlockARB()",
           "PixelInterlockOrderedEXT"},
          {"ARB_fragment_shader_interlock", "", "if (i > 0) beginInvocationInterlockARB()", "outside control flow"},
          {"EXT_debug_printf", "", R"(debugPrintfEXT("\x41=%v4f", t))", "OpString \"A=%v4f\""},
          {"EXT_abort", "", R"(abortEXT("a%d", i))", "(%char_97 %char_37 %char_100 %char_0)"},
          {"EXT_ray_query", "uniform accelerationStructureEXT scene;",
           "rayQueryEXT q; rayQueryInitializeEXT(q, scene, gl_RayFlagsOpaqueEXT, 0xff, vec3(0), 0, vec3(1), 9);"
           "while (rayQueryProceedEXT(q)) rayQueryConfirmIntersectionEXT(q); "
           "rayQueryGetIntersectionObjectToWorldEXT(q, true)",
           "OpRayQueryGetIntersectionObjectToWorldKHR %mat4v3float %q %int_1"},
          {"EXT_ray_query", "", "rayQueryEXT q; rayQueryGetIntersectionTEXT(q, i > 0)", "must be a constant"},
      }));
  CAPTURE(body);
  CHECK_THAT(outcome("#extension GL_" + extension + " : require\n" + declarations, body), ContainsSubstring(expected));
}

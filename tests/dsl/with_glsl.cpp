// GLSL modules given a C++ signature, and run beside their traced twins.
#include "dsl/helpers.hpp"
#include "spvdsl/glsl.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

struct Particle {
  vec3 position;
  float mass;
  vec3 velocity;
};
SPVDSL_STRUCT(Particle, position, mass, velocity);

struct Pair {
  float a;
  vec2 b;
};
SPVDSL_STRUCT(Pair, a, b);

Module shader(const std::string& declarations, const std::string& body = "") {
  return glsl::compile(R"(#version 460
    #extension GL_EXT_scalar_block_layout : require
    #extension GL_EXT_buffer_reference : require
    #extension GL_ARM_tensors : require
    struct Particle { vec3 position; float mass; vec3 velocity; };
    struct Pair { float a; vec2 b; };
    )" + declarations + "\nvoid main() {" +
                           body + "}",
                       {.stage = glsl::Stage::compute});
}

template <class... P>
std::string mismatch(const std::string& declarations) {
  const Module module = shader(declarations);
  try {
    const Kernel<void(P...)> kernel(module);
  } catch (const Error& error) {
    return error.what();
  }
  return "none";
}

}  // namespace

TEST_CASE("a typed GLSL kernel takes its arguments at the shader's own bindings and offsets") {
  const Kernel<void(Span<const float>, Float, Bool, Span<Particle>, Uniform<vec2>)> kernel(
      shader(R"(
    layout(push_constant) uniform Values { layout(offset = 8) float dt; layout(offset = 20) bool twice; };
    layout(binding = 7, scalar) buffer All { Particle all[]; };
    layout(binding = 2) readonly buffer X { float x[]; };
    layout(set = 1, binding = 0) uniform U { vec2 u; };)",
             "all[1].velocity.z = x[1] * dt * (twice ? 2 : 1) + u.y;"));
  const Buffer x(device(), Floats{0, 3});
  const Buffer u(device(), std::vector<vec2>{{0, 100}});
  Buffer<Particle> all(device(), 2);
  device().run(kernel, Groups(1), x, 5.0F, true, all, u);
  CHECK(all.download()[1].velocity.z == 130);
}

TEST_CASE("a signature fits blocks, views, addresses and tensors") {
  CHECK(mismatch<Uniform<Pair>>("layout(binding = 0, scalar) uniform U { float a; vec2 b; };") == "none");
  CHECK(mismatch<Span<int>>("layout(binding = 0) buffer B { int counter; };") == "none");
  CHECK(mismatch<Span<int>>("layout(binding = 0) buffer B { int fixed_size[4]; };") == "none");
  CHECK(mismatch<Span<float>>(
            "layout(binding = 0) buffer A { uvec4 a[]; }; layout(binding = 0) buffer B { float b[]; };") == "none");
  CHECK(mismatch<Ptr<float>>(
            "layout(buffer_reference) buffer R { float r[]; }; layout(push_constant) uniform P { R p; };") == "none");
  CHECK(mismatch<TensorSpan<float, 2>>("layout(binding = 0) uniform tensorARM<float, 2> t;") == "none");
}

TEST_CASE("a signature that does not fit is refused, with the difference named") {
  const std::string floats = "layout(binding = 0) buffer X { float x[]; };";
  const std::string value = "layout(push_constant) uniform P { float a; };";
  CHECK_THAT(mismatch<Span<int>>(floats), ContainsSubstring("the host has int32_t and the shader float"));
  CHECK_THAT(mismatch<Span<const float>>(floats), ContainsSubstring("is not readonly"));
  CHECK_THAT(mismatch<Uniform<float>>(floats), ContainsSubstring("not a uniform buffer"));
  CHECK_THAT(mismatch<>(floats), ContainsSubstring("no parameter gives 'X' (set 0, binding 0)"));
  CHECK_THAT((mismatch<Span<float>, Span<float>>(floats)), ContainsSubstring("parameter 2 is a resource"));
  CHECK_THAT(mismatch<UInt>(value), ContainsSubstring("push constant 'a'"));
  CHECK_THAT(mismatch<>(value), ContainsSubstring("no parameter gives the push constant 'a'"));
  CHECK_THAT(mismatch<Float>(floats), ContainsSubstring("no push constant is left"));
  CHECK_THAT(mismatch<Span<Particle>>("layout(binding = 0) buffer B { Particle p[]; };"),
             ContainsSubstring("28 bytes apart on the host and 32"));
  CHECK_THAT(mismatch<Span<Pair>>("layout(binding = 0) buffer B { Pair p[]; };"),
             ContainsSubstring("Pair::b is at offset 4 on the host and 8"));
  CHECK_THAT(mismatch<Span<mat3>>("layout(binding = 0) buffer B { mat3 m[]; };"),
             ContainsSubstring("columns are 12 bytes apart"));
  CHECK_THAT(mismatch<Span<mat4>>("layout(binding = 0, row_major) buffer B { mat4 m[]; };"),
             ContainsSubstring("row-major"));
  CHECK_THAT((mismatch<TensorSpan<float, 3>>("layout(binding = 0) uniform tensorARM<float, 2> t;")),
             ContainsSubstring("rank 2"));
}

TEST_CASE("a matrix multiply and an integer dot give the same results natively from C++ and from GLSL") {
  if (!device().target().features.has(Feature::cooperative_matrix)) SKIP("the device has no cooperative matrices");
  const MatrixSupport* tile = nullptr;
  for (const MatrixSupport& each : device().target().matrices) {
    if (each.a == Component::int8 && each.b == Component::int8 && !each.saturating && each.workgroup_invocations == 0)
      tile = &each;
  }
  if (tile == nullptr) SKIP("the device multiplies no int8 matrices");
  const uint32_t m = tile->m, n = tile->n, k = tile->k, lanes = device().target().subgroup_size;

  using Product = Kernel<void(Span<const int8_t>, Span<const int8_t>, Span<int>, Span<int>)>;
  const Product traced({.workgroup = {lanes}}, [&](Span<const int8_t> left, Span<const int8_t> right,
                                                   Span<int> by_matrix, Span<int> by_dot) {
    CoopMatA<int8_t> a(Shape{m, k});
    CoopMatB<int8_t> b(Shape{k, n});
    a.load(left, 0, k);
    b.load(right, 0, k, Layout::column_major);
    (a * b + Accumulator<int>(Shape{m, n}, 7)).store(by_matrix, 0, n);
    const auto rows = reinterpret<vec<int8_t, 4>>(left), columns = reinterpret<vec<int8_t, 4>>(right);
    for_(local_id().x, m * n, lanes, [&](UInt i) {
      Int sum = 7;
      for (uint32_t j = 0; j < k / 4; ++j)
        sum = add_sat(dot(rows[i / n * (k / 4) + j], columns[i % n * (k / 4) + j]), sum);
      by_dot[i] = sum;
    });
  });
  const Product compiled(glsl::compile(R"(#version 460
    #extension GL_KHR_cooperative_matrix : require
    #extension GL_KHR_memory_scope_semantics : require
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    #extension GL_EXT_integer_dot_product : require
    layout(local_size_x = LANES) in;
    layout(binding = 0) readonly buffer Left { int8_t left[]; };
    layout(binding = 0) readonly buffer Rows { i8vec4 rows[]; };
    layout(binding = 1) readonly buffer Right { int8_t right[]; };
    layout(binding = 1) readonly buffer Columns { i8vec4 columns[]; };
    layout(binding = 2) buffer ByMatrix { int by_matrix[]; };
    layout(binding = 3) buffer ByDot { int by_dot[]; };
    void main() {
      coopmat<int8_t, gl_ScopeSubgroup, M, K, gl_MatrixUseA> a;
      coopmat<int8_t, gl_ScopeSubgroup, K, N, gl_MatrixUseB> b;
      coopMatLoad(a, left, 0, K, gl_CooperativeMatrixLayoutRowMajor);
      coopMatLoad(b, right, 0, K, gl_CooperativeMatrixLayoutColumnMajor);
      coopMatStore(coopMatMulAdd(a, b, coopmat<int, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator>(7)), by_matrix, 0, N,
                   gl_CooperativeMatrixLayoutRowMajor);
      for (uint i = gl_LocalInvocationID.x; i < M * N; i += LANES) {
        int sum = 7;
        for (uint j = 0; j < K / 4; ++j) sum = dotAccSatEXT(rows[i / N * (K / 4) + j], columns[i % N * (K / 4) + j], sum);
        by_dot[i] = sum;
      }
    })",
                                       {.stage = glsl::Stage::compute,
                                        .defines = {{"M", std::to_string(m)},
                                                    {"N", std::to_string(n)},
                                                    {"K", std::to_string(k)},
                                                    {"LANES", std::to_string(lanes)}}}));

  std::vector<int8_t> left(m * k), right(n * k);
  for (size_t i = 0; i < left.size(); ++i) left[i] = static_cast<int8_t>(i * 37);
  for (size_t i = 0; i < right.size(); ++i) right[i] = static_cast<int8_t>(128 + i * 91);
  Ints expected(m * n, 7);
  for (uint32_t i = 0; i < m * n; ++i) {
    for (uint32_t j = 0; j < k; ++j) expected[i] += left[i / n * k + j] * right[i % n * k + j];
  }
  for (const Product* kernel : {&traced, &compiled}) {
    Buffer<int> by_matrix(device(), m * n), by_dot(device(), m * n);
    device().run(*kernel, {.lowering = Lowering::never}, Groups(1), Buffer(device(), left), Buffer(device(), right),
                 by_matrix, by_dot);
    CHECK(by_matrix.download() == expected);
    CHECK(by_dot.download() == expected);
  }
}

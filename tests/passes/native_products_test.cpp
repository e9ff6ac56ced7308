// Each matrix operation that a device lacks, lowered beside a product that stays native, against the host.
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <functional>

#include "passes/native_matrices.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using namespace spvdsl::test;
using Catch::Matchers::ContainsSubstring;

namespace {

constexpr int depth = 8, turns = 2, subgroups = 3;
constexpr uint32_t load_opcode = 4457, barrier_opcode = 224, reduce_opcode = 5366, per_element_opcode = 5369;

/// A shader in which each team makes the product `m` and then, from it, `result`, in a loop. Subgroups each have their
/// own data, and the second leaves the loop early.
class Scene {
 public:
  using Element = std::function<double(int row, int column)>;

  Scene(int height, int width, bool of_workgroup = false) : rows(height), columns(width), in_workgroup_(of_workgroup) {
    if (!has_native_matrices()) SKIP("no native matrices of 8 by 8");
    Dice dice(height + (100 * width));
    left_ = dice.numbers(turns * subgroups * rows * depth, -3, 3);
    right_ = dice.numbers(turns * subgroups * depth * columns, -3, 3);
  }

  double left(int row, int k) const { return left_.at((((item_ * rows) + row) * depth) + k); }
  double right(int k, int column) const { return right_.at((((item_ * depth) + k) * columns) + column); }
  double m(int row, int column) const {
    return sum(depth, [&](int k) { return left(row, k) * right(k, column); });
  }
  static double sum(int count, const std::function<double(int)>& term) {
    double total = 0;
    for (int i = 0; i < count; ++i) total += term(i);
    return total;
  }

  Shader shader(const std::string& statements, int height, int width) const {
    Shader made(R"(
      #extension GL_EXT_control_flow_attributes : require
      layout(local_size_x = SUBGROUP * SUBGROUPS) in;
      layout(binding = 0) readonly buffer Left { float16_t left[]; };
      layout(binding = 1) readonly buffer Right { float16_t right[]; };
      layout(binding = 2) buffer Out { float made[]; };
      #define Matrix(T, R, C, USE) coopmat<T, SCOPE, R, C, gl_MatrixUse##USE>
      #define Sum(R, C) Matrix(float, R, C, Accumulator)
      #define BY_ROWS gl_CooperativeMatrixLayoutRowMajor
      float add(const in float a, const in float b) { return a + b; }
      float mark(const in uint row, const in uint column, const in float x, const in float other, const in float by) {
        return x * by + other * other + float(100 * row + column);
      }
      float blind(const in uint row, const in uint column, const in float x, const in float other) {
        return max(x, 0.0) + 2.0 * other;
      }
      GLOBALS
      void main() {
        [[dont_unroll]] for (uint turn = 0; turn < (TEAM == 1 ? 1 : 2); ++turn) {
          const uint item = turn * 3 + TEAM;
          Matrix(float16_t, R, 8, A) a;
          Matrix(float16_t, 8, C, B) b;
          coopMatLoad(a, left, item * R * 8, 8, BY_ROWS);
          coopMatLoad(b, right, item * 8 * C, C, BY_ROWS);
          const Sum(R, C) m = coopMatMulAdd(a, b, Sum(R, C)(0));
          Sum(H, W) result;
          STATEMENTS
          coopMatStore(result, made, item * H * STRIDE, STRIDE, BY_ROWS);
        }
      })");
    made.define("SCOPE", in_workgroup_ ? "gl_ScopeWorkgroup" : "gl_ScopeSubgroup");
    made.define("TEAM", in_workgroup_ ? "gl_WorkGroupID.x" : "gl_SubgroupID");
    made.define("SUBGROUPS", in_workgroup_ ? subgroups_in_workgroup : subgroups).define("GLOBALS", globals);
    made.define("R", rows).define("C", columns).define("H", height).define("W", width);
    return made.define("STRIDE", round_up(width, 4)).define("STATEMENTS", statements);
  }

  /// Gives the kernel's report.
  KernelReport check(const std::string& statements, int height, int width, const Element& expected) {
    const Shader code = shader(statements, height, width);
    INFO(code.text());
    const int stride = round_up(width, 4);
    const Memory blank(4 * turns * subgroups * height * stride);
    Memory wanted = blank;
    for (item_ = 0; item_ < turns * subgroups; ++item_) {
      if (in_workgroup_ ? item_ % subgroups != 0 : item_ == subgroups + 1) continue;
      for (int i = 0; i < height * width; ++i) {
        const int at = (((item_ * height) + (i / width)) * stride) + (i % width);
        wanted.set(scalars::f32, 4 * at, expected(i / width, i % width));
      }
    }
    const std::vector<Memory> buffers{Memory(scalars::f16, left_), Memory(scalars::f16, right_), blank};
    CHECK(code.run(route, buffers, 1, options)[2].numbers(scalars::f32) == wanted.numbers(scalars::f32));
    return device().prepare(code.compile(), options);
  }

  /// The same, and no product may be lowered.
  KernelReport check_native(const std::string& statements, int height, int width, const Element& expected) {
    options.native = {Feature::cooperative_matrix};
    KernelReport report = check(statements, height, width, expected);
    CHECK(count_of(report.spirv, mul_add_opcode) > 0);
    return report;
  }

  int rows, columns, subgroups_in_workgroup = 2;
  RunOptions options = khr_alone();
  Route route = Route::device_choice;
  std::string globals;

 private:
  bool in_workgroup_;
  std::vector<double> left_, right_;
  /// Whose data the host's side reads.
  int item_ = 0;
};

const std::string marking = "coopMatPerElementNV(result, m, mark, m + Sum(R, C)(1), 3.0);";

Scene::Element marked(const Scene& scene) {
  return [&](int row, int column) {
    const double x = scene.m(row, column);
    return (3 * x) + ((x + 1) * (x + 1)) + (100 * row) + column;
  };
}

Scene::Element row_sums(const Scene& scene) {
  return [&](int row, int) { return Scene::sum(scene.columns, [&](int column) { return scene.m(row, column); }); };
}

}  // namespace

TEST_CASE("a per-element call beside a native product gets each element's place") {
  const bool optimizes = GENERATE(false, true);
  Scene scene(optimizes ? 16 : 8, optimizes ? 24 : 8);
  scene.options.optimize = optimizes;
  const KernelReport report = scene.check_native(marking, scene.rows, scene.columns, marked(scene));
  CHECK(report.lowered.has(Feature::matrix_per_element));
  CHECK(!report.lowered.has(Feature::cooperative_matrix));
}

TEST_CASE("a per-element call that ignores the place needs no shared memory") {
  Scene scene(16, 16);
  const KernelReport report = scene.check_native(
      "coopMatPerElementNV(result, m, blind, -m);", 16, 16,
      [&](int row, int column) { return std::max(scene.m(row, column), 0.0) - (2 * scene.m(row, column)); });
  CHECK(report.shared_bytes == 0);
}

TEST_CASE("a per-element call with an effect runs once for each element") {
  // At 8 rows, both subgroups hold the one band.
  const int rows = GENERATE(16, 8);
  Scene scene(rows, 8, true);
  scene.globals =
      "shared uint calls; float count(const in uint row, const in uint column, const in float x) {"
      "  atomicAdd(calls, 1); return x; }";
  scene.check_native(
      "barrier(); if (gl_LocalInvocationIndex == 0) calls = 0; barrier(); coopMatPerElementNV(result, m, count);"
      "barrier(); result += Sum(R, C)(calls);",
      rows, 8, [&](int row, int column) { return scene.m(row, column) + (8 * rows); });
}

TEST_CASE("reductions beside a native product give native and other shapes", "[slow]") {
  const auto [mask, height, width, in_workgroup] = GENERATE(table<int, int, int, bool>({{1, 16, 16, false},
                                                                                        {1, 16, 1, false},
                                                                                        {2, 3, 16, false},
                                                                                        {2, 8, 16, true},
                                                                                        {3, 16, 8, false},
                                                                                        {3, 1, 1, true},
                                                                                        {4, 8, 8, false},
                                                                                        {4, 8, 8, true}}));
  Scene scene(16, 16, in_workgroup);
  const auto total = [&, how = mask](int row, int column) {
    const auto joins = [&](int bit, int own, int other) {
      return (how & bit) != 0 || own == (how == 4 ? other / 2 : other);
    };
    return Scene::sum(16 * 16, [&](int i) {
      return joins(2, row, i / 16) && joins(1, column, i % 16) ? scene.m(i / 16, i % 16) : 0;
    });
  };
  scene.check_native("coopMatReduceNV(result, m, " + std::to_string(mask) + ", add);", height, width, total);
}

TEST_CASE("an accumulator becomes a factor of the next native product", "[slow]") {
  const bool in_workgroup = GENERATE(false, true);
  const int width = in_workgroup ? 24 : 8;
  Scene scene(16, width, in_workgroup);
  SECTION("the left one") {
    if (in_workgroup) return;
    scene.check_native(
        "Matrix(float16_t, C, 8, B) turned; coopMatLoad(turned, right, item * 8 * C, C, "
        "gl_CooperativeMatrixLayoutColumnMajor);"
        "result = coopMatMulAdd(Matrix(float16_t, R, C, A)(m), turned, Sum(H, W)(0));",
        16, 8, [&](int row, int column) {
          return Scene::sum(width, [&](int k) { return scene.m(row, k) * scene.right(column, k); });
        });
  }
  SECTION("the right one") {
    scene.check_native(
        "Matrix(float16_t, 8, R, A) turned; coopMatLoad(turned, left, item * R * 8, 8, "
        "gl_CooperativeMatrixLayoutColumnMajor);"
        "result = coopMatMulAdd(turned, Matrix(float16_t, R, C, B)(m), Sum(H, W)(0));",
        8, width, [&](int row, int column) {
          return Scene::sum(16, [&](int k) { return scene.left(k, row) * scene.m(k, column); });
        });
  }
  SECTION("transposed") {
    scene.check_native(
        "Matrix(float16_t, C, R, B) turned; coopMatTransposeNV(turned, Matrix(float16_t, R, C, Accumulator)(m));"
        "Matrix(float16_t, 8, C, A) first; coopMatLoad(first, right, item * 8 * C, C, BY_ROWS);"
        "result = coopMatMulAdd(first, turned, Sum(H, W)(0));",
        8, 16, [&](int row, int column) {
          return Scene::sum(width, [&](int k) { return scene.right(row, k) * scene.m(column, k); });
        });
  }
  SECTION("the right one, in bytes") {
    scene.check_native(
        "result = Sum(H, W)(coopMatMulAdd(Matrix(int8_t, 8, R, A)(int8_t(1)), Matrix(int8_t, R, C, B)(m),"
        "                                 Matrix(int, H, W, Accumulator)(0)));",
        8, width, [&](int, int column) { return Scene::sum(16, [&](int row) { return scene.m(row, column); }); });
  }
  SECTION("in bytes, which no accumulator holds") {
    if (in_workgroup) return;
    scene.check_native(
        "result = Sum(H, W)(coopMatMulAdd(Matrix(int8_t, R, C, A)(m), Matrix(int8_t, C, 8, B)(int8_t(2)),"
        "                                 Matrix(int, H, W, Accumulator)(0)));",
        16, 8, [&](int row, int column) { return 2 * row_sums(scene)(row, column); });
  }
}

TEST_CASE("a product that the device lacks is lowered beside one that it has") {
  Scene scene(16, 8);
  const auto [type, width] =
      GENERATE(table<std::string, int>({{"float", 8}, {"bfloat16_t", 8}, {"float16_t", 3}, {"double", 2}}));
  const std::string sum = type == "double" ? "double" : "float";
  const std::string statements = "result = Sum(H, W)(coopMatMulAdd(Matrix(" + type + ", R, C, A)(m), Matrix(" + type +
                                 ", C, W, B)(" + type + "(2.0)), Matrix(" + sum + ", H, W, Accumulator)(1)));";
  const KernelReport report =
      scene.check(statements, 16, width, [&](int row, int column) { return 1 + (2 * row_sums(scene)(row, column)); });
  CHECK(count_of(report.spirv, mul_add_opcode) == 2);
  CHECK((report.native & report.lowered).has(Feature::cooperative_matrix));
}

TEST_CASE("a matrix of a shape that the device lacks keeps its loads, arithmetic and elements") {
  Scene scene(8, 8);
  scene.check_native(
      "Matrix(float16_t, 5, 3, Accumulator) odd; coopMatLoad(odd, left, item * R * 8, 8, BY_ROWS);"
      "for (int i = 0; i < odd.length(); ++i) odd[i] = abs(odd[i]);"
      "Sum(5, 3) total; coopMatReduceNV(total, m, 3, add);"
      "result = Sum(5, 3)(odd * 2.0hf) - total + Sum(5, 3)(subgroupAdd(odd.length()));",
      5, 3, [&](int row, int column) {
        return (2 * std::abs(scene.left(row, column))) - Scene::sum(64, [&](int i) { return scene.m(i / 8, i % 8); }) +
               15;
      });
}

TEST_CASE("tensor layouts load and store natively within the tensor, and by elements at its edge") {
  // Some teams' slices lie within the tensor and on 16 bytes, and others' do not.
  const bool in_workgroup = GENERATE(false, true);
  const bool transposes = GENERATE(false, true);
  Scene scene(16, 16, in_workgroup);
  const std::string layout =
      "tensorLayoutNV<2, 1> t = createTensorLayoutNV(2, 1);"
      "tensorViewNV<2, false, 1, 0> turned = createTensorViewNV(2, false, 1, 0);";
  const std::string load =
      "Matrix(float16_t, 16, 16, Accumulator) got;"
      "t = setTensorLayoutDimensionNV(t, 18, 32);"
      "coopMatLoadTensorNV(got, right, 0, sliceTensorLayoutNV(t, item, 16, item == 1 ? 3 : 8, 16)" +
      std::string(transposes ? ", turned);" : ");");
  const std::string store =
      "t = setTensorLayoutDimensionNV(t, item == 3 ? 61 : 96, 16);"
      "coopMatStoreTensorNV(m + Sum(16, 16)(got), made, 0, sliceTensorLayoutNV(t, item * 16, 16, 0, 16));"
      "continue;";
  const Shader shader = scene.shader(layout + load + store, 16, 16);
  const std::vector<double> left = Dice(1).numbers(6 * 16 * 8, -3, 3), right = Dice(2).numbers(6 * 8 * 16, -3, 3);
  const Memory blank(4 * 96 * 16);
  Memory wanted = blank;
  for (int i = 0; i < 96 * 16; ++i) {
    const int item = i / 256, row = i / 16 % 16, column = i % 16;
    if ((in_workgroup ? item % 3 != 0 : item == 4) || (item == 3 && i / 16 >= 61)) continue;
    const int down = item + (transposes ? column : row), across = (item == 1 ? 3 : 8) + (transposes ? row : column);
    const double product = Scene::sum(
        8, [&](int k) { return left[(item * 128) + (row * 8) + k] * right[(item * 128) + (k * 16) + column]; });
    wanted.set(scalars::f32, 4 * i, product + (down < 18 ? right[(down * 32) + across] : 0));
  }
  const auto after = run_with_native_products(shader, {Memory(scalars::f16, left), Memory(scalars::f16, right), blank});
  CHECK(after[2].numbers(scalars::f32) == wanted.numbers(scalars::f32));
}

TEST_CASE("a slice that is sure to lie within its tensor is loaded with no shared memory") {
  Scene scene(8, 8);
  const KernelReport report = scene.check_native(
      "tensorLayoutNV<2> t = setTensorLayoutDimensionNV(createTensorLayoutNV(2), 8, 8);"
      "coopMatLoadTensorNV(b, right, 0, t);"
      "result = coopMatMulAdd(Matrix(float16_t, 8, 8, A)(0), b, m);",
      8, 8, [&](int row, int column) { return scene.m(row, column); });
  CHECK(report.shared_bytes == 0);
}

TEST_CASE("matrices of workgroup scope are dealt out to subgroups that multiply natively") {
  Scene scene(32, 16, true);
  SECTION("per element") {
    CHECK(scene.check_native(marking, 32, 16, marked(scene)).lowered.has(Feature::matrix_workgroup_scope));
  }
  SECTION("by rows") { scene.check_native("coopMatReduceNV(result, m, 1, add);", 32, 2, row_sums(scene)); }
  SECTION("as a left factor") {
    scene.check_native(
        "result = coopMatMulAdd(Matrix(float16_t, R, C, A)(m), Matrix(float16_t, C, 8, B)(1), Sum(H, W)(0));", 32, 8,
        row_sums(scene));
  }
  SECTION("by columns") {
    scene.check_native("coopMatReduceNV(result, m, 2, add);", 16, 16,
                       [&](int, int column) { return Scene::sum(32, [&](int row) { return scene.m(row, column); }); });
  }
}

TEST_CASE("a workgroup with more subgroups than bands of tiles multiplies natively") {
  Scene scene(16, 16, true);
  scene.subgroups_in_workgroup = GENERATE(3, 4);
  scene.options.sanitize = scene.subgroups_in_workgroup == 4;
  const auto total = [&](int column) { return Scene::sum(16, [&](int row) { return marked(scene)(row, column); }); };
  scene.check_native(marking + "Sum(R, C) sums; coopMatReduceNV(sums, result, 2, add); result += sums;", 16, 16,
                     [&](int row, int column) { return marked(scene)(row, column) + total(column); });
}

TEST_CASE("a workgroup that indexes a right factor sees each element once") {
  Scene scene(16, 8, true);
  scene.globals = "shared uint seen;";
  const std::string statements =
      "barrier(); if (gl_LocalInvocationIndex == 0) seen = 0; barrier();"
      "for (int i = 0; i < b.length(); ++i) atomicAdd(seen, uint(abs(b[i]))); barrier(); result = m + Sum(H, W)(seen);";
  scene.check(statements, 16, 8, [&](int row, int column) {
    return scene.m(row, column) + Scene::sum(64, [&](int i) { return std::abs(scene.right(i / 8, i % 8)); });
  });
  scene.options.native = {Feature::cooperative_matrix};
  CHECK_THROWS_WITH(device().prepare(scene.shader(statements, 16, 8).compile(), scene.options),
                    ContainsSubstring("indexes a matrix of workgroup scope"));
}

TEST_CASE("a checked per-element call beside a native product reports just the index that is out of range") {
  if (!has_native_matrices()) SKIP("no native matrices of 8 by 8");
  const Kernel kernel({.subgroups = 1}, [](UInt shift, Span<const half> in, Span<float> out) {
    CoopMatA<half, 8, 8> a;
    a.load(in, 0, TensorLayout<2>(Clamp::constant).dimensions({7, 8}).slice({0, 0}, {8, 8}));
    const auto look_up = [](UInt row, UInt, Float x, UInt by) {
      Array<float> table(8);
      for (int i = 0; i < 8; ++i) table[i] = 100 * i;
      return x + table[row + by];
    };
    per_element(Accumulator<float, 8, 8>(a * CoopMatB<half, 8, 8>(1)), look_up, shift).store(out, 0, 8);
  });
  RunOptions options = khr_alone();
  options.native = {Feature::cooperative_matrix};
  // The slice of the buffer starts inside 16 bytes, and ends with the tensor.
  const Buffer ones(device(), std::vector<half>(2 + 56, half(1)));
  Buffer<float> out(device(), 64);
  device().run(kernel, options, Groups(1), 0, ones.slice(2, 56), out);
  std::vector<float> expected;
  for (int row = 0; row < 8; ++row)
    expected.insert(expected.end(), 8, static_cast<float>((100 * row) + (row < 7 ? 8 : 0)));
  CHECK(out.download() == expected);
  CHECK_THROWS_AS(device().run(kernel, options, Groups(1), 1, ones.slice(2, 56), out), KernelFault);
}

TEST_CASE("the sanitizer finds nothing wrong with staged operations, and leaves their products native") {
  Scene scene(16, 8, GENERATE(false, true));
  scene.options.sanitize = true;
  scene.check_native(
      marking +
          "coopMatReduceNV(result, result, 1, add); result = coopMatMulAdd(Matrix(float16_t, R, C, A)(m),"
          "                                                      Matrix(float16_t, C, C, B)(1), result);",
      16, 8, [&](int row, int) {
        return Scene::sum(8, [&](int column) { return marked(scene)(row, column) + scene.m(row, column); });
      });
}

TEST_CASE("the operations that a device has stay native beside one that it lacks") {
  Scene scene(16, 16);
  if (!device().target().features.has(Feature::matrix_per_element)) SKIP("no native per-element calls");
  scene.options.masked = {Feature::matrix_reductions};
  const KernelReport report = scene.check_native(
      marking + "coopMatReduceNV(result, result, 1, add);", 16, 16,
      [&](int row, int) { return Scene::sum(16, [&](int column) { return marked(scene)(row, column); }); });
  CHECK(count_of(report.spirv, per_element_opcode) == 1);
  CHECK(count_of(report.spirv, reduce_opcode) == 0);
  CHECK(report.lowered == Features{Feature::matrix_reductions});
}

TEST_CASE("operations share one scratch area, and a kernel with no room for it is lowered whole") {
  Scene scene(16, 16);
  const uint64_t for_one =
      scene.check_native("coopMatReduceNV(result, m, 1, add);", 16, 16, row_sums(scene)).shared_bytes;
  const std::string twice = "coopMatReduceNV(result, m, 1, add); coopMatReduceNV(result, result, 1, add);";
  const auto expected = [&](int row, int column) { return 16 * row_sums(scene)(row, column); };
  CHECK(scene.check_native(twice, 16, 16, expected).shared_bytes == for_one);

  const uint32_t limit = device().info().limits.shared_bytes;
  scene.globals = "shared uint own[" + std::to_string((limit / 4) - 16) + "];";
  const std::string crowded = "own[gl_LocalInvocationIndex] = 1;" + twice +
                              "result = result * float(subgroupMin(own[gl_LocalInvocationIndex]));";
  CHECK_THROWS_WITH(device().prepare(scene.shader(crowded, 16, 16).compile(), scene.options),
                    ContainsSubstring("OpCooperativeMatrixMulAddKHR") && ContainsSubstring("shared memory"));
  scene.options.native = {};
  const KernelReport report = scene.check(crowded, 16, 16, expected);
  CHECK(!report.native.has(Feature::cooperative_matrix));
  CHECK(report.shared_bytes <= limit);
}

TEST_CASE("arrays that a launch lets share memory leave room for the scratch area") {
  Scene scene(8, 8, true);
  const std::string length = std::to_string(device().info().limits.shared_bytes / 4 * 3 / 4);
  scene.globals = "shared uint one[" + length + "], two[" + length + "];";
  const auto sum_through = [](const std::string& array) {
    return array + "[gl_LocalInvocationIndex] = 1; barrier(); result += Sum(H, W)(" + array + "[0]); barrier();";
  };
  scene.check_native("coopMatReduceNV(result, m, 1, add);" + sum_through("one") + sum_through("two"), 8, 8,
                     [&](int row, int column) { return row_sums(scene)(row, column) + 2; });
}

TEST_CASE("a module for a device keeps its products native without knowing the subgroup size") {
  Scene scene(16, 16);
  scene.route = Route::for_device;
  const std::string statements = marking +
                                 "Sum(R, 1) sums; coopMatReduceNV(sums, result, 1, add);"
                                 "coopMatReduceNV(result, sums, 1, add);";
  scene.check(statements, 16, 16,
              [&](int row, int) { return Scene::sum(16, [&](int column) { return marked(scene)(row, column); }); });
  Target target = device().target();
  target.features = target.features - scene.options.masked;
  const std::vector<uint32_t> words = scene.shader(statements, 16, 16).compile().spirv(target);
  CHECK(count_of(words, mul_add_opcode) == 4);
  CHECK(count_of(words, barrier_opcode) > 0);
}

TEST_CASE("each width of element is cut into the tiles that a target has for it") {
  Target target = Target::vulkan(1, 3).lowering("cooperative-matrix2");
  target.subgroup_size = 32;
  using enum Component;
  target.matrices = {{16, 8, 16, float16, float16, float32, float32}, {16, 8, 32, int8, int8, int32, int32}};
  const Module module = glsl::compile(R"(#version 460
    #extension GL_KHR_memory_scope_semantics : require
    #extension GL_NV_cooperative_matrix2 : require
    #extension GL_KHR_cooperative_matrix : require
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    layout(local_size_x = 32) in;
    layout(binding = 0) buffer Data { uint data[]; };
    #define Matrix(T, R, C, USE) coopmat<T, gl_ScopeSubgroup, R, C, gl_MatrixUse##USE>
    void main() {
      Matrix(float16_t, 16, 16, A) a;
      coopMatLoad(a, data, 0, 8, 0);
      Matrix(float, 16, 32, Accumulator) m = Matrix(float, 16, 32, Accumulator)(0);
      m = coopMatMulAdd(a, Matrix(float16_t, 16, 32, B)(1), m);
      Matrix(int, 16, 8, Accumulator) sum = Matrix(int, 16, 8, Accumulator)(0);
      coopMatStore(coopMatMulAdd(Matrix(int8_t, 16, 32, A)(m), Matrix(int8_t, 32, 8, B)(1), sum), data, 0, 8, 0);
    })");
  const std::vector<uint32_t> words = module.spirv(target);
  CHECK(validation_errors(words).empty());
  CHECK(count_of(words, mul_add_opcode) == 4 + 1);
  CHECK(count_of(words, load_opcode) == 2);
}

TEST_CASE("a launch that insists on a feature is told which operation would be lowered") {
  if (!has_native_matrices()) SKIP("no native matrices of 8 by 8");
  uint32_t reduce_line = 0, odd_line = 0;
  const Kernel kernel({.subgroups = 1}, [&](Span<const half> in, Span<float> out) {
    CoopMatA<half, 16, 16> a;
    CoopMatB<half, 16, 16> b;
    CoopMatB<half, 16, 4> narrow;
    a.load(in, 0, 16);
    b.load(in, 0, 16);
    narrow.load(in, 0, 16);
    const Accumulator<float, 16, 16> sum = a * b;
    reduce_line = __LINE__ + 1;
    reduce(sum, Reduce::row, [](Float x, Float y) { return x + y; }).store(out, 0, 16);
    odd_line = __LINE__ + 1;
    mul_add(a, narrow, Accumulator<float, 16, 4>(0)).store(out, 256, 4);
  });
  const auto insisting = [&](Feature feature) {
    RunOptions options = khr_alone();
    options.native = {feature};
    return device().prepare(kernel, options);
  };
  const auto at = [](uint32_t line) { return ContainsSubstring("native_products_test.cpp:" + std::to_string(line)); };
  CHECK_THROWS_WITH(insisting(Feature::matrix_reductions), at(reduce_line) && ContainsSubstring("matrix_reductions") &&
                                                               ContainsSubstring("OpCooperativeMatrixReduceNV"));
  CHECK_THROWS_WITH(insisting(Feature::cooperative_matrix), at(odd_line) && ContainsSubstring("has no product of"));
  CHECK(insisting(Feature::matrix_per_element).native.has(Feature::cooperative_matrix));
}

TEST_CASE("a launch can insist on any feature that has a lowering") {
  const Kernel kernel({}, [](Span<int32_t> v) { v[0] = dot_packed4x8(v[0], v[0]); });
  const Features dot{Feature::integer_dot_product};
  CHECK_THROWS_WITH(device().prepare(kernel, {.masked = dot, .native = dot}),
                    ContainsSubstring("integer_dot_product") && ContainsSubstring("OpSDot") &&
                        ContainsSubstring("native_products_test.cpp:"));
  CHECK(device().prepare(kernel, {.masked = dot, .native = {Feature::tensors}}).lowered == dot);
}

TEST_CASE("a product leaves its addend as it was") {
  const Kernel kernel({.subgroups = 1}, [](UInt count, Span<const half> ones, Span<float> out) {
    CoopMatA<half, 8, 16> a;
    CoopMatB<half, 16, 8> b;
    Accumulator<float, 8, 8> bias, other;
    a.load(ones, 0, 16);
    b.load(ones, 0, 8);
    bias.load(out, 0, 8);
    other.load(out, 0, 8);
    mul_add(a, b, bias).store(out, 64, 8);
    bias.store(out, 0, 8);
    for_(0, count, [&](UInt i) { mul_add(a, b, other).store(out, 128 + i * 64, 8); });
  });
  std::vector<float> wanted(256, 19);
  std::fill_n(wanted.begin(), 64, 3.0F);
  Buffer out(device(), std::vector(256, 3.0F));
  const Buffer ones(device(), std::vector(128, half(1)));
  device().run(kernel, Groups(1), 2, ones, out);
  CHECK(out.download() == wanted);
  out.fill(3);
  // Where the matrices are lowered, the module reads its buffers as words.
  device().run(Precompiled(kernel.spirv(device().target())), Groups(1),
               {{"value0", 2}, {"0.0", ones.as<std::byte>()}, {"0.1", out.as<std::byte>()}});
  CHECK(out.download() == wanted);
}

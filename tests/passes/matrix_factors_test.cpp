// Where a lowered product finds its factors: in memory where that is safe, and else in the team's registers.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <numeric>

#include "passes/shader.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/runtime.hpp"
#include "spvdsl/spirv/reflect.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using namespace spvdsl::test;
using Catch::Matchers::ContainsSubstring;
using Numbers = std::vector<double>;

namespace {

/// 8 by 8 matrices of floats, which lie one after another in each array. `yes` is 1, and `no` is 0.
Shader with_tiles(const std::string& statements, const std::string& declarations = {}) {
  Shader shader(R"(
    layout(local_size_x = THREADS) in;
    layout(binding = 0) buffer Left { float left[]; };
    layout(binding = 1) buffer Right { float right[]; };
    layout(binding = 2) buffer Made { float made[]; };
    layout(binding = 3) readonly buffer Flags { uint no, yes; };
    #define A coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseA>
    #define B coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseB>
    #define C coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>
    #define TILE(i) 64 * (i), 8, gl_CooperativeMatrixLayoutRowMajor
    #define EACH_ELEMENT for (uint i = gl_LocalInvocationIndex; i < 64; i += THREADS)
    )" + declarations +
                "void main() { A a; B b; C c = C(0);" + statements + "}");
  return shader.define("THREADS", "SUBGROUP * SUBGROUPS");
}

struct Tiles {
  Dice dice{1};
  Numbers left = dice.numbers(4 * 64, -9, 9), right = dice.numbers(4 * 64, -9, 9);

  std::vector<Memory> buffers() const {
    return {Memory(scalars::f32, left), Memory(scalars::f32, right), Memory(scalars::f32, Numbers(4 * 64)),
            Memory(scalars::u32, {0, 1})};
  }

  /// The sum of the products of these pairs of a left and a right tile.
  Numbers sum_of(const std::vector<std::pair<int, int>>& pairs) const {
    Numbers sums(64);
    for (const auto& [first, second] : pairs) {
      for (int i = 0; i < 512; ++i)
        sums[i / 8] += left[(64 * first) + (i / 64 * 8) + (i % 8)] * right[(64 * second) + (i % 8 * 8) + (i / 8 % 8)];
    }
    return sums;
  }
};

Numbers tile_of(const Memory& memory, std::ptrdiff_t tile) {
  const Numbers all = memory.numbers(scalars::f32);
  return {all.begin() + (64 * tile), all.begin() + (64 * (tile + 1))};
}

bool exchanges(const Module& module, uint32_t subgroup_size = 32) {
  Target target = Target::vulkan(1, 3).lowering("all");
  target.subgroup_size = subgroup_size;
  const Module lowered = lowered_for(target, module);
  return detail::ir::has_instruction(*lowered.ir(), spv::OpGroupNonUniformShuffle) ||
         lowered.dump().find("matrix_scratch") != std::string::npos;
}

}  // namespace

TEST_CASE("a factor is what memory held at its load, whatever is written before the product", "[subgroups]") {
  struct Case {
    const char *statements, *declarations;
    std::vector<std::pair<int, int>> products;
  };
  const Case each = GENERATE(values<Case>({
      {"coopMatLoad(a, left, TILE(0)); coopMatStore(A(5), left, TILE(0)); c = coopMatMulAdd(a, b, c);", "", {{0, 0}}},
      {"coopMatLoad(a, left, TILE(0)); barrier(); clear(); c = coopMatMulAdd(a, b, c);",
       "void clear() { if (yes == 1) EACH_ELEMENT left[i] = 0; }",
       {{0, 0}}},
      // The write follows the product, but comes before the next pass's.
      {"coopMatLoad(a, left, TILE(1));"
       "for (uint i = no; i < 2; ++i) { c = coopMatMulAdd(a, b, c); coopMatStore(A(5), left, TILE(1)); }",
       "",
       {{1, 0}, {1, 0}}},
      // The first product waits for the second, with which it shares a factor, but not past the write.
      {"A other; coopMatLoad(a, left, TILE(0)); C first = coopMatMulAdd(a, b, c); coopMatStore(A(5), left, TILE(0));"
       "coopMatLoad(other, left, TILE(2)); c = coopMatMulAdd(other, b, c); c += first;",
       "",
       {{0, 0}, {2, 0}}},
      // Each pass loads the next one's factor into the same shared array.
      {"EACH_ELEMENT tile[i] = left[i]; barrier();"
       "for (uint k = yes; k < 3; ++k) {"
       "  coopMatLoad(a, tile, TILE(0)); barrier(); EACH_ELEMENT tile[i] = left[64 * k + i]; barrier();"
       "  c = coopMatMulAdd(a, b, c); }",
       "shared float tile[64];",
       {{0, 0}, {1, 0}}},
      {"uint at = no; coopMatLoad(a, left, TILE(at));"
       "while (at < 2) { ++at; c = coopMatMulAdd(a, b, c); coopMatLoad(a, left, TILE(at)); }",
       "",
       {{0, 0}, {1, 0}}},
  }));
  Shader shader =
      with_tiles(std::string("coopMatLoad(b, right, TILE(0));") + each.statements + "coopMatStore(c, made, TILE(0));",
                 each.declarations);
  shader.define("SUBGROUPS", 1);
  INFO(shader.text());
  const Tiles tiles;
  CHECK(tile_of(shader.run(Route::lowered, tiles.buffers())[2], 0) == tiles.sum_of(each.products));
  shader.emulate({32, Exchange::usual});
  CHECK(tile_of(shader.run(Route::emulated, tiles.buffers())[2], 0) == tiles.sum_of(each.products));
}

TEST_CASE("a factor survives a write through another binding of its buffer") {
  const Tiles tiles;
  Buffer both(device(), tiles.buffers()[0].bytes), right(device(), tiles.buffers()[1].bytes);
  const Buffer flags(device(), tiles.buffers()[3].bytes);
  const Module module = with_tiles(R"(
      coopMatLoad(a, left, TILE(0));
      coopMatLoad(b, right, TILE(0));
      coopMatStore(C(5), made, TILE(0));
      coopMatStore(coopMatMulAdd(a, b, c), made, TILE(1));)")
                            .define("SUBGROUPS", 1)
                            .compile();
  device().run(module, {.lowering = Lowering::always}, Groups(1), {{0, both}, {1, right}, {2, both}, {3, flags}});
  Memory after(0);
  after.bytes = both.download();
  CHECK(tile_of(after, 1) == tiles.sum_of({{0, 0}}));
}

TEST_CASE("matrices are right in buffers that start anywhere, and in arrays that do") {
  const Module module = Shader(R"(
    layout(local_size_x = SUBGROUP) in;
    struct Padded { float16_t padding, tile[64]; };
    layout(binding = 0) buffer Left { float16_t left[]; };
    layout(binding = 1) buffer Right { Padded right[]; };
    layout(binding = 2) buffer Made { float16_t made[]; };
    #define Matrix(USE) coopmat<float16_t, gl_ScopeSubgroup, 8, 8, gl_MatrixUse##USE>
    void main() {
      Matrix(A) a;
      Matrix(B) b;
      coopMatLoad(a, left, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
      coopMatLoad(b, right[gl_NumWorkGroups.x].tile, 0, 8, gl_CooperativeMatrixLayoutColumnMajor);
      coopMatStore(coopMatMulAdd(a, b, Matrix(Accumulator)(0)), made, 64, 8, gl_CooperativeMatrixLayoutRowMajor);
    })")
                            .compile();
  // An argument that overlaps another is bound from before its start, and any other is reached by its address.
  const auto [skipped, made_from] =
      GENERATE(table<size_t, size_t>({{0, 8}, {2, 8}, {4, 8}, {0, 128}, {1, 128}, {2, 128}, {4, 128}}));
  CAPTURE(skipped, made_from);
  const Tiles tiles;
  const size_t start = 2 * skipped;
  Memory data(1024), padded(260);
  for (int i = 0; i < 64; ++i) {
    data.set(scalars::f16, static_cast<int>(start) + (2 * i), tiles.left[i]);
    padded.set(scalars::f16, 132 + (2 * i), tiles.right[(i % 8 * 8) + (i / 8)]);
  }
  Buffer both(device(), data.bytes), right(device(), padded.bytes);
  auto left = both.slice(start, 128), made = both.slice(start + (2 * made_from), 256);
  device().run(module, {.lowering = Lowering::always}, Groups(1), {{0, left}, {1, right}, {2, made}});
  data.bytes = made.slice(128, 128).download();
  CHECK(data.numbers(scalars::f16, 64) == tiles.sum_of({{0, 0}}));
}

TEST_CASE("a product may be stored over its own factor, and loaded as the next one's") {
  // Lavapipe runs each of its own subgroups to the next barrier, so an emulated one shows a wait that is missing.
  const char* const overwrite = GENERATE("coopMatStore(c, right, TILE(0));",
                                         "EACH_ELEMENT right[i] = 0; barrier(); coopMatStore(c, right, TILE(0));");
  Shader shader = with_tiles(std::string(R"(
      coopMatLoad(a, left, TILE(0));
      coopMatLoad(b, right, TILE(0));
      c = coopMatMulAdd(a, b, c);)") +
                             overwrite + R"(
      coopMatLoad(a, left, TILE(1));
      coopMatLoad(b, right, TILE(0));
      coopMatStore(coopMatMulAdd(a, b, C(0)), made, TILE(0));)");
  shader.define("SUBGROUPS", 1).emulate({64, Exchange::usual});
  Tiles tiles;
  const Memory made = shader.run(Route::emulated, tiles.buffers())[2];
  tiles.right = tiles.sum_of({{0, 0}});
  CHECK(tile_of(made, 0) == tiles.sum_of({{1, 0}}));
}

TEST_CASE("factors are read from memory through arrays, calls and guards, with nothing exchanged") {
  Shader shader = with_tiles(
      R"(
      A down[2];
      B across[2];
      C sums[2][2] = C[2][2](C[2](c, c), C[2](c, c));
      for (uint k = no; k < 2; ++k) {
        for (uint i = 0; i < 2; ++i) {
          down[i] = A(0);
          if (k + i < yes + 1) coopMatLoad(down[i], left, TILE(2 * i + k));
          if (k + i < yes) across[i] = B(0); else coopMatLoad(across[i], right, TILE(2 * i + k));
        }
        for (uint i = 0; i < 4; ++i) add(sums[i / 2][i % 2], down[i / 2], across[i % 2]);
      }
      for (uint i = 0; i < 4; ++i) coopMatStore(sums[i / 2][i % 2], made, TILE(i));)",
      "void add(inout C sum, A a, B b) { sum = coopMatMulAdd(a, b, sum); }");
  shader.define("SUBGROUPS", 1).emulate({GENERATE(32U, 128U), Exchange::usual});
  CHECK(!exchanges(shader.compile()));
  const Tiles tiles;
  const Memory made = shader.run(Route::emulated, tiles.buffers())[2];
  CHECK(tile_of(made, 0) == tiles.sum_of({{1, 1}}));
  CHECK(tile_of(made, 1) == tiles.sum_of({{0, 2}, {1, 3}}));
  CHECK(tile_of(made, 2) == tiles.sum_of({}));
  CHECK(tile_of(made, 3) == tiles.sum_of({{2, 2}}));
}

TEST_CASE("a factor that is computed, or has other uses too, keeps its elements") {
  Shader shader = with_tiles(R"(
      coopMatLoad(a, left, TILE(gl_SubgroupID));
      coopMatLoad(b, right, TILE(gl_SubgroupID));
      c = coopMatMulAdd(a, b, c);
      c = coopMatMulAdd(a + a, b, c);
      c = coopMatMulAdd(a, -b, c);
      c = coopMatMulAdd(-a, b * 1.0, c);
      coopMatStore(c, made, TILE(gl_SubgroupID));)");
  shader.define("SUBGROUPS", 3);
  CHECK(exchanges(shader.compile(), 4));
  const Tiles tiles;
  const auto check = [&](Route route, const RunOptions& options = {}) {
    const Memory made = shader.run(route, tiles.buffers(), 1, options)[2];
    for (int i = 0; i < 3; ++i) CHECK(tile_of(made, i) == tiles.sum_of({{i, i}}));
  };
  SECTION("in the copy for the device's subgroup size") { check(Route::portable); }
  SECTION("on a device without shuffles") { check(Route::lowered, {.masked = {Feature::subgroup_shuffle}}); }
  SECTION("on a device without subgroups") {
    const RunOptions bare{.lowering = Lowering::always, .masked = {Feature::subgroup_basic, Feature::subgroup_shuffle}};
    check(Route::lowered, bare);
  }
  SECTION("in larger subgroups") {
    const Subgroups larger = GENERATE(Subgroups{32, Exchange::usual}, Subgroups{64, Exchange::no_full_subgroups},
                                      Subgroups{128, Exchange::usual}, Subgroups{64, Exchange::no_shuffles_or_room});
    if (3 * larger.size > device().info().limits.workgroup_invocations) SKIP("the device's workgroups are too small");
    shader.emulate(larger);
    check(Route::emulated);
  }
}

TEST_CASE("in a checked launch, a factor in range is right and one beyond it is a fault") {
  Shader shader = with_tiles(R"(
      coopMatLoad(a, left, TILE(yes * 3));
      coopMatLoad(b, right, TILE(yes));
      coopMatStore(coopMatMulAdd(a, b, c), made, TILE(0));)");
  shader.define("SUBGROUPS", 1);
  const RunOptions checked{.lowering = Lowering::always, .checked = true};
  const Tiles tiles;
  std::vector<Memory> buffers = tiles.buffers();
  CHECK(tile_of(shader.run(Route::lowered, buffers, 1, checked)[2], 0) == tiles.sum_of({{3, 1}}));
  // Without shuffles, an exchange would show as shared memory.
  RunOptions unshuffled = checked;
  unshuffled.masked = {Feature::subgroup_shuffle};
  CHECK(device().prepare(shader.compile(), unshuffled).shared_bytes == 0);
  buffers[3] = Memory(scalars::u32, {0, 2});
  CHECK_THROWS_WITH(shader.run(Route::lowered, buffers, 1, checked), ContainsSubstring("out of range"));
}

TEST_CASE("checks on the device leave a loop of products right, with subgroups or without") {
  const std::string factor = GENERATE("a", "-(-a + A(0))");
  const Features masked = GENERATE(Features{}, Features{Feature::subgroup_shuffle},
                                   Features{Feature::subgroup_basic, Feature::subgroup_shuffle});
  CAPTURE(factor, to_string(masked));
  Shader shader = with_tiles(R"(
      for (uint k = no; k < 2 * yes; ++k) {
        coopMatLoad(a, left, TILE(k + gl_SubgroupID));
        coopMatLoad(b, right, TILE(k));
        c = coopMatMulAdd()" +
                             factor + R"(, b, c);
      }
      coopMatStore(c, made, TILE(gl_SubgroupID));)");
  shader.define("SUBGROUPS", 2);
  const RunOptions checked{.lowering = Lowering::always, .masked = masked, .checked = true};
  const Tiles tiles;
  std::vector<Memory> buffers = tiles.buffers();
  const Memory made = shader.run(Route::lowered, buffers, 1, checked)[2];
  for (int i = 0; i < 2; ++i) CHECK(tile_of(made, i) == tiles.sum_of({{i, 0}, {i + 1, 1}}));
  buffers[3] = Memory(scalars::u32, {0, 2});
  CHECK_THROWS_WITH(shader.run(Route::lowered, buffers, 1, checked), ContainsSubstring("out of range"));
}

TEST_CASE("in a checked launch, a factor that the kernel leaves zero spares the other products") {
  Shader shader = with_tiles(R"(
      A absent = A(0);
      if (no == 1) coopMatLoad(absent, left, TILE(0));
      coopMatLoad(a, left, TILE(yes));
      coopMatLoad(b, right, TILE(yes));
      const C first = coopMatMulAdd(absent, b, c), second = coopMatMulAdd(a, b, c);
      coopMatStore(first + second, made, TILE(0));)");
  shader.define("SUBGROUPS", 1);
  const Tiles tiles;
  CHECK(tile_of(shader.run(Route::lowered, tiles.buffers(), 1, {.checked = true})[2], 0) == tiles.sum_of({{1, 1}}));
}

TEST_CASE("lowered matrices take only the shared memory that a kernel leaves") {
  const uint32_t own = GENERATE(1024U, 15360U, 16384U);
  Shader shader = with_tiles(R"(
      filler[no] = 1;
      coopMatLoad(a, left, TILE(gl_SubgroupID));
      coopMatLoad(b, right, TILE(0));
      coopMatStore(coopMatMulAdd(-a, -b, c), made, TILE(gl_SubgroupID));)",
                             "shared uint filler[" + std::to_string(own / 4) + "];");
  shader.define("SUBGROUPS", 2).emulate({32, Exchange::usual});
  const std::vector<uint32_t> words = shader.compile().spirv(Target::vulkan(1, 3).lowering("all"));
  CHECK(reflect(words).shared_bytes <= 16384);
  CHECK((reflect(words).shared_bytes > own) == (own < 16384));
}

TEST_CASE("without full subgroups, what cannot be emulated is refused at its place") {
  Target target = Target::vulkan(1, 1).lowering("all");
  target.subgroup_size = 32;
  target.full_subgroups = false;
  const auto compile = [&](const std::string& statements) {
    Shader shader = with_tiles("coopMatLoad(b, right, TILE(0));" + statements);
    shader.define("SUBGROUPS", 2).emulate({32, Exchange::usual});
    return shader.compile().spirv(target);
  };
  const std::string in_one = "if (gl_SubgroupID == 0) { coopMatLoad(a, left, TILE(0));";
  CHECK(!reflect(compile(in_one + "coopMatStore(coopMatMulAdd(a, b, c), made, TILE(0)); }")).full_subgroups);
  CHECK_THROWS_WITH(compile(in_one + "coopMatStore(coopMatMulAdd(-a, b, c), made, TILE(0)); }"),
                    ContainsSubstring("all invocations of the workgroup must reach"));
  CHECK_THROWS_WITH(compile(in_one + "made[0] = subgroupAdd(b[0]); }"),
                    ContainsSubstring("all invocations of the workgroup must reach"));
}

TEST_CASE("emulated subgroups have the subgroup operations") {
  Shader shader = with_tiles(R"(
      coopMatLoad(a, left, TILE(gl_SubgroupID));
      float own = 0;
      for (int i = 0; i < a.length(); ++i) own += a[i];
      const float all = subgroupAdd(own), before = subgroupExclusiveAdd(1.0);
      if (gl_SubgroupInvocationID == 1) made[gl_SubgroupID] = all + 1000 * before;)");
  shader.define("SUBGROUPS", 2).emulate({GENERATE(4U, 32U, 128U), Exchange::no_full_subgroups});
  const Tiles tiles;
  const Numbers made = tile_of(shader.run(Route::emulated, tiles.buffers())[2], 0);
  for (std::ptrdiff_t i = 0; i < 2; ++i) {
    const auto tile = tiles.left.begin() + (64 * i);
    CHECK(made[i] == std::accumulate(tile, tile + 64, 1000.0));
  }
}

TEST_CASE("a kernel that cannot tell its subgroups apart is lowered once, for any subgroup size") {
  const auto needs_subgroups = [](const std::string& statements) {
    Shader shader = with_tiles("coopMatLoad(a, left, TILE(gl_WorkGroupID.x)); b = B(1);" + statements +
                               "coopMatStore(coopMatMulAdd(a, b, c), made, TILE(0));");
    shader.define("SUBGROUPS", 2).emulate({32, Exchange::usual});
    return reflect(shader.compile().spirv(Target::vulkan(1, 3).lowering("all"))).full_subgroups;
  };
  CHECK(!needs_subgroups("for (uint i = 0; i < yes; ++i) c = coopMatMulAdd(a, b, c);"));
  CHECK(needs_subgroups("b = B(gl_SubgroupID);"));
  CHECK(needs_subgroups("b = B(gl_LocalInvocationIndex / 32);"));
  CHECK(needs_subgroups("if (gl_LocalInvocationIndex < 32) b = B(2);"));
  CHECK(needs_subgroups("for (uint i = 0; i < gl_LocalInvocationIndex / 32; ++i) c = coopMatMulAdd(a, b, c);"));
  CHECK(needs_subgroups("made[64 + gl_LocalInvocationIndex] = a[0];"));
}

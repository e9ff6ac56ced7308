// Large constant tables, which reach the driver in a buffer.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "kernels.hpp"
#include "spvdsl/runtime.hpp"
#include "spvdsl/spirv/reflect.hpp"
#include "support/device.hpp"

using namespace spvdsl;

namespace {

struct Entry {
  int8_t tiny;
  half small;
  vec3 point;
  double wide;
  std::array<int64_t, 2> pair;
  mat2 turn;
};
SPVDSL_STRUCT(Entry, tiny, small, point, wide, pair, turn);

int scrambled(size_t i) { return static_cast<int>(i * i % 1003) - 500; }

std::string listed(size_t count) {
  std::string text;
  for (size_t i = 0; i < count; ++i) text += (i == 0 ? "" : ",") + std::to_string(scrambled(i));
  return '{' + text + '}';
}

/// Fewer words than a table of `count` numbers would take.
bool holds_no_table(const KernelReport& report, size_t count) { return report.spirv.size() < count; }

}  // namespace

TEST_CASE("tables: a long one is read from a buffer, beside a log and a slice") {
  const Device& gpu = test::device();
  std::vector<float> values(GENERATE(16384, 163840));
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(scrambled(i));
  const Kernel kernel({.workgroup = {4}}, [&](UInt step, Span<float> y) {
    y[global_id().x] = Array<const float>(values)[global_id().x * step];
  });
  REQUIRE(holds_no_table(gpu.prepare(kernel), values.size()));
  Buffer<float> y(gpu, 5);
  const size_t step = (values.size() - 1) / 3;
  gpu.run(kernel, {.checked = GENERATE(false, true)}, Groups(1), step, y.slice(1, 4));
  CHECK(y.download() == std::vector{0.0F, values[0], values[step], values[2 * step], values.back()});
  CHECK_THROWS_AS(gpu.run(kernel, {.checked = true}, Groups(1), step + 1, y), KernelFault);
  CHECK(gpu.reflect(kernel)->bindings.size() == 1);
}

TEST_CASE("tables: structs of every width keep their values") {
  const Device& gpu = test::device();
  std::vector<Entry> entries(300);
  for (size_t i = 0; i < entries.size(); ++i) {
    const int n = scrambled(i);
    const auto x = static_cast<float>(n);
    entries[i] = {static_cast<int8_t>(n), half(x), {x, 1, -x}, n / 3.0, {n, n * 10000000000}, {{{1, 2}, {x, 4}}}};
  }
  const Kernel kernel({}, [&](Span<Entry> whole, Span<float> part) {
    const Array<const Entry> table(entries);
    UInt i = global_id().x;
    whole[i] = table[i];
    part[i] = table[i].turn[1][0] + table[i].point[i % 3];
  });
  REQUIRE(holds_no_table(gpu.prepare(kernel), 4000));
  Buffer<Entry> whole(gpu, entries.size());
  Buffer<float> part(gpu, entries.size());
  gpu.run(kernel, Groups(entries.size()), whole, part);
  const std::vector<Entry> got = whole.download();
  const std::vector<float> sums = part.download();
  const auto fields = [](const Entry& e) {
    return std::tuple(e.tiny, e.small.bits(), e.point, e.wide, e.pair, e.turn);
  };
  size_t right = 0;
  for (size_t i = 0; i < entries.size(); ++i) {
    right += fields(got[i]) == fields(entries[i]) && sums[i] == entries[i].turn[1][0] + entries[i].point[i % 3] ? 1 : 0;
  }
  CHECK(right == entries.size());
}

TEST_CASE("tables: GLSL's are moved wherever they stand, and may be copied and written") {
  const Device& gpu = test::device();
  constexpr size_t count = 2000;
  const std::string table = "int t[2000] = " + listed(count) + ';';
  const std::string source = GENERATE_COPY(
      "const " + table + "int at(int i) { return t[i]; }", "int at(int i) { const " + table + "return t[i]; }",
      table + "int at(int i) { return t[i]; }", "int at(int i) {" + table + "return t[i]; }",
      table + "int at(int i) { t[i - 1] = t[i]; return t[i - 1]; }",
      "int at(int i) { int t[2000]; t = int[](" + listed(count).substr(1, listed(count).size() - 2) +
          "); return t[i]; }",
      "const " + table + "int of(int u[2000], int i) { return u[i]; } int at(int i) { return of(t, i); }",
      table +
          "int of(int u[2000], int i) { if (i < 0) return u[0]; return u[i]; } int via(int u[2000], int i) { return "
          "of(u, i); } int at(int i) { return via(t, i); }",
      "struct S { bool on; int t[2000]; }; const S s = {true, " + listed(count) +
          "}; int at(int i) { S u = s; u.t[0] = i; return u.on ? u.t[i] : 0; }",
      "const int t[2][2000] = {" + listed(count) + ',' + listed(count) + "}; int at(int i) { return t[i % 2][i]; }");
  const Module shader = test::shader(
      source + "layout(binding = 3) buffer Y { int y[]; }; void main() { y[0] = at(y[0]); y[1] = at(y[1]); }");
  const RunOptions options{.optimize = GENERATE(false, true)};
  REQUIRE(holds_no_table(gpu.prepare(shader, options), count));
  CHECK(shader.spirv(gpu.target()).size() > count);
  Buffer y(gpu, std::vector{1999, 77});
  gpu.run(shader, options, Groups(1), {{"y", y}});
  CHECK(y.download() == std::vector{scrambled(1999), scrambled(77)});
}

TEST_CASE("tables: kernels that differ only in a table's values each read their own") {
  const Device gpu = test::make_device({.always_stage = true});
  Buffer<int32_t> y(gpu, 1);
  const uint64_t before = gpu.memory().allocated;
  for (int value = 1; value <= 4; ++value) {
    const std::vector<int32_t> values(1000, value);
    gpu.run(Kernel({}, [&](Span<int32_t> out) { out[0] = Array<const int32_t>(values)[out[0]]; }), Groups(1), y);
    CHECK(y.download()[0] == value);
  }
  CHECK(gpu.statistics().pipelines_created == 1);
  CHECK(gpu.memory().allocated - before < 2 * 4000);
}

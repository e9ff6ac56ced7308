// Launches past the real limits of the device. tests/mock_gpu tries many more on tiny ones.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_exception.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <numeric>

#include "kernels.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

namespace {

struct Table {
  std::array<uint32_t, 100> numbers;
  half scale;
  int8_t bias;
};
SPVDSL_STRUCT(Table, numbers, scale, bias);

const auto& count_groups() {
  static const Kernel kernel({}, [](Span<uint32_t> total) { atomic_add(total[0], 1U); });
  return kernel;
}

}  // namespace

TEST_CASE("a grid of 70,000 workgroups runs as one, along any axis") {
  const Device& gpu = test::device();
  const uint32_t axis = GENERATE(0U, 1U, 2U), groups = 70000;
  const Kernel kernel({.workgroup = {2, 2, 2}}, [&](UInt step, Span<uint32_t> out) {
    atomic_add(out[global_id()[axis]], step * group_id()[axis] + group_count()[axis]);
  });
  Buffer<uint32_t> out(gpu, 2 * groups);
  const Groups grid(axis == 0 ? groups : 1, axis == 1 ? groups : 1, axis == 2 ? groups : 1);
  gpu.run(kernel, grid, 3, out);
  std::vector<uint32_t> expected(out.size());
  for (uint32_t i = 0; i < expected.size(); ++i) expected[i] = 4 * (3 * (i / 2) + groups);
  CHECK((out.download() == expected));

  // A fault names the invocation in the whole grid.
  Buffer<uint32_t> short_of_one = out.slice(0, out.size() - 1);
  CHECK_THROWS_WITH(gpu.run(kernel, {.checked = true}, grid, 3, short_of_one),
                    ContainsSubstring("139999") && (ContainsSubstring("139999,") || ContainsSubstring("139999)")));
}

TEST_CASE("a grid whose ids would wrap is refused") {
  const Device& gpu = test::device();
  const Kernel kernel({.workgroup = {64}}, [](Span<uint32_t> out) { out[0] = global_id().x; });
  Buffer<uint32_t> out(gpu, 1);
  CHECK_THROWS_WITH(gpu.run(kernel, Threads((uint64_t{1} << 32U) + 1), out),
                    ContainsSubstring("a global id has 32 bits"));
  CHECK_THROWS_WITH(gpu.run(kernel, Groups(1, UINT64_MAX), out), ContainsSubstring("workgroups along y"));
}

TEST_CASE("an indirect count past the limit is a fault, and runs nothing") {
  const Device& gpu = test::device();
  const uint32_t limit = gpu.info().limits.group_count[1], first = GENERATE(0U, 1U);
  if (limit > 1U << 20U) SKIP("the largest grid would take too long");
  Buffer<uint32_t> memory(gpu, 4), total(gpu, 1);
  Buffer<uint32_t> counts = memory.slice(first, 3);
  Stream stream(gpu);
  stream.run(count_groups(), {.name = "counting"}, Indirect(counts), total);

  counts.upload(std::vector{1U, limit + 1, 1U});
  CHECK_THROWS_MATCHES(
      stream.submit().wait(), KernelFault,
      Catch::Matchers::MessageMatches(Catch::Matchers::StartsWith("counting: the indirect grid") &&
                                      ContainsSubstring("1 by " + std::to_string(limit + 1) + " by 1")));
  CHECK(total.download()[0] == 0);
  CHECK(counts.download()[1] == limit + 1);

  counts.upload(std::vector{1U, limit, 1U});
  stream.submit().wait();
  CHECK(total.download()[0] == limit);

  // Its outputs cannot be read as if it had run.
  counts.upload(std::vector{1U, 1U, UINT32_MAX});
  stream.submit();
  if (gpu.info().limits.group_count[2] != UINT32_MAX) CHECK_THROWS_AS(total.download(), KernelFault);
}

TEST_CASE("each of many indirect launches in a stream gets its own counts") {
  const Device& gpu = test::device();
  const Kernel grow({}, [](Span<uint32_t> counts) { counts[0] += 1; });
  Buffer counts(gpu, std::vector{0U, 1U, 1U});
  Buffer<uint32_t> total(gpu, 1);
  Stream stream(gpu);
  for (int i = 0; i < 150; ++i) stream.run(grow, Groups(1), counts).run(count_groups(), Indirect(counts), total);
  stream.submit().wait();
  CHECK(total.download()[0] == 150 * 151 / 2);
}

TEST_CASE("each launch of a stream keeps its own values, though they pass the push constants") {
  const Device& gpu = test::device();
  const Kernel kernel({}, [](UInt at, Var<Table> table, Float last, Span<float> out) {
    out[at] += Float(table.numbers[at % 100]) * Float(table.scale) + Float(table.bias) + last;
  });
  Buffer<float> out(gpu, 300);
  std::vector<float> expected;
  Stream stream(gpu);
  for (uint32_t i = 0; i < out.size(); ++i) {
    Table table{{}, half(0.5), -3};
    std::iota(table.numbers.begin(), table.numbers.end(), i);
    stream.run(kernel, Groups(1), i, table, 0.25, out);
    expected.push_back(2 * (static_cast<float>(i + i % 100) / 2 - 2.75F));
  }
  stream.submit();
  stream.submit().wait();
  CHECK(out.download() == expected);
}

TEST_CASE("an address among values that have moved still says what memory a kernel touches") {
  const Device& gpu = test::device();
  if (!gpu.target().features.has(Feature::buffer_device_address)) SKIP("the device has no addresses");
  const Kernel kernel({}, [](Var<Table> table, Ptr<uint32_t> out) { out[0] = table.numbers[99]; });
  Table table{};
  table.numbers[99] = 7;
  Buffer<uint32_t> first(gpu, 1), second(gpu, 1);
  Stream stream(gpu);
  stream.run(kernel, Groups(1), table, first).run(kernel, Groups(1), table, second);
  CHECK(stream.barriers() == 0);
  stream.submit().wait();
  CHECK(first.download()[0] + second.download()[0] == 14);
}

TEST_CASE("a kernel takes forty buffers, which is more than some devices bind") {
  const Device& gpu = test::device();
  std::string text, body;
  std::vector<Buffer<uint32_t>> buffers;
  std::vector<Argument> arguments;
  for (uint32_t i = 0; i < 40; ++i) {
    const std::string n = std::to_string(i), own = 'b' + n, before = 'b' + std::to_string(i == 0 ? 0 : i - 1);
    text += "layout(binding = " + n + ") buffer B" + n + " { uint " + own + "[]; };\n";
    body += own + '[' + n + "] = " + before + '[' + before + ".length() - 1] + " + own + ".length();\n";
    arguments.emplace_back(own, buffers.emplace_back(gpu, i + 1));
  }
  gpu.run(test::shader(text + "void main() {" + body + '}'), Groups(1), arguments);
  for (uint32_t i = 0; i < 40; i += 3) CHECK(buffers[i].download().back() == (i + 1) * (i + 2) / 2);
}

TEST_CASE("a kernel with thirty buffers, which is all that SwiftShader binds, is still checked and sanitized") {
  const Device& gpu = test::device();
  const RunOptions options{.sanitize = GENERATE(false, true)};
  std::string text, index = "0";
  std::vector<Buffer<uint32_t>> buffers;
  buffers.reserve(30);
  std::vector<Argument> arguments;
  for (uint32_t i = 0; i < 30; ++i) {
    const std::string n = std::to_string(i);
    text += "layout(binding = " + n + ") buffer B" + n + " { uint b" + n + "[]; };\n";
    if (i != 0) index += " + b" + n + "[0]";
    arguments.emplace_back('b' + n, buffers.emplace_back(gpu, std::vector<uint32_t>(30, 1)));
  }
  const Module kernel = test::shader(text + "void main() { b0[" + index + "] = 7; }");
  gpu.run(kernel, options, Groups(1), arguments);
  CHECK(buffers[0].download()[29] == 7);
  buffers[29].fill(2);
  CHECK_THROWS_AS(gpu.run(kernel, options, Groups(1), arguments), KernelFault);
}

TEST_CASE("a workgroup of 1,024 invocations that do not work together runs on any device") {
  const Device& gpu = test::device();
  const Kernel kernel({.workgroup = {32, 32}},
                      [](Span<uint32_t> out) { out[global_id().y * 64 + global_id().x] += local_invocation_index(); });
  Buffer<uint32_t> out(gpu, 64 * 32);
  gpu.run(kernel, Threads(64, 32), out);
  std::vector<uint32_t> expected(out.size());
  for (uint32_t i = 0; i < expected.size(); ++i) expected[i] = i / 64 * 32 + i % 32;
  CHECK(out.download() == expected);
}

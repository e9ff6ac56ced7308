// Streams. The validation layer checks their synchronisation as well as their results.
#include "spvdsl/runtime/stream.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <numeric>
#include <random>

#include "kernels.hpp"
#include "spvdsl/spvdsl.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

namespace {

Stream& add(Stream& stream, int a, const Buffer<int32_t>& x, Buffer<int32_t>&& y) {
  return stream.run(test::axpy(), Threads(y.size()), {{"a", a}, {"x", x}, {"y", y}});
}

Buffer<int32_t> all_of(Buffer<int32_t>& buffer) { return buffer.slice(0, buffer.size()); }

/// Elsewhere a slice that is not aligned is copied, which takes barriers too.
bool reaches_odd_slices(const Device& gpu) {
  return gpu.target().features.has(Feature::buffer_device_address) && gpu.target().features.has(Feature::int64);
}

/// Counts barriers element by element.
class BarrierModel {
 public:
  explicit BarrierModel(size_t size) : marks_(size) {}

  void command(size_t read, size_t read_count, size_t written, size_t written_count) {
    const auto reads = std::span(marks_).subspan(read, read_count),
               writes = std::span(marks_).subspan(written, written_count);
    if (std::ranges::count(reads, 'w') != 0 || std::ranges::any_of(writes, [](char mark) { return mark != 0; })) {
      ++barriers;
      std::ranges::fill(marks_, 0);
    }
    std::ranges::fill(reads, 'r');
    std::ranges::fill(writes, 'w');
  }

  size_t barriers = 0;

 private:
  std::vector<char> marks_;
};

}  // namespace

TEST_CASE("random commands on slices of one buffer act as if in order, with just the barriers that they need") {
  const Device& gpu = test::device();
  std::mt19937 random(GENERATE(range(0U, 6U)));
  constexpr size_t size = 1024;
  // In every other run all slices can be bound, and so are seen by the validation layer.
  const size_t step = random() % 2 == 0 ? 1 : std::max(gpu.info().limits.storage_binding_alignment / 4, 1U);
  std::vector<int32_t> expected(size);
  std::iota(expected.begin(), expected.end(), 0);
  Buffer memory(gpu, expected);
  std::vector<std::function<void()>> on_host;
  BarrierModel model(size);
  Stream stream(gpu);

  while (on_host.size() < 150) {
    const size_t count = 1 + random() % 40;
    const size_t from = random() % (size - count) / step * step, to = random() % (size - count) / step * step;
    if (from < to + count && to < from + count) continue;
    const auto value = static_cast<int32_t>(random() % 100);
    const unsigned kind = random() % 4;
    if (kind == 0) stream.fill(memory.slice(to, count), value);
    if (kind == 1) stream.upload(memory.slice(to, count), std::vector(count, value));
    if (kind == 2) stream.copy(memory.slice(from, count), memory.slice(to, count));
    if (kind == 3) add(stream, -1, memory.slice(from, count), memory.slice(to, count));
    model.command(from, kind < 2 ? 0 : count, to, count);
    on_host.emplace_back([=, &expected] {
      for (size_t i = 0; i < count; ++i) {
        expected[to + i] = kind < 2 ? value : kind == 2 ? expected[from + i] : expected[to + i] - expected[from + i];
      }
    });
  }
  if (step != 1 || reaches_odd_slices(gpu)) CHECK(stream.barriers() == model.barriers);
  for (int replay = 0; replay < 2; ++replay) {
    stream.submit();
    for (const auto& command : on_host) command();
  }
  CHECK(memory.download() == expected);
}

TEST_CASE("a stream replays, grows and is cleared") {
  const Device& gpu = test::device();
  const Buffer ones(gpu, std::vector(3, 1));
  Buffer<int32_t> total(gpu, 3);
  Stream stream(gpu);
  stream.submit().wait();
  add(stream, 1, ones, all_of(total)).submit();
  const auto says_how = ContainsSubstring("clear() to start afresh, or extend()");
  CHECK_THROWS_WITH(add(stream, 10, ones, all_of(total)), says_how);
  CHECK_THROWS_WITH(stream.fill(total, 0), says_how);
  CHECK_THROWS_WITH(stream.upload(total, std::vector(3, 0)), says_how);
  CHECK_THROWS_WITH(stream.copy(ones, total), says_how);
  CHECK_THROWS_WITH(stream.writes(total), says_how);
  add(stream.extend(), 10, ones, all_of(total)).submit();
  CHECK_THROWS_WITH(stream.fill(total, 0), says_how);
  const Submission last = stream.submit();
  stream.clear();
  add(stream, 100, ones, total.slice(0, 1));
  CHECK(total.download() == std::vector(3, 23));
  CHECK(last.done());
  CHECK(stream.after(last).time() > 0);
  CHECK_THROWS_WITH(stream.fill(total, 0), says_how);
  CHECK(total.download() == std::vector{123, 23, 23});
}

TEST_CASE("what work in flight uses lives until it ends, and no longer") {
  const Device gpu = test::make_device({});
  Buffer<int32_t> result(gpu, 1);
  const uint64_t before = gpu.memory().allocated;
  const Submission work = [&] {
    const Buffer input(gpu, std::vector(100000, 7));
    const Module last = test::shader(R"(
      layout(binding = 0) readonly buffer X { int x[]; };
      layout(binding = 1) buffer Y { int y; };
      void main() { y = x[x.length() - 1]; })");
    return Stream(gpu).run(last, Groups(1), {{"x", input}, {"y", result}}).submit();
  }();
  CHECK(gpu.memory().allocated >= before + 400000);
  work.wait();
  CHECK(gpu.memory().allocated == before);
  CHECK(result.download()[0] == 7);
}

TEST_CASE("launches on more buffers than their descriptors are kept for each reach their own") {
  const Device gpu = test::make_device({});
  Buffer<int32_t> total(gpu, 1);
  Stream stream(gpu);
  for (int i = 1; i <= 1200; ++i) {
    add(stream, 1, Buffer(gpu, std::vector{i}), all_of(total));
    if (i % 20 != 0) continue;
    stream.submit().wait();
    stream.clear();
  }
  CHECK(total.download()[0] == 1200 * 1201 / 2);
}

TEST_CASE("a stream that would crash lavapipe is refused", "[slow]") {
  const Device gpu({.cache_folder = ""});  // The layer would take minutes.
  if (!gpu.info().name.starts_with("llvmpipe")) SKIP("the device is not lavapipe");
  constexpr size_t count = 70000;
  const Kernel mark({}, [](Span<uvec4> v) { v[0].x = 1; });
  Buffer<uvec4> marks(gpu, count);
  Stream stream(gpu);
  const auto record = [&](size_t first) {
    for (size_t i = first; i < count; ++i) stream.run(mark, Groups(1), marks.slice(i, 1));
  };
  CHECK_THROWS_AS(record(0), OutOfMemory);
  stream.clear();
  record(count - 2);
  stream.submit();
  CHECK(std::ranges::count(marks.download(), 1U, &uvec4::x) == 2);
}

TEST_CASE("a device may be dropped with work in flight") {
  std::vector<int32_t> result;
  {
    const Device gpu = test::make_device({});
    Buffer values(gpu, std::vector(1000, 1));
    Stream stream(gpu);
    add(stream, 2, Buffer(gpu, std::vector(1000, 3)), all_of(values)).submit();
    result = values.download();
    stream.submit();
  }
  CHECK(result == std::vector(1000, 7));
}

TEST_CASE("a stream waits for another, on its own device or another") {
  const Device &first = test::device(), second = test::make_device({});
  if (!first.info().imports_host_memory) SKIP("the two devices cannot share memory");
  std::vector<int32_t> shared(5000, 1);
  Buffer<int32_t> on_first = Buffer<int32_t>::imported(first, shared),
                  on_second = Buffer<int32_t>::imported(second, shared);
  Buffer<int32_t> near(first, 5000), far(second, 5000);
  const Buffer ones(first, shared);

  Stream producer(first);
  for (int i = 0; i < 50; ++i) add(producer, 1, ones, all_of(on_first));
  const Submission produced = producer.submit();
  Stream(first).after(produced).copy(on_first, near).submit();
  Stream(second).after(produced).copy(on_second, far).submit();
  CHECK(far.download() == std::vector(5000, 51));
  CHECK(near.download() == std::vector(5000, 51));
}

TEST_CASE("a kernel sizes the next one's grid") {
  const Device& gpu = test::device();
  const Module choose = test::shader("layout(binding = 0) buffer B { uint n[]; }; void main() { n[1] += 1; }");
  Buffer counts(gpu, std::vector<uint32_t>{99, 0, 1, 1});
  const Buffer ones(gpu, std::vector(24, 1));
  Buffer<int32_t> total(gpu, 24);
  Stream stream(gpu);
  stream.run(choose, Groups(1), {{"n", counts}});
  stream.run(test::axpy(), Indirect(counts.slice(1, 3)), {{"a", 1}, {"x", ones}, {"y", total}});
  // One is on each side of the dispatch that checks the counts.
  CHECK(stream.barriers() == (reaches_odd_slices(gpu) ? 2 : 3));
  stream.submit();
  stream.submit();
  const std::vector<int32_t> result = total.download();
  CHECK(std::vector{result[7], result[8], result[15], result[16]} == std::vector{2, 1, 1, 0});
  CHECK_THROWS_WITH(stream.clear().run(choose, Indirect(counts.slice(2, 2)), {{"n", counts}}),
                    ContainsSubstring("three counts"));
}

TEST_CASE("access through addresses is declared, or else taken to be to everything") {
  const Device& gpu = test::device();
  const Module bump = test::shader(R"(
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference, buffer_reference_align = 4) buffer Far { int value; };
    layout(push_constant) uniform Push { Far far; };
    void main() { far.value += 1; })");
  Buffer<int32_t> a(gpu, 1), b(gpu, 1);
  const auto barriers = [&](const std::function<void(Stream&, Buffer<int32_t>&)>& record) {
    Stream stream(gpu);
    for (Buffer<int32_t>* each : {&a, &b, &a}) record(stream, *each);
    stream.submit();
    return stream.barriers();
  };
  CHECK(barriers([&](Stream& s, auto& each) { s.run(bump, Groups(1), {{"far", each}}); }) == 1);
  CHECK(barriers([&](Stream& s, auto& each) { s.writes(each).run(bump, Groups(1), {{"far", each.address()}}); }) == 1);
  CHECK(barriers([&](Stream& s, auto& each) { s.run(bump, Groups(1), {{"far", each.address()}}); }) == 2);
  CHECK(a.download()[0] == 6);
  CHECK(b.download()[0] == 3);

  const Module copy = test::shader(R"(
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference, buffer_reference_align = 4) buffer Far { int value; };
    layout(push_constant) uniform Push { Far from, to; };
    void main() { to.value = from.value; })");
  CHECK(Stream(gpu).fill(a, 1).run(copy, Groups(1), {{"from", a.address()}, {"to", b}}).barriers() == 1);
}

TEST_CASE("a command that is refused leaves its stream usable") {
  const Device& gpu = test::device();
  Buffer<int32_t> values(gpu, 4), foreign(test::make_device({}), 4);
  Stream stream(gpu);
  stream.fill(values, 1);
  CHECK_THROWS_WITH(stream.copy(values.slice(0, 2), values.slice(1, 2)), ContainsSubstring("overlap"));
  CHECK_THROWS_WITH(stream.copy(values.slice(0, 1), values.slice(1, 2)), ContainsSubstring("4 bytes to a buffer of 8"));
  CHECK_THROWS_WITH(stream.upload(values, std::vector{1}), ContainsSubstring("4 bytes to a buffer of 16"));
  CHECK_THROWS_WITH(stream.fill(foreign, 1), ContainsSubstring("another Device"));
  CHECK_THROWS_WITH(add(stream, 1, foreign, all_of(values)), ContainsSubstring("another Device"));
  add(stream, 4, values.slice(0, 2), values.slice(2, 2));
  Stream moved = std::move(stream);
  CHECK_THROWS_WITH(stream.submit(), ContainsSubstring("moved from"));  // NOLINT(bugprone-use-after-move)
  moved.submit();
  CHECK(values.download() == std::vector{1, 1, 5, 5});
}

TEST_CASE("each run of a stream prints its lines once, however many dispatches it has") {
  std::vector<std::string> lines;
  const Device gpu = test::make_device({.on_print = [&](std::string_view line) { lines.emplace_back(line); }});
  const Module say = test::shader(R"(
    #extension GL_EXT_debug_printf : require
    layout(push_constant) uniform Push { int n; };
    void main() { debugPrintfEXT("%d", n); })");
  Stream stream(gpu);
  std::vector<std::string> expected;
  for (int n = 0; n < 140; ++n) {
    if (n < 70) stream.run(say, Groups(1), {{"n", n}});
    expected.push_back(std::to_string(n % 70));
  }
  stream.submit();
  stream.submit().wait();
  CHECK(lines == expected);
}

TEST_CASE("a kernel's fault is thrown by each wait for its work, and by no other") {
  const Device& gpu = test::device();
  Buffer<int32_t> x(gpu, 1), y(gpu, 2);
  const Submission bad =
      Stream(gpu).run(test::axpy(), {.checked = true}, Groups(1), {{"a", 1}, {"x", x}, {"y", y}}).submit();
  CHECK_NOTHROW(Stream(gpu).fill(y, 0).submit().wait());
  CHECK(bad.done());
  CHECK_THROWS_WITH(bad.wait(), ContainsSubstring("index 1"));
  CHECK_THROWS_AS(bad.wait(), Error);
}

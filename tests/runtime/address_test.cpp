// Memory that kernels reach through device addresses.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <deque>

#include "kernels.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"

using namespace spvdsl;

namespace {

struct Link {
  device_ptr<int32_t> to;
};
SPVDSL_STRUCT(Link, to);

const Kernel<void(Ptr<const int32_t>, Span<const device_ptr<int32_t>>)>& scatter() {
  static const Kernel kernel({},
                             [](Ptr<const int32_t> x, Span<const device_ptr<int32_t>> table) { table[0][0] = x[0]; });
  return kernel;
}

Device device_with_addresses() {
  Device gpu = test::make_device({});
  if (!gpu.target().features.has(Feature::buffer_device_address)) SKIP("the device has no addresses");
  return gpu;
}

}  // namespace

TEST_CASE("addresses: those in tables and structs are ordered, even beside a Buffer that is passed as one") {
  const Device gpu = device_with_addresses();
  const Buffer seven(gpu, std::vector{7});
  Buffer<int32_t> target(gpu, 2), other(gpu, 2);
  const Buffer table(gpu, std::vector{target.address() + 1});
  const auto barriers_before_copy = [&](const auto& record) {
    target.fill(0);
    Stream stream(gpu);
    record(stream);
    stream.copy(target, other).submit();
    CHECK(other.download() == std::vector{0, 7});
    return stream.barriers();
  };
  CHECK(barriers_before_copy([&](Stream& s) { s.run(scatter(), Groups(1), seven, table); }) == 1);

  const Kernel in_struct({}, [](Ptr<const int32_t> x, Var<Link> link) { link.to[0] = x[0]; });
  CHECK(barriers_before_copy([&](Stream& s) { s.run(in_struct, Groups(1), seven, Link{target.address() + 1}); }) == 1);

  const Module as_number = test::shader(R"(
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference, buffer_reference_align = 4) buffer Far { int value; };
    layout(push_constant) uniform Push { Far from; uint64_t to; };
    void put(Far where, int value) { where.value = value; }
    void main() { put(Far(to + 4), from.value); })");
  CHECK(barriers_before_copy(
            [&](Stream& s) { s.run(as_number, Groups(1), {{"from", seven}, {"to", target.address().address}}); }) == 1);
  // A declaration that leaves out an address is not believed.
  CHECK(barriers_before_copy([&](Stream& s) {
          s.reads(seven).run(as_number, Groups(1), {{"from", seven}, {"to", target.address()}});
        }) == 1);
  // With Buffers for both, nothing else is touched.
  CHECK(Stream(gpu).fill(other, 0).run(as_number, Groups(1), {{"from", seven}, {"to", target}}).barriers() == 0);
}

TEST_CASE("addresses: a read waits for work that reaches the buffer through a table") {
  const Device gpu = device_with_addresses();
  const Buffer seven(gpu, std::vector{7});
  Buffer<int32_t> target(gpu, 1);
  const Buffer table(gpu, std::vector{target.address()});
  Stream stream(gpu);
  if (GENERATE(false, true)) stream.reads(seven);
  const uint64_t with_input = [&] {
    const Buffer input(gpu, std::vector{7});
    stream.run(scatter(), Groups(1), input, table).submit();
    stream.clear();
    return gpu.memory().allocated;
  }();
  CHECK(target.download()[0] == 7);
  CHECK(gpu.memory().allocated < with_input);  // Only work that has been waited for lets go of its input.
}

TEST_CASE("addresses: a buffer lives while recorded work may reach it, and no longer") {
  const Device gpu = device_with_addresses();
  const Buffer seven(gpu, std::vector{7});
  Buffer<device_ptr<int32_t>> table(gpu, 1);
  const uint64_t before = gpu.memory().allocated;
  constexpr size_t count = 1000, bytes = 4 * count;

  std::deque<Stream> overlapping;
  for (int frame = 0; frame < 6; ++frame) {
    {
      Buffer<int32_t> scratch(gpu, count);
      table.upload(std::vector{scratch.address()});
      overlapping.emplace_back(gpu).run(scatter(), Groups(1), seven, table);
    }
    if (overlapping.size() > 2) overlapping.pop_front();
    CHECK((gpu.memory().allocated - before) / bytes == overlapping.size());
    const Buffer<int32_t> bystander(gpu, count);
    overlapping.back().submit().wait();
    CHECK(bystander.download()[0] == 0);
  }

  // A replay keeps what the table has come to hold, until it ends.
  overlapping.pop_front();
  const Submission replay = [&] {
    Buffer<int32_t> later(gpu, count);
    table.upload(std::vector{later.address()});
    return overlapping.back().submit();
  }();
  CHECK((gpu.memory().allocated - before) / bytes == 2);
  replay.wait();
  CHECK((gpu.memory().allocated - before) / bytes == 1);
  overlapping.clear();
  CHECK(gpu.memory().allocated == before);
}

TEST_CASE("addresses: a loop over a slice from an odd element sums it, also in a function") {
  const Device& gpu = test::device();
  const Kernel sum(
      {}, [](Span<const int32_t> x, Span<int32_t> total) { for_(0, x.size(), [&](UInt j) { total[0] += x[j]; }); });
  const Module in_function = test::shader(R"(
    layout(binding = 0) readonly buffer X { int x[]; };
    layout(binding = 1) buffer Total { int total; };
    int at(int j) { return x[j]; }
    void main() { for (int j = 0; j < x.length(); ++j) total += at(j); })");
  const Buffer all(gpu, std::vector{1, 2, 3, 4, 5, 6, 7, 8});
  Buffer<int32_t> totals(gpu, 2);
  gpu.run(sum, Groups(1), all.slice(1, 6), totals);
  gpu.run(in_function, Groups(1), {{"x", all.slice(3, 5)}, {"total", totals.slice(1, 1)}});
  CHECK(totals.download() == std::vector{27, 30});
}

TEST_CASE("addresses: nothing is loaded after a loop's last turn, or in a branch that is not taken") {
  const Device gpu = device_with_addresses();
  Buffer values(gpu, std::vector{1, 2, 3});
  Buffer<int32_t> total(gpu, 1);
  const Kernel over_table({}, [](Span<const device_ptr<int32_t>> table, Span<int32_t> out) {
    for_(0, table.size(), [&](UInt j) { out[0] += table[j][1]; });
  });
  gpu.run(over_table, Groups(1), Buffer(gpu, std::vector{values.address(), values.address() + 1}), total);
  CHECK(total.download()[0] == 5);

  const Kernel over_none(
      {}, [](Ptr<const int32_t> x, UInt n, Span<int32_t> out) { for_(0, n, [&](UInt j) { out[0] += x[j]; }); });
  gpu.run(over_none, Groups(1), device_ptr<const int32_t>{}, 0, total);
  CHECK(total.download()[0] == 5);

  const Kernel if_given({}, [](Ptr<const int32_t> x, Bool is_given, Span<int32_t> out) {
    Int value = 0;
    if_(is_given, [&] { value = x[0]; });
    out[0] += value;
  });
  gpu.run(if_given, Groups(1), device_ptr<const int32_t>{}, false, total);
  CHECK(total.download()[0] == 5);

  const Module over_list = test::shader(R"(
    #extension GL_EXT_buffer_reference : require
    struct Payload { bool counts; int value; mat2 unused; };
    layout(buffer_reference) buffer Node;
    layout(buffer_reference) buffer Node { Node next; Payload payload; };
    layout(push_constant) uniform Push { Node head; };
    layout(binding = 0) buffer Total { int total; };
    int value_of(Node node) { Payload whole = node.payload; return whole.counts ? whole.value : 0; }
    void main() { for (Node node = head; uint64_t(node) != 0; node = node.next) total += value_of(node); })");
  Buffer<uint64_t> nodes(gpu, 8);
  const uint64_t head = nodes.address().address;
  nodes.upload(std::vector<uint64_t>{head + 32, 10ULL << 32U | 1, 0, 0, 0, 20ULL << 32U | 1});
  gpu.run(over_list, Groups(1), {{"head", head}, {"total", total}});
  CHECK(total.download()[0] == 35);
}

TEST_CASE("addresses: a coherent slice is copied where the memory model is lacking") {
  const Device& gpu = test::device();
  const Module shader = test::shader("layout(binding = 0) " + GENERATE(as<std::string>(), "coherent", "volatile") +
                                     " buffer Y { int y[]; }; void main() { y[0] += y[1] + y.length(); }");
  const Features masked =
      GENERATE(Features{}, Features{Feature::memory_model}, Features{Feature::memory_model_device_scope});
  Buffer y(gpu, std::vector{1, 2, 3, 4});
  gpu.run(shader, {.masked = masked}, Groups(1), {{"y", y.slice(1, 2)}});
  CHECK(y.download() == std::vector{1, 7, 3, 4});
}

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

// Arguments on the same memory. Not every driver exploits their being apart, so the modules are looked at too.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "kernels.hpp"
#include "spvdsl/runtime.hpp"
#include "spvdsl/spirv/instructions.hpp"
#include "support/device.hpp"

using namespace spvdsl;

namespace {

/// How often the last module that a device compiled had each decoration.
struct Watched {
  void count(std::span<const uint32_t> words) {
    aliased = read_only = restricted = 0;
    read_instructions(words, [&](InstructionReader in) {
      if (in.op() != spv::OpDecorate && in.op() != spv::OpMemberDecorate) return;
      in.word();
      if (in.op() == spv::OpMemberDecorate) in.word();
      const uint32_t kind = in.word();
      aliased += kind == spv::DecorationAliased ? 1 : 0;
      read_only += kind == spv::DecorationNonWritable ? 1 : 0;
      restricted += kind == spv::DecorationRestrict ? 1 : 0;
    });
  }

  int aliased = 0, read_only = 0, restricted = 0;
  Device gpu = test::make_device({.on_module = [this](std::span<const uint32_t> words) { count(words); }});
};

/// Reads `from` again after it has written `to`.
Module reread(const std::string& declarations) {
  return test::shader("#extension GL_EXT_buffer_reference : require\n" + declarations +
                      "void main() { to.v[0] = from.v[0] + 1; to.v[1] = from.v[0]; }");
}

}  // namespace

TEST_CASE("aliases: one buffer twice is read again after it is written") {
  Watched seen;
  const Kernel kernel({}, [](Span<const int32_t> from, Span<const int32_t> one, Span<int32_t> to) {
    to[0] = from[0] + one[0];
    to[1] = from[0];
  });
  Buffer both(seen.gpu, std::vector{1, 0}), ones(seen.gpu, std::vector{1});
  seen.gpu.run(kernel, Groups(1), both.slice(0, 1), ones, both);
  CHECK(both.download() == std::vector{2, 2});
  CHECK(std::pair(seen.aliased, seen.read_only) == std::pair(2, 1));
  // Two readers need nothing.
  seen.gpu.run(kernel, Groups(1), ones, ones, both);
  CHECK(both.download() == std::vector{2, 1});
  CHECK(std::pair(seen.aliased, seen.read_only) == std::pair(0, 2));
}

TEST_CASE("aliases: an overlap is found past the arguments that start in between") {
  Watched seen;
  const Kernel kernel({}, [](Span<const int32_t> a, Span<const int32_t> b, Span<int32_t> c, Span<int32_t> d) {
    c[0] = a[0];
    d[0] = b[0];
  });
  const size_t step = seen.gpu.info().limits.storage_binding_alignment;
  Buffer<int32_t> all(seen.gpu, 8 * step);
  const auto part = [&](size_t first, size_t end) { return all.slice(first * step, (end - first) * step); };
  seen.gpu.run(kernel, Groups(1), part(0, 4), part(1, 2), part(3, 4), part(4, 5));
  CHECK(seen.aliased == 2);
  seen.gpu.run(kernel, Groups(1), part(1, 2), part(3, 4), part(0, 4), part(4, 5));
  CHECK(seen.aliased == 3);
}

TEST_CASE("aliases: readonly and restrict give way, in GLSL and in precompiled words") {
  Watched seen;
  const Module shader = reread(R"(
    layout(binding = 0) readonly restrict buffer From { int v[]; } from;
    layout(set = 1, binding = 0) restrict buffer To { int v[]; } to;)");
  const AnyKernel kernel = GENERATE(false, true) ? AnyKernel(shader) : Precompiled(shader.spirv(seen.gpu.target()));
  Buffer both(seen.gpu, std::vector{1, 0});
  seen.gpu.run(kernel, Groups(1), {{"from", both}, {"to", both}});
  CHECK(both.download() == std::vector{2, 2});
  CHECK(std::tuple(seen.aliased, seen.read_only, seen.restricted) == std::tuple(2, 0, 0));
}

TEST_CASE("aliases: a read-only view of a binding sees what another view writes") {
  Watched seen;
  Buffer both(seen.gpu, std::vector{1, 0});
  seen.gpu.run(reread("layout(binding = 0) readonly buffer From { int v[]; } from;"
                      "layout(binding = 0) buffer To { int v[]; } to;"),
               Groups(1), {{0, both}});
  CHECK(both.download() == std::vector{2, 2});
  CHECK(std::pair(seen.aliased, seen.read_only) == std::pair(2, 0));
}

TEST_CASE("aliases: an address and a binding on one buffer see each other") {
  Watched seen;
  if (!seen.gpu.target().features.has(Feature::buffer_device_address)) SKIP("the device has no addresses");
  const Module shader = reread(R"(
    layout(buffer_reference, buffer_reference_align = 4) readonly buffer From { int v[]; };
    layout(push_constant) uniform Push { From from; };
    layout(binding = 0) buffer To { int v[]; } to;)");
  Buffer both(seen.gpu, std::vector{1, 0});
  seen.gpu.run(shader, Groups(1),
               {GENERATE(false, true) ? Argument("from", both) : Argument("from", both.address()), {"to", both}});
  CHECK(both.download() == std::vector{2, 2});
  CHECK(std::pair(seen.aliased, seen.read_only) == std::pair(1, 0));
}

TEST_CASE("aliases: a uniform block keeps the values that it had at the start") {
  const Device& gpu = test::device();
  const Module shader =
      reread("layout(binding = 0) uniform From { ivec4 v; } from; layout(binding = 1) buffer To { int v[]; } to;");
  Buffer both(gpu, std::vector{1, 0, 0, 0});
  gpu.run(shader, Groups(1), {{"from", both}, {"to", both}});
  CHECK(both.download() == std::vector{2, 1, 0, 0});
}

TEST_CASE("aliases: one image twice is read again after it is written") {
  Watched seen;
  const Module shader = test::shader(R"(
    layout(binding = 0, r32i) readonly uniform iimage1D from;
    layout(binding = 1, r32i) writeonly uniform iimage1D to;
    void main() { imageStore(to, 0, imageLoad(from, 0) + 1); imageStore(to, 1, imageLoad(from, 0)); })");
  Image<int32_t, 1> both(seen.gpu, {2}, std::vector{1, 0});
  seen.gpu.run(shader, Groups(1), {{"from", both}, {"to", both}});
  CHECK(both.download() == std::vector{2, 2});
  CHECK(std::pair(seen.aliased, seen.read_only) == std::pair(2, 0));
}

TEST_CASE("aliases: slices that partly overlap see each other, with device addresses or without") {
  const Device& gpu = test::device();
  const Kernel kernel({}, [](Span<const int32_t> from, Span<int32_t> to) {
    for_(0, from.size(), [&](UInt i) { to[i] = from[i] + cast<int32_t>(to.size()); });
  });
  Buffer all(gpu, std::vector{9, 1, 0, 0, 0, 9});
  const Features masked = GENERATE(Features{}, Features{Feature::buffer_device_address});
  gpu.run(kernel, {.masked = masked, .checked = GENERATE(false, true)}, Groups(1), all.slice(1, 3), all.slice(2, 3));
  CHECK(all.download() == std::vector{9, 1, 4, 7, 10, 9});
}

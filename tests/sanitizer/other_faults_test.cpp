// Unwritten shared memory, divergent barriers, stray addresses and bad indices.
#include <catch2/generators/catch_generators.hpp>

#include "verdict.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

TEST_CASE("shared memory must be written before it is read", "[slow]") {
  const std::string unwritten = "which nothing has written";
  check_fault({"shared uint s[64];", "if (t != 7) s[t] = 1; barrier();\ny[t] = s[63 - t]; //!"},
              "invocation (56, 0, 0) reads byte 28 of the shared variable 's', " + unwritten);
  check_fault({"shared uint n;", "atomicAdd(n, 1); //!"}, unwritten);
  check_fault({"shared uvec2 v;", "if (t == 0) v.x = 1; barrier();\ny[t] = v.y; //!"}, unwritten);
  check_clean({"shared uvec2 v;", "if (t == 0) v.x = 1; barrier(); y[t] = v.x;"});
  check_clean({"shared uint n;", "atomicExchange(n, 1); barrier(); y[t] = n;"});
  // An earlier workgroup has written it, and has had the same slot.
  check_fault({"shared uint n;", "if (t == 0 && g != 999) n = 1; barrier();\natomicAdd(y[0], n); //!", 1000},
              unwritten);
  if (device().target().features.has(Feature::zero_initialize_workgroup_memory)) {
    check_clean({"#extension GL_EXT_null_initializer : require\nshared uint n = {};", "y[t] = n;"});
  }
}

TEST_CASE("a barrier under a divergent condition is reported, and the launch ends", "[slow]") {
  const std::string divergent = "divergent barrier";
  const std::string some = GENERATE("t < 2", "t < 32", "t >= 32");
  check_fault({"", with("if (@)\nbarrier(); //!\ny[g * 64 + t] = 1;", some), 40}, divergent);
  check_fault({"", with("if (@) {\nbarrier(); //!\n} else {\ny[t] = 1; barrier(); //!\n}", some)}, divergent);
  check_fault({"", with("for (uint i = 0; i < (@ ? 4 : 1); ++i)\nbarrier(); //!", some)}, divergent);
}

TEST_CASE("a barrier may be under any condition that the workgroup agrees on") {
  const std::string declarations = "shared uint n; void meet() { barrier(); }";
  check_clean(
      {declarations,
       "if (t == 0) n = g; barrier(); for (uint i = 0; i < n; ++i) meet(); if (t > 9) return; y[g * 64 + t] = 1;", 5});
  check_fault({declarations, "if (t < 32) meet(); else meet();"}, "divergent barrier");
  check_fault({declarations, "if (t == 63)\nreturn; //!\nbarrier(); //!"}, "barrier");
}

TEST_CASE("a bad index is reported as such, and reaches no record") {
  const std::string far = GENERATE("64", "0x40000000u", "0xffffffffu");
  check_fault({"shared uint s[64];", "s[t] = 0; barrier();\ns[y[0] + " + far + "] = 1; //!"}, "out of range");
  check_fault({"", "\ny[y[0] + (" + far + " | 4096)] = 1; //!"}, "out of range");
}

TEST_CASE("an address outside every live buffer is reported, and touches nothing") {
  const Device& gpu = device();
  if (!gpu.target().features.has(Feature::buffer_device_address)) SKIP("the device has no addresses");
  const Module poke = glsl::compile(R"(#version 460
    #extension GL_EXT_buffer_reference : require
    #extension GL_EXT_buffer_reference_uvec2 : require
    layout(local_size_x = 4) in;
    layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
    layout(binding = 0) readonly buffer Table { uvec2 address; int first; int step; };
    void main() { Words(address).at[first + step * int(gl_GlobalInvocationID.x)] += 1; })",
                                    {.name = "poke.comp"});
  const auto fault = [&](uint64_t address, int first, int step = 1) {
    Buffer table(gpu, std::vector{uint32_t(address), uint32_t(address >> 32U), uint32_t(first), uint32_t(step)});
    return fault_of([&] { gpu.run(poke, sanitized, Groups(1), {{0, table}}); });
  };
  const auto address_of = [](const Buffer<uint32_t>& buffer) { return std::bit_cast<uint64_t>(buffer.address()); };
  const auto is_stray = Catch::Matchers::Matches("poke.comp:7: this read of 4 bytes at address 0x.* is outside .*");
  Buffer<uint32_t> a(gpu, 5), b(gpu, 64), c(gpu, 64);
  CHECK(fault(address_of(a), 1) == "");
  CHECK_THAT(fault(address_of(a), 2), is_stray);
  CHECK(a.download() == std::vector<uint32_t>{0, 1, 2, 2, 2});
  CHECK(fault(address_of(a) + 20, -4) == "");
  CHECK_THAT(fault(address_of(a), -1), is_stray);
  CHECK_THAT(fault(0, 0), is_stray);
  CHECK_THAT(fault(0, 0, 0), is_stray);
  CHECK_THAT(fault(address_of(a) ^ (uint64_t{1} << 40U), 0), is_stray);
  CHECK_THAT(fault(address_of(b), static_cast<int>(static_cast<int64_t>(address_of(c) - address_of(b)) / 4) + 1),
             is_stray);
  CHECK(c.download() == std::vector<uint32_t>(64));
  CHECK_THAT(fault(address_of(a), 0, 0), ContainsSubstring("data race"));

  const uint64_t freed = address_of(Buffer<uint32_t>(gpu, 1U << 16U));
  CHECK_THAT(fault(freed + 4096, 0), is_stray);
}

TEST_CASE("a pointer and a binding race on the buffer that they share") {
  const Device& gpu = device();
  if (!gpu.target().features.has(Feature::int64)) SKIP("the device has no 64-bit integers");
  const Kernel copy({.workgroup = {64}},
                    [](Ptr<const uint32_t> x, Span<uint32_t> y) { y[global_id().x] = x[global_id().x]; });
  Buffer<uint32_t> all(gpu, 256);
  const auto fault = [&](size_t from) {
    return fault_of([&] { gpu.run(copy, sanitized, Groups(1), all.slice(from, 64), all.slice(64, 64)); });
  };
  CHECK(fault(0) == "");
  CHECK(fault(64) == "");
  CHECK_THAT(fault(1), ContainsSubstring("data race"));
}

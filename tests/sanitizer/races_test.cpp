// Races between plain accesses, and the barriers that prevent them.
#include <catch2/generators/catch_generators.hpp>

#include "verdict.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {
const std::string part = "shared uint s[64];";
const std::string cleared = "s[t] = 0; barrier();\n";
}  // namespace

TEST_CASE("a report names both lines, both invocations and the byte") {
  const Kernel kernel({.workgroup = {4, 2}}, [](Span<uint32_t> y) {
    if_(global_id().x == 5 && global_id().y == 3, [&] { y[7] = 1; });
    if_(global_id().x == 2 && global_id().y == 1, [&] { y[7] = 2; });
  });
  const std::string first = ":" + std::to_string(__LINE__ - 3), second = ":" + std::to_string(__LINE__ - 2);
  Buffer<uint32_t> y(device(), 8);
  const std::string fault = fault_of([&] { device().run(kernel, sanitized, Groups(2, 2), y); });
  for (const std::string& words :
       {first, second, std::string("(5, 3, 0)"), std::string("(2, 1, 0)"),
        std::string("byte 28 of the buffer at binding 0"), std::string("different workgroups")}) {
    CHECK_THAT(fault, ContainsSubstring(words));
  }
}

TEST_CASE("a race is found whichever invocation runs first", "[slow]") {
  const auto [reader, writer] = GENERATE(table<std::string, std::string>({{"0", "63"}, {"63", "0"}, {"1", "2"}}));
  const std::string read = "if (t == " + reader + ") y[t] = s[5]; //!\n",
                    write = "if (t == " + writer + ") s[5] = 1; //!\n";
  check_fault({part, cleared + read + write});
  // It is a race, and not a read of unwritten memory, although the read may have come first.
  check_fault({part, write + read});
}

TEST_CASE("a writer that has read too does not hide the other readers") {
  const std::string writer = GENERATE("0", "31", "63");
  check_fault({part, cleared + "y[t] = s[0]; //!\nif (t == " + writer + ") s[0] = 1; //!"});
  check_fault({"", "if (t == 0) y[1 + g] = y[0]; //!\nif (t == 0 && g == " + writer + ") y[0] = 1; //!", 64});
}

TEST_CASE("an invocation does not race with itself, nor readers with one another") {
  const Shader shader{
      part, "s[t] = t; s[t] += 1; y[1 + g * 64 + t] = s[t] + y[0]; barrier(); y[1 + g * 64 + t] += s[0];", 40};
  const std::vector<uint32_t> y = shader.run();
  for (uint32_t i = 0; i < 40 * 64; ++i) REQUIRE(y[1 + i] == i % 64 + 2);
}

TEST_CASE("a barrier orders only the memory that it or the writer's fence covers", "[slow]") {
  const std::string exchange = "y[t] = t; //!\n@\ny[64 + t] = y[t ^ 32]; //!";
  check_fault({"", with(exchange, "barrier();")}, "does not order this kind of memory");
  check_fault({"", with(exchange, "memoryBarrierBuffer();")}, "no barrier");
  check_fault({"", with(exchange, "barrier(); memoryBarrierBuffer();")});
  check_fault({"", with(exchange, "if (t != 40) memoryBarrierBuffer(); barrier();")});
  check_fault({"", "memoryBarrierBuffer();\n" + with(exchange, "barrier();")});
  check_fault({"", with(exchange, "subgroupMemoryBarrierBuffer(); barrier();")});
  check_clean({"", with(exchange, "memoryBarrierBuffer(); barrier();")});
  check_clean({"", with(exchange,
                        "controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, BUFFER, gl_SemanticsAcquireRelease);")});
  check_clean({"", "if (t == 9) { y[0] = 1; groupMemoryBarrier(); } barrier(); y[1 + t] = y[0];"});
  // A read has its value by any barrier.
  check_clean({"", "uint v = y[t ^ 32]; barrier(); y[t] = v;"});
  check_fault(
      {part, "s[t] = t; //!\ncontrolBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, RELAXED);\ny[t] = s[t ^ 1]; //!"});
}

TEST_CASE("no barrier orders two workgroups") {
  check_fault(
      {"", "y[g * 64 + t] = 1; //!\nmemoryBarrier(); barrier();\ny[512 + g * 64 + t] = y[(g ^ 1) * 64]; //!", 2},
      "different workgroups");
}

TEST_CASE("a subgroup barrier orders its own subgroup only", "[slow]") {
  const std::string exchange =
      "uint i = gl_SubgroupID * gl_SubgroupSize + lane;\ns[i] = t; //!\n@\ny[t] = s[i ^ 1]; //!\n";
  check_clean({part, with(exchange, "subgroupBarrier();")});
  check_fault({part, with(exchange, "") + "subgroupBarrier();"});
  check_fault({part, with(exchange, "subgroupMemoryBarrierShared();")});
  if (device().target().subgroup_size > 32) return;
  check_fault({part, "s[t] = t; //!\nsubgroupBarrier();\ny[t] = s[t ^ 32]; //!"});
  // The writer's subgroup has passed more barriers than that of the other reader.
  check_fault(
      {part, cleared +
                 "if (t == 0) y[0] = s[0]; //!\n"
                 "if (gl_SubgroupID == gl_NumSubgroups - 1) { subgroupBarrier(); y[t] = s[0]; subgroupBarrier();\n"
                 "if (lane == 0) s[0] = 1; } //!"});
  check_clean({part,
               "for (uint i = 0; i < gl_SubgroupID; ++i) subgroupBarrier(); s[t] = t; barrier(); uint v = s[63 - t];"
               "barrier(); s[t] = v; subgroupBarrier(); y[t] = s[t ^ 1];"});
}

TEST_CASE("members, components and padding are separate memory", "[slow]") {
  const std::string declarations =
      "struct P { uvec3 v; uint m; uint a[2]; }; shared P p; shared uvec4 v;"
      "layout(binding = 0) buffer Points { uvec3 points[]; };"
      "layout(binding = 0, row_major) buffer Matrix { mat4 m; };";
  const auto shader = [&](const std::string& body) {
    return Shader{declarations, "if (t == 0) { p = P(uvec3(0), 0, uint[](0, 0)); v = uvec4(0); } barrier();\n" + body};
  };
  check_clean(
      shader("if (t < 3) p.v[t] = t; if (t == 3) p.m = 1; if (t == 4 || t == 5) p.a[t - 4] = t;"
             "if (t == 6) v.zw = uvec2(1); if (t == 7) { uvec2 low = v.xy; y[3] = low.x + low.y; }"
             "points[8 + t] = uvec3(t); y[4 * (8 + (t ^ 1)) + 3] = t;"));
  check_fault(shader("if (t == 0) p.a[1] = 1; //!\nif (t == 40) { P q = p; //!\ny[0] = q.a[y[1]]; }"), "byte 20");
  check_fault(shader("if (t == 0) p.a = uint[](1, 2); //!\nif (t == 40) y[0] = p.a[1]; //!"));
  check_fault(shader("if (t == 0) v.y = 1; //!\nif (t == 40) y[0] = packHalf2x16(vec2(v.xy)); //!"));
  check_clean(shader("if (t < 4) m[t] = vec4(t);"));
  check_fault(shader("if (t == 0) m[1] = vec4(1); //!\nif (t == 1) y[9] = 1; //!"), "byte 36");
}

TEST_CASE("a copy of a struct counts for the members that are used, in a variable or as an argument") {
  const auto shader = [](const std::string& member) {
    return Shader{with("struct P { uint a, b; }; shared P s[64]; uint pull(P p, P q) { return p.a + q.@; }", member),
                  "s[t] = P(t, 0); barrier();\nP other = s[t ^ 1]; //!\ns[t].b = pull(s[t ^ 2], other); //!"};
  };
  check_clean(shader("a"));
  check_fault(shader("b"));
}

TEST_CASE("neighbouring bytes and halves do not race") {
  if (!device().target().features.has(Feature::storage_buffer_8bit)) SKIP("the device has no narrow types");
  const std::string declarations = "shared uint8_t b[64]; layout(binding = 0) buffer Halves { float16_t h[]; };";
  check_clean({declarations, "b[t] = uint8_t(t); h[t] = float16_t(uint(b[t]));"});
  check_fault({declarations, "b[t / 2] = uint8_t(t); //!"});
  check_fault({declarations, "if (t == 0) h[3] = 1.0hf; //!\nif (t == 9) y[1] = 1; //!"}, "byte 6");
}

TEST_CASE("arguments that share memory share their records") {
  const Kernel copy({.workgroup = {64}},
                    [](Span<const uint32_t> x, Span<uint32_t> y) { y[global_id().x] = x[global_id().x] + 1; });
  Buffer<uint32_t> all(device(), 512);
  const auto fault = [&](size_t from, size_t to) {
    return fault_of([&] { device().run(copy, sanitized, Groups(2), all.slice(from, 128), all.slice(to, 128)); });
  };
  CHECK(fault(0, 0) == "");
  CHECK(fault(3, 3) == "");
  CHECK(fault(1, 129) == "");
  CHECK_THAT(fault(0, 64), ContainsSubstring("data race"));
  CHECK_THAT(fault(1, 0), ContainsSubstring("data race"));
  CHECK_THAT(fault(2, 129), ContainsSubstring("data race"));
}

TEST_CASE("accesses in functions are followed to the caller's memory") {
  const Function bump = [](UInt& place) { place += 1; };
  const Function put = [](Span<uint32_t> to, UInt i) { to[i] = i; };
  Buffer<uint32_t> y(device(), 64);
  const auto fault = [&](uint32_t sharers) {
    const Kernel kernel({.workgroup = {64}}, [&](Span<uint32_t> out) {
      Shared<uint32_t> s(64);
      put(s, local_id().x);
      put(out, local_id().x);
      workgroup_barrier();
      bump(s[local_id().x / sharers]);
      bump(out[local_id().x]);
    });
    return fault_of([&] { device().run(kernel, sanitized, Groups(1), y); });
  };
  CHECK(fault(1) == "");
  CHECK(y.download()[9] == 10);
  CHECK_THAT(fault(2), ContainsSubstring("data race") && ContainsSubstring("shared"));
}

TEST_CASE("cooperative loads and stores count, native or lowered", "[slow]") {
  RunOptions options = sanitized;
  options.lowering = GENERATE(Lowering::where_needed, Lowering::always);
  const std::string declarations =
      "#extension GL_KHR_cooperative_matrix : require\nshared float f[1024];"
      "layout(binding = 0) buffer F { float z[]; };\n"
      "#define M coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> m";
  const std::string staged =
      "M;\nf[t] = t; //!\n@\ncoopMatLoad(m, f, 0, 8, 0); //!\n"
      "coopMatStore(m, z, gl_SubgroupID * 8, 128, 0);";
  check_clean({declarations, with(staged, "barrier();"), 1, options});
  check_fault({declarations, with(staged, ""), 1, options});
  const std::string in_place =
      "M; uint at = @;\ncoopMatLoad(m, z, at, 128, 0); coopMatStore(m + m, z, at, 128, 0); //!";
  check_clean({declarations, with(in_place, "g * 1024 + gl_SubgroupID * 8"), 2, options});
  check_fault({declarations, with(in_place, "g * 896 + gl_SubgroupID * 8"), 2, options});

  const std::string vectors = "#extension GL_NV_cooperative_vector : require\n";
  const std::string stored = "coopVecStoreNV(coopvecNV<uint, 8>(t), y, t * @); //!";
  check_clean({vectors, with(stored, "32"), 1, options});
  check_fault({vectors, with(stored, "16"), 1, options});
}

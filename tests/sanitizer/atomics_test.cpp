// Atomics, and the order that releases and acquires make through them.
#include <catch2/generators/catch_generators.hpp>

#include "verdict.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

TEST_CASE("atomics race with plain accesses, and with one another beyond their scope", "[slow]") {
  CHECK(Shader{"", "atomicAdd(y[0], 1);", 8}.run()[0] == 512);
  check_clean({"", "atomicAdd(y[g], 1, gl_ScopeWorkgroup, RELAXED);", 8});
  check_fault({"", "atomicAdd(y[0], 1, gl_ScopeWorkgroup, RELAXED); //!", 8}, "different workgroups");
  check_fault({"", "atomicAdd(y[0], 1); //!\nif (g == 3 && t == 5) y[1] = y[0]; //!", 8});
  check_clean({"", "y[1 + g * 64 + t] = y[0] + atomicLoad(y[0], gl_ScopeDevice, RELAXED);", 8});
  const std::string counted =
      "if (t == 0) n = 0; memoryBarrierShared(); barrier();\ny[t] = atomicAdd(n, 1); //!\n@\n"
      "if (t == 63) y[64] = n; //!";
  check_clean({"shared uint n;", with(counted, "barrier();")});
  check_fault({"shared uint n;", with(counted, "")});
}

TEST_CASE("the workgroup that comes last may read what the others released", "[slow]") {
  const auto reduction = [](const std::string& before, const std::string& ticket, const std::string& after) {
    return Shader{"shared bool is_last;",
                  "y[64 + g * 64 + t] = t; //!\n" + before + "\nif (t == 0) is_last = " + ticket +
                      " == 39;\nbarrier();\n"
                      "if (is_last) { " +
                      after +
                      " uint sum = 0;\nfor (uint i = 0; i < 40; ++i) sum += y[64 + i * 64 + (t ^ 1)]; //!\n"
                      "atomicAdd(y[1], sum); if (t == 0) y[0] = 0; }",
                  40};
  };
  const std::string plain = "atomicAdd(y[0], 1)",
                    ordered = "atomicAdd(y[0], 1, gl_Scope@, BUFFER, gl_SemanticsAcquireRelease)";
  const std::string fence = "memoryBarrierBuffer();", group = "groupMemoryBarrier(); barrier();";
  CHECK(reduction(fence + "barrier();", plain, fence).run()[1] == 40 * 2016);
  check_clean(reduction(group, with(ordered, "Device"), ""));
  check_fault(reduction("barrier();", plain, fence));
  check_fault(reduction(fence + "barrier();", plain, ""));
  check_fault(reduction(group, plain, fence));
  // The others' writes never reached the invocation that releases.
  check_fault(reduction("barrier();", with(ordered, "Device"), ""));
  Shader narrow = reduction(group, with(ordered, "Workgroup"), "");
  CHECK_THAT(narrow.fault(), ContainsSubstring("different workgroups"));
}

TEST_CASE("coherent memory needs no fence after a plain atomic") {
  check_clean({"layout(binding = 0) coherent buffer C { uint c[]; };",
               "if (t != 0) return; c[1 + g] = g; memoryBarrierBuffer();"
               "if (atomicAdd(c[0], 1) == 7) for (uint i = 0; i < 8; ++i) c[9] += c[1 + i];",
               8});
}

TEST_CASE("a decoupled look-back is ordered by its flags", "[slow]") {
  const auto scan = [](const std::string& release, const std::string& acquire, const std::string& late = "") {
    return Shader{
        "#define FLAG(i) y[64 + (i)]\n#define SUM(i) y[128 + (i)]\n#define PREFIX(i) y[192 + (i)]\n"
        "#define PUBLISH(state) atomicStore(FLAG(tile), state, " +
            release + ")",
        "if (t != 0) return; uint tile = atomicAdd(y[0], 1), before = 0; SUM(tile) = tile; PUBLISH(1);\n"
        "for (int i = int(tile) - 1; i >= 0;) { uint state = atomicLoad(FLAG(i), " +
            acquire +
            ");\n"
            "  if (state == 2) { before += PREFIX(i); break; } if (state == 1) before += SUM(i--); }\n"
            "PREFIX(tile) = before + tile; PUBLISH(2);" +
            late,
        48};
  };
  const std::string release = "gl_ScopeDevice, BUFFER, gl_SemanticsRelease",
                    acquire = "gl_ScopeDevice, BUFFER, gl_SemanticsAcquire";
  CHECK(scan(release, acquire).run()[192 + 47] == 47 * 48 / 2);
  check_fault(scan("gl_ScopeDevice, RELAXED", acquire));
  check_fault(scan(release, "gl_ScopeDevice, RELAXED"));
  check_fault(scan("gl_ScopeDevice, SHARED, gl_SemanticsRelease", acquire));
  check_fault(scan(release, acquire, "PREFIX(tile) = before + tile;"));
}

TEST_CASE("acquiring one workgroup's flag says nothing of another's data", "[slow]") {
  const std::string body =
      "if (t != 0) return; uint turn = atomicAdd(y[0], 1);\n"
      "if (turn < 2) { y[8 + turn] = 1; atomicStore(y[4 + turn], 1, gl_ScopeDevice, BUFFER, gl_SemanticsRelease); "
      "return; }\n"
      "while (atomicLoad(y[5], gl_ScopeDevice, BUFFER, gl_SemanticsAcquire) == 0) {}\ny[1] = y[@];";
  check_clean({"", with(body, "9"), 3});
  check_fault({"", with(body, "8"), 3});
}

TEST_CASE("a spin lock orders what it guards, within its scope", "[slow]") {
  const auto locked = [](const std::string& memory, const std::string& order, const std::string& who, uint32_t groups) {
    return Shader{"shared uint s[2];",
                  "if (t < 2) s[t] = 0; barrier();\nfor (bool done = !(" + who +
                      "); !done;) {\n"
                      "if (atomicExchange(" +
                      memory + "[0], 1, " + order + ", gl_SemanticsAcquire) == 0) {\n" + memory +
                      "[1] += 1;\n"
                      "atomicStore(" +
                      memory + "[0], 0, " + order +
                      ", gl_SemanticsRelease); done = true; } }\n"
                      "barrier(); if (t == 0) y[2 + g] = s[1];",
                  groups};
  };
  CHECK(locked("y", "gl_ScopeDevice, BUFFER", "t % 16 == 0", 40).run()[1] == 160);
  CHECK(locked("s", "gl_ScopeWorkgroup, SHARED", "true", 2).run()[3] == 64);
  check_clean(locked("y", "gl_ScopeWorkgroup, BUFFER", "t % 16 == 0", 1));
  check_fault(locked("y", "gl_ScopeWorkgroup, BUFFER", "t == 0", 4));
  check_fault(locked("s", "gl_ScopeWorkgroup, BUFFER", "true", 1));
  check_fault(locked("s", "gl_ScopeSubgroup, SHARED", "t % 63 == 0", 1));
}

TEST_CASE("a workgroup that was handed memory can still race on it", "[slow]") {
  const std::string body =
      "if (t == 0) { y[64 + g] = 1; is_last = atomicAdd(y[0], 1, gl_ScopeDevice, BUFFER, gl_SemanticsAcquireRelease) "
      "== 7; }\n"
      "memoryBarrierBuffer(); barrier();\nif (is_last && t < 16) y[64 + @] += 1; //!";
  check_clean({"shared bool is_last;", with(body, "t"), 8});
  check_fault({"shared bool is_last;", with(body, "t / 2"), 8});
}

TEST_CASE("one lane may release for its subgroup after a subgroup barrier", "[slow]") {
  const std::string body =
      "if (gl_SubgroupID != 0) return; y[64 + g * 64 + lane] = 1; @\n"
      "if (lane == 0 && atomicAdd(y[0], 1, gl_ScopeDevice, BUFFER, gl_SemanticsAcquireRelease) == 7)\n"
      "for (uint i = 0; i < 8; ++i) y[1] += y[64 + i * 64 + 1];";
  check_clean({"", with(body, "subgroupBarrier();"), 8});
  check_fault({"", with(body, ""), 8});
}

// Loops whose condition cannot change, and steps of 0.
#include "dsl/helpers.hpp"
#include "spvdsl/glsl.hpp"
#include "spvdsl/passes/safety/zero_steps.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

using KernelBody = std::function<void(Span<int>)>;

/// The buffer after a checked launch, as text, or else the fault.
std::string outcome(const Kernel<void(Span<int>)>& kernel, const Ints& values) {
  Buffer buffer(device(), values);
  try {
    device().run(kernel, {.checked = true}, Groups(1), buffer);
  } catch (const KernelFault& fault) {
    return fault.what();
  }
  return std::to_string(buffer.download().back());
}

/// The statements stand on line 5, with `first`, `end` and `step` from the buffer. `sum` is the result.
Kernel<void(Span<int>)> shader(const std::string& statements) {
  return Kernel<void(Span<int>)>(
      glsl::compile("#version 460\nlayout(binding = 0) buffer B { int v[]; };\n"
                    "void main() {\nint first = v[0], end = v[1], step = v[2], sum = 0;\n" +
                    statements + "\nv[3] = sum; }"));
}

bool is_checked(const detail::KernelBase& kernel) {
  detail::ir::Module module = *kernel.module().ir();
  return detail::passes::check_steps(module);
}

}  // namespace

TEST_CASE("a loop whose condition nothing in it can change is refused") {
  const Function positive = [](Int x) { return x > 0; };
  const KernelBody endless[] = {
      [](Span<int> v) {
        const Bool large = v[0] > 1;
        while_([&] { return large; }, [&] { v[0] /= 2; });
      },
      [](Span<int> v) {
        Int i, other;
        i = v[0];
        while_([&] { return i < 9 && other + v[0] != 3; }, [&] { print("{}", i); });
      },
      [](Span<int> v) {
        Int i;
        while_([&] { return i < 9; }, [&] { for_(0, 4, [&](Int k) { break_if(v[k] == 0); }); });
      },
      [&](Span<int> v) {
        const Int n = v[0];
        while_([&] { return positive(n); }, [&] { v[0] -= 1; });
      },
      [](Span<int> v) {
        IVec2 p;
        while_([&] { return p.x < v[0]; }, [&] { ++p.y; });
        v[0] = p.y;
      },
      [](Span<int> v) {
        Int i, sum;
        while_([&] { return i < 9; }, [&] { continue_if(v[i] < 0), break_if(v[i] == 0), sum += v[i]; });
        v[0] = sum;
      },
      [](Span<int> v) {
        const Shared<int> tile(4);
        for_(0, v[0], [&] {
          tile[local_id().x] = v[1];
          workgroup_barrier();
          Int i;
          while_([&] { return i < 4 && tile[i] > 0; }, [&] { v[2] += tile[i]; });
          workgroup_barrier();
        });
      },
      [](Span<int> v) { while_([] { return true; }, [&] { v[0] += 1; }); },
      [](Span<int> v) {
        const Bool done = v[0] > 9;
        while_([] { return true; }, [&] { v[0] += 1, break_if(done); });
      },
  };
  for (const KernelBody& body : endless) CHECK_THAT(trace_error(body), ContainsSubstring("cannot end"));
  const int line = __LINE__ + 2;
  const auto reads_another_buffer = [](Span<const int> n, Span<int> v) {
    while_([&] { return n[0] > 0; }, [&] { ++v[0]; });
  };
  CHECK_THROWS_WITH(Kernel({}, reads_another_buffer), ContainsSubstring(line_of(line)));
}

TEST_CASE("a loop that has a way to end is not refused") {
  const Function halve = [](Int& x) { x /= 2; };
  const Function first = [](Span<int> v) -> Int { return v[0]; };
  const KernelBody ending[] = {
      [](Span<int> v) {
        const Bool large = v[0] > 1;
        while_([&] { return large; }, [&] { v[0] /= 2, break_if(v[0] < 2); });
      },
      [](Span<int> v) { while_([] { return true; }, [&] { v[0] /= 2, return_if(v[0] < 2); }); },
      [](Span<int> v) {
        const Bool large = v[0] > 1;
        while_([&] { return large; }, [&] { v[0] = 1, break_(); });
      },
      [&](Span<int> v) {
        Int x = v[0];
        while_([&] { return x > 1; }, [&] { halve(x); });
        v[0] = x;
      },
      [&](Span<int> v) { while_([&] { return first(v) > 1; }, [&] { halve(v[0]); }); },
      [](Span<int> v) {
        Int i;
        while_([&] { return v[0] > 0 && (v[0] >> i) > 1; }, [&] { ++i; });
        v[0] = v[0] >> i;
      },
      [](Span<int> v) {
        IVec2 p(v[0], 0);
        while_([&] { return p.x > 1; }, [&] { --p[p.y]; });
        v[0] = p.x;
      },
      [](Span<int> v) {
        const Bool large = v[0] > 1;
        while_([] { return true; }, [&] { v[0] /= 2, continue_if(v[0] > 1), break_if(large); });
      },
      [](Span<int> v) {
        Int none = 0;
        while_([] { return false; }, [&] { v[0] = 0; });
        while_([&] { return none > 0; }, [&] { v[0] = 0; });
        none = 1;
        v[0] = none;
      },
  };
  for (const KernelBody& body : ending) CHECK(transform(Ints{8}, body) == Ints{1});

  const KernelBody waiting[] = {
      [](Span<int> v) { while_([&] { return atomic_add(v[0], 0) == 0; }, [] {}); },
      [](Span<int> v) { while_([&] { return coherent(v)[0] == 0; }, [] {}); },
      [](Span<int> v) { while_([&] { return v[0] == 0; }, [] { workgroup_barrier(); }); },
      [](Span<int>) { while_([] { return !subgroup_elect(); }, [] {}); },
      [](Span<int>) {
        const Shared<int> flag(1);
        workgroup_barrier();
        if_(local_id().x > 0, [&] { while_([&] { return flag[0] == 0; }, [] {}); }).else_([&] { flag[0] = 1; });
      },
      [](Span<int> v) {
        const Shared<int> turn(1);
        for_(0, v[0], [&](Int i) {
          turn[0] = i;
          workgroup_barrier();
          while_([&] { return turn[0] == i; }, [] {});
        });
      },
  };
  for (const KernelBody& body : waiting) CHECK(trace_error(body) == "it traced without an error");
}

TEST_CASE("a step of 0 in for_ is a fault with its line") {
  const int line = __LINE__ + 2;
  const Kernel<void(Span<int>)> kernels[] = {
      {{}, [](Span<int> v) { for_(v[0], v[1], v[2], [&](Int i) { v[3] += i; }); }},
      {{}, [](Span<int> v) { for_(v[0], 7, v[2], [&](Int i) { v[3] += i; }); }},
      {{}, [](Span<int> v) { for_(UInt(v[0]), UInt(v[1]), UInt(v[2]), [&](UInt i) { v[3] += Int(i); }); }},
  };
  for (int i = 0; i < 3; ++i) {
    CHECK(outcome(kernels[i], {1, 7, 2, 0}) == "9");
    CHECK(outcome(kernels[i], {7, 7, 0, 0}) == "0");
    CHECK_THAT(outcome(kernels[i], {1, 7, 0, 0}), ContainsSubstring(line_of(line + i)) && ContainsSubstring("step"));
  }
}

TEST_CASE("a step of 0 in a GLSL loop is a fault, unless the loop can end without its counter") {
  for (const char* loop :
       {"for (int i = first; i < end; i += step) sum += i;", "for (int i = first; i <= end - 1; i += step) sum += i;",
        "for (int i = end - 2; i >= first; i -= step + step - step) sum += i;",
        "for (int i = first; i < end; i += step) { if (i == 6) break; sum += i; }"}) {
    CAPTURE(loop);
    const auto kernel = shader(loop);
    CHECK(outcome(kernel, {1, 7, 2, 0}) == "9");
    CHECK(outcome(kernel, {9, 7, 0, 0}) == "0");
    CHECK_THAT(outcome(kernel, {1, 7, 0, 0}), ContainsSubstring(":5: the step"));
  }
  CHECK(outcome(shader("for (int i = first; i < end; i += step) { if (i == 6) break; ++sum; }"), {6, 7, 0, 0}) == "0");
  CHECK(outcome(shader("for (int i = first; i < end; i += step) { if (++sum == 4) break; }"), {1, 7, 0, 0}) == "4");
}

TEST_CASE("a step of 0 is a fault in loops that have no integer counter too") {
  for (const char* loop : {"for (float t = first; t < end; t += float(step)) sum += int(t);",
                           "for (int i = first; i != end; i += step) sum += i;",
                           "for (int i = first; i < v[1] && i >= 0; i += v[2]) sum += i;",
                           "float t = first; while (t < end) { sum += int(t); t += step; }",
                           "int i = first; do { sum += i; i += step; } while (i < end);"}) {
    CAPTURE(loop);
    const auto kernel = shader(loop);
    CHECK(outcome(kernel, {1, 7, 2, 0}) == "9");
    CHECK_THAT(outcome(kernel, {1, 7, 0, 0}), ContainsSubstring(":5: the step"));
  }
  CHECK(outcome(shader("for (int i = first; i != end; i += step) { ++sum; step = 2; }"), {1, 7, 0, 0}) == "3");
  CHECK(outcome(shader("for (int i = first; i != end; i += sum++) {}"), {1, 7, 0, 0}) == "4");
}

TEST_CASE("a GLSL loop whose condition nothing changes is a fault if it would run again") {
  for (const char* loop : {"while (first < end) sum += 2;", "for (int j = first; j < end && v[j] >= 0; ++step) ++sum;",
                           "do { barrier(); ++sum; } while (first < end);"}) {
    CAPTURE(loop);
    const auto kernel = shader(loop);
    CHECK(std::stoi(outcome(kernel, {7, 7, 0, 0})) <= 1);
    CHECK_THAT(outcome(kernel, {1, 7, 0, 0}), ContainsSubstring(":5: nothing in this loop changes its condition"));
  }
  CHECK(outcome(shader("while (true) { if (++sum < 3) continue; if (first < end) break; }"), {1, 7, 0, 0}) == "3");
  CHECK(outcome(shader("for (bool on = true; on;) { if (++sum > 3) on = false; }"), {1, 7, 0, 0}) == "4");
  CHECK(!is_checked(shader("do { if (first > 0) break; ++sum; } while (false);")));
}

TEST_CASE("a pass that changes nothing that the exits depend on is a fault") {
  // Each ends with the sum 3 where `step` is 1, and is stuck where it is 0.
  for (const char* loop :
       {"for (int i = step; i < end; i *= 2) ++sum;", "for (int i = -1 + 5 * step; i != 0; i >>= 1) ++sum;",
        "for (int i = 4; i < end;) { if (step == 0 && i == 5) continue; ++i; ++sum; }",
        "int low = 0, high = 8; while (low < high) { int m = (low + high) / 2; ++sum;"
        "  if (m <= end - 5) low = m + step; else high = m; }",
        "for (ivec2 p = ivec2(1, step); p.x < end; p.x += p.y * p.x) ++sum;",
        "for (float x = intBitsToFloat(step == 0 ? -1 : 0x3f800000); floatBitsToUint(x) != 0x41000000; x *= 2) "
        "++sum;"}) {
    CAPTURE(loop);
    const auto kernel = shader(loop);
    CHECK(outcome(kernel, {1, 7, 1, 0}) == "3");
    CHECK_THAT(outcome(kernel, {1, 7, 0, 0}), ContainsSubstring(":5: a pass of this loop changed nothing"));
  }
  // The condition's own value stands still for two passes, while those that it will get move along.
  CHECK(outcome(shader("for (int a = 0, b = 0, c = 0; a < end; a = b, b = c, c = end) ++sum;"), {1, 7, 0, 0}) == "3");
  for (const char* usual : {"for (int s = 1; s < end; s *= 2) ++sum;", "for (int s = end; s > 0; s >>= 1) ++sum;",
                            "for (uint s = end; s != 0; s /= 2) ++sum;", "for (uint s = 2; s < end; s <<= 1) ++sum;"}) {
    CAPTURE(usual);
    CHECK(!is_checked(shader(usual)));
  }
}

TEST_CASE("a stuck loop's fault ends the loops around it") {
  for (const char* loop : {"for (int i = 0; i < 4; ++i) for (int j = 0; j < 4; ++i) ++sum;",
                           "while (sum < end) for (int i = first; i < end; i += step) ++sum;",
                           "while (sum < end) { barrier(); for (float t = 0; t < 1; t += step) sum += step; }"}) {
    CAPTURE(loop);
    CHECK_THAT(outcome(shader(loop), {1, 7, 0, 0}), ContainsSubstring("would never end"));
  }
}

TEST_CASE("a double that only changes its sign or its last bit has changed") {
  CHECK(outcome(shader("for (double z = first; 1 / z > 0; z *= step) ++sum;"), {0, 0, -1, 0}) == "1");
  const auto creeping = shader("for (double z = 1; !(z >= 1 + 3.0lf / (1 << 30)); z += double(step) / first) ++sum;");
  CHECK(outcome(creeping, {1 << 30, 0, 1, 0}) == "3");
  CHECK_THAT(outcome(creeping, {1 << 30, 0, 0, 0}), ContainsSubstring("would never end"));
  CHECK_THAT(outcome(creeping, {0, 0, 0, 0}), ContainsSubstring("would never end"));
}

TEST_CASE("what follows a loop without an exit is lowered once a check can end the loop") {
  const Kernel<void(Span<int>)> kernel(glsl::compile(R"(#version 460
    #extension GL_NV_cooperative_vector : require
    layout(binding = 0) buffer B { int v[]; };
    void main() {
      for (int k = 0; 0 < 64; k += 2) v[0] = k;
      coopVecStoreNV(coopvecNV<int, 4>(v[1]), v, 0);
    })"));
  CHECK_THAT(outcome(kernel, {0, 0, 0, 0}), ContainsSubstring("would never end"));
}

TEST_CASE("a step that cannot be 0 is not checked") {
  CHECK(is_checked(shader("for (int i = first; i < end; i += step) sum += i;")));
  CHECK(!is_checked(shader("for (int i = first; i < end; i += 4) sum += i;")));
  CHECK(!is_checked(shader("if (step > 0) for (int i = first; i < end; i += step) sum += i;")));
  CHECK(!is_checked(Kernel({}, [](Span<int> v) { for_(0, v[0], max(v[1], 1), [&](Int i) { v[i] = 0; }); })));
}

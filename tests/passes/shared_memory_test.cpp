// Shared variables that are never live together use the same memory. The reference is the same shader without that.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <random>

#include "spvdsl/compiler/compile_for_launch.hpp"
#include "spvdsl/glsl.hpp"
#include "spvdsl/runtime.hpp"
#include "spvdsl/spirv/instructions.hpp"
#include "spvdsl/spirv/reflect.hpp"
#include "support/device.hpp"

using namespace spvdsl;

namespace {

constexpr uint32_t width = 32;

/// `v` is an invocation's running result, `next` its neighbour, and `n` is 3.
Module shader(const std::string& globals, const std::string& body) {
  return glsl::compile(R"(#version 460
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    #extension GL_EXT_null_initializer : require
    #extension GL_KHR_shader_subgroup_basic : require
    #extension GL_KHR_cooperative_matrix : require
    #extension GL_KHR_memory_scope_semantics : require
    layout(local_size_x = 32) in;
    layout(binding = 0) buffer Out { uint results[]; };
    layout(push_constant) uniform Push { uint n; };
    #define me gl_LocalInvocationID.x
    #define next ((me + 13) % 32)
    uint v;
    #define PUT(a) a[me] = v;
    #define GET(a) v = v * 31 + a[next];
    #define PASS(a) PUT(a) barrier(); GET(a)
    )" + globals + "\nvoid main() {\nv = me + n;\n" +
                       body + "\nresults[me] = v;\n}");
}

struct Outcome {
  uint64_t bytes = 0;
  int barriers = 0;
  std::vector<uint32_t> results{};
};

/// With `room`, as a launch would compile it for a device that has so many bytes.
Outcome run(const Module& module, std::optional<uint32_t> room, bool has_explicit_layout = true) {
  const Device& gpu = test::device();
  Target target = gpu.target();
  if (!has_explicit_layout) target.features = target.features - Features{Feature::workgroup_explicit_layout};
  detail::LaunchNeeds launch{.fix_all_constants = true};
  if (room) launch.limits = {128, 16384, 12, {128, 128, 64}, 128, *room};
  const std::vector<uint32_t> words =
      detail::compile_for_launch(*module.ir(), target, {.optimize = true}, launch).words;
  Outcome outcome{reflect(words).shared_bytes};
  read_instructions(words, [&](const InstructionReader& in) { outcome.barriers += in.op() == spv::OpControlBarrier; });
  Buffer<uint32_t> results(gpu, width);
  gpu.run(Precompiled(words), Groups(1), {{0, results}, {"n", 3U}});
  outcome.results = results.download();
  return outcome;
}

/// A program on shared arrays of many types, with just the barriers that it needs to have no data race.
class RandomProgram {
 public:
  explicit RandomProgram(unsigned seed) : random_(seed) {
    constexpr std::array<Form, 7> forms = {{
        {"uint @[32]", "@[me] = v;", "@[next]"},
        {"uint @[40]", "@[me + 8] = v;", "@[next + 8]"},
        {"int @[32]", "atomicExchange(@[me], int(v)); atomicMin(@[me], 77);", "uint(@[next])"},
        {"float @[4][8]", "@[me / 8][me % 8] = float(v % 999);", "uint(@[next / 8][next % 8])"},
        {"uvec3 @[32]", "@[me] = uvec3(v, 1, me); @[me].y = v >> 3;", "@[next].x + @[next][me % 3]"},
        {"Mixed @[32]", "@[me] = Mixed(v % 3 == 0, uint64_t(v) << 20, mat2(v % 99));", "sum(@[next])"},
        {"float16_t @[32]", "@[me] = float16_t(v % 999);", "uint(@[next])"},
    }};
    globals = R"(struct Mixed { bool flag; uint64_t wide; mat2 m; };
      uint sum(Mixed x) { return uint(x.flag) + uint(x.wide >> 25) + uint(x.m[1][1]); })";
    const size_t kinds = seed % 2 == 0 ? 2 : forms.size();
    for (size_t array = 0; array < arrays; ++array) {
      forms_[array] = forms.at(below(kinds));
      globals += "\nshared " + named(forms_[array].declaration, array) + ';';
    }
    std::vector<Step> steps = some_steps(24, 0);
    State state;
    repair(steps, state);
    body = text_of(steps);
  }

  std::string globals, body;

 private:
  static constexpr size_t arrays = 8;

  struct Form {
    const char *declaration, *write, *read;
  };
  struct Step {
    enum Kind : uint8_t { write, write_some, read, read_some, barrier, loop, branch, call } kind;
    size_t array = 0;
    std::vector<Step> first{}, second{};
  };
  /// A bit for each array. The last two hold since the last barrier.
  struct State {
    unsigned defined = 0, written = 0, read = 0;
  };

  size_t below(size_t limit) { return random_() % limit; }

  static std::string named(std::string text, size_t array) {
    for (size_t at = 0; (at = text.find('@')) != std::string::npos;) text.replace(at, 1, 'a' + std::to_string(array));
    return text;
  }

  std::vector<Step> some_steps(size_t count, int depth) {
    std::vector<Step> steps;
    for (size_t i = 0; i < count; ++i) {
      // The arrays in use drift, so that lives are short.
      if (below(6) == 0) ++first_in_use_;
      const auto kind = static_cast<Step::Kind>(below(depth < 2 ? 8 : 5));
      Step step{kind == Step::barrier ? Step::read : kind, (first_in_use_ + below(2)) % arrays};
      if (kind >= Step::loop) step.first = some_steps(1 + below(4), depth + 1);
      if (kind == Step::branch) step.second = some_steps(below(3), depth + 1);
      steps.push_back(std::move(step));
    }
    return steps;
  }

  static void repair(std::vector<Step>& steps, State& state) {
    for (size_t i = 0; i < steps.size(); ++i) {
      Step& step = steps[i];
      const unsigned bit = 1U << step.array;
      if (step.kind < Step::barrier && (state.defined & bit) == 0) step.kind = Step::write;
      const bool writes = step.kind <= Step::write_some;
      if (step.kind < Step::barrier && ((writes ? state.read : state.written) & bit) != 0) {
        steps.insert(steps.begin() + static_cast<std::ptrdiff_t>(i), {Step::barrier});
        state.read = state.written = 0;
      } else if (step.kind < Step::barrier) {
        (writes ? state.written : state.read) |= bit;
        state.defined |= bit;
      } else if (step.kind == Step::barrier) {
        state.read = state.written = 0;
      } else if (step.kind == Step::branch) {
        State other = state;
        repair(step.first, state);
        repair(step.second, other);
        state = {state.defined & other.defined, state.written | other.written, state.read | other.read};
      } else {
        for (int pass = 0; pass < (step.kind == Step::loop ? 3 : 1); ++pass) repair(step.first, state);
      }
    }
  }

  std::string text_of(const std::vector<Step>& steps) {
    std::string text;
    for (const Step& step : steps) {
      const std::string write = named(forms_[step.array].write, step.array);
      const std::string read = "v = v * 31 + " + named(forms_[step.array].read, step.array) + ';';
      const std::string first = text_of(step.first), name = 'f' + std::to_string(names_++);
      switch (step.kind) {
        case Step::write: text += write; break;
        case Step::write_some: text += "if (v % 3 == 0) { " + write + " }"; break;
        case Step::read: text += read; break;
        case Step::read_some: text += "if (v % 3 != 0) { " + read + " }"; break;
        case Step::barrier: text += "barrier();"; break;
        case Step::loop: text += "for (uint i = 0; i < n; ++i) {\n" + first + '}'; break;
        case Step::branch:
          text += std::string(below(2) == 0 ? "if (n == 3) {\n" : "if (n != 3) {\n") + first + "} else {\n";
          text += text_of(step.second) + '}';
          break;
        case Step::call: globals += "\nvoid " + name + "() {\n" + first + '}'; text += name + "();";
      }
      text += '\n';
    }
    return text;
  }

  std::mt19937 random_;
  std::array<Form, arrays> forms_{};
  size_t first_in_use_ = 0, names_ = 0;
};

}  // namespace

TEST_CASE("arrays share memory exactly where barriers, branches and loops allow") {
  // The last two columns give how many arrays' worth it takes: as it is, and with barriers added.
  const auto [body, as_it_is, at_least] = GENERATE(table<std::string, unsigned, unsigned>({
      {"PASS(a) PASS(b) PASS(c)", 2, 1},
      {"PASS(a) barrier(); PASS(b) barrier(); PASS(c)", 1, 1},
      {"PUT(a) PASS(b) barrier(); PASS(c) GET(a)", 2, 2},
      {"PUT(a) PUT(b) PUT(c) barrier(); GET(a) GET(b) GET(c)", 3, 3},
      // Only a barrier for the whole workgroup and its memory counts.
      {"PASS(a) subgroupBarrier(); PUT(b) PASS(c) GET(b)", 3, 2},
      {"PASS(a) memoryBarrierShared(); PUT(b) PASS(c) GET(b)", 3, 2},
      {"PASS(a) if (n == 4) barrier(); PUT(b) PASS(c) GET(b)", 3, 2},
      // The workgroup takes one arm, or its invocations take both at once.
      {"if (n == 3) { PASS(a) } else if (n == 4) { PASS(b) } else { PASS(c) }", 1, 1},
      {"switch (n) { case 2: PASS(a) break; case 3: PASS(b) break; default: PASS(c) }", 1, 1},
      {"if (me < 8) { a[me] = v; v += a[me]; } else { b[31 - me] = 7; v += b[31 - me]; } barrier(); PASS(c)", 2, 2},
      {"PASS(c) barrier(); if (me < 8) { a[me] = v; results[me] = a[me]; return; } b[31 - me] = 7; v += b[31 - me];", 2,
       2},
      // Only its barriers show that this condition is the same for all.
      {"PASS(a) if (a[0] != 0) { PASS(b) PASS(c) }", 2, 1},
      {"PASS(a) uint go = a[0]; for (uint i = 0; i < n && go != 0; ++i) { barrier(); PASS(b) barrier(); PASS(c) }", 1,
       1},
      {"PASS(a) uint go = a[0]; barrier(); for (uint i = 0; i < n && go != 0; ++i) {"
       "for (uint k = me; k < 32; k += 32) b[k] = v; barrier(); GET(b) barrier(); PASS(c) barrier(); }",
       1, 1},
      // A loop leads from its last array back to its first.
      {"for (uint i = 0; i < n; ++i) { PASS(a) PASS(b) PASS(c) }", 3, 1},
      {"for (uint i = 0; i < n; ++i) { PASS(a) PASS(b) PASS(c) barrier(); }", 2, 1},
      {"for (uint i = 0; i < n; ++i) { for (uint k = me; k < 32; k += 32) a[k] = v; barrier(); GET(a) barrier();"
       "if (me < 31) b[me] = v; if (me == 31) b[31] = 1; barrier(); GET(b) barrier(); PASS(c) barrier(); }",
       1, 1},
      // These keep values from one iteration to the next.
      {"for (uint i = 0; i < n; ++i) { if (i == 0) PUT(a) barrier(); GET(a) barrier(); PASS(b) PASS(c) barrier(); }", 3,
       2},
      {"for (uint i = 0; i < n; ++i) { if (me == 0) a[i] = v; barrier(); v += a[0]; barrier(); PASS(b) barrier();"
       "PASS(c) barrier(); }",
       2, 2},
      {"PUT(a) for (uint i = 0; i < n; ++i) { a[me] += v; barrier(); GET(a) barrier(); PASS(b) barrier(); PASS(c) }", 2,
       2},
  }));
  CAPTURE(body);
  const Module module = shader("shared uint a[32], b[32], c[32];", body);
  const Outcome plain = run(module, std::nullopt), roomy = run(module, 1000), tight = run(module, 128 * at_least);
  CHECK(roomy.bytes == 128 * as_it_is);
  CHECK(roomy.barriers == plain.barriers);
  CHECK(roomy.results == plain.results);
  CHECK(tight.bytes == 128 * at_least);
  CHECK(tight.results == plain.results);
  CHECK(run(module, 1).bytes == 128 * at_least);
}

TEST_CASE("a kernel gains only the barriers that make it fit") {
  const Module module = shader("shared uint a[32], b[32], c[96], d[96];", "PASS(a) PASS(b) PASS(c) PASS(d)");
  const Outcome plain = run(module, std::nullopt);
  for (const auto& [room, added] : {std::pair{768U, 0}, {512U, 1}, {384U, 2}}) {
    const Outcome fitted = run(module, room);
    CHECK(fitted.bytes <= room);
    CHECK(fitted.barriers == plain.barriers + added);
    CHECK(fitted.results == plain.results);
  }
}

TEST_CASE("arrays of different types share memory, and one that starts as zeros keeps its own") {
  const bool has_explicit_layout = GENERATE(true, false);
  const std::string body = R"(
    PASS(a) barrier();
    f[me % 16][me / 16] = float(v % 99); barrier(); v += uint(f[next % 16].y); barrier();
    if (me == 0) flag = v % 2 == 0; barrier(); v += uint(flag);)";
  const std::string globals = "shared uint a[32]; shared vec2 f[16]; shared bool flag;";
  const Outcome fitted = run(shader(globals, body), 128, has_explicit_layout);
  CHECK(fitted.bytes == 128);
  CHECK(fitted.results == run(shader(globals, body), std::nullopt).results);

  if (!test::device().target().features.has(Feature::zero_initialize_workgroup_memory)) return;
  const Module with_zeros = shader(globals + "shared uint zeros[32] = {};", body + "GET(zeros)");
  const Outcome beside = run(with_zeros, 256, has_explicit_layout);
  CHECK(beside.bytes == 256);
  CHECK(beside.results == run(with_zeros, std::nullopt).results);
}

TEST_CASE("cooperative matrices are loaded from shared arrays that have moved") {
  const Module module = shader("shared float odd[67], tile[64], later[131];", R"(
    odd[me] = float(v); tile[me] = float(me); tile[me + 32] = float(n); barrier();
    coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> m;
    coopMatLoad(m, tile, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
    v += uint(odd[next]); barrier();
    if (gl_SubgroupID == 0) coopMatStore(m + m, later, 64, 8, gl_CooperativeMatrixLayoutColumnMajor);
    barrier(); v += uint(later[64 + next]);)");
  const Outcome fitted = run(module, GENERATE(1000U, 1U));
  CHECK(fitted.bytes < 4 * 200);
  CHECK(fitted.results == run(module, std::nullopt).results);
}

TEST_CASE("random programs give the same results in less shared memory") {
  const char* effort = std::getenv("SPVDSL_TEST_EFFORT");
  const unsigned seeds = 8 * (effort != nullptr ? static_cast<unsigned>(std::stoul(effort)) : 1);
  uint64_t before = 0, after = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    const RandomProgram program(seed);
    CAPTURE(seed, program.globals, program.body);
    const Module module = shader(program.globals, program.body);
    const Outcome plain = run(module, std::nullopt), least = run(module, 1, seed % 4 < 2);
    CHECK(run(module, 16384).results == plain.results);
    CHECK(least.results == plain.results);
    before += plain.bytes;
    after += least.bytes;
  }
  CHECK(after < before * 9 / 10);
}

TEST_CASE("a launch fits forty calls of a helper that needs more than half of the shared memory") {
  const Device& gpu = test::device();
  const uint32_t length = gpu.info().limits.shared_bytes / 4 - 64;
  const Kernel kernel({.workgroup = {64}}, [&](UInt rounds, Span<uint32_t> out) {
    const auto from_next = [&]<class T>(const Var<T>& mine) {
      Shared<T> all(length);
      all[local_id().x + (length - 64)] = mine;
      workgroup_barrier();
      return Var<T>(all[(local_id().x + 1) % 64 + (length - 64)]);
    };
    UInt value = local_id().x;
    for_(0U, rounds, [&](UInt) {
      for (int step = 0; step < 20; ++step) value = UInt(from_next(Float(from_next(value))));
    });
    out[local_id().x] = value;
  });
  Buffer<uint32_t> out(gpu, 64);
  gpu.run(kernel, Groups(1), 3, out);
  std::vector<uint32_t> expected(64);
  for (uint32_t i = 0; i < 64; ++i) expected[i] = (i + 120) % 64;
  CHECK(out.download() == expected);
}

TEST_CASE("arrays still overlap after an exit that a checked launch votes on") {
  const Device& gpu = test::device();
  // The first fits as it is. The second needs barriers, which cannot be added after a vote.
  const bool has_own_barriers = GENERATE(true, false);
  CAPTURE(has_own_barriers);
  const uint32_t length = gpu.info().limits.shared_bytes / 4 - 64;
  const Kernel kernel({.workgroup = {64}}, [&](Span<const uint32_t> stays, Span<uint32_t> out) {
    return_if(stays[global_id().x] == 0);
    UInt value = local_id().x;
    for (int step = 0; step < 3; ++step) {
      Shared<uint32_t> all(length);
      all[local_id().x] = value;
      workgroup_barrier();
      value = all[(local_id().x + 1) % 64];
      if (has_own_barriers) workgroup_barrier();
    }
    out[local_id().x] = value;
  });
  std::vector<uint32_t> stays(128), expected(64);
  for (uint32_t i = 0; i < 64; ++i) {
    stays[i] = 1;
    expected[i] = (i + 3) % 64;
  }
  Buffer<uint32_t> out(gpu, 64);
  gpu.run(kernel, Groups(2), Buffer(gpu, stays), out);
  CHECK(out.download() == expected);
  stays[5] = 0;
  if (has_own_barriers) CHECK_THROWS_AS(gpu.run(kernel, Groups(2), Buffer(gpu, stays), out), KernelFault);
}

// Part of a workgroup leaving before a barrier.
#include "spvdsl/passes/safety/missed_barriers.hpp"

#include <random>

#include "dsl/helpers.hpp"
#include "spvdsl/glsl.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

using WordKernel = Kernel<void(Span<const uint32_t>, Span<uint32_t>)>;

constexpr uint32_t width = 16, everyone = (1U << width) - 1;

struct Outcome {
  std::string fault;
  Words results;
};

Outcome launch(const WordKernel& kernel, const Words& given, uint32_t groups = 1) {
  Buffer in(device(), given), out(device(), Words(width));
  try {
    device().run(kernel, {.checked = true}, Groups(groups), in, out);
  } catch (const KernelFault& fault) {
    return {fault.what(), {}};
  }
  return {"", out.download()};
}

/// The text begins on line 7.
WordKernel shader(const std::string& text) {
  return WordKernel(glsl::compile(R"(#version 460
#extension GL_EXT_shared_memory_block : enable
layout(local_size_x = 16) in;
layout(binding = 0) readonly buffer In { uint given[]; };
layout(binding = 1) buffer Out { uint results[]; };
#define t gl_LocalInvocationIndex
)" + text));
}

bool is_checked(const WordKernel& kernel) {
  return detail::passes::check_barriers(*kernel.module().ir(), false).has_value();
}

/// Random GLSL with exits and barriers, and an interpreter that runs a whole workgroup in step. Each condition is a
/// word of the buffer, with one bit for each invocation.
class RandomExits {
 public:
  explicit RandomExits(uint32_t seed) : random_(seed) {
    callee_ = block(2, {.may_call = false});
    main_ = block(3, {});
    main_.push_back({.kind = Kind::barrier});
  }

  std::string text() const {
    return "uint f() {\n" + text_of(callee_, "return 5u;") + "return 7u; }\nvoid main() {\n" +
           text_of(main_, "return;") + "}";
  }

  /// Most conditions hold for all or for none.
  Words conditions() {
    Words words;
    for (const bool is_uniform : is_uniform_) {
      for (int pass = 0; pass < 2; ++pass)
        words.push_back(!is_uniform && pick(3) == 0 ? pick(everyone) : pick(3) == 0 ? everyone : 0);
    }
    words.push_back(0);
    return words;
  }

  /// Nothing if a barrier is missed.
  Words expected(const Words& conditions) {
    given_ = conditions;
    results_.assign(width, 0);
    is_missed_ = false;
    run(main_, everyone, 0);
    return is_missed_ ? Words{} : results_;
  }

 private:
  enum class Kind : uint8_t { work, barrier, call, leave, break_, continue_, branch, loop, do_loop, cases };
  struct Statement {
    Kind kind;
    uint32_t number = 0;
    bool looks_uniform = false;
    std::vector<Statement> first{}, second{};
  };
  using Block = std::vector<Statement>;
  struct Context {
    bool may_call = true, may_break = false, in_loop = false;
  };
  /// The invocations that went each way.
  struct Flow {
    uint32_t on = 0, broke = 0, continued = 0, returned = 0;
  };

  uint32_t pick(uint32_t count) { return static_cast<uint32_t>(random_() % count); }

  Block block(int depth, Context context) {
    Block made;
    for (uint32_t count = 1 + pick(3); count-- > 0;) {
      Statement each{static_cast<Kind>(pick(depth == 0 ? 6 : 10)), static_cast<uint32_t>(is_uniform_.size())};
      if ((each.kind == Kind::break_ && !context.may_break) || (each.kind == Kind::call && !context.may_call) ||
          (each.kind == Kind::continue_ && !context.in_loop)) {
        each.kind = Kind::work;
      }
      const bool is_uniform = each.kind >= Kind::branch ? pick(3) != 0 : pick(4) == 0;
      is_uniform_.push_back(is_uniform);
      each.looks_uniform = is_uniform && pick(2) == 0;
      if (each.kind >= Kind::branch) {
        const bool is_loop = each.kind == Kind::loop || each.kind == Kind::do_loop;
        const Context inner{context.may_call, context.may_break || each.kind != Kind::branch,
                            context.in_loop || is_loop};
        each.first = block(depth - 1, inner);
        if (!is_loop) each.second = block(depth - 1, inner);
      }
      made.push_back(std::move(each));
    }
    return made;
  }

  static std::string text_of(const Block& block, const std::string& leave, const std::string& pass = "0u") {
    std::string text;
    for (const Statement& each : block) {
      const std::string number = std::to_string(each.number), counter = "i" + number;
      const std::string word = "given[" + std::to_string(2 * each.number) + "u + " + pass + "]";
      const std::string holds = each.looks_uniform ? "(" + word + " != 0u)" : "((" + word + " >> t & 1u) != 0u)";
      const std::string passes = "(" + holds + " ? 1u : 2u)";
      const auto first = [&](const std::string& in_pass) { return text_of(each.first, leave, in_pass); };
      switch (each.kind) {
        case Kind::work: text += "results[t] = results[t] * 31u + " + number + "u;\n"; break;
        case Kind::barrier: text += "barrier();\n"; break;
        case Kind::call: text += "{ uint got = f(); results[t] += got; }\n"; break;
        case Kind::leave: text += "if " + holds + " " + leave + "\n"; break;
        case Kind::break_: text += "if " + holds + " break;\n"; break;
        case Kind::continue_: text += "if " + holds + " continue;\n"; break;
        case Kind::branch:
          text += "if " + holds + " {\n" + first(pass) + "} else {\n" + text_of(each.second, leave, pass) + "}\n";
          break;
        case Kind::loop:
          text += "for (uint " + counter + " = 0u; " + counter + " < " + passes + "; ++" + counter + ") {\n" +
                  first(counter) + "}\n";
          break;
        case Kind::do_loop:
          text +=
              "uint " + counter + " = 0u; do {\n" + first(counter) + "} while (++" + counter + " < " + passes + ");\n";
          break;
        case Kind::cases:
          text += "switch (" + passes + ") { case 1u: {\n" + first(pass) + "} break; default: {\n" +
                  text_of(each.second, leave, pass) + "} }\n";
      }
    }
    return text;
  }

  void add_to_results(uint32_t active, uint32_t factor, uint32_t term) {
    for (uint32_t t = 0; t < width; ++t) {
      if ((active >> t & 1) != 0) results_[t] = results_[t] * factor + term;
    }
  }

  Flow run(const Block& block, uint32_t active, uint32_t pass) {
    Flow flow{active};
    for (const Statement& each : block) {
      if (flow.on == 0) break;
      const uint32_t holds = flow.on & given_[2 * each.number + pass], fails = flow.on & ~holds;
      if (each.kind == Kind::work) add_to_results(flow.on, 31, each.number);
      if (each.kind == Kind::barrier) is_missed_ |= flow.on != everyone;
      if (each.kind == Kind::call) {
        const Flow inner = run(callee_, flow.on, 0);
        add_to_results(inner.returned, 1, 5);
        add_to_results(inner.on, 1, 7);
      } else if (each.kind >= Kind::leave && each.kind <= Kind::continue_) {
        (each.kind == Kind::leave ? flow.returned : each.kind == Kind::break_ ? flow.broke : flow.continued) |= holds;
        flow.on = fails;
      } else if (each.kind == Kind::branch || each.kind == Kind::cases) {
        const Flow a = run(each.first, holds, pass), b = run(each.second, fails, pass);
        flow.on = a.on | b.on;
        (each.kind == Kind::cases ? flow.on : flow.broke) |= a.broke | b.broke;
        flow.continued |= a.continued | b.continued;
        flow.returned |= a.returned | b.returned;
      } else if (each.kind >= Kind::loop) {
        const Flow a = run(each.first, flow.on, 0), b = run(each.first, (a.on | a.continued) & fails, 1);
        flow.returned |= a.returned | b.returned;
        flow.on &= ~flow.returned;
      }
    }
    return flow;
  }

  std::mt19937 random_;
  std::vector<bool> is_uniform_;
  Block callee_, main_;
  Words given_, results_;
  bool is_missed_ = false;
};

}  // namespace

TEST_CASE("part of a workgroup returning before a barrier is a fault that names both lines") {
  const int line = __LINE__ + 4;
  const WordKernel reverse({.workgroup = {width}}, [](Span<const uint32_t> given, Span<uint32_t> results) {
    const Shared<uint32_t> part(width);
    const UInt t = local_id().x;
    return_if(global_id().x >= given[0]);
    part[t] = t;
    workgroup_barrier();
    return_if(t > 1 || group_id().x != 0);
    results[t] = part[width - 1 - t];
  });
  for (const uint32_t count : {width, 3 * width}) CHECK(launch(reverse, {count}, 3).results[1] == width - 2);
  CHECK(launch(reverse, {0}, 3).results == Words(width));
  CHECK_THAT(launch(reverse, {width + 5}, 3).fault,
             Catch::Matchers::StartsWith(line_of(line + 2) + ":") && ContainsSubstring("leaves at " + line_of(line)));
}

TEST_CASE("the fault names the exit that was taken") {
  const WordKernel kernel = shader(R"(void main() {
    for (uint i = t; i < 64; i += 16) {
      if (given[0] == i) return;
      if (given[1] == i) return;
    }
    barrier();
  })");
  CHECK(launch(kernel, {99, 99}).fault.empty());
  CHECK_THAT(launch(kernel, {20, 99}).fault, Catch::Matchers::Matches(".*:12: .*barrier.*:9, in .*"));
  CHECK_THAT(launch(kernel, {99, 20}).fault, Catch::Matchers::Matches(".*:12: .*barrier.*:10, in .*"));
}

TEST_CASE("a barrier under a condition that part of the workgroup fails is a fault") {
  const WordKernel kernel = shader(R"(void main() {
    if (t < given[0]) {
      barrier();
      results[t] = 1;
    }
    barrier();
  })");
  CHECK(launch(kernel, {width}).results == Words(width, 1));
  CHECK(launch(kernel, {0}).results == Words(width, 0));
  CHECK_THAT(launch(kernel, {5}).fault, Catch::Matchers::Matches(".*:9: .*barrier.*:8, in .*"));
}

TEST_CASE("a loop that waits for an invocation that has left ends") {
  const WordKernel kernel = shader(R"(shared uint left;
  uint wait() {
    while (true) {
      barrier();
      if (left == 0) return 4;
      barrier();
      if (t == 0) --left;
    }
  }
  void main() {
    if (t == 0) left = 3;
    if (t == given[0]) return;
    results[t] = wait();
  })");
  CHECK(launch(kernel, {99}).results == Words(width, 4));
  CHECK_THAT(launch(kernel, {0}).fault, ContainsSubstring("barrier"));
}

TEST_CASE("a kernel that fills shared memory is checked too") {
  const std::string words = std::to_string(device().info().limits.shared_bytes / 4);
  for (const std::string type : {"uint", "float"}) {
    const WordKernel kernel = shader("shared " + type + " all[" + words + "];" + R"(void main() {
      all[t] = t + 1;
      barrier();
      if (t == given[0]) return;
      if (t >= given[1]) return;
      barrier();
      results[t] = uint(all[0]);
    })");
    CHECK(launch(kernel, {99, 99}).results == Words(width, 1));
    CHECK(launch(kernel, {99, 0}).results == Words(width, 0));
    CHECK_THAT(launch(kernel, {3, 99}).fault, ContainsSubstring(":10, in "));
    CHECK_THAT(launch(kernel, {99, 3}).fault, ContainsSubstring(":11, in "));
  }
}

TEST_CASE("a module is left as it is where no barrier can be missed") {
  CHECK(is_checked(shader("void main() { if (t > given[0]) return; barrier(); }")));
  for (const char* text : {
           "void main() { if (gl_WorkGroupID.x > given[0]) return; barrier(); }",
           "void main() { if (gl_WorkGroupID.x > given[0]) barrier(); }",
           "void main() { barrier(); if (t > given[0]) return; results[t] = 1; }",
           "void main() { for (uint i = 0; i < given[0]; ++i) { barrier(); if (t > i) continue; results[t] = i; } }",
           "void main() { uint i; for (i = t; i < 99; ++i) if (given[i] == 0) break; for (i = 0; i < 4; ++i) "
           "barrier(); }",
           "uint f() { if (t > 3) return 0; return 1; } void main() { results[t] = f(); barrier(); }",
           "uint f(uint n) { return n / 2; } void main() { results[f(t)] = 1; if (f(given[0]) > 3) return; barrier(); "
           "}",
           "void f(uint n) { if (n > 3) return; barrier(); } void main() { f(given[0]); }",
       }) {
    CAPTURE(text);
    CHECK(!is_checked(shader(text)));
  }
}

TEST_CASE("random programs fault exactly when part of the workgroup misses a barrier", "[random]") {
  const char* const asked = std::getenv("SPVDSL_RANDOM_PROGRAMS");
  const int programs = asked != nullptr ? std::atoi(asked) : 12;
  int faults = 0, runs = 0;
  for (int seed = 0; seed < programs; ++seed) {
    RandomExits program(static_cast<uint32_t>(seed));
    const WordKernel kernel = shader(program.text());
    for (int i = 0; i < 12; ++i, ++runs) {
      const Words conditions = program.conditions();
      const Outcome outcome = launch(kernel, conditions);
      CAPTURE(seed, program.text(), conditions, outcome.fault);
      REQUIRE(outcome.results == program.expected(conditions));
      faults += outcome.fault.empty() ? 0 : 1;
    }
  }
  CHECK(faults > runs / 10);
  CHECK(faults < runs - runs / 10);
}

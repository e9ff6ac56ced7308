// Random programs that have just the barriers that they need, by a model on the host that lists every access.
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <cstdlib>
#include <map>
#include <random>
#include <set>

#include "verdict.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

constexpr uint32_t size = 64;

/// A way to name `count` of the words of an array's element `@`, from `first` on.
struct Form {
  const char* text;
  uint32_t array, first, count;
};

constexpr Form forms[] = {{"words[@]", 0, 0, 1},        {"quads[@]", 1, 0, 4},
                          {"quads[@].y", 1, 1, 1},      {"quads[@].zw", 1, 2, 2},
                          {"items[@].key", 2, 0, 1},    {"items[@].pair", 2, 1, 2},
                          {"items[@].pair.y", 2, 2, 1}, {"cells[1024 + g * 64 + @]", 3, 0, 1}};

class RandomProgram {
 public:
  explicit RandomProgram(uint32_t seed) : random_(seed) {
    while (barriers < 3) add_step();
  }

  /// Leaves out one barrier; or with "skipped", the one whose number is in that buffer.
  Shader without(const std::string& barrier) const {
    return {
        "struct Item { uint key; uvec2 pair; }; shared uint words[64]; shared uvec4 quads[64]; shared Item items[64];\n"
        "uint sum = 0; void use(uvec4 v) { sum += v.x ^ v.y ^ v.z ^ v.w; }\n"
        "layout(binding = 0) buffer Cells { uint cells[]; };\n"
        "layout(binding = 1) readonly buffer Choice { uint skipped; };\n"
        "#define MEET(n) if (n != " +
            barrier + ") { groupMemoryBarrier(); barrier(); }\n" + functions_,
        "words[t] = t; quads[t] = uvec4(t); items[t] = Item(t, uvec2(t)); barrier();\n" + body_ +
            "y[g * 64 + t] = sum;"};
  }

  uint32_t barriers = 0;

 private:
  enum Kind : uint8_t { reads, writes, adds };
  struct Touch {
    uint32_t invocation;
    Kind kind;
  };
  using Touches = std::multimap<std::array<uint32_t, 3>, Touch>;

  uint32_t below(uint32_t limit) { return static_cast<uint32_t>(random_() % limit); }

  static bool race(const Touches& some, const Touches& others) {
    for (const auto& [word, touch] : some) {
      for (auto [other, end] = others.equal_range(word); other != end; ++other) {
        const bool conflict = touch.kind == writes || touch.kind != other->second.kind;
        if (conflict && touch.invocation != other->second.invocation) return true;
      }
    }
    return false;
  }

  void add_step() {
    const Form form = forms[below(std::size(forms))];
    const auto kind = static_cast<Kind>(below(form.count == 1 ? 3 : 2));
    const uint32_t scale = below(3) == 0 ? 1 : below(size), shift = below(2) * below(size);
    const uint32_t every = 1U << below(7), which = below(every), passes = 1 + below(4) / 3;
    Touches step;
    for (uint32_t t = which; t < size; t += every) {
      for (uint32_t i = 0; i < passes * form.count; ++i) {
        step.insert(
            {{form.array, (t * scale + shift + i / form.count) % size, form.first + i % form.count}, {t, kind}});
      }
    }
    if (race(step, step)) return;
    if (race(step, phase_)) {
      body_ += "MEET(" + std::to_string(barriers++) + ")\n";
      phase_.clear();
    }
    phase_.merge(step);

    using std::to_string;
    const std::string place = with(form.text, "(t * " + to_string(scale) + " + " + to_string(shift) + " + i) % 64");
    const std::string type = form.count == 1 ? "uint" : "uvec" + to_string(form.count);
    const std::string action = kind == reads    ? "use(uvec4(" + place + (form.count == 2 ? ", 0, 0))" : "))")
                               : kind == writes ? place + " = " + type + "(sum)"
                                                : "atomicAdd(" + place + ", 1)";
    const std::string code = "if (t % " + to_string(every) + " == " + to_string(which) + ") for (uint i = 0; i < " +
                             to_string(passes) + "; ++i) " + action + ";\n";
    const std::string function = "step" + to_string(body_.size()) + "()";
    const bool is_called = below(3) == 0;
    if (is_called) functions_ += "void " + function + " { " + code + "}\n";
    body_ += is_called ? function + ";\n" : code;
  }

  std::mt19937 random_;
  std::string functions_, body_;
  /// Since the last barrier.
  Touches phase_;
};

uint32_t seed_count() {
  const char* effort = std::getenv("SPVDSL_TEST_EFFORT");
  return 3 * (effort != nullptr ? static_cast<uint32_t>(std::stoul(effort)) : 1);
}

}  // namespace

TEST_CASE("removing any barrier of a random program is a race, and removing none is not", "[slow]") {
  const uint32_t seed = GENERATE(range(0U, seed_count()));
  const RandomProgram program(seed);
  CAPTURE(seed, program.without("skipped").source());
  const auto fault = [](const Module& module, uint32_t skipped) {
    Buffer<uint32_t> y(device(), 4096), choice(device(), std::vector{skipped});
    return fault_of([&] { device().run(module, sanitized, Groups(3), {{0, y}, {1, choice}}); });
  };
  // Skipping a barrier at run time spares a compile for each.
  const Module module = program.without("skipped").module();
  CHECK(fault(module, program.barriers) == "");
  for (uint32_t skipped = 0; skipped < program.barriers; ++skipped) {
    CAPTURE(skipped);
    CHECK_THAT(fault(module, skipped), ContainsSubstring("data race"));
  }
  CHECK_THAT(fault(program.without(std::to_string(seed % program.barriers)).module(), 0),
             ContainsSubstring("data race"));
}

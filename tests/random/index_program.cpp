#include "random/index_program.hpp"

#include <algorithm>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "random/types.hpp"

namespace spvdsl::test::random {
namespace {

constexpr std::string_view index_head = R"(#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 8, local_size_y = 2) in;
layout(binding = 0) readonly buffer Given { uint given[]; };
layout(binding = 1) buffer Results { uint results[]; };
uint kept = 3u;
)";

// In a pattern, E is an expression, L a leaf, C a condition, V a variable, K a small number and O an ordering.
// `@` escapes the letter after it.
constexpr std::string_view leaves[] = {"K", "K",    "V",        "V",           "V",          "V",
                                       "V", "kept", "given[K]", "0x7ffffffeu", "0xfffffffdu"};
constexpr std::string_view built_ins[] = {
    "gl_LocalInvocationIndex", "gl_LocalInvocationID.x", "gl_LocalInvocationID.y", "gl_WorkGroupID.x",
    "gl_WorkGroupID.x",        "gl_NumWorkGroups.x",     "gl_SubgroupID",          "gl_SubgroupID",
    "gl_SubgroupInvocationID", "gl_SubgroupSize",        "gl_NumSubgroups",        "gl_GlobalInvocationID.x"};
constexpr std::string_view operations[] = {"(E + E)",
                                           "(E + K)",
                                           "(E - E)",
                                           "(E - K)",
                                           "(E * K)",
                                           "(E * E)",
                                           "(E / (K + 1u))",
                                           "(E % (K + 1u))",
                                           "(E % max(E, 1u))",
                                           "(E & K)",
                                           "(E & E)",
                                           "(E | E)",
                                           "(E ^ E)",
                                           "(~E)",
                                           "(-E)",
                                           "(E << (E & 3u))",
                                           "(E >> (E & 31u))",
                                           "min(E, E)",
                                           "max(E, E)",
                                           "clamp(E, 2u, 9u)",
                                           "uint(min(int(E), int(E)))",
                                           "uint(max(int(E), -3))",
                                           "uint(int(E) / 3)",
                                           "uint(int(E) >> 2)",
                                           "uint(abs(int(E)))",
                                           "uint(sign(int(E)))",
                                           "uint(clamp(int(E), -2, 5))",
                                           "uint(findMSB(E))",
                                           "uint(bit@Count(E))",
                                           "bitfield@Extract(E, 1, 3)",
                                           "uint(uint8_t(E) + uint8_t(250))",
                                           "uint(int8_t(E))",
                                           "uint((uint64_t(E) * 5ul) >> 31)",
                                           "(uvec2(E, E) + K).yx.x",
                                           "(C ? E : E)",
                                           "mix(L, L, L O L)",
                                           "given[E & 63u]",
                                           "results[64u + (E & 7u)]",
                                           "subgroupAdd(L)",
                                           "subgroupInclusiveAdd(L)",
                                           "subgroupBroadcastFirst(L)"};
constexpr std::string_view conditions[] = {
    "V O E",    "V O K",    "V O V", "int(V) O int(E)",   "int(V) O int(V)", "(E & 1u) == 0u",
    "(C && C)", "(C || C)", "!(C)",  "subgroupAny(V O K)"};
// Each gives the text before the body, then the text after it. N is the loop's own counter.
constexpr std::pair<std::string_view, std::string_view> loops[] = {
    {"for (uint N = 0u; N < K % 4u; ++N) {", "}"},          {"for (uint N = 0u; N < (E & 3u); ++N) {", "}"},
    {"for (uint N = E & 7u; N <= 9u; N += 4u) {", "}"},     {"for (int N = int(E & 3u); N > -2; N -= 2) {", "}"},
    {"for (uint N = 0xfffffffdu; N > 3u; N += 2u) {", "}"}, {"for (int N = 0x7ffffffd; N > 0; N += 2) {", "}"},
    {"for (uint N = 4u; N > 0u; N >>= 1) {", "}"},          {"{ uint N = E & 3u; while (N++ < 3u) {", "} }"},
    {"{ uint N = 0u; do {", "} while (++N < (V & 3u)); }"},
};

// What kernels do with their sizes. Each is a line with a P, which stands for the number of a probe.
constexpr std::string_view probes[] = {
    "PR@OB@E(P, E)",
    "PR@OB@E(P, V)",
    "PR@OB@E(P, V * n + V)",
    "PR@OB@E(P, L * K + L + K)",
    "if (C) PR@OB@E(P, V + K)",
    "{ uint x = L, y = L; if (x + y O n) PR@OB@E(P, L * m + x + y) }",
    "{ uint x = L; if (x * K + K O m) PR@OB@E(P, x * K + K) }",
    "{ uint x = L, y = L; if (x O y) PR@OB@E(P, x - y + K) }",
    "{ int x = int(L) - 3; if (x O 0 && x O int(n)) PR@OB@E(P, uint(x) + K) }",
    "{ uint x = L, y = x & K; PR@OB@E(P, (x - y) * K + y) }",
    "{ uvec2 p = uvec2(L, L); if (all(lessThan(p, uvec2(n, m)))) PR@OB@E(P, p.y * n + p.x) }",
    "{ uvec2 p = uvec2(L, L); if (!any(greaterThan(p, uvec2(n, m)))) PR@OB@E(P, p.y * n + p.x) }",
    "{ uint x = L; if (x < n && given[x & 63u] != 0u) PR@OB@E(P, x) }",
    "{ uint x = L; if (x > m || given[x & 63u] == 0u) {} else PR@OB@E(P, x) }",
    "{ uint x = L & 15u, left = min(n - x, K); for (uint i = L; i < (left & 31u) * 2u; ++i) PR@OB@E(P, x * 2u + i) }",
    R"(for (uint x = 0u; x < n; x += 8u) { uint left = min(n - x, K);
       for (uint i = 0u; i O left && i < 9u; ++i) PR@OB@E(P, x + i) })",
    R"(for (uint x = 0u; x < n; x += 4u) { uint left = min(n - x, K);
       for (uint i = 0u; i < left * 3u; ++i) PR@OB@E(P, x * 3u + i) })",
    "for (uint i = L & 7u, at = L; i < m; i += K + 1u, at += n) PR@OB@E(P, at + K)",
    "for (int i = int(n), at = 99; i >= int(K); i -= int(K) + 1, at -= 3) PR@OB@E(P, uint(at - i))",
    "for (int i = int(m) - 1; i >= -int(K & 1u); --i) PR@OB@E(P, uint(i))",
    "for (uint i = gl_GlobalInvocationID.x; i <= n; i += gl_@NumWorkGroups.x * 8u) PR@OB@E(P, i)",
    R"({ uint end = given[K] + L % 5u, at = given[L & 7u];
       for (uint i = L & 15u; i < end; i += K + 1u) PR@OB@E(P, at + i * K) })",
    R"({ int end = int(given[K]);
       for (int i = int(L & 7u); i <= end; ++i) PR@OB@E(P, uint(i * 2) + gl_GlobalInvocationID.x) })",
    "for (uint i = n; i > 0u; i /= 2u) PR@OB@E(P, i + L)",
    "for (uint i = 1u; i < m; i <<= 1) PR@OB@E(P, i * 2u - K)",
    "{ const uint table[4] = {3u, 9u, 1u, 40u}; PR@OB@E(P, table[L & K & 3u] + L) }",
};

class IndexProgramWriter {
 public:
  IndexProgramWriter(uint64_t seed, bool has_probes) : dice_(seed), has_probes_(has_probes) {
    if (has_probes) line("layout(push_constant) uniform Sizes { uint n, m; };\nDEFINITIONS");
  }

  unsigned probe_count() const { return probes_; }

  std::string write() {
    for (unsigned count = dice_.below(3); count > 0; --count) {
      variables_ = writable_ = {"a", "b"};
      line("uint f" + std::to_string(functions_) + "(uint a, inout uint b) {");
      body(3, "return E;");
      line(filled("return E; }"));
      ++functions_;
    }
    variables_ = writable_ = {};
    line("void main() {");
    for (int i = 0; i < 3; ++i) declare();
    body(8, "return;");
    line(filled("results[gl_WorkGroupID.x * 16u + gl_@LocalInvocationIndex] = V; }"));
    return std::move(text_);
  }

 private:
  void line(const std::string& text) { text_ += text + '\n'; }

  /// What subgroups do may change with the code around it, so a probed program has none.
  template <size_t Count>
  std::string_view any_of(const std::string_view (&patterns)[Count]) {
    std::string_view chosen = dice_.any(patterns);
    while (has_probes_ && chosen.find("ubgroup") != std::string_view::npos) chosen = dice_.any(patterns);
    return chosen;
  }

  void probe() {
    std::string pattern(any_of(probes));
    line(filled(pattern.replace(pattern.find("(P,") + 1, 1, std::to_string(probes_++)), 1));
  }

  std::string filled(std::string_view pattern, unsigned depth = 2, const std::string& counter = "") {
    std::string text;
    for (size_t i = 0; i < pattern.size(); ++i) {
      switch (pattern[i]) {
        case '@': text += pattern[++i]; break;
        case 'E': text += expression(dice_.below(depth + 1)); break;
        case 'L': text += expression(0); break;
        case 'C': text += depth == 0 ? filled("V O K") : filled(any_of(conditions), depth - 1); break;
        case 'V': text += variables_.empty() ? "1u" : dice_.any(variables_); break;
        case 'K': text += std::to_string(dice_.any({0, 1, 1, 2, 3, 4, 7, 8, 12})) + "u"; break;
        case 'O': text += dice_.any({"<", "<", "<=", ">", ">=", "==", "!="}); break;
        case 'N': text += counter; break;
        default: text += pattern[i];
      }
    }
    return text;
  }

  std::string expression(unsigned depth) {
    if (depth > 0) return filled(any_of(operations), depth - 1);
    if (has_probes_ && dice_.one_in(3)) return std::string(dice_.one_in(2) ? any_of(built_ins) : dice_.any({"n", "m"}));
    return dice_.one_in(variables_.size() < 3 ? 2 : 10) ? std::string(any_of(built_ins)) : filled(dice_.any(leaves));
  }

  void declare() {
    const std::string name = "v" + std::to_string(names_++);
    line("uint " + name + filled(" = E;", 1));
    variables_.push_back(name);
    writable_.push_back(name);
  }

  void body(unsigned budget, std::string_view leave) {
    jumps_ = {leave};
    for (budget_ = budget; budget_ > 0;) statement(0);
  }

  /// `more_jumps` are the jumps that the construct allows.
  void block(unsigned nesting, std::initializer_list<std::string_view> more_jumps = {}) {
    const auto outer = std::tuple(variables_, writable_, jumps_);
    jumps_.insert(jumps_.end(), more_jumps);
    for (unsigned count = 1 + dice_.below(3); count > 0; --count) statement(nesting + 1);
    std::tie(variables_, writable_, jumps_) = outer;
  }

  void statement(unsigned nesting) {
    if (has_probes_ && probes_ < 16) probe();
    if (budget_ > 0) --budget_;
    const unsigned roll = dice_.below(budget_ > 0 && nesting < 3 ? 16 : 9);
    const std::string target = dice_.one_in(8) ? "kept" : dice_.any(writable_);
    if (roll < 1) return declare();
    if (roll < 5) return line(target + filled(dice_.any({" = E;", " = K;", " += K;", " += E;"})));
    if (roll < 6 && functions_ > 0) {
      const std::string call = " = f" + std::to_string(dice_.below(functions_));
      const std::string first = filled("(E, ");
      return line(target + call + first + dice_.any(writable_) + ");");
    }
    if (roll < 9) {
      // A return at the top would leave most invocations with little to do.
      const std::string test = filled(nesting == 0 ? "if (V > 12u && V < 15u) " : "if (C) ");
      return line(test +
                  filled(jumps_[jumps_.size() - 1 -
                                dice_.below(dice_.one_in(4) ? jumps_.size() : std::min<size_t>(2, jumps_.size()))]));
    }
    if (roll < 11) return selection(nesting);
    return roll < 15 ? loop(nesting) : cases(nesting);
  }

  void selection(unsigned nesting) {
    line(filled("if (C) {"));
    block(nesting);
    line("} else {");
    if (dice_.one_in(2)) block(nesting);
    line("}");
  }

  void loop(unsigned nesting) {
    const std::string counter = "n" + std::to_string(names_++);
    const auto [head, foot] = dice_.any(loops);
    line(filled(head, 1, counter));
    variables_.push_back("uint(" + counter + ")");
    block(nesting, {"break;", "continue;"});
    variables_.pop_back();
    line(filled(foot, 1, counter));
  }

  void cases(unsigned nesting) {
    line(filled("switch (E & 3u) {", 1));
    for (const std::string label : {"case 0u", dice_.one_in(2) ? "default" : "case 2u", "case 1u"}) {
      line(label + ": {");
      block(nesting, {"break;"});
      line(dice_.one_in(2) ? "} break;" : "}");
    }
    line("}");
  }

  Dice dice_;
  bool has_probes_;
  std::string text_{index_head};
  std::vector<std::string> variables_, writable_;
  std::vector<std::string_view> jumps_;
  unsigned names_ = 0, functions_ = 0, budget_ = 0, probes_ = 0;
};

}  // namespace

std::string make_index_program(uint64_t seed) { return IndexProgramWriter(seed, false).write(); }

ProbedProgram make_probed_program(uint64_t seed) {
  IndexProgramWriter writer(seed, true);
  std::string text = writer.write();
  return {std::move(text), writer.probe_count()};
}

}  // namespace spvdsl::test::random

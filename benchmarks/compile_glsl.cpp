// Compiling GLSL: spvdslc beside glslc, the library beside libshaderc, and our own growth with the input.
#include <algorithm>
#include <cmath>
#include <fstream>
#include <sstream>

#include "harness.hpp"
#include "peer_compiler.hpp"
#include "spvdsl/glsl.hpp"
#include "support/process.hpp"

namespace spvdsl::bench {
namespace {

struct Usage {
  double seconds = 0;
  double peak_bytes = 0;
};

/// Of the whole process, the least of several runs. Throws if the compiler fails.
Usage usage_of(const std::filesystem::path& compiler, const std::filesystem::path& source, int runs) {
  static const test::TempDir scratch;
  const test::ProcessResult result =
      test::run_process({bin_dir() / "spvdsl_measure", std::to_string(runs), compiler, "--target-env=vulkan1.3", "-w",
                         "-fauto-bind-uniforms", "-fauto-map-locations", source, "-o", scratch.path() / "out.spv"});
  if (result.status != 0) throw Error(compiler.string() + " fails on " + source.string() + ": " + result.err);
  Usage usage;
  std::istringstream(result.out) >> usage.seconds >> usage.peak_bytes;
  return usage;
}

std::filesystem::path our_compiler() { return bin_dir() / "spvdslc"; }
std::filesystem::path peer_compiler() { return peer_dir() / "bin/glslc"; }

/// `text` for each number from 1 to `count`, with '#' standing for the number and '@' for the one before.
std::string numbered(std::string_view text, int count) {
  std::string all;
  for (int n = 1; n <= count; ++n) {
    for (const char c : text)
      all += c == '#' ? std::to_string(n) : c == '@' ? std::to_string(n - 1) : std::string(1, c);
  }
  return all;
}

std::string shader_around(const std::string& globals, const std::string& body) {
  return "#version 460\nlayout(binding = 0) buffer Data { vec4 data[]; };\n" + globals +
         "void main() {\n  uint k = gl_GlobalInvocationID.x;\n  vec4 v = data[k];\n" + body + "  data[k] = v;\n}\n";
}

/// Ten lines for each.
std::string many_functions(int count) {
  return shader_around(numbered(R"(vec4 step#(vec4 v, uint k) {
  vec4 sum = data[k + #u] * @.5;
  for (uint j = 0u; j < k; ++j) {
    if (sum.x > v.y) sum.zw += max(v.xy, data[j].yx);
    else sum = fma(sum, v, vec4(dot(v.xyz, sum.zyx)));
  }
  return clamp(sum, -v, v + #.0);
}
)",
                                count),
                       numbered("  v = step#(v, k);\n  data[#] = v;\n", count));
}

std::string many_lines(int count) {
  return shader_around("", numbered("  vec4 v# = v * data[#]; v += v#.yzwx;\n", 10 * count));
}

std::string many_macros(int count) {
  std::string definitions = numbered("$define M#(x) (x + #.0)\n", 10 * count);
  std::ranges::replace(definitions, '$', '#');
  return shader_around(definitions, numbered("  v = M#(v);\n", 10 * count));
}

/// Five hundred nests, each a fiftieth of `count` deep.
std::string deep_nesting(int count) {
  const int depth = count / 50;
  return shader_around("", numbered(numbered("if (k > #u) { v += data[#];\n", depth) + numbered("}", depth), 500));
}

void whole_process() {
  const std::vector<std::filesystem::path> manifests = shaders("conformance", ".tsv");
  if (manifests.empty()) return;
  Measured total;
  std::ifstream rows(manifests.front());
  for (std::string name, verdict, rest; rows >> name >> verdict && std::getline(rows, rest);) {
    const std::filesystem::path source = manifests.front().parent_path() / "glslang" / name;
    const glsl::Options options{.name = source, .auto_bind_uniforms = true, .auto_map_locations = true};
    if (verdict != "accept" || !glsl::try_compile(test::read_file(source), options).value) continue;
    total.ours += usage_of(our_compiler(), source, 2).seconds;
    total.peer += usage_of(peer_compiler(), source, 2).seconds;
  }
  report("spvdslc over the valid conformance shaders, beside glslc", total, times_better(25));
}

void in_process() {
  for (const bool optimize : {false, true}) {
    Measured total;
    for (const std::filesystem::path& path : shaders("kernels", ".comp")) {
      const std::string source = test::read_file(path);
      const glsl::Options options{.name = path};
      const Target target = Target::vulkan(1, 3);
      // Each side runs a few times in a row, so that both are measured warm.
      Measured least{HUGE_VAL, HUGE_VAL};
      for (int turn = 0; turn < 15; ++turn) {
        for (int run = 0; run < 3; ++run) {
          least.ours = std::min(
              least.ours, seconds_of([&] { glsl::compile(source, options).spirv(target, {.optimize = optimize}); }));
        }
        for (int run = 0; run < 3; ++run) {
          least.peer = std::min(least.peer, seconds_of([&] { peer_compile(source, optimize, path); }));
        }
      }
      total.ours += least.ours;
      total.peer += least.peer;
    }
    if (total.ours == 0) return;
    report(optimize ? "the kernels in process with -O, beside libshaderc" : "the kernels in process, beside libshaderc",
           total, times_better(optimize ? 100 : 15));
  }
}

void large_input() {
  const test::TempDir folder;
  const std::filesystem::path source = folder.write("large.comp", many_functions(5000));
  const Usage ours = usage_of(our_compiler(), source, 5);
  const Usage peer = usage_of(peer_compiler(), source, 2);
  report("50,000 lines, beside glslc: time", {ours.seconds, peer.seconds}, times_better(10));
  report("50,000 lines, beside glslc: memory", {ours.peak_bytes, peer.peak_bytes}, times_better(3), Unit::bytes);
}

void growth() {
  const test::TempDir folder;
  const std::pair<std::string, std::string (*)(int)> kinds[] = {
      {"lines", many_lines}, {"functions", many_functions}, {"macros", many_macros}, {"nesting", deep_nesting}};
  for (const auto& [kind, generate] : kinds) {
    const Usage small = usage_of(our_compiler(), folder.write("small.comp", generate(500)), 9);
    const Usage large = usage_of(our_compiler(), folder.write("large.comp", generate(5000)), 9);
    report("ten times the " + kind + ": time", {large.seconds, small.seconds}, at_most(12));
    report("ten times the " + kind + ": memory", {large.peak_bytes, small.peak_bytes}, at_most(12), Unit::bytes);
  }
}

const Benchmark whole_process_rows("glsl-process", whole_process);
const Benchmark in_process_rows("glsl-library", in_process);
const Benchmark large_input_rows("glsl-large", large_input);
const Benchmark growth_rows("glsl-growth", growth);

}  // namespace
}  // namespace spvdsl::bench

// Runs the shaders under cases/, whose README gives their format.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <numeric>
#include <sstream>

#include "spvdsl/glsl.hpp"
#include "spvdsl/runtime.hpp"
#include "spvdsl/spirv/reflect.hpp"
#include "support/device.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"
#include "support/round_trip.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;

namespace {

constexpr size_t buffer_words = 256;

std::vector<std::filesystem::path> cases_in(const char* folder) {
  const std::filesystem::directory_iterator entries(test::tests_dir() / "glsl/cases" / folder);
  std::vector<std::filesystem::path> paths(begin(entries), end(entries));
  std::ranges::sort(paths);
  return paths;
}

/// The words of the first line, after its "// expect:" or "// error:".
std::vector<std::string> heading_of(const std::filesystem::path& path) {
  const std::string source = test::read_file(path);
  const size_t start = source.find(':') + 1;
  std::istringstream line(source.substr(start, source.find('\n') - start));
  return {std::istream_iterator<std::string>(line), {}};
}

std::vector<uint32_t> expected_values(const std::filesystem::path& path) {
  std::vector<uint32_t> values;
  for (const std::string& word : heading_of(path))
    values.push_back(static_cast<uint32_t>(std::stoll(word, nullptr, 0)));
  values.resize(buffer_words);
  return values;
}

template <class Kernel>
std::vector<uint32_t> results_of(const Kernel& kernel, const RunOptions& options = {}) {
  const Device& gpu = test::device();
  std::vector<uint32_t> counting(buffer_words), grid_values(35);
  std::iota(counting.begin(), counting.end(), 0);
  for (uint32_t i = 0; i < grid_values.size(); ++i) grid_values[i] = 100 + (10 * (i / 7)) + (i % 7);
  Buffer output(gpu, std::vector<uint32_t>(buffer_words));
  Buffer input(gpu, counting);
  Tensor<uint32_t, 2> grid(gpu, {5, 7}, grid_values);
  Tensor<uint8_t, 3> bytes(gpu, {2, 3, 5}, std::vector<uint8_t>(counting.begin() + 1, counting.begin() + 31));

  // The shaders see these words as many types, so the buffers are passed as bytes.
  Buffer<std::byte> raw_output = output.template as<std::byte>(), raw_input = input.template as<std::byte>();
  const std::vector<Argument> offered{{0, raw_output}, {1, raw_input}, {2, grid}, {3, bytes}};
  std::vector<Argument> arguments;
  const auto interface = gpu.reflect(kernel, options);
  for (uint32_t i = 0; i < offered.size(); ++i) {
    if (std::ranges::count(interface->bindings, i, &Reflection::Binding::binding) != 0) arguments.push_back(offered[i]);
  }
  gpu.run(kernel, options, Groups(1), arguments);
  return output.download();
}

/// For the oldest Vulkan that has what the shader uses.
std::vector<uint32_t> oldest_words(const Module& shader) {
  try {
    return shader.spirv(Target::vulkan(1, 0));
  } catch (const Error& error) {
    CHECK_THAT(error.what(), Catch::Matchers::ContainsSubstring("needs SPIR-V 1.3"));
    return shader.spirv(Target::vulkan(1, 1));
  }
}

}  // namespace

TEST_CASE("the language cases give their values: plain, optimised, and for the oldest Vulkan", "[slow]") {
  test::device();  // Without one, this skips the test. Inside a CHECK it would fail it.
  const std::filesystem::path path = GENERATE(from_range(cases_in("language")));
  CAPTURE(path);
  const Module shader = glsl::compile_file(path.string());
  const std::vector<uint32_t> expected = expected_values(path);
  CHECK(results_of(shader, {.optimize = false}) == expected);
  CHECK(results_of(shader, {.optimize = true}) == expected);
  const std::vector<uint32_t> oldest = oldest_words(shader);
  test::require_valid(oldest);
  CHECK(results_of(Precompiled(oldest)) == expected);
}

TEST_CASE("the machine-learning cases are valid as written, and give their values", "[slow]") {
  test::device();
  const std::filesystem::path path = GENERATE(from_range(cases_in("ml")));
  CAPTURE(path);
  const Module shader = glsl::compile_file(path.string());
  const std::vector<uint32_t> expected = expected_values(path);
  test::require_valid(shader.spirv(Target::vulkan(1, 3)));
  CHECK(results_of(shader, {.lowering = Lowering::always, .optimize = false}) == expected);
  CHECK(results_of(shader, {.lowering = Lowering::always}) == expected);
  CHECK(results_of(shader, {.masked = Features::all() - Target{}.lowering("optional").features}) == expected);
  // The cases ask more than Vulkan promises of a native device; lavapipe gives it.
  if (test::device().info().kind == DeviceKind::cpu) CHECK(results_of(shader) == expected);
}

TEST_CASE("each case's IR survives being written as text and read back") {
  const char* folder = GENERATE("language", "ml");
  for (const std::filesystem::path& path : cases_in(folder)) {
    CAPTURE(path);
    CHECK(test::round_trip_fault(glsl::compile_file(path.string())) == "");
  }
}

TEST_CASE("everyday mistakes are reported at their line, by name") {
  const std::filesystem::path path = GENERATE(from_range(cases_in("errors")));
  CAPTURE(path);
  const std::vector<std::string> heading = heading_of(path);
  const glsl::Result<Module> result = glsl::try_compile(test::read_file(path));
  REQUIRE(!result.value);
  const glsl::Diagnostic& first = result.diagnostics.at(0);
  CHECK(first.line == std::stoul(heading.at(0)));
  std::string said = first.text;
  for (const glsl::Message& note : first.notes) said += '\n' + note.text;
  CHECK_THAT(said, Catch::Matchers::ContainsSubstring(heading.at(1)));
}

// Reads the project's own sources, and checks which of them include which.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>
#include <string>
#include <string_view>

#include "support/paths.hpp"

namespace {

using std::string_view;

/// A file may include those of its own layer and of lower ranks. Layers of one rank do not see each other.
struct Layer {
  string_view name;
  int rank;
};

constexpr string_view library = "include/spvdsl/";

// The first row whose prefix matches a path gives its layer.
constexpr std::pair<string_view, Layer> layers[] = {
    {"config.hpp", {"basics", 0}},
    {"error.hpp", {"basics", 0}},
    {"feature.hpp", {"basics", 0}},
    {"float_rules.hpp", {"basics", 0}},
    {"version.hpp", {"basics", 0}},
    {"numeric/", {"numeric", 1}},
    {"emit_options.hpp", {"numeric", 1}},
    {"ir/", {"ir", 2}},
    {"target.hpp", {"ir", 2}},
    {"analysis/", {"analysis", 3}},
    {"passes/", {"passes", 4}},
    {"spirv/", {"spirv", 4}},
    {"compiler/", {"compiler", 5}},
    {"module.hpp", {"compiler", 5}},
    {"adjoint.hpp", {"compiler", 5}},
    {"dsl/", {"dsl", 6}},
    {"spvdsl.hpp", {"dsl", 6}},
    {"glm.hpp", {"dsl", 6}},
    {"glsl", {"glsl", 6}},
    {"runtime", {"runtime", 7}},
    {"profile_trace.hpp", {"runtime", 7}},
    {"tuner.hpp", {"runtime", 7}},
    {"library", {"library", 8}},
    {"gradients.hpp", {"library", 8}},
    {"training.hpp", {"library", 8}},
};

/// Null for a file that no row covers.
const Layer* layer_of(string_view path) {
  if (path.starts_with(library)) path.remove_prefix(library.size());
  for (const auto& [prefix, layer] : layers) {
    if (path.starts_with(prefix)) return &layer;
  }
  return nullptr;
}

bool is_public(string_view path) {
  if (!path.starts_with(library) || !path.ends_with(".hpp")) return false;
  path.remove_prefix(library.size());
  const string_view folder = path.substr(0, path.rfind('/') + 1);
  constexpr string_view folders[] = {"", "numeric/", "spirv/", "dsl/", "glsl/", "runtime/", "library/"};
  return std::ranges::count(folders, folder) != 0;
}

bool is_program(string_view path) { return path.starts_with("tools/") || path.starts_with("examples/"); }

/// Why `from` may not include `name`, as it is spelt there. Empty if it may.
std::string include_fault(const std::string& from, const std::string& name) {
  if (name.find("../") != std::string::npos) return "climbs out of its folder";
  const Layer* const own = layer_of(from);
  if (name.starts_with("vulkan/") || name == "volk.h" || name == "vk_mem_alloc.h") {
    const bool may = from.starts_with("examples/") || (own != nullptr && own->name == "runtime");
    return may ? "" : "only the runtime sees Vulkan";
  }
  if (name.starts_with("glsl_frontend/")) return "the front end's headers are its own";
  if (name.starts_with("tools/")) return from.starts_with("tools/") ? "" : "the tools' headers are their own";
  if (!name.starts_with("spvdsl/")) return "";

  const std::string to = "include/" + name;
  if (is_program(from)) return is_public(to) ? "" : "it is not a public header";
  const Layer* const other = layer_of(to);
  if (own == nullptr || other == nullptr) return "one of the two is in no layer";
  // A public header ends by including its own bodies, which are kept in the folder that implements them.
  if (to.ends_with(".ipp") && std::filesystem::path(to).stem() == std::filesystem::path(from).stem()) return "";
  if (own->name == "runtime" && other->name == "glsl") return "the runtime works without the GLSL front end";
  if (other->name == own->name || other->rank < own->rank) return "";
  return std::string(own->name) + " cannot see " + std::string(other->name);
}

/// One line for each fault.
std::string faults_in(const std::string& path, const std::string& text) {
  const bool is_reference = is_public(path) && !path.starts_with("include/spvdsl/numeric/");
  std::string faults;
  std::istringstream lines(text);
  bool in_detail = false;
  for (std::string line; std::getline(lines, line);) {
    std::string fault;
    if (line.starts_with("#include ")) {
      const size_t start = line.find_first_of("\"<") + 1;
      fault = include_fault(path, line.substr(start, line.find_first_of("\">", start) - start));
    } else if (is_program(path) &&
               (line.find("detail::") != std::string::npos || line.find("::detail") != std::string::npos)) {
      fault = "a program uses only public names";
    } else if (is_reference && line.starts_with("namespace ") && line.find("detail") != std::string::npos) {
      in_detail = true;
    } else if (in_detail && line.starts_with("}")) {
      in_detail = false;
    } else if (in_detail &&
               !((line.starts_with("class ") || line.starts_with("struct ")) && line.find('{') == std::string::npos)) {
      fault = "a public header may only declare a class of namespace detail";
    }
    if (!fault.empty()) faults += path + ": " + line + ": " + fault + '\n';
  }
  return faults;
}

}  // namespace

TEST_CASE("each file includes only what its layer may see") {
  const std::filesystem::path root = spvdsl::test::tests_dir().parent_path();
  const std::string folder = GENERATE("include", "glsl_frontend", "tools", "examples");
  size_t files = 0;
  std::string faults;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root / folder)) {
    const std::string path = entry.path().lexically_relative(root).generic_string();
    if (!path.ends_with("pp")) continue;
    std::ifstream file(entry.path());
    faults += faults_in(path, {std::istreambuf_iterator<char>(file), {}});
    ++files;
  }
  CHECK(files > 10);
  CHECK(faults == "");
}

TEST_CASE("each kind of break in the layers is found") {
  const auto [path, text, fault] = GENERATE(table<std::string, std::string, std::string>({
      {"include/spvdsl/ir/core/a.hpp", "#include \"spvdsl/analysis/uses.hpp\"", "ir cannot see analysis"},
      {"include/spvdsl/passes/a.ipp", "#include \"spvdsl/spirv/emit/emit.hpp\"", "passes cannot see spirv"},
      {"include/spvdsl/dsl/a.hpp", "#include <spvdsl/runtime.hpp>", "dsl cannot see runtime"},
      {"include/spvdsl/dsl/a.hpp", "#include <vulkan/vulkan.h>", "only the runtime sees Vulkan"},
      {"include/spvdsl/dsl/a.hpp", "#include \"../runtime/device.hpp\"", "climbs"},
      {"include/spvdsl/dsl/a.hpp", "namespace detail::dsl {\nstruct A {};\n}", "may only declare"},
      {"include/spvdsl/new/a.hpp", "#include \"spvdsl/error.hpp\"", "in no layer"},
      {"include/spvdsl/runtime/a.hpp", "#include \"spvdsl/glsl.hpp\"", "without the GLSL front end"},
      {"glsl_frontend/check/a.cpp", "#include \"spvdsl/runtime/device.hpp\"", "glsl cannot see runtime"},
      {"glsl_frontend/check/a.cpp", "#include \"spvdsl/dsl/var.hpp\"", "glsl cannot see dsl"},
      {"tools/spvdslc/a.cpp", "#include \"glsl_frontend/language/stages.hpp\"", "front end's headers"},
      {"tools/spvdsl/a.cpp", "#include \"spvdsl/ir/core/module.hpp\"", "not a public header"},
      {"tools/spvdsl/a.cpp", "using detail::runtime::Element;", "only public names"},
      {"examples/a.cpp", "#include <spvdsl/dsl/internal/trace.hpp>", "not a public header"},
  }));
  CHECK_THAT(faults_in(path, text), Catch::Matchers::ContainsSubstring(fault));
}

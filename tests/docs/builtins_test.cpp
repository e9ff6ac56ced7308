// Keeps docs/builtins.md complete. Each C++ name on that page must exist too, or builtin_names.hpp does not compile.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <fstream>
#include <string>
#include <vector>

#include "spvdsl/spvdsl.hpp"
#include "support/paths.hpp"

namespace listed {
#include "builtin_names.hpp"
}  // namespace listed

namespace {

/// A `*` in the pattern stands for any text.
bool matches(std::string_view pattern, std::string_view name) {
  if (pattern.empty()) return name.empty();
  if (pattern[0] != '*') return !name.empty() && name[0] == pattern[0] && matches(pattern.substr(1), name.substr(1));
  return matches(pattern.substr(1), name) || (!name.empty() && matches(pattern, name.substr(1)));
}

std::vector<std::string> listed_glsl_names() {
  std::ifstream page(spvdsl::test::tests_dir().parent_path() / "docs" / "builtins.md");
  std::vector<std::string> names;
  for (std::string line; std::getline(page, line);) {
    if (!line.starts_with("| `")) continue;
    const size_t column = line.find("| The same |") != std::string::npos ? 0 : line.find('|', 1);
    for (size_t start = line.find('`', column); start != std::string::npos;) {
      const size_t end = line.find('`', start + 1);
      REQUIRE(end != std::string::npos);
      names.push_back(line.substr(start + 1, end - start - 1));
      start = line.find('`', end + 1);
    }
  }
  return names;
}

}  // namespace

TEST_CASE("the manual lists every row of the built-in table") {
  const std::vector<std::string> listed = listed_glsl_names();
  const auto is_listed = [&](std::string_view name) {
    return std::ranges::any_of(listed, [&](const std::string& pattern) { return matches(pattern, name); });
  };
  std::string missing;
  for (const auto& row : spvdsl::detail::ir::builtin_table) {
    if (!is_listed(row.name)) missing += std::string(row.name) + " ";
  }
  CHECK(missing == "");
  CHECK_FALSE(is_listed("subgroupMedian"));
}

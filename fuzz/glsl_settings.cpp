#include "glsl_settings.hpp"

#include <functional>
#include <vector>

#include "spvdsl/glsl.hpp"
#include "spvdsl/ir/ops/families.hpp"

namespace spvdsl::fuzz {
namespace {

constexpr std::string_view marker = "//!";

struct Setting {
  std::string word;
  std::function<void(Settings&)> apply;
};

std::vector<Setting> make_settings() {
  std::vector<Setting> all = {
      {"automatic", [](Settings& s) { s.source.auto_bind_uniforms = s.source.auto_map_locations = true; }},
      {"optimize", [](Settings& s) { s.emit.optimize = true; }},
      {"debug", [](Settings& s) { s.emit.debug_info = true; }},
      {"launch", [](Settings& s) { s.launch.fix_all_constants = s.launch.log = true; }},
      {"checked", [](Settings& s) { s.launch.checked = s.launch.log = true; }},
      {"subgroup=8", [](Settings& s) { s.target.subgroup_size = 8; }},
      {"lower=all", [](Settings& s) { s.target = s.target.lowering("all"); }},
  };
  for (const char* stage : {"vertex", "fragment", "geom", "tesc", "tese", "task", "mesh", "rgen", "rint", "rahit",
                            "rchit", "rmiss", "rcall"}) {
    all.push_back({stage, [=](Settings& s) { s.source.stage = glsl::stage_named(stage); }});
  }
  for (const uint32_t minor : {0, 3, 4, 5}) {
    all.push_back({"spirv=" + std::to_string(minor), [=](Settings& s) { s.target.spirv_minor = minor; }});
  }
  for (const detail::Family& family : detail::families) {
    all.push_back(
        {"lower=" + std::string(family.name), [&](Settings& s) { s.target = s.target.lowering(family.name); }});
  }
  return all;
}

const std::vector<Setting>& all_settings() {
  static const std::vector<Setting> all = make_settings();
  return all;
}

/// With a space either side of each word.
std::string chosen_words(std::string_view input) {
  if (!input.starts_with(marker)) return " ";
  std::string words(input.substr(marker.size(), input.find('\n') - marker.size()));
  return words.ends_with(' ') ? words : words + ' ';
}

}  // namespace

Settings settings_of(std::string_view input) {
  Settings settings{.target = Target::vulkan(1, 3)};
  settings.source.read_file = [](const std::string&) { return std::nullopt; };
  const std::string words = chosen_words(input);
  for (const Setting& each : all_settings()) {
    if (words.find(' ' + each.word + ' ') != std::string::npos) each.apply(settings);
  }
  return settings;
}

std::string with_other_settings(std::string_view input, std::minstd_rand& random) {
  // The families are many, and each matters to few inputs.
  const size_t choices = all_settings().size() - (random() % 4 == 0 ? 0 : std::size(detail::families));
  const std::string word = all_settings()[random() % choices].word + ' ';
  std::string words = chosen_words(input);
  if (const size_t at = words.find(' ' + word); at != std::string::npos) {
    words.erase(at, word.size());
  } else {
    words += word;
  }
  if (input.starts_with(marker)) input.remove_prefix(input.find('\n') + 1);
  return std::string(marker) + words + '\n' + std::string(input);
}

}  // namespace spvdsl::fuzz

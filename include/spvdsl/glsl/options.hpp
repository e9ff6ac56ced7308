#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace spvdsl::glsl {

enum class Stage : uint8_t {
  compute,
  vertex,
  fragment,
  geometry,
  tess_control,
  tess_evaluation,
  task,
  mesh,
  ray_generation,
  intersection,
  any_hit,
  closest_hit,
  miss,
  callable,
};

/// As `#define name value`. The name may have parameters: "SQUARE(x)".
struct Define {
  std::string name;
  std::string value{};
};

/// 140 to 460, or 310 or 320 with `es`.
struct Version {
  uint32_t number = 0;
  bool es = false;
};

enum class Warnings : uint8_t { report, ignore, as_errors };

struct Options {
  /// What messages call a source that is given as text. Its quoted includes are looked for beside this path.
  std::string name = "<source>";
  /// Without it the stage comes from `#pragma shader_stage`, else from the name's ending. No ending means compute.
  std::optional<Stage> stage{};
  /// Of two with one name, the later holds.
  std::vector<Define> defines{};
  std::vector<std::string> include_dirs{};
  /// Takes the place of the source's #version.
  std::optional<Version> version{};
  /// Gives free numbers to resources that have no `binding`.
  bool auto_bind_uniforms = false;
  /// Gives free numbers to inputs and outputs that have no `location`.
  bool auto_map_locations = false;
  Warnings warnings = Warnings::report;
  /// Takes the place of the file system: the text at a path, or nothing if there is no such file.
  std::function<std::optional<std::string>(const std::string& path)> read_file{};
  /// As in glslang, a quoted include is also looked for beside each file that led to its includer.
  bool includes_look_outward = false;
};

}  // namespace spvdsl::glsl

// glslc's flags, and ours.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spvdsl/glsl.hpp"

namespace spvdsl::tool {

/// Of several that are asked for, the last listed here wins.
enum class Action : uint8_t { link, compile, assembly, reflect, preprocess, dependencies, version, help };

enum class Format : uint8_t { binary, c, numbers, hexadecimal };

/// Whose command line was read, and so whose habits a build expects.
enum class Dialect : uint8_t { glslc, glslang };

struct Input {
  std::string path;  ///< "-" is standard input.
  std::optional<glsl::Stage> stage{};
  /// Where its module goes without -o, if that does not follow from its path.
  std::optional<std::string> output{};
};

struct CommandLine {
  Dialect dialect = Dialect::glslc;
  Action action = Action::link;
  std::vector<Input> inputs;
  std::optional<std::string> output;
  std::optional<Format> format;
  /// Of the C array that holds hexadecimal numbers. Empty for bare numbers.
  std::string variable_name;
  bool prints_inputs = false;
  bool writes_depfile = false;
  std::optional<std::string> depfile;
  std::optional<std::string> depfile_target;
  glsl::Options options;
  Target target;
  EmitOptions emit;
};

/// Throws Error, naming the flag at fault.
CommandLine read_command_line(std::span<const char* const> arguments);

std::string help_text();

}  // namespace spvdsl::tool

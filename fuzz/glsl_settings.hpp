// An input of the GLSL target chooses how it is compiled, in a first line such as
//   //! fragment optimize spirv=3 lower=all
#pragma once

#include <random>
#include <string>
#include <string_view>

#include "spvdsl/compiler/compile_for_launch.hpp"
#include "spvdsl/glsl/options.hpp"

namespace spvdsl::fuzz {

struct Settings {
  glsl::Options source;
  Target target;
  EmitOptions emit;
  detail::LaunchNeeds launch;
};

Settings settings_of(std::string_view input);

/// The input with one of its settings changed.
std::string with_other_settings(std::string_view input, std::minstd_rand& random);

}  // namespace spvdsl::fuzz

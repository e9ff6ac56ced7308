#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace spvdsl::tool {

/// The command line of `spvdsl run`.
struct RunCommand {
  std::string kernel;
  std::vector<std::string> arguments;
  std::string groups;
  std::string threads;
  std::vector<std::string> defines;
  std::vector<std::string> include_dirs;
  std::vector<std::string> specs;
  std::vector<std::string> raw;
  std::string device;
  uint32_t subgroup_size = 0;
  std::vector<std::string> lower;
  bool unchecked = false;
  bool time = false;
};

/// Both throw Error.
void run_kernel(const RunCommand& command);
void print_devices();

}  // namespace spvdsl::tool

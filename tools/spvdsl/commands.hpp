#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace spvdsl::tool {

/// A kernel, and how to compile it: all of the command line of `spvdsl stats`.
struct KernelCommand {
  std::string kernel;
  std::vector<std::string> defines;
  std::vector<std::string> include_dirs;
  std::vector<std::string> specs;
  std::string device;
  uint32_t subgroup_size = 0;
  std::vector<std::string> lower;
  bool unchecked = false;
};

/// The command line of `spvdsl run`.
struct RunCommand : KernelCommand {
  std::vector<std::string> arguments;
  std::string groups;
  std::string threads;
  std::vector<std::string> raw;
  bool sanitize = false;
  bool time = false;
};

/// These throw Error.
void run_kernel(const RunCommand& command);
void print_statistics(const KernelCommand& command);
void print_devices();

}  // namespace spvdsl::tool

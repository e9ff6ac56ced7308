#pragma once

#include <catch2/catch_test_macros.hpp>
#include <string>
#include <vector>

#include "support/paths.hpp"
#include "support/process.hpp"

namespace spvdsl::test {

/// A temporary folder, in which one of our programs is run.
class Project {
 public:
  /// The program's name, and any arguments that always follow it.
  explicit Project(std::vector<std::string> command) : command_(std::move(command)) {
    command_[0] = (bin_dir() / command_[0]).string();
  }

  ProcessResult run(std::vector<std::string> arguments, const std::string& input = "") const {
    arguments.insert(arguments.begin(), command_.begin(), command_.end());
    return run_process(arguments, {.input = input, .directory = folder.path(), .environment = environment});
  }
  /// What a silent, successful run prints.
  std::string output(const std::vector<std::string>& arguments, const std::string& input = "") const {
    const ProcessResult result = run(arguments, input);
    REQUIRE(result.err == "");
    REQUIRE(result.status == 0);
    return result.out;
  }
  bool has(const std::string& name) const { return std::filesystem::exists(folder.path() / name); }
  std::string read(const std::string& name) const { return read_file(folder.path() / name); }

  TempDir folder;
  std::vector<std::string> environment;

 private:
  std::vector<std::string> command_;
};

}  // namespace spvdsl::test

#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace spvdsl::test {

/// A new empty folder, removed with its contents on destruction.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }
  /// Writes a file, making the folders on the way to it, and returns its full path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view bytes) const;

 private:
  std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);

void set_environment(const char* name, const char* value);

struct ProcessOptions {
  std::string input;
  std::filesystem::path directory = ".";
  std::vector<std::string> environment;  // NAME=value, on top of ours
};

struct ProcessResult {
  int status;  // 128 plus the signal's number, if one ended it
  std::string out;
  std::string err;
};

/// For a test that first runs one inside a CHECK, where a skip would count as a failure.
void skip_without_other_programs();

/// Runs a program to its end. No shell is involved.
ProcessResult run_process(const std::vector<std::string>& command, const ProcessOptions& options = {});

}  // namespace spvdsl::test

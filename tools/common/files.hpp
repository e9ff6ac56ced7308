#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace spvdsl::tool {

/// Throws an Error, which leaves naming the file to the caller.
std::string read_input(const std::string& path);

/// The file that writing to `path` would replace or make, at the end of any symbolic links. It is empty for a stream,
/// which is written as it is: "-", a device, a pipe, or an open descriptor such as /dev/stdout.
std::filesystem::path replaced_file(const std::string& path);

struct Output {
  /// "-" is standard output.
  std::string path;
  std::string bytes;
  /// If its folder allows no rename, fail rather than write over the file's contents.
  bool is_precious = false;
};

/// Each file is written beside its place, and they are renamed only when all are whole. So a write that fails leaves
/// every file as it was. A file keeps its permissions. Throws Error.
void write_outputs(std::span<const Output> outputs);

/// Windows would otherwise change the line ends in SPIR-V that passes through the standard streams.
void use_binary_streams();

void print(std::string_view bytes);

}  // namespace spvdsl::tool

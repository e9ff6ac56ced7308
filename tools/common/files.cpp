#include "files.hpp"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

#include "spvdsl/error.hpp"

namespace spvdsl::tool {

std::string read_input(const std::string& path) {
  const auto failure = [] { return Error("cannot read this file: " + std::generic_category().message(errno)); };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) throw failure();
  std::string bytes;
  char block[65536];
  while (const size_t size = std::fread(block, 1, sizeof block, file.get())) bytes.append(block, size);
  if (std::ferror(file.get()) != 0) throw failure();
  return bytes;
}

void write_output(const std::string& path, std::string_view bytes) {
  const auto failure = [&] { return Error("cannot write '" + path + "': " + std::generic_category().message(errno)); };
  if (path == "-") {
    if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() || std::fflush(stdout) != 0) throw failure();
    return;
  }
  std::FILE* const file = std::fopen(path.c_str(), "wb");
  if (file == nullptr) throw failure();
  std::setvbuf(file, nullptr, _IONBF, 0);
  const bool written = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
  if (std::fclose(file) == 0 && written) return;
  const Error error = failure();
  std::error_code ignored;
  if (std::filesystem::is_regular_file(path, ignored)) std::filesystem::remove(path, ignored);
  throw Error(error);
}

}  // namespace spvdsl::tool

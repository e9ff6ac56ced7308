#include "files.hpp"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "spvdsl/error.hpp"

namespace spvdsl::tool {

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

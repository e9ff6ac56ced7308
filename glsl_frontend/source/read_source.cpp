#include <memory>

#include "source/limits.hpp"
#include "spvdsl/glsl.hpp"

namespace spvdsl::glsl {

namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

}  // namespace

std::optional<std::string> read_source(std::FILE* stream) {
  std::string text;
  char block[16384];
  while (text.size() <= detail::limits::source_bytes && std::feof(stream) == 0) {
    text.append(block, std::fread(block, 1, sizeof block, stream));
    if (std::ferror(stream) != 0) return std::nullopt;
  }
  return text;
}

std::optional<std::string> read_source(const std::string& path, const Options& options) {
  if (options.read_file) return options.read_file(path);
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "rb"));
  if (!file) return std::nullopt;
  std::setvbuf(file.get(), nullptr, _IONBF, 0);  // saves an allocation and a system call
  return read_source(file.get());
}

}  // namespace spvdsl::glsl

#include "source/includes.hpp"

#include <algorithm>
#include <filesystem>
#include <memory>

#include "source/limits.hpp"
#include "spvdsl/glsl/options.hpp"

namespace spvdsl::glsl::detail {

namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

bool is_separator(char c) { return c == '/' || (c == '\\' && std::filesystem::path::preferred_separator == '\\'); }

std::string_view folder_of(std::string_view path) {
  while (!path.empty() && !is_separator(path.back())) path.remove_suffix(1);
  return path;
}

bool is_absolute(std::string_view path) { return is_separator(path[0]) || (path.size() > 1 && path[1] == ':'); }

}  // namespace

std::optional<std::string> read_stream(std::FILE* stream) {
  std::string text;
  char block[16384];
  while (text.size() <= limits::source_bytes && std::feof(stream) == 0) {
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
  return read_stream(file.get());
}

std::optional<Includes::Found> Includes::find(std::string_view header, Name includer) {
  const std::string_view name = header.substr(1, header.size() - 2);
  if (name.empty()) return std::nullopt;
  if (is_absolute(name)) return find_in("", name);
  if (header.front() == '"') {
    if (const auto found = find_in(folder_of(context_.names.text(includer)), name)) return found;
  }
  for (const std::string& folder : options_.include_dirs) {
    if (const auto found = find_in(folder, name)) return found;
  }
  return std::nullopt;
}

std::optional<Includes::Found> Includes::find_in(std::string_view folder, std::string_view name) {
  std::string path(folder);
  if (!path.empty() && !is_separator(path.back())) path += '/';
  path += name;
  const Name interned = context_.names.intern_copy(path);
  if (const auto known = std::ranges::find(files_, interned, &Found::path); known != files_.end()) return *known;
  std::optional<std::string> text = read_source(path, options_);
  if (!text) return std::nullopt;
  return files_.emplace_back(Found{interned, context_.sources.keep(std::move(*text))});
}

bool Includes::is_barred(Name path) const {
  return !barred_.empty() && std::ranges::find(barred_, identity(path)) != barred_.end();
}

std::string Includes::identity(Name path) const {
  const std::filesystem::path spelt(context_.names.text(path));
  std::error_code failure;
  const std::filesystem::path real = options_.read_file ? spelt : std::filesystem::canonical(spelt, failure);
  return (failure ? spelt : real).lexically_normal().string();
}

}  // namespace spvdsl::glsl::detail

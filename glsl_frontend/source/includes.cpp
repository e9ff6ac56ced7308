#include "source/includes.hpp"

#include <algorithm>
#include <filesystem>

#include "source/limits.hpp"
#include "spvdsl/glsl.hpp"

namespace spvdsl::glsl::detail {

namespace {

bool is_separator(char c) { return c == '/' || (c == '\\' && std::filesystem::path::preferred_separator == '\\'); }

std::string_view folder_of(std::string_view path) {
  while (!path.empty() && !is_separator(path.back())) path.remove_suffix(1);
  return path;
}

bool is_absolute(std::string_view path) { return is_separator(path[0]) || (path.size() > 1 && path[1] == ':'); }

}  // namespace

std::optional<Includes::Found> Includes::find(std::string_view header, std::span<const Name> includers) {
  const std::string_view name = header.substr(1, header.size() - 2);
  if (name.empty()) return std::nullopt;
  if (is_absolute(name)) return find_in("", name);
  for (const Name includer : includers.first(header.front() == '"' ? includers.size() : 0)) {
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

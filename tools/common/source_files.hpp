#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "spvdsl/error.hpp"

namespace spvdsl::tool {

/// The files that a command has read. It recognises them under any other path or link.
class SourceFiles {
 public:
  void add(const std::string& path) {
    if (!spellings_.insert(path).second) return;
    std::error_code error;
    const uintmax_t size = std::filesystem::file_size(path, error);
    if (!error) by_size_.emplace(size, path);
  }

  /// Null if `path` is none of them.
  const std::string* find(const std::string& path) const {
    std::error_code error;
    const auto [first, last] = by_size_.equal_range(std::filesystem::file_size(path, error));
    for (auto each = first; each != last; ++each) {
      if (std::filesystem::equivalent(path, each->second, error)) return &each->second;
    }
    return nullptr;
  }

  void refuse_to_replace(const std::string& output) const {
    if (const std::string* source = output == "-" ? nullptr : find(output))
      throw Error("cannot write '" + output + "': it would replace the source '" + *source + '\'');
  }

 private:
  std::set<std::string> spellings_;
  /// Only files of one size need to be compared, which keeps a command with thousands of inputs quick.
  std::multimap<uintmax_t, std::string> by_size_;
};

}  // namespace spvdsl::tool

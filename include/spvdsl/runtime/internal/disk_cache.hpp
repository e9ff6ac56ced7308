// The driver's compiled pipelines, a file for each, in a folder that processes share. Nothing here fails: a file that
// cannot be read, trusted or written costs one compilation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "spvdsl/runtime/options.hpp"

namespace spvdsl::detail::runtime {

/// The same in every process and release, unlike std::hash.
uint64_t hash_bytes(std::initializer_list<std::span<const std::byte>> parts);

/// Empty if the file cannot be read.
std::string file_contents(const std::filesystem::path& path);
/// Readers see the old contents or the new, never a part. It makes the folder, and keeps the permissions. False if it
/// could not.
bool replace_file(const std::filesystem::path& path, std::string_view contents);

class DiskCache {
 public:
  explicit DiskCache(const DeviceOptions& options);

  bool is_on() const { return !folder_.empty(); }
  const std::filesystem::path& folder() const { return folder_; }
  /// Empty if no intact file has this key. Drivers check the data against the pipeline, so two pipelines with one key
  /// would do no harm.
  std::string load(uint64_t key) const;
  void store(uint64_t key, std::string_view data);

 private:
  std::filesystem::path path_of(uint64_t key) const;
  /// Removes old pipelines if the folder is too large, and gives the bytes that remain.
  uint64_t trim() const;

  std::filesystem::path folder_;
  uint64_t most_bytes_;
  std::mutex mutex_;
  std::optional<uint64_t> known_bytes_;  // at the last trim, and what this process has added since
};

}  // namespace spvdsl::detail::runtime

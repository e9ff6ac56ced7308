#include "spvdsl/runtime/internal/disk_cache.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>
#include <vector>

namespace spvdsl::detail::runtime {

namespace fs = std::filesystem;

/// Files that are still being written have this in their names too, so those left by a process that died are trimmed
/// eventually.
inline constexpr std::string_view pipeline_suffix = ".spvdsl-pipeline";

/// KEY.spvdsl-pipeline, or that and .NUMBER. The folder may hold anyone's files, which are not ours to remove.
inline bool is_pipeline_name(std::string_view name) {
  const auto is_number = [](std::string_view text) {
    return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
  };
  const size_t at = name.find(pipeline_suffix);
  if (at == std::string_view::npos || !is_number(name.substr(0, at))) return false;
  const std::string_view rest = name.substr(at + pipeline_suffix.size());
  return rest.empty() || (rest[0] == '.' && is_number(rest.substr(1)));
}

/// Estimates a file's size in whole blocks. Counting only its bytes would let millions of small files stay.
inline uint64_t room_on_disk(uint64_t bytes) { return (bytes / 4096 + 1) * 4096; }

uint64_t hash_bytes(std::initializer_list<std::span<const std::byte>> parts) {
  uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const std::span<const std::byte> part : parts) {
    for (const std::byte byte : part) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  }
  return hash;
}

std::string file_contents(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return {};
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(contents).str();
}

bool replace_file(const fs::path& path, std::string_view contents) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  std::random_device random;
  fs::path temporary = path;
  temporary += '.' + std::to_string(uint64_t{random()} << 32 | random());
  std::ofstream file(temporary, std::ios::binary);
  if (const fs::file_status old = fs::status(path, error); exists(old))
    fs::permissions(temporary, old.permissions(), error);
  file << contents;
  file.close();
  if (file) fs::rename(temporary, path, error);
  if (file && !error) return true;
  fs::remove(temporary, error);
  return false;
}

inline fs::path default_cache_folder() {
  if (const char* chosen = std::getenv("SPVDSL_CACHE")) return chosen;
  const auto under = [](const char* variable, const char* rest) {
    const char* root = std::getenv(variable);
    return root != nullptr && fs::path(root).is_absolute() ? fs::path(root) / rest : fs::path();
  };
#if defined(_WIN32)
  return under("LOCALAPPDATA", "spvdsl");
#elif defined(__APPLE__)
  return under("HOME", "Library/Caches/spvdsl");
#else
  const fs::path standard = under("XDG_CACHE_HOME", "spvdsl");
  return standard.empty() ? under("HOME", ".cache/spvdsl") : standard;
#endif
}

/// What comes before the data in a file. The last character of the tag is the format's version.
inline std::string file_header(uint64_t key, std::string_view data) {
  const std::array<uint64_t, 3> fields = {key, data.size(), hash_bytes({std::as_bytes(std::span(data))})};
  return std::string("spvdsl/1").append(reinterpret_cast<const char*>(fields.data()), sizeof fields);
}

DiskCache::DiskCache(const DeviceOptions& options)
    : folder_(options.cache_folder ? fs::path(*options.cache_folder) : default_cache_folder()),
      most_bytes_(options.cache_bytes) {}

fs::path DiskCache::path_of(uint64_t key) const { return folder_ / std::to_string(key).append(pipeline_suffix); }

std::string DiskCache::load(uint64_t key) const {
  const fs::path path = path_of(key);
  const std::string contents = file_contents(path);
  std::string data = contents.substr((std::min)(contents.size(), file_header(key, {}).size()));
  if (!contents.starts_with(file_header(key, data))) return {};
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return data;
}

void DiskCache::store(uint64_t key, std::string_view data) {
  const std::string contents = file_header(key, data).append(data);
  if (room_on_disk(contents.size()) > most_bytes_ || !replace_file(path_of(key), contents)) return;
  const std::scoped_lock lock(mutex_);
  if (known_bytes_) *known_bytes_ += room_on_disk(contents.size());
  if (!known_bytes_ || *known_bytes_ > most_bytes_) known_bytes_ = trim();
}

uint64_t DiskCache::trim() const {
  struct File {
    fs::file_time_type used;
    uint64_t bytes;
    fs::path path;
  };
  std::vector<File> files;
  uint64_t total = 0;
  std::error_code error;
  for (fs::directory_iterator each(folder_, error); !error && each != fs::directory_iterator(); each.increment(error)) {
    if (!is_pipeline_name(each->path().filename().string())) continue;
    std::error_code gone;
    const uint64_t bytes = room_on_disk(each->file_size(gone));
    if (gone) continue;
    files.push_back({each->last_write_time(gone), bytes, each->path()});
    total += bytes;
  }
  if (total <= most_bytes_) return total;
  std::ranges::sort(files, {}, &File::used);
  // Leaving some room keeps a full cache from being listed again at every store.
  for (auto file = files.begin(); file != files.end() && total > most_bytes_ - most_bytes_ / 8; ++file) {
    fs::remove(file->path, error);
    total -= file->bytes;
  }
  return total;
}

}  // namespace spvdsl::detail::runtime

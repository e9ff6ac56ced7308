#include "files.hpp"

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <list>
#include <memory>
#include <system_error>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#include <sys/stat.h>
#endif

#include "spvdsl/error.hpp"

namespace spvdsl::tool {

namespace fs = std::filesystem;

namespace {

std::error_code last_error() { return {errno, std::generic_category()}; }

[[noreturn]] void fail_to_write(const std::string& path, std::error_code why) {
  throw Error("cannot write '" + path + "': " + why.message());
}

std::error_code write_and_close(std::FILE* file, std::string_view bytes) {
  if (file == nullptr) return last_error();
  std::setvbuf(file, nullptr, _IONBF, 0);
  const bool written = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
  return std::fclose(file) == 0 && written ? std::error_code() : last_error();
}

void write_in_place(const Output& output, const char* mode) {
  if (const auto error = write_and_close(std::fopen(output.path.c_str(), mode), output.bytes))
    fail_to_write(output.path, error);
}

/// Null, with EEXIST, if there is such a file already.
std::FILE* create_new(const fs::path& name) {
#ifdef _WIN32
  // The C library that MinGW uses lacks fopen's "x".
  const int descriptor = _wopen(name.c_str(), _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY, _S_IREAD | _S_IWRITE);
  return descriptor < 0 ? nullptr : _fdopen(descriptor, "wb");
#else
  return std::fopen(name.c_str(), "wbx");
#endif
}

/// An output under a temporary name, which is removed unless it takes its place.
class Draft {
 public:
  Draft(const Output& output, fs::path place) : output_(output), place_(std::move(place)) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    std::error_code ignored;
    if (!temporary_.empty()) fs::remove(temporary_, ignored);
  }

  void write() {
    std::error_code error;
    const fs::file_status old = fs::status(place_, error);
    // A rename would replace even a read-only file, so first check that the file can be written.
    error = exists(old) ? write_and_close(std::fopen(output_.path.c_str(), "ab"), "") : std::error_code();
    if (error) fail_to_write(output_.path, error);
    std::FILE* const file = create_temporary();
    if (file == nullptr) return require_way_around(last_error());
    if (exists(old)) fs::permissions(temporary_, old.permissions() & fs::perms::all, error);
    error = write_and_close(file, output_.bytes);
    if (error) fail_to_write(output_.path, error);
  }

  void take_place() {
    if (!temporary_.empty()) {
      std::error_code error;
      fs::rename(temporary_, place_, error);
      if (!error) return temporary_.clear();
      require_way_around(error);
    }
    write_in_place(output_, "wb");
  }

 private:
  std::FILE* create_temporary() {
    for (auto number = std::chrono::steady_clock::now().time_since_epoch().count();; ++number) {
      fs::path name = place_.parent_path() / (".spvdsl-" + std::to_string(number));
      std::FILE* const file = create_new(name);
      if (file != nullptr) temporary_ = std::move(name);
      if (file != nullptr || errno != EEXIST) return file;
    }
  }

  /// A file in a folder that is not ours, or one mounted into a container, can be written but not replaced.
  void require_way_around(std::error_code why) const {
    const bool is_barred = why == std::errc::permission_denied || why == std::errc::operation_not_permitted ||
                           why == std::errc::device_or_resource_busy || why == std::errc::read_only_file_system;
    if (!is_barred || output_.is_precious || !exists(place_)) fail_to_write(output_.path, why);
  }

  const Output& output_;
  fs::path place_;
  fs::path temporary_;
};

}  // namespace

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

fs::path replaced_file(const std::string& path) {
  if (path == "-") return {};
  std::error_code error;
  const fs::file_status found = fs::status(path, error);
  if (is_directory(found)) fail_to_write(path, std::make_error_code(std::errc::is_a_directory));
  if (is_other(found)) return {};
  if (!status_known(found)) fail_to_write(path, error);
  for (fs::path place = fs::absolute(fs::path(".") / path);;) {
    const fs::path folder = fs::canonical(place.parent_path(), error);
    if (error) fail_to_write(path, error);
    if (folder == "/dev/fd" || folder.generic_string().starts_with("/proc/")) return {};
    place = folder / place.filename();
    const fs::path link = fs::read_symlink(place, error);
    if (error) return place;
    place = folder / link;
  }
}

void write_outputs(std::span<const Output> outputs) {
#ifdef SIGXFSZ
  std::signal(SIGXFSZ, SIG_IGN);  // so that a limit on file sizes fails the write, and the draft is removed
#endif
  std::list<Draft> drafts;
  for (const Output& output : outputs) {
    if (fs::path place = replaced_file(output.path); !place.empty()) {
      drafts.emplace_back(output, std::move(place)).write();
    } else if (output.path != "-") {
      write_in_place(output, "ab");  // the shell may have opened /dev/stdout with >>
    }
  }
  for (Draft& draft : drafts) draft.take_place();
  // Last, since a reader that stops early, as head does, ends this process.
  for (const Output& output : outputs) {
    if (output.path == "-") print(output.bytes);
  }
}

void use_binary_streams() {
#ifdef _WIN32
  _setmode(_fileno(stdin), _O_BINARY);
  _setmode(_fileno(stdout), _O_BINARY);
#endif
}

void print(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() || std::fflush(stdout) != 0)
    fail_to_write("-", last_error());
}

}  // namespace spvdsl::tool

// A user's file that several processes change.
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include <fcntl.h>
#include <sys/stat.h>
#ifdef _WIN32
#include <io.h>
#include <share.h>

#include <thread>
#else
#include <sys/file.h>
#include <unistd.h>
#endif

#include "spvdsl/runtime/internal/disk_cache.hpp"
#include "spvdsl/runtime/tuning.hpp"

namespace spvdsl::detail::runtime {

/// Keeps other threads and processes from changing a file, which it makes if there is none. The system lets go of it if
/// the process dies.
class FileLock {
 public:
  explicit FileLock(const std::filesystem::path& path);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock() { release(); }

 private:
  void release() const;
  [[noreturn]] void fail() const {
    const std::string why = std::generic_category().message(errno);
    if (descriptor_ >= 0) release();
    throw Error("cannot be opened for writing (" + why + ')');
  }

  int descriptor_ = -1;
};

#ifdef _WIN32
// An open file cannot be replaced here, so the lock is a file beside it that only one may have open.
FileLock::FileLock(const std::filesystem::path& path) {
  const std::wstring name = path.wstring() + L".lock";
  for (int tries = 0; _wsopen_s(&descriptor_, name.c_str(), _O_CREAT | _O_RDWR | _O_TEMPORARY | _O_NOINHERIT,
                                _SH_DENYRW, _S_IREAD | _S_IWRITE) != 0;
       ++tries) {
    if (errno != EACCES || tries == 5000) fail();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  const std::ofstream made(path, std::ios::app);
}

void FileLock::release() const { _close(descriptor_); }
#else
FileLock::FileLock(const std::filesystem::path& path) {
  for (;; release()) {
    descriptor_ = ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0) fail();
    while (::flock(descriptor_, LOCK_EX) != 0) {
      if (errno != EINTR) fail();
    }
    // Whoever had the lock before may have renamed a new file into its place.
    struct stat locked{}, named{};
    if (::fstat(descriptor_, &locked) != 0) fail();
    if (::stat(path.c_str(), &named) == 0 && named.st_dev == locked.st_dev && named.st_ino == locked.st_ino) return;
  }
}

void FileLock::release() const {
  ::flock(descriptor_, LOCK_UN);  // a child process may share the descriptor
  ::close(descriptor_);
}
#endif

std::string contents_of_file(const std::string& path) { return file_contents(path); }

void update_file(const std::string& path, const std::function<std::string(std::string_view)>& change) {
  std::error_code error;
  const std::filesystem::file_status found = std::filesystem::status(path, error);
  if (exists(found) && !is_regular_file(found)) throw Error("is not a plain file");
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), error);
  const FileLock lock(path);
  const std::filesystem::path real = std::filesystem::canonical(path, error);
  const std::string now = file_contents(real);
  if (error || now.size() != std::filesystem::file_size(real, error)) throw Error("cannot be read");
  if (!replace_file(real, change(now))) throw Error("cannot be written");
}

}  // namespace spvdsl::detail::runtime
